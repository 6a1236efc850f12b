//! Each finding has a job that raises it, and a healthy one that does not.

use serde_json::Value;

use crate::support::Folder;

const NEW_KEYS: &str = "[[source]]\ngenerate = { span = '10d', events = 6000, distribution = 'new', duplicates = { share = '30%', after = '1m..4h' } }\n";
const FEW_KEYS: &str = "[[source]]\ngenerate = { span = '10d', events = 6000, keys = 40 }\n";

fn finding(folder: &Folder, name: &str, flags: &str) -> Option<Value> {
    let summary = folder.json(&format!("run job.toml {flags}"));
    summary["findings"].as_array().unwrap().iter().find(|finding| finding["name"] == name).cloned()
}

fn flag(remedy: &Value) -> String {
    let (setting, value) = (remedy["setting"].as_str().unwrap(), remedy["value"].as_str().unwrap().replace(' ', ""));
    match remedy["state"].as_str() {
        Some(state) => format!("--set {state}.{setting}={value} "),
        None if setting.contains('.') => format!("-D {setting}={value} "),
        None => format!("--{setting} {value} "),
    }
}

#[test]
fn no_fix_raises_a_finding_whose_fix_changes_the_same_setting() {
    let (folder, mut applied) = (Folder::new(), 0);
    for sample in
        ["siblings", "hot-keys", "late-events", "inflated-visitors", "half-a-cart", "idle-heap", "tapped-shop"]
    {
        let fixes = |flags: &str| -> Vec<Vec<Value>> {
            let findings = folder.json(&format!("run {sample} {flags}"))["findings"].take();
            findings.as_array().unwrap().iter().map(|finding| finding["fix"].as_array().unwrap().clone()).collect()
        };
        for fix in fixes("").iter().filter(|fix| !fix.is_empty()) {
            let next = fixes(&fix.iter().map(flag).collect::<String>()).concat();
            let undoes =
                |next: &Value| fix.iter().any(|own| own["state"] == next["state"] && own["setting"] == next["setting"]);
            assert!(!next.iter().any(undoes), "{sample}: {fix:?} and then {next:?}");
            applied += 1;
        }
    }
    assert!(applied >= 5);
}

/// The job raises the finding, with `evidence` in its message. It does not with its fix, nor when silenced.
#[track_caller]
fn assert_fixed(name: &str, job: &str, evidence: &str) {
    let folder = Folder::with(&[("job.toml", job)]);
    let fix: String = raised(&folder, name, evidence)["fix"].as_array().unwrap().iter().map(flag).collect();
    assert_eq!(finding(&folder, name, &fix), None, "with {fix}");
    assert_eq!(finding(&folder, name, &format!("--silence {name}")), None);
}

#[track_caller]
fn raised(folder: &Folder, name: &str, evidence: &str) -> Value {
    let found =
        finding(folder, name, "").unwrap_or_else(|| panic!("no {name} in {}", folder.run("run job.toml").stdout));
    assert!(found["message"].as_str().unwrap().contains(evidence), "{found}");
    found
}

/// The job raises the finding, and no longer does once `fault` in its text is `remedy`.
#[track_caller]
fn assert_mended(name: &str, job: &str, evidence: &str, (fault, remedy): (&str, &str)) {
    raised(&Folder::with(&[("job.toml", job)]), name, evidence);
    assert_eq!(finding(&Folder::with(&[("job.toml", &job.replace(fault, remedy))]), name, ""), None);
}

#[test]
fn a_healthy_job_raises_none() {
    for backend in ["heap", "rocksdb"] {
        let job = format!(
            "ttl = '1d'\nbackend.type = '{backend}'\n{}[[operator]]\nlookback = '1d'",
            NEW_KEYS.replace("6000", "60000")
        );
        assert_eq!(Folder::with(&[("job.toml", &job)]).json("run job.toml")["findings"], Value::Array(Vec::new()));
    }
}

#[test]
fn state_that_only_grows() {
    assert_fixed("no-ttl", &format!("{NEW_KEYS}[[operator]]\nlookback = '4h'"), "entries");
    let job = format!("ttl = 'off'\ncosts.disk_size = '1mb'\n{NEW_KEYS}[[operator]]");
    assert_mended("unbounded-growth", &job, "a day and does not level off. At that rate it fills 1", ("off", "1d"));
    let job = format!("{NEW_KEYS}name = 's'\n[[operator]]\ntype = 'enrich'\ndimension = 's'\nbroadcast = true");
    assert_mended("broadcast-growth", &job, "a day", ("distribution = 'new'", "keys = 150"));
}

#[test]
fn ttls_of_the_wrong_length() {
    let job = format!("ttl = '2h'\n{NEW_KEYS}out_of_orderness = '10m'\n[[operator]]\n");
    assert_fixed("ttl-under-lookback", &format!("{job}lookback = '2h'"), "2h lookback plus 10m");
    assert_fixed(
        "ttl-under-window",
        &format!("{job}type = 'window'\ncleanup = 'ttl'\nsize = '2h'\nlateness = '1h'"),
        "3h",
    );
    assert_fixed("ttl-far-too-long", &job.replace("2h", "30d").replace("10d", "60d"), "the TTL is 30d");
    let unsettled =
        raised(&Folder::with(&[("job.toml", &job.replace("2h", "30d"))]), "ttl-far-too-long", "not settled");
    assert_eq!(unsettled["fix"], Value::Array(Vec::new()));
    assert_mended(
        "retention-too-short",
        &format!("ttl = '7d'\n{NEW_KEYS}retention = '3d'\n[[operator]]"),
        "only 3d",
        ("3d", "7d"),
    );
}

#[test]
fn a_timer_that_outlives_the_ttl_of_what_it_reads() {
    let script = r#"fn on_event(event) { if pending.get() == () { pending.update(1); set_event_timer(event_time() + duration("6h")); } }
        fn on_timer(time) { if pending.get() != () { emit(key()); } pending.clear(); }"#;
    let job = format!(
        "{NEW_KEYS}[[operator]]\ntype = 'script'\nscript = '''{script}'''\nstate.pending = {{ kind = 'value', ttl = '1h' }}"
    );
    assert_fixed("timer-outlives-ttl", &job, "this one is 1h");
}

#[test]
fn hot_keys_and_collections() {
    assert_fixed(
        "never-expires",
        &format!("ttl = '1d'\nupdate = 'OnReadAndWrite'\n{FEW_KEYS}[[operator]]\nlookback = '1d'"),
        "40 keys",
    );
    let job = format!("ttl = '1d'\nupdate = 'OnReadAndWrite'\n{FEW_KEYS}[[operator]]\ntype = 'collect'\nfield = 'id'");
    assert_fixed("never-expires", &format!("{job}\nlookback = '1d'"), "each read restarts");
    assert_mended("unbounded-growth", &job, "kept alive", ("OnReadAndWrite", "OnCreateAndWrite"));
    let job = format!("ttl = '1d'\n{FEW_KEYS}[[operator]]\ntype = 'count'");
    assert_mended("never-expires", &job, "no sliding window", ("keys = 40", "distribution = 'new'"));
}

#[test]
fn expired_entries_that_stay() {
    let job = format!("ttl = '6h'\n{NEW_KEYS}[[operator]]\n");
    assert_fixed("mostly-expired", &format!("backend.checkpoint = '3d'\n{job}"), "flush only every 3d");
    assert_fixed(
        "mostly-expired",
        &format!("backend.checkpoint = '30m'\n{job}cleanup_in_background = false"),
        "filter is off",
    );
    assert_fixed("cleanup-behind", &format!("backend.type = 'heap'\n{job}"), "it has checked");
    assert_fixed("setting-without-effect", &format!("{job}cleanup_size = 100"), "RocksDB ignores");
}

#[test]
fn results_that_depend_on_luck_or_on_a_sibling() {
    assert_fixed(
        "depends-on-cleanup",
        &format!("preset = 'trading'\n{FEW_KEYS}[[operator]]\ntype = 'latest'"),
        "stale values",
    );
    let job = format!("ttl = '2d'\n{FEW_KEYS}[[operator]]\ntype = 'distinct'\nvalue = 'id'\nstate.seen.ttl = '1d'");
    assert_fixed("siblings-expire-apart", &job, "seen 1d and count 2d");
}

#[test]
fn faults_of_the_input() {
    let rows: String =
        (0..600).map(|row| format!("2026-01-01 {:02}:{:02},k{}\n", row / 60, row % 60, row % 200)).collect();
    let with = |extra: &str| {
        let data = format!("time,key\n{rows}{extra}");
        Folder::with(&[("job.toml", "ttl = '1d'\n[[source]]\nfile = 'a.csv'\n[[operator]]"), ("a.csv", &data)])
    };
    raised(&with("2062-01-01 00:00,k1\n"), "clock-jump", "a.csv:602");
    raised(&with("1970-01-01 00:00,k1\n"), "clock-jump", "the row before it");
    raised(&with("2026-01-21 00:00,k1\n"), "clock-jump", "What was written before it expires");
    raised(&with(&rows.replace("2026", "2027")), "clock-jump", "a.csv:602");
    raised(&with(&"2026-01-01 05:00,NA\n".repeat(40)), "dominant-key", "--missing NA");
    assert_eq!(with("").json("run job.toml")["findings"], Value::Array(Vec::new()));
}
