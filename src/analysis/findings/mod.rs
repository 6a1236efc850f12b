//! Findings: what a run shows that its owner should know. docs/tuning.md lists them by name.

mod calls;
mod flink;
mod growth;
mod input;
mod results;
mod size;
mod subject;

pub(crate) use flink::{of_snapshot, of_watched};

use subject::{Raised, Subject};

use crate::{
    engine::{KeyFacts, Run},
    model::{Finding, FindingName, Summary},
};

type Rule = fn(&Subject) -> Raised;

/// Those that bear on results come first.
const RULES: [(FindingName, Rule); 18] = [
    (FindingName::DominantKey, input::dominant_key),
    (FindingName::MissedReads, calls::missed_reads),
    (FindingName::TtlUnderLookback, results::under_lookback),
    (FindingName::TtlUnderWindow, results::under_window),
    (FindingName::TimerOutlivesTtl, results::timer_outlives),
    (FindingName::DependsOnCleanup, results::depends_on_cleanup),
    (FindingName::SiblingsExpireApart, results::siblings_apart),
    (FindingName::NeverRead, calls::never_read),
    (FindingName::NoTtl, size::no_ttl),
    (FindingName::UnboundedGrowth, growth::unbounded),
    (FindingName::BroadcastGrowth, growth::of_broadcast),
    (FindingName::MostlyExpired, size::mostly_expired),
    (FindingName::CleanupBehind, size::cleanup_behind),
    (FindingName::NeverExpires, size::never_expires),
    (FindingName::TtlFarTooLong, size::far_too_long),
    (FindingName::ClearedByTimers, calls::cleared_by_timers),
    (FindingName::SettingWithoutEffect, size::without_effect),
    (FindingName::RetentionTooShort, input::retention),
];

/// A run's figures, with the findings that its job has not silenced.
pub(crate) fn summarize(run: &mut Run) -> Summary {
    let (mut summary, facts) = (run.summary(), run.key_facts());
    summary.findings = findings(run, &summary, &facts);
    summary.findings.retain(|finding| !run.job.silenced.contains(&finding.name));
    summary
}

/// `all_facts` has one for each state.
pub(crate) fn findings(run: &Run, summary: &Summary, all_facts: &[KeyFacts]) -> Vec<Finding> {
    let mut findings: Vec<Finding> = input::clock_jump(run, summary).into_iter().collect();
    for (name, rule) in RULES {
        for (number, (declared, facts)) in
            run.job.states.iter().zip(all_facts).enumerate().filter(|(_, (state, _))| !state.is_unused)
        {
            let subject = Subject {
                run,
                summary,
                number,
                declared,
                figures: &summary.states[number],
                tuning: &run.tuning().states[number],
                facts,
                operator_facts: &all_facts[run.job.states_of(declared.operator)],
            };
            findings.extend(rule(&subject).map(|(message, fix)| Finding {
                name,
                subject: declared.path.clone(),
                message,
                fix,
            }));
        }
    }
    findings
}
