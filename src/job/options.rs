//! Flink's own configuration options, for `[backend.options]`, `-D` and the editor.

use super::{
    fields::{BACKEND_FIELDS, Field},
    rocksdb_options::{LEVELS, OPTIONS, PERIODIC_COMPACTION},
};
use crate::sql::SQL_TTL;
use crate::{
    model::BackendTuning,
    state::{FlinkVersion, backend::RocksOptions},
    units::{Size, nearest_hint},
};

const ROCKSDB: &str = "state.backend.rocksdb.";

/// Flink's names for settings that `[backend]` has under its own.
const ALIASES: [(&str, &str); 7] = [
    ("state.backend.type", "type"),
    ("state.backend", "type"),
    ("execution.checkpointing.interval", "checkpoint"),
    ("execution.checkpointing.incremental", "incremental"),
    ("state.backend.incremental", "incremental"),
    ("execution.checkpointing.num-retained", "retained"),
    ("state.checkpoints.num-retained", "retained"),
];

const NO_EFFECT: &str = "changes speed or logging in Flink, but none of the figures here";

/// Options that are accepted with a warning. Each name is without its prefix, `state.backend.rocksdb.`.
const WITHOUT_EFFECT: &[(&str, &str)] = &[
    ("ttl.compaction.filter.enabled", "was dropped from Flink, which ignores it: the filter is on by default"),
    ("bloom-filter.block-based-mode", "is ignored by the RocksDB of Flink 2, and is not modelled"),
    (
        "compaction.filter.query-time-after-num-entries",
        "only sets how often the filter rereads the clock, and starts no compaction",
    ),
    ("options-factory", "runs Java code, which is not modelled; set what it sets as options"),
    ("memory.fixed-per-tm", "is not modelled; use state.backend.rocksdb.memory.fixed-per-slot"),
    ("memory.partitioned-index-filters", "is not modelled"),
    ("timer-service.factory", "is not modelled: timers are counted in checkpoints, but kept out of RocksDB"),
    ("timer-service.cache-size", NO_EFFECT),
    ("thread.num", NO_EFFECT),
    ("files.open", NO_EFFECT),
    ("localdir", NO_EFFECT),
    ("block.cache-size", NO_EFFECT),
    ("block.metadata-blocksize", NO_EFFECT),
    ("memory.high-prio-pool-ratio", NO_EFFECT),
    ("write-batch-size", NO_EFFECT),
    ("checkpoint.transfer.thread.num", NO_EFFECT),
    ("manual-compaction.max-auto-compactions", NO_EFFECT),
    ("incremental-restore-async-compact-after-rescale", NO_EFFECT),
    ("rescaling.use-delete-files-in-range", NO_EFFECT),
    ("restore-overlap-fraction-threshold", NO_EFFECT),
    ("use-ingest-db-restore-mode", NO_EFFECT),
    ("log.dir", NO_EFFECT),
    ("log.file-num", NO_EFFECT),
    ("log.level", NO_EFFECT),
    ("log.max-file-size", NO_EFFECT),
];

const PREDEFINED: &str = "state.backend.rocksdb.predefined-options";

/// In Flink any option that is set wins over the predefined ones, so these must be applied first.
pub(crate) fn is_predefined(name: &str) -> bool {
    PREDEFINED.eq_ignore_ascii_case(name.trim())
}

/// Applies one of Flink's `PredefinedOptions`.
fn predefine(rocks: &mut RocksOptions, text: &str) -> Result<(), String> {
    let known = ["DEFAULT", "FLASH_SSD_OPTIMIZED", "SPINNING_DISK_OPTIMIZED", "SPINNING_DISK_OPTIMIZED_HIGH_MEM"];
    let name = known
        .into_iter()
        .find(|name| name.eq_ignore_ascii_case(text))
        .ok_or_else(|| format!("\"{text}\" is not known; {}", nearest_hint(text, known)))?;
    rocks.dynamic_levels |= name.starts_with("SPINNING_DISK");
    if name.ends_with("HIGH_MEM") {
        rocks.block_size = Size::kib(128);
        rocks.level_base_size = Size::mib(1024);
        rocks.target_file_size = Size::mib(256);
        rocks.write_buffer_count = 4;
        rocks.write_buffers_to_merge = 3;
        rocks.bloom_filter = true;
    }
    Ok(())
}

fn field_of(name: &str) -> Option<&'static Field<BackendTuning>> {
    let is = |known: &str| known.eq_ignore_ascii_case(name.trim());
    match ALIASES.iter().find(|(alias, _)| is(alias)) {
        Some((_, own)) => BACKEND_FIELDS.iter().find(|field| field.name == *own),
        None => OPTIONS.iter().find(|field| is(field.name)),
    }
}

/// Why an option does nothing here, if it is one of those.
fn without_effect(name: &str) -> Option<&'static str> {
    let name = name.trim().to_lowercase();
    let tail = name.strip_prefix(ROCKSDB)?;
    let listed = WITHOUT_EFFECT.iter().find(|(known, _)| *known == tail).map(|(_, why)| *why);
    listed.or(tail.starts_with("metrics.").then_some(NO_EFFECT))
}

/// Whether [`set_option`] knows the name.
pub(crate) fn is_option(name: &str) -> bool {
    field_of(name).is_some() || is_predefined(name) || without_effect(name).is_some()
}

/// The error for a name that is no option, with the nearest that is.
pub(crate) fn unknown_option(name: &str) -> String {
    if name.starts_with("taskmanager.memory.") {
        return format!(
            "unknown option \"{name}\"; set taskmanager.memory.managed.size, which shelflife import works out from a configuration"
        );
    }
    let known = OPTIONS
        .iter()
        .map(|field| field.name)
        .chain(ALIASES.map(|(alias, _)| alias))
        .chain([PREDEFINED, SQL_TTL])
        .map(String::from);
    let known = known.chain(WITHOUT_EFFECT.iter().map(|(tail, _)| format!("{ROCKSDB}{tail}")));
    format!("unknown option \"{name}\"; {}", nearest_hint(name, known))
}

/// Sets an option by Flink's name. Returns a warning if it does nothing.
pub(crate) fn set_option(backend: &mut BackendTuning, name: &str, text: &str) -> Result<Option<String>, String> {
    let outcome = if let Some(field) = field_of(name) {
        (field.set)(backend, text)
    } else if is_predefined(name) {
        predefine(&mut backend.config.rocks, text)
    } else {
        return without_effect(name).map(|why| Some(format!("{name} {why}"))).ok_or_else(|| unknown_option(name));
    };
    outcome.map(|()| None).map_err(|error| format!("{name}: {error}"))
}

/// Warnings about settings that real Flink would ignore or has no option for.
pub(crate) fn caveats(backend: &BackendTuning) -> Vec<String> {
    let (rocks, usual, flink) = (&backend.config.rocks, RocksOptions::default(), backend.config.flink);
    let mut caveats = Vec::new();
    if rocks.periodic_compaction != usual.periodic_compaction && flink < FlinkVersion::V2_1 {
        caveats.push(format!("Flink {flink} ignores {PERIODIC_COMPACTION}, so the period stays 30d; it works from 2.1, and before that needs a RocksDBOptionsFactory"));
    }
    if rocks.levels != usual.levels {
        caveats.push(format!(
            "Flink has no option {LEVELS}; in a job, set the number of levels through a RocksDBOptionsFactory"
        ));
    }
    caveats
}
