//! Records in the log's encoding that come as a stream, from a Flink that runs SQL here.

use compact_str::CompactString;

use super::{
    log::TappedState,
    records::{Decoded, Records, Slot},
    usual_calls::UsualCalls,
};
use crate::model::Value;

/// Makes events of one operator's records, which have their keys' text.
pub(crate) struct CallDecoder {
    slots: Vec<Slot>,
    usual_calls: UsualCalls,
    record: Decoded,
}

impl CallDecoder {
    pub fn new(states: &[TappedState]) -> Self {
        let slot = |(index, state): (usize, &TappedState)| Slot {
            logged: index as u64,
            index: Some(index as u8),
            kind: state.kind,
            is_namespaced: state.is_namespaced,
        };
        let slots = states.iter().enumerate().map(slot).collect();
        Self { slots, usual_calls: UsualCalls::new(states.len()), record: Decoded::default() }
    }

    /// The key and the packed calls of the record whose time has just been read. `None` if it is malformed.
    pub fn read(&mut self, records: &mut Records) -> Option<[Value; 2]> {
        records.decode(&self.slots, true, true, &mut self.record)?;
        Some(event_fields(&mut self.record, &mut self.usual_calls))
    }
}

pub(super) fn event_fields(record: &mut Decoded, usual_calls: &mut UsualCalls) -> [Value; 2] {
    if !record.is_timer {
        usual_calls.apply(&mut record.calls);
    }
    let mut packed = CompactString::default();
    record.calls.iter().for_each(|call| call.pack(&mut packed));
    [Value::Text(record.key.clone()), Value::Text(packed)]
}
