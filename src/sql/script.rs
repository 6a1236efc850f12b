//! A script as the SQL client takes it, or a compiled plan, turned into the steps that the planner is given.
//!
//! Only statements that declare something or start a job are passed on. None that would open a connection is.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{
    secrets::without_secrets,
    tokens::{Kind, Token, last_part_of_name, starts_with, tokens},
    variables::filled_in,
};
use crate::{
    Error, Result,
    settings::{Place, read_text},
    source::cannot_open,
    units::{Span, parse_flink_duration},
};

pub(crate) const SQL_TTL: &str = "table.exec.state.ttl";
/// The planner is given this as the job-wide TTL, so that its plan shows which states have a hint instead.
pub(super) const JOB_WIDE: Span = Span::millis(987_654_321_987);
const NOT_DETERMINISTIC: &str = "NOW RAND RAND_INTEGER UUID UNIX_TIMESTAMP CURRENT_ROW_TIMESTAMP";
const OF_THE_CLOCK: &str = "CURRENT_TIMESTAMP CURRENT_TIME CURRENT_DATE LOCALTIME LOCALTIMESTAMP";
/// Options that are not followed, each with what the user is told if it is on.
const LEFT_OUT: [(&str, Option<&str>); 8] = [
    (
        "table.exec.source.idle-timeout",
        Some("no source is ever marked idle here, so a quiet one holds the watermark back"),
    ),
    ("table.exec.async-state.enabled", Some("state is read by the synchronous API here")),
    ("table.exec.resource.", None),
    ("table.plan.", None),
    ("table.catalog", None),
    ("table.resources.", None),
    ("table.exec.simplify-operator-name-enabled", None),
    (SQL_TTL, None),
];

#[derive(Clone, Serialize)]
pub(super) struct Statement {
    text: String,
    line: usize,
}

#[derive(Clone, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Step {
    /// All that are in force from here on.
    Options {
        options: BTreeMap<String, String>,
        line: usize,
    },
    /// An empty catalog of this name.
    Catalog(Statement),
    Function {
        text: String,
        line: usize,
        name: String,
        class: String,
    },
    Definition(Statement),
    Job {
        statements: Vec<Statement>,
        line: usize,
    },
    Plan(Statement),
}

/// One job of the script: an `INSERT`, a statement set or a plan.
#[derive(Clone)]
pub(super) struct ScriptJob {
    pub line: usize,
    /// The value of `table.exec.state.ttl` for it, and the line that sets that.
    pub ttl: Span,
    pub ttl_line: Option<usize>,
    pub is_compiled: bool,
}

#[derive(Clone)]
pub(crate) struct Script {
    /// Its first line.
    place: Place,
    folder: PathBuf,
    /// As it was written, but for its secrets.
    pub(super) text: String,
    /// With its variables filled in.
    pub(super) filled: String,
    /// The names of the options whose values were taken out.
    pub(super) secrets: Vec<String>,
    variables: BTreeMap<String, String>,
    pub(super) steps: Vec<Step>,
    pub(super) jobs: Vec<ScriptJob>,
    /// Each option that was set when the last job started.
    pub options: BTreeMap<String, String>,
    pub(super) table_lines: BTreeMap<String, usize>,
    /// Each function that may give another result for the same row, with its first line.
    pub(super) non_deterministic: BTreeMap<String, usize>,
    pub(super) warnings: Vec<String>,
}

/// What carries from one statement to the next.
#[derive(Default)]
struct Session {
    options: BTreeMap<String, String>,
    ttl: (Span, Option<usize>),
    /// The statement set that is open, with its line.
    set: Option<(usize, Vec<Statement>)>,
    /// The statements of each `COMPILE PLAN`, by its file.
    compiled: BTreeMap<String, Vec<Statement>>,
    /// The file that the open statement set is only compiled to.
    compiles_to: Option<String>,
}

impl Script {
    pub fn parse(place: Place, folder: &Path, text: &str, variables: BTreeMap<String, String>) -> Result<Self> {
        let (text, secrets) = without_secrets(text);
        let empty = Self {
            place,
            folder: folder.into(),
            filled: text.clone(),
            text,
            secrets,
            variables,
            steps: Vec::new(),
            jobs: Vec::new(),
            options: BTreeMap::new(),
            table_lines: BTreeMap::new(),
            non_deterministic: BTreeMap::new(),
            warnings: Vec::new(),
        };
        empty.read()
    }

    /// Another script in the same place, with the same variables.
    pub(super) fn with_text(&self, text: &str) -> Result<Self> {
        Self::parse(self.place.clone(), &self.folder, text, self.variables.clone())
    }

    pub(super) fn is_plan(&self) -> bool {
        self.text.trim_start().starts_with('{')
    }

    /// Line 0 is the whole script.
    pub fn place_of(&self, line: usize) -> Place {
        if line == 0 || self.is_plan() { self.place.clone() } else { self.place.below(line - 1) }
    }

    /// Where a table is declared.
    pub fn place_of_table(&self, name: &str) -> Place {
        self.place_of(self.table_lines.get(name).copied().unwrap_or(0))
    }

    fn error(&self, line: usize, message: impl std::fmt::Display) -> Error {
        Error::at(self.place_of(line), message)
    }

    fn warn(&mut self, line: usize, message: impl std::fmt::Display) {
        self.warnings.push(format!("{}: {message}", self.place_of(line)));
    }

    fn read(mut self) -> Result<Self> {
        let mut session = Session::default();
        if self.is_plan() {
            self.add_job(&mut session, 1, Step::Plan(Statement { text: self.text.clone(), line: 1 }));
            return Ok(self);
        }
        let unclosed = |line| self.error(line, "a quote or a comment starts here, and is never closed");
        let filled = filled_in(&self.text, &tokens(&self.text).map_err(unclosed)?, &self.variables).map_err(
            |(line, name)| self.error(line, format!("${{{name}}} has no value; give it with --var {name}=VALUE")),
        )?;
        let all = tokens(&filled).map_err(unclosed)?;
        for statement in all.split(|token| token.is(";")).filter(|statement| !statement.is_empty()) {
            self.statement(&filled, statement, &mut session)?;
        }
        if let Some((line, _)) = session.set {
            return Err(self.error(line, "this statement set has no END"));
        } else if self.jobs.is_empty() {
            return Err(self.error(0, "there is no INSERT, SELECT or statement set here, so there is no job to run"));
        }
        for (at, token) in all.iter().enumerate() {
            let is_called = all.get(at + 1).is_some_and(|next| next.is("("));
            let has_no_argument = all.get(at + 2).is_some_and(|next| next.is(")"));
            let varies = token.is(NOT_DETERMINISTIC) && is_called && (has_no_argument || !token.is("UNIX_TIMESTAMP"));
            if varies || token.is(OF_THE_CLOCK) {
                self.non_deterministic.entry(token.text.to_uppercase()).or_insert(token.line);
            }
        }
        Ok(Self { filled, ..self })
    }

    fn statement(&mut self, sql: &str, tokens: &[Token], session: &mut Session) -> Result<()> {
        let Some(first) = tokens.first() else { return Ok(()) };
        let (line, starts) = (first.line, |words: &[&str]| starts_with(tokens, words));
        let whole = Statement { text: sql[first.range.start..tokens[tokens.len() - 1].range.end].into(), line };
        if starts(&["BEGIN", "STATEMENT", "SET"]) || starts(&["STATEMENT", "SET", "BEGIN"]) {
            session.set = Some((line, Vec::new()));
            return self.statement(sql, &tokens[3..], session);
        } else if starts(&["END"]) {
            let (line, statements) =
                session.set.take().ok_or_else(|| self.error(line, "this END ends no statement set"))?;
            self.start(session, line, statements);
        } else if starts(&["EXECUTE", "PLAN"]) && tokens.len() == 3 {
            self.execute_plan(session, line, &tokens[2].value())?;
        } else if starts(&["EXECUTE"]) {
            return self.statement(sql, &tokens[1..], session);
        } else if let Some(at) = tokens.iter().position(|token| token.is("FOR")).filter(|_| starts(&["COMPILE"])) {
            let file = tokens[..at].iter().find(|token| token.kind == Kind::Text).map(Token::value);
            session.compiles_to = file.filter(|_| !starts(&["COMPILE", "AND"]));
            return self.statement(sql, &tokens[at + 1..], session);
        } else if starts(&["SET RESET"]) {
            self.set(sql, tokens, session)?;
        } else if starts(&["INSERT SELECT WITH ("]) || is_table_as_query(tokens) {
            match &mut session.set {
                Some((_, statements)) => statements.push(whole),
                None => self.start(session, line, vec![whole]),
            }
        } else if starts(&["CREATE", "CATALOG"]) {
            let name = last_part_of_name(after_condition(&tokens[2..])).unwrap_or_default();
            self.warn(line, format!("the catalog {name} is not opened; declare each table that the job reads from it"));
            self.steps.push(Step::Catalog(Statement { text: name, line }));
        } else if starts(&["CREATE ALTER DROP USE"])
            && !tokens.iter().take(3).any(|token| token.is("MODULES MODEL CATALOGS"))
        {
            self.define(sql, tokens, whole)?;
        } else if starts(&["LOAD UNLOAD CALL ANALYZE DELETE UPDATE TRUNCATE CREATE ALTER DROP USE"]) {
            self.warn(line, format!("this {} statement is left out", first.text.to_uppercase()));
        } else if !starts(&["ADD REMOVE SHOW DESCRIBE DESC EXPLAIN HELP CLEAR QUIT EXIT STOP"]) {
            return Err(
                self.error(line, format!("no statement starts with {}; is a ; misplaced before it?", first.text))
            );
        }
        Ok(())
    }

    fn define(&mut self, sql: &str, tokens: &[Token], mut whole: Statement) -> Result<()> {
        let kind =
            tokens.iter().take(5).position(|token| token.is("TABLE FUNCTION")).filter(|_| tokens[0].is("CREATE"));
        let name = kind.and_then(|at| last_part_of_name(after_condition(&tokens[at + 1..])));
        match (kind.map(|at| &tokens[at]), name) {
            (Some(kind), Some(name)) if kind.is("TABLE") => {
                // A plan holds a temporary table by its name alone, and so could not be run by itself.
                if self.table_lines.insert(name, whole.line).is_none() && tokens[1].is("TEMPORARY") {
                    let start = tokens[1].range.start - tokens[0].range.start;
                    whole.text.replace_range(start..start + tokens[1].text.len(), "");
                }
                self.steps.push(Step::Definition(whole));
            }
            (_, Some(name)) => {
                if tokens.windows(2).any(|pair| starts_with(pair, &["LANGUAGE", "PYTHON"])) {
                    return Err(
                        self.error(whole.line, format!("{name} is in Python; only Java and Scala functions run here"))
                    );
                }
                // Flink would fetch the jar from wherever this says.
                let own = tokens.split(|token| token.is("USING")).next().unwrap_or(tokens);
                let text = sql[own[0].range.start..own[own.len() - 1].range.end].into();
                let class = own.iter().find(|token| token.kind == Kind::Text).map(Token::value).unwrap_or_default();
                self.steps.push(Step::Function { text, line: whole.line, name, class });
            }
            _ => self.steps.push(Step::Definition(whole)),
        }
        Ok(())
    }

    /// `SET 'name' = 'value'`, the same without quotes, or `RESET`.
    fn set(&mut self, sql: &str, tokens: &[Token], session: &mut Session) -> Result<()> {
        let text = |part: &[Token]| match part {
            [] => String::new(),
            [only] => only.value(),
            [first, .., last] => sql[first.range.start..last.range.end].into(),
        };
        let (line, equals) = (tokens[0].line, tokens.iter().position(|token| token.is("=")).unwrap_or(tokens.len()));
        let (name, value) = (text(&tokens[1..equals]), text(tokens.get(equals + 1..).unwrap_or_default()));
        if tokens[0].is("RESET") {
            session.options.retain(|known, _| !name.is_empty() && *known != name);
            session.ttl = if session.options.contains_key(SQL_TTL) { session.ttl } else { Default::default() };
        } else if tokens.len() > equals + 2 && tokens[equals + 1].kind == Kind::Text {
            return Err(self.error(line, "this SET needs a ; after its value"));
        } else if name == "execution.runtime-mode" && value.eq_ignore_ascii_case("batch") {
            return Err(self.error(line, "a batch job keeps no state that a TTL applies to"));
        } else if !name.is_empty() {
            if name == SQL_TTL {
                let ttl = parse_flink_duration(&value).map_err(|why| self.error(line, format!("{SQL_TTL}: {why}")))?;
                session.ttl = (ttl, Some(line));
            }
            let is_on = value != "false" && parse_flink_duration(&value) != Ok(Span::ZERO);
            if let Some((_, Some(why))) = LEFT_OUT.iter().find(|(option, _)| *option == name && is_on) {
                self.warn(line, format!("{name} is not followed: {why}"));
            }
            session.options.insert(name, value);
        }
        self.add_options(session, line);
        Ok(())
    }

    fn add_options(&mut self, session: &Session, line: usize) {
        let is_followed =
            |name: &str| name.starts_with("table.") && LEFT_OUT.iter().all(|(start, _)| !name.starts_with(start));
        let mut options = session.options.clone();
        options.retain(|name, _| is_followed(name));
        options.insert(SQL_TTL.into(), format!("{} ms", JOB_WIDE.ms()));
        self.steps.push(Step::Options { options, line });
    }

    fn execute_plan(&mut self, session: &mut Session, line: usize, file: &str) -> Result<()> {
        if let Some(statements) = session.compiled.get(file).cloned() {
            self.start(session, line, statements);
            return Ok(());
        }
        // The path is the cluster's, so the file is also looked for beside the script.
        let written = self.folder.join(file.trim_start_matches("file://"));
        let path = if written.exists() { written } else { self.folder.join(written.file_name().unwrap_or_default()) };
        let text = read_text(&path).map_err(|error| self.error(line, cannot_open(&path, &error)))?;
        self.add_job(session, line, Step::Plan(Statement { text: without_secrets(&text).0, line }));
        Ok(())
    }

    fn start(&mut self, session: &mut Session, line: usize, statements: Vec<Statement>) {
        match session.compiles_to.take() {
            Some(file) => drop(session.compiled.insert(file, statements)),
            None if statements.is_empty() => {}
            None => self.add_job(session, line, Step::Job { statements, line }),
        }
    }

    fn add_job(&mut self, session: &mut Session, line: usize, step: Step) {
        let ((ttl, ttl_line), is_compiled) = (session.ttl, matches!(step, Step::Plan(_)));
        self.add_options(session, line);
        self.jobs.push(ScriptJob { line, ttl, ttl_line, is_compiled });
        self.steps.push(step);
        self.options = session.options.clone();
    }
}

/// What follows any `IF NOT EXISTS`.
fn after_condition<'a, 'b>(tokens: &'a [Token<'b>]) -> &'a [Token<'b>] {
    if starts_with(tokens, &["IF", "NOT", "EXISTS"]) { &tokens[3..] } else { tokens }
}

fn is_table_as_query(tokens: &[Token]) -> bool {
    starts_with(tokens, &["CREATE", "TABLE"]) && tokens.iter().any(|token| token.depth == 0 && token.is("AS"))
}
