//! One operator in a run: the real lane and its twin, called in step and compared.

use std::ops::Range;

use compact_str::ToCompactString;

use super::{
    ahead::Keying,
    judge::{Blame, Example, Judge, cause},
    lane::{Call, Clocks, Keyed, Lane},
    life::{Seen, Witness},
    tiers::{self, Tiers},
};
use crate::{
    Result,
    job::{Job, JobState, Projection, parse_ttl},
    model::{Cause, Event, Tuning},
    operator::{Blueprint, Input, Port, TimeDomain, Upstream, WaitingTimer},
    state::{
        Key, KeyLayout, KeyType, TtlConfig,
        backend::{BackendConfig, BackendKind, DiskWork, Restore, SlotMemory},
        store::{Amount, Upcoming},
    },
    units::{Millis, Span},
};

/// Takes each result as it is given, with its operator's index and its key.
pub(crate) type Sink = Box<dyn FnMut(usize, &Key, &Event) -> Result<()> + Send>;

/// What a stage needs of the run around it, for one step.
pub(super) struct Step<'a> {
    pub job: &'a Job,
    pub now: Millis,
    pub sink: &'a mut Option<Sink>,
}

#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Peaks {
    pub live: Amount,
    pub stored_bytes: u64,
}

pub(super) struct Stage {
    pub index: usize,
    /// The lane whose results count.
    pub acting: Lane,
    pub twin: Option<Lane>,
    pub tiers: Option<Tiers>,
    pub judge: Judge,
    /// The sources whose watermarks this operator follows.
    pub roots: Vec<usize>,
    pub watermark: Millis,
    pub events: u64,
    pub emitted: u64,
    /// Whether a result of the current step is wrong.
    pub has_erred: bool,
    /// By state.
    pub peaks: Vec<Peaks>,
    pub work: Vec<DiskWork>,
    pub witness: Option<Witness>,
    /// By input, whether it can use the keys that are made as its source is read ahead.
    pub is_keyed_ahead: Vec<bool>,
    /// Scratch space: the real key, and the twin's if its input differs. It is boxed so that lending it out moves little.
    keys: Option<Box<[Key; 2]>>,
}

/// Fills in an event's key. False if a sample leaves that key out.
#[inline]
pub(super) fn read_key(port: &Port, event: &Event, projection: Projection, key: &mut Key) -> bool {
    key.clear();
    port.needs.key.iter().for_each(|column| event.get(*column).with_text(|text| key.push_text(text)));
    let is_sampled = projection.takes(key) || port.is_broadcast || matches!(port.stream.from, Upstream::Operator(_));
    port.bucket.into_iter().for_each(|bucket| key.push_text(&bucket.floor(event.time()).to_compact_string()));
    if port.key_fields() == 0 {
        key.push_text("");
    }
    is_sampled
}

fn has_lookback_upstream(job: &Job, operator: usize) -> bool {
    let mut has = Vec::new();
    for blueprint in &job.operators[..=operator] {
        let inherits = |port: &Port| matches!(port.stream.from, Upstream::Operator(upstream) if has[upstream]);
        let own = blueprint.lookback.is_some() || blueprint.declared.ports.iter().any(inherits);
        has.push(own);
    }
    has[operator]
}

fn ttls(job: &Job, operator: usize, tuning: &Tuning) -> Vec<Option<TtlConfig>> {
    tuning.states[job.states_of(operator)].iter().map(|state| state.config()).collect()
}

fn reaches(states: &[JobState], ttls: &[Option<TtlConfig>]) -> Vec<Option<TtlConfig>> {
    states.iter().zip(ttls).map(|(state, ttl)| tiers::reach(state, *ttl)).collect()
}

impl Stage {
    pub fn open(
        job: &Job,
        index: usize,
        tuning: &Tuning,
        has_twin: bool,
        slots: &[SlotMemory],
        clocks: Clocks,
    ) -> Result<Self> {
        let states = &job.states[job.states_of(index)];
        let fields = job.operators[index].declared.ports.iter().map(Port::key_fields).max().unwrap_or(1);
        let layout = KeyLayout { key_type: KeyType::Texts(fields as u8), groups: job.key_groups };
        let open = |config: &BackendConfig, ttls: &[Option<TtlConfig>]| {
            Lane::open(job, index, config, layout, slots, clocks, ttls)
        };
        let (heap, ttls) = (BackendConfig::of(BackendKind::Heap), ttls(job, index, tuning));

        let real = open(&job.projection.backend(&tuning.backend.config), &ttls)?;
        let (mut acting, tiers) = match states.iter().any(|state| !state.tiers.is_empty()) {
            true => (open(&heap, &reaches(states, &ttls))?, Some(Tiers::new(real, states))),
            false => (real, None),
        };
        let mut blame = (has_twin && has_lookback_upstream(job, index)).then(Blame::default);
        blame
            .iter_mut()
            .for_each(|blame| acting.backends.iter_mut().for_each(|backend| blame.collect_losses(backend, 0)));
        Ok(Self {
            index,
            acting,
            twin: has_twin.then(|| open(&heap, &vec![None; states.len()])).transpose()?,
            tiers,
            judge: Judge { blame, ..Judge::default() },
            roots: job.roots_of(index),
            watermark: clocks.watermark,
            events: 0,
            emitted: 0,
            has_erred: false,
            peaks: vec![Peaks::default(); states.len()],
            work: vec![DiskWork::default(); states.len()],
            witness: None,
            is_keyed_ahead: Keying::suits(job, index),
            keys: None,
        })
    }

    /// The lane on the job's own backend, whose sizes are reported.
    #[inline]
    pub fn stored(&self) -> &Lane {
        self.tiers.as_ref().map_or(&self.acting, |tiers| &tiers.hot)
    }

    #[inline]
    pub fn stored_mut(&mut self) -> &mut Lane {
        self.tiers.as_mut().map_or(&mut self.acting, |tiers| &mut tiers.hot)
    }

    #[inline]
    pub fn lanes_mut(&mut self) -> impl Iterator<Item = &mut Lane> {
        [&mut self.acting].into_iter().chain(&mut self.twin).chain(self.tiers.as_mut().map(|tiers| &mut tiers.hot))
    }

    /// This step's results: the real ones, and the twin's.
    #[inline]
    pub fn results(&self) -> [&[Event]; 2] {
        [&self.acting.outbox.results, self.twin.as_ref().map_or(&[], |twin| &twin.outbox.results)]
    }

    /// Prepares the lookups that a source's next records will make. It changes nothing but speed.
    #[inline]
    pub fn warm(&mut self, job: &Job, source: usize, spots: &Upcoming) {
        let mut ports = job.operators[self.index].declared.ports.iter().zip(&self.is_keyed_ahead);
        let is_reader =
            ports.any(|(port, is_keyed_ahead)| *is_keyed_ahead && port.stream.from == Upstream::Source(source));
        if let ([backend], true) = (&mut self.acting.backends[..], is_reader && job.projection.sample.0 >= 1.0) {
            backend.warm(spots);
            if let Some(twin) = &mut self.twin {
                twin.backends[0].warm(spots);
            }
        }
    }

    pub fn advance(&mut self, now: Millis) {
        let clocks = Clocks { now, watermark: self.watermark };
        self.lanes_mut().for_each(|lane| lane.advance(clocks));
    }

    #[inline]
    pub fn begin_step(&mut self) {
        self.has_erred = false;
        self.acting.outbox.results.clear();
        self.twin.iter_mut().for_each(|twin| twin.outbox.results.clear());
        self.tiers.iter_mut().for_each(|tiers| tiers.hot.outbox.results.clear());
    }

    #[inline]
    pub fn end_step(&mut self, step: &mut Step, watermark: Millis) -> Result<()> {
        self.watermark = self.watermark.max(watermark);
        if self.has_timers() { self.fire_timers(step) } else { Ok(()) }
    }

    /// Gives both lanes a source's event, whose key is known.
    #[inline(always)]
    pub fn take_keyed(&mut self, step: &mut Step, input: Input, event: &Event, key: Keyed) -> Result<()> {
        if !step.job.projection.takes(key.key) {
            return Ok(());
        }
        self.events += 1;
        self.fire(step, [Some((key, Call::Event(input, event))); 2], true, None)
    }

    /// Gives each lane its event. They differ only downstream of a difference, and either may have none.
    #[inline]
    pub fn take(&mut self, step: &mut Step, input: Input, events: [Option<&Event>; 2], is_tainted: bool) -> Result<()> {
        let port = &step.job.operators[self.index].declared.ports[input.0];
        let inputs_agree = match events {
            [Some(real), Some(twin)] => std::ptr::eq(real, twin) || real == twin,
            _ => self.twin.is_none(),
        };
        let mut keys = self.keys.take().unwrap_or_default();
        for (event, key) in events.iter().zip(keys.iter_mut()).take(if inputs_agree { 1 } else { 2 }) {
            let Some(event) = event else { continue };
            if !read_key(port, event, step.job.projection, key) {
                self.keys = Some(keys);
                return Ok(());
            }
            self.judge.blame.iter_mut().filter(|_| is_tainted).for_each(|blame| blame.taint(key));
        }
        self.events += u64::from(events[0].is_some());
        let call = |lane: usize| {
            events[lane]
                .map(|event| (self.acting.keyed(&keys[if inputs_agree { 0 } else { lane }]), Call::Event(input, event)))
        };
        let calls = [call(0), call(1)];
        for subtask in 0..if port.is_broadcast { self.acting.backends.len() } else { 1 } {
            self.fire(step, calls, inputs_agree, port.is_broadcast.then_some(subtask))?;
        }
        self.keys = Some(keys);
        Ok(())
    }

    /// The next timer of any lane.
    #[inline]
    pub fn next_timer(&self, domain: TimeDomain) -> Option<&WaitingTimer> {
        let lanes = [&self.acting].into_iter().chain(&self.twin).chain(self.tiers.as_ref().map(|tiers| &tiers.hot));
        lanes.filter_map(|lane| lane.timers.next(domain)).min()
    }

    #[inline]
    pub fn has_timers(&self) -> bool {
        let has = |lane: &Lane| lane.timers.count() > 0;
        has(&self.acting)
            || self.twin.as_ref().is_some_and(has)
            || self.tiers.as_ref().is_some_and(|tiers| has(&tiers.hot))
    }

    /// Fires the timers that are due. Those that both lanes have are compared with each other.
    fn fire_timers(&mut self, step: &mut Step) -> Result<()> {
        for (domain, clock) in [(TimeDomain::Processing, step.now), (TimeDomain::Event, self.watermark)] {
            let mut chained = 0;
            while let Some(due) = self.next_timer(domain).filter(|(timer, _)| timer.time() <= clock).cloned() {
                let key = self.acting.keyed(&due.1);
                let call = |lane: &mut Lane| lane.timers.delete(&due).then_some((key, Call::Timer(due.0)));
                let calls = [call(&mut self.acting), self.twin.as_mut().and_then(call)];
                if let Some(tiers) = &mut self.tiers {
                    tiers.hot.timers.delete(&due);
                }
                let waiting = self.acting.timers.count();

                self.fire(step, calls, true, None)?;
                chained += u64::from(
                    self.acting.timers.count() > waiting
                        && self.acting.timers.next(domain).is_some_and(|(next, _)| *next <= due.0),
                );
                if chained > crate::limits::SCRIPT_OPERATIONS {
                    return Err(crate::Error::new(format!(
                        "\"{}\" keeps setting timers that are already due; set each later than the one that fires",
                        step.job.operators[self.index].uid
                    )));
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn fire(
        &mut self,
        step: &mut Step,
        [real, twin]: [Option<(Keyed, Call)>; 2],
        inputs_agree: bool,
        subtask: Option<usize>,
    ) -> Result<()> {
        let blueprint = &step.job.operators[self.index];
        let clocks = Clocks { now: step.now, watermark: self.watermark };
        let given = self.acting.outbox.results.len();
        let mut real_subtask = None;
        if let Some((key, call)) = real {
            let subtask = *real_subtask.insert(subtask.unwrap_or_else(|| self.acting.subtask_of(key)));
            self.call_real(step, subtask, key, call, clocks)?;
        }
        let (Some(lane), Some((key, _))) = (&mut self.twin, twin.or(real)) else { return Ok(()) };
        let expected = lane.outbox.results.len();
        if subtask.is_none() && !self.judge.follows(key.key) {
            // Downstream, such a key's results count as right.
            lane.outbox.results.extend_from_slice(&self.acting.outbox.results[given..]);
            return Ok(());
        }
        if let Some((_, call)) = twin {
            let subtask = subtask.unwrap_or_else(|| lane.subtask_of(key));
            lane.call(blueprint, subtask, key, call, clocks)?;
            self.judge.at_stake += self.judge.weight() * u64::from(lane.has_found_state(subtask));
        }
        if self.acting.outbox.results[given..] != lane.outbox.results[expected..] {
            let cause = if inputs_agree { cause(&self.acting, blueprint, real_subtask) } else { Cause::WrongUpstream };
            let places = [given..self.acting.outbox.results.len(), expected..lane.outbox.results.len()];
            self.rule_on_difference(blueprint, step.now, real.map_or(key, |(key, _)| key).key, places, cause);
        }
        Ok(())
    }

    /// Takes results that differ, by their places in the real lane's outbox and in the twin's.
    #[inline(never)]
    pub fn rule_on_difference(
        &mut self,
        blueprint: &Blueprint,
        now: Millis,
        key: &Key,
        [actual, expected]: [Range<usize>; 2],
        cause: Cause,
    ) {
        let Some(twin) = &self.twin else { return };
        let (actual, expected) = (&self.acting.outbox.results[actual], &twin.outbox.results[expected]);
        let event_time = actual.iter().chain(expected).next().map_or(now, Event::time);
        let example = Example { time: now, key: key.clone(), expected: expected.into(), actual: actual.into() };

        let is_wrong = self.judge.rule(example, event_time, blueprint.lookback, cause);
        self.has_erred |= is_wrong;
        if let Some(witness) = self.witness.as_mut().filter(|witness| witness.covers(key)) {
            witness.note(now, Seen::Difference(expected.into(), is_wrong.then_some(cause)));
        }
    }

    #[inline(always)]
    fn call_real(&mut self, step: &mut Step, subtask: usize, key: Keyed, call: Call, clocks: Clocks) -> Result<()> {
        let blueprint = &step.job.operators[self.index];
        let given = self.acting.outbox.results.len();
        self.acting.call(blueprint, subtask, key, call, clocks)?;
        self.emitted += (self.acting.outbox.results.len() - given) as u64;
        if step.sink.is_some() || self.witness.is_some() || self.judge.blame.is_some() {
            self.tell_observers(step, subtask, key.key, given)?;
        }
        if self.tiers.is_some() {
            self.call_hot_tier(step, subtask, key, call, clocks)?;
        }
        self.note_live_peaks(clocks);
        Ok(())
    }

    #[inline(never)]
    fn call_hot_tier(&mut self, step: &Step, subtask: usize, key: Keyed, call: Call, clocks: Clocks) -> Result<()> {
        let Some(tiers) = &mut self.tiers else { return Ok(()) };
        tiers.hot.call(&step.job.operators[self.index], subtask, key, call, clocks)?;
        tiers.count(&self.acting, subtask, &step.job.states[step.job.states_of(self.index)]);
        Ok(())
    }

    /// `given` is where the last call's results start.
    #[inline(never)]
    fn tell_observers(&mut self, step: &mut Step, subtask: usize, key: &Key, given: usize) -> Result<()> {
        let results = &self.acting.outbox.results[given..];
        if let Some(sink) = step.sink {
            results.iter().try_for_each(|result| sink(self.index, key, result))?;
        }
        if let Some(witness) = self.witness.as_mut().filter(|witness| witness.covers(key)) {
            let results = results.to_vec();
            witness.collect(&mut self.acting);
            (!results.is_empty()).then(|| witness.note(step.now, Seen::Results(results)));
        }
        if let Some(blame) = &mut self.judge.blame {
            blame.collect_losses(&mut self.acting.backends[subtask], self.judge.halvings);
        }
        Ok(())
    }

    #[inline]
    pub fn note_live_peaks(&mut self, clocks: Clocks) {
        let lane = self.tiers.as_mut().map_or(&mut self.acting, |tiers| &mut tiers.hot);
        lane.raise_live_peaks(&mut self.peaks, clocks);
    }

    pub fn note_stored_peaks(&mut self) {
        for state in 0..self.peaks.len() {
            self.peaks[state].stored_bytes = self.peaks[state].stored_bytes.max(self.stored().stored_bytes(state));
        }
    }

    /// Takes a row of the control stream. Returns the TTL that it sent, unless it holds none.
    pub fn take_control(&mut self, step: &Step, event: &Event) -> Result<Option<Span>> {
        let Some(control) = &step.job.operators[self.index].declared.control else { return Ok(None) };
        let Ok(Some(ttl)) = event.get(control.ttl).with_text(parse_ttl) else { return Ok(None) };
        let state = &step.job.states[step.job.states_of(self.index)][control.state];
        let (mut key, has_tiers) = (Key::default(), self.tiers.is_some());
        key.push_text("");
        self.advance(step.now);
        for (lane, backends) in self.lanes_mut().map(|lane| &mut lane.backends).enumerate() {
            for backend in backends {
                backend.begin_event(&key, backend.layout().spot_of(&key), event.time())?;
                control.rules.put(backend, &state.spec.name, &ttl.ms())?;
                let store = &mut backend.stores_mut()[control.state];
                let config = store.ttl().map(|config| TtlConfig { ttl, ..config });
                store.retune(if lane == 0 && has_tiers { tiers::reach(state, config) } else { config });
            }
        }
        Ok(Some(ttl))
    }

    pub fn check_restore(&self, job: &Job, from: Restore, tuning: &Tuning) -> Result<()> {
        let ttls = ttls(job, self.index, tuning);
        Ok(self
            .stored()
            .backends
            .iter()
            .try_for_each(|backend| backend.check_restore(from, &tuning.backend.config, &ttls))?)
    }

    /// The twin forgets nothing either way, so it is left as it is.
    pub fn restore(&mut self, job: &Job, from: Restore, tuning: &Tuning) -> Result<()> {
        let ttls = ttls(job, self.index, tuning);
        self.stored_mut()
            .backends
            .iter_mut()
            .try_for_each(|backend| backend.restore(from, job.projection.backend(&tuning.backend.config), &ttls))?;
        if self.tiers.is_some() {
            let reaches = reaches(&job.states[job.states_of(self.index)], &ttls);
            self.acting
                .backends
                .iter_mut()
                .try_for_each(|backend| backend.restore(from, BackendConfig::of(BackendKind::Heap), &reaches))?;
        }
        Ok(())
    }
}
