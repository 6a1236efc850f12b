//! Where events come from. Each kind of source owns its settings.

mod changelog;
mod file;
mod filter;
mod generator;
mod number;
mod schema;
mod skips;
mod spool;
mod time;

use std::{path::Path, sync::Arc};

use changelog::Changelog;
pub(crate) use file::{StandardInput, cannot_open};
use filter::Filter;
use generator::Generator;
pub(crate) use schema::{Needs, Schema};
pub(crate) use skips::Skips;
pub(crate) use time::parse_instant;

use crate::{
    Result,
    model::Event,
    settings::Section,
    units::{Millis, Rate, Span},
};

/// An event as a source delivers it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Record {
    /// When the job received it, which drives the TTL clock.
    pub arrival: Millis,
    pub line: u64,
    pub event: Event,
}

/// One pass over a source's records, in order of arrival.
pub(crate) trait Feed: Send {
    /// Overwrites `record` with the next one. False at the end.
    fn next(&mut self, record: &mut Record) -> Result<bool>;

    /// The records that are to come, each time that a batch of them has been read ahead. Otherwise none.
    fn upcoming(&self) -> &[Record] {
        &[]
    }

    /// A generator's rate and number of keys.
    fn flow(&self) -> Option<(Rate, u64)> {
        None
    }

    fn set_flow(&mut self, _rate: Rate, _keys: u64) {}
}

enum Origin {
    File(Box<file::FileSource>),
    Generator(Arc<Generator>),
}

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

/// A source that has been read, and can be played any number of times.
pub(crate) struct Loaded {
    content: Content,
    changelog: Changelog,
    /// A generator's are estimates.
    pub rows: u64,
    pub first: Millis,
    pub last: Millis,
    pub skips: Skips,
    pub filtered: u64,
    pub warnings: Vec<String>,
}

enum Content {
    Spool(spool::Spool),
    Generated(generator::Recipe),
}

/// What a source needs to know of the job around it.
pub(crate) struct Surroundings<'a> {
    /// Paths are relative to this.
    pub folder: &'a Path,
    pub stdin: &'a StandardInput,
    /// Columns that the job's operators name, which help to find a header.
    pub named_columns: Vec<String>,
}

/// Told the number of rows read so far. It returns false to give up.
pub(crate) type Progress<'a> = &'a mut dyn FnMut(u64) -> bool;

impl Source {
    /// Reads the settings, and no more of a file than its head.
    pub fn open(section: &Section, index: usize, surroundings: &Surroundings) -> Result<(Self, Schema)> {
        let is_preloaded = section.flag("preload")?.unwrap_or(false);
        let changelog = Changelog::kind(section)?;
        let (origin, mut schema) = match (section.node("file"), section.section("generate")?) {
            (Some(_), None) => {
                let (file, schema) = file::FileSource::open(section, surroundings, changelog, is_preloaded)?;
                (Origin::File(Box::new(file)), schema)
            }
            (None, Some(settings)) => {
                let (generator, schema) = Generator::read(&settings, index)?;
                (Origin::Generator(Arc::new(generator)), schema)
            }
            (None, None) => {
                return Err(section
                    .misspelling_of("generate")
                    .unwrap_or_else(|| section.missing("file", "\"orders.csv\"")));
            }
            (Some(_), Some(_)) => return Err(section.error("generate", "a source has a file or a generator, not both")),
        };
        let source = Self {
            name: section.get("name")?.unwrap_or_else(|| format!("source-{}", index + 1)),
            origin,
            filter: Filter::read(section, &mut schema)?,
            changelog: Changelog::read(changelog, section, &mut schema)?,
            is_preloaded,
            retention: section.get("retention")?,
            out_of_orderness: section.get("out_of_orderness")?.unwrap_or_default(),
        };
        schema.has_retractions = changelog.is_some();
        section.finish()?;
        Ok((source, schema))
    }

    /// A row that none of `readers` could use is skipped here, so that it never moves the clock.
    pub fn load(&self, schema: &Schema, readers: &[&Needs], progress: Progress) -> Result<Loaded> {
        match &self.origin {
            Origin::File(file) => file.load(schema, readers, &self.filter, &self.changelog, progress),
            Origin::Generator(generator) => Ok(generator.load(schema, &self.filter, &self.changelog)),
        }
    }

    pub fn flow(&self) -> Option<(Rate, u64)> {
        match &self.origin {
            Origin::Generator(generator) => Some(generator.flow()),
            Origin::File(_) => None,
        }
    }

    pub fn lacks_arrival(&self) -> bool {
        matches!(&self.origin, Origin::File(file) if !file.has_arrival())
    }

    pub fn paths(&self) -> Vec<&Path> {
        if let Origin::File(file) = &self.origin { file.paths().collect() } else { Vec::new() }
    }

    /// Where a record came from, for a message.
    pub fn place(&self, line: u64) -> String {
        match &self.origin {
            Origin::File(file) => file.place(line),
            Origin::Generator(_) => format!("{}, event {line}", self.name),
        }
    }
}

impl Loaded {
    pub fn feed(&self) -> Result<Box<dyn Feed>> {
        Ok(self.changelog.normalized(match &self.content {
            Content::Spool(spool) => Box::new(spool.replay()?),
            Content::Generated(recipe) => Box::new(recipe.start()),
        }))
    }
}
