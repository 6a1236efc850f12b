//! A job that replays a call log: a source and an operator for each operator that was tapped.

use std::sync::Arc;

use super::{
    Target,
    file::JobFile,
    options::{is_predefined, set_option},
    samples::sample_log,
};
use crate::{
    Error, Result,
    model::{BackendTuning, Interval, LogClock},
    operator::{OperatorPlan, Streams},
    source::{CallLog, LogLocation, Source, TappedOperator},
    state::{FlinkVersion, backend::BackendKind},
    units::{Span, nearest_hint},
};

/// Each takes milliseconds on RocksDB. A log that spans more of the job's checkpoints is replayed with fewer.
const MOST_CHECKPOINTS: i64 = 2_000;

/// The log that the job file names, if it names one.
pub(super) fn open(file: &JobFile, target: &Target) -> Result<Option<Arc<CallLog>>> {
    let Some(name) = file.input.call_log.text() else { return Ok(None) };
    let why = "a call log holds its own events, with their times, and no values";
    file.input.source.refuse(why)?;
    file.input.backfill.refuse(why)?;
    file.run.snapshot.refuse("a log's keys are hashes, which no snapshot's keys match")?;
    let path = target.folder().join(name);
    let location = match (&target.saved, (!path.exists()).then(|| sample_log(name)).flatten()) {
        (Some(saved), _) => LogLocation::Copies(saved.sources.concat()),
        (None, Some(copies)) => LogLocation::Copies(copies.map_err(Error::new)?),
        (None, None) => LogLocation::Path(path),
    };
    let may_follow = target.live_sources.follows && matches!(location, LogLocation::Path(_));
    CallLog::open(location, name, may_follow, target.is_followed).map(|log| Some(Arc::new(log)))
}

/// Returns a warning if the rules of that release are not known.
pub(super) fn set_release(flink: &str, backend: &mut BackendTuning) -> Option<String> {
    let nearest = if flink.starts_with("1.") { FlinkVersion::V1_20 } else { FlinkVersion::default() };
    let known = flink.parse().ok();
    backend.config.flink = known.unwrap_or(nearest);
    known.is_none().then(|| format!("the job ran on Flink {flink}, and is replayed by the rules of {nearest}"))
}

/// Sets the backend as the job had it. Returns a warning for each way in which it cannot be.
pub(super) fn deploy_like(log: &CallLog, backend: &mut BackendTuning) -> Vec<String> {
    let (flink, kind, interval, options) = log.deployment();
    let mut warnings = Vec::from_iter(set_release(flink, backend));
    backend.config.kind = kind.parse().unwrap_or_else(|_| {
        warnings.push(format!("the job's backend is {kind}, which is not modelled; stored sizes are RocksDB's"));
        BackendKind::RocksDb
    });
    let span = Span::between(log.start, log.end);
    backend.checkpoint = match interval.filter(|interval| *interval >= Span::millis(10)) {
        None => Interval::Off,
        Some(interval) if span.ms() / interval.ms() <= MOST_CHECKPOINTS => Interval::Every(interval),
        Some(_) => Interval::Auto,
    };
    let (predefined, others): (Vec<_>, Vec<_>) = options.iter().partition(|(name, _)| is_predefined(name));
    for (name, text) in predefined.into_iter().chain(others) {
        let error = set_option(backend, name, text).err();
        warnings.extend(error.map(|_| format!("the job's option {name} = {text} is not modelled")));
    }
    warnings
}

pub(super) fn sources(log: &Arc<CallLog>, streams: &mut Streams) -> Vec<Source> {
    let open = |operator: usize| {
        let (source, schema) = Source::of_call_log(log.clone(), operator);
        streams.add_source(&source.name, schema, &[]);
        source
    };
    (0..log.operators.len()).map(open).collect()
}

/// The operators, each with the position of its table in the job file, or with one past those if it has none.
/// `origin` is what has them, for messages.
pub(super) fn replayed_operators(
    tapped: &[TappedOperator],
    clock: LogClock,
    origin: &str,
    file: &JobFile,
    streams: &mut Streams,
) -> Result<Vec<(usize, OperatorPlan)>> {
    let tables = file.operator.items();
    let names = || tapped.iter().map(|operator| operator.name.as_str());
    for (position, table) in tables.iter().enumerate() {
        let (known, section) = (&table.known, table.rest.resume());
        let uid = known.uid.require(&format!("{:?}", names().next().unwrap_or_default()))?;
        if names().all(|name| name != uid) {
            return Err(known
                .uid
                .error(format!("{origin} has no operator \"{uid}\"; {}", nearest_hint(&uid, names()))));
        }
        if tables[..position].iter().any(|earlier| earlier.known.uid == known.uid) {
            return Err(known.uid.error(format!("\"{uid}\" is listed twice")));
        }
        let why = "the operator does what Flink's does";
        known.type_name.refuse(why)?;
        known.common.retract.refuse(why)?;
        known.common.ttl_from.refuse(why)?;
        section.finish()?;
    }
    let mut unlisted = tables.len()..;
    let build = |(index, name): (usize, &str)| {
        let listed = tables.iter().position(|table| table.known.uid.text() == Some(name));
        let lookback = listed.and_then(|position| tables[position].known.common.lookback.get());
        let plan = OperatorPlan::replay(&tapped[index], clock, index, lookback, streams);
        (listed.or_else(|| unlisted.next()).unwrap_or_default(), plan)
    };
    Ok(names().enumerate().map(build).collect())
}
