//! Restores, which are the only way that a Flink job's TTL ever changes.
//!
//! A snapshot records whether cells have timestamps and nothing else, so the new TTL applies to the old
//! timestamps: a longer one revives what was not yet removed, and a shorter one frees nothing.

use super::{Backend, BackendConfig, BackendKind, Trigger};
use crate::state::{
    FlinkVersion, Result, StateError, TtlConfig,
    store::{SavedState, SnapshotForm, Store, in_effect},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Restore {
    Checkpoint,
    Savepoint,
}

/// Whether Flink can switch a state's TTL on or off across a restore.
pub(crate) fn check_ttl_switch(config: &BackendConfig, state: &str) -> Result<()> {
    let since = match config.kind {
        BackendKind::RocksDb => FlinkVersion::V2_1,
        BackendKind::Heap => FlinkVersion::V2_2,
    };
    if config.flink >= since {
        return Ok(());
    }
    Err(StateError::new(format!(
        "Flink {} on {} cannot switch the TTL of \"{state}\" on or off: the restore throws a StateMigrationException. That works from {since}",
        config.flink, config.kind
    )))
}

/// Fails where Flink could not restore a state under this TTL.
fn check_migration(
    config: &BackendConfig,
    state: &str,
    was_stamped: bool,
    has_ghosts: bool,
    ttl: Option<TtlConfig>,
) -> Result<()> {
    if was_stamped != in_effect(ttl).is_some() {
        check_ttl_switch(config, state)?;
        if has_ghosts {
            return Err(StateError::new(format!(
                "\"{state}\" holds ghost map entries, on which Flink throws when the TTL is switched off"
            )));
        }
    }
    Ok(())
}

impl Backend {
    /// The form of snapshot that a restore uses. A change of backend needs a canonical savepoint.
    fn form_of(&self, from: Restore, config: &BackendConfig) -> SnapshotForm {
        match config.kind {
            _ if from == Restore::Savepoint || config.kind != self.config.kind => SnapshotForm::Canonical,
            BackendKind::Heap => SnapshotForm::HeapCheckpoint,
            BackendKind::RocksDb => SnapshotForm::Files,
        }
    }

    /// Whether a restore from a checkpoint would leave out a state's expired entries.
    pub(crate) fn restore_filters(&self, state: usize, config: &BackendConfig) -> bool {
        self.stores[state].filters(self.form_of(Restore::Checkpoint, config))
    }

    /// Fails where Flink would fail this restore.
    pub(crate) fn check_restore(
        &self,
        from: Restore,
        config: &BackendConfig,
        ttls: &[Option<TtlConfig>],
    ) -> Result<()> {
        let form = self.form_of(from, config);
        for (store, ttl) in self.stores.iter().zip(ttls) {
            check_migration(config, &store.spec.name, store.ttl().is_some(), store.leaves_ghosts(form), *ttl)?;
        }
        match &self.database {
            Some(database) if form == SnapshotForm::Files => database.check_reopen(&config.rocks),
            _ => Ok(()),
        }
    }

    /// Takes a snapshot and starts again from it, with a TTL for each state. A refusal changes nothing.
    pub(crate) fn restore(&mut self, from: Restore, config: BackendConfig, ttls: &[Option<TtlConfig>]) -> Result<()> {
        self.check_restore(from, &config, ttls)?;
        let form = self.form_of(from, &config);
        if form == SnapshotForm::Files {
            self.set_restoring(true);
            let outcome = self.reopen(config, ttls);
            self.set_restoring(false);
            return outcome;
        }
        let mut restored = Self::open(config, self.layout, self.slot.clone(), self.now)?;
        restored.advance_clocks(self.now, self.watermark);
        for (state, (store, ttl)) in self.stores.iter_mut().zip(ttls).enumerate() {
            restored.add_state(store.spec.clone(), *ttl)?;
            restored.load(state, store.save(form))?;
            store.carry_counts_to(form, &mut restored.stores[state]);
        }
        restored.at = std::mem::take(&mut self.at);
        restored.namespace = self.namespace;
        *self = restored;
        Ok(())
    }

    fn set_restoring(&mut self, is_restoring: bool) {
        if let Some(database) = &mut self.database {
            database.is_restoring = is_restoring;
        }
    }

    /// Restores from RocksDB's own files. A state whose TTL is switched on or off is written into a new family.
    fn reopen(&mut self, config: BackendConfig, ttls: &[Option<TtlConfig>]) -> Result<()> {
        self.flush_for(Trigger::Checkpoint)?;
        self.config = config;
        let switches = |store: &Store, ttl: Option<TtlConfig>| store.ttl().is_some() != in_effect(ttl).is_some();
        let switched: Vec<usize> =
            (0..ttls.len()).filter(|state| switches(&self.stores[*state], ttls[*state])).collect();
        for (state, ttl) in ttls.iter().enumerate().filter(|(state, _)| !switched.contains(state)) {
            self.stores[state].retune(*ttl);
        }
        self.advance_clocks(self.now, self.watermark);
        let mut migrating = Vec::new();
        for state in switched {
            let restored = self.new_store(state, self.stores[state].spec.clone(), ttls[state])?;
            migrating.push((state, std::mem::replace(&mut self.stores[state], restored)));
        }
        let options = self.config.rocks.as_applied_by(self.config.flink);
        let slot = self.slot.clone();
        self.with_database(|database, stores| database.reopen(options, slot, stores))?;
        for (state, mut old) in migrating {
            self.load(state, old.save(SnapshotForm::Files))?;
            old.carry_counts_to(SnapshotForm::Files, &mut self.stores[state]);
        }
        Ok(())
    }

    /// Fills an empty state from a snapshot of it.
    pub(crate) fn load(&mut self, state: usize, saved: SavedState) -> Result<()> {
        let store = &self.stores[state];
        let name = &saved.spec.name;
        if !store.spec.can_restore(&saved.spec) {
            return Err(StateError::new(format!(
                "\"{name}\" was saved with another kind or type of state, which Flink cannot restore either"
            )));
        }
        check_migration(&self.config, name, saved.stamped, saved.has_ghosts(), store.ttl())?;
        // Switching the TTL on stamps everything at once, so it will all expire at once.
        let migrated_at = (!saved.stamped && store.ttl().is_some()).then(|| store.now());
        for (key, mut row) in saved.rows {
            if let Some(now) = migrated_at {
                row.restamp(now);
            }
            if !self.stores[state].load(self.layout, &key, row) {
                return Err(StateError::new(format!("\"{name}\" holds a key that does not belong in it")));
            }
            self.end_event()?;
        }
        Ok(())
    }
}
