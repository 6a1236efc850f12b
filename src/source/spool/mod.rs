//! A file's rows, parsed once and kept on disk in order of arrival, so that memory does not grow with
//! the input and a replay need not parse again.
//!
//! This is an external merge sort. Rows are sorted a chunk at a time, consecutive chunks that ascend form
//! one sorted run, and reading merges the runs. A file that is in order is thus one run, and is never sorted.

mod growing;
mod replay;
mod row;
mod writer;

pub(super) use growing::GrowingSpool;
pub(crate) use growing::RecordWriter;
pub(super) use replay::Spool;
pub(super) use writer::SpoolWriter;
