//! One copy of an operator: its state backends, timers and counters.

use crate::{
    Result,
    engine::input::Keyed,
    job::{Job, JobState},
    model::{Cause, Event, Tuning},
    operator::{Context, Counters, Input, OperatorPlan, Port, RankCache, TimeDomain, Timer, Timers},
    state::{
        Backend, Key, KeyLayout, KeyType, TtlConfig,
        backend::{BackendConfig, BackendKind, SlotMemory},
        store::{Amount, Store},
    },
    units::{Millis, Span},
};

/// Why a copy of an operator exists, which decides its backend and TTLs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// The job's own backend and TTLs.
    Real,
    /// What a state and its tiers hold together: on the heap, for as long as the last tier keeps it.
    AllTiers,
    /// On the heap, with no TTL.
    Twin,
}

impl Role {
    pub(super) fn backend(self, job: &Job, operator: usize, tuning: &Tuning) -> BackendConfig {
        match self {
            Self::Real if !job.operators[operator].declared.is_sink => {
                job.backend_projection(operator).backend(&tuning.backend.config)
            }
            _ => BackendConfig::of(BackendKind::Heap),
        }
    }

    fn ttl(self, state: &JobState, config: Option<TtlConfig>) -> Option<TtlConfig> {
        match (self, state.tiers.last()) {
            (Self::Twin, _) => None,
            // Flink's own timers have cleared it, and those calls are replayed.
            _ if state.sql.as_ref().is_some_and(|sql| sql.is_by_timers) => None,
            (Self::AllTiers, Some(last)) => config.map(|own| TtlConfig { ttl: own.ttl.max(last.retention), ..own }),
            _ => config,
        }
    }

    pub(super) fn ttls(self, job: &Job, operator: usize, tuning: &Tuning) -> Vec<Option<TtlConfig>> {
        job.states_of(operator).map(|state| self.ttl(&job.states[state], tuning.states[state].config())).collect()
    }
}

/// What a call is for. An event's `position` is its place among those that its input has in this step.
#[derive(Clone, Copy)]
pub(crate) enum Trigger<'a> {
    Event { input: Input, position: usize, event: &'a Event },
    Timer(Timer),
}

/// One call of an operator, on one subtask.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub operator: usize,
    pub subtask: usize,
    pub key: Keyed<'a>,
    pub trigger: Trigger<'a>,
    pub now: Millis,
    pub watermark: Millis,
}

impl<'a> Call<'a> {
    pub fn event(&self) -> Option<&'a Event> {
        if let Trigger::Event { event, .. } = self.trigger { Some(event) } else { None }
    }
}

/// Aligned, because the twin's instances are written by another core and must share no cache line with the job's.
#[repr(align(128))]
pub(crate) struct Instance {
    pub(super) operator: usize,
    pub(super) role: Role,
    /// One for each subtask.
    pub backends: Vec<Backend>,
    pub rank_caches: Vec<RankCache>,
    pub timers: Timers,
    pub counters: Counters,
    pub watermark: Millis,
    /// Events taken. A broadcast one counts once.
    pub events: u64,
    /// Set for a call on a watched key, to take the timers that it sets and deletes.
    pub timer_notes: Option<Vec<(Timer, bool)>>,
}

/// What a run's instances are opened with.
#[derive(Clone, Copy)]
pub(crate) struct Deployment<'a> {
    pub job: &'a Job,
    pub tuning: &'a Tuning,
    /// One for each subtask.
    pub slots: &'a [SlotMemory],
    pub now: Millis,
}

impl Instance {
    pub fn open(deployment: Deployment, operator: usize, role: Role, watermark: Millis) -> Result<Self> {
        let Deployment { job, tuning, slots, now } = deployment;
        let declared = &job.operators[operator].declared;
        let fields = declared.ports.iter().map(Port::key_fields).max().unwrap_or(1);
        let layout = KeyLayout { key_type: KeyType::Texts(fields as u8), groups: job.key_groups };
        let open = |slot: &SlotMemory| {
            let mut backend = Backend::open(role.backend(job, operator, tuning), layout, slot.clone(), now)?;
            backend.advance_clocks(now, watermark);
            for (state, ttl) in job.states_of(operator).zip(role.ttls(job, operator, tuning)) {
                backend.add_state(job.states[state].spec.clone(), ttl)?;
            }
            Ok(backend)
        };
        let backends = slots.iter().map(open).collect::<Result<_>>()?;
        let counters =
            Counters { counts: vec![0; declared.counters.len() + declared.unnamed_counts], ..Counters::default() };
        let rank_caches = slots.iter().map(|_| RankCache::new(job.projection.factor())).collect();
        Ok(Self {
            operator,
            role,
            backends,
            rank_caches,
            timers: Timers::default(),
            counters,
            watermark,
            events: 0,
            timer_notes: None,
        })
    }

    #[inline]
    pub fn layout(&self) -> KeyLayout {
        self.backends[0].layout()
    }

    #[inline]
    pub fn keyed<'a>(&self, key: &'a Key) -> Keyed<'a> {
        Keyed { key, hash: self.layout().hash_of(key) }
    }

    #[inline]
    pub fn subtask_of(&self, key: Keyed) -> usize {
        if self.backends.len() == 1 { 0 } else { self.layout().subtask_of(key.hash.group, self.backends.len()) }
    }

    /// Runs the operator once, and appends its results. Returns why they may be wrong, if the operator knows.
    #[inline(always)]
    pub fn call(&mut self, plan: &OperatorPlan, call: &Call, results: &mut Vec<Event>) -> Result<Option<Cause>> {
        let (input, time) = match call.trigger {
            Trigger::Event { input, event, .. } => (input, event.time()),
            Trigger::Timer(timer) => (Input(0), timer.time()),
        };
        let backend = &mut self.backends[call.subtask];
        backend.advance_clocks(call.now, call.watermark);
        backend.begin_event(call.key.key, call.key.hash, time)?;
        let mut context = Context {
            backend,
            rank_cache: &mut self.rank_caches[call.subtask],
            timers: &mut self.timers,
            counters: &mut self.counters,
            results,
            cause: None,
            key: call.key.key,
            input,
            time,
            watermark: call.watermark,
            sends_update_before: plan.sends_update_before,
            is_twin: self.role == Role::Twin,
            timer_notes: &mut self.timer_notes,
        };
        match call.trigger {
            Trigger::Event { event, .. } => plan.operator.on_event(event, &mut context)?,
            Trigger::Timer(timer) => plan.operator.on_timer(timer, &mut context)?,
        }
        context.backend.end_event()?;
        Ok(context.cause)
    }

    /// Moves every subtask's clocks. Otherwise only a call moves them, and only those of its own subtask.
    #[inline]
    pub fn advance_clocks(&mut self, now: Millis, watermark: Millis) {
        self.watermark = watermark;
        self.backends.iter_mut().for_each(|backend| backend.advance_clocks(now, watermark));
    }

    #[inline]
    pub fn next_processing_timer(&self) -> Option<Millis> {
        self.timers.next(TimeDomain::Processing).map(|(timer, _)| timer.time())
    }

    /// Puts a TTL from the control stream into broadcast state, and into effect.
    pub fn take_ttl(&mut self, job: &Job, ttl: Span, event_time: Millis) -> Result<()> {
        let Some(control) = &job.operators[self.operator].declared.control else { return Ok(()) };
        let state = &job.states[job.states_of(self.operator)][control.state];
        let mut key = Key::default();
        key.push_text("");
        for backend in &mut self.backends {
            backend.begin_event(&key, backend.layout().hash_of(&key), event_time)?;
            control.rules.put(backend, &state.spec.name, &ttl.ms())?;
            let store = &mut backend.stores_mut()[control.state];
            store.retune(self.role.ttl(state, store.ttl().map(|config| TtlConfig { ttl, ..config })));
        }
        Ok(())
    }

    /// Every state of every subtask.
    #[inline]
    pub fn all_stores(&self) -> impl Iterator<Item = &Store> {
        self.backends.iter().flat_map(Backend::stores)
    }

    pub fn all_stores_mut(&mut self) -> impl Iterator<Item = &mut Store> {
        self.backends.iter_mut().flat_map(Backend::stores_mut)
    }

    /// One state's store in each subtask.
    #[inline]
    pub fn stores(&self, state: usize) -> impl Iterator<Item = &Store> {
        self.backends.iter().map(move |backend| &backend.stores()[state])
    }

    #[inline]
    pub fn sum(&self, state: usize, amount: impl Fn(&Store) -> Amount) -> Amount {
        self.stores(state).map(amount).sum()
    }

    pub fn stored_bytes(&self, state: usize) -> u64 {
        self.backends.iter().map(|backend| backend.stored_bytes(state)).sum()
    }
}
