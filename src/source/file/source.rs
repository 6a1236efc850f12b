//! A source that reads files: detecting its format, and passing over its rows.

use std::sync::Arc;

use encoding_rs::Encoding;
use jiff::tz::TimeZone;

use super::{
    bytes::{Copies, Part, Slice},
    dialect::{Dialect, head},
    folder, guess,
    json::{JsonLayout, KAFKA_TIME, Messages},
    parquet,
    row::{Next, Row},
    settings::{FormatSettings, Order},
};
use crate::{
    Error, Result,
    model::Value,
    settings::Setting,
    source::{
        Connector, Outline, Payload, Schema, SourceContext,
        changelog::ChangelogSettings,
        line::{LINE_BITS, line_in_file},
        location::Paths,
        time::TimeFormat,
    },
};

/// What the rows' format and columns are detected from.
#[derive(Clone, Copy)]
pub(in crate::source) enum Input<'a> {
    Files(&'a Setting<Paths>),
    /// A live source's first lines take the place of a file.
    Live {
        label: &'a str,
        head: &'a [u8],
    },
}

/// A range of one file that can be read by itself, like a split of Flink's `FileSource`.
#[derive(Clone)]
pub(super) struct Split {
    /// The index in [`FileSource::parts`].
    part: usize,
    slice: Slice,
}

/// One or more files with the same columns, and how to interpret them.
pub(in crate::source) struct FileSource {
    pub(super) parts: Vec<Part>,
    pub(super) dialect: Dialect,
    /// The event time column. `None` for a preloaded table or a live source that has no times.
    pub(super) time: Option<usize>,
    /// The column that says when the job received each row.
    pub arrival: Option<usize>,
    pub time_format: Option<TimeFormat>,
    /// The columns that the file's own schema declares to be timestamps with no zone, and their formats.
    pub(super) local_timestamps: Vec<(usize, TimeFormat)>,
    pub(super) zone: TimeZone,
    pub(super) order: Order,
    /// Texts that stand for no value.
    pub(super) missing: Vec<String>,
    /// Whether a comma is the decimal mark, in a column whose values leave that open.
    pub(super) decimal_comma: bool,
    pub(super) payload: Payload,
}

/// The timestamps with no zone that a Parquet file's schema or Kafka Connect's declares.
fn local_timestamps(part: &Part, layout: &JsonLayout, schema: &Schema) -> Result<Vec<(usize, TimeFormat)>> {
    let mut paths = layout.local_timestamps.clone();
    if part.is_parquet() {
        let of_file = part.file().and_then(|file| parquet::local_timestamps(file.try_clone()?));
        paths.extend(of_file.map_err(|error| part.error(error))?);
    }
    let column = |(path, unit): &(String, i64)| Some((schema.find(path).ok()?, TimeFormat::LocalEpoch(*unit)));
    Ok(paths.iter().filter_map(column).collect())
}

impl FileSource {
    /// Detects the format and the columns.
    pub fn open(
        input: Input,
        settings: &FormatSettings,
        context: &SourceContext,
        changelog: &ChangelogSettings,
        needs_time: bool,
    ) -> Result<(Self, Schema)> {
        let parts = match input {
            Input::Files(paths) => Self::parts(paths, &settings.encoding, context)?,
            Input::Live { label, head } => vec![Part::of_lines(label, head)],
        };
        let mut dialect = Dialect::new(settings, &context.named_columns, changelog.envelope());

        // A job that writes a file per partition leaves some of them empty.
        let first = parts.iter().find(|part| head(part).map_or(true, |head| !head.trim_ascii().is_empty()));
        let first = first.ok_or_else(|| parts[0].error("it is empty"))?;
        let head = head(first)?;
        let (mut schema, payload) = if let Some(framing) = dialect.framing(&head) {
            let (layout, schema) = JsonLayout::detect(|| Messages::open(first, framing.clone()), changelog)?;
            dialect.json = Arc::new(layout);
            (schema, if first.is_parquet() { Payload::Typed("parquet") } else { Payload::Json })
        } else {
            let layout = dialect.layout(first, &head)?;
            (Schema::new(&first.label, layout.columns), Payload::Csv(layout.separator))
        };
        let local_timestamps = local_timestamps(first, &dialect.json, &schema)?;

        let mut find = |column: &Setting<String>| {
            column.text().map(|name| schema.find_or_add(name).map_err(|error| column.error(error))).transpose()
        };
        let (time, arrival) = (find(&settings.time)?, find(&settings.arrival)?);
        let (envelope, change_time) = (dialect.json.envelope, dialect.json.change_time);
        let arrival = arrival.or(change_time);
        // A delete holds its row's old times, so sorting by one of those would move it ahead of later changes.
        let has_row_clock = envelope.is_some() && arrival.or(time).is_some_and(|at| !schema.metadata.contains(&at));
        let mut source = Self {
            parts,
            dialect,
            time: time.or(change_time).or_else(|| schema.columns.iter().position(|name| name == KAFKA_TIME)),
            arrival,
            time_format: settings.time_format.get(),
            local_timestamps,
            zone: settings.zone.or(TimeZone::UTC),
            order: settings.order.or(if has_row_clock { Order::File } else { Order::Time }),
            missing: settings.missing.names().to_vec(),
            decimal_comma: payload == Payload::Csv(b';'),
            payload,
        };
        source.time = match source.time {
            None if needs_time => Some(source.guess_time(&schema)?),
            None if matches!(input, Input::Live { .. }) || context.is_preview => source.guess_time(&schema).ok(),
            time => time,
        };
        schema.has_retractions = envelope.is_some();
        if schema.has_retractions || changelog.has_retractions() {
            schema.metadata.extend(source.arrival.or(source.time));
        }
        schema.likely_key = guess::key_column(&schema.columns, source.time);
        Ok((source, schema))
    }

    fn parts(paths: &Setting<Paths>, encoding: &Setting<String>, context: &SourceContext) -> Result<Vec<Part>> {
        let find_encoding = |label: &str| {
            let unknown = || {
                encoding.error(format!("\"{label}\" is no encoding; write one such as windows-1252, gbk or utf-16le"))
            };
            Encoding::for_label(label.as_bytes())
                .or_else(|| Encoding::for_label(label.replace('-', "").as_bytes()))
                .ok_or_else(unknown)
        };
        let encoding = encoding.text().map(find_encoding).transpose()?;
        if let Some(copies) = context.copies {
            return Ok(copies.iter().map(|copy| Part::of_copy(copy, encoding)).collect());
        }
        let mut parts = Vec::new();
        for path in paths.as_ref().map_or(&[][..], Paths::all) {
            let found = Part::list(path.text().unwrap_or_default(), context.folder, encoding, context.stdin);
            parts.extend(found.map_err(|error| path.error(error))?);
        }
        if parts.is_empty() { Err(paths.missing("\"orders.csv\"")) } else { Ok(parts) }
    }

    fn guess_time(&self, schema: &Schema) -> Result<usize> {
        let all: Vec<usize> = (0..schema.columns.len()).collect();
        let time_like = guess::time_like(all.len(), &self.first_rows(schema, &all, 20));
        let question = match self.dialect.json.envelope {
            Some(envelope) => {
                format!("its changes have no \"{}\", so which column is their time?", envelope.time_fields().0)
            }
            None if let Some(column) = guess::time_column(&schema.columns, &time_like) => return Ok(column),
            None if self.dialect.json.is_dump => {
                "its records were printed without their timestamps, so which column is the time?".into()
            }
            None => "which column is the time?".into(),
        };
        let choices = if time_like.is_empty() { &all } else { &time_like };
        let names: Vec<&str> = choices.iter().take(20).map(|column| schema.columns[*column].as_str()).collect();
        let advice = format!("Name it with --time, or `time` in a job file: {}", names.join(", "));
        Err(Error::at(&schema.label, format!("{question} {advice}")))
    }

    /// One split for each file.
    pub(super) fn all_splits(&self) -> Vec<Split> {
        (0..self.parts.len()).map(|part| Split { part, slice: Slice::WHOLE }).collect()
    }

    /// The splits for each of one or two threads, in the input's order.
    pub(super) fn splits_by_thread(&self) -> Vec<Vec<Split>> {
        match &self.parts[..] {
            _ if self.order == Order::File => vec![self.all_splits()],
            [only] => {
                let csv_head = head(only).ok().filter(|head| self.dialect.framing(head).is_none());
                let halves = csv_head.and_then(|head| only.halves(&head));
                halves.map_or_else(
                    || vec![self.all_splits()],
                    |halves| halves.map(|slice| vec![Split { part: 0, slice }]).into(),
                )
            }
            parts => self.all_splits().chunks(parts.len().div_ceil(2)).map(<[_]>::to_vec).collect(),
        }
    }

    /// Visits rows until `visit` returns false.
    pub(super) fn each_row(
        &self,
        splits: &[Split],
        schema: &Schema,
        wanted: &[usize],
        mut visit: impl FnMut(&mut Row, Next) -> Result<bool>,
    ) -> Result<()> {
        let mut row = Row::default();
        for Split { part, slice } in splits {
            let Some(mut rows) = self.dialect.rows(&self.parts[*part], slice, schema, wanted)? else { continue };
            while let next @ (Next::Row | Next::Broken(_) | Next::Joined(_)) = rows.next(&mut row)? {
                row.line |= (*part as u64) << LINE_BITS;
                if !visit(&mut row, next)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// A sample for guessing formats. Errors are ignored here, since loading reports them.
    pub(super) fn first_rows(&self, schema: &Schema, wanted: &[usize], count: usize) -> Vec<Vec<Value>> {
        let mut rows = Vec::new();
        _ = self.each_row(&self.all_splits(), schema, wanted, |row, next| {
            rows.extend(matches!(next, Next::Row).then(|| row.values.clone()));
            Ok(rows.len() < count)
        });
        rows
    }

    pub fn paths(&self) -> impl Iterator<Item = &std::path::Path> {
        self.parts.iter().filter_map(Part::path)
    }

    pub fn outline(&self) -> Outline {
        let root = folder::common_root(&self.paths().collect::<Vec<_>>());
        let connector = root.map_or(Connector::Other, |path| Connector::Files(path.into()));
        let json = &self.dialect.json;
        Outline {
            connector,
            payload: self.payload,
            envelope: json.envelope,
            is_wrapped: json.is_wrapped,
            is_dump: json.is_dump,
            is_by_line: !json.is_stream,
            envelope_paths: json.envelope_paths(),
            encodings: json.encodings.clone(),
            time: self.time,
            missing: self.missing.clone(),
        }
    }

    /// Each file's label and bytes, for a saved run.
    pub fn copies(&self) -> Result<Copies> {
        self.parts
            .iter()
            .map(|part| Ok((part.label.clone(), part.file().map_err(|error| part.error(error))?)))
            .collect()
    }

    /// The first rows of every column, as text.
    pub fn preview(&self, schema: &Schema, rows: usize) -> Vec<Vec<String>> {
        let all: Vec<usize> = (0..schema.columns.len()).collect();
        self.first_rows(schema, &all, rows)
            .iter()
            .map(|row| row.iter().map(|value| value.with_text(str::to_owned)).collect())
            .collect()
    }

    /// A record's `line` as `FILE:LINE`.
    pub fn place(&self, line: u64) -> String {
        // All the files that have had a followed name go by that name.
        let part = self.parts.get((line >> LINE_BITS) as usize).unwrap_or(&self.parts[0]);
        format!("{}:{}", part.label, line_in_file(line))
    }
}
