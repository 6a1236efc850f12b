//! The user's own SQL with other TTLs, or its compiled plan. The planner checks that the result has the wanted ones.

use std::collections::BTreeMap;

use super::{
    hints::{Edit, Select, edited, selects},
    plan::Plan,
    script::{JOB_WIDE, SQL_TTL, Script},
    sql_job::SqlJob,
    tokens::{Token, tokens},
};
use crate::{
    Error, Result,
    units::{Span, option_duration, parse_flink_duration},
};

/// Each hint that is tried gets a TTL of its own, from this one on.
const FIRST_MARKER: i64 = 876_543_210_000;

pub(crate) struct Exported {
    pub text: String,
    /// The lines that differ from the script's.
    pub changed_lines: Vec<String>,
    /// What the user must know or do.
    pub warnings: Vec<String>,
}

/// By setting: the index of a `SELECT`, and the input that a hint there must name.
type Reach = BTreeMap<usize, (usize, String)>;

/// Each setting's TTL in compiled plans, in the runner's order: a plan's job-wide one, and then those of its nodes.
fn ttls_in(plan: &Plan, script: &Script) -> Vec<Span> {
    let mut ttls = Vec::new();
    for (compiled, job) in plan.plans.iter().zip(&script.jobs) {
        let states = compiled.nodes().iter().flat_map(|node| node["state"].as_array()).flatten();
        let written =
            states.map(|state| parse_flink_duration(state["ttl"].as_str().unwrap_or_default()).unwrap_or_default());
        ttls.extend([JOB_WIDE].into_iter().chain(written).map(|ttl| if ttl == JOB_WIDE { job.ttl } else { ttl }));
    }
    ttls
}

impl SqlJob {
    /// The settings that govern a state.
    fn used_settings(&self) -> Vec<usize> {
        (0..self.plan.settings.len())
            .filter(|index| self.states.iter().any(|state| state.setting == Some(*index)))
            .collect()
    }

    /// The TTLs that a script would run with. `None` if it cannot be planned, or has other operators.
    fn ttls_of(&self, text: &str) -> Option<Vec<Span>> {
        let script = self.planner.script.with_text(text).ok()?;
        let ttls = ttls_in(&self.planner.compile(&script, false).ok()?, &script);
        (ttls.len() == self.plan.settings.len()).then_some(ttls)
    }

    /// Tries all hints at once. Flink refuses some, so it then tries them for each `SELECT`, and then one by one.
    fn reach(&self, selects: &[Select], hints: &[(usize, &str)], reach: &mut Reach) {
        let (sql, marker) = (&self.planner.script.text, |hint: usize| Span::millis(FIRST_MARKER + hint as i64));
        let of_select = |own: &[(usize, (usize, &str))]| {
            let ttls = own.iter().map(|(hint, (_, input))| (*input, option_duration(marker(*hint)))).collect();
            selects[own[0].1.0].edit(sql, &ttls)
        };
        let numbered: Vec<_> = hints.iter().copied().enumerate().collect();
        let edits: Vec<Edit> = numbered.chunk_by(|a, b| a.1.0 == b.1.0).map(of_select).collect();
        let is_one_select = edits.len() == 1;
        match self.ttls_of(&edited(sql, edits)) {
            Some(ttls) => {
                for (hint, (select, input)) in numbered {
                    let reached = (0..ttls.len()).filter(|setting| ttls[*setting] == marker(hint));
                    reach.extend(reached.map(|setting| (setting, (select, input.into()))));
                }
            }
            None if hints.len() > 1 => {
                hints.chunk_by(|a, b| a.0 == b.0 && !is_one_select).for_each(|part| self.reach(selects, part, reach));
            }
            None => {}
        }
    }

    /// The job-wide TTL for a plan. It is too short for no state that a hint cannot reach, since that would lose results. Next
    /// it is wrong for the fewest of those, and last it needs the fewest changes.
    fn job_wide(&self, plan: usize, wanted: &[Span], reach: &Reach, preferred: Span) -> Span {
        let mut following = self.used_settings();
        following
            .retain(|index| self.plan.settings[*index].plan == plan && self.plan.settings[*index].ttl_ms == JOB_WIDE);
        let cost = |ttl: &Span| {
            let others = || following.iter().filter(|setting| wanted[**setting] != *ttl);
            let unreached = || others().filter(|setting| !reach.contains_key(setting));
            let is_too_short = |wanted: Span| *ttl != Span::ZERO && (wanted == Span::ZERO || *ttl < wanted);
            (
                unreached().any(|setting| is_too_short(wanted[*setting])),
                unreached().count(),
                others().count() + usize::from(*ttl != preferred),
            )
        };
        [preferred]
            .into_iter()
            .chain(following.iter().map(|setting| wanted[*setting]))
            .min_by_key(cost)
            .unwrap_or(preferred)
    }

    /// Edits that give each job its job-wide TTL: in its own `SET`, or in a new one before it.
    fn set_job_wide(&self, all: &[Token], ttls: &[Span]) -> Vec<Edit> {
        let script = &self.planner.script;
        let statement_at = |line: usize, words: &str| {
            let mut statements = all.split(|token| token.is(";"));
            statements.rfind(|own| {
                own.first().is_some_and(|first| first.line == line && (words.is_empty() || first.is(words)))
            })
        };
        let (mut edits, mut in_force) = (Vec::new(), (None, Span::ZERO));
        for (job, ttl) in script.jobs.iter().zip(ttls) {
            let has_own_set = std::mem::replace(&mut in_force.0, job.ttl_line) != job.ttl_line;
            let before = std::mem::replace(&mut in_force.1, *ttl);
            let set = format!("SET '{SQL_TTL}' = '{}'", option_duration(*ttl));
            match job.ttl_line.filter(|_| has_own_set).and_then(|line| statement_at(line, "SET")) {
                _ if *ttl == if has_own_set { job.ttl } else { before } => {}
                Some(own) => edits.push((own[0].range.start..own[own.len() - 1].range.end, set)),
                None => {
                    let start = statement_at(job.line, "").map_or(0, |own| own[0].range.start);
                    edits.push((start..start, format!("{set};\n")));
                }
            }
        }
        edits
    }

    pub fn secrets_warning(&self) -> Option<String> {
        let secrets = &self.planner.script.secrets;
        (!secrets.is_empty())
            .then(|| format!("A ${{VARIABLE}} stands for the secret of each of these: {}.", secrets.join(", ")))
    }

    /// `wanted` has a TTL for each setting. `job_wide` is one that the user has asked for as `table.exec.state.ttl`.
    pub fn export_sql(&self, wanted: &[Span], job_wide: Option<Span>) -> Result<Exported> {
        let (script, written, used) = (&self.planner.script, self.written_ttls(), self.used_settings());
        if script.jobs.iter().any(|job| job.is_compiled) {
            return Err(Error::new("this job is a compiled plan, which holds its own TTLs; export it --to plan"));
        }
        let all = tokens(&script.text).unwrap_or_default();
        let (selects, mut reach) = (selects(&all), Reach::new());
        let preferred: Vec<Span> = script.jobs.iter().map(|job| job_wide.unwrap_or(job.ttl)).collect();
        let unhinted = |job_wide: &[Span], index: usize| {
            let setting = &self.plan.settings[index];
            if setting.ttl_ms == JOB_WIDE { job_wide[setting.plan] } else { written[index] }
        };
        let needs_hints = used.iter().any(|setting| wanted[*setting] != unhinted(&preferred, *setting));
        let inputs = selects
            .iter()
            .enumerate()
            .flat_map(|(index, select)| select.inputs.iter().map(move |input| (index, &**input)));
        let hints: Vec<(usize, &str)> = inputs.collect();
        if needs_hints && !hints.is_empty() {
            self.planner.planned()?;
            self.reach(&selects, &hints, &mut reach);
        }
        let job_wide: Vec<Span> =
            (0..preferred.len()).map(|plan| self.job_wide(plan, wanted, &reach, preferred[plan])).collect();
        let mut by_select: BTreeMap<usize, BTreeMap<&str, String>> = BTreeMap::new();
        for (setting, (select, input)) in
            reach.iter().filter(|(setting, _)| wanted[**setting] != unhinted(&job_wide, **setting))
        {
            by_select.entry(*select).or_default().insert(input, option_duration(wanted[*setting]));
        }
        let mut edits = self.set_job_wide(&all, &job_wide);
        edits.extend(by_select.iter().map(|(select, ttls)| selects[*select].edit(&script.text, ttls)));
        let text = edited(&script.text, edits);
        let given = match by_select.is_empty() {
            true => (0..wanted.len()).map(|setting| unhinted(&job_wide, setting)).collect(),
            false => self
                .ttls_of(&text)
                .ok_or_else(|| Error::new("Flink refuses these hints together; export it --to plan"))?,
        };
        let show = |ttl: Span| if ttl == Span::ZERO { "no TTL".into() } else { ttl.to_string() };
        let missed = used.iter().filter(|setting| given[**setting] != wanted[**setting]).filter_map(|setting| {
            let state = self.states.iter().find(|state| state.setting == Some(*setting))?;
            Some(format!("{} has {} here, not {}", state.label, show(given[*setting]), show(wanted[*setting])))
        });
        let missed: Vec<String> = missed.collect();
        let advice = "A compiled plan can set them all: export --to plan.";
        let unreached =
            (!missed.is_empty()).then(|| format!("No hint reaches some states: {}. {advice}", missed.join("; ")));
        let is_new = |line: &&str| script.text.lines().all(|old| old != *line);
        Ok(Exported {
            changed_lines: text.lines().filter(is_new).map(|line| line.trim().into()).collect(),

            warnings: unreached.into_iter().collect(),
            text,
        })
    }

    pub fn export_plan(&self, wanted: &[Span]) -> Result<Exported> {
        let script = &self.planner.script;
        let [job] = &script.jobs[..] else {
            return Err(Error::new(
                "a compiled plan holds one job, and this script starts several; put them in a statement set",
            ));
        };
        let mut plan = self.planner.compile(script, true)?;
        if ttls_in(&plan, script).len() != wanted.len() {
            return Err(Error::new(
                "with a real connector Flink plans this job otherwise; compile the plan on your cluster",
            ));
        }
        let nodes = plan.plans[0].json["nodes"].as_array_mut().into_iter().flatten();
        let states = nodes.flat_map(|node| node.get_mut("state")?.as_array_mut()).flatten();
        states.zip(&wanted[1..]).for_each(|(state, ttl)| state["ttl"] = option_duration(*ttl).into());
        // A node's own options win over the session's.
        let by_timers =
            self.plan.operators.iter().filter(|operator| operator.states.iter().any(|state| state.setting == Some(0)));
        let kinds: Vec<_> = by_timers.map(|operator| self.plan.plans[0].node(operator.node)["type"].clone()).collect();
        for node in plan.plans[0].json["nodes"]
            .as_array_mut()
            .into_iter()
            .flatten()
            .filter(|node| kinds.contains(&node["type"]))
        {
            node["configuration"][SQL_TTL] = option_duration(wanted[0]).into();
        }
        let stand_ins = (!job.is_compiled).then(|| {
            "This was planned with stand-ins for your connectors, so try it before you deploy it. For the plan that your \
             cluster would make, run COMPILE PLAN there, and export that file."
                .to_owned()
        });
        Ok(Exported {
            text: serde_json::to_string_pretty(&plan.plans[0].json).map_err(Error::new)? + "\n",
            changed_lines: Vec::new(),
            warnings: stand_ins.into_iter().chain(self.secrets_warning()).collect(),
        })
    }
}
