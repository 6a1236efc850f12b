//! Finding and opening the source of each table that a SQL job reads, and matching its columns to the table's.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{Target, source_table::SourceTable, sql_settings::SqlSettings};
use crate::{
    Error, Result,
    settings::{Node, Patch, Place, SettingValue, Step},
    source::{Schema, Source, SourceContext},
    sql::{Changes, SqlJob, Table, TableSource},
    units::nearest_hint,
};

const GENERATED: &str = "generate = { span = '30d', events = 4000 }";
/// Files beside a script that may have a table's name, and hold no rows.
const NOT_DATA: [&str; 9] = ["sql", "toml", "md", "avsc", "jar", "yaml", "yml", "java", "py"];
/// A table with such a column reads the envelopes of change data capture as plain rows.
const ENVELOPE_FIELDS: [&str; 5] = ["before", "after", "data", "old", "payload"];

fn set(node: &mut Node, key: &str, text: &str, place: &Place) {
    node.apply(&Patch { path: vec![Step::Key(key.into())], text: text.into(), place: place.clone() });
}

/// The one file or folder that is called `TABLE` or `TABLE.*`, in any letter case.
fn file_of(table: &str, folder: &Path) -> Result<Option<PathBuf>, String> {
    let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let is_its = |path: &PathBuf| {
        path.file_prefix().is_some_and(|stem| stem.eq_ignore_ascii_case(table))
            && !NOT_DATA.iter().any(|other| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(other)))
    };
    let mut found: Vec<PathBuf> = entries.map(|entry| folder.join(entry.file_name())).filter(is_its).collect();
    found.sort();
    match &found[..] {
        [one, other, ..] => Err(format!(
            "{} and {} could both be the rows of {table}; name one with --table {table}=FILE",
            one.display(),
            other.display()
        )),
        _ => Ok(found.pop()),
    }
}

struct Opener<'a> {
    job: &'a SqlJob,
    settings: &'a SqlSettings,
    target: &'a Target,
    warnings: &'a mut Vec<String>,
    /// Whether any table has had the column that `time` names for all.
    has_used_time: bool,
}

impl Opener<'_> {
    fn open_as(&self, node: &Node, index: usize, is_preview: bool) -> Result<(Source, Schema)> {
        let columns = self.job.tables()[index].physical().map(|column| column.name.clone()).collect();
        let context = SourceContext { is_preview, ..self.target.source_context(index, columns) };
        let table = SourceTable::read(node, "source")?;
        table.normalize.refuse("in SQL, the planner's own operator does that")?;
        Source::open(&table.settings, index, &context)
    }

    /// Adds the settings for all tables, and those that the table's DDL implies. Its time is chosen later.
    fn complete(&self, node: &mut Node, table: &Table, place: &Place) {
        let shared = self.settings.tables.as_ref().map(|tables| tables.0.dotted_entries()).unwrap_or_default();
        let is_live = |node: &Node| node.get("follow").or(node.get("kafka")).is_some();
        for (key, value) in shared.into_iter().filter(|(key, _)| key != "time") {
            let applies = is_live(node) || !["clock", "from", "record"].contains(&&*key);
            if let Some(text) = value.text().ok().filter(|_| node.get(&key).is_none() && applies) {
                set(node, &key, text, &value.place);
            }
        }
        if node.get("changelog").or(node.get("change")).is_none() {
            let key: Vec<&str> = table.key.iter().map(|column| table.columns[*column].name.as_str()).collect();
            if table.changes == Changes::Upsert && !key.is_empty() {
                set(node, "changelog", "upsert", place);
                set(node, "primary_key", &key.join(","), place);
            } else if table.changes == Changes::Append
                && table.physical().any(|column| ENVELOPE_FIELDS.contains(&&*column.name))
            {
                set(node, "changelog", "none", place);
            }
        }
    }

    fn open(&mut self, mut node: Node, index: usize) -> Result<TableSource> {
        let table = &self.job.tables()[index];
        let place = self.job.planner.script.place_of_table(&table.name);
        if !table.is_scanned {
            set(&mut node, "preload", "true", &place);
        }
        let is_generated = node.get("generate").is_some();
        // It stays open until the source is opened again, so that a live one loses no row.
        let mut preview = None;
        let mut is_by_position = false;
        if !is_generated {
            self.complete(&mut node, table, &place);
            let (mut source, mut schema) = self.open_as(&node, index, true)?;
            // Flink's own CSV format has no header.
            is_by_position = schema.columns.len() == table.physical().count()
                && !schema.takes_paths
                && table.physical().all(|column| schema.find(&column.name).is_err());
            if is_by_position && node.get("header").is_none() {
                set(&mut node, "header", "false", &place);
                (source, schema) = self.open_as(&node, index, true)?;
            }
            self.choose_time(&mut node, table, &source, &mut schema, is_by_position);
            preview = Some(source);
        }
        let (source, mut schema) = self.open_as(&node, index, false)?;
        drop(preview);
        let (mut fields, mut lacking) = (Vec::new(), Vec::new());
        for (position, column) in table.columns.iter().enumerate() {
            let name = if is_by_position { (position + 1).to_string() } else { column.name.clone() };
            // A generator's own columns are text, so they stand only for a column that is text or its id.
            let field = schema.column(&name).ok().or_else(|| schema.column(column.metadata.as_ref()?).ok());
            let field = field.filter(|_| !is_generated || !self.settings.generate_rows.or(false));
            field.into_iter().for_each(|field| schema.slots[field.0].is_number |= column.root.is_number());
            lacking.extend(
                (field.is_none() && column.metadata.is_none() && !is_generated).then_some(column.name.as_str()),
            );
            fields.push(field);
        }
        let (label, name) = (&schema.label, &table.name);
        if lacking.len() == table.physical().count() {
            let hint = nearest_hint(lacking[0], &schema.columns);
            return Err(Error::at(
                place,
                format!("{label} has none of the columns of {name}, such as \"{}\"; {hint}", lacking[0]),
            ));
        } else if !lacking.is_empty() {
            self.warnings.push(format!("{place}: {label} has no {}, so in {name} that is NULL", lacking.join(", ")));
        }
        self.warnings.extend(source.warnings().iter().cloned());
        let time = source.outline().time.filter(|_| !source.is_preloaded).map(|time| {
            match table.physical().nth(time).filter(|_| is_by_position) {
                Some(column) => format!(", timed by {}", column.name),
                None => format!(", timed by {}", schema.columns[time]),
            }
        });
        let origin = if is_generated { "made-up rows".into() } else { format!("{label}{}", time.unwrap_or_default()) };
        Ok(TableSource { source, schema, fields, origin })
    }

    /// An envelope has its own time. A plain row has the column that is named for all tables, or else its watermark's.
    fn choose_time(
        &mut self,
        node: &mut Node,
        table: &Table,
        source: &Source,
        schema: &mut Schema,
        is_by_position: bool,
    ) {
        let shared = self.settings.tables.as_ref().and_then(|tables| tables.0.get("time"));
        let outline = source.outline();
        if node.get("time").is_some() || !table.is_scanned || (outline.envelope.is_some() && outline.time.is_some()) {
            self.has_used_time = true;
            return;
        }
        let mut column = |name: &str| match table.columns.iter().position(|column| column.name == name) {
            Some(position) if is_by_position => Some((position + 1).to_string()),
            _ => schema.find_or_add(name).ok().map(|_| name.to_owned()),
        };
        if let Some((name, given)) = shared.and_then(|given| Some((column(given.text().ok()?)?, given))) {
            self.has_used_time = true;
            return set(node, "time", &name, &given.place);
        }
        let rowtime = table.rowtime.as_deref().and_then(column);
        rowtime.iter().for_each(|name| set(node, "time", name, &Place::named("")));
        if let Some(Ok(wanted)) = shared.map(Node::text) {
            let own = rowtime.or(outline.time.map(|time| schema.columns[time].clone()));
            self.warnings
                .extend(own.map(|own| format!("{} has no \"{wanted}\", and is timed by \"{own}\"", schema.label)));
        }
    }
}

/// A source for each table, or none at all if no table has any.
pub(super) fn open_tables(
    job: &SqlJob,
    settings: &SqlSettings,
    folder: &Path,
    target: &Target,
    warnings: &mut Vec<String>,
) -> Result<Vec<TableSource>> {
    let (tree, script) = (target.tree()?, &job.planner.script);
    let listed = tree.get("source").map_or(&[][..], Node::items);
    let name_of = |node: &Node| node.get("name").and_then(|name| name.text().ok()).unwrap_or_default().to_owned();
    let names = || job.tables().iter().map(|table| &table.name);
    if let Some(node) = listed.iter().find(|node| names().all(|name| !name.eq_ignore_ascii_case(&name_of(node)))) {
        let (name, node) = (name_of(node), node.get("name").unwrap_or(node));
        return Err(node.error(format!("the SQL reads no table \"{name}\"; {}", nearest_hint(&name, names()))));
    }
    let mut nodes = Vec::new();
    for table in job.tables() {
        let place = script.place_of_table(&table.name);
        let own = listed.iter().find(|node| table.name.eq_ignore_ascii_case(&name_of(node))).cloned();
        let found = if own.is_some() { Ok(None) } else { file_of(&table.name, folder) };
        let mut node = match (own, found.map_err(|why| Error::at(&place, why))?) {
            (None, Some(path)) => {
                let (mut node, kind) =
                    (Node::parse("", "")?, if target.is_followed && table.is_scanned { "follow" } else { "file" });
                set(&mut node, kind, &path.strip_prefix(target.folder()).unwrap_or(&path).to_string_lossy(), &place);
                Some(node)
            }
            (None, None) if settings.generate_rows.or(false) => {
                warnings.push(format!("the rows of {} are made up, so no figure says anything of yours", table.name));
                Some(Node::parse("", GENERATED)?)
            }
            (own, _) => own,
        };
        node.iter_mut().for_each(|node| set(node, "name", &table.name, &place));
        nodes.push(node);
    }
    if let Some((table, _)) = job.tables().iter().zip(&nodes).find(|(_, node)| node.is_none()) {
        let why = Error::at(
            script.place_of_table(&table.name),
            format!(
                "the table {0} has no rows; put {0}.jsonl, .csv or .parquet beside the SQL, name a file with --table \
                 {0}=FILE, or make rows up with --generate",
                table.name
            ),
        );
        warnings.push(why.to_string());
        return if nodes.iter().all(Option::is_none) { Ok(Vec::new()) } else { Err(why) };
    }
    let mut opener = Opener { job, settings, target, warnings, has_used_time: false };
    let sources = nodes
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, node)| opener.open(node, index))
        .collect::<Result<Vec<_>>>()?;
    match settings.tables.as_ref().and_then(|tables| tables.0.get("time")) {
        Some(time) if !opener.has_used_time && sources.iter().any(|own| own.source.flow().is_none()) => {
            let (name, columns) = (time.text()?, sources.iter().flat_map(|own| &own.schema.columns));
            Err(time.error(format!("no table's rows have a field \"{name}\"; {}", nearest_hint(name, columns))))
        }
        _ => Ok(sources),
    }
}
