//! A program of your own that keeps TTL state, and lets `shelflife attach` look at it.
//!
//! ```sh
//! cargo run --example observed &
//! shelflife attach
//! ```

use std::time::Duration;

use shelflife::{
    Observer,
    state::{Backend, TtlConfig, ValueStateDescriptor},
};

fn main() -> shelflife::Result<()> {
    let mut backend = Backend::heap();
    let ttl = TtlConfig::builder(Duration::from_secs(3600)).build()?;
    let last_seen = backend.register(ValueStateDescriptor::<i64>::new("last-seen").with_ttl(ttl))?;
    let mut observer = Observer::new("sessions")?;
    for visit in 0..60_000_i64 {
        backend.advance(Duration::from_secs(1));
        backend.set_current_key(&format!("user-{}", visit * visit % 50_021))?;
        last_seen.update(&mut backend, &visit)?;
        observer.observe(&mut backend)?;
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}
