//! `[[schedule]]`: changes at set moments of a run.

use super::{
    Job,
    tuning::{Assignment, Owner, flatten_options, state_settings},
};
use crate::{
    Result,
    model::Action,
    settings::Section,
    source::parse_instant,
    units::{Millis, Rate, Span, nearest_hint},
};

/// A duration from the start of the run, or a time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Moment {
    After(Span),
    At(Millis),
}

impl std::str::FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_small_number = text.trim().parse::<f64>().is_ok_and(|number| number < 1e8);
        let at = || parse_instant(text).filter(|_| !is_small_number).map(Self::At);
        text.parse().ok().map(Self::After).or_else(at).ok_or_else(|| {
            format!("\"{text}\" is neither a duration from the start, such as 2d, nor a time, such as 2026-11-27 00:00")
        })
    }
}

impl Moment {
    pub fn on_clock(self, start: Millis) -> Millis {
        match self {
            Self::After(span) => start.saturating_add(span.ms()),
            Self::At(time) => time,
        }
    }
}

pub(crate) struct Scheduled {
    pub at: Moment,
    /// Applied together, as one redeploy.
    pub settings: Vec<Assignment>,
    pub actions: Vec<Action>,
    pub note: Option<String>,
    /// Whether the run goes on under its old settings if Flink would fail this redeploy.
    pub may_fail: bool,
}

fn read_flow(section: &Section, job: &Job) -> Result<Vec<Action>> {
    let (rate, keys): (Option<String>, Option<u64>) = (section.get("rate")?, section.get("keys")?);
    let name: Option<String> = section.get("source")?;
    if rate.is_none() && keys.is_none() {
        return Ok(Vec::new());
    }
    let generators =
        job.sources.iter().enumerate().filter_map(|(index, source)| Some((index, &source.name, source.flow()?.0)));
    let mut actions = Vec::new();
    for (source, _, usual) in
        generators.clone().filter(|(_, source, _)| name.as_ref().is_none_or(|name| name == *source))
    {
        let rate = rate.as_ref().map(|text| {
            match text.trim().strip_suffix('x').and_then(|factor| factor.parse::<f64>().ok()) {
                Some(factor) => format!("{}", usual.per_ms * 1000.0 * factor).parse::<Rate>(),
                None => text.parse(),
            }
        });
        actions.push(Action::Flow {
            source,
            rate: rate.transpose().map_err(|error| section.error("rate", error))?,
            keys,
        });
    }
    if actions.is_empty() {
        let hint = nearest_hint(&name.unwrap_or_default(), generators.map(|(_, name, _)| name));
        return Err(section.error("source", format!("only a generator's rate and keys can be changed; {hint}")));
    }
    Ok(actions)
}

impl Scheduled {
    pub(super) fn read(section: &Section, job: &Job) -> Result<Self> {
        let at = section.require("at", "\"2d\"")?;
        let owner = Owner::States(section.get("state")?);
        let mut settings = Vec::new();
        for (name, node) in state_settings(section) {
            settings.push(Assignment {
                owner: owner.clone(),
                name: name.into(),
                text: node.text()?.into(),
                place: node.place.clone(),
            });
        }
        section.node("options").into_iter().try_for_each(|node| flatten_options("", node, &mut settings))?;
        settings.iter().try_for_each(|setting| job.assign(&mut job.tuning.clone(), setting).map(drop))?;

        let mut actions = read_flow(section, job)?;
        let catch_up = section.get("catch_up")?;
        actions.extend(section.get("outage")?.map(|length| Action::Outage { length, catch_up }));
        actions.extend(section.get("idle")?.map(Action::Idle));
        for (key, action) in [("savepoint", Action::Savepoint), ("compact", Action::Compact)] {
            actions.extend((section.flag(key)? == Some(true)).then_some(action));
        }
        let (note, may_fail) = (section.get("note")?, section.flag("may_fail")?.unwrap_or(false));
        section.finish()?;
        if settings.is_empty() && actions.is_empty() && note.is_none() {
            return Err(section.error(
                "at",
                "this entry changes nothing; add a ttl, rate, keys, outage, idle, savepoint, compact or note",
            ));
        }
        Ok(Self { at, settings, actions, note, may_fail })
    }
}
