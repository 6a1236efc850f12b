//! One `[[source]]` of a job: opening it, and loading it.

use std::{path::Path, sync::Arc};

use super::{
    CallLog, ColumnTimes, Connector, Copies, LiveSource, Loaded, Outline, Progress, RequiredFields, Schema,
    SourceContext, SourceSettings, ValueOutline,
    changelog::Changelog,
    file::{FileSource, Input, LineReader, RecordBuilder},
    filter::Filter,
    generator::Generator,
    live::ReadUntil,
    settings::{CommonSettings, ExternalSettings, KindSettings},
};
use crate::{
    Result,
    model::Column,
    units::{Rate, Span},
};

enum Origin {
    File(Arc<FileSource>),
    Live {
        source: Box<LiveSource>,
        /// The source's first lines as a file, which gives the format of all its lines.
        format: Arc<FileSource>,
    },
    Generator(Arc<Generator>),
    /// The records of the log's operator with this index.
    CallLog(Arc<CallLog>, usize),
    /// What one of a SQL job's operators or sinks did. Each run on Flink gives its records.
    Flink,
}

/// A source whose settings are checked, and whose columns are known.
pub(crate) struct Source {
    pub name: String,
    origin: Origin,
    filter: Filter,
    changelog: Changelog,
    /// A table that was filled before the capture: all its rows arrive as the job starts.
    pub is_preloaded: bool,
    /// How far the watermark trails the greatest event time.
    pub out_of_orderness: Span,
    /// How long the real source keeps its events.
    pub retention: Option<Span>,
}

impl Origin {
    /// Opens a file, a pipe or a topic.
    fn open(
        common: &CommonSettings,
        settings: &ExternalSettings,
        name: &str,
        context: &SourceContext,
    ) -> Result<(Self, Schema)> {
        let needs_time = !common.preload.or(false) && !context.is_preview;
        let changelog = &common.changelog;
        let Some(live) = LiveSource::open(&settings.live, &settings.format, name, context)? else {
            let input = Input::Files(settings.live.identity.location.paths());
            let (file, schema) = FileSource::open(input, &settings.format, context, changelog, needs_time)?;
            return Ok((Self::File(Arc::new(file)), schema));
        };
        let input = Input::Live { label: &live.label, head: &live.head(context.live_sources)? };
        let needs_time = needs_time && live.needs_time();
        let (format, schema) = FileSource::open(input, &settings.format, context, changelog, needs_time)?;
        Ok((Self::Live { source: Box::new(live), format: Arc::new(format) }, schema))
    }
}

impl SourceSettings {
    /// Starts recording the source with this index, if it is live.
    pub fn open_live(&self, index: usize, context: &SourceContext) -> Result<Option<LiveSource>> {
        let KindSettings::External(external) = &self.kind else { return Ok(None) };
        LiveSource::open(&external.live, &external.format, &self.name(index), context)
    }
}

impl Source {
    /// Opens the source with this index in the job. It reads only the start of the input.
    pub fn open(settings: &SourceSettings, index: usize, context: &SourceContext) -> Result<(Self, Schema)> {
        let common = &settings.common;
        let name = settings.name(index);
        let (origin, mut schema) = match &settings.kind {
            KindSettings::Generator(settings) => {
                let (generator, schema) = settings.resolve(index)?;
                (Origin::Generator(Arc::new(generator)), schema)
            }
            KindSettings::External(settings) => Origin::open(common, settings, &name, context)?,
        };
        let source = Self {
            name,
            origin,
            filter: Filter::new(common.filter.items(), &mut schema)?,
            changelog: Changelog::new(&common.changelog, &mut schema)?,
            is_preloaded: common.preload.or(false),
            retention: common.retention.get(),
            out_of_orderness: common.out_of_orderness.or(Span::ZERO),
        };
        schema.has_retractions |= common.changelog.has_retractions();
        Ok((source, schema))
    }

    /// One of a log's operators as a source. Each event is a key, and the calls that one event or timer made under it.
    pub fn of_call_log(log: Arc<CallLog>, operator: usize) -> (Self, Schema) {
        Self::of_calls(&log.clone().operators[operator].name, Origin::CallLog(log, operator))
    }

    /// The same for an operator or a sink of a SQL job.
    pub fn of_flink(operator: &str) -> (Self, Schema) {
        Self::of_calls(operator, Origin::Flink)
    }

    fn of_calls(operator: &str, origin: Origin) -> (Self, Schema) {
        let name = format!("calls of {operator}");
        let schema = Schema::complete(&name, vec!["key".into(), "calls".into()]);
        let source = Self {
            name,
            origin,
            filter: Filter::default(),
            changelog: Changelog::default(),
            is_preloaded: false,
            retention: None,
            out_of_orderness: Span::ZERO,
        };
        (source, schema)
    }

    /// Parses the input. `readers` has the fields that each operator on this source requires. A row that none of
    /// them could use is skipped here, so that it never moves the clock.
    pub fn load(&self, schema: &Schema, readers: &[&RequiredFields], progress: Progress) -> Result<Loaded> {
        let builder = |file: &FileSource| RecordBuilder::new(file, schema, readers, &self.filter, &self.changelog);
        match &self.origin {
            Origin::File(file) => Loaded::parsed(file.load(&builder(file)?, progress)?, &schema.label),
            Origin::Live { source, format } => {
                let feed = source.feed(LineReader::new(format.clone(), builder(format)?)?);
                if source.follows {
                    Loaded::live(feed, &source.label, progress)
                } else {
                    Loaded::parsed(feed.spool(ReadUntil::End, progress)?, &source.label)
                }
            }
            Origin::Generator(generator) => Ok(Loaded::generated(generator, schema, &self.filter, &self.changelog)),
            Origin::CallLog(log, operator) => Loaded::of_call_log(log, *operator, log.is_followed, progress),
            Origin::Flink => Err(crate::Error::new("only a run on Flink gives these calls")),
        }
    }

    /// The columns that identify a row. Empty unless it is an upsert stream.
    pub fn primary_key(&self) -> &[Column] {
        &self.changelog.primary_key
    }

    /// A generator's configured rate and number of keys.
    pub fn flow(&self) -> Option<(Rate, u64)> {
        match &self.origin {
            Origin::Generator(generator) => Some((generator.rate, generator.keys)),
            Origin::File(_) | Origin::Live { .. } | Origin::CallLog(..) | Origin::Flink => None,
        }
    }

    pub fn outline(&self) -> Outline {
        match &self.origin {
            Origin::File(file) => file.outline(),
            Origin::Live { source, format } => {
                let detected = format.outline();
                Outline {
                    connector: source.connector.clone(),
                    payload: source
                        .first_value()
                        .map(|value| value.payload)
                        .or(source.payload)
                        .unwrap_or(detected.payload),
                    ..detected
                }
            }
            Origin::Generator(_) | Origin::CallLog(..) | Origin::Flink => Outline::of_generator(),
        }
    }

    /// Reads the times in one of its columns.
    pub fn column_times(&self, column: &str) -> ColumnTimes {
        let (Origin::File(file) | Origin::Live { format: file, .. }) = &self.origin else {
            return ColumnTimes::new(column, None);
        };
        ColumnTimes::new(column, file.time_format.clone())
    }

    /// The format of a topic's first value. `None` for any other source, and before a value has come.
    pub fn first_value(&self) -> Option<ValueOutline> {
        if let Origin::Live { source, .. } = &self.origin { source.first_value() } else { None }
    }

    /// What the source has left out of its settings.
    pub fn warnings(&self) -> &[String] {
        if let Origin::Live { source, .. } = &self.origin { &source.warnings } else { &[] }
    }

    /// What has come up while a live source was read.
    pub fn reading_warnings(&self) -> Vec<String> {
        if let Origin::Live { source, .. } = &self.origin { source.reading_warnings() } else { Vec::new() }
    }

    /// The conditions of the filter: each column, comparison and value, and whether the value is a number.
    pub fn conditions(&self) -> impl Iterator<Item = (Column, &str, &str, bool)> {
        self.filter.conditions()
    }

    /// Whether this is a file with no `arrival` column, so that event times stand in for arrivals.
    pub fn lacks_arrival(&self) -> bool {
        matches!(&self.origin, Origin::File(file) if file.arrival.is_none())
    }

    /// The files that the source reads.
    pub fn paths(&self) -> Vec<&Path> {
        match &self.origin {
            Origin::File(file) => file.paths().collect(),
            Origin::Live { source, .. } if let Connector::Files(path) = &source.connector => vec![path],
            Origin::CallLog(log, _) => log.path().into_iter().collect(),
            Origin::Live { .. } | Origin::Generator(_) | Origin::Flink => Vec::new(),
        }
    }

    /// The input, to be stored in a saved run.
    pub fn copies(&self) -> Result<Copies> {
        match &self.origin {
            Origin::File(file) => file.copies(),
            Origin::Live { source, .. } => source.copies(),
            // A log's sources share its files.
            Origin::CallLog(log, 0) => log.copies(),
            Origin::Generator(_) | Origin::CallLog(..) | Origin::Flink => Ok(Vec::new()),
        }
    }

    /// The lines from which a live source's format was detected.
    pub fn first_live_lines(&self) -> Option<String> {
        if let Origin::Live { source, .. } = &self.origin { Some(source.first_lines()) } else { None }
    }

    /// The first rows, with every column.
    pub fn preview(&self, schema: &Schema, rows: usize) -> Vec<Vec<String>> {
        match &self.origin {
            Origin::File(file) | Origin::Live { format: file, .. } => file.preview(schema, rows),
            Origin::Generator(_) | Origin::CallLog(..) | Origin::Flink => Vec::new(),
        }
    }

    /// Where a record came from, for a message.
    pub fn place(&self, line: u64) -> String {
        match &self.origin {
            Origin::File(file) | Origin::Live { format: file, .. } => file.place(line),
            Origin::Generator(_) | Origin::CallLog(..) | Origin::Flink => format!("{}, event {line}", self.name),
        }
    }
}
