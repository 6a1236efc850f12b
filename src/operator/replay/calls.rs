//! Making one record's calls.

use std::cmp::Ordering;

use smallvec::{SmallVec, smallvec};

use super::{
    counts::{Counting, PER_STATE},
    payload::stand_in,
};
use crate::{
    Result,
    model::{Change, Column, Event, HASH_BYTES, Method, TappedCall, Value},
    operator::{Context, Operator},
    state::{Kind, Namespace, Payload, StateCall, UpdateType, Visit, store::Needed},
    units::Span,
};

const CALLS: Column = Column(1);
/// Only of a SQL job: the rows that the operator gave.
const EMITTED: Column = Column(2);

pub(super) struct ReplayedState {
    pub name: Value,
    pub kind: Kind,
    pub is_namespaced: bool,
    /// Whether the job ran it with a TTL.
    pub has_ttl: bool,
    /// The age at which the job's `add` began a new total, which no call of the log shows.
    pub resets_at: Option<(Span, UpdateType)>,
}

pub(super) struct Replay {
    pub states: Vec<ReplayedState>,
}

/// How many entries a read of the job found.
#[derive(Clone, Copy)]
enum Logged {
    Exactly(u64),
    /// It stopped before the end of a list.
    AtLeast(u64),
    /// It was an `add`.
    Unknown,
}

/// One record on its way.
struct Record<'a, 'b> {
    states: &'a [ReplayedState],
    context: &'a mut Context<'b>,
    /// The hash of the namespace that the record has set, and of the one that the backend is in.
    namespace: u64,
    entered: Option<u64>,
    /// A bit for each state, set if its last read found something.
    has_found: u128,
    /// The sizes of the list elements that are about to be written, and that of the first if it starts a list.
    elements: SmallVec<[u64; 4]>,
    first_size: u64,
    seed: u64,
}

fn bytes_of(hash: u64) -> [u8; HASH_BYTES] {
    std::array::from_fn(|index| hash.to_le_bytes()[index])
}

/// Whether a timer made the calls of this event of a replay.
pub(crate) fn is_of_timer(event: &Event) -> bool {
    matches!(event.get(CALLS), Value::Text(packed) if TappedCall::unpack(packed).next().is_some_and(|call| call.method == Method::Timer))
}

impl Operator for Replay {
    fn on_event(&self, event: &Event, context: &mut Context) -> Result<()> {
        if let Value::Int(rows) = event.get(EMITTED) {
            context.counters.counts[self.states.len() * PER_STATE] += rows.cast_unsigned();
        }
        let Value::Text(packed) = event.get(CALLS) else { return Ok(()) };
        let mut calls = TappedCall::unpack(packed).peekable();
        let is_timer = calls.next_if(|call| call.method == Method::Timer).is_some();
        let entries = |context: &Context| context.backend.stores().iter().map(|store| store.live().entries).collect();
        let before: SmallVec<[u64; 4]> = if is_timer && context.is_twin { entries(context) } else { SmallVec::new() };
        let seed = context.key.sample_hash() ^ event.time().cast_unsigned().rotate_left(32);
        let mut record = Record {
            states: &self.states,
            context,
            namespace: 0,
            entered: None,
            has_found: 0,
            elements: SmallVec::new(),
            first_size: 0,
            seed,
        };
        calls.try_for_each(|call| record.make(call))?;
        for (state, before) in before.into_iter().enumerate() {
            let left = context.backend.stores()[state].live().entries;
            Counting::of(context.counters, state).cleared_by_timer(before.saturating_sub(left));
        }
        Ok(())
    }
}

impl Record<'_, '_> {
    fn make(&mut self, call: TappedCall) -> Result<()> {
        let TappedCall { method, entry, number, otherwise, .. } = call;
        let (state, map_key) = (usize::from(call.state), bytes_of(entry));
        if method == Method::Namespace {
            self.namespace = entry;
            return Ok(());
        }
        if call.only_if_found.is_some_and(|other| self.has_found >> other & 1 == 0) && !self.context.is_twin {
            // It still has a result, so that those of later reads meet the twin's.
            self.has_found &= !(1 << state);
            self.context.emit(Change::Insert, [self.states[state].name.clone(), Value::Null]);
            return Ok(());
        }
        self.enter(self.states[state].is_namespaced.then_some(self.namespace));
        match method {
            Method::Get | Method::GetEntry => {
                let (read, needed, map_key) = match method {
                    Method::Get => (StateCall::Get, Needed::Every, None),
                    _ => (StateCall::GetEntry(&map_key), Needed::Entry(&map_key), Some(&map_key[..])),
                };
                let found = self.read(state, read, needed, Logged::Exactly(number))?;
                if found == 0 && otherwise > 0 { self.write(state, map_key, otherwise) } else { Ok(()) }
            }
            Method::Update | Method::Put if otherwise == 1 && self.has_found >> state & 1 == 1 => Ok(()),
            Method::Update => self.write(state, None, number),
            Method::Put => self.write(state, Some(&map_key), number),
            Method::Remove => self.call(state, StateCall::RemoveEntry(&map_key)),
            Method::Clear => self.call(state, StateCall::Clear),
            Method::Add => {
                let total = self.value(number);
                self.read(state, StateCall::Fold(&mut |_| Ok(total.clone())), Needed::Every, Logged::Unknown).map(drop)
            }
            Method::GetList => {
                let logged = if number % 2 == 1 { Logged::Exactly(number / 2) } else { Logged::AtLeast(number / 2) };
                self.read(state, StateCall::GetList, Needed::Every, logged).map(drop)
            }
            Method::Element => {
                self.first_size = if self.elements.is_empty() { otherwise } else { self.first_size };
                self.elements.push(number);
                Ok(())
            }
            Method::AddElements | Method::UpdateElements => {
                self.write_elements(state, method == Method::UpdateElements)
            }
            Method::IsEmpty => self.read(state, StateCall::HasEntries, Needed::Any, Logged::Exactly(number)).map(drop),
            Method::Iterate => {
                self.read(state, StateCall::VisitEntries, Needed::Every, Logged::Exactly(number)).map(drop)
            }
            Method::Merge => self.merge(state, entry, number),
            Method::Timer | Method::Namespace => Ok(()),
        }
    }

    /// `None` is the void namespace.
    #[inline]
    fn enter(&mut self, namespace: Option<u64>) {
        if std::mem::replace(&mut self.entered, namespace) != namespace {
            let namespace = namespace.map_or_else(Namespace::void, |hash| Namespace::opaque(&bytes_of(hash)));
            self.context.backend.set_namespace(self.context.key, &namespace);
        }
    }

    fn value(&mut self, size: u64) -> Payload {
        self.seed = self.seed.rotate_left(23) ^ size;
        // The twin is never on disk, so its values may compress.
        stand_in(size, (!self.context.is_twin).then_some(self.seed))
    }

    /// Makes a call, and returns how many entries it found.
    fn count_found(&mut self, state: usize, call: StateCall) -> Result<u64> {
        let mut entries = 0;
        let has_found = self.context.backend.call(state, call, |_, _| {
            entries += 1;
            Ok(Visit::Next)
        })?;
        Ok(u64::max(entries, has_found.into()))
    }

    fn call(&mut self, state: usize, call: StateCall) -> Result<()> {
        self.count_found(state, call).map(drop)
    }

    /// Makes a read, counts it, and emits what it found.
    fn read(&mut self, state: usize, call: StateCall, needed: Needed, logged: Logged) -> Result<u64> {
        let (is_twin, states) = (self.context.is_twin, self.states);
        let ages = is_twin.then(|| self.context.backend.note_read(state, needed)).flatten();
        let found = self.count_found(state, call)?;
        let (key, mut counts) = (self.context.key, Counting::of(self.context.counters, state));
        counts.read(key, !matches!(logged, Logged::Unknown));
        ages.inspect(|ages| counts.read_at(*ages));
        let against_log = match logged {
            Logged::Exactly(entries) => found.cmp(&entries),
            Logged::AtLeast(entries) => found.min(entries).cmp(&entries),
            Logged::Unknown => Ordering::Equal,
        };
        match against_log {
            Ordering::Greater => counts.found_more_than_logged(),
            Ordering::Less => counts.found_less_than_logged(),
            Ordering::Equal => {}
        }
        let was_reset = |((ttl, update), ages): ((Span, UpdateType), [Span; 2])| {
            matches!(logged, Logged::Unknown) && ages[usize::from(update == UpdateType::OnReadAndWrite)] >= ttl
        };
        let has_missed = against_log == Ordering::Greater || states[state].resets_at.zip(ages).is_some_and(was_reset);
        if is_twin && states[state].has_ttl && has_missed {
            counts.observed_miss(key);
        }
        self.has_found = self.has_found & !(1 << state) | u128::from(found > 0) << state;
        self.context.emit(Change::Insert, [states[state].name.clone(), Value::Int(found.cast_signed())]);
        Ok(found)
    }

    /// Overwrites a value, a total or a map's entry.
    fn write(&mut self, state: usize, map_key: Option<&[u8]>, size: u64) -> Result<()> {
        let value = self.value(size);
        match (map_key, self.states[state].kind) {
            (Some(map_key), _) => self.call(state, StateCall::PutEntries(smallvec![(map_key.into(), value)])),
            (None, Kind::Value) => self.call(state, StateCall::Update(value)),
            (None, _) => self.call(state, StateCall::Fold(&mut |_| Ok(value.clone()))),
        }
    }

    fn write_elements(&mut self, state: usize, replaces: bool) -> Result<()> {
        let mut sizes = std::mem::take(&mut self.elements);
        if let Some(first) = sizes.first_mut().filter(|_| replaces || self.context.backend.current_row(state).is_none())
        {
            *first = self.first_size;
        }
        let elements = sizes.into_iter().map(|size| self.value(size)).collect();
        self.call(state, if replaces { StateCall::UpdateList(elements) } else { StateCall::AddToList(elements) })
    }

    /// Moves another namespace's entries into the current one. No TTL applies to what windows merge.
    fn merge(&mut self, state: usize, source: u64, size: u64) -> Result<()> {
        let has_target = self.context.backend.current_row(state).is_some();
        self.enter(Some(source));
        let Some(row) = self.context.backend.current_row(state) else { return Ok(()) };
        self.elements = row.cells().map(|(_, cell)| cell.payload.len() as u64).collect();
        self.call(state, StateCall::Clear)?;
        self.enter(Some(self.namespace));
        if self.states[state].kind != Kind::List {
            self.elements.clear();
            return self.write(state, None, size);
        }
        if let Some(first) = self.elements.first_mut() {
            self.first_size = *first;
            *first = if has_target { first.saturating_sub(size).max(1) } else { *first };
        }
        self.write_elements(state, false)
    }
}
