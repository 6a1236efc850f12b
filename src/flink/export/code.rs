//! `StateTtlConfig` in Java and Python.

use super::exporter::Exporter;
use crate::units::in_one_unit;
use crate::{
    model::StateTuning,
    state::{
        FlinkVersion, UpdateType,
        backend::{BackendKind, RocksOptions},
    },
    units::{Span, plain_text},
};

/// The inside of a string literal. A line break must be octal in Java, which reads `\u` escapes first.
pub(super) fn escaped(text: &str, is_java: bool) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03o}", c as u32),
        _ if c.is_ascii() || (!is_java && plain_text(c.encode_utf8(&mut [0; 4])).starts_with(c)) => c.into(),
        _ => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
    };
    text.chars().map(escape).collect()
}

fn snake_case(name: &str) -> String {
    name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase())).collect()
}

/// The calls that follow `newBuilder`, each by its Java name, with its arguments.
fn calls(state: &StateTuning, is_java: bool, duration: fn(Span) -> String) -> Vec<(&'static str, String)> {
    let period = state.filter_period.map(|period| format!(", {}", duration(period))).unwrap_or_default();
    let every_record = match (is_java, state.every_record) {
        (true, true) => "true",
        (true, false) => "false",
        (false, true) => "True",
        (false, false) => "False",
    };
    let long_suffix = if is_java { "L" } else { "" };
    let calls = [
        (true, "setUpdateType", format!("StateTtlConfig.UpdateType.{}", state.update)),
        (true, "setStateVisibility", format!("StateTtlConfig.StateVisibility.{}", state.visibility)),
        (state.full_snapshot, "cleanupFullSnapshot", String::new()),
        (
            state.names_incremental_cleanup(),
            "cleanupIncrementally",
            format!("{}, {every_record}", state.cleanup_size.unwrap_or(5)),
        ),
        (
            state.names_compaction_filter(),
            "cleanupInRocksdbCompactFilter",
            format!("{}{long_suffix}{period}", state.filter_entries.unwrap_or(1000)),
        ),
        (!state.in_background, "disableCleanupInBackground", String::new()),
        (true, "build", String::new()),
    ];
    calls.into_iter().filter(|(is_made, ..)| *is_made).map(|(_, name, arguments)| (name, arguments)).collect()
}

impl Exporter<'_> {
    /// Each state that has a TTL: its uid and name as literals, its TTL and its settings.
    fn configs(&mut self, is_java: bool) -> Vec<(String, Span, StateTuning)> {
        let mut configs = Vec::new();
        for (state, tuning) in self.job.states.iter().zip(&self.tuning.states).filter(|(state, _)| state.ttl_matters())
        {
            let Some(ttl) = tuning.ttl else {
                self.notes.push(format!("{} has no TTL.", state.path));
                continue;
            };
            let has_filter = tuning.config().is_none_or(|config| config.compaction_filter_cleanup().is_some());
            let rejected = [
                (tuning.update == UpdateType::OnReadAndWrite, "OnReadAndWrite"),
                (!has_filter, "a config without the compaction filter"),
            ];
            for (_, what) in rejected
                .into_iter()
                .filter(|(applies, _)| *applies && self.tuning.backend.config.flink >= FlinkVersion::V2_0)
            {
                self.notes.push(format!("{}: the asynchronous state API rejects {what}.", state.path));
            }
            let names = [&self.job.operators[state.operator].uid, &state.spec.name]
                .map(|name| format!("\"{}\"", escaped(name, is_java)));
            configs.push((names.join(", "), ttl, *tuning));
        }
        configs
    }

    /// Calls on RocksDB's `ColumnFamilyOptions` for the settings that this version of Flink has no option for.
    pub(super) fn factory_calls(&self) -> String {
        let (config, usual) = (&self.tuning.backend.config, RocksOptions::default());
        let needs_period =
            config.rocks.periodic_compaction != usual.periodic_compaction && config.flink < FlinkVersion::V2_1;
        let period = needs_period.then(|| {
            format!(".setPeriodicCompactionSeconds({}L)", config.rocks.periodic_compaction.duration().as_secs())
        });
        let levels = (config.rocks.levels != usual.levels).then(|| format!(".setNumLevels({})", config.rocks.levels));
        period.into_iter().chain(levels).filter(|_| config.kind == BackendKind::RocksDb).collect()
    }

    fn factory(&self) -> String {
        let package = if self.tuning.backend.config.flink < FlinkVersion::V2_0 {
            "contrib.streaming.state"
        } else {
            "state.rocksdb"
        };
        let calls = self.factory_calls();
        if calls.is_empty() {
            return calls;
        }
        format!(
            "
    /** Turn it on with state.backend.rocksdb.options-factory: StateTtl$Options */
    public static final class Options implements org.apache.flink.{package}.RocksDBOptionsFactory {{
        @Override
        public org.rocksdb.DBOptions createDBOptions(
                org.rocksdb.DBOptions options, java.util.Collection<AutoCloseable> handles) {{
            return options;
        }}

        @Override
        public org.rocksdb.ColumnFamilyOptions createColumnOptions(
                org.rocksdb.ColumnFamilyOptions options, java.util.Collection<AutoCloseable> handles) {{
            return options{calls};
        }}
    }}
"
        )
    }

    pub(super) fn java(&mut self) -> String {
        let duration = |span| {
            let (count, unit) = in_one_unit(span);
            format!("Duration.of{}({count}{})", unit.java, if count > i32::MAX.into() { "L" } else { "" })
        };
        let config = |(names, ttl, state): (String, Span, StateTuning)| {
            let calls: String = calls(&state, true, duration)
                .iter()
                .map(|(name, arguments)| format!("\n                .{name}({arguments})"))
                .collect();
            format!("        CONFIGS.put(List.of({names}), StateTtlConfig.newBuilder({}){calls});\n", duration(ttl))
        };
        let configs: String = self.configs(true).into_iter().map(config).collect();
        format!(
            "import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.StateTtlConfig;

public final class StateTtl {{
    /** By operator uid and state name. Pass each to its descriptor's enableTimeToLive. */
    public static final Map<List<String>, StateTtlConfig> CONFIGS = new LinkedHashMap<>();

    static {{
{configs}    }}
{}}}
",
            self.factory()
        )
    }

    pub(super) fn python(&mut self) -> String {
        if !self.factory_calls().is_empty() {
            self.notes.push(
                "Some RocksDB settings need an options factory, which must be Java: export --to java has it.".into(),
            );
        }
        let duration = |span| {
            let (count, unit) = in_one_unit(span);
            format!("Duration.of_{}({count})", unit.java.to_lowercase())
        };
        let config = |(names, ttl, state): (String, Span, StateTuning)| {
            let calls: String = calls(&state, false, duration)
                .iter()
                .map(|(name, arguments)| format!("\n    .{}({arguments})", snake_case(name)))
                .collect();
            let (count, unit) = in_one_unit(ttl);
            format!("    ({names}): StateTtlConfig.new_builder(Time.{}({count})){calls},\n", unit.python_time)
        };
        format!(
            "from pyflink.common import Duration, Time
from pyflink.datastream.state import StateTtlConfig

# By operator uid and state name. Pass each to its descriptor's enable_time_to_live.
CONFIGS: dict[tuple[str, str], StateTtlConfig] = {{
{}}}
",
            self.configs(false).into_iter().map(config).collect::<String>()
        )
    }
}
