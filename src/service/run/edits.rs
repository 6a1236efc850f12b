//! Edits to the settings of a run as it plays, with undo and rollback.

use crate::{
    Error, Result,
    engine::Run,
    model::{Action, Author, Tuning},
    units::counted,
};

const UNDO_DEPTH: usize = 1000;

/// The undo stack: the settings before each edit.
#[derive(Default)]
pub(super) struct Edits(Vec<Tuning>);

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn push(&mut self, before: Tuning) {
        self.0.push(before);
        self.0.drain(..self.0.len().saturating_sub(UNDO_DEPTH));
    }

    pub fn apply(&mut self, run: &mut Run, mut tuning: Tuning, author: Author) -> Result<String> {
        let before = run.tuning().clone();
        run.job.tie_ttls(&before, &mut tuning);
        if tuning == before {
            return Ok("Nothing was changed.".into());
        }
        let changes = run.act(&Action::Retune(Box::new(tuning)), author)?;
        self.push(before);
        Ok(format!("Applied: {changes}"))
    }

    /// Applies `shelflife set TARGET NAME=VALUE...`.
    pub fn set(&mut self, run: &mut Run, target: &str, settings: &[(String, String)]) -> Result<String> {
        let mut tuning = run.tuning().clone();
        let warnings = run.job.assign_all(&mut tuning, target, settings)?;
        let applied = self.apply(run, tuning, Author::Set)?;
        Ok([applied].into_iter().chain(warnings).collect::<Vec<_>>().join("; "))
    }

    pub fn roll_back(&mut self, run: &mut Run, number: u64) -> Result<String> {
        let versions = run.settings.versions.clone();
        let tuning = versions.tuning(number).ok_or_else(|| Error::new(format!("There is no version {number}.")))?;
        if tuning == run.tuning() {
            return Ok(format!("The settings are those of version {number} already."));
        }
        let lost = run.summary().losses().0.saturating_sub(
            versions.list.iter().find(|later| later.number > number).map_or(0, |later| later.lost_entries),
        );
        let applied = self.apply(run, tuning.clone(), Author::Rollback)?;
        Ok(format!(
            "Rolled back to version {number}: {}. Not brought back: {} removed since.",
            applied.trim_start_matches("Applied: "),
            counted(lost, "entry")
        ))
    }

    /// Applies the previous settings as a new edit. As in Flink, entries that were removed meanwhile stay removed.
    pub fn undo(&mut self, run: &mut Run) -> Result<String> {
        let tuning = self.0.last().cloned().ok_or_else(|| Error::new("There is no edit to undo."))?;
        let changes = run.act(&Action::Retune(Box::new(tuning)), Author::Undo)?;
        self.0.pop();
        Ok(format!("Undone: {changes}. What was removed stays removed."))
    }
}

/// The settings that a new run must start with, to have `wanted` by this point.
///
/// A setting that the schedule or a control stream changed goes back to its first value, as the new run changes it too.
pub(super) fn starting_tuning(run: &Run, wanted: &Tuning) -> Tuning {
    let mut tuning = wanted.clone();
    for (tunable, text) in &run.settings.changed_by_job {
        if tunable.get(wanted) == tunable.get(run.tuning()) {
            _ = tunable.set(&mut tuning, text);
        }
    }
    tuning
}
