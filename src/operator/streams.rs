//! The streams of a job that an operator can read.

use crate::source::Schema;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Upstream {
    Source(usize),
    Operator(usize),
}

#[derive(Debug, Clone)]
pub(crate) struct Stream {
    pub name: String,
    pub from: Upstream,
    /// An operator that passes rows on unchanged shares its input's schema, so that a column which
    /// is asked for downstream is read at the source.
    pub schema: usize,
    pub has_retractions: bool,
}

#[derive(Default)]
pub(crate) struct Streams {
    /// A source's schema has the source's index.
    pub schemas: Vec<Schema>,
    pub ready: Vec<Stream>,
    /// Operators that are not built yet.
    pub pending: Vec<String>,
    /// The pending operator that the last build asked for.
    pub awaited: Option<String>,
}
