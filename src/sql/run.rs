//! One run on Flink under some TTLs: a stream of records for each operator and each sink, and its outcome.

use std::{
    io::{BufReader, Read},
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc},
    thread,
    time::Duration,
};

use super::{
    connection::{Connection, END, ERROR, EXAMPLE, FINAL_ROW, Message, PROGRESS, RECORDS},
    jvm::Jvm,
    messages::{self, Fault},
    outcome::Outcome,
    sql_job::SqlJob,
};
use crate::{
    Error, Result,
    model::Value,
    operator::SinkStep,
    source::{CallDecoder, Loaded, Progress, Record, RecordWriter, Records},
    units::{Millis, Span},
};

/// How often a wait for Flink asks whether it is still wanted.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);

/// Where a run's messages come from.
pub(super) enum Answers {
    /// The job has no rows.
    None,
    Recorded(Box<dyn Read + Send>),
    /// With the reason why the twin's rows stopped, if they do.
    Jvm(Arc<Jvm>, Connection, Arc<OnceLock<Error>>),
}

pub(crate) struct FlinkRun {
    /// By setting. Zero is none.
    pub ttls: Vec<Span>,
    /// For each operator, and then for each sink.
    pub streams: Vec<Loaded>,
    outcome: Arc<Mutex<Outcome>>,
    /// Dropping it stops a run that goes on.
    _connection: Option<Connection>,
}

struct Reader {
    job: Arc<SqlJob>,
    decoders: Vec<CallDecoder>,
    writers: Vec<RecordWriter>,
    record: Record,
    outcome: Arc<Mutex<Outcome>>,
    /// Takes the number of events so far.
    progress: mpsc::Sender<u64>,
}

impl Reader {
    fn outcome(&self) -> MutexGuard<'_, Outcome> {
        self.outcome.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read_all(&mut self, from: &mut dyn Read, name: &str) -> Result<()> {
        let mut kept = Vec::new();
        loop {
            let message = Message::read(from)?;
            match message.tag {
                RECORDS => {
                    let mut records = Records::new(message.bytes.clone());
                    while !records.is_finished() {
                        let stream = self
                            .read_record(&mut records)
                            .ok_or_else(|| Error::new("Flink's records cannot be read"))?;
                        self.writers[stream].push(&self.record)?;
                    }
                }
                PROGRESS => {
                    let progress: messages::Progress = message.json()?;
                    let (time, events) = (progress.time, progress.events);
                    self.outcome().note_progress(&self.job, progress);
                    self.writers.iter_mut().try_for_each(|writer| writer.publish(time))?;
                    _ = self.progress.send(events);
                }
                EXAMPLE => self.outcome().add_example(&self.job, message.json()?),
                FINAL_ROW => self.outcome().add_final_row(&self.job, message.json()?),
                ERROR => {
                    let Fault { message, line, table } = message.json()?;
                    let of_row = table.map(|table| self.job.sources[table].source.place(line));
                    let place = of_row.unwrap_or_else(|| self.job.planner.script.place_of(line as usize).to_string());
                    return Err(Error::at(place, message));
                }
                _ => {}
            }
            let is_last = message.tag == END;
            kept.extend(self.job.planner.recordings.is_recording().then_some(message));
            if is_last {
                return self.job.planner.recordings.keep(name, &kept);
            }
        }
    }

    /// Reads the next one into `self.record`, and returns the index of its stream.
    fn read_record(&mut self, records: &mut Records) -> Option<usize> {
        let (time, stream) = (records.next_time()?, records.number()? as usize);
        let (record, first) = (&mut self.record, records.number()?);
        (record.arrival, record.event.time, record.line) = (time, time, record.line + 1);
        let fields = &mut record.event.fields;
        if let Some(decoder) = self.decoders.get_mut(stream) {
            fields.clear();
            fields.extend(if first % 2 == 1 { decoder.read(records)? } else { ["".into(), Value::Null] });
            fields.extend((first > 1).then(|| Value::Int((first / 2).cast_signed())));
            return Some(stream);
        }
        let [emitted, cause, rows, wrong_rows, count] = [(); 5].map(|()| records.number());
        let change = |_| {
            let (kind, length) = (records.number()?, records.number()?);
            let mut change: Vec<Value> = serde_json::from_slice(records.take(length as usize)?).ok()?;
            change.insert(0, Value::Int(kind.cast_signed()));
            Some(Value::List(change))
        };
        let changes = (0..count?).map(change).collect::<Option<_>>()?;
        SinkStep { flags: first, emitted: emitted?, cause: cause?, rows: rows?, wrong_rows: wrong_rows?, changes }
            .fill_in(fields);
        Some(stream)
    }
}

impl FlinkRun {
    /// `name` is that of its recording. The input starts at `start`, and may be live.
    pub(super) fn follow(
        job: Arc<SqlJob>,
        ttls: Vec<Span>,
        name: String,
        answers: Answers,
        (start, is_live): (Millis, bool),
        progress: Progress,
    ) -> Result<Self> {
        let writers: Vec<RecordWriter> = job.names.iter().map(|_| RecordWriter::new()).collect::<Result<_>>()?;
        let streams: Vec<Loaded> = writers.iter().map(|writer| Loaded::growing(writer, start)).collect();
        let outcome = Arc::new(Mutex::new(Outcome::new(&job)));
        let (from, connection, causes): (Option<Box<dyn Read + Send>>, _, _) = match answers {
            Answers::None => (None, None, None),
            Answers::Recorded(recorded) => (Some(recorded), None, None),
            Answers::Jvm(jvm, connection, fault) => {
                (Some(Box::new(BufReader::new(connection.socket()?))), Some(connection), Some((jvm, fault)))
            }
        };
        let (sender, events) = mpsc::channel();
        let decoders = job.operators().iter().map(|operator| CallDecoder::new(&operator.states)).collect();
        let mut reader =
            Reader { job, decoders, writers, record: Record::default(), outcome: outcome.clone(), progress: sender };
        let read = move || {
            let first_cause =
                |error| causes.and_then(|(jvm, fault)| fault.get().cloned().or(jvm.why_ended())).unwrap_or(error);
            let end = from.map_or(Ok(()), |mut from| reader.read_all(&mut from, &name)).map_err(first_cause);
            reader.writers.iter_mut().for_each(|writer| writer.end(end.clone()));
            end
        };
        let reading = thread::Builder::new().name("sql-run".into()).spawn(read).map_err(Error::new)?;
        let mut so_far = 0;
        loop {
            match events.recv_timeout(PROGRESS_INTERVAL) {
                Ok(_) if is_live => return Ok(Self { ttls, streams, outcome, _connection: connection }),
                Ok(events) => so_far = events,
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
            }
            if !progress(so_far) {
                return Err(Error::new("stopped while Flink was running"));
            }
        }
        reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let streams = streams.iter().map(|stream| stream.for_replay(true, progress)).collect::<Result<_>>()?;
        Ok(Self { ttls, streams, outcome, _connection: None })
    }

    pub fn outcome(&self) -> MutexGuard<'_, Outcome> {
        self.outcome.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
