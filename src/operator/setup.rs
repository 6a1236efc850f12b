//! What an operator is built with.

use std::{collections::HashSet, fmt::Display, path::Path, str::FromStr};

use serde::de::DeserializeOwned;

use super::{
    Column, Counter, Input, StateDeclaration, Stream, Streams,
    declared::{Declared, DeclaredState, Port},
    settings::{InputSettings, KeySettings},
};
use crate::{
    Error, Result,
    model::Cause,
    settings::{Names, Place, Section, Setting},
    source::{RequiredFields, Schema},
    state::{Scope, State, StateDescriptor},
    units::nearest_hint,
};

/// What an operator is built with: its settings, its inputs' columns, and a place to declare state.
pub struct Setup<'a> {
    section: &'a Section<'a>,
    streams: &'a mut Streams,
    /// Each `[operator.state.NAME]`.
    pub(super) listed_states: &'a [(&'a str, &'a StateDeclaration)],
    /// Paths are relative to this.
    pub(super) folder: &'a Path,
    pub(super) declared: Declared,
}

impl Setup<'_> {
    /// A setting of this operator's table, if it is there.
    pub fn setting<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        self.section.get(name)
    }

    /// An error that points at a setting.
    pub fn error(&self, setting: &str, message: impl Display) -> Error {
        self.section.error(setting, message)
    }

    /// Reads the source or operator that a setting names, keyed by `SETTING_key` or else by `key`.
    /// The first input's setting is usually `source`, which a job with one source can leave out.
    pub fn input(&mut self, setting: &str) -> Result<Input> {
        let stream = self.stream(&self.section.setting(setting)?)?;
        let own_key = format!("{setting}_key");
        let key = if setting != "source" && self.section.node(&own_key).is_some() { &own_key } else { "key" };
        let keying = KeySettings { key: self.section.setting(key)?, bucket: self.section.setting("bucket")? };
        self.add_keyed_port(stream, &keying.key, &keying)
    }

    /// Whether an input is a changelog, whose events can be retractions: see
    /// [`Change::is_retraction`](super::Change::is_retraction). If any input is, the operator's results count as a
    /// changelog too.
    pub fn has_retractions(&self, input: Input) -> bool {
        self.declared.ports[input.0].stream.has_retractions
    }

    /// Declares that this operator's results can retract earlier ones even if its inputs are insert-only, as a running
    /// total's do. Operators downstream then expect a changelog.
    ///
    /// Emit an update as [`UpdateBefore`](super::Change::UpdateBefore) with the old fields, then
    /// [`UpdateAfter`](super::Change::UpdateAfter) with the new. As in Flink, the first is left out where nothing
    /// needs it.
    pub fn emits_retractions(&mut self) {
        self.declared.emits_retractions = true;
    }

    /// The columns that a setting names. None, if it is not there.
    pub fn columns(&mut self, input: Input, setting: &str) -> Result<Vec<Column>> {
        self.named_columns(input, &self.section.setting(setting)?)
    }

    /// The column that a setting must name. A row with no number in it is skipped and counted.
    pub fn number_column(&mut self, input: Input, setting: &str) -> Result<Column> {
        self.named_number_column(input, &self.section.setting(setting)?)
    }

    /// Declares a state. Its TTL comes from the job file, where it can be tuned, not from the descriptor.
    pub fn state<S: State>(&mut self, descriptor: StateDescriptor<S>) -> S {
        self.declared.states.push(DeclaredState {
            spec: descriptor.spec.clone(),
            takes_ttl: true,
            is_unused: false,
            sql: None,
        });
        descriptor.into_handle(self.declared.states.len() - 1)
    }

    /// Declares a count, which is reported under this name.
    pub fn counter(&mut self, name: &str) -> Counter {
        self.declared.counters.push(name.into());
        Counter(self.declared.counters.len() - 1)
    }

    /// Names the fields of this operator's results.
    pub fn result_columns<S: Into<String>>(&mut self, names: impl IntoIterator<Item = S>) {
        let (mut columns, mut taken) = (Vec::new(), HashSet::new());
        for name in names {
            let mut name = name.into();
            while !taken.insert(name.clone()) {
                name.push('2');
            }
            columns.push(name);
        }
        // A column keeps the paths that it went by in its source.
        let mut inputs = self.declared.ports.iter().map(|port| &self.streams.schemas[port.stream.schema]);
        let with_aliases = inputs.find(|schema| !schema.aliases.is_empty()).cloned();
        let Schema { aliases, row_path, .. } = with_aliases.unwrap_or_default();
        self.declared.output =
            Some(self.streams.add_schema(Schema { aliases, row_path, ..Schema::complete("", columns) }));
    }
}

/// The same for built-in operators, whose settings are typed.
impl<'a> Setup<'a> {
    pub(super) fn new(
        section: &'a Section<'a>,
        listed_states: &'a [(&'a str, &'a StateDeclaration)],
        folder: &'a Path,
        streams: &'a mut Streams,
    ) -> Self {
        Self { section, streams, listed_states, folder, declared: Declared::default() }
    }

    /// All the settings that belong to the operator's type. Any other key is an error.
    pub(super) fn settings<T: DeserializeOwned>(&self) -> Result<T> {
        self.section.read_rest()
    }

    pub(super) fn main_input(&mut self, settings: &InputSettings) -> Result<Input> {
        self.keyed_input(&settings.source, &settings.keying.key, &settings.keying)
    }

    /// An input that is keyed by `own_key` if that is given, and else by the operator's key.
    pub(super) fn keyed_input(
        &mut self,
        name: &Setting<String>,
        own_key: &Setting<Names>,
        keying: &KeySettings,
    ) -> Result<Input> {
        let stream = self.stream(name)?;
        self.add_keyed_port(stream, if own_key.is_given() { own_key } else { &keying.key }, keying)
    }

    /// An input of which every subtask gets every row. `place` is where it is named.
    pub(super) fn broadcast_input(&mut self, name: &str, place: &Place) -> Result<Input> {
        let stream = self.find_stream(name, place)?;
        Ok(self.add_port(stream, true))
    }

    fn stream(&mut self, name: &Setting<String>) -> Result<Stream> {
        if let Some(text) = name.text() {
            return self.find_stream(text, name.place());
        }
        match self.streams.sources().collect::<Vec<_>>()[..] {
            [only] if name.key() == "source" => Ok(only.clone()),
            ref sources => {
                let example = format!("\"{}\"", sources[0].name);
                Err(self.section.misspelling_of(name.key()).unwrap_or_else(|| name.missing(&example)))
            }
        }
    }

    fn find_stream(&mut self, name: &str, place: &Place) -> Result<Stream> {
        let Streams { ready, pending, awaited, .. } = &mut *self.streams;
        *awaited = pending.iter().find(|uid| *uid == name).cloned();
        ready.iter().find(|stream| stream.name == name).cloned().ok_or_else(|| {
            let known = ready.iter().map(|stream| &stream.name).chain(&*pending);
            Error::at(place, format!("there is no source or operator \"{name}\"; {}", nearest_hint(name, known)))
        })
    }

    fn add_port(&mut self, stream: Stream, is_broadcast: bool) -> Input {
        self.declared.ports.push(Port { stream, required: RequiredFields::default(), bucket: None, is_broadcast });
        Input(self.declared.ports.len() - 1)
    }

    fn add_keyed_port(&mut self, stream: Stream, key: &Setting<Names>, keying: &KeySettings) -> Result<Input> {
        let input = self.add_port(stream, false);
        let mut columns = self.named_columns(input, key)?;
        if columns.is_empty() {
            columns.push(self.guess_key(input)?);
        }
        let port = &mut self.declared.ports[input.0];
        port.required.key = columns;
        port.bucket = keying.bucket.span();
        let fields = port.key_fields();
        if fields > 16 || self.declared.ports.iter().any(|other| !other.is_broadcast && other.key_fields() != fields) {
            return Err(key.error("each input's key must have the same number of columns, and at most 16"));
        }
        Ok(input)
    }

    fn guess_key(&mut self, input: Input) -> Result<Column> {
        let section = self.section;
        if let Some(error) = section.misspelling_of("key") {
            return Err(error);
        }
        let schema = self.schema(input);
        let Some(likely) = schema.likely_key else {
            let names = schema.columns.iter().take(20).cloned().collect::<Vec<_>>().join(", ");
            let label = &schema.label;
            let question =
                format!("which column of {label} is the key? Name it with --key, or `key` in a job file: {names}");
            return Err(section.error("key", question));
        };
        Ok(schema.slot_of(likely))
    }

    pub(super) fn schema(&mut self, input: Input) -> &mut Schema {
        &mut self.streams.schemas[self.declared.ports[input.0].stream.schema]
    }

    pub(super) fn named_columns(&mut self, input: Input, setting: &Setting<Names>) -> Result<Vec<Column>> {
        self.schema(input).named_columns(setting)
    }

    /// The columns that a setting names, or else the whole row.
    pub(super) fn named_columns_or_all(&mut self, input: Input, setting: &Setting<Names>) -> Result<Vec<Column>> {
        let columns = self.named_columns(input, setting)?;
        Ok(if columns.is_empty() { self.schema(input).all() } else { columns })
    }

    pub(super) fn named_column(&mut self, input: Input, setting: &Setting<Names>) -> Result<Option<Column>> {
        match self.named_columns(input, setting)?.as_slice() {
            [_, _, ..] => Err(setting.error(format!("{} takes one column", setting.key()))),
            columns => Ok(columns.first().copied()),
        }
    }

    pub(super) fn named_number_column(&mut self, input: Input, setting: &Setting<Names>) -> Result<Column> {
        let column = self.named_column(input, setting)?.ok_or_else(|| self.missing_column(setting))?;
        self.schema(input).slots[column.0].is_number = true;
        self.declared.ports[input.0].required.numbers.push(column);
        Ok(column)
    }

    pub(super) fn missing_column(&self, setting: &Setting<Names>) -> Error {
        let key = setting.key();
        let flag = if key == "value" { "--value, or " } else { "" };
        let message = format!("this operator needs a column: name it with {flag}`{key}` in a job file");
        self.section.misspelling_of(key).unwrap_or_else(|| setting.error(message))
    }

    pub(super) fn column_names(&mut self, input: Input, columns: &[Column]) -> Vec<String> {
        columns.iter().map(|column| self.schema(input).name(*column).to_owned()).collect()
    }

    /// Declares a state and adjusts how it is kept.
    pub(super) fn state_with<S: State>(
        &mut self,
        descriptor: StateDescriptor<S>,
        adjust: impl FnOnce(&mut DeclaredState),
    ) -> S {
        let handle = self.state(descriptor);
        if let Some(state) = self.declared.states.last_mut() {
            adjust(state);
            state.takes_ttl &= state.spec.scope == Scope::Keyed;
        }
        handle
    }

    /// Results are the first input's key, then these fields.
    pub(super) fn keyed_results<S: Into<String>>(&mut self, names: impl IntoIterator<Item = S>, cause: Cause) {
        let port = &self.declared.ports[0];
        let (key, bucket) = (port.required.key.clone(), port.bucket.map(|_| "window_start".to_owned()));
        let key = self.column_names(Input(0), &key).into_iter().chain(bucket);
        self.result_columns(key.chain(names.into_iter().map(Into::into)));
        self.declared.cause = Some(cause);
    }

    /// Results are whole rows of this input. Returns their columns there.
    pub(super) fn whole_row_results(&mut self, input: Input) -> Vec<Column> {
        let columns = self.schema(input).all();
        let names = self.column_names(input, &columns);
        self.result_columns(names);
        columns
    }

    /// Each key has one result at a time, which is these columns of the first input.
    pub(super) fn one_result_per_key(&mut self, columns: &[Column]) {
        let port = &self.declared.ports[0];
        let in_results = |key: &Column| columns.iter().position(|column| column == key).map(Column);
        let unique_key: Option<Vec<Column>> = port.required.key.iter().map(in_results).collect();
        self.declared.result_properties.unique_key = unique_key.filter(|_| port.bucket.is_none()).unwrap_or_default();
    }

    /// Results are those of a `GROUP BY`: the first input's key, then one aggregate. Returns the column of that.
    pub(super) fn grouped_results(&mut self, name: &str, cause: Cause) -> Column {
        self.keyed_results([name], cause);
        self.emits_retractions();
        let key_fields = self.declared.ports[0].key_fields();
        self.declared.result_properties.unique_key = (0..key_fields).map(Column).collect();
        Column(key_fields)
    }

    /// Results are the left side's columns, then the right's. A name that both have is prefixed, on the right, with the
    /// name of its stream.
    pub(super) fn joined_results(&mut self, left: (Input, &[Column]), right: (Input, &[Column])) {
        let [left_names, right_names] = [left, right].map(|(input, columns)| self.column_names(input, columns));
        let (right_input, _) = right;
        let stream = &self.declared.ports[right_input.0].stream.name;
        let taken: HashSet<&String> = left_names.iter().collect();
        let right_names: Vec<String> = right_names
            .into_iter()
            .map(|name| if taken.contains(&name) { format!("{stream}.{name}") } else { name })
            .collect();
        self.result_columns(left_names.into_iter().chain(right_names));
        self.declared.cause = Some(Cause::MatchMissed);
    }
}
