//! A source that is ready to be played, any number of times.

use std::sync::Arc;

use super::{
    CallLog, Feed, Progress, Record, Schema, Skips,
    call_log::LogFeed,
    changelog::Changelog,
    file::ParsedRows,
    filter::Filter,
    generator::{Generator, GeneratorPlan},
    live::{LiveFeed, ReadUntil},
    spool::{GrowingSpool, RecordWriter, Spool, SpoolWriter},
};
use crate::{Error, Result, units::Millis};

/// A source's events, and what loading found out about them.
#[derive(Clone)]
pub(crate) struct Loaded {
    content: Content,
    /// For a generator this is an estimate. For a live source it is 0.
    pub rows: u64,
    /// The earliest arrival.
    pub first: Millis,
    /// The latest arrival. For a live source it equals `first`. For a call log, it is how far that reached.
    pub last: Millis,
    /// For a live source this and `filtered` are empty: its feed counts them as it goes.
    pub skips: Skips,
    /// Rows that the source's filter dropped.
    pub filtered: u64,
    pub warnings: Vec<String>,
}

#[derive(Clone)]
enum Content {
    Spool(Spool),
    Generated(GeneratorPlan),
    /// Never advanced itself: each run takes a clone.
    Live(Box<LiveFeed>),
    /// One operator of a call log that still grows. Each run reads the log itself.
    FollowedLog(Arc<CallLog>, usize),
    /// What Flink gives as it runs SQL.
    Growing(GrowingSpool),
}

impl Loaded {
    /// Fails if no row is usable.
    pub(super) fn parsed(parsed: ParsedRows, label: &str) -> Result<Self> {
        let ParsedRows { spool, builder } = parsed;
        if spool.rows == 0 {
            return Err(builder.no_rows_error(label));
        }
        Ok(Self {
            rows: spool.rows,
            first: spool.first,
            last: spool.last,
            content: Content::Spool(spool),
            skips: builder.skips,
            filtered: builder.filtered,
            warnings: builder.warnings,
        })
    }

    pub(super) fn generated(
        generator: &Arc<Generator>,
        schema: &Schema,
        filter: &Filter,
        changelog: &Changelog,
    ) -> Self {
        Self {
            content: Content::Generated(GeneratorPlan::new(generator, schema, filter, changelog)),
            rows: generator.expected_events(),
            first: generator.start,
            last: generator.start + generator.span.ms(),
            skips: Skips::default(),
            filtered: 0,
            warnings: Vec::new(),
        }
    }

    /// May wait for the first record, whose arrival starts the clock.
    pub(super) fn live(feed: LiveFeed, label: &str, progress: Progress) -> Result<Self> {
        let first = feed.first_arrival(label, progress)?;
        Ok(Self {
            warnings: feed.builder().warnings.clone(),
            content: Content::Live(Box::new(feed)),
            rows: 0,
            first,
            last: first,
            skips: Skips::default(),
            filtered: 0,
        })
    }

    pub(super) fn of_call_log(log: &Arc<CallLog>, operator: usize, follows: bool, progress: Progress) -> Result<Self> {
        let (mut content, mut rows, mut last) = (Content::FollowedLog(log.clone(), operator), 0, log.end);
        if !follows {
            let (mut feed, mut record) = (LogFeed::new(log.clone(), operator, false), Record::default());
            let mut writer = SpoolWriter::new()?;
            while feed.next(&mut record)? {
                writer.push(&record)?;
                if writer.rows().is_multiple_of(8192) && !progress(writer.rows()) {
                    return Err(Error::new("stopped while reading the input"));
                }
            }
            (rows, last) = (writer.rows(), last.max(writer.latest_arrival()));
            content = Content::Spool(writer.finish()?);
        }
        Ok(Self { content, rows, first: log.start, last, skips: Skips::default(), filtered: 0, warnings: Vec::new() })
    }

    /// The records that a writer publishes, from this time on.
    pub fn growing(writer: &RecordWriter, first: Millis) -> Self {
        let content = Content::Growing(writer.shared.clone());
        Self { content, rows: 0, first, last: first, skips: Skips::default(), filtered: 0, warnings: Vec::new() }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.content, Content::Live(_) | Content::FollowedLog(..) | Content::Growing(_))
    }

    /// The approximate size in bytes of the longest row. Unknown for a live source.
    pub fn widest_row(&self) -> Option<usize> {
        match &self.content {
            Content::Spool(spool) => Some(spool.widest_row),
            Content::Generated(plan) => Some(plan.widest_row()),
            Content::Live(_) | Content::FollowedLog(..) | Content::Growing(_) => None,
        }
    }

    /// Whether a live source's recording has dropped its oldest rows to stay within its budget.
    pub fn has_dropped_rows(&self) -> bool {
        matches!(&self.content, Content::Live(feed) if feed.has_dropped_rows())
    }

    /// The input for a replay. A live source starts at the oldest row that is still recorded. With
    /// `is_frozen` it ends at the newest, and otherwise it keeps following.
    pub fn for_replay(&self, is_frozen: bool, progress: Progress) -> Result<Self> {
        const LABEL: &str = "the recording";
        match &self.content {
            Content::Live(feed) if is_frozen => Self::parsed(feed.clone().spool(ReadUntil::Now, progress)?, LABEL),
            Content::Live(feed) => Self::live(LiveFeed::clone(feed), LABEL, progress),
            Content::FollowedLog(log, operator) if is_frozen => Self::of_call_log(log, *operator, false, progress),
            Content::Growing(growing) if is_frozen => {
                let (spool, until) = growing.so_far();
                Ok(Self {
                    rows: spool.rows,
                    last: until.max(self.first),
                    content: Content::Spool(spool),
                    ..self.clone()
                })
            }
            _ => Ok(self.clone()),
        }
    }

    /// Starts a new pass from the first record.
    pub fn feed(&self) -> Result<Box<dyn Feed>> {
        Ok(match &self.content {
            Content::Spool(spool) => Box::new(spool.replay()?),
            Content::Generated(plan) => Box::new(plan.start()),
            Content::Live(feed) => feed.clone(),
            Content::Growing(growing) => Box::new(growing.feed()?),
            Content::FollowedLog(log, operator) => Box::new(LogFeed::new(log.clone(), *operator, true)),
        })
    }
}
