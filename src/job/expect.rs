//! `[[expect]]`: bounds that `shelflife check` tests.

use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

use super::{JobState, Moment, states::states_named};
use crate::{
    Result,
    model::{Budget, Figure, FindingName, Tuning},
    operator::OperatorPlan,
    settings::{Names, Node, Setting, SettingValue, settings_table, text_value},
    units::{Share, Size, Span, nearest_hint},
};

#[derive(Deserialize, JsonSchema)]
pub(super) struct ExpectSettings {
    /// The uid of the operator that the bounds are for. The default is the whole job.
    operator: Setting<String>,
    /// The state that the bounds are for.
    state: Setting<String>,
    /// When the bounds are tested: a duration from the start, or a time. The default is the end.
    at: Setting<Moment>,
    /// Whether the bounds are for the run with the job's `[fix]`.
    fixed: Setting<bool>,
    /// The figure that `at_least` and `at_most` bound.
    figure: Setting<Figure>,
    /// The least that `figure` may be.
    at_least: Setting<String>,
    /// The most that `figure` may be.
    at_most: Setting<String>,
    /// The most wrong results, as a share or a count.
    max_wrong: Setting<Budget>,
    /// The fewest wrong results, as a share or a count.
    min_wrong: Setting<Budget>,
    /// The most that any window of `distinct` may differ from the twin's.
    max_window_difference: Setting<Percentage>,
    /// The most stored bytes, at their peak.
    max_size: Setting<Size>,
    /// The most that the live bytes may grow within `over`.
    max_growth: Setting<Percentage>,
    /// The length of the last part of the run, which `max_growth` looks at. The default is 7d.
    over: Setting<Span>,
    /// The greatest share of a slot's memory budget for memtables.
    max_managed_memory: Setting<Share>,
    /// The size of the largest checkpoint.
    max_checkpoint_size: Setting<Size>,
    /// The 95th percentile of the checkpoints' durations. It needs the backend's `bandwidth`.
    max_checkpoint_duration: Setting<Span>,
    /// Findings that must not be raised, or `true` for all.
    no_findings: Setting<NoFindings>,
    /// Findings that must be raised.
    findings: Setting<FindingNames>,
}
settings_table!(ExpectSettings);

#[derive(Clone)]
pub(super) struct FindingNames(pub Vec<FindingName>);

impl SettingValue for FindingNames {
    fn read(node: &Node, key: &str) -> Result<Self> {
        let parse = |name: &String| name.parse().map_err(|error| node.error(format!("{key}: {error}")));
        Names::read(node, key)?.0.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        Names::schema(generator)
    }
}

/// `true` or a list of names gives a bound. `false` or an empty list gives none.
struct NoFindings(Option<Bound>);

impl SettingValue for NoFindings {
    fn read(node: &Node, key: &str) -> Result<Self> {
        let names = match bool::read(node, key) {
            Ok(is_on) => is_on.then(Vec::new),
            Err(_) => Some(FindingNames::read(node, key)?.0).filter(|names| !names.is_empty()),
        };
        Ok(Self(names.map(Bound::NoFindings)))
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        Names::schema(generator)
    }
}

/// A share that can be over 100%, as growth can.
#[derive(Clone, Copy)]
struct Percentage(Share);

impl FromStr for Percentage {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok()) {
            Some(percent) if (0.0..1e9).contains(&percent) => Ok(Self(Share(percent / 100.0))),
            _ => text.parse().map(Self),
        }
    }
}

text_value! {
    Percentage => { "type": ["string", "number"], "examples": ["5%"] },
    Budget => { "type": ["string", "number"], "examples": ["1%", 100] },
}

/// One condition on a run. [`ExpectSettings`] says what each measures.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Bound {
    MaxWrong(Budget),
    MinWrong(Budget),
    MaxWindowDifference(Share),
    MaxSize(Size),
    /// The span is the last part of the run, over which growth is measured.
    MaxGrowth(Share, Span),
    MaxManagedMemory(Share),
    MaxCheckpointSize(Size),
    MaxCheckpointDuration(Span),
    /// None of these findings is raised. With no names, no finding is.
    NoFindings(Vec<FindingName>),
    Finding(FindingName),
    AtLeast(Figure, f64),
    AtMost(Figure, f64),
}

pub(crate) struct Expectation {
    /// An operator's uid or a state's path. `None` is the whole job.
    pub subject: Option<String>,
    pub bound: Bound,
    /// `None` is the end of the run.
    pub at: Option<Moment>,
    /// Whether it is for the run with the job's `[fix]`.
    pub is_of_fixed: bool,
}

impl ExpectSettings {
    /// One expectation for each bound in the table.
    pub fn resolve(
        &self,
        operators: &[OperatorPlan],
        states: &[JobState],
        tuning: &Tuning,
    ) -> Result<Vec<Expectation>> {
        let subject = self.subject(operators, states)?;
        let bounds = self.bounds()?;
        if self.max_checkpoint_duration.is_given() && tuning.backend.bandwidth.is_none() {
            return Err(self
                .max_checkpoint_duration
                .error("a duration is modelled from a bandwidth; give yours as [backend] bandwidth = \"100mb\""));
        }
        if bounds.is_empty() {
            return Err(if self.figure.is_given() {
                self.at_most.missing("100")
            } else {
                self.max_wrong.missing("\"1%\"")
            });
        }
        let (at, is_of_fixed) = (self.at.get(), self.fixed.or(false));
        Ok(bounds.into_iter().map(|bound| Expectation { subject: subject.clone(), bound, at, is_of_fixed }).collect())
    }

    fn subject(&self, operators: &[OperatorPlan], states: &[JobState]) -> Result<Option<String>> {
        let uids: Vec<&str> = operators.iter().map(|operator| operator.uid.as_str()).collect();
        if let Some(uid) = self.operator.text().filter(|uid| !uids.contains(uid)) {
            return Err(self.operator.error(format!("there is no operator \"{uid}\"; {}", nearest_hint(uid, uids))));
        }
        let subject = match (self.operator.get(), self.state.get()) {
            (Some(operator), Some(state)) if !state.contains('/') => Some(format!("{operator}/{state}")),
            (operator, state) => state.or(operator),
        };
        let is_sink =
            |uid: &&String| operators.iter().any(|operator| operator.uid == **uid && operator.declared.is_sink);
        if let Some(subject) = subject.as_ref().filter(|subject| !is_sink(subject)) {
            states_named(states, subject).map_err(|error| self.state.error(error))?;
        }
        Ok(subject)
    }

    /// `at_least` or `at_most`, in the unit of the figure.
    fn figure_bound(&self, limit: &Setting<String>, bound: fn(Figure, f64) -> Bound) -> Result<Option<Bound>> {
        let Some(text) = limit.text() else { return Ok(None) };
        let figure = self.figure.require("\"expired\"")?;
        Ok(Some(bound(figure, figure.parse(text).map_err(|error| limit.invalid(error))?)))
    }

    fn bounds(&self) -> Result<Vec<Bound>> {
        let bounds = [
            self.figure_bound(&self.at_least, Bound::AtLeast)?,
            self.figure_bound(&self.at_most, Bound::AtMost)?,
            self.max_wrong.get().map(Bound::MaxWrong),
            self.min_wrong.get().map(Bound::MinWrong),
            self.max_window_difference.get().map(|share| Bound::MaxWindowDifference(share.0)),
            self.max_size.get().map(Bound::MaxSize),
            self.max_growth.get().map(|share| Bound::MaxGrowth(share.0, self.over.or(Span::days(7)))),
            self.max_managed_memory.get().map(Bound::MaxManagedMemory),
            self.max_checkpoint_size.get().map(Bound::MaxCheckpointSize),
            self.max_checkpoint_duration.get().map(Bound::MaxCheckpointDuration),
            self.no_findings.as_ref().and_then(|no_findings| no_findings.0.clone()),
        ];
        let findings = self.findings.get().into_iter().flat_map(|names| names.0).map(Bound::Finding);
        Ok(bounds.into_iter().flatten().chain(findings).collect())
    }
}
