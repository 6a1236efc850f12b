//! `top` under a TTL: its cache, its stale ranks, and what a restore does to them.

use serde_json::{Value, json};

use crate::support::{Folder, column};

/// The changes of the board `main`, such as `+100 -99`.
fn changes(folder: &Folder, arguments: &str) -> String {
    let (_, results) = folder.results(arguments);
    let change = |result: &Value| format!("{}{}", &result["change"].as_str().unwrap()[..1], result["fields"]["score"]);
    results.iter().filter(|result| result["key"] == "main").map(change).collect::<Vec<_>>().join(" ").replace('"', "")
}

#[test]
fn on_insert_only_input_expired_leaders_go_when_the_cache_is_loaded() {
    let folder = Folder::case("top-insert-only");
    for backend in ["heap", "rocksdb"] {
        let changes = changes(&folder, &format!("job.toml --backend {backend}"));
        assert_eq!(changes, "+100 +99 +11 -11 +12 -12 +13 +14 -13 +15");
    }
}

#[test]
fn a_new_row_drops_the_stale_ranks_behind_it_but_not_those_ahead() {
    assert_eq!(changes(&Folder::case("top-stale-ranks"), "job.toml"), "+100 +99 +200 -10 +50");
}

#[test]
fn a_restore_empties_the_cache() {
    let folder = Folder::case("top-insert-only");
    // The cache is loaded at 9s, and holds 99 until 16s. After a restore at 11s it is loaded without.
    let reloaded = "+100 +99 +11 +12 -11 +13 -12 +14 -13 +15";
    let before = changes(&folder, "job.toml --until 11s --savepoint saved");
    assert_eq!(format!("{before} {}", changes(&folder, "job.toml --from-savepoint saved")), reloaded);
    folder.append("job.toml", "\n[[schedule]]\nat = '11s'\nsavepoint = true\n");
    assert_eq!(changes(&folder, "job.toml"), reloaded);
}

#[test]
fn other_keys_push_a_key_out_of_the_cache() {
    let folder = Folder::case("top-insert-only");
    // A top 2 caches 5,000 keys.
    for (others, expected) in [(4_000, "+100 +99 +11 -11 +12"), (6_000, "+100 +99 +11 +12")] {
        let row = |second: u32, board: &str, score: u32| format!("2026-01-01 00:00:{second:02},{board},{score}\n");
        let others: String = (0..others).map(|board| row(10, &format!("b{board}"), 1)).collect();
        let first = [row(0, "main", 100), row(3, "main", 99), row(9, "main", 11)].concat();
        folder.write("scores.csv", format!("time,board,score\n{first}{others}{}", row(12, "main", 12)));
        assert_eq!(changes(&folder, "job.toml"), expected);
    }
}

#[test]
fn on_insert_only_input_ranks_can_be_named_and_hold_nothing() {
    let folder = Folder::case("top-insert-only");
    let plain = changes(&folder, "job.toml");
    folder.append("job.toml", "state.ranks.ttl = 'off'\n");
    assert_eq!(changes(&folder, "job.toml"), plain);
    let summary = folder.json("run job.toml");
    assert_eq!(column(&summary["states"], "peak_live_entries")[1], 0);
    assert_eq!(summary["findings"], json!([]));
    // Every event but the first finds leaders.
    assert_eq!(summary["operators"][0]["at_stake"], 7);
    assert_eq!(folder.json("sweep job.toml")["states"], json!(["top/rows"]));
}

#[test]
fn a_run_and_a_sweep_say_where_flink_throws() {
    let folder = Folder::case("top-stale-ranks");
    // At 9s the ranks count two rows of 10, and the first has expired. At 10s the second of them must leave the top.
    let rows = [(0, 10), (5, 1), (9, 10), (10, 50)]
        .map(|(second, score)| format!("2026-01-01 00:00:{second:02},+I,main,{score}\n"));
    folder.write("scores.csv", format!("time,op,board,score\n{}", rows.concat()));
    assert_eq!(folder.json("run job.toml")["operators"][0]["failures_in_flink"], 1);
    let notes = folder.json("sweep job.toml --ttls 7s,1m")["notes"].to_string();
    assert!(notes.contains("At 7s, Flink throws"), "{notes}");
}

#[test]
fn on_a_changelog_a_restore_changes_nothing() {
    let folder = Folder::case("top-stale-ranks");
    let before = changes(&folder, "job.toml --until 6s --savepoint saved");
    assert_eq!(
        format!("{before} {}", changes(&folder, "job.toml --from-savepoint saved")),
        changes(&folder, "job.toml")
    );
}
