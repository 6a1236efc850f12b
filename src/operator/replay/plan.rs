//! What the replay of a tapped operator declares.

use super::{
    calls::{Replay, ReplayedState},
    counts::PER_STATE,
};
use crate::{
    model::{Cause, Column, LogClock},
    operator::{
        OperatorPlan, Port, Stream, Streams, Upstream,
        declared::{Declared, DeclaredState},
    },
    source::{RequiredFields, Schema, TappedOperator, TappedState},
    state::{Encoding, Kind, NamespaceType, StateSpec, Visibility},
    units::Span,
};

/// The states of Flink SQL's Top-N operators that are read through a cache.
const CACHED_STATES: [&str; 3] = ["data-state-with-append", "data-state-with-update", "Top1-Rank-State"];

fn declare(state: &TappedState) -> DeclaredState {
    let spec = StateSpec {
        map_keys: (state.kind == Kind::Map).then_some(Encoding::Packed),
        namespace: if state.is_namespaced { NamespaceType::Opaque } else { NamespaceType::Void },
        is_opaque: true,
        ..StateSpec::new::<()>(state.name.clone(), state.kind)
    };
    // Flink gives a window's contents no TTL, and a log cannot tell them from other state that a window has.
    DeclaredState { spec, takes_ttl: !state.is_namespaced || state.tuning.ttl.is_some(), is_unused: false, sql: None }
}

impl OperatorPlan {
    /// `index` is its own among the job's operators, and that of its source.
    pub fn replay(
        tapped: &TappedOperator,
        clock: LogClock,
        index: usize,
        lookback: Option<Span>,
        streams: &mut Streams,
    ) -> Self {
        let stream = streams.ready[index].clone();
        let results =
            Schema::complete(format!("the operator \"{}\"", tapped.name), vec!["state".into(), "found".into()]);
        let schema = streams.add_schema(results);
        let replayed = |state: &TappedState| {
            let hides_expired =
                clock == LogClock::Processing && state.tuning.visibility == Visibility::NeverReturnExpired;
            ReplayedState {
                name: state.name.as_str().into(),
                kind: state.kind,
                is_namespaced: state.is_namespaced,
                has_ttl: state.tuning.ttl_in_effect().is_some(),
                resets_at: state.tuning.ttl_in_effect().filter(|_| hides_expired).map(|ttl| (ttl, state.tuning.update)),
            }
        };
        let required = RequiredFields { key: vec![Column(0)], ..RequiredFields::default() };
        Self {
            uid: tapped.name.clone(),
            type_name: "tapped",
            operator: Box::new(Replay { states: tapped.states.iter().map(replayed).collect() }),
            output: Stream { from: Upstream::Operator(index), source: None, schema, ..stream.clone() },
            declared: Declared {
                ports: vec![Port { stream, required, bucket: None, is_broadcast: false }],
                states: tapped.states.iter().map(declare).collect(),
                has_independent_states: true,
                has_rank_cache: tapped.states.iter().any(|state| CACHED_STATES.contains(&state.name.as_str())),
                output: Some(schema),
                cause: Some(Cause::ValueForgotten),
                emits_reads: true,
                unnamed_counts: tapped.states.len() * PER_STATE + 1,
                ..Declared::default()
            },
            lookback,
            sends_update_before: false,
        }
    }
}
