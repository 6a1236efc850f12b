use std::{cell::RefCell, fmt::Display, str::FromStr};

use super::{Data, Node};
use crate::{
    Error, Result,
    units::{Named, nearest_hint, same_name},
};

/// One table of a job file. It notes which keys are asked for, and so can name the one that a
/// misspelt key was meant to be.
pub(crate) struct Section<'a> {
    node: &'a Node,
    asked: RefCell<Vec<String>>,
    /// The keys that lead to it.
    path: Vec<String>,
}

/// A key that was looked for: the keys that lead to it, then its own, and the Rust type that it was read as.
pub(crate) type Asked = (Vec<String>, &'static str);

thread_local!(static SURVEY: RefCell<Option<Vec<Asked>>> = const { RefCell::new(None) });

/// Every key that some work looks for, whether or not it is there.
pub(crate) fn survey(work: impl FnOnce()) -> Vec<Asked> {
    SURVEY.set(Some(Vec::new()));
    work();
    SURVEY.take().unwrap_or_default()
}

impl Node {
    pub fn text(&self) -> Result<&str> {
        match &self.data {
            Data::Text(text) => Ok(text),
            _ => Err(self.error("expected a single value here, not a list or table")),
        }
    }

    pub fn parsed<T: FromStr<Err: Display>>(&self, key: &str) -> Result<T> {
        let text = self.text()?;
        text.parse().map_err(|error: T::Err| {
            // The standard library's messages for numbers do not quote the text.
            let error = error.to_string();
            let message = if error.contains(text.trim()) && !text.trim().is_empty() {
                error
            } else {
                format!("\"{text}\" does not fit here ({error})")
            };
            self.error(format!("{key}: {message}"))
        })
    }
}

impl<'a> Section<'a> {
    pub fn of(node: &'a Node) -> Result<Self> {
        let section = Self { node, asked: RefCell::default(), path: Vec::new() };
        if !matches!(node.data, Data::Table(_)) {
            return Err(node.error("expected a table here, such as { name = \"value\" }"));
        }
        let mut seen = std::collections::HashMap::new();
        for (name, node) in section.entries() {
            if let Some(first) = seen.insert(name.to_lowercase().replace(['-', '_', ' '], ""), name) {
                return Err(node.error(format!("\"{name}\" repeats \"{first}\"; keep one")));
            }
        }
        Ok(section)
    }

    pub fn table(&self) -> &'a Node {
        self.node
    }

    pub fn entries(&self) -> &'a [(String, Node)] {
        if let Data::Table(entries) = &self.node.data { entries } else { &[] }
    }

    pub fn node(&self, key: &str) -> Option<&'a Node> {
        self.typed(key, "")
    }

    fn path_to(&self, key: &str) -> Vec<String> {
        [&self.path[..], &[key.into()]].concat()
    }

    fn within(&self, key: &str, node: &'a Node) -> Result<Self> {
        Ok(Self { path: self.path_to(key), ..Self::of(node)? })
    }

    fn typed(&self, key: &str, type_name: &'static str) -> Option<&'a Node> {
        SURVEY.with_borrow_mut(|survey| survey.iter_mut().for_each(|asked| asked.push((self.path_to(key), type_name))));
        self.asked.borrow_mut().push(key.to_owned());
        self.node.get(key)
    }

    pub fn get<T: FromStr<Err: Display>>(&self, key: &str) -> Result<Option<T>> {
        self.typed(key, std::any::type_name::<T>()).map(|node| node.parsed(key)).transpose()
    }

    /// `example` shows the user what to add.
    pub fn require<T: FromStr<Err: Display>>(&self, key: &str, example: &str) -> Result<T> {
        self.get(key)?.ok_or_else(|| self.missing(key, example))
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.typed(key, "bool")
            .map(|node| bool::from_name(node.text()?).map_err(|error| node.error(format!("{key}: {error}"))))
            .transpose()
    }

    /// A list, or one text with commas.
    pub fn names(&self, key: &str) -> Result<Vec<String>> {
        match self.typed(key, "names") {
            Some(Node { data: Data::Text(text), .. }) => {
                Ok(text.split(',').map(|name| name.trim().to_owned()).collect())
            }
            Some(node) => node.items().iter().map(|item| item.text().map(str::to_owned)).collect(),
            None => Ok(Vec::new()),
        }
    }

    pub fn section(&self, key: &str) -> Result<Option<Self>> {
        self.typed(key, "table").map(|node| self.within(key, node)).transpose()
    }

    /// Each `[[key]]`. A single `[key]` counts as one.
    pub fn sections(&self, key: &str) -> Result<Vec<Self>> {
        self.typed(key, "tables").into_iter().flat_map(Node::items).map(|node| self.within(key, node)).collect()
    }

    /// An error at a key, or at this table if it lacks the key.
    pub fn error(&self, key: &str, message: impl Display) -> Error {
        self.node.get(key).unwrap_or(self.node).error(message)
    }

    pub fn missing(&self, key: &str, example: &str) -> Error {
        self.misspelling_of(key)
            .unwrap_or_else(|| self.node.error(format!("\"{key}\" is missing; add a line such as {key} = {example}")))
    }

    /// The error for a key that was surely meant to be this one.
    pub fn misspelling_of(&self, key: &str) -> Option<Error> {
        let (name, node) = self
            .unasked()
            .into_iter()
            .find(|(name, _)| strsim::damerau_levenshtein(&name.to_lowercase(), key) <= key.len() / 3)?;
        Some(node.error(format!("unknown setting \"{name}\"; did you mean \"{key}\"?")))
    }

    fn unasked(&self) -> Vec<&'a (String, Node)> {
        let asked = self.asked.borrow();
        self.entries().iter().filter(|(name, _)| !asked.iter().any(|key| same_name(key, name))).collect()
    }

    /// Fails on a key that nothing has asked for.
    pub fn finish(&self) -> Result<()> {
        let Some((name, node)) = self.unasked().first().copied() else { return Ok(()) };
        let mut asked = self.asked.borrow().clone();
        asked.sort();
        asked.dedup();
        Err(node.error(format!("unknown setting \"{name}\"; {}", nearest_hint(name, asked))))
    }
}
