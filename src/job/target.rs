//! What the command line names: a job file, a sample job or a data file, with flags over it.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Assignment, SAMPLES,
    file::{FORMAT_VERSION, JobFile},
    fix::apply_fix,
};
use crate::{
    Error, Result,
    operator::Registry,
    settings::{Node, Patch, Place, Step, read_text},
    source::{
        LiveSource, LiveSources, Location, Schema, Source, SourceContext, StandardInput, cannot_open, is_call_log,
    },
    sql::JavaOptions,
    stored::SavedRun,
    units::{Share, Size, nearest_hint},
};

const KAFKA: &str = "kafka://";

/// A flag that stands for a setting of the job file: the setting's dotted key, its value, and the flag's name.
type Flag = (&'static str, String, Place);

#[derive(Clone)]
pub(super) enum Origin {
    /// A job file.
    File(PathBuf),
    /// A sample's name and job file.
    Sample(&'static str, &'static str),
    /// A path, `-`, or a Kafka topic's URL.
    Data(String),
    /// A call log's folder.
    CallLog(String),
    /// A SQL script or a compiled plan.
    Sql(String),
    /// A saved run.
    Saved(PathBuf),
}

/// The sample that a job was cut down to, when it outgrew this much memory.
#[derive(Clone, Copy)]
pub(super) struct Thinning {
    pub sample: Share,
    pub memory: Size,
}

/// All that is needed to read a job, now or again.
#[derive(Clone)]
pub(crate) struct Target {
    pub(super) origin: Origin,
    /// Flags that apply to each source but a generator.
    pub source_flags: Vec<Flag>,
    /// Flags that apply to each live source.
    pub live_flags: Vec<Flag>,
    /// Flags that apply to each operator.
    pub operator_flags: Vec<Flag>,
    /// Flags for the top level of the job file.
    pub job_flags: Vec<Flag>,
    /// `--table`: a SQL table's name, and where its rows are.
    pub table_flags: Vec<(String, String)>,
    /// `--var`: the value of each of the SQL's variables.
    pub variable_flags: Vec<(String, String)>,
    pub java: JavaOptions,
    /// These are applied once the job is loaded, so that they override the settings of every state.
    pub tuning_flags: Vec<Assignment>,
    pub registry: Registry,
    /// Whether rows that are passed on keep the columns that no operator reads.
    pub keeps_all_columns: bool,
    /// Whether a data file is followed as it grows.
    pub is_followed: bool,
    /// Whether the job's `[fix]` is applied.
    pub is_fixed: bool,
    pub live_sources: LiveSources,
    pub saved: Option<Arc<SavedRun>>,
    pub(super) stdin: StandardInput,
    /// It is no flag, so it is never saved to the job file.
    pub(super) thinning: Option<Thinning>,
}

impl Target {
    /// The target that a command-line argument names, with no flags yet.
    pub fn named(name: &str) -> Result<Self> {
        let path = Path::new(name);
        let sample = SAMPLES.iter().find(|(sample, _)| *sample == name.trim_end_matches(".toml"));
        let origin = match (path.metadata(), sample) {
            _ if name == "-" => Origin::Data(name.into()),
            _ if let Some(rest) = name.strip_prefix(KAFKA) => match rest.trim_end_matches('/').split_once('/') {
                Some((brokers, _)) if !brokers.is_empty() && !brokers.contains('@') => {
                    Origin::Data(name.trim_end_matches('/').into())
                }
                _ => {
                    return Err(Error::new(
                        "a topic is written kafka://HOST:PORT/TOPIC. Credentials go in -X or --kafka-config",
                    ));
                }
            },
            _ if SavedRun::is_at(path) => Origin::Saved(path.into()),
            (Ok(_), _) if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) => {
                Origin::File(path.into())
            }
            (Ok(_), _) if is_sql(path) => Origin::Sql(name.into()),
            (Ok(_), None) if is_call_log(path) => Origin::CallLog(name.into()),
            (Ok(kind), _) if !kind.is_dir() || sample.is_none() => Origin::Data(name.into()),
            // A URL may hold a password, so it is not quoted.
            (Err(_), None) if name.contains("://") => {
                return Err(Error::new("the only URL that can be read is a topic's: kafka://HOST:PORT/TOPIC"));
            }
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
            saved: matches!(origin, Origin::Saved(_)).then(|| SavedRun::read(path).map(Arc::new)).transpose()?,
            origin,
            is_followed: false,
            is_fixed: false,
            live_sources: LiveSources::default(),
            live_flags: Vec::new(),
            source_flags: Vec::new(),
            operator_flags: Vec::new(),
            job_flags: Vec::new(),
            table_flags: Vec::new(),
            variable_flags: Vec::new(),
            java: JavaOptions::default(),
            tuning_flags: Vec::new(),
            registry: Registry::default(),
            keeps_all_columns: false,
            stdin: StandardInput::default(),
            thinning: None,
        })
    }

    pub fn file(&self) -> Option<&Path> {
        if let Origin::File(path) = &self.origin { Some(path) } else { None }
    }

    pub fn is_data(&self) -> bool {
        matches!(self.origin, Origin::Data(_))
    }

    pub fn is_call_log(&self) -> bool {
        matches!(self.origin, Origin::CallLog(_))
    }

    /// Whether it is a SQL file, or a job file that has SQL.
    pub fn is_sql(&self) -> bool {
        self.text().and_then(|text| Node::parse("", &text)).is_ok_and(|tree| tree.get("sql").is_some())
    }

    /// The folder that the job's paths are relative to.
    pub(super) fn folder(&self) -> &Path {
        self.file().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    /// The file's name without its folder and extensions.
    pub fn stem(&self) -> String {
        let name = match &self.origin {
            Origin::File(path) | Origin::Saved(path) => path.as_path(),
            Origin::Sample(name, _) => Path::new(name),
            Origin::Data(name) | Origin::CallLog(name) | Origin::Sql(name) => {
                Path::new(if name == "-" { "stdin" } else { name })
            }
        };
        name.file_prefix().unwrap_or("job".as_ref()).to_string_lossy().into_owned()
    }

    /// The job file's text. A data file has none: its job is made of patches.
    pub(super) fn text(&self) -> Result<String> {
        match &self.origin {
            Origin::File(path) => read_text(path).map_err(|error| Error::new(cannot_open(path, &error))),
            Origin::Sample(_, text) => Ok((*text).into()),
            Origin::Data(_) => Ok(String::new()),
            Origin::CallLog(name) => Ok(format!("version = {FORMAT_VERSION}\ncall_log = {}\n", toml_edit::value(name))),
            Origin::Sql(name) => Ok(format!("version = {FORMAT_VERSION}\nsql = {}\n", toml_edit::value(name))),
            Origin::Saved(_) => Ok(self.saved.as_ref().map(|saved| saved.text.clone()).unwrap_or_default()),
        }
    }

    /// The job file's tree as it is, and the patches that the flags lay over it.
    pub(super) fn parse_with_patches(&self, text: &str) -> Result<(Node, Vec<Patch>)> {
        let label = match &self.origin {
            Origin::File(path) | Origin::Saved(path) => path.display().to_string(),
            Origin::Sample(name, _) => format!("{name}.toml"),
            Origin::Data(_) | Origin::CallLog(_) | Origin::Sql(_) => String::new(),
        };
        let tree = Node::parse(&label, text)?;
        let mut data_flags = self.source_flags.iter().chain(&self.operator_flags);
        if let Some((_, _, place)) = data_flags.next().filter(|_| tree.get("call_log").is_some()) {
            return Err(Error::at(place, "this is for data and its operators; a call log has its own"));
        }
        if tree.get("sql").is_some() {
            return self.sql_patches(&tree).map(|patches| (tree, patches));
        } else if !(self.table_flags.is_empty() && self.variable_flags.is_empty()) {
            return Err(Error::new("--table and --var are for a SQL job"));
        }
        let mut patches = self.data_patches();
        for (list, flags) in [("source", &self.source_flags), ("operator", &self.operator_flags)] {
            let tables = tree.get(list).map_or(&[][..], Node::items);
            for index in 0..tables.len().max(1) {
                if tables.get(index).is_none_or(|table| table.get("generate").is_none()) {
                    patches.extend(flags.iter().map(|flag| patch(Some((list, index)), flag)));
                }
            }
        }
        let mut patched = tree.clone();
        for patch in &patches {
            patched.apply(patch);
        }
        patches.extend(self.live_patches(&self.live_flags, patched.get("source").map_or(&[], Node::items))?);
        patches.extend(self.job_flags.iter().map(|flag| patch(None, flag)));
        Ok((tree, patches))
    }

    /// The flags about data go to `[tables]`, since only the planner knows which sources there are.
    fn sql_patches(&self, tree: &Node) -> Result<Vec<Patch>> {
        if let Some((_, _, place)) = self.operator_flags.first() {
            return Err(Error::at(place, "this is for a model's operators; SQL has its own"));
        }
        let at = |path: [&str; 2], text: &str, place: &Place| Patch {
            path: path.map(|key| Step::Key(key.into())).into(),
            text: text.into(),
            place: place.clone(),
        };
        let (of_kafka, of_any): (Vec<_>, Vec<_>) =
            self.live_flags.iter().cloned().partition(|(key, ..)| is_for_kafka(key));
        let mut patches: Vec<Patch> = self
            .source_flags
            .iter()
            .chain(&of_any)
            .map(|(key, text, place)| at(["tables", key], text, place))
            .collect();
        patches.extend(
            self.variable_flags.iter().map(|(name, text)| at(["variables", name], text, &Place::named("--var"))),
        );
        let mut patched = tree.clone();
        for (table, name) in &self.table_flags {
            let sources = patched.get("source").map_or(&[][..], Node::items);
            if sources.iter().any(|source| source.get("name").is_some_and(|own| own.text() == Ok(table))) {
                return Err(Error::at("--table", format!("{table} has a source already")));
            }
            // A job file's paths are relative to its folder, and a flag's are not.
            let is_as_given = self.file().is_none() || name == "-" || name.starts_with(KAFKA);
            let name = if is_as_given {
                name.clone()
            } else {
                std::path::absolute(name).map_err(Error::new)?.display().to_string()
            };
            let (index, settings) =
                (sources.len(), self.location_of(&name).into_iter().chain([("name", table.as_str())]));
            for (key, text) in settings {
                patched.apply(
                    patches.push_mut(patch(Some(("source", index)), &(key, text.into(), Place::named("--table")))),
                );
            }
        }
        patches.extend(self.live_patches(&of_kafka, patched.get("source").map_or(&[], Node::items))?);
        patches.extend(self.job_flags.iter().map(|flag| patch(None, flag)));
        Ok(patches)
    }

    /// The settings of a source that reads a path or a topic's URL.
    fn location_of<'a>(&self, name: &'a str) -> Vec<(&'static str, &'a str)> {
        match name.strip_prefix(KAFKA).and_then(|rest| rest.split_once('/')) {
            Some((brokers, topic)) => vec![("kafka.brokers", brokers), ("kafka.topic", topic)],
            None => vec![(if self.is_followed { "follow" } else { "file" }, name)],
        }
    }

    /// A data file's job has one source and one `dedup`.
    fn data_patches(&self) -> Vec<Patch> {
        let Origin::Data(name) = &self.origin else { return Vec::new() };
        let of_source = self.location_of(name).into_iter().map(|(key, text)| ("source", key, text));
        let settings = of_source.chain([("operator", "type", "dedup")]);
        settings.map(|(list, key, text)| patch(Some((list, 0)), &(key, text.into(), Place::named("")))).collect()
    }

    /// Gives each live flag to the sources that can take it, and fails if there is none. The sources are still
    /// untyped here, since a flag may be what makes one valid.
    fn live_patches(&self, flags: &[Flag], sources: &[Node]) -> Result<Vec<Patch>> {
        let is_kafka = |source: &Node| source.get("kafka").is_some();
        let is_live = |source: &Node| {
            let file = source.get("file").and_then(|file| file.text().ok());
            is_kafka(source)
                || source.get("follow").is_some()
                || file.is_some_and(|name| self.live_sources.follows_pipe(name, self.folder()))
        };
        let mut patches = Vec::new();
        for flag @ (key, _, place) in flags {
            let is_for_kafka = is_for_kafka(key);
            let takes = |source: &Node| if is_for_kafka { is_kafka(source) } else { is_live(source) };
            // `capture` sets `until` itself, whatever the source is.
            if !sources.iter().any(takes) && *key != "until" {
                let kind = if is_for_kafka {
                    "a Kafka source"
                } else {
                    "a live source: Kafka, or in the workbench and serve a pipe or a followed file"
                };
                return Err(Error::at(place, format!("this is for {kind}")));
            }
            let indexes = (0..sources.len()).filter(|index| takes(&sources[*index]));
            patches.extend(indexes.map(|index| patch(Some(("source", index)), flag)));
        }
        Ok(patches)
    }

    /// The job file's settings, with the fix laid over them if that is applied, and then the flags.
    pub(super) fn tree(&self) -> Result<Node> {
        let (mut tree, patches) = self.parse_with_patches(&self.text()?)?;
        if self.is_fixed {
            apply_fix(&mut tree)?;
        }
        for patch in &patches {
            tree.apply(patch);
        }
        Ok(tree)
    }

    pub(super) fn job_file(&self) -> Result<JobFile> {
        JobFile::read(&self.tree()?)
    }

    pub(super) fn source_context(&self, source: usize, named_columns: Vec<String>) -> SourceContext<'_> {
        let copies =
            self.saved.as_ref().and_then(|saved| saved.sources.get(source)).filter(|copies| !copies.is_empty());
        SourceContext {
            folder: self.folder(),
            stdin: &self.stdin,
            live_sources: &self.live_sources,
            copies,
            is_preview: false,
            named_columns,
        }
    }

    /// Whether reading the job may wait for a source's first rows.
    pub fn is_live(&self) -> Result<bool> {
        self.reads_any(|location| self.live_sources.is_live(location, self.folder()))
    }

    pub fn reads_kafka(&self) -> Result<bool> {
        self.reads_any(Location::is_kafka)
    }

    fn reads_any(&self, is_wanted: impl Fn(&Location) -> bool) -> Result<bool> {
        // A saved run reads only its own copies.
        Ok(self.saved.is_none()
            && self
                .job_file()?
                .input
                .source
                .items()
                .iter()
                .filter_map(|table| table.settings.location())
                .any(is_wanted))
    }

    /// Opens only the first source, for a preview. It need not have a column of times.
    pub fn first_source(&self) -> Result<(Source, Schema)> {
        let sources = self.job_file()?.input.source;
        let settings = &sources.items().first().ok_or_else(|| sources.missing("…"))?.settings;
        let keys = self.operator_flags.iter().filter(|(key, ..)| *key == "key").map(|(_, text, _)| text.clone());
        Source::open(settings, 0, &SourceContext { is_preview: true, ..self.source_context(0, keys.collect()) })
    }

    /// Starts recording the first live source.
    pub fn first_live_source(&self) -> Result<LiveSource> {
        for (index, table) in self.job_file()?.input.source.items().iter().enumerate() {
            if let Some(live_source) = table.settings.open_live(index, &self.source_context(index, Vec::new()))? {
                return Ok(live_source);
            }
        }
        Err(Error::new("there is no live source here: name a Kafka topic, a pipe, or a file with --follow"))
    }
}

fn is_for_kafka(key: &str) -> bool {
    key.starts_with("kafka.") || key == "until"
}

/// A compiled plan is JSON that starts with Flink's version.
fn is_sql(path: &Path) -> bool {
    let has_extension = |wanted| path.is_file() && path.extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted));
    let mut head = String::new();
    has_extension("sql")
        || (has_extension("json")
            && File::open(path).and_then(|file| file.take(64).read_to_string(&mut head)).is_ok()
            && head.contains("\"flinkVersion\""))
}

/// The patch for a flag's setting: in one table of a list such as `[[source]]`, or else at the top level.
fn patch(table: Option<(&str, usize)>, (key, text, place): &Flag) -> Patch {
    let table = table.into_iter().flat_map(|(list, index)| [Step::Key(list.into()), Step::Nth(index)]);
    let path = table.chain(key.split('.').map(|key| Step::Key(key.into()))).collect();
    Patch { path, text: text.clone(), place: place.clone() }
}
