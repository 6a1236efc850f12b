//! Changing and comparing the tuning of a job that is already loaded.

use super::{
    Assignment, Job, Owner, Tunable,
    fields::BACKEND_FIELDS,
    options::is_predefined,
    states::{self, TAKES_NO_TTL},
};
use crate::{Error, Result, model::Tuning, settings::Place, units::nearest_hint};

impl Job {
    /// Returns a warning if the setting does nothing.
    pub fn assign(&self, tuning: &mut Tuning, assignment: &Assignment) -> Result<Option<String>> {
        states::assign(&self.states, tuning, assignment)
    }

    /// Applies the settings of `shelflife set` to `target`, which is `backend` or names states.
    /// Returns a warning for each that does nothing.
    pub fn assign_all(&self, tuning: &mut Tuning, target: &str, settings: &[(String, String)]) -> Result<Vec<String>> {
        let assign = |(name, text): &(String, String)| {
            let owner = match target {
                _ if name.contains('.') => Owner::Option,
                "backend"
                    if self.states_named(target).is_err() && BACKEND_FIELDS.iter().all(|field| field.name != name) =>
                {
                    return Err(Error::new(format!(
                        "the backend has no setting \"{name}\"; {}",
                        nearest_hint(name, BACKEND_FIELDS.iter().map(|field| field.name))
                    )));
                }
                "backend" if self.states_named(target).is_err() => Owner::Backend,
                path => Owner::States(Some(path.into())),
            };
            self.assign(tuning, &Assignment { owner, name: name.clone(), text: text.clone(), place: Place::named("") })
        };
        // A preset and predefined options come first, so that the others override them.
        let (presets, others): (Vec<_>, Vec<_>) =
            settings.iter().partition(|(name, _)| name == "preset" || is_predefined(name));
        presets.into_iter().chain(others).map(assign).filter_map(Result::transpose).collect()
    }

    /// Fails unless a job file could hold these settings. Tunings that come from a socket or a stored file are unchecked.
    pub fn check_tuning(&self, old: &Tuning, new: &Tuning) -> Result<()> {
        if new.states.len() != self.states.len() {
            return Err(Error::new("these settings are for another job"));
        }
        self.check_sql_tuning(new)?;
        let mut rebuilt = old.clone();
        for tunable in Tunable::changed(old, new) {
            if matches!(tunable, Tunable::State(state, _) if !self.states[state].takes_ttl) {
                return Err(Error::new(TAKES_NO_TTL));
            }
            tunable.set(&mut rebuilt, &tunable.get(new)).map_err(Error::new)?;
        }
        Ok(())
    }

    /// Lists what differs, such as `ttl 30d → 90d`, with the state's name where the job has several.
    pub fn describe_changes(&self, old: &Tuning, new: &Tuning) -> String {
        let describe = |tunable: Tunable| {
            let owner = match tunable {
                Tunable::State(state, _) if self.states.len() > 1 => format!("{} ", self.states[state].path),
                _ => String::new(),
            };
            format!("{owner}{} {} → {}", tunable.label(), tunable.get(old), tunable.get(new))
        };
        Tunable::changed(old, new).into_iter().map(describe).collect::<Vec<_>>().join(", ")
    }

    /// Where the settings in force differ from what the job file and the flags give, with any flag that is overridden.
    pub fn describe_overridden(&self, in_force: &Tuning) -> String {
        let describe = |tunable: Tunable| {
            let sets_it = |flag: &&Assignment| {
                let mut tuning = in_force.clone();
                states::assign(&self.states, &mut tuning, flag).is_ok() && tunable.get(&tuning) != tunable.get(in_force)
            };
            let flag = self.target.tuning_flags.iter().rfind(sets_it);
            let origin = flag.map(|flag| format!(" (from {})", flag.place)).unwrap_or_default();
            let owner = if let Tunable::State(state, _) = tunable { &self.states[state].path } else { "backend" };
            format!(
                "{owner} {} is {}, not {}{origin}",
                tunable.name(),
                tunable.get(in_force),
                tunable.get(&self.tuning)
            )
        };
        Tunable::changed(&self.tuning, in_force).into_iter().map(describe).collect::<Vec<_>>().join("; ")
    }
}
