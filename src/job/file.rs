//! The job file as typed settings. A field's doc comment is its description in the JSON Schema.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

use super::{
    caption::CaptionSettings,
    costs::CostSettings,
    expect::{ExpectSettings, FindingNames},
    fix::FixSettings,
    operator_settings::OperatorSettings,
    schedule::ScheduleSettings,
    source_table::SourceTable,
    sql_settings::SqlSettings,
    tuning_settings::{BackendSettings, TtlSettings},
};
use crate::{
    Result,
    settings::{Node, Section, Setting, SettingValue},
    units::{Rate, Share, Span},
};

/// A file without a `version` is version 1.
pub(super) const FORMAT_VERSION: u32 = 1;

#[derive(Deserialize, JsonSchema)]
pub(super) struct JobFile {
    // It comes first so that a newer file is refused for its version, and not for a setting that is new.
    /// The version of the job file's format.
    #[expect(dead_code, reason = "reading it is the check")]
    version: Setting<Version>,
    /// The job's name. The default is the file's.
    pub name: Setting<String>,
    /// One line about the job, for the list of samples.
    pub description: Setting<String>,
    /// The heading that a sample is listed under.
    pub topic: Setting<String>,
    #[schemars(flatten)]
    pub input: InputSettings,
    /// The operators, in any order.
    pub operator: Setting<Vec<OperatorSettings>>,
    #[schemars(flatten)]
    pub run: RunSettings,
    /// The state backend and checkpoints.
    pub backend: Setting<BackendSettings>,
    #[schemars(flatten)]
    pub ttl: TtlSettings,
    /// Bounds that `shelflife check` tests.
    pub expect: Setting<Vec<ExpectSettings>>,
    /// Findings to leave out.
    pub silence: Setting<FindingNames>,
    /// Texts that playback pauses to show.
    pub caption: Setting<Vec<CaptionSettings>>,
    /// Changes to the job that `f` or `--fixed` applies. Sources go by name, and operators by uid.
    pub fix: Setting<FixSettings>,
}

/// What decides the stream of events.
#[derive(PartialEq, Deserialize, JsonSchema)]
pub(super) struct InputSettings {
    /// The sources. They are merged by time, and ties go in the order listed.
    pub source: Setting<Vec<SourceTable>>,
    /// The folder of a call log, which the tap wrote of a real job. It takes the place of sources, and gives the operators.
    pub call_log: Setting<String>,
    #[schemars(flatten)]
    pub sql: SqlSettings,
    /// Works through the input at this rate, whatever its own times are.
    pub backfill: Setting<Rate>,
    /// The share of the input's keys that is run. Figures are scaled up to all keys.
    pub sample: Setting<Share>,
    /// Production has this many times the input's keys.
    pub scale: Setting<f64>,
}

/// The other settings that a run cannot change once it has started.
#[derive(PartialEq, Deserialize, JsonSchema)]
pub(super) struct RunSettings {
    /// The number of subtasks of each operator.
    pub parallelism: Setting<u16>,
    /// The number of key groups. The default is Flink's.
    pub max_parallelism: Setting<u16>,
    /// Time that passes after the last event.
    pub idle: Setting<Span>,
    /// A Flink checkpoint or savepoint that the state starts from.
    pub snapshot: Setting<String>,
    /// Whether a restore may leave behind state that no operator takes.
    pub allow_non_restored_state: Setting<bool>,
    /// Changes at set moments of the run.
    pub schedule: Setting<Vec<ScheduleSettings>>,
    /// The prices that a sweep uses.
    pub costs: Setting<CostSettings>,
}

/// A version that this program can read.
struct Version;

impl SettingValue for Version {
    fn read(node: &Node, key: &str) -> Result<Self> {
        match node.parsed::<u32>(key)? {
            ..=FORMAT_VERSION => Ok(Self),
            version => Err(node.error(format!(
                "this job file is version {version}, and this shelflife reads up to {FORMAT_VERSION}; upgrade it"
            ))),
        }
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        u64::schema(generator)
    }
}

impl JobFile {
    pub fn read(tree: &Node) -> Result<Self> {
        Section::of(tree)?.read_rest()
    }

    /// Whether the two differ at most in what a running job can take: TTL and backend settings, names, expectations
    /// and captions.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        let (operators, others) = (self.operator.items(), other.operator.items());
        self.input == other.input
            && self.run == other.run
            && operators.len() == others.len()
            && operators.iter().zip(others).all(|(operator, other)| operator.has_shape_of(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const JOB: &str = "[[source]]\ngenerate = { span = '1h' }\n[[operator]]\ntype = 'top'\nsize = 3\n";

    fn has_same_shape(text: &str) -> bool {
        let read = |text| JobFile::read(&Node::parse("", text).unwrap()).unwrap();
        read(JOB).has_shape_of(&read(text))
    }

    #[test]
    fn what_can_be_tuned_is_no_part_of_the_shape() {
        assert!(has_same_shape(&format!("name = 'a'\nttl = '1d'\n{JOB}ttl = '2d'\nstate.rows.ttl = '3d'")));
        assert!(has_same_shape(&format!("{JOB}[backend]\ntype = 'heap'\n[[expect]]\nmax_wrong = 0")));
        assert!(has_same_shape("[operator]\nsize = '3'\nTYPE = 'top'\n[source]\ngenerate.span = '60m'"));
    }

    #[test]
    fn anything_else_is() {
        let others = [
            JOB.replace("1h", "2h"),
            JOB.replace("size = 3", "size = 4"),
            format!("parallelism = 2\n{JOB}"),
            format!("{JOB}lookback = '1d'"),
            format!("{JOB}state.rows.value_bytes = 100"),
            format!("{JOB}[[schedule]]\nat = '1d'\nttl = '1d'"),
            format!("{JOB}[[operator]]"),
        ];
        for other in others {
            assert!(!has_same_shape(&other), "{other}");
        }
    }
}
