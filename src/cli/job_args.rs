//! The flags that describe a job, or override a job file.

use std::{path::PathBuf, sync::Arc};

use clap::Args;

use super::{
    flags::{given_flags, name_and_value},
    live_args::LiveArgs,
};
use crate::{
    Error, Result,
    engine::RunOptions,
    job::{Assignment, Owner, Target},
    operator::Registry,
    settings::Place,
    stored::Savepoint,
};

/// Values stay text here, and are read by the same code as a job file's.
#[derive(Args)]
pub(super) struct JobArgs {
    /// The key column, or several with commas. A dotted path reaches into JSON
    #[arg(long, value_name = "COL", help_heading = "Data")]
    key: Option<String>,
    /// The column of event times
    #[arg(long, value_name = "COL", help_heading = "Data")]
    time: Option<String>,
    /// The column that says when the job received a row, which drives the TTL clock [default: --time]
    #[arg(long, value_name = "COL", help_heading = "Data")]
    arrival: Option<String>,
    /// Replay in clock order, or as the file has it [default: time]
    #[arg(long, value_name = "time|file", help_heading = "Data")]
    order: Option<String>,
    /// day-first, month-first, s, ms, us, ns, days, or a pattern such as "%d/%m/%Y %H:%M"
    #[arg(long, value_name = "FORMAT", help_heading = "Data")]
    time_format: Option<String>,
    /// The zone of times that have none, such as Europe/Paris [default: UTC]
    #[arg(long, allow_hyphen_values = true, help_heading = "Data")]
    zone: Option<String>,
    /// Values that mean none, such as NA
    #[arg(long, value_name = "TEXT[,TEXT]", allow_hyphen_values = true, help_heading = "Data")]
    missing: Option<String>,
    /// The file's encoding, if it is not UTF-8 and has no byte-order mark
    #[arg(long, help_heading = "Data")]
    encoding: Option<String>,
    /// The CSV separator, if it is not found by itself
    #[arg(long, value_name = "CHAR", help_heading = "Data")]
    separator: Option<String>,
    /// The first row is data. Name columns by number, from 1
    #[arg(long, help_heading = "Data")]
    no_header: bool,
    /// debezium, maxwell, canal, ogg, upsert, or none for inserts only [default: as the records show]
    #[arg(long, value_name = "KIND", help_heading = "Data")]
    changelog: Option<String>,
    /// Read an upsert stream, whose rows these columns identify. _key is a Kafka record's key
    #[arg(long, value_name = "COL[,COL]", help_heading = "Data")]
    primary_key: Option<String>,
    /// How far the watermark trails the greatest event time
    #[arg(long, value_name = "DURATION", help_heading = "Data")]
    out_of_orderness: Option<String>,

    /// dedup, latest, recent, collect, count, sum, mean, distinct, window, session or top [default: dedup]
    #[arg(long, value_name = "TYPE", help_heading = "Job")]
    operator: Option<String>,
    /// The column that the operator works on
    #[arg(long, value_name = "COL", help_heading = "Job")]
    value: Option<String>,
    /// How long the business needs a write remembered. Losing older ones is accepted, not wrong
    #[arg(long, value_name = "DURATION", help_heading = "Job")]
    lookback: Option<String>,
    /// Subtasks for each operator
    #[arg(long, value_name = "N", help_heading = "Job")]
    parallelism: Option<String>,
    /// Work through the input at this rate, such as 5000/s, whatever its own times are
    #[arg(long, value_name = "RATE", help_heading = "Job")]
    backfill: Option<String>,
    /// Let this much time pass after the last event
    #[arg(long, value_name = "DURATION", help_heading = "Job")]
    idle: Option<String>,
    /// Run this share of the keys, such as 5%, and scale the figures up
    #[arg(long, value_name = "SHARE", help_heading = "Job")]
    sample: Option<String>,
    /// Project the figures to this many times the input's keys
    #[arg(long, value_name = "FACTOR", help_heading = "Job")]
    scale: Option<String>,
    /// Say when growing state would fill a disk of this size
    #[arg(long, value_name = "SIZE", help_heading = "Job")]
    disk: Option<String>,
    /// Findings to leave out, by name
    #[arg(long, value_name = "NAME[,NAME]", help_heading = "Job")]
    silence: Option<String>,
    /// Run no twin, and so count no wrong results
    #[arg(long, help_heading = "Job")]
    no_twin: bool,

    /// For state, timers, memtables and the twin. Past it, a sample of the keys is run [default: 4gb]
    #[arg(long, value_name = "SIZE", help_heading = "Job")]
    memory: Option<crate::units::Size>,
    /// Apply the job file's `[fix]`
    #[arg(long, help_heading = "Job")]
    fixed: bool,

    /// Where a table's rows are: a file, a folder, a topic's URL, or - [default: TABLE.* beside the SQL]
    #[arg(long, value_name = "TABLE=FILE", help_heading = "SQL")]
    table: Vec<String>,
    /// Make up rows for each table that has none
    #[arg(long, help_heading = "SQL")]
    generate: bool,
    /// The value of a ${NAME} in the SQL [default: the environment's]
    #[arg(long, value_name = "NAME=VALUE", help_heading = "SQL")]
    var: Vec<String>,
    /// A jar with the SQL's own functions
    #[arg(long, value_name = "FILE", help_heading = "SQL")]
    jar: Vec<PathBuf>,
    /// The folder that holds your Flink's lib/ [default: FLINK_HOME, or else an installed PyFlink]
    #[arg(long, value_name = "FOLDER", help_heading = "SQL")]
    flink_home: Option<PathBuf>,
    /// Keep Flink's answers for a sample job in this folder
    #[arg(long, hide = true)]
    record_sql: Option<PathBuf>,

    #[command(flatten)]
    pub live: LiveArgs,

    /// The TTL of every state, such as 30d, or off. In SQL it is table.exec.state.ttl, and hints stay [default: off]
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true, help_heading = "TTL")]
    ttl: Option<String>,
    /// OnCreateAndWrite, OnReadAndWrite or Disabled
    #[arg(long, value_name = "TYPE", help_heading = "TTL")]
    update: Option<String>,
    /// NeverReturnExpired or ReturnExpiredIfNotCleanedUp
    #[arg(long, help_heading = "TTL")]
    visibility: Option<String>,
    /// iot, trading, risk-control, dashboard, order-dedup, fingerprint or attribution
    #[arg(long, help_heading = "TTL")]
    preset: Option<String>,
    /// Any state setting, for all states or one: cleanup_size=10, cart/items.ttl=2h
    #[arg(long, value_name = "[STATE.]NAME=VALUE", help_heading = "TTL")]
    set: Vec<String>,

    /// Where state lives [default: rocksdb]
    #[arg(long, value_name = "heap|rocksdb", help_heading = "Backend")]
    backend: Option<String>,
    /// The Flink release to follow, from 1.20 to 2.3 [default: 2.3]
    #[arg(long, value_name = "VERSION", help_heading = "Backend")]
    flink: Option<String>,
    /// The checkpoint interval [default: the input's span / 200, or 1m if it is live]
    #[arg(long, value_name = "INTERVAL|off", help_heading = "Backend")]
    checkpoint: Option<String>,
    /// Take incremental checkpoints
    #[arg(long, help_heading = "Backend")]
    incremental: bool,
    /// Bytes a second to checkpoint storage, for estimates of duration [default: 100mb]
    #[arg(long, value_name = "SIZE", help_heading = "Backend")]
    bandwidth: Option<String>,
    /// A Flink option, such as state.backend.rocksdb.writebuffer.size=4mb
    #[arg(short = 'D', value_name = "OPTION=VALUE", help_heading = "Backend")]
    options: Vec<String>,
    /// Start from a savepoint that `run --savepoint` wrote
    #[arg(long, value_name = "FILE", help_heading = "Backend")]
    pub from_savepoint: Option<PathBuf>,
    /// Start from the keys, timestamps and sizes in a Flink savepoint or checkpoint
    #[arg(long, value_name = "PATH", help_heading = "Backend")]
    from_snapshot: Option<PathBuf>,
    /// Leave behind the state of operators that the job no longer has
    #[arg(long, help_heading = "Backend")]
    allow_non_restored_state: bool,
}

impl JobArgs {
    /// Refuses `--until` unless the source is Kafka, as only `run` can stop any other job early.
    pub fn target(&self, name: &str, registry: &Registry) -> Result<Target> {
        let target = self.target_allowing_until(name, registry)?;
        if self.live.until.is_some() && !target.reads_kafka()? {
            return Err(Error::at("--until", "this ends a range of a Kafka topic, or with `run` any job"));
        }
        Ok(target)
    }

    pub fn target_allowing_until(&self, name: &str, registry: &Registry) -> Result<Target> {
        let mut target = self.live.target(name)?;
        target.registry = registry.clone();
        target.is_fixed = self.fixed;
        target.source_flags = given_flags(&[
            ("time", "--time", self.time.as_deref()),
            ("arrival", "--arrival", self.arrival.as_deref()),
            ("order", "--order", self.order.as_deref()),
            ("time_format", "--time-format", self.time_format.as_deref()),
            ("zone", "--zone", self.zone.as_deref()),
            ("missing", "--missing", self.missing.as_deref()),
            ("encoding", "--encoding", self.encoding.as_deref()),
            ("separator", "--separator", self.separator.as_deref()),
            ("header", "--no-header", self.no_header.then_some("false")),
            ("changelog", "--changelog", self.changelog.as_deref().or(self.primary_key.as_ref().map(|_| "upsert"))),
            ("primary_key", "--primary-key", self.primary_key.as_deref()),
            ("out_of_orderness", "--out-of-orderness", self.out_of_orderness.as_deref()),
        ]);
        target.operator_flags = given_flags(&[
            ("type", "--operator", self.operator.as_deref()),
            ("key", "--key", self.key.as_deref()),
            ("value", "--value", self.value.as_deref()),
            ("lookback", "--lookback", self.lookback.as_deref()),
        ]);
        let snapshot = self
            .from_snapshot
            .as_deref()
            .map(std::path::absolute)
            .transpose()
            .map_err(|error| Error::at("--from-snapshot", error))?;
        let pairs = |flag: &str, texts: &[String], example: &str| {
            let pair = |text: &String| {
                name_and_value(flag, text, example).map(|(name, value)| (name.to_owned(), value.to_owned()))
            };
            texts.iter().map(pair).collect::<Result<Vec<_>>>()
        };
        target.table_flags = pairs("--table", &self.table, "orders=orders.csv")?;
        target.variable_flags = pairs("--var", &self.var, "region=north")?;
        (target.java.flink_home, target.java.memory) = (self.flink_home.clone(), self.memory);
        target.java.record_to.clone_from(&self.record_sql);
        let jars = self.jar.iter().map(|jar| std::path::absolute(jar).map(|jar| jar.display().to_string()));
        let jars = jars.collect::<Result<Vec<_>, _>>().map_err(|error| Error::at("--jar", error))?.join(",");
        target.job_flags = given_flags(&[
            ("jars", "--jar", Some(jars.as_str()).filter(|jars| !jars.is_empty())),
            ("generate_rows", "--generate", self.generate.then_some("true")),
            ("snapshot", "--from-snapshot", snapshot.as_deref().and_then(|path| path.to_str())),
            ("parallelism", "--parallelism", self.parallelism.as_deref()),
            ("backfill", "--backfill", self.backfill.as_deref()),
            ("idle", "--idle", self.idle.as_deref()),
            ("sample", "--sample", self.sample.as_deref()),
            ("scale", "--scale", self.scale.as_deref()),
            ("costs.disk_size", "--disk", self.disk.as_deref()),
            ("silence", "--silence", self.silence.as_deref()),
            ("allow_non_restored_state", "--allow-non-restored-state", self.allow_non_restored_state.then_some("true")),
        ]);
        target.tuning_flags = self.tuning()?;
        Ok(target)
    }

    /// In the order that they apply: specific flags come later, and so override general ones.
    fn tuning(&self) -> Result<Vec<Assignment>> {
        let mut flags = Vec::new();
        let mut assign = |owner: Owner, name: &str, text: &str, place: Place| {
            flags.push(Assignment { owner, name: name.into(), text: text.into(), place })
        };
        for option in &self.options {
            let (name, text) = name_and_value("-D", option, "state.backend.rocksdb.writebuffer.size=4mb")?;
            assign(Owner::Option, name, text, Place::named("-D"));
        }
        let backend = given_flags(&[
            ("type", "--backend", self.backend.as_deref()),
            ("flink", "--flink", self.flink.as_deref()),
            ("checkpoint", "--checkpoint", self.checkpoint.as_deref()),
            ("incremental", "--incremental", self.incremental.then_some("true")),
            ("bandwidth", "--bandwidth", self.bandwidth.as_deref()),
        ]);
        for (name, text, place) in backend {
            assign(Owner::Backend, name, &text, place);
        }
        let states = given_flags(&[
            ("preset", "--preset", self.preset.as_deref()),
            ("ttl", "--ttl", self.ttl.as_deref()),
            ("update", "--update", self.update.as_deref()),
            ("visibility", "--visibility", self.visibility.as_deref()),
        ]);
        for (name, text, place) in states {
            assign(Owner::States(None), name, &text, place);
        }
        for setting in &self.set {
            let (path, text) = name_and_value("--set", setting, "cart/items.ttl=2h")?;
            let (state, name) = path.rsplit_once('.').map_or((None, path), |(state, name)| (Some(state.into()), name));
            assign(Owner::States(state), name, text, Place::named("--set"));
        }
        Ok(flags)
    }

    pub fn run_options(&self) -> Result<RunOptions> {
        let savepoint = self.from_savepoint.as_deref().map(Savepoint::read).transpose()?.map(Arc::new);
        Ok(RunOptions {
            has_twin: !self.no_twin,
            savepoint,
            memory: self.memory.unwrap_or(RunOptions::default().memory),
            ..RunOptions::default()
        })
    }
}
