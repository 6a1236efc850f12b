//! What can be set in a job, and the options for each, with what the profile says of them.

use super::profile::StateProfile;
use crate::{
    job::{Job, Owner},
    model::Tuning,
    operator::SqlForm,
    state::{Kind, UpdateType, store::STAMP_LEN},
    units::Span,
};

/// A state with so few entries needs no TTL, if it does not grow.
const FEW_ENTRIES: u64 = 100;

const LAG: Span = Span::minutes(15);

/// `None` is no TTL.
pub(super) type Setting = (Option<Span>, UpdateType);

#[derive(Clone)]
pub(super) struct Opt {
    pub setting: Setting,
    pub bytes: f64,
    pub misses: f64,
}

/// States that take one TTL: a single state, those of a Top-N, or in SQL all that one of the plan's TTLs governs.
pub(super) struct Knob {
    pub states: Vec<usize>,
    pub today: Setting,
    /// The lookback plus out-of-orderness. No shorter TTL is advised.
    pub floor: Span,
    /// From its lookback, window or gap: a TTL that is enough, whatever the capture lacks.
    pub enough: Option<Span>,
    /// Where an operator has two inputs, what is allowed for one to lag the other. A capture is replayed with no lag.
    pub lag: Span,
    /// For each update type by ascending TTL, and last the one of no TTL.
    pub options: Vec<Opt>,
    pub reads: u64,
    pub strangers: u64,
    pub longest_wait: Span,
    pub is_bounded: bool,
    pub is_small: bool,
}

pub(super) fn is_regular_join(job: &Job, operator: usize) -> bool {
    let own = &job.operators[operator];
    let in_plan = job
        .sql
        .iter()
        .flat_map(|sql| &sql.graph)
        .any(|node| node.name == own.uid && node.flink_name.as_deref() == Some("Join"));
    in_plan || matches!(own.declared.sql_form, Some(SqlForm::Join { .. }))
}

/// The update type that a state has today. One that is disabled gets Flink's default.
pub(super) fn own_update(tuning: &Tuning, state: usize) -> UpdateType {
    Some(tuning.states[state].update).filter(|update| *update != UpdateType::Disabled).unwrap_or_default()
}

/// The other update type, where that is the user's to choose and could make a difference.
pub(super) fn other_update(job: &Job, tuning: &Tuning, number: usize) -> Option<UpdateType> {
    let state = &job.states[number];
    let is_sql = matches!(
        job.operators[state.operator].declared.sql_form,
        Some(SqlForm::Join { .. } | SqlForm::TopN { .. } | SqlForm::ChangelogNormalize)
    );
    let is_named =
        job.target.tuning_flags.iter().any(|flag| flag.name == "update" && matches!(flag.owner, Owner::States(_)));
    // Each `add` is a write as well as a read.
    let is_total = matches!(state.spec.kind, Kind::Reducing | Kind::Aggregating);
    (state.ttl_matters() && job.sql.is_none() && !is_sql && !is_named && !is_total).then(|| {
        match own_update(tuning, number) {
            UpdateType::OnReadAndWrite => UpdateType::OnCreateAndWrite,
            _ => UpdateType::OnReadAndWrite,
        }
    })
}

impl Knob {
    /// `profiles` are under today's update types, and under the others if there are any.
    fn new(job: &Job, tuning: &Tuning, states: Vec<usize>, ladder: &[Span], profiles: &[Vec<StateProfile>]) -> Self {
        let (first, operator) = (states[0], &job.operators[job.states[states[0]].operator]);
        let own = || states.iter().map(|state| &profiles[0][*state]);
        let floor = job.least_ttl(first);
        let mut options = Vec::new();
        let updates = [Some(own_update(tuning, first)), other_update(job, tuning, first)];
        for (index, (update, profile)) in updates.into_iter().flatten().zip(profiles).enumerate() {
            let of_states = || states.iter().map(|state| &profile[*state]);
            if index > 0 && of_states().zip(own()).all(|(other, own)| other.misses == own.misses) {
                continue;
            }
            let option = |(step, ttl): (usize, &Span)| Opt {
                setting: (Some(*ttl), update),
                bytes: of_states().map(|state| state.bytes[step] as f64).sum(),
                // What is missed past a lookback is accepted.
                misses: of_states()
                    .map(|state| state.misses[step])
                    .max()
                    .filter(|_| job.states[first].lookback.is_none())
                    .unwrap_or(0) as f64,
            };
            options.extend(ladder.iter().enumerate().filter(|(_, ttl)| **ttl >= floor).map(option));
        }
        // With no TTL there are no timestamps.
        let whole_bytes =
            own().map(|state| state.whole_bytes.saturating_sub(state.whole_entries * STAMP_LEN as u64) as f64).sum();
        options.push(Opt { setting: (None, own_update(tuning, first)), bytes: whole_bytes, misses: 0.0 });
        let is_bounded = own().all(|state| state.is_bounded);
        let need = job.states[first].lookback.or(operator.declared.horizon);
        Self {
            today: (tuning.states[first].ttl_in_effect(), own_update(tuning, first)),
            floor,
            enough: need.map(|need| need + job.out_of_orderness(job.states[first].operator)),
            lag: match operator.declared.ports.len() > 1 || is_regular_join(job, job.states[first].operator) {
                true => LAG.min(ladder[ladder.len() - 1].times(0.05).typed_up()),
                false => Span::ZERO,
            },
            options,
            reads: own().map(|state| state.reads).max().unwrap_or(0),
            strangers: own().map(|state| state.strangers).max().unwrap_or(0),
            longest_wait: own().map(|state| state.longest_wait).max().unwrap_or_default(),
            is_bounded,
            is_small: is_bounded && own().all(|state| state.whole_entries <= FEW_ENTRIES),
            states,
        }
    }

    pub fn all(job: &Job, tuning: &Tuning, ladder: &[Span], profiles: &[Vec<StateProfile>]) -> Vec<Self> {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let setting = |state: usize| job.states[state].sql.as_ref()?.setting;
        let is_top = |operator: usize| matches!(job.operators[operator].declared.sql_form, Some(SqlForm::TopN { .. }));
        let share_ttl = |one: usize, other: usize| {
            let operator = job.states[one].operator;
            (setting(one).is_some() && setting(one) == setting(other))
                || (is_top(operator) && operator == job.states[other].operator)
        };
        for state in (0..job.states.len()).filter(|state| job.states[*state].ttl_matters()) {
            match groups.iter_mut().find(|group| share_ttl(group[0], state)) {
                Some(group) => group.push(state),
                None => groups.push(vec![state]),
            }
        }
        groups.into_iter().map(|states| Self::new(job, tuning, states, ladder, profiles)).collect()
    }

    /// The option of a setting, or the next longer one.
    pub fn option_of(&self, (ttl, update): Setting) -> &Opt {
        let is_at_least = |option: &&Opt| option.setting.1 == update && ttl.is_some() && option.setting.0 >= ttl;
        self.options.iter().find(is_at_least).unwrap_or(&self.options[self.options.len() - 1])
    }

    /// Whether a TTL is long enough by the job's own terms.
    pub fn is_covered_by(&self, ttl: Option<Span>) -> bool {
        self.enough.zip(ttl).is_some_and(|(enough, ttl)| ttl >= enough)
    }
}

/// `settings` has one for each knob.
pub(super) fn tuning_with(tuning: &Tuning, knobs: &[Knob], settings: &[Setting]) -> Tuning {
    let mut tuning = tuning.clone();
    for (knob, setting) in knobs.iter().zip(settings).filter(|(knob, setting)| knob.today != **setting) {
        knob.states.iter().for_each(|state| (tuning.states[*state].ttl, tuning.states[*state].update) = *setting);
    }
    tuning
}
