//! Where Flink is at hand, its planner says which operators a script has, and each one's TTL.

use std::{collections::BTreeMap, path::Path};

use super::{
    Import,
    taken::{SqlInput, SqlKind, SqlOperator, SqlTtl},
};
use crate::{
    Result,
    java::FlinkHome,
    operator::GroupFunction,
    settings::Place,
    sql::{JavaOptions, Planner, Script, SqlJob},
};

/// What the notes say that a plan makes needless.
const SETTLED_BY_PLAN: [&str; 3] =
    ["only Flink's planner can tell", " is left out: it takes no ", "Import its compiled plan"];

fn kind_of(flink_name: &str) -> Option<SqlKind> {
    Some(match flink_name {
        "Join" => SqlKind::Join,
        "GroupAggregate" | "GlobalGroupAggregate" => SqlKind::Aggregate(GroupFunction::Count),
        "Deduplicate" => SqlKind::Deduplication,
        "Rank" => SqlKind::TopN,
        "ChangelogNormalize" => SqlKind::Normalization,
        _ => return None,
    })
}

impl Import {
    /// Puts the planner's operators in place of those that were read from the text, whose names they keep.
    pub(super) fn ask_planner(&mut self, path: &Path, source: &str, java: &JavaOptions) {
        if FlinkHome::find(java.flink_home.as_deref()).is_err() && java.flink_home.is_none() {
            return;
        }
        let plan = || -> Result<SqlJob> {
            let script =
                Script::parse(Place::named(&self.label), path.parent().unwrap_or(path), source, BTreeMap::new())?;
            SqlJob::plan(Planner::new(script, java.clone(), None))
        };
        match plan() {
            Ok(job) => self.take_plan(&job),
            Err(error) => self.note(0, format!("this is read from the text alone, as Flink cannot plan it: {error}")),
        }
    }

    fn take_plan(&mut self, job: &SqlJob) {
        self.notes.retain(|(_, note)| !SETTLED_BY_PLAN.iter().any(|text| note.contains(text)));
        self.has_unread_ttl = false;
        let (mut read, mut states) = (std::mem::take(&mut self.operators), job.states.iter());
        for ((node, tables), operator) in job.input_tables().zip(job.operators()) {
            let mut ttls: Vec<_> =
                operator.states.iter().zip(states.by_ref()).filter(|(_, own)| own.setting.is_some()).collect();
            ttls.sort_by_key(|(_, own)| own.setting);
            ttls.dedup_by_key(|(_, own)| own.setting);
            let line = node.line.unwrap_or(0);
            let Some(kind) = node.flink_name.as_deref().and_then(kind_of).filter(|_| ttls.len() == tables.len()) else {
                let ttl = ttls
                    .first()
                    .map(|(state, _)| state.tuning.ttl.map_or("no TTL".into(), |ttl| format!("a TTL of {ttl}")));
                let (name, ttl) = (&node.name, ttl.map_or("takes no TTL".into(), |ttl| format!("has {ttl}")));
                self.note(
                    line,
                    format!("{name} is left out, as no job file has it; it {ttl}. `shelflife {}` runs it", self.label),
                );
                continue;
            };
            let input =
                |((state, own), tables): (&(&crate::source::TappedState, &crate::model::SqlState), Vec<String>)| {
                    SqlInput {
                        tables: tables.into_iter().collect(),
                        ttl: (own.is_hinted || state.tuning.ttl.is_some() || self.job_wide.is_some())
                            .then_some(SqlTtl::Known(state.tuning.ttl)),
                        is_hinted: own.is_hinted,
                    }
                };
            let inputs: Vec<SqlInput> = ttls.iter().zip(tables).map(input).collect();
            let tables = |inputs: &[SqlInput]| inputs.iter().map(|input| input.tables.clone()).collect::<Vec<_>>();
            let same =
                read.iter().position(|other| other.kind.is_like(kind) && tables(&other.inputs) == tables(&inputs));
            self.add_operator(match same.map(|index| read.remove(index)) {
                Some(same) => SqlOperator { inputs, ..same },
                None => SqlOperator { uid: format!("{}-{line}", kind.type_name()), line, kind, inputs },
            });
        }
    }
}
