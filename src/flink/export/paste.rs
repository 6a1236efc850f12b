//! The few lines that change when a job goes from one set of TTLs to another.

use crate::{
    job::Job,
    model::Tuning,
    operator::SqlForm,
    state::UpdateType,
    units::{in_one_unit, option_duration},
};

/// The hint that gives a model's join or aggregate its TTLs in SQL. `None` for an operator that takes no hint.
pub(super) fn hint(job: &Job, tuning: &Tuning, operator: usize) -> Option<String> {
    let declared = &job.operators[operator].declared;
    matches!(declared.sql_form.as_ref()?, SqlForm::Join { .. } | SqlForm::GroupAggregate(_) | SqlForm::CountDistinct(_))
        .then(|| {
            let side = |(port, state): (&crate::operator::Port, usize)| {
                let ttl = option_duration(tuning.states[state].ttl_in_effect().unwrap_or_default());
                format!("'{}' = '{ttl}'", port.stream.name.replace('\'', "''").replace("*/", "* /"))
            };
            format!(
                "/*+ STATE_TTL({}) */",
                declared.ports.iter().zip(job.states_of(operator)).map(side).collect::<Vec<_>>().join(", ")
            )
        })
}

fn of_sql(job: &Job, tuning: &Tuning) -> Option<Vec<String>> {
    let sql = job.sql.as_ref()?;
    Some(match sql.export_sql(&sql.ttls(&tuning.states), None) {
        Ok(exported) => exported
            .changed_lines
            .into_iter()
            .chain(
                exported
                    .warnings
                    .iter()
                    .flat_map(|warning| warning.split("; "))
                    .map(|part| format!("-- {}", part.trim())),
            )
            .chain(
                (!exported.warnings.is_empty())
                    .then(|| "-- For that, save these TTLs with tune --write, and export the job file.".into()),
            )
            .collect(),
        Err(error) => vec![format!("-- {error}")],
    })
}

pub(crate) fn lines_to_paste(job: &Job, old: &Tuning, new: &Tuning) -> Vec<String> {
    if old == new {
        return Vec::new();
    } else if let Some(lines) = of_sql(job, new) {
        return lines;
    }
    let mut lines = Vec::new();
    for (index, operator) in job.operators.iter().enumerate() {
        let changed: Vec<usize> =
            job.states_of(index).filter(|state| old.states[*state] != new.states[*state]).collect();
        // A join is only in SQL. An aggregate may be either, so it gets both forms.
        let is_join = matches!(operator.declared.sql_form, Some(SqlForm::Join { .. }));
        let is_unhinted =
            matches!(operator.declared.sql_form, Some(SqlForm::TopN { .. } | SqlForm::ChangelogNormalize));
        lines.extend(changed.first().filter(|_| is_unhinted).map(|state| {
            let ttl = option_duration(new.states[*state].ttl_in_effect().unwrap_or_default());
            format!("\"ttl\" : \"{ttl}\"  -- {} takes no hint, so this goes in the compiled plan", operator.uid)
        }));
        for state in changed.iter().filter(|_| !is_join && !is_unhinted) {
            let (path, own) = (&job.states[*state].path, new.states[*state]);
            lines.push(match own.ttl_in_effect().map(in_one_unit) {
                Some((count, unit)) => {
                    let update =
                        if own.update == UpdateType::OnReadAndWrite { ".updateTtlOnReadAndWrite()" } else { "" };
                    format!("StateTtlConfig.newBuilder(Duration.of{}({count})){update}  // {path}", unit.java)
                }
                None => format!("// {path}: take out enableTimeToLive"),
            });
        }
        let hint = hint(job, new, index).filter(|_| !changed.is_empty());
        lines.extend(
            hint.map(|hint| {
                format!("SELECT {hint}  -- {}{}", operator.uid, if is_join { "" } else { ", if it is SQL" })
            }),
        );
    }
    lines
}
