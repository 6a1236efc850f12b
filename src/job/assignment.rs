//! Changing one tunable setting by name, as a flag, a schedule or `shelflife set` does.

use super::{
    fields::{BACKEND_FIELDS, STATE_FIELDS},
    options,
    presets::preset,
};
use crate::{
    Error, Result,
    model::{BackendTuning, StateTuning},
    settings::Place,
    sql::SQL_TTL,
    units::{Span, nearest_hint, same_name},
};

/// What a setting belongs to.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Owner {
    /// The states that `operator/state`, or either part alone, names. `None` is all states.
    States(Option<String>),
    Backend,
    /// Flink's configuration: the setting goes by the name of Flink's option.
    Option,
}

/// A new value for one setting.
#[derive(Debug, Clone)]
pub(crate) struct Assignment {
    pub owner: Owner,
    pub name: String,
    pub text: String,
    pub place: Place,
}

/// Moving a setting to another line does not change it.
impl PartialEq for Assignment {
    fn eq(&self, other: &Self) -> bool {
        self.owner == other.owner && self.name == other.name && self.text == other.text
    }
}

pub(super) fn set_state_field(state: &mut StateTuning, name: &str, text: &str) -> Result<(), String> {
    if name == "preset" {
        return preset(text)?.iter().try_for_each(|(name, text)| set_state_field(state, name, text));
    }
    let field = STATE_FIELDS.iter().find(|field| same_name(field.name, name));
    let field = field.ok_or_else(|| {
        format!("unknown setting \"{name}\"; {}", nearest_hint(name, STATE_FIELDS.iter().map(|field| field.name)))
    })?;
    (field.set)(state, text).map_err(|error| format!("{name}: {error}"))
}

impl Assignment {
    /// Whether it stands for `table.exec.state.ttl`, which leaves a hint in force.
    pub fn is_job_wide_ttl(&self) -> bool {
        (self.owner == Owner::States(None) && self.name == "ttl")
            || (self.owner == Owner::Option && self.name == SQL_TTL)
    }

    /// Returns a warning if the setting does nothing.
    pub(super) fn apply<'a>(
        &self,
        backend: &mut BackendTuning,
        mut states: impl Iterator<Item = &'a mut StateTuning>,
    ) -> Result<Option<String>> {
        let Self { name, text, place, .. } = self;
        let outcome = match self.owner {
            Owner::States(_) => states.try_for_each(|state| set_state_field(state, name, text)).map(|()| None),
            Owner::Backend => BACKEND_FIELDS
                .iter()
                .filter(|field| field.name == name)
                .try_for_each(|field| (field.set)(backend, text))
                .map(|()| None),
            // In SQL, 0 means no TTL.
            Owner::Option if name == SQL_TTL => text.parse::<Span>().map(|ttl| {
                states.for_each(|state| state.ttl = Some(ttl).filter(|ttl| *ttl > Span::ZERO));
                None
            }),
            Owner::Option => options::set_option(backend, name, text),
        };
        outcome.map_err(|error| {
            // Say "--ttl: ...", not "--ttl: ttl: ...".
            let is_own_flag = place.to_string() == format!("--{name}");
            Error::at(place, error.strip_prefix(&format!("{name}: ")).filter(|_| is_own_flag).unwrap_or(&error))
        })
    }
}
