//! The backend and checkpoint options, as flat YAML, which every version reads.

use super::exporter::Exporter;
use crate::units::option_duration;
use crate::{
    job::{LEVELS, PERIODIC_COMPACTION, Tunable},
    model::{Interval, Tuning},
    state::{FlinkVersion, backend::BackendKind},
};

impl Exporter<'_> {
    pub(super) fn conf(&mut self) -> String {
        let backend = &self.tuning.backend;
        let mut lines = vec![(
            "state.backend.type",
            if backend.config.kind == BackendKind::Heap { "hashmap" } else { "rocksdb" }.to_owned(),
        )];
        match backend.checkpoint {
            Interval::Every(interval) => lines.push(("execution.checkpointing.interval", option_duration(interval))),
            Interval::Auto => {
                self.notes.push("The job sets no checkpoint interval. Set yours: it paces RocksDB's cleanup.".into())
            }
            Interval::Off => self.notes.push("Checkpoints are off, as they are in Flink without an interval.".into()),
        }
        lines.push(("execution.checkpointing.incremental", backend.incremental.to_string()));
        lines.push(("execution.checkpointing.num-retained", backend.retained.to_string()));
        for tunable in Tunable::changed(&Tuning::default(), self.tuning) {
            let (Tunable::Option(field), text) = (tunable, tunable.get(self.tuning)) else { continue };
            if field.name == LEVELS || (field.name == PERIODIC_COMPACTION && backend.config.flink < FlinkVersion::V2_1)
            {
                self.notes.push(format!(
                    "This Flink has no option for {} = {text}. export --to java has the options factory that sets it.",
                    field.label
                ));
            } else {
                lines.push((
                    field.name,
                    text.parse().ok().filter(|_| text.ends_with(char::is_alphabetic)).map_or(text, option_duration),
                ));
            }
        }
        if backend.config.kind == BackendKind::RocksDb && !self.factory_calls().is_empty() {
            lines.push(("state.backend.rocksdb.options-factory", "StateTtl$Options".into()));
        }
        self.notes.push("TTLs are set in code or SQL, not here: export --to java, python or sql.".into());
        lines.into_iter().map(|(name, value)| format!("{name}: {value}\n")).collect()
    }
}
