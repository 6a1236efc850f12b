//! A job's settings in Flink's own forms. What a form cannot express is said in a comment at its top.

mod code;
mod conf;
mod sql;
mod sql_tables;

use crate::{
    job::Job,
    model::{Dialect, Tuning},
    state::TtlClock,
    units::{Span, plain_text},
};

struct Export<'a> {
    job: &'a Job,
    tuning: &'a Tuning,
    notes: Vec<String>,
}

/// A count of the largest unit that divides it, and that unit's place from days to milliseconds.
fn in_one_unit(span: Span) -> (i64, usize) {
    let units = [Span::days(1), Span::hours(1), Span::minutes(1), Span::seconds(1), Span::millis(1)].map(Span::ms);
    let unit = units.iter().position(|unit| span.ms() % unit == 0).unwrap_or(4);
    (span.ms() / units[unit], unit)
}

/// Flink's options take one number and one unit.
fn option_duration(span: Span) -> String {
    let (count, unit) = in_one_unit(span);
    format!("{count} {}", ["d", "h", "min", "s", "ms"][unit])
}

impl Export<'_> {
    fn note_what_flink_lacks(&mut self) {
        for (state, tuning) in self.job.states.iter().zip(&self.tuning.states) {
            let is_sent = self.job.operators[state.operator]
                .declared
                .control
                .as_ref()
                .is_some_and(|control| control.state == state.index);
            let lacking = [
                (tuning.clock == TtlClock::Watermark, "TTL by event time"),
                (!state.tiers.is_empty(), "tiers"),
                (is_sent, "TTL that a stream can change"),
            ];
            let notes = lacking
                .into_iter()
                .filter(|(applies, _)| *applies)
                .map(|(_, what)| format!("{}: Flink has no {what}, so that is left out.", state.path));
            self.notes.extend(notes);
        }
        if self.job.schedule.iter().any(|entry| !entry.settings.is_empty()) {
            self.notes.push("The schedule's changes are left out: in Flink, each is a redeploy.".into());
        }
    }
}

pub(crate) fn export(job: &Job, tuning: &Tuning, dialect: Dialect) -> String {
    let mut export = Export { job, tuning, notes: Vec::new() };
    if matches!(dialect, Dialect::Java | Dialect::Python | Dialect::Sql) {
        export.note_what_flink_lacks();
    }
    let (mark, body) = match dialect {
        Dialect::Java => ("//", export.java()),
        Dialect::Python => ("#", export.python()),
        Dialect::Conf => ("#", export.conf()),
        Dialect::Sql => ("--", export.sql()),
        Dialect::SampleSql => ("--", export.sample_sql()),
    };
    let title = format!("{}, for Flink {}.", job.name, tuning.backend.config.flink);
    // Java reads escapes even in comments.
    let comment = |text: &String| {
        if dialect == Dialect::Java { code::escaped(text, true).replace("\\\"", "\"") } else { plain_text(text).into() }
    };
    let head: String =
        [&title].into_iter().chain(&export.notes).map(|text| format!("{mark} {}\n", comment(text))).collect();
    format!("{head}\n{body}")
}
