//! `[[caption]]`: a text that playback pauses to show, with figures of the run filled in.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{JobState, Moment, states::states_named};
use crate::{
    Result,
    model::{Featured, Figure, ShownCaption, Summary},
    settings::{Setting, settings_table},
    units::{nearest_hint, same_name},
};

const VIEWS: [&str; 12] = [
    "plan",
    "reads",
    "states",
    "expiry",
    "storage",
    "checkpoints",
    "results",
    "keys",
    "tune",
    "findings",
    "history",
    "compare",
];
const MEASURES: [&str; 4] = ["entries", "bytes", "stored", "wrong"];

#[derive(Deserialize, JsonSchema)]
pub(super) struct CaptionSettings {
    /// The text. `{expired}` or `{expired:operator/state}` stands for a figure of the run.
    text: Setting<String>,
    /// When it is shown: a duration from the start, or a time. The default is the end.
    at: Setting<Moment>,
    /// Whether it is for the run with the job's `[fix]`.
    fixed: Setting<bool>,
    /// The view that the workbench turns to.
    #[schemars(extend("examples" = VIEWS))]
    view: Setting<String>,
    /// The state that is selected, and that the text's figures are for.
    state: Setting<String>,
    /// What the chart shows. Only Compare has `wrong`.
    #[schemars(extend("examples" = MEASURES))]
    measure: Setting<String>,
}
settings_table!(CaptionSettings);

enum Piece {
    Text(String),
    /// A figure, over the states with these indexes.
    Figure(Figure, Vec<usize>),
}

pub(crate) struct Caption {
    /// `None` is the end of the run.
    pub at: Option<Moment>,
    pub is_of_fixed: bool,
    pieces: Vec<Piece>,
    /// An index into [`VIEWS`].
    view: Option<usize>,
    state: Option<usize>,
    /// An index into [`MEASURES`].
    measure: usize,
}

fn index_among(setting: &Setting<String>, choices: &[&str]) -> Result<Option<usize>> {
    let Some(text) = setting.text() else { return Ok(None) };
    let unknown =
        || setting.error(format!("there is no {} \"{text}\"; {}", setting.key(), nearest_hint(text, choices)));
    choices.iter().position(|choice| same_name(choice, text)).map(Some).ok_or_else(unknown)
}

impl CaptionSettings {
    pub fn resolve(&self, states: &[JobState]) -> Result<Caption> {
        let named = self.state.text().map(|path| states_named(states, path));
        let named = named.transpose().map_err(|error| self.state.error(error))?;
        let default_states = named.clone().unwrap_or_else(|| (0..states.len()).collect());
        Ok(Caption {
            at: self.at.get(),
            is_of_fixed: self.fixed.or(false),
            pieces: self.pieces(states, &default_states)?,
            view: index_among(&self.view, &VIEWS)?,
            state: named.map(|states| states[0]),
            measure: index_among(&self.measure, &MEASURES)?.unwrap_or(0),
        })
    }

    /// Splits the text at its `{figure}`s. One that names no state is over `default_states`.
    fn pieces(&self, states: &[JobState], default_states: &[usize]) -> Result<Vec<Piece>> {
        let text = self.text.require("\"{expired} entries have expired.\"")?;
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut pieces = Vec::new();
        let mut rest = text.as_str();
        while let Some((before, tail)) = rest.split_once('{')
            && let Some((inside, after)) = tail.split_once('}')
        {
            let (name, over) = match inside.split_once(':') {
                Some((name, path)) => (name, states_named(states, path.trim())),
                None => (inside, Ok(default_states.to_vec())),
            };
            let figure = name.parse().and_then(|figure| Ok(Piece::Figure(figure, over?)));
            pieces.push(Piece::Text(before.into()));
            pieces.push(figure.map_err(|error| self.text.error(format!("{{{inside}}}: {error}")))?);
            rest = after;
        }
        pieces.push(Piece::Text(rest.into()));
        Ok(pieces)
    }
}

impl Caption {
    pub fn featured<'a>(&'a self, summary: &'a Summary) -> impl Iterator<Item = Featured> + 'a {
        self.pieces.iter().filter(|_| self.is_of_fixed).filter_map(|piece| match piece {
            Piece::Figure(figure, states) => Some(Featured { figure: *figure, value: figure.read(summary, states)?.0 }),
            Piece::Text(_) => None,
        })
    }

    pub fn shown(&self, summary: &Summary) -> ShownCaption {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Figure(figure, states) => {
                figure.read(summary, states).map_or_else(|| "(not measured)".into(), |(_, text)| text)
            }
        };
        ShownCaption {
            text: self.pieces.iter().map(text).collect(),
            view: self.view.map(|view| VIEWS[view].into()),
            state: self.state,
            measure: self.measure,
        }
    }
}
