//! Puts an export together: the comment at its top, then the chosen form.

use super::{code, exporter::Exporter};
use crate::{
    Error, Result,
    job::{Job, parse_ttl},
    model::{Dialect, Tuning},
    sql::Exported,
    units::plain_text,
};

pub(crate) fn export(job: &Job, tuning: &Tuning, dialect: Dialect) -> Result<Exported> {
    match (&job.sql, dialect) {
        (Some(sql), Dialect::Plan) => sql.export_plan(&sql.ttls(&tuning.states)),
        (Some(sql), Dialect::Sql | Dialect::SampleSql) => {
            let flag = job.target.tuning_flags.iter().rfind(|flag| flag.is_job_wide_ttl());
            let job_wide = flag.map(|flag| parse_ttl(&flag.text).ok().flatten().unwrap_or_default());
            let mut exported = sql.export_sql(&sql.ttls(&tuning.states), job_wide)?;
            exported.warnings.extend(sql.secrets_warning());
            let changes = exported.changed_lines.iter().map(|line| format!("  {line}"));
            let lead = (!exported.changed_lines.is_empty()).then(|| "These lines have changed:".to_owned());
            let notes = lead.into_iter().chain(changes).chain(exported.warnings.iter().cloned());
            let head: String = notes.map(|note| format!("-- {}\n", plain_text(&note))).collect();
            Ok(Exported { text: head + &*exported.text, ..exported })
        }
        (Some(_), Dialect::Java | Dialect::Python) => {
            Err(Error::new("a SQL job's TTLs are set in its SQL or its plan; export one of those"))
        }
        (None, Dialect::Plan) => Err(Error::new("only a SQL job has a compiled plan")),
        _ => Ok(Exported { text: of_model(job, tuning, dialect), changed_lines: Vec::new(), warnings: Vec::new() }),
    }
}

fn of_model(job: &Job, tuning: &Tuning, dialect: Dialect) -> String {
    let mut export = Exporter { job, tuning, notes: Vec::new() };
    if matches!(dialect, Dialect::Java | Dialect::Python | Dialect::Sql) {
        export.note_what_flink_lacks();
    }
    let (mark, body) = match dialect {
        Dialect::Java => ("//", export.java()),
        Dialect::Python => ("#", export.python()),
        Dialect::Conf => ("#", export.conf()),
        Dialect::Sql | Dialect::SampleSql if job.call_log.is_some() => ("--", export.sql_of_call_log()),
        Dialect::Sql | Dialect::Plan => ("--", export.sql()),
        Dialect::SampleSql => ("--", export.sample_sql()),
    };
    let title = format!("{}, for Flink {}.", job.name, tuning.backend.config.flink);
    // Java interprets Unicode escapes even in comments.
    let comment = |text: &String| {
        if dialect == Dialect::Java { code::escaped(text, true).replace("\\\"", "\"") } else { plain_text(text).into() }
    };
    let head: String =
        [&title].into_iter().chain(&export.notes).map(|text| format!("{mark} {}\n", comment(text))).collect();
    format!("{head}\n{body}")
}
