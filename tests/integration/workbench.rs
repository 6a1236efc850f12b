//! The workbench as a user drives it.

use std::process::Command;

use crate::{
    support::{Folder, number, with_real_data},
    terminal::Terminal,
};

const JOB: &str = "\
# Customers who come back.
[[source]]
generate = { span = \"365d\", events = 20000, keys = 4000 }

[[operator]]
uid = \"first-order\"
key = \"key\"

[operator.state.seen]
ttl = \"30d\" # ask finance
";

fn open(folder: &Folder, arguments: &str) -> Terminal {
    Terminal::open(&folder.command(arguments), (80, 24))
}

#[track_caller]
fn assert_left_as_found(terminal: &Terminal, folder: &Folder) {
    let screen = terminal.parser.screen();
    assert!(!screen.alternate_screen() && !screen.hide_cursor());
    assert!(format!("{:?}", terminal.master.get_termios().unwrap().local_flags).contains("ICANON"));
    assert_eq!(folder.temporary_files(), 0);
}

fn with_commas(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", with_commas(number / 1000), number % 1000) }
}

/// Plays to the end under 30d, makes it 90d, and replays.
fn edit_the_ttl(folder: &Folder, job: &str) {
    let figures = |ttl: &str| {
        let summary = folder.json(&format!("run {job} --ttl {ttl}"));
        [
            &summary["states"][0]["live_entries"],
            &summary["states"][0]["expired_entries"],
            &summary["operators"][0]["wrong"],
        ]
        .map(number)
    };
    let ([live, expired, wrong], [live_at_90, _, wrong_at_90]) = (figures("30d"), figures("90d"));
    assert!(live_at_90 > live && wrong_at_90 < wrong && expired > 1);

    let mut terminal = open(folder, &format!("{job} --ttl 30d --speed max"));
    terminal.shows("finished");
    terminal.shows(&format!("live {}", with_commas(live)));
    terminal.press("3").shows("compaction L0→L1 dropped");
    terminal.press("1e90d").shows(&format!("{expired} entries would revive"));
    terminal.press("\r").shows("Applied: ttl 30d → 90d");
    terminal.shows(&format!("live {}", with_commas(live + expired)));
    terminal.press("r").shows(&format!("live {}", with_commas(live_at_90)));
    terminal.shows("earlier run");
    terminal.press("5").shows(&with_commas(wrong_at_90));
    terminal.press("u").shows("Undone: ttl 90d → 30d");
    assert_eq!(terminal.press("q").ends(), 0);
    assert_left_as_found(&terminal, folder);
}

#[test]
fn a_longer_ttl_grows_the_state_and_cuts_the_wrong_results() {
    edit_the_ttl(&Folder::with(&[("job.toml", JOB)]), "job.toml");
}

#[test]
fn the_same_on_a_year_of_real_orders() {
    let Some(folder) = with_real_data() else { return };
    edit_the_ttl(&folder, "data/retail-orders-1y.csv --key customer_id --time time");
}

#[test]
fn the_job_file_is_saved_with_its_comments_and_followed_when_it_changes() {
    let folder = Folder::with(&[("job.toml", JOB)]);
    let mut terminal = open(&folder, "job.toml --paused");
    terminal.shows("paused");
    terminal.press("e7d\rw").shows("Saved to job.toml");
    assert_eq!(folder.read("job.toml"), JOB.replace("30d", "7d"));

    folder.write("job.toml", JOB.replace("30d", "7"));
    terminal.shows("job.toml:10: ttl: \"7\" has no unit");
    terminal.press(".").shows("1 event");

    // As an editor does it: a new file takes the old one's name.
    folder.write("next", JOB.replace("30d", "12h"));
    std::fs::rename(folder.path("next"), folder.path("job.toml")).unwrap();
    terminal.until("the new TTL alone", |text| text.contains("Applied: ttl 7d → 12h") && !text.contains("has no unit"));

    let renamed = JOB.replace("first-order", "renamed");
    folder.write("job.toml", &renamed);
    terminal.shows("has state for the operator \"first-order\"");
    folder.write("job.toml", format!("allow_non_restored_state = true\n{renamed}"));
    terminal.shows("left behind: 1 entry");
    assert_eq!(terminal.press("\x03").ends(), 0);
}

#[test]
fn flags_are_saved_as_a_new_job_file_that_gives_the_same_run() {
    let folder = Folder::with(&[
        ("visits.csv", "when;who\n2026-01-01;a\n2026-01-03;a\n2026-01-09;a\n"),
        ("visits.toml", "someone else's"),
    ]);
    let mut terminal =
        open(&folder, "visits.csv --ttl 1d --update onreadandwrite -D state.backend.rocksdb.use-bloom-filter=true");
    terminal.shows("dedup/seen");
    terminal.press("e3d\rw").shows("Saved to visits-2.toml");
    assert_eq!(folder.read("visits.toml"), "someone else's");
    assert_eq!(terminal.press("q").ends(), 0);

    let saved = folder.json("run visits-2.toml");
    let flagged =
        folder.json("run visits.csv --ttl 3d --update onreadandwrite -D state.backend.rocksdb.use-bloom-filter=true");
    assert_eq!((&saved["states"], &saved["operators"]), (&flagged["states"], &flagged["operators"]));
}

#[test]
fn a_signal_restores_the_terminal_and_removes_the_database() {
    for (signal, status) in [("TERM", 143), ("INT", 130), ("HUP", 129)] {
        let folder = Folder::with(&[("job.toml", JOB)]);
        let mut terminal = open(&folder, "job.toml");
        terminal.shows("first-order/seen");
        assert_eq!(folder.temporary_files(), 1);
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", terminal.child.process_id().unwrap())])
            .status()
            .unwrap();
        assert_eq!(terminal.ends(), status);
        assert_left_as_found(&terminal, &folder);
    }
}

#[test]
fn a_killed_runs_database_is_removed_by_the_next_run() {
    let folder = Folder::with(&[("job.toml", JOB)]);
    let mut terminal = open(&folder, "job.toml");
    terminal.shows("first-order/seen");
    assert!(folder.command("run job.toml").output().unwrap().status.success());
    assert_eq!(folder.temporary_files(), 1, "a running job's database must stay");

    Command::new("sh").args(["-c", &format!("kill -KILL {}", terminal.child.process_id().unwrap())]).status().unwrap();
    terminal.ends();
    assert_eq!(folder.temporary_files(), 1);
    assert_eq!(folder.run("run job.toml").status, 0);
}

#[test]
fn an_error_in_the_data_restores_the_terminal_and_is_printed() {
    let folder = Folder::with(&[("a.csv", "time,key\nsoon,a\n")]);
    let mut terminal = open(&folder, "a.csv");
    assert_eq!(terminal.ends(), 2);
    terminal.shows("every row was skipped");
    assert_left_as_found(&terminal, &folder);
}

#[test]
fn with_no_target_it_offers_the_samples_and_no_color_sets_none() {
    let folder = Folder::new();
    let mut terminal = Terminal::open(folder.command("").env("NO_COLOR", "1"), (80, 24));
    terminal.shows("Sample jobs");
    terminal.press("\r").shows("last-login/last");
    let screen = terminal.parser.screen();
    let cells = || (0..24).flat_map(|row| (0..80).filter_map(move |column| screen.cell(row, column)));
    assert!(cells().all(|cell| cell.fgcolor() == vt100::Color::Default) && cells().any(vt100::Cell::inverse));
    assert_eq!(terminal.press("q").ends(), 0);
}

#[test]
fn script_on_a_terminal_is_a_console_that_survives_a_mistake() {
    let folder = Folder::new();
    let mut terminal = open(&folder, "script");
    terminal.shows("> key a");
    terminal.press("updat 7\r").shows("did you mean \"update\"?");
    terminal.press("update 7\radvance 10s\rdump\r").shows("[a=7@0]");
    assert_eq!(terminal.press("quit\r").ends(), 0);
    assert_eq!(folder.temporary_files(), 0);
}
