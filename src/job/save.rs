//! Writing settings to a job file, with its comments and layout kept.

use std::path::{Path, PathBuf};

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, Value};

use super::{Job, Target, Tunable, file::FORMAT_VERSION, source_table::NORMALIZE, target::Origin};
use crate::{
    Error, Result,
    model::{LoggedAction, RunPosition, Tuning},
    settings::{Step, read_text},
    source::cannot_open,
    stored::{SavedRun, replace_file},
    units::same_name,
};

/// The item that a step leads to. If it is missing it is added, as the kind of item that the `next` step needs.
fn child<'a>(item: &'a mut Item, step: &Step, next: Option<&Step>) -> Option<&'a mut Item> {
    match step {
        // A single `[source]` counts as the first of a list.
        Step::Nth(_) if item.is_table_like() => Some(item),
        Step::Nth(index) => item.get_mut(*index),
        Step::Key(key) => {
            let is_inline = item.is_inline_table();
            let table = item.as_table_like_mut()?;
            let name = table.iter().map(|(name, _)| name).find(|name| same_name(name, key)).unwrap_or(key).to_owned();
            let mut implicit = Table::new();
            implicit.set_implicit(true);
            Some(table.entry(&name).or_insert(match next {
                None => toml_edit::value(""),
                Some(Step::Nth(_)) => Item::ArrayOfTables(ArrayOfTables::from_iter([Table::new()])),
                Some(Step::Key(_)) if is_inline => Item::Value(Value::InlineTable(Default::default())),
                Some(Step::Key(_)) => Item::Table(implicit),
            }))
        }
    }
}

/// Sets the value at a path, as a boolean or an integer if it is one.
fn put(document: &mut DocumentMut, path: &[Step], text: &str) -> Option<()> {
    let mut item = document.as_item_mut();
    for (index, step) in path.iter().enumerate() {
        item = child(item, step, path.get(index + 1))?;
    }
    let number = text.parse::<i64>().ok().filter(|number| number.to_string() == text).map(Value::from);
    let mut value = text.parse::<bool>().ok().map(Value::from).or(number).unwrap_or_else(|| text.into());
    // A comment at the end of the line is part of the old value's decor.
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
    Some(())
}

/// Removes an option that is written as nested tables, so that saving it under a quoted name does not repeat it.
fn remove_nested(item: &mut Item, name: &str) {
    let Some(table) = item.as_table_like_mut() else { return };
    for (dot, _) in name.match_indices('.') {
        if let Some(nested) = table.get_mut(&name[..dot]) {
            nested.as_table_like_mut().map(|nested| nested.remove(&name[dot + 1..]));
            remove_nested(nested, &name[dot + 1..]);
        }
    }
}

impl Job {
    /// Writes the job, its input and all that was done to it to one file. `tuning` is as it was at the start.
    pub fn save_run(&self, path: &Path, tuning: &Tuning, actions: Vec<LoggedAction>, until: RunPosition) -> Result<()> {
        if self.sql.is_some() {
            return Err(Error::new(
                "Not saved: a saved run cannot hold a SQL job. Save its TTLs to a job file instead.",
            ));
        }
        let sources = self.sources.iter().map(|source| source.copies()).collect::<Result<_>>()?;
        let has_normalizations = self.operators.len() > self.listed_operators();
        SavedRun { text: self.render_whole(tuning)?, actions, until, sources, has_normalizations }.write(path)
    }

    /// The job file's text with the flags and these settings in it.
    pub fn render(&self, tuning: &Tuning) -> Result<String> {
        let text = self.target.text()?;
        let (tree, patches) = self.target.parse_with_patches(&text)?;
        let text = if text.is_empty() { format!("version = {FORMAT_VERSION}\n") } else { text };
        let mut document: DocumentMut = text.parse().map_err(Error::new)?;
        self.list_tapped_operators(&mut document);
        let mut edits: Vec<(Vec<Step>, String)> = patches.into_iter().map(|patch| (patch.path, patch.text)).collect();
        let key = |name: &str| Step::Key(name.into());
        for tunable in Tunable::changed(&self.file_tuning, tuning) {
            let path = match tunable {
                Tunable::State(state, field) => {
                    let state = &self.states[state];
                    let mut path = match self.operators[state.operator].output.source {
                        Some(source) => vec![key("source"), Step::Nth(source), key(NORMALIZE)],
                        None => {
                            let position = Step::Nth(self.positions[state.operator]);
                            vec![key("operator"), position, key("state"), key(&state.spec.name)]
                        }
                    };
                    path.push(key(field.name));
                    path
                }
                Tunable::Backend(field) => vec![key("backend"), key(field.name)],
                Tunable::Option(field) => {
                    if tree.get("backend").and_then(|backend| backend.get("options")).is_some() {
                        let options = [key("backend"), key("options")]
                            .iter()
                            .try_fold(document.as_item_mut(), |item, step| child(item, step, None));
                        if let Some(options) = options {
                            remove_nested(options, field.name);
                        }
                    }
                    vec![key("backend"), key("options"), key(field.name)]
                }
            };
            edits.push((path, tunable.get(tuning)));
        }
        for (path, text) in edits {
            put(&mut document, &path, &text)
                .ok_or_else(|| Error::new("the job file has changed shape since it was read; nothing was saved"))?;
        }
        let rendered = document.to_string();
        Ok(if text.contains("\r\n") { rendered.replace("\r\n", "\n").replace('\n', "\r\n") } else { rendered })
    }

    /// Adds a table for each of a call log's operators that has none, so that its settings have a place.
    fn list_tapped_operators(&self, document: &mut DocumentMut) {
        let listed = self.file.operator.items().len();
        let unlisted = self.operators.iter().zip(&self.positions).filter(|(_, position)| **position >= listed);
        for (operator, _) in unlisted {
            let tables = document.entry("operator").or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
            if let Some(tables) = tables.as_array_of_tables_mut() {
                tables.push(Table::from_iter([("uid", operator.uid.as_str())]));
            }
        }
    }

    /// Like [`render`](Self::render), with the text of each script in place of its file name.
    pub(super) fn render_whole(&self, tuning: &Tuning) -> Result<String> {
        let mut document: DocumentMut = self.render(tuning)?.parse().map_err(Error::new)?;
        for (operator, position) in self.operators.iter().zip(&self.positions) {
            let Some(path) = &operator.declared.script_file else { continue };
            let script = read_text(path).map_err(|error| Error::new(cannot_open(path, &error)))?;
            let steps = [Step::Key("operator".into()), Step::Nth(*position)];
            let table = steps.iter().try_fold(document.as_item_mut(), |item, step| child(item, step, None));
            if let Some(table) = table.and_then(Item::as_table_like_mut) {
                table.remove("file");
                table.insert("script", toml_edit::value(script));
            }
        }
        Ok(document.to_string())
    }

    /// A name in the current folder that no file has.
    pub fn fresh_path(&self, extension: &str) -> PathBuf {
        let stem = self.target.stem();
        let names = (1..10_000).map(|number| {
            if number == 1 { format!("{stem}.{extension}") } else { format!("{stem}-{number}.{extension}") }
        });
        names.map(PathBuf::from).find(|path| !path.exists()).unwrap_or_default()
    }

    /// Saves to the job's own file, or else to a new one in the current folder. Returns the target
    /// that reads it, with no flags, since they are in it now.
    pub fn save(&self, tuning: &Tuning) -> Result<Target> {
        let path = self.target.file().map_or_else(|| self.fresh_path("toml"), PathBuf::from);
        let text = self.render(tuning)?;
        replace_file(&path, |file| file.write_all(text.as_bytes()))?;
        Ok(Target {
            origin: Origin::File(path),
            source_flags: Vec::new(),
            live_flags: Vec::new(),
            operator_flags: Vec::new(),
            job_flags: Vec::new(),
            table_flags: Vec::new(),
            variable_flags: Vec::new(),
            tuning_flags: Vec::new(),
            ..self.target.clone()
        })
    }
}
