//! Taking a savepoint of a run, and loading one into a run. State is matched by operator uid and state name, as in Flink.

use crate::{
    Error, Result,
    engine::Run,
    state::store::SnapshotForm,
    stored::{SavedOperator, SavedSource, Savepoint},
    units::{Size, counted, date_time, nearest_hint},
};

impl Run {
    pub fn savepoint(&mut self) -> Savepoint {
        self.save(SnapshotForm::Canonical)
    }

    pub(super) fn save(&mut self, form: SnapshotForm) -> Savepoint {
        self.sync_clocks();
        let twin = self.twin.as_ref();
        let operators = self.dataflow.stages.iter().enumerate().map(|(operator, stage)| SavedOperator {
            uid: self.job.operators[operator].uid.clone(),
            watermark: stage.instance.watermark,
            stored: stage.stored().save(form),
            tiered: stage.tiers.as_ref().map(|_| stage.instance.save(form)),
            twin: twin.map(|twin| twin.instances[operator].save(form)),
            twin_halvings: twin.map_or(0, |twin| twin.comparisons[operator].halvings),
            blame: twin.and_then(|twin| twin.comparisons[operator].blame.clone()),
        });
        let sources = self.job.sources.iter().enumerate();
        Savepoint {
            time: self.clock.now,
            delay: self.arrivals.delay,
            sources: sources
                .map(|(index, source)| SavedSource {
                    name: source.name.clone(),
                    position: self.arrivals.position(index),
                })
                .collect(),
            operators: operators.collect(),
            flow_changes: self.arrivals.flow_changes.clone(),
            label: "the running job".into(),
        }
    }

    pub(super) fn load_savepoint(&mut self, savepoint: &Savepoint) -> Result<()> {
        let (job, label) = (self.job.clone(), &savepoint.label);
        for saved in &savepoint.operators {
            let uid = &saved.uid;
            let operator = job.operators.iter().position(|plan| plan.uid == *uid);
            if operator.is_none() && !job.allows_non_restored_state {
                let hint = nearest_hint(uid, job.operators.iter().map(|plan| &plan.uid));
                return Err(Error::new(format!(
                    "{label} has state for the operator \"{uid}\", which this job lacks, so Flink would refuse to restore it. \
                     Keep that uid ({hint}), or leave its state behind with --allow-non-restored-state, \
                     or allow_non_restored_state = true"
                )));
            }
            let states = operator.map_or(&[][..], |operator| &job.states[job.states_of(operator)]);
            for (name, entries) in
                saved.stored.states().filter(|(name, _)| states.iter().all(|state| state.spec.name != *name))
            {
                let entries = counted(entries, "entry");
                self.warnings.push(format!("left behind: {entries} of {uid}/{name}, which no state of this job takes"));
            }
            if let Some(operator) = operator {
                self.load_operator(operator, saved)
                    .map_err(|error| Error::at(format!("{label}, operator \"{uid}\""), error))?;
            }
        }
        for (index, saved) in savepoint.sources.iter().enumerate() {
            let flow_changes = savepoint.flow_changes.iter().copied().filter(|change| change.source == index);
            let Some(source) = job.sources.iter().position(|source| source.name == saved.name) else { continue };
            let is_saved =
                |operator: &usize| savepoint.operators.iter().any(|saved| saved.uid == job.operators[*operator].uid);
            let is_resumed = match job.normalization_of(source).filter(|operator| !is_saved(operator)) {
                Some(operator) if !self.inputs.sources[source].is_live() => {
                    self.rebuild_normalization(operator, source, saved.position, flow_changes)?
                }
                _ => self
                    .arrivals
                    .resume(source, saved.position, flow_changes, |taken, _| taken < saved.position.taken)?,
            };
            if is_resumed {
                self.arrivals.delay = savepoint.delay;
            }
        }
        if !self.inputs.is_live() && self.arrivals.peek().is_some_and(|(_, time)| time < self.clock.now) {
            self.warnings.push(format!(
                "the input starts before the savepoint's time, {}, so its earlier events all run at that time",
                date_time(self.clock.now)
            ));
        }
        self.collect_disk_events();
        self.note(format!("restored {} from {label}", Size(savepoint.canonical_bytes())));
        Ok(())
    }

    /// Tiers and a twin that the savepoint lacks start from the most that it holds.
    fn load_operator(&mut self, operator: usize, saved: &SavedOperator) -> Result<()> {
        let (stage, now) = (&mut self.dataflow.stages[operator], self.clock.now);
        let (watermark, all_tiers) =
            (stage.instance.watermark.max(saved.watermark), saved.tiered.as_ref().unwrap_or(&saved.stored));
        stage.stored_mut().load(&saved.stored, now, watermark)?;
        if stage.tiers.is_some() {
            stage.instance.load(all_tiers, now, watermark)?;
        }
        stage.raise_live_peaks(now);
        if let Some(twin) = &mut self.twin {
            twin.instances[operator].load(saved.twin.as_ref().unwrap_or(all_tiers), now, watermark)?;
            let comparison = &mut twin.comparisons[operator];
            (comparison.halvings, comparison.last_results) = (saved.twin_halvings, None);
            if let (Some(blame), Some(saved)) = (&mut comparison.blame, &saved.blame) {
                blame.clone_from(saved);
            }
        }
        Ok(())
    }
}
