//! A SQL job's tables, read once, and its twin, run once. Any number of runs under other TTLs are compared with that.

use std::{
    net::Shutdown,
    sync::{Arc, Mutex, OnceLock, PoisonError},
    thread,
};

use serde_json::json;

use super::{
    connection::Connection,
    messages::Id,
    run::{Answers, FlinkRun},
    sql_job::SqlJob,
    table_feed::TableFeed,
};
use crate::{
    Error, Result,
    source::{Loaded, Progress},
    units::{Millis, Span},
};

struct Twin {
    id: u64,
    _connection: Connection,
}

pub(crate) struct SqlInput {
    job: Arc<SqlJob>,
    /// By table.
    pub tables: Vec<Loaded>,
    pub start: Millis,
    /// Whether each run gives its sinks' changes, and not only their counts.
    sends_changes: bool,
    twin: Mutex<Option<Twin>>,
    /// Why the rows stopped going to the twin.
    fault: Arc<OnceLock<Error>>,
}

impl SqlInput {
    pub fn load(job: Arc<SqlJob>, sends_changes: bool, progress: Progress) -> Result<Self> {
        let mut tables: Vec<Loaded> = Vec::new();
        for table in &job.sources {
            let before: u64 = tables.iter().map(|table| table.rows).sum();
            tables.push(table.source.load(&table.schema, &[], &mut |rows| progress(before + rows))?);
        }
        Ok(Self::of(job, tables, sends_changes))
    }

    fn of(job: Arc<SqlJob>, tables: Vec<Loaded>, sends_changes: bool) -> Self {
        let timed = tables.iter().zip(&job.sources).filter(|(_, own)| !own.source.is_preloaded);
        let start = timed.map(|(table, _)| table.first).min().unwrap_or_default();
        Self { job, tables, start, sends_changes, twin: Mutex::default(), fault: Arc::default() }
    }

    pub fn is_live(&self) -> bool {
        self.tables.iter().any(Loaded::is_live)
    }

    /// The same, with each live table ended where it stands now.
    pub fn frozen(&self, progress: Progress) -> Result<Self> {
        let tables = self.tables.iter().map(|table| table.for_replay(true, progress)).collect::<Result<_>>()?;
        Ok(Self::of(self.job.clone(), tables, self.sends_changes))
    }

    /// The twin's id. It starts at the first call, and runs beside the runs that read it.
    fn twin(&self) -> Result<u64> {
        let mut twin = self.twin.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(twin) = &*twin {
            return Ok(twin.id);
        }
        let planned = self.job.planner.planned()?;
        let connection = planned.jvm.connect()?;
        let id = connection.ask(&json!({ "request": "twin", "plan": planned.id }))?.json::<Id>()?.id;
        let (feed, mut socket) = (TableFeed::new(self.job.clone(), &self.tables, self.start)?, connection.socket()?);
        let fault = self.fault.clone();
        let send = move || {
            if let Err(error) = feed.send(&mut socket) {
                _ = fault.set(error);
                _ = socket.shutdown(Shutdown::Write);
            }
        };
        thread::Builder::new().name("sql-rows".into()).spawn(send).map_err(Error::new)?;
        Ok(twin.insert(Twin { id, _connection: connection }).id)
    }

    /// Runs the job with a TTL for each setting. It returns at the end of the input, or if that is live, once it has begun.
    pub fn run(&self, ttls: Vec<Span>, progress: Progress) -> Result<FlinkRun> {
        let of_states = self.job.states.iter().filter_map(|state| Some(ttls[state.setting?].to_string()));
        let mut name: Vec<String> = of_states.collect();
        name.dedup();
        let (name, recordings) = (name.join("-"), &self.job.planner.recordings);
        let answers = if self.tables.is_empty() {
            Answers::None
        } else if let Some(recorded) =
            recordings.find(&format!("{name}-{}", hash_of(&ttls))).filter(|_| !self.sends_changes)
        {
            Answers::Recorded(recorded)
        } else {
            let (twin, jvm) = (self.twin()?, self.job.planner.planned()?.jvm.clone());
            let connection = jvm.connect()?;
            connection.send(&json!({
                "request": "run",
                "twin": twin,
                "ttls": ttls,
                "is_deterministic": self.job.is_deterministic(),
                "sends_changes": self.sends_changes,
            }))?;
            Answers::Jvm(jvm, connection, self.fault.clone())
        };
        let name = format!("{name}-{}", hash_of(&ttls));
        FlinkRun::follow(self.job.clone(), ttls, name, answers, (self.start, self.is_live()), progress)
    }
}

fn hash_of(ttls: &[Span]) -> String {
    format!("{:04x}", twox_hash::XxHash3_64::oneshot(format!("{ttls:?}").as_bytes()) as u16)
}
