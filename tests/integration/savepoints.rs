//! Savepoints on disk.

use std::fs;

use crate::support::{Folder, column, project};

const JOB: &str = include_str!("../stored/job-v1.toml");

#[test]
fn a_run_from_a_savepoint_goes_on_as_an_unbroken_one() {
    let folder = Folder::with(&[("job.toml", JOB)]);
    let (whole, expected) = folder.results("job.toml");
    for (before, after) in [("", ""), ("--backend heap", "--parallelism 3"), ("--parallelism 2", "--backend heap")] {
        let (first, mut results) = folder.results(&format!("job.toml --until 13h --savepoint saved {before}"));
        let (second, rest) = folder.results(&format!("job.toml --from-savepoint saved {after}"));
        results.extend(rest);
        assert!(results == expected, "{before} then {after}");
        assert_eq!(column(&second["states"], "live_entries"), column(&whole["states"], "live_entries"));
        let wrong = column(&first["operators"], "wrong")
            .into_iter()
            .zip(column(&second["operators"], "wrong"))
            .map(|(a, b)| a + b);
        assert_eq!(wrong.collect::<Vec<_>>(), column(&whole["operators"], "wrong"));
    }
}

/// What an earlier release stored must open in every later one.
#[test]
fn a_version_1_savepoint_opens_whole() {
    let folder = Folder::with(&[("job.toml", JOB)]);
    fs::copy(project("tests/stored/savepoint-v1"), folder.path("stored")).unwrap();
    folder.json("run job.toml --until 13h --savepoint fresh");
    assert_eq!(
        folder.results("job.toml --from-savepoint stored").1,
        folder.results("job.toml --from-savepoint fresh").1
    );
}

#[test]
fn a_damaged_savepoint_is_refused_by_name() {
    let folder = Folder::with(&[("job.toml", JOB)]);
    folder.json("run job.toml --savepoint saved");
    let good = fs::read(folder.path("saved")).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    for bytes in [&flipped, &good[..good.len() - 1], &good[..22]] {
        folder.write("bad.sp", bytes);
        folder.assert_refused("run job.toml --from-savepoint bad.sp", &["bad.sp", "damaged"]);
    }
    folder.assert_refused("run job.toml --from-savepoint job.toml", &["job.toml: this is not a savepoint"]);
}

#[test]
fn a_changed_uid_is_refused_unless_its_state_may_be_left_behind() {
    let folder = Folder::with(&[
        ("job.toml", JOB),
        ("renamed.toml", &JOB.replace("\"searches\"", "\"search\"")),
        ("other.toml", &JOB.replace("\"recent\"", "\"latest\"")),
    ]);
    folder.json("run job.toml --until 13h --savepoint saved");
    folder.assert_refused("run renamed.toml --from-savepoint saved", &["\"searches\"", "--allow-non-restored-state"]);
    folder.assert_refused("run job.toml --from-savepoint saved --ttl off --flink 1.20", &["StateMigrationException"]);
    for line in ["renamed.toml --allow-non-restored-state", "other.toml"] {
        let outcome = folder.run(&format!("run {line} --from-savepoint saved"));
        assert!(outcome.status == 0 && outcome.stderr.contains("entries of searches/values"), "{}", outcome.stderr);
    }
}
