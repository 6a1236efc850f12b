//! `${NAME}` in a script, as a deployment tool would fill it in.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::{Captures, Regex};

use super::tokens::{Kind, Token, pattern};

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{(?<name>[\w.\-]+)(?::-?(?<default>[^}]*))?\}"));
/// The options that decide what a job does here. No other is filled in, as it may be given a secret.
static NEEDED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(connector|(value\.)?format|.*changelog.*|table\..*|state\.backend.*|execution\.(runtime-mode|checkpointing\.(interval|incremental)))$",
    )
});

/// The text with each variable's value: the given one, else the environment's, else its default. The error is the line
/// and name of one that has none.
pub(super) fn filled_in(
    text: &str,
    tokens: &[Token],
    given: &BTreeMap<String, String>,
) -> Result<String, (usize, String)> {
    let (mut filled, mut copied, mut unset) = (String::new(), 0, None);
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.text.contains("${")) {
        let option = match &tokens[..index] {
            [.., name, equals] if name.kind == Kind::Text && equals.is("=") => Some(name.value()),
            _ => None,
        };
        let is_about_tables = token.kind == Kind::Hint && !token.text.to_uppercase().contains("STATE_TTL");
        if is_about_tables || option.is_some_and(|name| !NEEDED.is_match(&name)) {
            continue;
        }
        let value = |found: &Captures| {
            let name = &found["name"];
            let value = given.get(name).cloned().or_else(|| std::env::var(name).ok());
            value.or_else(|| Some(found.name("default")?.as_str().into())).unwrap_or_else(|| {
                unset.get_or_insert((token.line, name.to_owned()));
                String::new()
            })
        };
        filled.push_str(&text[copied..token.range.start]);
        filled.push_str(&VARIABLE.replace_all(token.text, value).replace('\n', " "));
        filled.push_str(&"\n".repeat(token.text.matches('\n').count()));
        copied = token.range.end;
    }
    unset.map_or_else(|| Ok(filled + &text[copied..]), Err)
}
