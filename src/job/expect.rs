//! `[[expect]]`: bounds that `check` holds a job to. And `[costs]`: the prices that a sweep weighs.

use super::{Job, Moment};
use crate::{
    Result,
    model::{Budget, Figure, FindingName},
    settings::Section,
    units::{Named, Rate, Share, Size, Span, nearest_hint},
};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Bound {
    MaxWrong(Budget),
    MinWrong(Budget),
    MaxWindowDifference(Share),
    /// Of the stored bytes, at their peak.
    MaxSize(Size),
    /// Of the live bytes, over the last so long of the run.
    MaxGrowth(Share, Span),
    /// Of the slot's budget for memtables.
    MaxManagedMemory(Share),
    MaxCheckpointSize(Size),
    /// The 95th percentile.
    MaxCheckpointDuration(Span),
    /// None of these, or with no names, none at all.
    NoFindings(Vec<FindingName>),
    Finding(FindingName),
    AtLeast(Figure, f64),
    AtMost(Figure, f64),
}

pub(crate) struct Expectation {
    /// An operator's uid or a state's path. Without one, the whole job.
    pub subject: Option<String>,
    pub bound: Bound,
    /// Without one, the end.
    pub at: Option<Moment>,
    /// Whether it is of the run with the job's `[fix]`.
    pub is_of_fixed: bool,
}

pub(super) fn finding_names(section: &Section, key: &str) -> Result<Vec<FindingName>> {
    section
        .names(key)?
        .iter()
        .map(|name| name.parse().map_err(|error| section.error(key, format!("{key}: {error}"))))
        .collect()
}

/// Growth can be over 100%.
fn percentage(section: &Section, key: &str) -> Result<Option<Share>> {
    let parse = |text: String| {
        let percent = text
            .trim()
            .strip_suffix('%')
            .and_then(|number| number.trim().parse::<f64>().ok())
            .filter(|percent| (0.0..1e9).contains(percent));
        percent
            .map(|percent| Share(percent / 100.0))
            .map_or_else(|| text.parse(), Ok)
            .map_err(|error| section.error(key, format!("{key}: {error}")))
    };
    section.get::<String>(key)?.map(parse).transpose()
}

impl Expectation {
    /// One for each bound in the table.
    pub(super) fn read(section: &Section, job: &Job) -> Result<Vec<Self>> {
        let (operator, state): (Option<String>, Option<String>) = (section.get("operator")?, section.get("state")?);
        let uids = || job.operators.iter().map(|operator| &operator.uid);
        if let Some(uid) = operator.as_ref().filter(|uid| !uids().any(|known| known == *uid)) {
            return Err(
                section.error("operator", format!("there is no operator \"{uid}\"; {}", nearest_hint(uid, uids())))
            );
        }
        let subject = match (operator, state) {
            (Some(operator), Some(state)) if !state.contains('/') => Some(format!("{operator}/{state}")),
            (operator, state) => state.or(operator),
        };
        subject
            .iter()
            .try_for_each(|subject| job.states_named(subject).map(drop))
            .map_err(|error| section.error("state", error))?;

        let over = section.get("over")?.unwrap_or(Span::days(7));
        let no_findings = match section.node("no_findings").and_then(|node| bool::from_name(node.text().ok()?).ok()) {
            Some(is_on) => is_on.then(Vec::new),
            None => Some(finding_names(section, "no_findings")?).filter(|names| !names.is_empty()),
        };
        let figure: Option<Figure> = section.get("figure")?;
        let limit = |key: &str| {
            let read = |text: String| {
                let figure = figure.ok_or_else(|| section.missing("figure", "\"expired\""))?;
                figure
                    .parse(&text)
                    .map(|limit| (figure, limit))
                    .map_err(|error| section.error(key, format!("{key}: {error}")))
            };
            section.get::<String>(key)?.map(read).transpose()
        };
        let (at, is_of_fixed) = (section.get("at")?, section.flag("fixed")?.unwrap_or(false));
        let bounds = [
            limit("at_least")?.map(|(figure, limit)| Bound::AtLeast(figure, limit)),
            limit("at_most")?.map(|(figure, limit)| Bound::AtMost(figure, limit)),
            section.get("max_wrong")?.map(Bound::MaxWrong),
            section.get("min_wrong")?.map(Bound::MinWrong),
            percentage(section, "max_window_difference")?.map(Bound::MaxWindowDifference),
            section.get("max_size")?.map(Bound::MaxSize),
            percentage(section, "max_growth")?.map(|share| Bound::MaxGrowth(share, over)),
            section.get("max_managed_memory")?.map(Bound::MaxManagedMemory),
            section.get("max_checkpoint_size")?.map(Bound::MaxCheckpointSize),
            section.get("max_checkpoint_duration")?.map(Bound::MaxCheckpointDuration),
            no_findings.map(Bound::NoFindings),
        ];
        let bounds: Vec<Bound> = bounds
            .into_iter()
            .flatten()
            .chain(finding_names(section, "findings")?.into_iter().map(Bound::Finding))
            .collect();
        section.finish()?;
        if bounds.iter().any(|bound| matches!(bound, Bound::MaxCheckpointDuration(_)))
            && job.tuning.backend.bandwidth.is_none()
        {
            return Err(section.error(
                "max_checkpoint_duration",
                "a duration is modelled from a bandwidth; give yours as [backend] bandwidth = \"100mb\"",
            ));
        }
        if bounds.is_empty() {
            return Err(if figure.is_some() {
                section.missing("at_most", "100")
            } else {
                section.missing("max_wrong", "\"1%\"")
            });
        }
        Ok(bounds.into_iter().map(|bound| Self { subject: subject.clone(), bound, at, is_of_fixed }).collect())
    }
}

/// Prices are in any one currency; those of storage are for a GiB and a month.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Costs {
    pub disk: Option<f64>,
    pub checkpoint_storage: Option<f64>,
    /// How fast the job works through a backlog, and what an hour of that costs.
    pub replay_rate: Option<Rate>,
    pub replay_hour: Option<f64>,
    /// The disk that growing state would fill.
    pub disk_size: Option<Size>,
}

impl Costs {
    pub(super) fn read(section: &Section) -> Result<Self> {
        let price = |key: &str| match section.get::<f64>(key)? {
            Some(price) if !(0.0..1e12).contains(&price) => {
                Err(section.error(key, format!("{key} must be a price, from 0 up")))
            }
            price => Ok(price),
        };
        let costs = Self {
            disk: price("disk")?,
            checkpoint_storage: price("checkpoint_storage")?,
            replay_rate: section.get("replay_rate")?,
            replay_hour: price("replay_hour")?,
            disk_size: section.get("disk_size")?,
        };
        section.finish().map(|()| costs)
    }
}
