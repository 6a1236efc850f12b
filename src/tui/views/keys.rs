//! Keys: what one state stores, a page at a time.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span as Text},
    widgets::Widget,
};

use crate::{
    engine::KEYS_PER_PAGE,
    model::{KeyOrder, KeyRow, KeysPage, KeysQuery},
    tui::{
        App,
        widgets::{Column, Table, panel, placeholder},
    },
    units::{Size, Span, grouped, short_count},
};

const COLUMNS: [Column; 8] = [
    Column::words("key", 0).flexible(12),
    Column::words("status", 1),
    Column::number("age", 2),
    Column::number("left", 0),
    Column::number("entries", 4),
    Column::number("size", 3),
    Column::number("heat", 5),
    Column::words("value", 6).flexible(10),
];

pub(super) fn query(app: &App) -> KeysQuery {
    let order = [KeyOrder::Size, KeyOrder::Heat, KeyOrder::Expiry][app.measure % 3];
    KeysQuery {
        state: app.state,
        filter: app.filter.value().into(),
        order,
        offset: app.row().unwrap_or(0) / KEYS_PER_PAGE * KEYS_PER_PAGE,
    }
}

/// While the next page is on its way, the last one stays.
pub(super) fn page(app: &App) -> Option<&KeysPage> {
    app.answers.keys.as_ref().filter(|page| page.query.state == app.state)
}

pub(super) fn selected(app: &App) -> Option<&KeyRow> {
    let page = page(app)?;
    page.rows.get(app.row()?.checked_sub(page.query.offset)?)
}

fn row<'a>(app: &App, has_collections: bool, row: &KeyRow) -> Vec<Line<'a>> {
    let theme = &app.theme;
    let status = match row.expired_entries {
        0 => Line::styled("live", theme.live),
        expired if expired == row.stored.entries => Line::styled("expired", theme.expired),
        expired => Line::styled(format!("{} expired", short_count(expired)), theme.expired),
    };
    let left = row
        .left_ms
        .map(|left| format!("{}{}", if left <= 0 { "−" } else { "" }, Span::millis(left.saturating_abs()).rough()));
    let entries = if has_collections { short_count(row.stored.entries) } else { String::new() };
    let figures = [
        row.age.rough().to_string(),
        left.unwrap_or_default(),
        entries,
        Size(row.stored.bytes).to_string(),
        if row.heat > 0 { short_count(row.heat.into()) } else { String::new() },
    ];
    [Line::raw(row.key.clone()), status]
        .into_iter()
        .chain(figures.map(Line::raw))
        .chain([Line::styled(row.value.clone(), theme.dim)])
        .collect()
}

pub(super) fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let (theme, wanted) = (&app.theme, query(app));
    let filter = match (app.is_filtering, wanted.filter.is_empty()) {
        (false, true) => String::new(),
        (is_typing, _) => format!(" · /{}{}", wanted.filter, if is_typing { "_" } else { "" }),
    };
    let inner = panel(
        theme,
        &format!(
            "{} · {} by {}{filter}",
            app.frame.summary.states[app.state].path(),
            if matches!(app.frame.subject, crate::model::Subject::Snapshot(_)) { "the largest keys" } else { "keys" },
            wanted.order
        ),
        area,
        buffer,
    );
    let Some(page) = page(app) else { return };
    let Some(selected) = app.row() else {
        return placeholder(
            theme,
            if wanted.filter.is_empty() {
                "This state stores nothing."
            } else {
                "No stored key has that in it. Esc clears the filter."
            },
            inner,
            buffer,
        );
    };
    let has_collections = page.rows.iter().any(|row| row.stored.entries > 1);
    let rows = page.rows.iter().map(|key| row(app, has_collections, key)).collect();
    let on_page = selected.saturating_sub(page.query.offset).min(page.rows.len().saturating_sub(1));
    Table { columns: &COLUMNS, rows, selected: Some(on_page) }.draw(theme, inner, buffer);
    // Over the table's own count, which knows only this page.
    let place = vec![
        Text::styled("─".repeat(12), theme.border),
        Text::styled(format!(" {} of {} ", grouped(selected as u64 + 1), grouped(page.total as u64)), theme.dim),
    ];
    Line::from(place).right_aligned().render(Rect { y: inner.bottom(), height: 1, ..inner }, buffer);
}
