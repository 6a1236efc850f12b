//! What a change of TTLs does at the restore that brings it in. docs/ttl.md has the rules.

use super::Outcome;
use crate::{job::Job, state::backend::check_ttl_switch, units::Span};

/// Each is a subject and what is said of it.
pub(super) fn risks(job: &Job, today: &Outcome, proposed: &Outcome) -> Vec<(String, String)> {
    let mut risks: Vec<(String, String)> = Vec::new();
    for (state, (old, new)) in job.states.iter().zip(today.tuning.states.iter().zip(&proposed.tuning.states)) {
        let refusal = check_ttl_switch(&today.tuning.backend.config, &state.spec.name).err();
        let refusal = refusal
            .map(|why| format!(" {why}. Until then, start with empty state, or rewrite the savepoint."))
            .unwrap_or_default();
        let risk = match (old.ttl_in_effect(), new.ttl_in_effect()) {
            (Some(old), Some(new)) if new < old => format!(
                "A shorter TTL hides every entry older than {} at the restore. No bytes are freed until cleanup comes by. Keep the savepoint, since going back cannot return what cleanup has removed.",
                new.as_typed()
            ),
            (Some(old), Some(new)) if new > old => format!(
                "A longer TTL revives the expired entries that cleanup has not reached, and not the others. So losses go on, and state grows, for {}.",
                Span::millis(new.ms() - old.ms()).rough_up()
            ),
            (None, Some(new)) => format!(
                "Turning a TTL on stamps every entry at the restore, so idle ones all expire together, {} later.{refusal}",
                new.as_typed()
            ),
            (Some(_), None) => {
                format!("Turning a TTL off makes the expired entries that are still stored permanent.{refusal}")
            }
            _ if old.update != new.update => format!("{} changes which entries count as idle.", new.update),
            _ => continue,
        };
        match risks.iter_mut().find(|(_, same)| *same == risk) {
            Some((subject, _)) => *subject = format!("{}; {}:", subject.trim_end_matches(':'), state.path),
            None => risks.push((format!("{}:", state.path), risk)),
        }
    }
    let of_sql = "Changed SQL may be planned anew, and then may not restore. A compiled plan with only its TTLs changed keeps its operators.";
    risks.extend(job.sql.is_some().then(|| ("The plan:".into(), of_sql.into())));
    let shortest = proposed.tuning.states.iter().filter_map(|state| state.ttl_in_effect()).min();
    risks.extend(shortest.map(|ttl| {
        let risk = format!(
            "TTL runs on the wall clock. An outage counts against it, and one of {} expires a whole state. A backfill expires nothing, and so needs more room.",
            ttl.as_typed()
        );
        ("Outages and backfills:".into(), risk)
    }));
    risks
}
