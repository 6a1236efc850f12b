//! `--output`: each result as a line of JSON.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use serde::{Serialize, Serializer};

use crate::{
    Error, Result,
    job::Job,
    model::{Change, Column, Event},
    state::Key,
    units::Millis,
};

type Columns = Vec<(String, Column)>;

pub(crate) struct ResultLines {
    path: PathBuf,
    file: BufWriter<File>,
    /// The uid and columns of each operator of the job file, or of each of a SQL job's sinks.
    operators: Vec<Option<(String, Columns)>>,
}

#[derive(Serialize)]
struct Line<'a> {
    operator: &'a str,
    time_ms: Millis,
    change: Change,
    key: String,
    fields: Fields<'a>,
}

struct Fields<'a>(&'a [(String, Column)], &'a Event);

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, column)| (name, self.1.get(*column))))
    }
}

fn failed(path: &Path, error: io::Error) -> Error {
    Error::new(format!("cannot write {}: {error}", path.display()))
}

impl ResultLines {
    pub fn create(path: &Path, job: &Job) -> Result<Self> {
        let columns = |schema: usize| {
            job.schemas[schema].named_slots().into_iter().map(|(name, column)| (name.into(), column)).collect()
        };
        let is_written =
            |index: usize| if job.sql.is_some() { job.is_output(index) } else { index < job.listed_operators() };
        let operators = (job.operators.iter().enumerate())
            .map(|(index, operator)| is_written(index).then(|| (operator.uid.clone(), columns(operator.output.schema))))
            .collect();
        Ok(Self {
            path: path.into(),
            file: BufWriter::new(File::create(path).map_err(|error| failed(path, error))?),
            operators,
        })
    }

    pub fn write(&mut self, operator: usize, key: &Key, result: &Event) -> Result<()> {
        let Some((uid, columns)) = &self.operators[operator] else { return Ok(()) };
        let key = key.texts().collect::<Vec<_>>().join(",");
        let line = Line {
            operator: uid,
            time_ms: result.time(),
            change: result.change(),
            key,
            fields: Fields(columns, result),
        };
        let written = serde_json::to_writer(&mut self.file, &line)
            .map_err(io::Error::from)
            .and_then(|()| self.file.write_all(b"\n"));
        written.map_err(|error| failed(&self.path, error))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.file.flush().map_err(|error| failed(&self.path, error))
    }
}
