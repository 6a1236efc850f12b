use std::{fmt, ops::Range, sync::Arc};

use toml_edit::{Document, Item, TableLike, Value};

use crate::{Error, Result, units::same_name};

/// A file and line, or a flag.
#[derive(Debug, Clone)]
pub(crate) struct Place {
    origin: Arc<str>,
    line: Option<usize>,
}

impl Place {
    pub fn named(origin: &str) -> Self {
        Self { origin: origin.into(), line: None }
    }

    /// The place so many lines further down.
    pub fn below(&self, lines: usize) -> Self {
        Self { origin: self.origin.clone(), line: Some(self.line.unwrap_or(1) + lines) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.origin),
            None => f.write_str(&self.origin),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Data {
    /// A string, number or boolean, as written: whoever reads it knows its type.
    Text(String),
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
}

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub data: Data,
    pub place: Place,
}

/// Moving a setting to another line does not change it.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.data == other.data
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Step {
    Key(String),
    /// One table of an array such as `[[source]]`.
    Nth(usize),
}

/// A value to put into a job file, or over it.
#[derive(Debug, Clone)]
pub(crate) struct Patch {
    pub path: Vec<Step>,
    pub text: String,
    pub place: Place,
}

struct Converter<'a> {
    text: &'a str,
    origin: Arc<str>,
    line_ends: Vec<usize>,
}

impl Converter<'_> {
    fn place(&self, span: Option<Range<usize>>) -> Place {
        let line = span.map(|span| self.line_ends.partition_point(|end| *end < span.start) + 1);
        Place { origin: self.origin.clone(), line }
    }

    fn table(&self, table: &dyn TableLike, span: Option<Range<usize>>) -> Node {
        let entries = table
            .iter()
            .map(|(name, item)| (name.to_owned(), self.item(item, table.key(name).and_then(|key| key.span()))));
        Node { data: Data::Table(entries.collect()), place: self.place(span) }
    }

    fn item(&self, item: &Item, key: Option<Range<usize>>) -> Node {
        match item {
            Item::Value(value) => self.value(value),
            Item::Table(table) => self.table(table, key),
            Item::ArrayOfTables(tables) => Node {
                data: Data::List(tables.iter().map(|table| self.table(table, table.span())).collect()),
                place: self.place(key),
            },
            Item::None => Node { data: Data::List(Vec::new()), place: self.place(key) },
        }
    }

    fn value(&self, value: &Value) -> Node {
        let written = value.span().and_then(|span| self.text.get(span)).unwrap_or_default();
        let data = match value {
            Value::InlineTable(table) => return self.table(table, value.span()),
            Value::Array(values) => Data::List(values.iter().map(|value| self.value(value)).collect()),
            Value::String(text) => Data::Text(text.value().clone()),
            // As written, so that `flink = 1.20` is not read as 1.2.
            _ => Data::Text(written.replace('_', "")),
        };
        // TOML drops the line break that follows the quotes of a long string.
        let starts_below = written.get(3..).is_some_and(|rest| value.is_str() && rest.starts_with(['\r', '\n']));
        let place = self.place(value.span());
        Node { data, place: if starts_below { place.below(1) } else { place } }
    }
}

impl Node {
    pub fn parse(origin: &str, text: &str) -> Result<Self> {
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        let converter = Converter { text, origin: origin.into(), line_ends };
        let document = Document::parse(text).map_err(|error| {
            let found = error
                .span()
                .and_then(|span| text[..span.start].lines().count().checked_sub(1))
                .and_then(|line| text.lines().nth(line));
            let unquoted = found
                .and_then(|line| line.split_once('='))
                .filter(|(_, value)| !value.contains(['"', '\'', '[', '{']) && !value.trim().is_empty());
            let hint = unquoted
                .filter(|_| !error.message().contains("duplicate"))
                .map(|(key, value)| format!("; text needs quotes: {} = \"{}\"", key.trim(), value.trim()));
            let pasted =
                found.filter(|line| line.contains('\u{a0}')).map(|_| "; the line has a non-breaking space".into());
            Error::at(
                converter.place(error.span()),
                format!("{}{}", error.message().trim().replace('\n', ", "), pasted.or(hint).unwrap_or_default()),
            )
        })?;
        Ok(converter.table(document.as_table(), None))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Data::Table(entries) = &self.data else { return None };
        entries.iter().find(|(name, _)| same_name(name, key)).map(|(_, node)| node)
    }

    /// A list's items. Anything else is a list of one.
    pub fn items(&self) -> &[Self] {
        match &self.data {
            Data::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn error(&self, message: impl fmt::Display) -> Error {
        Error::at(&self.place, message)
    }

    pub fn apply(&mut self, patch: &Patch) {
        let blank = || Self { data: Data::Table(Vec::new()), place: patch.place.clone() };
        let mut node = self;
        for step in &patch.path {
            match (step, &node.data) {
                (Step::Key(_), Data::Table(_)) | (Step::Nth(_), Data::List(_)) => {}
                (Step::Nth(_), _) => node.data = Data::List(vec![node.clone()]),
                (Step::Key(_), _) => *node = blank(),
            }
            node = match (step, &mut node.data) {
                (Step::Key(key), Data::Table(entries)) => {
                    let found = entries.iter().position(|(name, _)| same_name(name, key));
                    let index = found.unwrap_or(entries.len());
                    entries.extend(found.is_none().then(|| (key.clone(), blank())));
                    &mut entries[index].1
                }
                (Step::Nth(index), Data::List(items)) => {
                    items.resize_with(items.len().max(index + 1), blank);
                    &mut items[*index]
                }
                _ => return,
            };
        }
        *node = Self { data: Data::Text(patch.text.clone()), place: patch.place.clone() };
    }
}
