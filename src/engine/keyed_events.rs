//! The events that reach an operator straight from its sources, without running it.

use super::{Inputs, arrivals::Arrivals, stage::read_key};
use crate::{Result, job::Job, operator::Upstream, source::Record, state::Key, units::Millis};

impl Inputs {
    /// Visits each with the time at which the job would get to it, until `visit` returns false.
    /// The schedule is not followed.
    pub fn each_keyed_event(
        &self,
        job: &Job,
        operator: usize,
        mut visit: impl FnMut(Millis, &Key) -> Result<bool>,
    ) -> Result<()> {
        let ports = &job.operators[operator].declared.ports;
        let mut arrivals = Arrivals::new(job, self)?;
        let (mut record, mut key) = (Box::<Record>::default(), Key::default());
        while let Some((source, time)) = arrivals.peek() {
            arrivals.take(source, &mut record)?;
            let readers =
                ports.iter().filter(|port| port.stream.from == Upstream::Source(source) && !port.is_broadcast);
            for port in readers.filter(|port| port.needs.lack(&record.event).is_none()) {
                if read_key(port, &record.event, job.projection, &mut key) && !visit(time, &key)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
