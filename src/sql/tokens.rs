//! SQL as tokens: enough to find statements and clauses. Only Flink parses it.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

/// A quote or comment that is not closed matches as `open`.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?s)(?<hint>/\*\+.*?\*/)|(?<comment>(?:--|//)[^\n]*|/\*.*?\*/)|(?<text>'(?:[^']|'')*')|",
        r"(?<quoted>`(?:[^`]|``)*`)|(?<open>['`]|/\*)|(?<word>(?:\$\{[^}\n]*\}|[\w$])+)|\S",
    ))
});

#[expect(clippy::unwrap_used, reason = "each pattern is a constant, which any test of SQL compiles")]
pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Word,
    /// A name in backticks.
    Quoted,
    /// A string literal.
    Text,
    Hint,
    Sign,
}

#[derive(Clone)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub range: Range<usize>,
    pub line: usize,
    /// How many parentheses are open around it.
    pub depth: usize,
}

impl Token<'_> {
    /// Whether it is one of these keywords or signs, which are separated by spaces.
    pub fn is(&self, words: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Sign)
            && words.split(' ').any(|word| word.eq_ignore_ascii_case(self.text))
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Quoted)
    }

    /// Without its quotes.
    pub fn value(&self) -> String {
        match self.kind {
            Kind::Text => self.text[1..self.text.len() - 1].replace("''", "'"),
            Kind::Quoted => self.text[1..self.text.len() - 1].replace("``", "`"),
            _ => self.text.into(),
        }
    }
}

/// All but the comments. The error is the line of a quote or comment that is not closed.
pub(super) fn tokens(sql: &str) -> Result<Vec<Token<'_>>, usize> {
    let (mut all, mut line, mut counted, mut depth) = (Vec::new(), 1, 0, 0usize);
    for found in TOKEN.captures_iter(sql) {
        let whole = found.get_match();
        line += sql[std::mem::replace(&mut counted, whole.start())..whole.start()].matches('\n').count();
        let kinds = [("hint", Kind::Hint), ("text", Kind::Text), ("quoted", Kind::Quoted), ("word", Kind::Word)];
        let kind = kinds.into_iter().find(|(name, _)| found.name(name).is_some()).map_or(Kind::Sign, |(_, kind)| kind);
        if found.name("open").is_some() {
            return Err(line);
        } else if found.name("comment").is_none() {
            depth = depth.saturating_sub(usize::from(whole.as_str() == ")"));
            all.push(Token { kind, text: whole.as_str(), range: whole.range(), line, depth });
            depth += usize::from(whole.as_str() == "(");
        }
    }
    Ok(all)
}

/// Whether the tokens start with these, each given as for [`Token::is`].
pub(super) fn starts_with(tokens: &[Token], words: &[&str]) -> bool {
    tokens.len() >= words.len() && tokens.iter().zip(words).all(|(token, words)| token.is(words))
}

/// The name that these tokens start with, without its catalog and database.
pub(super) fn last_part_of_name(tokens: &[Token]) -> Option<String> {
    let parts = 1 + tokens.iter().skip(1).step_by(2).take_while(|token| token.is(".")).count();
    tokens.get(2 * parts - 2).filter(|token| token.is_name()).map(Token::value)
}
