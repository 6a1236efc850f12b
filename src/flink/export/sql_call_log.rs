//! The TTLs of a tapped job for its SQL, which a call log does not hold.

use super::exporter::Exporter;
use crate::units::option_duration;
use crate::{job::SQL_TTL, state::UpdateType};

impl Exporter<'_> {
    /// The option sets every state's TTL, so it is given only if all have the same.
    pub(super) fn sql_of_call_log(&mut self) -> String {
        let states = || self.job.states.iter().zip(&self.tuning.states).filter(|(state, _)| state.takes_ttl);
        let ttls: Vec<String> =
            states().map(|(_, own)| option_duration(own.ttl_in_effect().unwrap_or_default())).collect();
        let mut notes = vec!["A call log holds no query, so these are only its TTLs. 0 is none.".to_owned()];
        if states().any(|(_, own)| own.ttl.is_some() && own.update == UpdateType::OnReadAndWrite) {
            notes.push("SQL has no OnReadAndWrite: there, only a write restarts a TTL.".into());
        }
        let shared = ttls.first().filter(|first| ttls.iter().all(|ttl| ttl == *first));
        if shared.is_none() {
            notes.push(
                "They differ, so set each by a STATE_TTL hint on its join or GROUP BY, or in a compiled plan:".into(),
            );
            notes.extend(states().zip(&ttls).map(|((state, _), ttl)| format!("  {}: {ttl}", state.path)));
        }
        self.notes.extend(notes);
        shared.map(|ttl| format!("SET '{SQL_TTL}' = '{ttl}';\n")).unwrap_or_default()
    }
}
