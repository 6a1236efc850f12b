//! The commands that work alike in every view: playback, edits, the selected state and the time window.

use std::sync::Arc;

use super::{
    context::Context,
    input::Intent,
    overlays::{Editor, Export, Overlay, Page, Prompt},
    widgets::TimeWindow,
};
use crate::{
    model::{Action, Command, Pace},
    units::Span,
};

/// What the app must do for a command.
pub(super) enum Effect {
    Send(Command),
    Open(Box<dyn Overlay>),
    Refuse(String),
}

fn open(overlay: impl Overlay + 'static) -> Effect {
    Effect::Open(Box::new(overlay))
}

#[derive(Default)]
pub(super) struct Controls {
    /// The last pace before flat out, to come back to.
    last_pace: Option<Span>,
}

impl Controls {
    pub fn perform(&mut self, intent: Intent, cx: &mut Context) -> Option<Effect> {
        let states = cx.frame.summary.states.len();
        match intent {
            Intent::NextState => cx.state = (cx.state + 1) % states,
            Intent::PreviousState => cx.state = (cx.state + states - 1) % states,
            Intent::CursorLeft => cx.window.move_cursor(&cx.frame, -1),
            Intent::CursorRight => cx.window.move_cursor(&cx.frame, 1),
            Intent::ZoomIn => cx.window.zoom_by(1),
            Intent::ZoomOut => cx.window.zoom_by(-1),
            Intent::ZoomReset => cx.window = TimeWindow::default(),
            _ if cx.is_snapshot() => return assume_ttl(intent, cx),
            _ => return self.control_run(intent, cx),
        }
        None
    }

    fn control_run(&mut self, intent: Intent, cx: &mut Context) -> Option<Effect> {
        Some(match intent {
            Intent::Step => Effect::Send(Command::Step),
            Intent::Slower | Intent::Faster => Effect::Send(self.change_pace(intent == Intent::Faster, cx)?),
            Intent::FastForward => Effect::Send(Command::FastForward),
            Intent::Replay => Effect::Send(Command::Replay(Box::new(cx.frame.tuning.clone()))),
            Intent::Fix => Effect::Send(Command::Fix),
            Intent::Pin => Effect::Send(Command::Pin),
            Intent::SaveRun => Effect::Send(Command::SaveRun),
            Intent::Undo => Effect::Send(Command::Undo),
            Intent::Save => Effect::Send(Command::Save),
            Intent::Flush => Effect::Send(Command::Act(Action::Flush)),
            Intent::Compact => Effect::Send(Command::Act(Action::Compact)),
            Intent::Checkpoint => Effect::Send(Command::Act(Action::Checkpoint)),
            Intent::Savepoint => Effect::Send(Command::Act(Action::Savepoint)),
            Intent::Rewind => match cx.window.cursor.take() {
                Some(time) => Effect::Send(Command::Rewind(time)),
                None => Effect::Refuse(format!(
                    "First move the chart cursor back, with {}.",
                    cx.keys.label(Intent::CursorLeft)
                )),
            },
            Intent::Edit if !cx.selected_state().takes_ttl => Effect::Refuse(
                "No TTL applies to this state: Flink clears windows by timers, and only keyed state has a TTL.".into(),
            ),
            Intent::Edit => open(Editor::new(Page::State, cx)),
            Intent::EditBackend => open(Editor::new(Page::Backend, cx)),
            Intent::Export => open(Export::new(cx)),
            Intent::SetRate => {
                Prompt::flow(&cx.frame).map_or_else(|| Effect::Refuse("This job has no generator.".into()), open)
            }
            Intent::TypeEvent => open(Prompt::event(&cx.frame)?),
            _ => return None,
        })
    }

    /// Halves or doubles the pace. One step faster than the whole run in a second is flat out.
    fn change_pace(&mut self, is_faster: bool, cx: &mut Context) -> Option<Command> {
        let whole = Span::between(cx.frame.summary.start_ms, cx.frame.end_ms).max(Span::millis(1));
        let pace = match (cx.frame.pace, is_faster) {
            (Pace::FlatOut, true) => return None,
            (Pace::FlatOut, false) => Pace::PerSecond(self.last_pace.unwrap_or(whole.rough())),
            (Pace::PerSecond(span), true) if span + span > whole => {
                self.last_pace = Some(span);
                Pace::FlatOut
            }
            (Pace::PerSecond(span), true) => Pace::PerSecond((span + span).rough()),
            (Pace::PerSecond(span), false) => Pace::PerSecond(Span::millis((span.ms() / 2).max(5)).rough()),
        };
        // Changed here too, so that a second press before the next frame builds on the first.
        Arc::make_mut(&mut cx.frame).pace = pace;
        Some(Command::SetPace(pace))
    }
}

/// A snapshot does not play, so the keys for editing and for speed choose the TTL to assume.
fn assume_ttl(intent: Intent, cx: &mut Context) -> Option<Effect> {
    Some(match intent {
        Intent::Edit | Intent::Slower | Intent::Faster if !cx.selected_state().takes_ttl => {
            Effect::Refuse("This state has no TTL, so its entries have no timestamps to judge one by.".into())
        }
        Intent::Edit => open(Editor::new(Page::TtlOnly, cx)),
        Intent::Slower | Intent::Faster => Effect::Send(step_ttl(intent == Intent::Faster, cx)),
        _ => return None,
    })
}

/// Moves the selected state's TTL to the next round value.
fn step_ttl(is_longer: bool, cx: &mut Context) -> Command {
    let summary = &cx.frame.summary;
    let next_round = |ttl: Span| {
        if is_longer {
            Span::round_ones().find(|round| *round > ttl)
        } else {
            Span::round_ones().take_while(|round| *round < ttl).last()
        }
    };
    let first = Span::millis(Span::between(summary.start_ms, summary.clock_ms).ms() / 3).round_up();
    // Changed here too, so that a second press before the next frame builds on the first.
    let tuning = &mut Arc::make_mut(&mut cx.frame).tuning;
    let ttl = &mut tuning.states[cx.state].ttl;
    *ttl = Some(ttl.map_or(first, |ttl| next_round(ttl).unwrap_or(ttl)));
    Command::Act(Action::Retune(Box::new(tuning.clone())))
}
