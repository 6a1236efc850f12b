//! Flink's five kinds of keyed state, with its TTL rules, on a virtual clock.
//!
//! A [`Backend`] holds the state of one operator subtask. Register a descriptor to get a handle,
//! set the current key, and pass the backend to each call.
//!
//! ```
//! use std::time::Duration;
//! use shelflife::state::{Backend, TtlConfig, ValueStateDescriptor};
//!
//! let day = Duration::from_secs(24 * 3600);
//! let mut backend = Backend::rocksdb()?;
//! let descriptor = ValueStateDescriptor::<String>::new("last-login").with_ttl(TtlConfig::builder(day).build()?);
//! let last_login = backend.register(descriptor)?;
//!
//! backend.set_current_key("ada")?;
//! last_login.update(&mut backend, &"from Paris".to_owned())?;
//!
//! // Expiry only hides an entry. It is still stored...
//! backend.advance(day);
//! assert_eq!(backend.usage("last-login").unwrap().expired_entries, 1);
//!
//! // ...until a read or a compaction comes across it.
//! backend.compact()?;
//! assert_eq!(backend.usage("last-login").unwrap().expired_entries, 0);
//! assert_eq!(last_login.value(&mut backend)?, None);
//! # Ok::<(), shelflife::state::StateError>(())
//! ```

mod aggregating;
pub(crate) mod backend;
mod blob;
mod call;
mod codec;
mod descriptor;
mod error;
mod hash;
mod key;
mod list;
mod map;
mod namespace;
mod reducing;
pub(crate) mod store;
mod ttl;
mod typed;
mod value;
mod version;

pub use aggregating::{AggregateFunction, AggregatingState, AggregatingStateDescriptor};
pub use backend::{Backend, Usage};
pub use call::Visit;
pub use codec::Storable;
pub use descriptor::{State, StateDescriptor};
pub use error::StateError;
pub use list::{ListState, ListStateDescriptor};
pub use map::{MapState, MapStateDescriptor};
pub use reducing::{ReducingState, ReducingStateDescriptor};
pub use ttl::{CompactionFilterCleanup, IncrementalCleanup, TtlConfig, TtlConfigBuilder, UpdateType, Visibility};
pub use value::{ValueState, ValueStateDescriptor};

pub use crate::units::Millis;

pub(crate) use call::StateCall;
pub(crate) use codec::{Bytes, Encoding, Payload, encode};
pub(crate) use descriptor::{Kind, Scope, StateSpec};
pub(crate) use key::{Key, KeyHash, KeyLayout, KeyType};
pub(crate) use namespace::{Namespace, NamespaceType, Window};
pub(crate) use ttl::{TtlClock, ZERO_TTL};
pub(crate) use version::FlinkVersion;

use error::Result;

#[cfg(test)]
mod tests;
