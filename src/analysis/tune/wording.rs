//! An answer as advice: its sentences, and the job's curve around it.

use super::{
    cures::cures,
    knobs::{Knob, Setting, tuning_with},
    profile::StateProfile,
    search::{Search, is_typed},
    trial::Trial,
};
use crate::{
    analysis::capture::not_settled,
    flink::export::lines_to_paste,
    model::{Advice, AdvisedState, Choice, Doubt, Goal, Measures, OutputCount},
    units::{Share, Size},
};

/// The shares of wrong results around which a curve has a point.
const SHARES_SHOWN: [f64; 10] = [0.0, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8];

/// Why a knob has its setting.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reason {
    Fits,
    Size,
    Bounded,
    NeverRead,
    NoneIsSafe,
    /// A TTL long enough drops less than its timestamps take.
    NoSaving,
    /// It has today's TTL, as the capture cannot justify another.
    Kept,
}

pub(super) struct Answer {
    /// Before the margin. These two are by knob.
    pub least: Vec<Setting>,
    pub reasons: Vec<Reason>,
    pub doubts: Vec<Doubt>,
    /// On the job's own backend.
    pub proposed: Trial,
    pub fits: bool,
}

fn why(knob: &Knob, least: Setting, (ttl, update): Setting, reason: Reason, bytes: Size) -> String {
    let other = if update == knob.today.1 { String::new() } else { format!("with {update}; ") };
    let wait = knob.longest_wait.rough();
    other
        + &*match (reason, least.0.zip(ttl)) {
            (Reason::Bounded, _) => format!("small and bounded: {bytes}"),
            (Reason::NeverRead, _) => "nothing reads it in this capture".into(),
            (Reason::NoneIsSafe, _) => format!("no TTL is safe: entries are read after up to {wait}"),
            (Reason::NoSaving, _) => "a TTL that is long enough would save nothing yet; tune again as it grows".into(),
            (Reason::Kept, Some((least, _))) => format!("kept: the capture shows only that it needs at least {least}"),
            (Reason::Kept, None) => "kept: the capture cannot justify another".into(),
            (Reason::Size, _) => "what the size allows".into(),
            (Reason::Fits, _) if ttl == Some(knob.floor.typed_up()) && knob.enough.is_some() => {
                "its lookback, plus out-of-orderness".into()
            }
            (Reason::Fits, Some((least, ttl))) if ttl == knob.lag && least < ttl => {
                format!("{least} fits too, but one input may lag; allow for your longest lag")
            }
            (Reason::Fits, _) if knob.reads == 0 => "no read needed an earlier entry".into(),
            (Reason::Fits, Some((least, ttl))) => {
                format!("{least} fits too; a margin of {:.0}%", (ttl.ms() as f64 / least.ms() as f64 - 1.0) * 100.0)
            }
            (Reason::Fits, None) => String::new(),
        }
}

/// With no recommendation yet.
fn states(search: &Search) -> Vec<AdvisedState> {
    let (job, tuning) = (search.sweeper.job, search.sweeper.tuning);
    let state = |(state, own): (&crate::job::JobState, &crate::model::StateTuning)| AdvisedState {
        operator: job.operators[state.operator].uid.clone(),
        name: state.spec.name.clone(),
        path: state.path.clone(),
        is_tuned: state.ttl_matters(),
        ttl_ms: own.ttl_in_effect(),
        update: own.update,
        recommended_update: own.update,
        why: if state.ttl_matters() { String::new() } else { "no TTL applies".into() },
        ..AdvisedState::default()
    };
    job.states.iter().zip(&tuning.states).map(state).collect()
}

fn recommend(states: &mut [AdvisedState], knobs: &[Knob], settings: &[Setting]) {
    for (knob, setting) in knobs.iter().zip(settings) {
        knob.states
            .iter()
            .for_each(|state| (states[*state].recommended_ttl_ms, states[*state].recommended_update) = *setting);
    }
}

/// Points that a person would type, with the recommended one and today's among them.
fn curve(search: &Search, recommended: &[Setting], marked: &[&Trial]) -> Vec<Choice> {
    let model = search.model();
    let choice = |settings: &[Setting], bytes: u64, share: f64, is_measured: bool| Choice {
        states: tuning_with(search.sweeper.tuning, search.knobs, settings)
            .states
            .iter()
            .map(|state| (state.ttl, state.update))
            .collect(),
        peak_live_bytes: bytes,
        wrong_share: Share(share),
        is_measured,
        is_recommended: settings == recommended,
    };
    let tuned_bytes = |trial: &Trial| search.knobs.iter().map(|knob| trial.bytes_of(knob)).sum::<f64>() as u64;
    let measured = |trial: &Trial| {
        let worst = OutputCount::worst(&trial.measures.outputs, None).map_or(0.0, |output| output.share().0);
        choice(&trial.settings, tuned_bytes(trial), worst, true)
    };
    let front = model.front(None, |knob, (ttl, _)| is_typed(ttl) && !knob.is_small);
    let near = SHARES_SHOWN.iter().filter_map(|share| front.iter().rfind(|candidate| model.share(candidate) <= *share));
    let mut curve: Vec<Choice> = marked.iter().map(|trial| measured(trial)).collect();
    for candidate in near.chain(front.iter().filter(|candidate| candidate.settings == recommended)) {
        let known = search.trials.iter().find(|trial| trial.settings == candidate.settings);
        curve.push(known.map_or_else(
            || choice(&candidate.settings, candidate.bytes as u64, model.share(candidate), false),
            measured,
        ));
    }
    curve.sort_by_key(|choice| (choice.peak_live_bytes, choice.states.iter().map(|(ttl, _)| *ttl).collect::<Vec<_>>()));
    curve.dedup_by(|a, b| a.states == b.states);
    curve
}

/// From the profile alone, which counts misses and not wrong results.
pub(super) fn first_estimate(search: &Search, goal: Goal) -> Advice {
    let model = search.model();
    let front = model.front(None, |knob, (ttl, _)| is_typed(ttl) && !knob.is_small);
    let best = front
        .iter()
        .rfind(|candidate| goal.max_wrong.is_some_and(|budget| model.fits(candidate, budget)))
        .or(front.first());
    let settings = best.map_or_else(|| search.without_ttls(), |best| best.settings.clone());
    let mut states = states(search);
    recommend(&mut states, search.knobs, &settings);
    for knob in search.knobs {
        knob.states
            .iter()
            .for_each(|state| states[*state].why = format!("the longest wait is {}", knob.longest_wait.rough_up()));
    }
    Advice {
        states,
        headline:
            "A first estimate, from the reads that would miss. One miss can spoil many results, so real runs follow."
                .into(),
        goal,
        counts_misses: search.sweeper.job.call_log.is_some(),
        curve: curve(search, &settings, &[]),
        ..Advice::default()
    }
}

/// Such as `12 of 1,490 wrong (0.8%) at revenue`.
pub(crate) fn figures(measures: &Measures, goal: Goal, counts_misses: bool) -> String {
    let Some(worst) = OutputCount::worst(&measures.outputs, goal.max_wrong) else { return "nothing wrong".into() };
    let (word, place) = if counts_misses { ("missed", "in") } else { ("wrong", "at") };
    format!("{} {place} {}", worst.describe(word), worst.name)
}

fn headline(advice: &Advice, today: &Measures, proposed: &Measures, is_changed: bool) -> String {
    let (figures, size) = (figures(proposed, advice.goal, advice.counts_misses), Size(proposed.live_bytes()));
    let is_bound = |output: &OutputCount| {
        output.is_upper_bound() && advice.goal.max_wrong.is_some_and(|budget| !output.fits(budget))
    };
    let has_ttl = advice.states.iter().any(|state| state.recommended_ttl_ms.is_some());
    let verdict = match advice.goal.max_size.filter(|limit| proposed.size() > *limit) {
        Some(limit) if advice.goal.max_wrong.is_some() => {
            format!(
                "No TTLs fit both budgets: the {}s need these, which take {}, over the {limit} allowed.",
                advice.noun(),
                proposed.size()
            )
        }
        Some(limit) => {
            format!("No TTLs fit in {limit}: the smallest that were tried take {}, with {figures}.", proposed.size())
        }
        None if proposed.outputs.iter().any(is_bound) => {
            format!("The sample is too small to show that any TTL fits: {figures}. Sample more keys, or allow more.")
        }
        None if !has_ttl => format!("Use no TTL: {figures}, in {size} of live state."),
        None if !is_changed => format!("Keep today's TTLs: {figures}, in {size} of live state."),
        None => {
            let which = if advice.doubts.is_empty() { "these TTLs" } else { "at least these TTLs" };
            format!("Use {which}: {figures}, in {size} of live state. Today it is {}.", Size(today.live_bytes()))
        }
    };
    if advice.doubts.is_empty() { verdict } else { format!("{verdict} {}", not_settled(&advice.doubts)) }
}

pub(super) fn advice(search: &Search, goal: Goal, today: &Trial, answer: Answer, profiles: &[StateProfile]) -> Advice {
    let (job, knobs, Answer { least, reasons, doubts, proposed, fits }) = (search.sweeper.job, search.knobs, answer);
    let mut states = states(search);
    recommend(&mut states, knobs, &proposed.settings);
    for (index, knob) in knobs.iter().enumerate() {
        for state in &knob.states {
            states[*state].least_ttl_ms = least[index].0;
            states[*state].why =
                why(knob, least[index], proposed.settings[index], reasons[index], Size(proposed.bytes_of(knob) as u64));
        }
    }
    let mut advice = Advice {
        states,
        wrong: OutputCount::worst(&proposed.measures.outputs, goal.max_wrong).map_or(0, |worst| worst.wrong),
        peak_live_bytes: proposed.measures.live_bytes(),
        settled: doubts.is_empty() && fits,
        fits,
        doubts,
        notes: cures(job, knobs, &proposed.settings, profiles),
        goal,
        counts_misses: job.call_log.is_some(),
        curve: curve(search, &proposed.settings, &[&proposed, today]),
        paste: lines_to_paste(
            job,
            search.sweeper.tuning,
            &tuning_with(search.sweeper.tuning, knobs, &proposed.settings),
        ),
        runs: search.trials.len() + 1,
        ..Advice::default()
    };
    let of_log = "A call log shows no results, so the budget is of each state's reads that miss. One miss may spoil many results.";
    advice.notes.splice(..0, advice.counts_misses.then(|| of_log.to_owned()));
    advice.notes.extend(
        today.measures.fails.then(|| "Under today's TTLs, Flink throws on this input, and the job fails.".to_owned()),
    );
    advice.headline = headline(&advice, &today.measures, &proposed.measures, proposed.settings != today.settings);
    Advice { today: Some(today.measures.clone()), proposed: Some(proposed.measures), ..advice }
}
