//! Asking Flink's planner about a script. A sample job's answers are recorded, so the JVM may never start.

use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value as Json, json};

use super::{
    connection::{Connection, ERROR, Message},
    jvm::{JavaOptions, Jvm},
    messages::{Fault, Id},
    plan::Plan,
    recordings::Recordings,
    script::Script,
};
use crate::{Error, Result};

/// A script as the JVM holds it.
pub(super) struct Planned {
    pub jvm: Arc<Jvm>,
    pub id: u64,
    _connection: Connection,
}

pub(crate) struct Planner {
    pub script: Script,
    pub(super) recordings: Recordings,
    java: JavaOptions,
    planned: Mutex<Option<Arc<Planned>>>,
}

impl Planner {
    /// `sample` is the name of a sample job that is run on its own input.
    pub fn new(script: Script, java: JavaOptions, sample: Option<&str>) -> Self {
        let recordings = Recordings::new(sample, &script, java.record_to.clone());
        Self { script, recordings, java, planned: Mutex::default() }
    }

    pub(super) fn plan(&self) -> Result<Plan> {
        let answer = match self.recordings.find("plan") {
            Some(mut recorded) => Message::read(&mut recorded)?,
            None => self.ask_for_plan()?.1,
        };
        self.recordings.keep("plan", std::slice::from_ref(&answer))?;
        answer.json()
    }

    pub(super) fn planned(&self) -> Result<Arc<Planned>> {
        let known = self.planned.lock().unwrap_or_else(PoisonError::into_inner).clone();
        known.map_or_else(|| self.ask_for_plan().map(|(planned, _)| planned), Ok)
    }

    fn ask_for_plan(&self) -> Result<(Arc<Planned>, Message)> {
        let (jvm, connection, answer) = self.ask(&self.script, json!({ "request": "plan" }))?;
        let planned = Arc::new(Planned { jvm, id: answer.json::<Id>()?.id, _connection: connection });
        *self.planned.lock().unwrap_or_else(PoisonError::into_inner) = Some(planned.clone());
        Ok((planned, answer))
    }

    /// Another script's plans alone. With `is_for_cluster`, Kafka's sources make their own watermarks, as real ones do.
    pub(super) fn compile(&self, script: &Script, is_for_cluster: bool) -> Result<Plan> {
        self.ask(script, json!({ "request": "compile", "pushes_watermarks": is_for_cluster }))?.2.json()
    }

    fn ask(&self, script: &Script, mut request: Json) -> Result<(Arc<Jvm>, Connection, Message)> {
        let jvm = self.java.jvm()?;
        request["steps"] = json!(script.steps);
        request["flink"] = json!(jvm.flink);
        let connection = jvm.connect()?;
        let answer = connection.ask(&request).map_err(|error| jvm.why_ended().unwrap_or(error))?;
        if answer.tag == ERROR {
            let Fault { message, line, .. } = answer.json()?;
            return Err(Error::at(script.place_of(line as usize), message));
        }
        Ok((jvm, connection, answer))
    }
}
