//! Keys: what one state stores, a page at a time.

use crossterm::event::KeyEvent;
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span as Text},
    widgets::Widget,
};

use super::{
    key_filter::{FILTER, KeyFilter},
    key_history::KeyHistoryView,
    view::{Hints, List, Response, View},
};
use crate::{
    model::{Answer, Frame, KEYS_PER_PAGE, KeyOrder, KeyRow, KeysPage, KeysQuery, Query, Subject},
    tui::{
        context::Context,
        input::{Binding, Intent},
        widgets::{Column, Cycle, FixedKeys, Selection, Table, panel, placeholder},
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

#[derive(Default)]
pub(super) struct Keys {
    /// Among all keys that match the filter, not only those of the page.
    selection: Selection,
    order: Cycle,
    filter: KeyFilter,
}

impl Keys {
    fn wanted_page(&self, cx: &Context) -> KeysQuery {
        KeysQuery {
            state: cx.state,
            filter: self.filter.text().into(),
            order: self.order.of(&[KeyOrder::Size, KeyOrder::Heat, KeyOrder::Expiry]),
            offset: self.selection.row(total(cx)).unwrap_or(0) / KEYS_PER_PAGE * KEYS_PER_PAGE,
        }
    }

    /// The key whose history Enter opens. Only a run has histories, as they are found by running again.
    fn key_to_open<'a>(&self, cx: &'a Context) -> Option<&'a str> {
        let page = page(cx).filter(|_| cx.is_run())?;
        Some(&page.rows.get(self.selection.row(page.total)?.checked_sub(page.query.offset)?)?.key)
    }
}

/// The latest page, which stays on the screen until the wanted one arrives.
fn page(cx: &Context) -> Option<&KeysPage> {
    cx.answers.find(|answer| match answer {
        Answer::Keys(page) if page.query.state == cx.state => Some(page),
        _ => None,
    })
}

fn total(cx: &Context) -> usize {
    page(cx).map_or(0, |page| page.total)
}

fn row<'a>(cx: &Context, has_collections: bool, row: &KeyRow) -> Vec<Line<'a>> {
    let theme = &cx.theme;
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
        // Without a TTL, a snapshot's entries have no timestamps.
        if cx.is_run() || cx.selected_state().takes_ttl { row.age.rough().to_string() } else { String::new() },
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

impl View for Keys {
    fn title(&self) -> &'static str {
        "Keys"
    }

    fn suits(&self, frame: &Frame) -> bool {
        !matches!(frame.subject, Subject::Cluster(_))
    }

    fn bindings(&self) -> &'static [Binding] {
        &[FILTER]
    }

    fn hints(&self, cx: &Context) -> Hints {
        Hints::of(&[Intent::NextState, FILTER.intent]).with(Intent::Measure, "order").with_if(
            self.key_to_open(cx).is_some(),
            Intent::Open,
            "open",
        )
    }

    fn query(&self, cx: &Context) -> Option<Query> {
        Some(Query::Keys(self.wanted_page(cx)))
    }

    fn list(&mut self, cx: &Context) -> Option<List<'_>> {
        Some(List { len: total(cx), selection: &mut self.selection })
    }

    fn on_show(&mut self, measure: usize) {
        self.order = Cycle(measure);
        self.filter.stop_typing();
    }

    fn on_intent(&mut self, intent: Intent, cx: &Context) -> Response {
        match intent {
            Intent::Open if let Some(key) = self.key_to_open(cx) => return KeyHistoryView::open(key, cx.state),

            Intent::Measure => self.order.advance(),
            _ => return self.filter.on_intent(intent),
        }
        Response::Handled
    }

    fn typing_hints(&self) -> Option<FixedKeys> {
        self.filter.typing_hints()
    }

    fn on_typed(&mut self, key: KeyEvent) {
        self.filter.on_typed(key);
        self.selection = Selection::default();
    }

    fn draw(&self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let theme = &cx.theme;
        let wanted = self.wanted_page(cx);
        let filter = self.filter.title();
        let inner = panel(
            theme,
            &format!(
                "{} · {} by {}{filter}",
                cx.selected_state().path(),
                if cx.is_snapshot() { "the largest keys" } else { "keys" },
                wanted.order
            ),
            area,
            buffer,
        );
        let Some(page) = page(cx) else { return };
        let Some(selected) = self.selection.row(page.total) else {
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
        let rows = page.rows.iter().map(|key| row(cx, has_collections, key)).collect();
        let on_page = selected.saturating_sub(page.query.offset).min(page.rows.len().saturating_sub(1));
        Table { columns: &COLUMNS, rows, selected: Some(on_page) }.draw(theme, inner, buffer);
        // This covers the table's own row count, which is of this page alone.
        let place = vec![
            Text::styled("─".repeat(12), theme.border),
            Text::styled(format!(" {} of {} ", grouped(selected as u64 + 1), grouped(page.total as u64)), theme.dim),
        ];
        Line::from(place).right_aligned().render(Rect { y: inner.bottom(), height: 1, ..inner }, buffer);
    }
}
