use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::{Line, Span},
    widgets::{Paragraph, Widget},
};

use super::{
    App,
    keys::{BINDINGS, Binding},
    widgets::popup,
};

/// The furthest that it scrolls, on the smallest screen.
pub(super) const MOST_SCROLLED: usize = 10;

pub(super) fn draw(app: &App, scrolled: usize, area: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let key_line = |binding: &Binding| {
        let keys: Vec<String> = app.keys.labels(binding.intent).collect();
        Line::from(vec![
            Span::styled(format!("{:>7}  ", keys.join(" ")), theme.key),
            Span::raw(binding.help_for(&app.frame.subject)),
        ])
    };
    let group = |(title, bindings): &(&'static str, &'static [Binding])| {
        let lines: Vec<Line> =
            bindings.iter().filter(|binding| binding.intent.applies_to(&app.frame.subject)).map(key_line).collect();
        (!lines.is_empty()).then(|| Line::styled(*title, theme.title)).into_iter().chain(lines)
    };
    let (doing, looking) = BINDINGS.split_at(BINDINGS.len() - 1);
    let (doing, mut looking): (Vec<Line>, Vec<Line>) =
        (doing.iter().flat_map(group).collect(), looking.iter().flat_map(group).collect());
    looking[0].push_span(Span::styled("  digits choose a view", theme.dim));
    let height = doing.len().max(looking.len());
    let inner = popup(
        theme,
        "Keys · a model beside your job: it never changes the job itself",
        area,
        (80, height as u16 + 2),
        buffer,
    );
    let hidden = height.saturating_sub(inner.height.into());
    let columns: [Rect; 2] = Layout::horizontal([Constraint::Fill(1); 2]).areas(inner);
    for (lines, column) in [looking, doing].into_iter().zip(columns) {
        Paragraph::new(lines).scroll((scrolled.min(hidden) as u16, 0)).render(column, buffer);
    }
    if scrolled < hidden {
        Line::from(Span::styled(" ↓ more ", theme.key))
            .right_aligned()
            .render(Rect { y: inner.bottom(), height: 1, ..inner }, buffer);
    }
}
