//! Each view as it is drawn, from a real run that is stepped by hand.

mod navigation;

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use rand::{RngExt, SeedableRng};
use ratatui::{buffer::Buffer, layout::Rect};
use unicode_width::UnicodeWidthStr;

use super::{
    app::App,
    menus::{Gallery, draw_menu},
    overlays::OverlayKind,
    paint::paint,
    preferences::Preferences,
    theme::Theme,
    views,
};
use crate::{
    analysis::{self, Sweeper},
    engine::{FULL_BATCH, Inputs, Progress, Run, RunOptions},
    job::{Job, Target},
    model::{Answer, Command, Frame, Pace, Query, Status},
    units::Span,
};

/// A copy of part of the app's latest answer of one kind.
macro_rules! latest {
    ($session:expr, $kind:pat => $part:expr) => {
        $session.app.context.answers.find(|answer| if let $kind = answer { Some($part.clone()) } else { None })
    };
}

/// An app, with a run in place of a service.
struct Session {
    app: App,
    run: Run,
}

impl Session {
    fn new(target: &str) -> Self {
        let job = Arc::new(Job::load(&Target::named(target).unwrap()).unwrap());
        let inputs = Arc::new(Inputs::load(&job, &mut |_| true).unwrap());
        let run = Run::start(job.clone(), inputs, job.tuning.clone(), &RunOptions::default()).unwrap();
        Self {
            app: App::new(
                &Preferences { theme: Theme::named("dark").unwrap(), ..Preferences::default() },
                views::groups(),
                false,
            ),
            run,
        }
    }

    fn of_job(text: &str, data: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("job.toml"), text).unwrap();
        std::fs::write(folder.path().join("data.csv"), data).unwrap();
        Self::new(folder.path().join("job.toml").to_str().unwrap())
    }

    fn play(mut self, span: Span) -> Self {
        let limit = self.run.now() + span.ms();
        while self.run.advance(limit, FULL_BATCH).unwrap() == Progress::Event {}
        self.refresh();
        self
    }

    /// Does what a service would do with the app's commands.
    fn refresh(&mut self) {
        for _ in 0..2 {
            let summary = analysis::summarize(&mut self.run);
            self.app.on_frame(Arc::new(Frame {
                summary,
                status: Status::Paused,
                pace: Pace::PerSecond(Span::hours(4)),
                ..self.run.frame()
            }));
            for command in self.app.take_commands() {
                match command {
                    Command::Ask(Query::KeyHistory(key) | Query::KeyHistoryIn(_, key)) => {
                        let history = self.run.rerun().explain(&key, &|_| true).unwrap();
                        self.app.context.answers.insert(Answer::KeyHistory(key, Ok(history)));
                    }
                    Command::Ask(Query::Advice(goal)) => {
                        let rerun = self.run.rerun();
                        let sweeper = Sweeper {
                            job: &rerun.job,
                            inputs: &rerun.inputs,
                            tuning: self.run.tuning(),
                            options: &rerun.options,
                            on_progress: &|_| true,
                        };
                        let advice = sweeper.tune(goal, &|_| {}).map(Box::new).map_err(|error| error.to_string());
                        self.app.context.answers.insert(Answer::Advice(goal, advice));
                    }
                    Command::Ask(query) => self.app.context.answers.insert(self.run.answer(&query).unwrap()),
                    Command::Act(action) => _ = self.run.act(&action, crate::model::Author::Editor),
                    _ => {}
                }
            }
        }
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let named = [
                ('\r', KeyCode::Enter),
                ('\t', KeyCode::Tab),
                ('⎋', KeyCode::Esc),
                ('↓', KeyCode::Down),
                ('↑', KeyCode::Up),
                ('←', KeyCode::Left),
                ('→', KeyCode::Right),
                ('⌫', KeyCode::Backspace),
            ];
            let code = named.iter().find(|(name, _)| *name == key).map_or(KeyCode::Char(key), |(_, code)| *code);
            self.app.on_key(KeyEvent::new(code, KeyModifiers::NONE));
            self.refresh();
        }
        self
    }

    fn screen(&mut self, width: u16, height: u16) -> String {
        draw(&self.app.context.theme.clone(), width, height, |area, buffer| self.app.draw(area, buffer))
    }

    fn small(&mut self) -> String {
        self.screen(80, 24)
    }
}

fn draw(theme: &Theme, width: u16, height: u16, content: impl FnOnce(Rect, &mut Buffer)) -> String {
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    paint(&mut buffer, theme, content);
    let line = |cells: &[ratatui::buffer::Cell]| {
        let mut text = String::new();
        cells.iter().enumerate().for_each(|(x, cell)| text.push_str(if text.width() > x { "" } else { cell.symbol() }));
        format!("{}\n", text.trim_end())
    };
    buffer.content.chunks(width.into()).map(line).collect()
}

#[test]
fn views() {
    let mut session = Session::new("shop").play(Span::hours(173));
    insta::assert_snapshot!("states_wide", session.screen(160, 45));
    for (keys, name) in [
        ("1", "states"),
        ("2", "expiry"),
        ("3", "storage"),
        ("\r", "storage_file"),
        ("4", "checkpoints"),
        ("5", "results"),
        ("6", "keys"),
        ("?", "help"),
        ("⎋:comp", "palette"),
        ("⎋x", "export"),
    ] {
        insta::assert_snapshot!(name, session.press(keys).small());
    }
}

#[test]
fn expiry_announces_no_list_until_it_has_one() {
    let screen = Session::new("shop").play(Span::hours(2)).press("2").small();
    assert!(screen.contains("So far 0 entries reached the end of the TTL."), "{screen}");
}

#[test]
fn history_and_compare() {
    let mut earlier = Session::new("iot").play(Span::hours(9));
    let mut session = Session::new("iot").play(Span::hours(3));
    session.press("e2h\r");
    session = session.play(Span::hours(4));
    insta::assert_snapshot!("history", session.press("9j").small());
    let baseline = crate::model::Baseline {
        label: "pinned".into(),
        tuning: earlier.run.tuning().clone(),
        history: earlier.run.frame().history,
        featured: Vec::new(),
    };
    Arc::make_mut(&mut session.press("0").app.context.frame).baseline = Some(Arc::new(baseline));
    insta::assert_snapshot!("compare", session.small());
}

/// For a frame that is not of a run: snapshots the first view, then presses random keys at random sizes.
fn snapshot_and_fuzz(name: &str, frame: Arc<Frame>) {
    let mut app = App::new(&Preferences::default(), views::groups(), false);
    app.on_frame(frame);
    let screen = |app: &mut App, width, height| {
        draw(&app.context.theme.clone(), width, height, |area, buffer| app.draw(area, buffer))
    };
    app.on_key(KeyCode::Down.into());
    insta::assert_snapshot!(name, screen(&mut app, 80, 24));
    let (keys, mut random): (Vec<char>, _) = ((' '..='~').collect(), rand_chacha::ChaCha8Rng::seed_from_u64(2));
    for _ in 0..600 {
        let named = [KeyCode::Esc, KeyCode::Esc, KeyCode::Enter, KeyCode::Tab, KeyCode::End, KeyCode::Left];
        app.on_key(
            named
                .get(random.random_range(0..24))
                .copied()
                .unwrap_or(KeyCode::Char(keys[random.random_range(0..keys.len())]))
                .into(),
        );
        app.take_commands();
        let height = random.random_range(1..60);
        assert_eq!(screen(&mut app, random.random_range(1..200), height).lines().count(), usize::from(height));
        app.on_click(ratatui::layout::Position::new(random.random_range(0..80), random.random_range(0..24)));
    }
}

#[test]
fn a_flink_snapshot_and_a_flink_job() {
    use crate::{
        flink::snapshot::{Snapshot, SnapshotStats},
        model::{Part, PartKind, Reading, Subject, Summary, Watched},
    };
    let snapshot =
        Snapshot::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/snapshots/2.3.0-rocksdb-native").as_ref()).unwrap();
    let stats = SnapshotStats::collect(snapshot, None, &mut |_| true).unwrap();
    let reading = analysis::InspectedSnapshot {
        ttls: vec![Some(Span::seconds(1)); stats.states.len()],
        stats,
        earlier: None,
        apart: None,
        now: None,
    };
    snapshot_and_fuzz("snapshot", crate::service::open_snapshot(reading).unwrap().client.frames.borrow().clone());

    let reading = |hour: u64| Reading {
        time_ms: hour as i64 * 3_600_000,
        full_bytes: Some(hour << 28),
        uploaded_bytes: Some(hour.min(9) << 27),
        duration_ms: Some(Span::seconds(9)),
        ..Reading::default()
    };
    let parts = [(PartKind::Job, "shop"), (PartKind::Vertex, "Track visitors")].map(|(kind, name)| Part {
        kind,
        name: name.into(),
        readings: (0..60).map(reading).collect(),
    });
    let subject =
        Subject::Cluster(Arc::new(Watched { status: "RUNNING".into(), parts: parts.into(), ..Watched::default() }));
    let summary =
        Summary { job: "shop".into(), flink: "2.3.0".into(), clock_ms: reading(59).time_ms, ..Summary::default() };
    snapshot_and_fuzz("cluster", Arc::new(Frame { subject, summary, end_ms: Span::days(3).ms(), ..Frame::default() }));
}

#[test]
fn an_edit_is_previewed_applied_and_marked() {
    let mut session = Session::new("order-dedup").play(Span::days(4));
    insta::assert_snapshot!("editor", session.press("e6h").small());
    insta::assert_snapshot!("edited", session.press("\r").small());
    assert!(session.press("e7").small().contains("has no unit"));
    assert!(
        session.press("\r").app.overlay_kind() == Some(OverlayKind::SideForm),
        "a value that cannot be read is not applied"
    );
    insta::assert_snapshot!("editor_refusal", session.press("⌫off\t↓1.20").small());
}

#[test]
fn from_a_wrong_result_to_its_key_and_from_advice_to_an_edit() {
    let mut session = Session::new("inflated-visitors").play(Span::days(3));
    insta::assert_snapshot!("key_history", session.press("5\r").small());
    insta::assert_snapshot!("findings", session.press("8").small());
    assert_eq!(session.press("\r").run.tuning().states[0].ttl, Some(Span::days(2)));
    assert!(session.app.context.frame.summary.findings.is_empty());

    insta::assert_snapshot!("tune", session.press("7").small());
    let advice = latest!(session, Answer::Advice(_, advice) => advice).unwrap().unwrap();
    assert_eq!(session.press("\r").run.tuning().states[0].ttl, advice.states[0].recommended_ttl_ms);
    let first = &advice.curve[0];
    assert_eq!(
        session.press(&format!("{}\r", "k".repeat(advice.curve.len()))).run.tuning().states[0].ttl,
        first.states[0].0
    );
}

#[test]
fn keys_are_sorted_filtered_and_paged() {
    let job = "ttl = '6h'\n[[source]]\ngenerate = { events = 3000, keys = 900, distribution = 'zipf' }\n[[operator]]\ntype = 'recent'";
    let mut session = Session::of_job(job, "").play(Span::days(1));
    let page = |session: &mut Session, keys: &str| latest!(session.press(keys), Answer::Keys(page) => page).unwrap();
    let first = page(&mut session, "6");
    assert!(first.rows.is_sorted_by_key(|row| std::cmp::Reverse(row.stored.bytes)) && first.total > 200);
    let second = page(&mut session, &"j".repeat(100));
    assert!(second.query.offset == 100 && second.rows.iter().all(|row| !first.rows.contains(row)));
    assert_eq!(page(&mut session, "/⎋m").rows[0].key, "key-1");
    assert!(page(&mut session, "m").rows.is_sorted_by_key(|row| row.left_ms));
    let filtered = page(&mut session, "/KEY-1\r");
    assert!(filtered.total < first.total && filtered.rows.iter().all(|row| row.key.starts_with("key-1")));
}

#[test]
fn a_keys_history_follows_the_edits_that_were_made() {
    let data = "time,key\n2026-01-01,a\n2026-01-04,b\n2026-01-06,a\n2026-01-09,b\n";
    let mut session =
        Session::of_job("ttl = '1d'\n[[source]]\nfile = 'data.csv'\n[[operator]]", data).play(Span::days(2));
    session.press("e9d\r");
    let history = session.play(Span::days(4)).run.rerun().explain("a", &|_| true).unwrap();
    let told: Vec<String> = history
        .history
        .iter()
        .map(|entry| format!("{} {}", Span::between(history.start_ms, entry.time_ms), entry.what))
        .collect();
    assert_eq!(told, ["0s missed", "0s written", "0s emitted", "1d expired", "2d revived", "5d read"]);
}

#[test]
fn a_preview_is_what_the_edit_then_does() {
    let mut session = Session::new("order-dedup").play(Span::days(3));
    for ttl in ["5h", "20h", "off"] {
        let before = session.run.summary().states[0].expired_entries;
        let effect = latest!(session.press(&format!("e{ttl}")), Answer::Preview(preview) => preview).unwrap().states[0];
        assert!(effect.expires.entries + effect.revives.entries > 0);
        assert_eq!(
            session.press("\r").run.summary().states[0].expired_entries,
            before + effect.expires.entries - effect.revives.entries
        );
    }
}

#[test]
fn looking_and_pausing_change_nothing() {
    let mut watched = Session::new("trading");
    for _ in 0..12 {
        watched = watched.play(Span::millis(50_003));
        watched.press("123\r45e1s⎋");
    }
    let mut unwatched = Session::new("trading").play(Span::millis(12 * 50_003));
    assert_eq!(watched.run.summary(), unwatched.run.summary());
    assert_eq!(watched.run.frame().history, unwatched.run.frame().history);
}

#[test]
fn a_generator_can_be_changed_and_an_event_typed_in() {
    let mut session = Session::new("order-dedup").play(Span::hours(1));
    assert_eq!(session.press("g5/s↓7\r").app.context.frame.sources[0].flow, Some(("5/s".parse().unwrap(), 7)));
    let before = session.run.summary();
    let after = session.press("imine\rimine\r").run.summary();
    assert_eq!((after.events - before.events, after.operators[0].emitted - before.operators[0].emitted), (2, 1));
}

#[test]
fn heap_empty_failed_and_loading() {
    insta::assert_snapshot!("storage_heap", Session::new("iot").play(Span::hours(6)).press("3").small());
    let mut session = Session::new("order-dedup");
    insta::assert_snapshot!("loading", session.small());
    session.refresh();
    insta::assert_snapshot!("empty", session.press("3").small());
    session.app.on_frame(Arc::new(Frame {
        status: Status::Failed("job.toml:8: script: no such field".into()),
        ..session.run.frame()
    }));
    insta::assert_snapshot!("failed", session.small());
    let theme = &session.app.context.theme;
    insta::assert_snapshot!(
        "gallery",
        draw(theme, 80, 24, |area, buffer| draw_menu(
            &Gallery::default(),
            theme,
            &session.app.context.keys,
            area,
            buffer
        ))
    );
}

#[test]
fn keys_stay_text_and_wide_ones_line_up() {
    let data = "time,key\n2026-01-01,客户一\n2026-01-01,\u{1b}[2J\n2026-01-05,客户一\n2026-01-05,\u{1b}[2J\n";
    let mut session =
        Session::of_job("ttl = '1d'\n[[source]]\nfile = 'data.csv'\n[[operator]]", data).play(Span::days(9));
    let screen = session.press("5").small();
    assert!(screen.contains("客户一") && screen.contains("\\u{1b}[2J") && !screen.contains('\u{1b}'), "{screen}");
    assert!(screen.lines().filter(|line| line.starts_with('│')).all(|line| line.width() == 80));
}

#[test]
fn every_theme_loads_and_ascii_mode_is_ascii() {
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/themes")).unwrap() {
        Theme::named(file.unwrap().path().file_stem().unwrap().to_str().unwrap()).unwrap();
    }
    let mut session = Session::new("sale-day").play(Span::hours(75));
    session.app.context.theme.is_ascii = true;
    for keys in ["1", "2", "3", "4", "5", "6", "\r", "8", "?", "1e"] {
        let screen = session.press(keys).small();
        assert!(screen.is_ascii(), "{screen}");
    }
}

#[test]
fn random_keys_at_random_sizes() {
    let keys: Vec<char> = "12345678\r\r\t⎋⎋↓↑←→⌫ebgijkhlm+-=?FCPS09d/x:R".chars().collect();
    let job = "ttl = '1h'\n[[source]]\ngenerate = { events = 600, keys = 50 }\n[[operator]]\ntype = 'top'\nvalue = 'id'\n[[operator]]\ntype = 'window'";
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut session = Session::of_job(job, "");
    for _ in 0..600 {
        session = session.play(Span::minutes(random.random_range(0..3)));
        session.press(&keys[random.random_range(0..keys.len())].to_string());
        let (width, height) = if random.random_bool(0.1) {
            (random.random_range(1..90), random.random_range(1..30))
        } else {
            (random.random_range(80..200), random.random_range(24..60))
        };
        let screen = session.screen(width, height);
        assert!(
            screen.lines().count() == usize::from(height) && screen.lines().all(|line| line.width() <= width.into())
        );
    }
}
