//! A job's states, and `[operator.state.NAME]`: a state's TTL, size and tiers.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Assignment, Owner, tuning_settings::TtlSettings};
use crate::{
    Error, Result, limits,
    model::{SqlState, StateTuning, Tuning},
    operator::{DeclaredState, OperatorPlan, StateDeclaration},
    settings::{ByName, Setting, settings_table},
    state::StateSpec,
    units::{Size, Span, nearest_hint, same_name},
};

pub(super) const TAKES_NO_TTL: &str = "no TTL applies here: in Flink, timers clear a window's contents (to hold them in TTL state, set cleanup = \"ttl\"), and operator and broadcast state have no TTL";

#[derive(Deserialize, JsonSchema)]
pub(super) struct StateSettings {
    #[schemars(flatten)]
    ttl: TtlSettings,
    #[schemars(flatten)]
    pub fixed: FixedStateSettings,
}

/// What a run cannot change once it has started.
#[derive(PartialEq, Deserialize, JsonSchema)]
pub(super) struct FixedStateSettings {
    #[schemars(flatten)]
    pub declaration: StateDeclaration,
    /// The size of a value in the real job. Shorter ones are padded with bytes that do not compress.
    value_bytes: Setting<Size>,
    /// Stores behind the state, which a missed read falls through to. A model, not part of Flink.
    tiers: Setting<Vec<TierSettings>>,
    /// The state of the job's `snapshot` that this one starts from, if that has another name.
    seed: Setting<String>,
    /// How long the business needs a write to this state remembered, if that is not its operator's `lookback`.
    lookback: Setting<Span>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
struct TierSettings {
    /// The tier's name in reports.
    name: Setting<String>,
    /// How long it keeps an entry after the entry's last timestamp.
    retention: Setting<Span>,
    /// How long a read from it takes.
    latency: Setting<Span>,
    /// The price of a GiB for a month.
    price: Setting<f64>,
}
settings_table!(StateSettings, TierSettings);

/// One state of one of a job's operators.
pub(crate) struct JobState {
    /// `operator/state`, or in SQL its label.
    pub path: String,
    pub operator: usize,
    operator_uid: String,
    /// Its index among its operator's states.
    pub index: usize,
    pub spec: StateSpec,
    pub takes_ttl: bool,
    /// Its operator has no use for it on this input.
    pub is_unused: bool,
    pub tiers: Vec<Tier>,
    /// The state of a Flink snapshot that it starts from, if that has another name.
    pub seed: Option<String>,
    pub sql: Option<SqlState>,
    /// Its own, or else its operator's.
    pub lookback: Option<Span>,
}

impl JobState {
    /// Whether a TTL on it can change anything.
    pub fn ttl_matters(&self) -> bool {
        self.takes_ttl && !self.is_unused
    }
}

/// A store behind a state that reads fall through to. A model, not part of Flink.
#[derive(Debug, Clone)]
pub(crate) struct Tier {
    pub name: String,
    /// Counted from the entry's last timestamp.
    pub retention: Span,
    pub latency: Span,
    /// The price of a GiB for a month.
    pub price: Option<f64>,
}

impl FixedStateSettings {
    pub fn is_empty(&self) -> bool {
        !(self.declaration.is_given()
            || self.value_bytes.is_given()
            || self.tiers.is_given()
            || self.seed.is_given()
            || self.lookback.is_given())
    }

    fn tiers(&self) -> Result<Vec<Tier>> {
        let mut tiers: Vec<Tier> = Vec::new();
        for settings in self.tiers.items() {
            let tier = Tier {
                name: settings.name.require("\"warm\"")?,
                retention: settings.retention.require("\"7d\"")?,
                latency: settings.latency.or(Span::ZERO),
                price: settings.price.get(),
            };
            if tier.retention <= tiers.last().map_or(Span::ZERO, |last| last.retention) {
                return Err(settings.retention.error("each tier must keep entries for longer than the one before it"));
            }
            tiers.push(tier);
        }
        Ok(tiers)
    }

    fn value_bytes(&self) -> Result<usize> {
        let size = self.value_bytes.or(Size(0));
        if size > limits::VALUE_BYTES {
            return Err(self.value_bytes.error(format!("value_bytes can be at most {}", limits::VALUE_BYTES)));
        }
        Ok(size.0 as usize)
    }
}

/// An operator's own TTL settings, and its `[operator.state.NAME]` tables.
pub(super) type OperatorTables<'a> = (&'a TtlSettings, &'a Setting<ByName<Setting<StateSettings>>>);

/// An operator's states, each with its TTL settings: its own, over its operator's, over those that it has `inherited`.
pub(super) fn resolve_states(
    operator: usize,
    plan: &OperatorPlan,
    settings: Option<OperatorTables>,
    inherited: impl Fn(usize) -> Result<StateTuning>,
) -> Result<Vec<(JobState, StateTuning)>> {
    let declared = &plan.declared.states;
    let (operator_ttl, tables) = settings.map_or((None, &[][..]), |(ttl, tables)| (Some(ttl), tables.entries()));
    for (name, table) in tables {
        if declared.iter().all(|state| !same_name(&state.spec.name, name)) {
            let hint = nearest_hint(name, declared.iter().map(|state| &state.spec.name));
            return Err(table.error(format!("a {} operator has no state \"{name}\"; {hint}", plan.type_name)));
        }
    }
    let given = operator_ttl.and_then(TtlSettings::first_given);
    if let Some(setting) = given.filter(|_| declared.iter().all(|state| !state.takes_ttl)) {
        return Err(setting.error(TAKES_NO_TTL));
    }
    let resolve = |(index, state): (usize, &DeclaredState)| {
        let inherited = inherited(index)?;
        let operator_wide = operator_ttl.map_or(Ok(inherited), |ttl| ttl.over(inherited))?;
        let table = tables.iter().find(|(name, _)| same_name(name, &state.spec.name));
        resolve_state(operator, plan, index, table.and_then(|(_, table)| table.as_ref()), operator_wide)
    };
    declared.iter().enumerate().map(resolve).collect()
}

/// One of an operator's states, with its own TTL settings over the `inherited` ones.
pub(super) fn resolve_state(
    operator: usize,
    plan: &OperatorPlan,
    index: usize,
    settings: Option<&StateSettings>,
    inherited: StateTuning,
) -> Result<(JobState, StateTuning)> {
    let state = &plan.declared.states[index];
    let mut job_state = JobState {
        path: state.sql.as_ref().map_or_else(|| format!("{}/{}", plan.uid, state.spec.name), |sql| sql.label.clone()),
        sql: state.sql.clone(),
        operator,
        operator_uid: plan.uid.clone(),
        index,
        spec: state.spec.clone(),
        takes_ttl: state.takes_ttl,
        is_unused: state.is_unused,
        tiers: Vec::new(),
        seed: None,
        lookback: plan.lookback,
    };
    let mut tuning = if state.takes_ttl || state.sql.is_some() { inherited } else { StateTuning::default() };
    if let Some(StateSettings { ttl, fixed }) = settings {
        job_state.tiers = fixed.tiers()?;
        job_state.seed = fixed.seed.get();
        job_state.lookback = fixed.lookback.get().or(plan.lookback);
        if state.sql.is_some() {
            fixed.lookback.refuse("SQL's results are judged at its sinks")?;
        }
        job_state.spec.value_bytes = fixed.value_bytes()?;
        match ttl.first_given() {
            _ if state.takes_ttl => tuning = ttl.over(tuning)?,
            Some(setting) => return Err(setting.error(TAKES_NO_TTL)),
            None if !job_state.tiers.is_empty() => return Err(fixed.tiers.error(TAKES_NO_TTL)),
            None => {}
        }
        if !plan.declared.takes_states_from_job {
            fixed.declaration.refuse()?;
        }
    }
    Ok((job_state, tuning))
}

/// The indexes of the states that `operator/state`, or either part alone, names.
pub(super) fn states_named(states: &[JobState], path: &str) -> Result<Vec<usize>, String> {
    // The names in SQL have spaces, commas and dashes, which need not be typed as they are.
    let letters = |name: &str| name.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "");
    let is_named = |state: &JobState| {
        let names = [
            &state.path,
            &state.spec.name,
            &state.operator_uid,
            &format!("{}/{}", state.operator_uid, state.spec.name),
        ];
        names.iter().any(|name| *name == path || (state.sql.is_some() && letters(name) == letters(path)))
    };
    let found: Vec<usize> = (0..states.len()).filter(|index| is_named(&states[*index])).collect();
    if found.is_empty() {
        let hint = nearest_hint(path, states.iter().map(|state| &state.path));
        return Err(format!("there is no state \"{path}\"; {hint}"));
    }
    Ok(found)
}

/// Applies an assignment to the backend, or to the states that it names. Returns a warning if it does nothing.
pub(super) fn assign(states: &[JobState], tuning: &mut Tuning, assignment: &Assignment) -> Result<Option<String>> {
    let mut chosen = match &assignment.owner {
        Owner::States(Some(path)) => states_named(states, path).map_err(|error| Error::at(&assignment.place, error))?,
        _ => (0..states.len()).collect(),
    };
    chosen.retain(|state| states[*state].takes_ttl);
    let is_of_sql_job = assignment.is_job_wide_ttl() && states.iter().all(|state| state.sql.is_some());
    chosen.retain(|state| !is_of_sql_job || states[*state].sql.as_ref().is_some_and(|sql| !sql.is_hinted));
    if chosen.is_empty() && matches!(assignment.owner, Owner::States(_)) && !is_of_sql_job {
        return Err(Error::at(&assignment.place, TAKES_NO_TTL));
    }
    let before = tuning.states.clone();
    let tunings = tuning.states.iter_mut().enumerate().filter(|(index, _)| chosen.contains(index));
    let warning = assignment.apply(&mut tuning.backend, tunings.map(|(_, state)| state))?;
    tie_ttls(states, &before, &mut tuning.states);
    Ok(warning)
}

/// One TTL of a SQL plan may govern several states, so a change of one of them changes all.
pub(super) fn tie_ttls(states: &[JobState], old: &[StateTuning], new: &mut [StateTuning]) {
    let settings: Vec<Option<usize>> = states.iter().map(|state| state.sql.as_ref()?.setting).collect();
    let changes = settings
        .iter()
        .zip(old)
        .zip(new.iter())
        .filter(|((setting, old), new)| setting.is_some() && old.ttl != new.ttl);
    for (changed, ttl) in changes.map(|((setting, _), new)| (setting, new.ttl)).collect::<Vec<_>>() {
        settings
            .iter()
            .zip(new.iter_mut())
            .filter(|(setting, _)| *setting == changed)
            .for_each(|(_, state)| state.ttl = ttl);
    }
}
