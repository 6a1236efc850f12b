//! `/*+ STATE_TTL('o' = '1d') */`, which Flink takes right after a `SELECT`.

use std::collections::HashMap;

use sqlparser::tokenizer::{Location, Token};

use super::{
    ddl::ttl_option,
    statements::{HintComment, Statement, Tokens, group, is, items, outermost, text_of},
};
use crate::units::with_unit;
use crate::{
    flink::import::{duration::is_refused, taken::SqlTtl},
    units::Span,
};

/// The `STATE_TTL` hints of one `SELECT`.
#[derive(Clone, Default)]
pub(super) struct Hint {
    pub line: usize,
    /// Each input's name and TTL. The first that fits an input counts.
    pub entries: Vec<(String, SqlTtl)>,
    /// Whether Flink refuses the statement for the way that the hint is written.
    pub is_refused: bool,
}

/// As in Flink, two names match if one ends with all the dotted parts of the other.
pub(super) fn names_match(a: &str, b: &str) -> bool {
    a.rsplit('.').zip(b.rsplit('.')).all(|(a, b)| a == b)
}

pub(super) const MULTI_JOIN_DOUBT: &str =
    "only Flink's planner can tell which joins become one, with no state for the rows between them";
const FORM: &str = "write it as STATE_TTL('table' = '1d', …)";

impl Hint {
    /// Adds one hint of a comment. Fails with advice if Flink refuses it.
    fn add(&mut self, hint: &Tokens, notes: &mut Vec<(usize, String)>) -> Result<(), String> {
        if !is_about_ttl(hint) {
            return Ok(());
        }
        let Some((pairs, [])) =
            hint.split_first().filter(|(name, _)| is(name, "STATE_TTL")).and_then(|(_, rest)| group(rest))
        else {
            return Err(FORM.into());
        };
        // Within one hint, the last of two equal names counts.
        for pair in items(pairs).into_iter().rev() {
            let [name, equals, value] = pair else { return Err(FORM.into()) };
            let (Token::Eq, Token::SingleQuotedString(value)) = (&equals.token, &value.token) else {
                return Err(FORM.into());
            };
            let name = text_of(name);
            let ttl = match with_unit(value).parse::<Span>() {
                Ok(_) if is_refused(value) => {
                    return Err(format!("the TTL of '{name}' must be one whole number and one unit, such as '90 min'"));
                }
                Ok(ttl) => SqlTtl::of(ttl),
                Err(_) => {
                    notes.push((self.line, format!("the hint's TTL for '{name}' is not a duration")));
                    SqlTtl::Unresolved
                }
            };
            self.entries.push((name, ttl));
        }
        Ok(())
    }
}

/// Whether a hint's name is `STATE_TTL`, or is meant to be.
pub(super) fn is_about_ttl(tokens: &Tokens) -> bool {
    outermost(tokens).any(|(_, token)| text_of(token).to_uppercase().contains("TTL"))
}

/// The hints of a statement, by where their `SELECT` starts. Those that Flink would not take get a note.
pub(super) fn read(statement: &Statement, notes: &mut Vec<(usize, String)>) -> HashMap<Location, Hint> {
    let mut hints = HashMap::new();
    for HintComment { line, tokens, select } in &statement.hints {
        let mut say = |text: &str| notes.push((*line, text.into()));
        if tokens.iter().any(|token| is(token, "MULTI_JOIN")) {
            say(&format!("with MULTI_JOIN, {MULTI_JOIN_DOUBT}"));
        }
        if ttl_option(tokens).is_some() {
            say("a TTL does nothing as a table option; the form that works is a STATE_TTL hint after SELECT");
        }
        match select {
            _ if !is_about_ttl(tokens) => {}
            None => say(
                "STATE_TTL must stand right after SELECT: after a table it does nothing, and elsewhere Flink refuses it",
            ),
            Some(select) => {
                let mut hint = Hint { line: *line, ..Hint::default() };
                let outcome = if hints.contains_key(select) {
                    Err("put all of a SELECT's hints in one comment".into())
                } else {
                    items(tokens).into_iter().try_for_each(|each| hint.add(each, notes))
                };
                if let Err(advice) = outcome {
                    notes.push((*line, format!("Flink refuses this hint, and with it the statement: {advice}")));
                    hint = Hint { line: *line, entries: Vec::new(), is_refused: true };
                }
                hints.insert(*select, hint);
            }
        }
    }
    hints
}
