//! The service's latest answer of each kind, and when to ask again.

use std::mem::discriminant;

use crate::model::{Answer, Frame, Query, Status, Tuning};

/// While the run plays, a query is repeated after this many frames.
const FRAMES_PER_QUERY: u64 = 5;
/// The same for a page of keys, which takes a scan of them all.
const FRAMES_PER_SCAN: u64 = 40;

struct SentQuery {
    query: Query,
    /// The value of [`Answers::frames`] when it was sent.
    at: u64,
}

#[derive(Default)]
pub(super) struct Answers {
    latest: Vec<Answer>,
    /// The last query of each kind.
    sent: Vec<SentQuery>,
    /// A count of frames, by which answers age.
    frames: u64,
}

impl Answers {
    /// Replaces the earlier answer of the same kind.
    pub fn insert(&mut self, answer: Answer) {
        self.latest.retain(|earlier| discriminant(earlier) != discriminant(&answer));
        self.latest.push(answer);
    }

    /// The answer that `select` picks. It should check the answer's subject too, as it may be to an earlier query.
    pub fn find<'a, T>(&'a self, select: impl FnMut(&'a Answer) -> Option<T>) -> Option<T> {
        self.latest.iter().find_map(select)
    }

    pub fn on_frame(&mut self, old: &Frame, new: &Frame) {
        self.frames += if new.status != Status::Playing {
            // This may be the last frame for a while, so every answer must be renewed now.
            FRAMES_PER_SCAN
        } else if new.lag.is_some() && new.summary.events == old.summary.events {
            // A quiet live source has few frames.
            FRAMES_PER_QUERY
        } else {
            1
        };
        if old.problem.is_some() && new.problem.is_none() {
            // Queries that were sent while the engine could not be reached are lost.
            self.sent.clear();
        }
        if is_advice_invalidated(old, new) {
            self.sent.retain(|sent| !matches!(sent.query, Query::Advice(_)));
            self.latest.retain(|answer| !matches!(answer, Answer::Advice(..)));
        }
    }

    /// Those of the wanted queries that are new or whose answers are old. It notes them as sent.
    pub fn take_due(&mut self, mut wanted: Vec<Query>) -> Vec<Query> {
        // A key's history is forgotten when it is closed, so that opening it again shows it up to then.
        if !wanted.iter().any(|query| matches!(query, Query::KeyHistoryIn(..))) {
            self.sent.retain(|sent| !matches!(sent.query, Query::KeyHistoryIn(..)));
            self.latest.retain(|answer| !matches!(answer, Answer::KeyHistory(..)));
        }
        wanted.retain(|query| {
            let lifetime = match query {
                Query::KeyHistoryIn(..) | Query::Advice(_) => u64::MAX,
                Query::Keys(_) => FRAMES_PER_SCAN,
                _ => FRAMES_PER_QUERY,
            };
            if self.sent.iter().any(|sent| sent.query == *query && self.frames - sent.at < lifetime) {
                return false;
            }
            self.sent.retain(|sent| discriminant(&sent.query) != discriminant(query));
            self.sent.push(SentQuery { query: query.clone(), at: self.frames });
            true
        });
        wanted
    }
}

/// Advice stays valid when TTLs or update types change, as it chooses those, but not after any other change.
fn is_advice_invalidated(old: &Frame, new: &Frame) -> bool {
    let rest = |tuning: &Tuning| {
        let mut tuning = tuning.clone();
        tuning.states.iter_mut().for_each(|state| (state.ttl, state.update) = Default::default());
        tuning
    };
    rest(&old.tuning) != rest(&new.tuning) || old.summary.start_ms != new.summary.start_ms || old.fix != new.fix
}
