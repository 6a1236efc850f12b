//! One of the job's operators in a run, with what is measured of it.

use std::hint::cold_path;

use thin_vec::ThinVec;

use super::{
    instance::{Call, Deployment, Instance, Role},
    key_watch::KeyWatch,
    read_ages::ReadAges,
    result_log::LoggedLoss,
    tiers::Tiers,
};
use crate::{
    Result,
    job::Job,
    model::{Cause, Event, Peaks},
    state::{
        Key,
        backend::DiskWork,
        store::{Amount, Store},
    },
    units::{Millis, Span},
};

pub(crate) struct Stage {
    /// The instance whose results go downstream.
    pub instance: Instance,
    pub tiers: Option<Tiers>,
    pub emitted: u64,
    /// By state.
    pub peaks: Vec<Peaks>,
    pub disk_work: Vec<DiskWork>,
    pub key_watch: Option<KeyWatch>,
    /// Whether the twin must know even of a call that gave nothing: for its input, its losses or a key's history.
    pub logs_every_call: bool,
    /// Whether its losses are judged by a lookback.
    pub has_lookback: bool,
    /// By state, in a run that is made for them.
    pub read_ages: Option<Vec<ReadAges>>,
}

impl Stage {
    pub(super) fn open(deployment: Deployment, operator: usize, watermark: Millis) -> Result<Self> {
        let states = &deployment.job.states[deployment.job.states_of(operator)];
        let open = |role| Instance::open(deployment, operator, role, watermark);
        let (instance, tiers) = if states.iter().any(|state| !state.tiers.is_empty()) {
            (open(Role::AllTiers)?, Some(Tiers::new(open(Role::Real)?, states)))
        } else {
            (open(Role::Real)?, None)
        };
        let logs_every_call = deployment.job.operators[operator].declared.reads_operator();
        let (peaks, disk_work) = (vec![Peaks::default(); states.len()], vec![DiskWork::default(); states.len()]);
        Ok(Self {
            instance,
            tiers,
            emitted: 0,
            peaks,
            disk_work,
            key_watch: None,
            logs_every_call,
            has_lookback: false,
            read_ages: None,
        })
    }

    /// The instance on the job's own backend, whose sizes are reported. Only with tiers is it not [`Self::instance`].
    #[inline]
    pub fn stored(&self) -> &Instance {
        self.tiers.as_ref().map_or(&self.instance, |tiers| &tiers.first)
    }

    #[inline]
    pub fn stored_mut(&mut self) -> &mut Instance {
        self.tiers.as_mut().map_or(&mut self.instance, |tiers| &mut tiers.first)
    }

    pub fn instances(&self) -> impl Iterator<Item = &Instance> {
        [&self.instance].into_iter().chain(self.tiers.as_ref().map(|tiers| &tiers.first))
    }

    pub fn instances_mut(&mut self) -> impl Iterator<Item = &mut Instance> {
        [&mut self.instance].into_iter().chain(self.tiers.as_mut().map(|tiers| &mut tiers.first))
    }

    /// Runs the operator once, and appends its results. Returns why they may be wrong, if the operator knows.
    #[inline(always)]
    pub(super) fn call(&mut self, job: &Job, call: &Call, results: &mut Vec<Event>) -> Result<Option<Cause>> {
        let start = results.len();
        if let Some(watch) = &mut self.key_watch {
            cold_path();
            if !watch.begin_call(&mut self.instance, call) {
                return Ok(None);
            }
        }
        let cause = self.instance.call(&job.operators[call.operator], call, results)?;
        self.emitted += (results.len() - start) as u64;
        if let Some(watch) = &mut self.key_watch {
            cold_path();
            watch.note_call(&mut self.instance, call.key.key, call.now, &results[start..]);
        }
        if let Some(all) = &mut self.read_ages {
            cold_path();
            all.iter_mut()
                .zip(self.instance.backends[call.subtask].stores())
                .for_each(|(ages, store)| ages.note(store));
        }
        if let Some(tiers) = &mut self.tiers {
            cold_path();
            tiers.call(job, *call, &self.instance)?;
        }
        self.raise_live_peaks(call.now);
        Ok(cause)
    }

    pub fn sync_clocks(&mut self, now: Millis) {
        let watermark = self.instance.watermark;
        self.instances_mut().for_each(|instance| instance.advance_clocks(now, watermark));
    }

    #[inline(always)]
    pub fn raise_live_peaks(&mut self, now: Millis) {
        let watermark = self.instance.watermark;
        let stored = self.tiers.as_mut().map_or(&mut self.instance, |tiers| &mut tiers.first);
        let raise = |peak: &mut Amount, live: Amount| {
            if live.entries > peak.entries || live.bytes > peak.bytes {
                *peak = Amount { entries: peak.entries.max(live.entries), bytes: peak.bytes.max(live.bytes) };
            }
        };
        if let [only] = &stored.backends[..] {
            return self
                .peaks
                .iter_mut()
                .zip(only.stores())
                .for_each(|(peaks, store)| raise(&mut peaks.live, store.live()));
        }
        cold_path();
        // Entries expire in the other subtasks too.
        stored.advance_clocks(now, watermark);
        for (state, peaks) in self.peaks.iter_mut().enumerate() {
            raise(&mut peaks.live, stored.sum(state, Store::live));
        }
    }

    pub fn raise_stored_peaks(&mut self) {
        for state in 0..self.peaks.len() {
            self.peaks[state].stored_bytes = self.peaks[state].stored_bytes.max(self.stored().stored_bytes(state));
        }
    }

    /// What the last call on a subtask read that a state without TTL would not have given it.
    #[inline]
    pub(super) fn cause_in_state(&self, subtask: usize) -> Option<Cause> {
        let stores = self.instance.backends[subtask].stores();
        if stores.iter().any(|store| store.accounting.event.was_served_stale) {
            Some(Cause::StaleValueServed)
        } else {
            stores.iter().any(Store::has_read_revived).then_some(Cause::EntryRevived)
        }
    }

    /// Whether any of its entries has ever expired.
    pub fn has_lost_state(&self) -> bool {
        let has_lost = |store: &Store| store.accounting.counts.expired + store.accounting.counts.lost_with_files > 0;
        self.instance.all_stores().any(has_lost)
    }

    /// From now on, [`Self::take_losses`] lists what expires.
    pub fn track_losses(&mut self) {
        self.instance.all_stores_mut().for_each(|store| store.accounting.losses = Some(Vec::new()));
    }

    /// Logs what a call's subtask has lost since this was last asked. With a lookback, it also returns each such key, with
    /// the lost write's event time.
    #[inline]
    pub(super) fn take_losses(
        &mut self,
        job: &Job,
        call: &Call,
        logged: &mut Vec<LoggedLoss>,
    ) -> ThinVec<(Key, Millis)> {
        let (layout, mut taken) = (self.instance.layout(), ThinVec::new());
        for (state, store) in self.instance.backends[call.subtask].stores_mut().iter_mut().enumerate() {
            let ttl = store.ttl().map_or(0, |config| config.ttl.ms());
            let Some(losses) = store.accounting.losses.as_mut().filter(|losses| !losses.is_empty()) else { continue };
            for loss in losses.drain(..) {
                let Some((key, _)) = layout.split_key(&loss.row_key) else { continue };
                let (key_hash, stamp, at) =
                    (key.sample_hash(), loss.stamp, loss.stamp.saturating_add(ttl).min(call.now));
                logged.push(LoggedLoss {
                    key_hash,
                    stamp,
                    at,
                    step: u32::MAX,
                    operator: call.operator as u16,
                    state: state as u16,
                });
                if self.has_lookback {
                    // A write is judged by its operator's lookback, so it counts as older where its state has a shorter one.
                    let own = job.states[job.states_of(call.operator).start + state]
                        .lookback
                        .zip(job.operators[call.operator].lookback);
                    taken.push((
                        key,
                        own.map_or(Millis::MAX, |(own, longest)| {
                            loss.written - Span::between(own.ms(), longest.ms()).ms()
                        }),
                    ));
                }
            }
        }
        taken
    }
}
