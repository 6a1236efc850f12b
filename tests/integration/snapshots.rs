//! `inspect`, on snapshots that real Flink wrote.

use std::fs;

use serde_json::Value;

use crate::{
    support::{Folder, column, number, project},
    terminal::Terminal,
};

fn with(fixtures: &[&str]) -> Folder {
    let folder = Folder::new();
    fixtures
        .iter()
        .zip(["a", "b"])
        .for_each(|(fixture, name)| folder.copy(&format!("tests/snapshots/{fixture}"), name));
    folder
}

fn state<'a>(inspection: &'a Value, name: &str) -> &'a Value {
    inspection["states"]
        .as_array()
        .unwrap()
        .iter()
        .find(|state| state["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {inspection}"))
}

#[test]
fn every_fixture_is_read_exactly_after_it_was_moved() {
    for fixture in
        fs::read_dir(project("tests/snapshots")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap())
    {
        let folder = with(&[&fixture]);
        let (found, expected): (Value, Value) =
            (folder.json("inspect a"), serde_json::from_str(&folder.read("a/expected.json")).unwrap());
        assert_eq!(
            found["states"].as_array().unwrap().len(),
            expected["states"].as_array().unwrap().len(),
            "{fixture}"
        );
        for expected in expected["states"].as_array().unwrap() {
            let found = state(&found, expected["name"].as_str().unwrap());
            for (field, value) in expected.as_object().unwrap().iter().filter(|(field, _)| *field != "operator_uid") {
                assert_eq!(&found[field], value, "{fixture}: {field} of {}", expected["name"]);
            }
            let aged: u64 = column(&found["ages"], "entries").iter().sum();
            assert_eq!(aged, if found["ttl"] == true { number(&found["entries"]) } else { 0 });
        }
        assert!(
            found["other_states"]
                .as_array()
                .unwrap()
                .iter()
                .any(|other| other["kind"] == "timers" && number(&other["bytes"]) > 0)
        );
    }
}

#[test]
fn a_ttl_drops_entries_with_timestamps_up_to_its_cutoff() {
    let folder = with(&["2.3.0-rocksdb-incremental"]);
    let whole = folder.json("inspect a/chk-2/_metadata");
    let [oldest, newest, entries] =
        ["oldest_ms", "newest_ms", "entries"].map(|field| number(&state(&whole, "pages")[field]));
    let at = |now: u64| folder.json(&format!("inspect a/chk-2 --ttl 7d --ttl pages=1h --now {}", now + 3_600_000));
    let expired =
        [oldest - 1, oldest, newest - 1, newest].map(|now| number(&state(&at(now), "pages")["expired_entries"]));
    assert!(expired[0] == 0 && expired[1] > 0 && expired[2] < entries && expired[3] == entries, "{expired:?}");

    let late = at(newest);
    let split = &state(&late, "pages")["split"];
    assert!(
        split["live"] == 0 && ["expired", "overwritten", "tombstones"].iter().all(|part| number(&split[part]) > 0),
        "{split}"
    );
    assert_eq!(state(&late, "seen")["expired_entries"], 0);
    assert!(
        late["findings"]
            .as_array()
            .unwrap()
            .iter()
            .any(|finding| finding["name"] == "mostly-expired" && finding["subject"] == "visitors/pages")
    );
    assert!(folder.run("inspect a").stdout.contains("stores neither the TTL nor its own time"));
}

#[test]
fn uids_label_hashed_operators_and_two_snapshots_show_growth() {
    let folder = with(&["2.3.0-rocksdb-incremental", "1.20.5-rocksdb-canonical"]);
    assert_eq!(state(&folder.json("inspect b"), "seen")["operator"], "5a872f3a");
    assert_eq!(state(&folder.json("inspect b --uid visitors,dedup"), "seen")["operator"], "dedup");
    assert_eq!(state(&folder.json("inspect a b"), "labels")["grown_entries"], 445 - 343);
}

#[test]
fn one_subtasks_files_are_listed_and_are_enough() {
    let (full, copy) = (with(&["2.3.0-rocksdb-incremental"]), Folder::new());
    let take = |name: &str| copy.write(name, fs::read(full.path(name)).unwrap());
    take("a/chk-2/_metadata");
    let listed = copy.json("inspect a/chk-2 --subtask 1");
    listed["needed_files"].as_array().unwrap().iter().for_each(|file| take(file["path"].as_str().unwrap()));
    assert!(
        fs::read_dir(copy.path("a/shared")).unwrap().count() < fs::read_dir(full.path("a/shared")).unwrap().count()
    );
    let projected = copy.json("inspect a/chk-2 --subtask 1");
    assert!(
        number(&state(&projected, "mean")["entries"]).abs_diff(203) < 40
            && state(&projected, "mean")["estimated"] == true
    );
    assert_eq!(state(&projected, "seen")["entries"], 333);
    copy.assert_refused("inspect a/chk-2", &["a/chk-2/", "the snapshot needs this file", "--subtask"]);
}

#[test]
fn a_job_starts_from_a_snapshots_entries_and_they_expire() {
    let folder = with(&["2.3.0-rocksdb-native"]);
    folder.write("events.csv", "time,key\n2026-01-01 00:00,user-100\n2026-01-01 02:00,user-100\n");
    let states = "state.seen.seed = 'visitors/first-page'\n[[operator]]\ntype = 'recent'\nstate.values.seed = 'accounts/orders'\n\
        [[operator]]\ntype = 'collect'\nfield = 'key'\nstate.items.seed = 'visitors/spend-by-page'";
    folder.write(
        "job.toml",
        format!("snapshot = 'a'\nttl = '1h'\n[[source]]\nfile = 'events.csv'\n[[operator]]\n{states}"),
    );
    let (found, started, ended) =
        (folder.json("inspect a"), folder.json("run job.toml --until 1m"), folder.json("run job.toml"));
    // The first event is a duplicate of a key in the snapshot, and new to the other two states.
    let seeded = [("first-page", 0), ("orders", 1), ("spend-by-page", 1)]
        .map(|(name, new)| number(&state(&found, name)["entries"]) + new);
    assert_eq!(
        (column(&started["states"], "live_entries"), number(&started["operators"][0]["emitted"])),
        (seeded.into(), 0)
    );
    assert!(
        number(&started["states"][1]["live_bytes"]).abs_diff(number(&state(&found, "orders")["bytes"])) * 6
            < number(&state(&found, "orders")["bytes"])
    );
    assert_eq!(column(&ended["states"], "live_entries"), [1, 1, 1]);
    assert!(ended["warnings"].to_string().contains("cold files"));
    assert_eq!(ended["warnings"].to_string().matches("only take space").count(), 2);
    assert_eq!(
        folder.json("run events.csv --from-snapshot a")["states"][0]["live_entries"],
        number(&state(&found, "seen")["entries"]) + 1
    );
    folder.assert_refused("run events.csv --operator count --from-snapshot a", &["seed = ", "accounts/total"]);
}

#[test]
fn a_sql_jobs_keys_are_matched_or_it_is_said_why_not() {
    let folder = Folder::new();
    folder.copy("tests/cases/sql-savepoint-keys/.", "");
    let (summary, job) = (folder.json("run job.toml"), folder.read("job.toml"));
    assert_eq!([&summary["operators"][0]["emitted"], &summary["states"][0]["live_entries"]], [1, 6]);
    assert!(!summary["warnings"].to_string().contains("none of the input's"));

    folder.write("other.toml", job.replace("\"user\"", "\"time\""));
    assert!(folder.json("run other.toml")["warnings"].to_string().contains("none of the input's first 6 keys"));
    folder.write("other.toml", job.replace("\"user\"", "[\"user\", \"time\"]"));
    folder.assert_refused("run other.toml", &["their keys have 1 field", "inspect"]);
    folder.write("other.toml", job.replace("key =", "keep = \"last\"\nkey ="));
    folder.assert_refused("run other.toml", &["cannot read their values"]);
}

#[test]
fn on_a_terminal_a_ttl_is_slid_and_the_files_are_opened() {
    let folder = with(&["2.3.0-rocksdb-native"]);
    let mut terminal = Terminal::open(&folder.command("inspect a"), (80, 24));
    terminal.shows("visitors/spend-by-page");
    terminal.press("jj]").shows("no timestamps to judge one by");
    terminal.press("j]").shows("dropped by a TTL of 1s");
    terminal.press("e1ms").shows("would expire");
    terminal.press("\r3").shows("overwritten");
    terminal.press("\r").shows("Why it has not been compacted");
    terminal.press("4").shows("the largest keys");
    assert_eq!(terminal.press("q").ends(), 0);
}

#[test]
fn states_are_listed_by_size_and_the_parts_add_up_to_the_whole() {
    for snapshot in ["2.3.0-rocksdb-native", "2.3.0-rocksdb-canonical", "2.3.0-rocksdb-compressed"] {
        let folder = with(&[snapshot]);
        let found = folder.json("inspect a");
        let parts = found["parts"].as_array().unwrap().iter().map(|part| part["bytes"].as_i64().unwrap());
        assert_eq!(Some(parts.sum()), found["size_bytes"].as_i64());
        assert_eq!(found["parts"][0]["bytes"], crate::support::column(&found["states"], "bytes").iter().sum::<u64>());
        let text = folder.run("inspect a --ttl labels=7d").stdout;
        assert!(
            text.lines().nth(3).unwrap().starts_with("visitors/spend-by-page") && text.contains("the whole snapshot"),
            "{text}"
        );
        assert!(
            ["accounts/labels cannot be known", "Flink 2.1", "The tap can tell"].iter().all(|part| text.contains(part)),
            "{text}"
        );
    }
}

#[test]
fn two_snapshots_give_growth_a_day_in_either_order() {
    let folder = with(&["2.3.0-rocksdb-native", "2.3.0-rocksdb-canonical"]);
    let found = folder.json("inspect a b --apart 2d");
    assert_eq!(found, folder.json("inspect b a --apart 2d"));
    let [grown, a_day] =
        ["grown_bytes", "grown_bytes_per_day"].map(|field| found["states"][0][field].as_i64().unwrap());
    assert!(grown != 0 && (grown - 2 * a_day).abs() <= 1, "{found}");
    assert!((40_000..50_000).contains(&folder.json("inspect a b")["apart_ms"].as_i64().unwrap()));
}
