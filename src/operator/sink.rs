//! The operator that stands for a sink of a SQL job. Flink has compared its changes with the twin's, and this counts them.

use super::{Context, Counters, Operator, OperatorPlan, Port, Stream, Streams, Upstream, declared::Declared};
use crate::{
    Result,
    model::{Change, Event, Fields, Value, WrongKind},
    source::{RequiredFields, Schema},
};

// Where each count is. The outcomes are in the order of the runner's `SinkLog.Outcome`.
const EVENTS: usize = 0;
const EMITTED: usize = 1;
const TWIN_RESULTS: usize = 2;
const ROWS: usize = 3;
const WRONG_ROWS: usize = 4;
const OUTCOMES: usize = 5;
const RIGHT: usize = OUTCOMES + 1;
const WRONG: usize = OUTCOMES + 2;
const NOT_BY_TTL: usize = OUTCOMES + 5;
/// Those of no state, and then those of each of the job's states.
const BLAMED: usize = OUTCOMES + 6;

/// What one event did to a sink.
pub(crate) struct SinkStep {
    /// The outcome times 4, plus 2 if the twin's table changed, plus 1 for an event and not just the passing of time.
    pub flags: u64,
    pub emitted: u64,
    /// The index of the state to blame plus 1, or 0.
    pub cause: u64,
    pub rows: u64,
    pub wrong_rows: u64,
    /// Each change, if they are wanted: Flink's number for its kind, and then its fields.
    pub changes: Vec<Value>,
}

impl SinkStep {
    pub fn fill_in(self, fields: &mut Fields) {
        let numbers = [self.flags, self.emitted, self.cause, self.rows, self.wrong_rows];
        fields.clear();
        fields.extend(numbers.map(|number| Value::Int(number.cast_signed())).into_iter().chain(self.changes));
    }
}

struct Sink;

impl Operator for Sink {
    fn on_event(&self, event: &Event, context: &mut Context) -> Result<()> {
        use Value::Int;
        let [Int(flags), Int(emitted), Int(cause), Int(rows), Int(wrong_rows), changes @ ..] = &event.fields[..] else {
            return Ok(());
        };
        let (counts, outcome) = (&mut context.counters.counts, OUTCOMES + (flags >> 2) as usize);
        counts[EVENTS] += u64::from(flags & 1 != 0);
        counts[TWIN_RESULTS] += u64::from(flags & 2 != 0);
        counts[EMITTED] += emitted.cast_unsigned();
        (counts[ROWS], counts[WRONG_ROWS]) = (rows.cast_unsigned(), wrong_rows.cast_unsigned());
        counts[outcome] += 1;
        counts[BLAMED + *cause as usize] += u64::from((WRONG..NOT_BY_TTL).contains(&outcome));
        for change in changes {
            if let Value::List(change) = change
                && let [Int(kind), fields @ ..] = &change[..]
            {
                context.emit(Change::ALL[*kind as usize], fields.iter().cloned());
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct SinkCounts<'a>(&'a [u64]);

impl<'a> SinkCounts<'a> {
    pub fn of(counters: &'a Counters) -> Self {
        Self(&counters.counts)
    }

    /// The first sink counts all of the job's.
    pub fn events(self) -> u64 {
        self.0[EVENTS]
    }

    pub fn emitted(self) -> u64 {
        self.0[EMITTED]
    }

    pub fn twin_results(self) -> u64 {
        self.0[TWIN_RESULTS]
    }

    /// Its table's rows, and the symmetric difference with the twin's.
    pub fn rows(self) -> (u64, u64) {
        (self.0[ROWS], self.0[WRONG_ROWS])
    }

    pub fn of_kind(self, kind: WrongKind) -> u64 {
        self.0[WRONG + kind as usize]
    }

    pub fn wrong(self) -> u64 {
        self.0[WRONG..NOT_BY_TTL].iter().sum()
    }

    pub fn not_by_ttl(self) -> u64 {
        self.0[NOT_BY_TTL]
    }

    /// Events that changed its table or the twin's.
    pub fn at_stake(self) -> u64 {
        self.0[RIGHT..=NOT_BY_TTL].iter().sum()
    }

    /// By the job's state.
    pub fn blamed(self) -> &'a [u64] {
        &self.0[BLAMED + 1..]
    }
}

impl OperatorPlan {
    /// `index` is its own among the job's operators, and that of its source. The job has so many `states`.
    pub fn sink(uid: &str, columns: Vec<String>, index: usize, states: usize, streams: &mut Streams) -> Self {
        let stream = streams.ready[index].clone();
        let schema = streams.add_schema(Schema::complete(format!("the table \"{uid}\""), columns));

        Self {
            uid: uid.into(),
            type_name: "sink",
            operator: Box::new(Sink),
            output: Stream { from: Upstream::Operator(index), source: None, schema, ..stream.clone() },
            declared: Declared {
                ports: vec![Port { stream, required: RequiredFields::default(), bucket: None, is_broadcast: false }],
                output: Some(schema),
                is_sink: true,
                unnamed_counts: BLAMED + 1 + states,
                ..Declared::default()
            },
            lookback: None,
            sends_update_before: true,
        }
    }
}
