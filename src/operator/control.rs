//! `ttl_from`: a control stream whose rows give one of the operator's states a new TTL.
//!
//! Flink's own TTL is fixed when the job starts. This stands for the usual way round that: TTLs in
//! broadcast state, and the job's own timestamps checked against them (docs/operators.md).

use super::{Column, Input, Setup};
use crate::{
    Result,
    state::{MapState, MapStateDescriptor, Scope},
    units::nearest_hint,
};

pub(crate) struct Control {
    pub input: Input,
    pub ttl: Column,
    /// The state whose TTL is set.
    pub state: usize,
    /// The TTLs that were sent, in milliseconds, by state.
    pub rules: MapState<String, i64>,
}

impl Control {
    pub(super) fn read(setup: &mut Setup) -> Result<Option<Self>> {
        let Some(section) = setup.section.section("ttl_from")? else { return Ok(None) };
        let stream = setup.stream(Some(section.require("source", "\"rules\"")?), "ttl_from")?;
        let input = setup.add_port(stream, true);
        let column = section.get::<String>("column")?.unwrap_or_else(|| "ttl".into());
        let ttl = setup.schema(input).column(&column).map_err(|error| section.error("column", error))?;
        let name: Option<String> = section.get("state")?;
        let states = &setup.declared.states;
        let state = states
            .iter()
            .position(|state| state.takes_ttl && name.as_ref().is_none_or(|name| *name == state.spec.name))
            .ok_or_else(|| {
                let names = states.iter().filter(|state| state.takes_ttl).map(|state| &state.spec.name);
                section.error(
                    "state",
                    format!(
                        "this operator has no such state with a TTL; {}",
                        nearest_hint(&name.unwrap_or_default(), names)
                    ),
                )
            })?;
        section.finish()?;
        let rules = setup.state_with(MapStateDescriptor::new("ttl-rules"), |state| state.spec.scope = Scope::Broadcast);
        Ok(Some(Self { input, ttl, state, rules }))
    }
}
