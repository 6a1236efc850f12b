//! Names that a person can read for a plan's operators and states, and the SQL that causes each.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value as Json;

use super::{
    plan::{Operator, Plan, identifier},
    script::Script,
    tokens::{Token, pattern, tokens},
};
use crate::model::{NodeKind, PlanNode};

/// The planner numbers a column whose name another input has too.
static COLUMN: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b([a-zA-Z_]\w*?)\d*\b"));

/// The value of `name=[…]` in a node's description.
fn attribute<'a>(node: &'a Json, name: &str) -> Option<&'a str> {
    let description = node["description"].as_str()?;
    let start = ["(", ", "].iter().find_map(|before| {
        let lead = format!("{before}{name}=[");
        description.find(&lead).map(|at| at + lead.len())
    })?;
    let mut depth = 1;
    let length = description[start..].find(|character| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        depth == 0
    })?;
    Some(&description[start..][..length]).filter(|value| !value.is_empty())
}

/// What an operator is called, the SQL behind it, and how to find that in the script.
struct Described {
    name: String,
    sql: String,
    /// The keywords that its clause may start with, and a text whose columns that clause names.
    keywords: &'static str,
    columns: String,
}

struct Namer<'a> {
    plan: &'a Plan,
    script: &'a Script,
    tokens: Vec<Token<'a>>,
    nodes: Vec<PlanNode>,
    /// By operator, and then by sink: its index in `nodes`.
    placed: Vec<Option<usize>>,
}

impl Namer<'_> {
    fn describe(&self, operator: &Operator) -> Described {
        let compiled = &self.plan.plans[operator.plan];
        let node = compiled.node(operator.node);
        let get = |name| attribute(node, name).unwrap_or_default();
        let side = |input| match &self.plan.tables_into(compiled, input)[..] {
            [first, _, _, ..] => format!("{first}+…"),
            few => few.join("+"),
        };
        let sides = compiled.inputs(operator.node).map(side).collect::<Vec<_>>().join("–");
        let keys =
            ["groupBy", "partitionBy", "key", "finalAggGrouping"].into_iter().find_map(|name| attribute(node, name));
        let keys = keys.unwrap_or_default();
        let own_keys: Vec<&str> = keys.split(", ").filter(|key| !key.is_empty() && !key.starts_with('$')).collect();
        let by = if own_keys.is_empty() { format!("of {sides}") } else { format!("by {}", own_keys.join(", ")) };
        let clause = |lead: &str, value: &str| if value.is_empty() { String::new() } else { format!("{lead}{value} ") };
        let over = format!("OVER ({})", (clause("PARTITION BY ", keys) + &*clause("ORDER BY ", get("orderBy"))).trim());
        let kind =
            get("joinType").trim_end_matches("Join").trim_end_matches("Outer").to_uppercase().replace("INNER", "");
        let on = get("where").strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(get("where"));
        let join = format!("{kind} JOIN {}", clause("ON ", on)).trim().to_owned();
        let group = if keys.is_empty() { "an aggregate of all rows".into() } else { format!("GROUP BY {keys}") };
        let last = get("rankRange").rsplit('=').next().unwrap_or_default();
        let (name, sql, keywords) = match operator.name.as_str() {
            "Join" | "MultiJoin" => (format!("join {sides}"), join, "JOIN"),
            "IntervalJoin" => (format!("interval join {sides}"), join + ", within a time range", "JOIN"),
            "WindowJoin" => (format!("window join {sides}"), join + ", by window", "JOIN"),
            "TemporalJoin" => (format!("temporal join {sides}"), "JOIN … FOR SYSTEM_TIME AS OF".into(), "SYSTEM_TIME"),
            "ChangelogNormalize" => (
                format!("normalize {sides}"),
                format!("added by the planner: it keeps the last row of each {keys}"),
                "",
            ),
            "SinkMaterializer" => {
                let sink = self.plan.sinks.iter().find(|sink| Some(&*sink.identifier) == identifier(node));
                let why = "added by the planner: the changes may come out of order for the sink's primary key";
                (format!("materialize {}", sink.map_or("sink", |sink| &sink.name)), why.into(), "")
            }
            "Deduplicate" | "WindowDeduplicate" => {
                let which = get("keep").trim_end_matches("Row").to_lowercase();
                (
                    format!("dedup {by}"),
                    format!("ROW_NUMBER() OVER (PARTITION BY {keys} …) = 1, the {which} row"),
                    "ROW_NUMBER",
                )
            }
            "Rank" | "WindowRank" => {
                (format!("top {last} {by}"), format!("ROW_NUMBER() {over} <= {last}"), "ROW_NUMBER")
            }
            "OverAggregate" => (format!("over {by}"), over, "OVER"),
            "Match" => (
                format!("match {by}"),
                format!("MATCH_RECOGNIZE ({})", clause("PARTITION BY ", keys).trim()),
                "MATCH_RECOGNIZE",
            ),
            "SortLimit" | "Limit" => (
                format!("limit {by}"),
                format!("{}LIMIT {}", clause("ORDER BY ", get("orderBy")), get("fetch")),
                "LIMIT",
            ),
            name if name.contains("Window") => {
                (format!("window {by}"), get("window").into(), "TUMBLE HOP CUMULATE SESSION")
            }
            name if name.ends_with("Aggregate") => (format!("aggregate {by}"), group, "GROUP"),
            name => (format!("{name} {by}"), name.into(), ""),
        };
        let columns = if keywords == "JOIN" {
            on
        } else if keywords.starts_with("TUMBLE") {
            ""
        } else {
            keys
        };
        Described { name, sql, keywords, columns: columns.into() }
    }

    /// The line of the only clause that could have caused it.
    fn line_of(&self, described: &Described) -> Option<usize> {
        let starts: Vec<usize> = (0..self.tokens.len()).filter(|at| self.tokens[*at].is(described.keywords)).collect();
        let columns: Vec<_> = COLUMN.captures_iter(&described.columns).map(|found| found[1].to_owned()).collect();
        let named = |start: &usize| {
            let first = &self.tokens[*start];
            let is_within = |token: &&Token| {
                token.depth > first.depth
                    || (token.depth == first.depth && !token.is("; JOIN GROUP FROM UNION ROW_NUMBER"))
            };
            let clause: Vec<String> = self.tokens[start + 1..].iter().take_while(is_within).map(Token::value).collect();
            columns
                .iter()
                .filter(|column| clause.iter().any(|word| word.trim_end_matches(char::is_numeric) == *column))
                .count()
        };
        let best = starts.iter().map(named).max()?;
        let mut found = starts.iter().filter(|start| named(start) == best && (best > 0 || starts.len() == 1));
        found.next().filter(|_| found.next().is_none()).map(|start| self.tokens[*start].line)
    }

    fn add(&mut self, mut node: PlanNode) -> usize {
        let stem = node.name.clone();
        let is_taken = |name: &str| self.nodes.iter().any(|other| other.name == name && other.kind != NodeKind::Table);
        let mut numbers = 2..;
        while node.kind != NodeKind::Table && is_taken(&node.name) {
            node.name = format!("{stem} {}", numbers.next().unwrap_or_default());
        }
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Adds a plan's node after its inputs. Returns the nodes through which its rows leave.
    fn visit(&mut self, plan: usize, id: i64) -> Vec<usize> {
        let (all, script) = (self.plan, self.script);
        let (compiled, node) = (&all.plans[plan], all.plans[plan].node(id));
        let mut inputs: Vec<usize> = compiled.inputs(id).flat_map(|input| self.visit(plan, input)).collect();
        let is_sink = node.get("dynamicTableSink").is_some();
        if let Some(table) = all.tables.iter().find(|table| Some(&*table.identifier) == identifier(node) && !is_sink) {
            let known = self.nodes.iter().position(|node| node.kind == NodeKind::Table && node.name == table.name);
            let (name, line) = (table.name.clone(), script.table_lines.get(&table.name).copied());
            let new = PlanNode {
                name,
                kind: NodeKind::Table,
                flink_name: None,
                inputs: Vec::new(),
                sql: String::new(),
                line,
            };
            inputs.push(known.unwrap_or_else(|| self.add(new)));
        }
        for (index, operator) in
            all.operators.iter().enumerate().filter(|(_, each)| (each.plan, each.node) == (plan, id))
        {
            if self.placed[index].is_none() {
                let described = self.describe(operator);
                let line = match operator.name.as_str() {
                    "ChangelogNormalize" => {
                        script.table_lines.get(&self.plan.tables_into(compiled, id).concat()).copied()
                    }
                    "SinkMaterializer" => Some(script.jobs[plan].line).filter(|_| !script.is_plan()),
                    _ => self.line_of(&described),
                };
                let (Described { name, sql, .. }, flink_name) = (described, Some(operator.name.clone()));
                self.placed[index] =
                    Some(self.add(PlanNode { name, kind: NodeKind::Operator, flink_name, inputs, sql, line }));
            }
            inputs = self.placed[index].into_iter().collect();
        }
        if let Some(sink) = all.sinks.iter().position(|sink| Some(&*sink.identifier) == identifier(node) && is_sink) {
            let (table, place) = (&all.sinks[sink], all.operators.len() + sink);
            // A table that several statements write comes after the inputs of all of them.
            if let Some(earlier) = self.placed[place] {
                inputs.splice(..0, self.nodes.remove(earlier).inputs);
                let later =
                    self.nodes.iter_mut().flat_map(|node| &mut node.inputs).chain(self.placed.iter_mut().flatten());
                later.chain(&mut inputs).filter(|index| **index > earlier).for_each(|index| *index -= 1);
            }
            let (name, sql) = (table.name.clone(), format!("INSERT INTO {}", table.name));
            let line = Some(script.jobs[plan].line).filter(|_| !script.is_plan());
            self.placed[place] =
                Some(self.add(PlanNode { name, kind: NodeKind::Sink, flink_name: None, inputs, sql, line }));
            return Vec::new();
        }
        inputs
    }
}

/// The job as a graph, and the name of each of its operators and then of each sink.
pub(super) fn graph(plan: &Plan, script: &Script) -> (Vec<PlanNode>, Vec<String>) {
    let tokens = if script.is_plan() { Vec::new() } else { tokens(&script.filled).unwrap_or_default() };
    let placed = vec![None; plan.operators.len() + plan.sinks.len()];
    let mut namer = Namer { plan, script, tokens, nodes: Vec::new(), placed };
    for (index, compiled) in plan.plans.iter().enumerate() {
        for sink in compiled.nodes().iter().filter(|node| node.get("dynamicTableSink").is_some()) {
            namer.visit(index, sink["id"].as_i64().unwrap_or_default());
        }
    }
    let names =
        namer.placed.iter().map(|node| node.map(|node| namer.nodes[node].name.clone()).unwrap_or_default()).collect();
    (namer.nodes, names)
}

/// Such as `join orders–payments, left`. An operator's only state goes by the operator's name.
pub(super) fn state_label(operator: &str, states: &[&str], state: &str) -> String {
    let word = |name: &str| match name {
        "left-records" | "IntervalJoinLeftCache" => "left".into(),
        "right-records" | "IntervalJoinRightCache" => "right".into(),
        "accState" | "window-aggs" => "totals".into(),
        "data-state" | "data-state-with-append" | "data-state-with-update" => "rows".into(),
        "sorted-map" => "ranks".into(),
        "IntervalJoinLeftTimerState" => "left timer".into(),
        "IntervalJoinRightTimerState" => "right timer".into(),
        _ if let Some(rest) = name.strip_prefix("distinctAcc_") => {
            let (number, nulls) = rest.strip_suffix("_null_state").map_or((rest, "values"), |number| (number, "null"));
            if number == "0" { format!("distinct {nulls}") } else { format!("distinct {nulls} {number}") }
        }
        _ => name.replace("$map", " values").replace("_null_state", " null").replace(['-', '_', '$'], " "),
    };
    match states.iter().filter(|other| word(other) == word(state)).count() {
        _ if states.len() == 1 => operator.into(),
        1 => format!("{operator}, {}", word(state)),
        _ => format!("{operator}, {state}"),
    }
}
