//! What the command line names: a job file, a sample job or a data file, with flags over it.

use std::path::{Path, PathBuf};

use super::{Assignment, SAMPLES};
use crate::{
    Error, Result,
    operator::Registry,
    settings::{Node, Patch, Place, Step, read_text},
    source::{StandardInput, cannot_open},
    units::nearest_hint,
};

#[derive(Debug, Clone)]
pub(super) enum Origin {
    File(PathBuf),
    Sample(&'static str, &'static str),
    /// A path, or `-`.
    Data(String),
}

/// All that is needed to read a job, now or again.
#[derive(Clone)]
pub(crate) struct Target {
    pub(super) origin: Origin,
    /// Flags for each source, and for each operator, by their key in a job file.
    pub source_flags: Vec<(&'static str, String, Place)>,
    pub operator_flags: Vec<(&'static str, String, Place)>,
    pub job_flags: Vec<(&'static str, String, Place)>,
    pub tuning_flags: Vec<Assignment>,
    pub registry: Registry,
    /// Whether rows that are passed on keep the columns that no operator reads.
    pub keeps_all_columns: bool,
    pub(super) stdin: StandardInput,
}

impl Target {
    pub fn named(name: &str) -> Result<Self> {
        let path = Path::new(name);
        let sample = SAMPLES.iter().find(|(sample, _)| *sample == name.trim_end_matches(".toml"));
        let origin = match (path.metadata(), sample) {
            _ if name == "-" => Origin::Data(name.into()),
            (Ok(_), _) if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) => {
                Origin::File(path.into())
            }
            (Ok(kind), _) if !kind.is_dir() || sample.is_none() => Origin::Data(name.into()),
            (Err(error), None) => {
                let hint = nearest_hint(name, SAMPLES.iter().map(|(sample, _)| sample));
                let means_sample = hint.starts_with("did") && !name.contains(['.', '/']);
                return Err(Error::new(if means_sample {
                    format!("there is no file or sample job \"{name}\"; {hint}")
                } else {
                    cannot_open(path, &error)
                }));
            }
            (_, sample) => sample.map_or(Origin::Data(name.into()), |(name, text)| Origin::Sample(name, text)),
        };
        Ok(Self {
            origin,
            source_flags: Vec::new(),
            operator_flags: Vec::new(),
            job_flags: Vec::new(),
            tuning_flags: Vec::new(),
            registry: Registry::default(),
            keeps_all_columns: false,
            stdin: StandardInput::default(),
        })
    }

    pub fn file(&self) -> Option<&Path> {
        if let Origin::File(path) = &self.origin { Some(path) } else { None }
    }

    pub fn is_data(&self) -> bool {
        matches!(self.origin, Origin::Data(_))
    }

    /// The folder that the job's paths are relative to.
    pub(super) fn folder(&self) -> &Path {
        self.file().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    pub(super) fn stem(&self) -> String {
        let name = match &self.origin {
            Origin::File(path) => path.as_path(),
            Origin::Sample(name, _) => Path::new(name),
            Origin::Data(name) => Path::new(if name == "-" { "stdin" } else { name }),
        };
        name.file_prefix().unwrap_or("job".as_ref()).to_string_lossy().into_owned()
    }

    /// A data file's job is empty but for its flags.
    pub(super) fn text(&self) -> Result<String> {
        match &self.origin {
            Origin::File(path) => read_text(path).map_err(|error| Error::new(cannot_open(path, &error))),
            Origin::Sample(_, text) => Ok((*text).into()),
            Origin::Data(_) => Ok(String::new()),
        }
    }

    /// The job file as it is, and what the flags put over it.
    pub(super) fn read(&self, text: &str) -> Result<(Node, Vec<Patch>)> {
        let label = match &self.origin {
            Origin::File(path) => path.display().to_string(),
            Origin::Sample(name, _) => format!("{name}.toml"),
            Origin::Data(_) => String::new(),
        };
        let tree = Node::parse(&label, text)?;
        let mut patches = Vec::new();
        let mut patch = |table: &str, index: usize, (key, text, place): &(&str, String, Place)| {
            let path = vec![Step::Key(table.into()), Step::Nth(index), Step::Key((*key).into())];
            patches.push(Patch { path, text: text.clone(), place: place.clone() });
        };
        if let Origin::Data(name) = &self.origin {
            let place = Place::named("");
            patch("source", 0, &("file", name.clone(), place.clone()));
            patch("operator", 0, &("type", "dedup".into(), place));
        }
        for (table, flags) in [("source", &self.source_flags), ("operator", &self.operator_flags)] {
            let tables = tree.get(table).map_or(&[][..], Node::items);
            // Flags about files have nothing to say to a generator.
            for index in (0..tables.len().max(1))
                .filter(|index| tables.get(*index).is_none_or(|table| table.get("generate").is_none()))
            {
                flags.iter().for_each(|flag| patch(table, index, flag));
            }
        }
        patches.extend(self.job_flags.iter().map(|(key, text, place)| Patch {
            path: key.split('.').map(|key| Step::Key(key.into())).collect(),
            text: text.clone(),
            place: place.clone(),
        }));
        Ok((tree, patches))
    }
}
