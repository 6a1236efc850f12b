use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::{Line, Span},
    widgets::{Paragraph, Widget},
};

use super::{
    Theme,
    keys::{BINDINGS, Binding},
    views::View,
    widgets::popup,
};

pub(super) fn draw(theme: &Theme, area: Rect, buffer: &mut Buffer) {
    let inner = popup(theme, "Keys · a model beside your job: it never changes the job itself", area, (80, 22), buffer);
    let key_line = |keys: String, help: &'static str| {
        Line::from(vec![Span::styled(format!("{keys:>7}  "), theme.key), Span::raw(help)])
    };
    let group = |(title, bindings): &(&'static str, &'static [Binding])| {
        let lines = bindings.iter().map(|binding| key_line(binding.label(true), binding.help));
        [Line::styled(*title, theme.title)].into_iter().chain(lines).collect::<Vec<_>>()
    };
    let [left, right] = Layout::horizontal([Constraint::Fill(1); 2]).areas(inner);
    let (last, others) = (&BINDINGS[BINDINGS.len() - 1], &BINDINGS[..BINDINGS.len() - 1]);
    let mut looking = group(last);
    looking[0].push_span(Span::styled(format!("  1-{} choose a view", View::ALL.len()), theme.dim));
    let mut doing: Vec<Line> = others.iter().flat_map(group).collect();
    // The first heading gives way where there is no room for all.
    doing.drain(..doing.len().saturating_sub(left.height.into()).min(1));
    Paragraph::new(doing).render(left, buffer);
    Paragraph::new(looking).render(right, buffer);
}
