//! The editor: every setting of the selected state and of the backend, with what an edit would do.

use crossterm::event::{Event, KeyCode, KeyEvent};
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::Style,
    text::{Line, Span as Text},
    widgets::{Paragraph, Widget},
};
use tui_input::{Input, backend::crossterm::EventHandler};

use super::overlay::{Outcome, Overlay, OverlayKind};
use crate::{
    job::{Tunable, caveats},
    model::{Action, Answer, Command, Effect, Query, Tuning},
    state::{backend::BackendKind, store::Amount},
    tui::{
        context::Context,
        input::is_control,
        widgets::{Footer, clip, panel, wrap},
    },
    units::{Size, Span, counted},
};

const LABEL_WIDTH: usize = 14;
const LONGEST_TEXT: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::tui) enum Page {
    State,
    Backend,
    /// For a snapshot, where only the assumed TTL can change.
    TtlOnly,
}

pub(in crate::tui) struct Editor {
    state: usize,
    /// Whether Tab switches between the state and the backend.
    has_both_pages: bool,
    /// In SQL, a state has no setting but its TTL.
    is_sql: bool,
    page: Page,
    selected: usize,
    /// Only the settings that the user changed, so that applying them does not undo a scheduled change made meanwhile.
    edits: Vec<(Tunable, String)>,
    /// Whether typing appends to the selected value. If not, the first letter replaces it.
    is_typing: bool,
}

/// Sets a value. For a setting with named choices, any unambiguous prefix will do, in any letter case.
fn set(tunable: Tunable, tuning: &mut Tuning, text: &str) -> Result<(), String> {
    tunable.set(tuning, text).or_else(|error| {
        let starts = |step: &&&str| {
            text.starts_with(char::is_alphabetic) && step.to_lowercase().starts_with(&text.to_lowercase())
        };
        match tunable.steps().iter().filter(starts).collect::<Vec<_>>().as_slice() {
            [only] => tunable.set(tuning, only),
            _ => Err(error),
        }
    })
}

impl Editor {
    pub fn new(page: Page, cx: &Context) -> Self {
        let has_both_pages = page != Page::TtlOnly && cx.selected_state().takes_ttl;
        Self {
            state: cx.state,
            has_both_pages,
            is_sql: cx.frame.summary.sql.is_some(),
            page,
            selected: 0,
            edits: Vec::new(),
            is_typing: false,
        }
    }

    fn tunables(&self) -> Vec<Tunable> {
        match self.page {
            Page::State if !self.is_sql => Tunable::of_state(self.state).collect(),
            Page::State | Page::TtlOnly => Tunable::of_state(self.state).take(1).collect(),
            Page::Backend => Tunable::of_backend().collect(),
        }
    }

    /// The current settings, with every edit that parses.
    fn draft(&self, current: &Tuning) -> Tuning {
        let mut draft = current.clone();
        self.edits.iter().for_each(|(tunable, text)| _ = set(*tunable, &mut draft, text));
        draft
    }

    fn error(&self, current: &Tuning) -> Option<String> {
        self.edits.iter().find_map(|(tunable, text)| {
            set(*tunable, &mut current.clone(), text).err().map(|error| format!("{}: {error}", tunable.label()))
        })
    }

    fn text(&self, tunable: Tunable, current: &Tuning) -> String {
        self.edits
            .iter()
            .find(|(edited, _)| *edited == tunable)
            .map_or_else(|| tunable.get(current), |(_, text)| text.clone())
    }

    fn edit(&mut self, tunable: Tunable, text: String) {
        self.edits.retain(|(edited, _)| *edited != tunable);
        self.edits.push((tunable, text));
    }

    /// What applying the draft would do, or why it cannot be applied.
    fn effects(&self, cx: &Context, draft: &Tuning) -> Vec<(String, Style)> {
        let theme = &cx.theme;
        let frame = &cx.frame;
        if let Some(error) = self.error(&frame.tuning) {
            return vec![(format!("✕ {error}"), theme.error)];
        }
        if *draft == frame.tuning {
            return vec![("Type a value, or step with ← →.".into(), theme.text)];
        }
        if self.is_sql && draft.states != frame.tuning.states {
            let text =
                "Enter shows an estimate at once, and Flink then runs the job again from its start under this TTL.";
            return vec![(text.into(), theme.text)];
        }
        let mut lines = vec![("If applied now:".to_owned(), theme.title)];
        let preview = cx.answers.find(|answer| match answer {
            Answer::Preview(preview) if *preview.tuning == *draft => Some(preview),
            _ => None,
        });
        let Some(preview) = preview else { return lines };
        if let Some(refusal) = &preview.refusal {
            return vec![(format!("✕ {refusal}. Ctrl-R replays without a restore."), theme.error)];
        }
        let total = |amount: fn(&Effect) -> Amount| preview.states.iter().map(amount).sum::<Amount>();
        let expires = total(|effect| effect.expires);
        let revives = total(|effect| effect.revives);
        let stamped = total(|effect| effect.stamped);
        let dropped = total(|effect| effect.dropped);
        let mut add = |entries: u64, fate: &str, style: Style| {
            lines.extend((entries > 0).then(|| (format!("{} {fate}", counted(entries, "entry")), style)))
        };
        add(expires.entries, "would expire", theme.expired);
        add(revives.entries, "would revive", theme.live);
        add(stamped.entries, "would be stamped now, to expire all at once", theme.expired);
        add(dropped.entries, &format!("({}) would be left out of the snapshot", Size(dropped.bytes)), theme.good);
        match (expires.entries, lines.len()) {
            (1.., _) => lines.push((format!("Their {} stay until cleanup", Size(expires.bytes)), theme.text)),
            (0, 1) => lines.push(("No entry would expire or revive".into(), theme.text)),
            _ => {}
        }
        lines.extend(self.warnings(cx, draft).into_iter().map(|warning| (format!("! {warning}"), theme.warning)));
        lines
    }

    fn warnings(&self, cx: &Context, draft: &Tuning) -> Vec<String> {
        let summary = &cx.frame.summary;
        let state = &draft.states[self.state];
        let lookback = summary.operator_of(&summary.states[self.state]).and_then(|operator| operator.lookback_ms);
        let is_heap = draft.backend.config.kind == BackendKind::Heap;
        let own = [
            lookback
                .filter(|lookback| state.ttl_in_effect().is_some_and(|ttl| ttl < *lookback))
                .map(|lookback| format!("under the {lookback} lookback")),
            (state.names_incremental_cleanup() && !is_heap)
                .then(|| "RocksDB ignores cleanup size and every record".into()),
            (state.names_compaction_filter() && is_heap).then(|| "heap has no compaction filter".into()),
            (state.clock != Default::default()).then(|| "event-time TTL is not in Flink".into()),
        ];
        own.into_iter().flatten().chain(caveats(&draft.backend)).collect()
    }
}

impl Overlay for Editor {
    fn kind(&self) -> OverlayKind {
        OverlayKind::SideForm
    }

    fn query(&self, cx: &Context) -> Option<Query> {
        Some(Query::Preview(Box::new(self.draft(&cx.frame.tuning))))
    }

    fn footer(&self, _cx: &Context) -> Option<Footer> {
        Some(if self.page == Page::TtlOnly {
            Footer::fixed(&[("←→", "change")], &[("Enter", "assume it"), ("Esc", "cancel")])
        } else {
            Footer::fixed(
                &[("↑↓", "setting"), ("←→", "change"), ("Tab", "state/backend")],
                &[("Enter", "apply"), ("Ctrl-R", "replay"), ("Esc", "cancel")],
            )
        })
    }

    fn on_key(&mut self, key: KeyEvent, cx: &Context) -> Outcome {
        let current = &cx.frame.tuning;
        let tunables = self.tunables();
        let tunable = tunables[self.selected];
        let was_typing = std::mem::take(&mut self.is_typing);
        match key.code {
            KeyCode::Esc => return Outcome::Close,
            _ if key.code == KeyCode::Enter || is_control(key, 'r') => {
                let draft = Box::new(self.draft(current));
                self.is_typing = was_typing;
                if self.error(current).is_none() {
                    return Outcome::Send(if key.code == KeyCode::Enter {
                        Command::Act(Action::Retune(draft))
                    } else {
                        Command::Replay(draft)
                    });
                }
            }
            KeyCode::Up => self.selected = self.selected.checked_sub(1).unwrap_or(tunables.len() - 1),
            KeyCode::Down => self.selected = (self.selected + 1) % tunables.len(),
            KeyCode::Tab | KeyCode::BackTab if self.has_both_pages => {
                self.page = if self.page == Page::State { Page::Backend } else { Page::State };
                self.selected = 0;
            }
            KeyCode::Left | KeyCode::Right => {
                self.edit(tunable, step(tunable, &tunable.get(&self.draft(current)), key.code == KeyCode::Right))
            }
            code => {
                let mut input = Input::new(if was_typing || !matches!(code, KeyCode::Char(_)) {
                    self.text(tunable, current)
                } else {
                    String::new()
                });
                let is_changed =
                    input.handle_event(&Event::Key(key)).is_some_and(|change| change.value) || is_control(key, 'u');
                if is_changed && input.value().len() <= LONGEST_TEXT {
                    self.edit(tunable, input.into());
                }
                self.is_typing = was_typing || is_changed;
            }
        }
        Outcome::Stay
    }

    fn draw(&mut self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let theme = &cx.theme;
        let current = &cx.frame.tuning;
        let owner =
            if self.page != Page::Backend { cx.frame.summary.states[self.state].path() } else { "the backend".into() };
        let inner = panel(theme, &format!("Edit {owner}"), area, buffer);
        let width = usize::from(inner.width);
        let tunables = self.tunables();
        let draft = self.draft(current);
        let tunable = tunables[self.selected];

        let styled =
            |(text, style): (String, Style)| wrap(&text, width).into_iter().map(move |line| Line::styled(line, style));
        let was = (tunable.get(&draft) != tunable.get(current)).then(|| format!("Was {}. ", tunable.get(current)));
        let option = if let Tunable::Option(field) = tunable { Some((field.name.to_owned(), theme.dim)) } else { None };
        let help: Vec<Line> = [(format!("{}{}", was.unwrap_or_default(), tunable.help()), theme.dim)]
            .into_iter()
            .chain(option)
            .flat_map(styled)
            .collect();
        let effects: Vec<Line> = self.effects(cx, &draft).into_iter().flat_map(styled).collect();
        let below = (help.len().max(3) + effects.len().max(4) + 2) as u16;
        let rows = inner.height.saturating_sub(below).max(3).min(tunables.len() as u16);
        let [list, rest] = Layout::vertical([Constraint::Length(rows), Constraint::Fill(1)]).areas(inner);

        let first = self.selected.saturating_sub(usize::from(rows) / 2).min(tunables.len() - usize::from(rows));
        let line = |(index, tunable): (usize, &Tunable)| {
            let label = tunable.label();
            let is_changed = tunable.get(&draft) != tunable.get(current);
            let label = Text::styled(
                format!("{label:<LABEL_WIDTH$}{}", if is_changed { '*' } else { ' ' }),
                if is_changed { theme.mark } else { theme.text },
            );
            let room = width.saturating_sub(LABEL_WIDTH + 1);
            let value = match (index == self.selected, self.is_typing) {
                (true, true) => {
                    Text::styled(format!("  {}_", clip(&self.text(*tunable, current), room - 3)), theme.selected)
                }
                (true, false) => {
                    Text::styled(format!("◂ {} ▸", clip(&self.text(*tunable, current), room - 4)), theme.selected)
                }
                (false, _) => Text::raw(format!("  {}", clip(&tunable.get(&draft), room - 2))),
            };
            Line::from(vec![label, value])
        };
        Paragraph::new(tunables.iter().enumerate().skip(first).map(line).collect::<Vec<_>>()).render(list, buffer);
        let more = tunables.len() - first - usize::from(rows);
        let rule = Line::styled(if more > 0 { format!("↓ {more} more") } else { String::new() }, theme.dim);
        // When room is short, the help is cut before the edit's effects are.
        let help_lines = usize::from(rest.height).saturating_sub(effects.len() + 2).min(help.len().max(3));
        let help = help.into_iter().chain(std::iter::repeat(Line::default())).take(help_lines);
        Paragraph::new([rule].into_iter().chain(help).chain([Line::default()]).chain(effects).collect::<Vec<_>>())
            .render(rest, buffer);
    }
}

/// The preset value after or before this one. From a value that is no preset, it is the nearest in that direction.
fn step(tunable: Tunable, text: &str, is_forward: bool) -> String {
    let steps = tunable.steps();
    let size = |text: &str| {
        text.parse::<f64>()
            .ok()
            .or(text.parse::<Span>().ok().map(|span| span.ms() as f64))
            .or(text.parse::<Size>().ok().map(|size| size.0 as f64))
    };
    let index = match steps.iter().position(|step| *step == text) {
        Some(index) => index + if is_forward { 1 } else { steps.len() - 1 },
        None if is_forward => steps.iter().position(|step| size(step) > size(text)).unwrap_or(steps.len() - 1),
        None => steps.iter().rposition(|step| size(step).is_some() && size(step) < size(text)).unwrap_or(0),
    };
    steps[index % steps.len()].into()
}
