//! Findings: a list, and the selected one in full with its fix.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::Line,
    widgets::{Paragraph, Widget},
};

use crate::{
    model::Finding,
    tui::{
        App,
        keys::Intent,
        widgets::{Column, Table, panel, paragraphs, placeholder},
    },
};

const COLUMNS: [Column; 3] =
    [Column::words("finding", 0), Column::words("about", 0).flexible(14), Column::words("fix", 1).flexible(12)];

pub(super) fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let (theme, findings) = (&app.theme, &app.frame.summary.findings);
    let Some(selected) = app.row() else {
        return placeholder(
            theme,
            "Nothing to report so far. Some findings need several TTLs of input to show.",
            panel(theme, "Findings", area, buffer),
            buffer,
        );
    };
    let [top, bottom] =
        Layout::vertical([Constraint::Length((findings.len() as u16 + 3).min(area.height / 2)), Constraint::Fill(1)])
            .areas(area);
    let row = |finding: &Finding| {
        vec![
            Line::styled(finding.name.to_string(), theme.warning),
            Line::raw(finding.subject.clone()),
            Line::styled(finding.fix_text().unwrap_or_default(), theme.dim),
        ]
    };
    Table { columns: &COLUMNS, rows: findings.iter().map(row).collect(), selected: Some(selected) }.draw(
        theme,
        panel(theme, "Findings", top, buffer),
        buffer,
    );

    let finding = &findings[selected];
    let inner = panel(theme, &format!("{} · {}", finding.name, finding.subject), bottom, buffer);
    let fix = finding.fix_text().map(|fix| (format!("{} applies {fix}", app.keys.label(Intent::Open)), theme.good));
    let silence = (
        format!(
            "{} silences it for now. For good, put silence = [\"{}\"] at the top of the job file.",
            app.keys.label(Intent::Silence),
            finding.name
        ),
        theme.dim,
    );
    let texts = [(finding.message.clone(), theme.text), (String::new(), theme.text)]
        .into_iter()
        .chain(fix)
        .chain(app.is_of_a_run().then_some(silence));
    Paragraph::new(paragraphs(texts, inner.width.min(100))).render(inner, buffer);
}
