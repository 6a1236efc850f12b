use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::{Line, Span},
    widgets::{Paragraph, Widget},
};

use super::{
    Theme,
    keys::{BINDINGS, Binding},
    widgets::popup,
};

pub(super) fn draw(theme: &Theme, area: Rect, buffer: &mut Buffer) {
    let inner = popup(theme, "Keys · a model beside your job: it never changes the job itself", area, (76, 21), buffer);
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
    looking.insert(1, key_line(format!("1-{}", super::views::View::ALL.len()), "choose a view"));
    Paragraph::new(others.iter().flat_map(group).collect::<Vec<_>>()).render(left, buffer);
    Paragraph::new(looking).render(right, buffer);
}
