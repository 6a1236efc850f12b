//! The places in a script where a `STATE_TTL` hint might go, and writing hints there. The planner says what each reaches.

use std::{collections::BTreeMap, ops::Range, sync::LazyLock};

use regex::Regex;

use super::tokens::{Kind, Token, pattern};

static STATE_TTL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)STATE_TTL\s*\((?<options>[^)]*)\)"));
static OPTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"['`]?(?<name>[^'`=,\s]+)['`]?\s*=\s*'(?<ttl>[^']*)'"));

/// A text, and the part of the script that it replaces.
pub(super) type Edit = (Range<usize>, String);

/// A `SELECT` that joins or aggregates.
pub(super) struct Select {
    /// Its hint comment, or the empty range after the keyword.
    hint: Range<usize>,
    /// What its inputs go by in a hint.
    pub inputs: Vec<String>,
}

/// The name that a hint knows one item of a `FROM` by: its alias, or else its table's.
fn input_name(item: &[Token], depth: usize) -> Option<String> {
    let own = item.iter().filter(|token| token.depth == depth).take_while(|token| !token.is("ON USING"));
    let own: Vec<&Token> =
        own.filter(|token| token.is_name() && !token.is("LEFT RIGHT FULL INNER OUTER CROSS NATURAL")).collect();
    own.last().filter(|_| !own.iter().any(|token| token.is("LATERAL UNNEST SYSTEM_TIME"))).map(|token| token.value())
}

pub(super) fn selects(tokens: &[Token]) -> Vec<Select> {
    let select = |(at, keyword): (usize, &Token)| {
        let depth = keyword.depth;
        let is_own = |token: &Token, words: &str| token.depth == depth && token.is(words);
        let body =
            tokens[at + 1..].split(|token| token.depth < depth || is_own(token, "; UNION EXCEPT INTERSECT")).next()?;
        // `IS DISTINCT FROM` is a comparison.
        let from = body.windows(2).position(|pair| is_own(&pair[1], "FROM") && !pair[0].is("DISTINCT"))? + 2;
        let items =
            body[from..].split(|token| is_own(token, "WHERE GROUP HAVING ORDER LIMIT WINDOW QUALIFY")).next()?;
        let items: Vec<&[Token]> = items.split(|token| is_own(token, ", JOIN")).collect();
        let aggregates = body.iter().any(|token| is_own(token, "GROUP DISTINCT COUNT SUM MIN MAX AVG"));
        let hint = body.first().filter(|token| token.kind == Kind::Hint).map(|token| token.range.clone());
        (items.len() > 1 || aggregates).then(|| Select {
            hint: hint.unwrap_or(keyword.range.end..keyword.range.end),
            inputs: items.iter().filter_map(|item| input_name(item, depth)).collect(),
        })
    };
    tokens.iter().enumerate().filter(|(_, token)| token.is("SELECT")).filter_map(select).collect()
}

impl Select {
    /// Gives these inputs these TTLs, and keeps whatever else its hints say.
    pub fn edit(&self, sql: &str, ttls: &BTreeMap<&str, String>) -> Edit {
        let old = &sql[self.hint.clone()];
        let written = STATE_TTL.captures(old).and_then(|found| found.name("options"));
        let written = OPTION.captures_iter(written.map_or("", |options| options.as_str()));
        let mut options: Vec<(String, String)> =
            written.map(|found| (found["name"].into(), found["ttl"].into())).collect();
        for input in self.inputs.iter().filter(|input| ttls.contains_key(input.as_str())) {
            match options.iter_mut().find(|(name, _)| name == input) {
                Some((_, ttl)) => ttl.clone_from(&ttls[input.as_str()]),
                None => options.push((input.clone(), ttls[input.as_str()].clone())),
            }
        }
        let options: Vec<String> =
            options.iter().map(|(name, ttl)| format!("'{}' = '{ttl}'", name.replace('\'', "''"))).collect();
        let own = format!("STATE_TTL({})", options.join(", "));
        let text = match STATE_TTL.find(old) {
            _ if old.is_empty() => format!(" /*+ {own} */"),
            Some(found) => format!("{}{own}{}", &old[..found.start()], &old[found.end()..]),
            None => format!("/*+ {own},{}", &old["/*+".len()..]),
        };
        (self.hint.clone(), text)
    }
}

pub(super) fn edited(sql: &str, mut edits: Vec<Edit>) -> String {
    let mut text = sql.to_owned();
    edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    edits.into_iter().for_each(|(range, new)| text.replace_range(range, &new));
    text
}
