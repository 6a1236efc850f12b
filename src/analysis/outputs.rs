//! What a budget is held against: each of a job's outputs, or for a call log each state's reads.

use crate::{
    job::Job,
    model::{CheckpointSummary, Measures, OutputCount, Reads, Summary},
    state::backend::BackendKind,
    units::Size,
};

fn of_reads(name: String, reads: &Reads) -> OutputCount {
    let misses = reads.misses.unwrap_or(0);
    let wrong_range = reads
        .misses_range
        .or(reads.misses_estimated.then_some([misses; 2]))
        .filter(|_| reads.reads_at_stake != Some(0));
    // As for wrong results, a sample with none gives its upper bound.
    let wrong = wrong_range.filter(|_| misses == 0).map_or(misses, |[_, most]| most);
    OutputCount {
        name,
        emitted: reads.reads,
        wrong,
        wrong_range,
        at_stake: reads.reads_at_stake.unwrap_or(reads.reads),
        accepted: 0,
    }
}

/// Those that the TTLs of these states can reach.
pub(super) fn outputs(job: &Job, summary: &Summary, states: &[usize]) -> Vec<OutputCount> {
    if job.call_log.is_some() {
        let states = states.iter().map(|state| &summary.states[*state]);
        return states.filter_map(|state| Some(of_reads(state.path(), state.reads.as_ref()?))).collect();
    }
    let is_reached =
        |operator: usize| job.is_output(operator) && states.iter().any(|state| job.reaches(*state, operator));
    let operators = summary.operators.iter().enumerate().filter(|(index, _)| is_reached(*index));
    let count = |(_, operator): (usize, &crate::model::OperatorSummary)| OutputCount {
        name: operator.uid.clone(),
        emitted: operator.emitted,
        wrong: operator.wrong.unwrap_or(0),
        wrong_range: operator.wrong_range,
        at_stake: operator.at_stake.unwrap_or(0),
        accepted: operator.accepted.unwrap_or(0),
    };
    operators.map(count).collect()
}

/// Each size is the run's peak.
pub(super) fn measures(job: &Job, summary: &Summary, states: &[usize]) -> Measures {
    let greatest = |figure: fn(&CheckpointSummary) -> u64| summary.checkpoints.iter().map(figure).max().unwrap_or(0);
    let disk_bytes = match summary.backend == BackendKind::RocksDb && summary.checkpoints.len() > 1 {
        true => greatest(|checkpoint| checkpoint.sst_bytes),
        false => summary.states.iter().map(|state| state.peak_stored_bytes).sum(),
    };
    let priced = [
        (disk_bytes, job.costs.disk),
        (greatest(|checkpoint| checkpoint.retained_bytes), job.costs.checkpoint_storage),
    ];
    let costs = priced.into_iter().filter_map(|(bytes, price)| Some(price? * bytes as f64 / Size::mib(1024).0 as f64));
    let of_tiers = summary.states.iter().flat_map(|state| &state.tiers).filter_map(|tier| tier.cost_per_month);
    let mut operators = job.operators.iter().zip(&summary.operators);
    Measures {
        outputs: outputs(job, summary, states),
        peak_live_bytes: summary.states.iter().map(|state| state.peak_live_bytes).collect(),
        disk_bytes,
        checkpoint_bytes: greatest(|checkpoint| checkpoint.full_bytes),
        cost_per_month: costs.chain(of_tiers).reduce(|a, b| a + b),
        fails: summary.sql.as_ref().is_some_and(|sql| sql.failure.is_some())
            || operators.any(|(plan, figures)| plan.declared.counted(plan.declared.failure_counter, figures) > 0),
    }
}
