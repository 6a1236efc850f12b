//! shelflife with one more operator: `jump`, which reports a value that is far above its key's last.
//!
//! ```sh
//! cargo run --example custom_operator -- orders.csv --operator jump --key customer_id --value total --ttl 30d
//! ```

use std::process::ExitCode;

use shelflife::{
    Cli, Result,
    operator::{Change, Column, Context, Event, Operator, Setup},
    state::{ValueState, ValueStateDescriptor},
};

struct Jump {
    last: ValueState<f64>,
    value: Column,
    factor: f64,
}

fn build(setup: &mut Setup) -> Result<Box<dyn Operator>> {
    let input = setup.input("source")?;
    setup.result_columns(["from", "to"]);
    Ok(Box::new(Jump {
        last: setup.state(ValueStateDescriptor::new("last")),
        value: setup.number_column(input, "value")?,
        factor: setup.setting("factor")?.unwrap_or(3.0),
    }))
}

impl Operator for Jump {
    fn on_event(&self, event: &Event, context: &mut Context) -> Result<()> {
        let value = event.get(self.value).number().unwrap_or_default();
        if let Some(last) = self.last.value(context.state())?
            && value > last * self.factor
        {
            context.emit(Change::Insert, [last.into(), value.into()]);
        }
        Ok(self.last.update(context.state(), &value)?)
    }
}

fn main() -> ExitCode {
    Cli::new().with_operator("jump", build).run()
}
