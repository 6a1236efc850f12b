//! One operator's records: those of its subtasks merged by time, and each attempt after those that it took over from.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
    ops::RangeInclusive,
    sync::Arc,
};

use super::{
    attempt::is_real,
    blocks::{Fault, KeyForm, read_records},
    files::LogFile,
    log::{CallLog, Shared, counts},
    records::{Decoded, Records, Slot},
    stream::event_fields,
    usual_calls::UsualCalls,
};
use crate::{
    Result,
    model::LogClock,
    source::{Bookmark, Feed, LiveStatus, Record, Skips},
    units::{Millis, Span, wall_clock},
};

/// How far one attempt has been read.
struct Cursor {
    attempt: usize,
    keys: RangeInclusive<usize>,
    has_text: bool,
    is_plain: bool,
    slots: Vec<Slot>,
    next_block: usize,
    records: Records,
    /// The file that `records` is from, and whether the rest of that is left out.
    file: Option<(Arc<LogFile>, bool)>,
    /// The last real time among its records.
    time: Option<Millis>,
    is_finished: bool,
}

pub(in crate::source) struct LogFeed {
    log: Arc<CallLog>,
    operator: usize,
    follows: bool,
    cursors: Vec<Cursor>,
    /// The cursors that have a record, with its time.
    ready: BinaryHeap<Reverse<(Millis, usize)>>,
    /// Those that need their next block.
    drained: Vec<usize>,
    /// Those that have not begun, in the order of their start.
    queued: VecDeque<usize>,
    /// Those that have begun and not finished.
    running: Vec<usize>,
    /// How many of the log's attempts have been looked at.
    attempts_seen: usize,
    /// A later record must wait, since a subtask may still log an earlier one.
    held_after: Millis,
    /// The latest time up to which every call that counts has been read.
    complete_until: Millis,
    is_waiting: bool,
    needs_blocks: bool,
    now: Millis,
    line: u64,
    largest_step: Span,
    record: Decoded,
    usual_calls: UsualCalls,
    problem: Option<String>,
    nothing: (Bookmark, Skips),
}

impl Cursor {
    fn leave_out_file(&mut self, fault: &Fault, shared: &mut Shared) {
        let Some((file, is_left_out)) = &mut self.file else { return };
        let why = if let Fault::Damaged(why) = fault { why } else { "it has been cut short" };
        shared.warnings.insert(format!("the rest of {} is left out, as {why}", file.label));
        (*is_left_out, self.records) = (true, Records::default());
    }

    /// Loads blocks up to this number until one has a record, and returns that record's time.
    fn load(&mut self, until: usize, shared: &mut Shared) -> Option<Millis> {
        while self.next_block < until {
            let (file, at) = shared.index.attempts[self.attempt].blocks[self.next_block].clone();
            self.next_block += 1;
            if self.file.as_ref().is_some_and(|(own, is_left_out)| *is_left_out && Arc::ptr_eq(own, &file)) {
                continue;
            }
            let bytes =
                file.open().map_err(|error| Fault::Damaged(error.to_string())).and_then(|file| read_records(&file, at));
            self.file = Some((file, false));
            match bytes {
                Ok(bytes) => self.records = Records::new(bytes),
                Err(fault) => self.leave_out_file(&fault, shared),
            }
            if let Some(time) = self.records.next_time() {
                return Some(time);
            }
        }
        None
    }
}

impl LogFeed {
    pub fn new(log: Arc<CallLog>, operator: usize, follows: bool) -> Self {
        let tapped = &log.operators[operator];
        Self {
            operator,
            follows,
            cursors: Vec::new(),
            ready: BinaryHeap::new(),
            drained: Vec::new(),
            queued: VecDeque::new(),
            running: Vec::new(),
            attempts_seen: 0,
            held_after: Millis::MAX,
            complete_until: Millis::MIN,
            is_waiting: false,
            needs_blocks: true,
            // Calls before the first watermark are timed by it.
            now: tapped.start.unwrap_or(log.start),
            line: 0,
            largest_step: Span::ZERO,
            record: Decoded::default(),
            usual_calls: UsualCalls::new(tapped.states.len()),
            problem: None,
            nothing: Default::default(),
            log,
        }
    }

    fn queue_new_attempts(&mut self, shared: &mut Shared) {
        let seen = std::mem::replace(&mut self.attempts_seen, shared.index.attempts.len());
        let new = if seen < self.attempts_seen { shared.index.by_start() } else { Vec::new() };
        for index in new.into_iter().filter(|index| *index >= seen) {
            let attempt = &shared.index.attempts[index];
            let header = &attempt.header;
            if header.operator_id != self.log.operators[self.operator].id || !counts(attempt, &self.log.header) {
                continue;
            }
            self.queued.push_back(self.cursors.len());
            self.cursors.push(Cursor {
                attempt: index,
                keys: header.key_range(),
                has_text: header.plain_keys,
                is_plain: header.plain_keys && header.key_form == KeyForm::Text,
                slots: Vec::new(),
                next_block: 0,
                records: Records::default(),
                file: None,
                time: None,
                is_finished: false,
            });
        }
    }

    /// Begins each queued attempt whose keys no running one has. True if there was any.
    fn begin_attempts(&mut self) -> bool {
        let running_before = self.running.len();
        let overlap = |a: &Cursor, b: &Cursor| a.keys.start() <= b.keys.end() && b.keys.start() <= a.keys.end();
        let is_free = |running: &[usize], next: usize| {
            running.iter().all(|own| !overlap(&self.cursors[*own], &self.cursors[next]))
        };
        while let Some(next) = self.queued.pop_front_if(|next| is_free(&self.running, *next)) {
            self.running.push(next);
            self.drained.push(next);
        }
        self.running.len() > running_before
    }

    /// Gives each drained cursor its next block, or finishes it, or has it hold the others back.
    fn load_blocks(&mut self) {
        let log = self.log.clone();
        let mut shared = log.shared();
        shared.largest_step = shared.largest_step.max(self.largest_step);
        shared.excess_bytes = shared.excess_bytes.max(self.record.excess_bytes);
        self.queue_new_attempts(&mut shared);
        loop {
            self.held_after = Millis::MAX;
            for number in std::mem::take(&mut self.drained) {
                let cursor = &mut self.cursors[number];
                let attempt = &shared.index.attempts[cursor.attempt];
                let (end, has_ended) =
                    (if self.follows { attempt.safe() } else { attempt.kept() }, attempt.end.is_some());
                cursor.is_finished = !self.follows || attempt.is_settled();
                if cursor.slots.len() < attempt.states.len() {
                    cursor.slots = attempt.slots(&log.operators[self.operator].states);
                }
                if cursor.next_block > end.blocks {
                    shared.warnings.insert(
                        "the job went back to before calls that had been replayed, so some count twice; open the log again".into(),
                    );
                }
                if let Some(time) = cursor.load(end.blocks, &mut shared) {
                    cursor.is_finished = false;
                    self.ready.push(Reverse((time, number)));
                    continue;
                }
                self.complete_until = self.complete_until.max(if is_real(end.time) { end.time } else { Millis::MIN });
                if !cursor.is_finished {
                    self.drained.push(number);
                    self.held_after = self.held_after.min(if has_ended { Millis::MAX } else { end.time });
                }
            }
            self.running.retain(|number| !self.cursors[*number].is_finished);
            if !self.begin_attempts() {
                self.needs_blocks = false;
                return;
            }
        }
    }

    /// Decodes a cursor's record, and moves it on. False if the record is malformed.
    fn take_record(&mut self, number: usize, time: Millis) -> bool {
        let cursor = &mut self.cursors[number];
        if is_real(time) {
            self.now = self.now.max(time);
            let step = cursor.time.replace(time).map_or(Span::ZERO, |before| Span::between(before, time));
            self.largest_step = self.largest_step.max(step);
        }
        let is_whole =
            cursor.records.decode(&cursor.slots, cursor.has_text, cursor.is_plain, &mut self.record).is_some();
        let has_more = !cursor.records.is_finished();
        let next = if is_whole && has_more { cursor.records.next_time() } else { None };
        if let Some(time) = next {
            self.ready.push(Reverse((time, number)));
            return true;
        }
        if !is_whole || has_more {
            cursor.leave_out_file(&Fault::Damaged("a record is malformed".into()), &mut self.log.shared());
        }
        self.drained.push(number);
        self.needs_blocks = true;
        is_whole
    }

    fn fill_in(&mut self, record: &mut Record) {
        self.line += 1;
        (record.arrival, record.event.time, record.line) = (self.now, self.now, self.line);
        record.event.fields.clear();
        record.event.fields.extend(event_fields(&mut self.record, &mut self.usual_calls));
        if self.record.has_unknown_state {
            let operator = &self.log.operators[self.operator].name;
            let warning = format!("{operator} has a state that came or changed later, whose calls are left out");
            self.log.shared().warnings.insert(warning + if self.follows { "; open the log again" } else { "" });
        }
    }
}

impl Feed for LogFeed {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        if std::mem::take(&mut self.is_waiting) {
            self.problem = self.log.scan_if_due().err().map(|error| error.to_string());
            self.needs_blocks = true;
        }
        loop {
            if self.needs_blocks {
                self.load_blocks();
            }
            let Some(Reverse((time, number))) = self.ready.peek().copied().filter(|next| next.0.0 <= self.held_after)
            else {
                self.is_waiting = self.follows;
                return Ok(false);
            };
            self.ready.pop();
            if self.take_record(number, time) {
                self.fill_in(record);
                return Ok(true);
            }
        }
    }

    fn live_status(&self) -> Option<LiveStatus<'_>> {
        self.follows.then(|| LiveStatus {
            id: self.log.start,
            is_waiting: self.is_waiting,
            // An operator whose subtasks have all ended must not hold the others back.
            quiet_until: Some(self.held_after).filter(|until| self.is_waiting && (is_real(*until) || *until < 0)),
            bookmark: &self.nothing.0,
            skips: &self.nothing.1,
            filtered: 0,
        })
    }

    fn health(&self) -> Option<(Span, Option<String>)> {
        let reached = if self.is_waiting { self.now.max(self.complete_until.min(self.held_after)) } else { self.now };
        let latest = if self.log.clock() == LogClock::Processing { wall_clock() } else { self.log.end };
        let has_nothing = self.is_waiting && self.line == 0 && self.complete_until == Millis::MIN;
        let unstarted = has_nothing
            .then(|| "Waiting for the job to complete a checkpoint, as a failure could undo its calls".into());
        self.follows.then(|| (Span::between(reached, latest), self.problem.clone().or(unstarted)))
    }
}
