//! What a run shows: its summary, its frames, and answers to a viewer's queries.
//!
//! A Flink read can delete or refresh an entry, so all of this reads beneath the TTL layer and changes nothing.

mod damage;
mod frame;
mod key_facts;
mod key_history;
mod profile;
mod queries;
mod reads;
mod sql;
mod summary;

pub(crate) use key_facts::KeyFacts;
