//! Healthy jobs, on which findings stay quiet.

use std::fmt::Write;

use serde_json::Value;

use crate::support::{Folder, project, with_real_data};

const DAY_MS: u64 = 86_400_000;
/// Thursday, 2026-01-01.
const START_MS: u64 = 1_767_225_600_000;

/// Each finding, a sample job that raises it, and the flags that make that job healthy.
const SAMPLES: [(&str, &str, &str); 13] = [
    ("no-ttl", "forgotten-state", "--fixed"),
    ("unbounded-growth", "forgotten-state", "--fixed"),
    ("ttl-under-lookback", "hot-keys --fixed --ttl 12h", "--ttl 1d"),
    ("ttl-under-window", "inflated-visitors", "--fixed"),
    ("ttl-far-too-long", "forgotten-state --fixed --ttl 90d", "--ttl 1d"),
    ("never-expires", "hot-keys", "--fixed"),
    ("mostly-expired", "expired-not-deleted", "--fixed"),
    ("cleanup-behind", "idle-heap", "--fixed"),
    ("setting-without-effect", "useless-setting", "--fixed"),
    ("depends-on-cleanup", "stale-by-luck", "--fixed"),
    ("siblings-expire-apart", "siblings", "--fixed"),
    ("retention-too-short", "attribution", "--fixed"),
    ("broadcast-growth", "broadcast-table", "--fixed --checkpoint 2h"),
];
/// These are faults of a file, and each has a test of its own below.
const OF_THE_INPUT: [&str; 2] = ["clock-jump", "dominant-key"];
/// `call_logs.rs` tests these on one log, whose other states are the healthy counterparts.
const OF_A_CALL_LOG: [&str; 3] = ["missed-reads", "never-read", "cleared-by-timers"];

/// `findings.rs` tests this on a script, with its fix as the healthy counterpart.
const OF_A_SCRIPT: &str = "timer-outlives-ttl";

fn names(output: &Value) -> Vec<String> {
    let findings = output["findings"].as_array().unwrap();
    findings.iter().map(|finding| finding["name"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_quiet(folder: &Folder, arguments: &str) {
    let findings = &folder.json(&format!("run {arguments}"))["findings"];
    assert_eq!(findings, &Value::Array(Vec::new()), "{arguments}");
}

#[track_caller]
fn assert_raises(folder: &Folder, arguments: &str, name: &str) {
    let raised = names(&folder.json(&format!("run {arguments}")));
    assert!(raised.iter().any(|raised| raised == name), "{arguments} raises only {raised:?}");
}

/// `orders.csv`, with so many orders on each day from the start, each with a key of its own.
fn orders(by_day: impl Iterator<Item = u64>) -> Folder {
    let mut rows = String::from("time,key\n");
    for (day, orders) in (0..).zip(by_day) {
        for order in 0..orders {
            writeln!(rows, "{},o{day}-{order}", START_MS + day * DAY_MS + order * DAY_MS / orders).unwrap();
        }
    }
    Folder::with(&[("orders.csv", &rows)])
}

#[test]
fn every_finding_has_a_sample_job_and_a_healthy_counterpart_that_raises_none() {
    let manual = std::fs::read_to_string(project("docs/tuning.md")).unwrap();
    let table = manual.lines().skip_while(|line| !line.starts_with("| `no-ttl`")).take_while(|line| !line.is_empty());
    let mut documented: Vec<&str> = table.map(|line| line.split('`').nth(1).unwrap()).collect();
    documented.retain(|name| !OF_THE_INPUT.contains(name) && !OF_A_CALL_LOG.contains(name) && *name != OF_A_SCRIPT);
    assert_eq!(documented, SAMPLES.map(|(name, ..)| name));

    let folder = Folder::new();
    for (name, sample, mended) in SAMPLES {
        assert_raises(&folder, sample, name);
        assert_quiet(&folder, &format!("{} {mended}", sample.split(" --ttl").next().unwrap()));
    }
}

#[test]
fn the_fix_of_one_pitfall_is_not_taken_for_another() {
    for sample in ["half-a-cart", "dimension-refresh", "longer-ttl", "retired-operator"] {
        assert_quiet(&Folder::new(), &format!("{sample} --fixed"));
    }
}

#[test]
fn a_busy_season_is_no_growth_but_a_steady_rise_is() {
    let seasons = [60, 45, 50, 60, 60, 55, 60, 60, 80, 100, 130, 150];
    let year = orders(seasons.into_iter().flat_map(|orders| [orders; 30]));
    for flags in ["--ttl 7d", "--ttl 30d", "--ttl 30d --disk 1gb"] {
        assert_quiet(&year, &format!("orders.csv --checkpoint 12h {flags}"));
    }
    assert_raises(&year, "orders.csv", "unbounded-growth");
    let rising = orders((0..60).map(|day| (50.0 * 1.04f64.powi(day)) as u64));
    assert_raises(&rising, "orders.csv --ttl 3d", "unbounded-growth");
}

#[test]
fn a_morning_is_no_growth() {
    let job = "ttl = '10m'\nbackend.checkpoint = '1m'\n[[operator]]\n[[source]]\n\
               generate = { span = '9h', events = 12000, daily = '90%', distribution = 'new' }";
    assert_quiet(&Folder::with(&[("job.toml", job)]), "job.toml");
}

#[test]
fn a_weekend_or_a_holiday_is_no_clock_jump() {
    for ttl in ["7d", "1d", "off --silence no-ttl"] {
        assert_quiet(&Folder::case("clock-jump-weekend"), &format!("orders.csv --key customer --ttl {ttl}"));
    }
    // A Friday and one row of the Monday after it; a day on each side of three weeks.
    assert_quiet(&orders([0, 90, 0, 0, 1].into_iter()), "orders.csv --ttl 1d");
    assert_quiet(&orders([40].into_iter().chain([0; 21]).chain([40])), "orders.csv --ttl 1d");
}

#[test]
fn a_popular_key_is_not_dominant() {
    let job = |exponent: &str| {
        let source =
            format!("generate = {{ events = 5000, keys = 900, distribution = 'zipf', zipf_exponent = {exponent} }}");
        Folder::with(&[("job.toml", &format!("ttl = '1d'\n[[operator]]\n[[source]]\n{source}"))])
    };
    assert_quiet(&job("1.0"), "job.toml");
    assert_raises(&job("2.0"), "job.toml", "dominant-key");
}

#[test]
fn entries_that_expire_or_are_written_anew_are_not_kept_for_ever() {
    let folder = Folder::case("never-expires-map");
    assert_quiet(&folder, "job.toml");
    let job = folder.read("job.toml").replace("field = \"id\"", "");
    for (operator, update) in [("recent", "OnCreateAndWrite"), ("latest", "OnReadAndWrite")] {
        folder.write("job.toml", job.replace("collect", operator));
        assert_quiet(&folder, &format!("job.toml --update {update}"));
    }
}

#[test]
fn state_that_timers_clear_needs_no_ttl() {
    let folder = orders([200; 3].into_iter());
    assert_quiet(&folder, "orders.csv --operator session");
    assert_quiet(&folder, "orders.csv --operator window");

    let inspection = Folder::case("inspect-timer-state").json("inspect savepoint");
    assert_eq!(names(&inspection), ["no-ttl"]);
    assert_eq!(inspection["findings"][0]["subject"], "profiles/last-seen");
    assert!(
        inspection["notes"]
            .to_string()
            .contains("clear hourly/window-contents, pairs/LEFT_BUFFER, pairs/RIGHT_BUFFER.")
    );
}

#[test]
fn inspect_names_no_release_that_the_format_does_not_tell() {
    let said = Folder::case("inspect-older-flink").run("inspect savepoint --format text").stdout;
    assert!(said.contains("only a hash of an operator's uid") && !said.contains("Flink 1."), "{said}");
}

#[test]
fn real_streams_under_sensible_ttls_raise_none() {
    let Some(folder) = with_real_data() else { return };
    folder.copy("tests/cases/growth-retail", "growth-retail");
    folder.write("job.toml", folder.read("growth-retail/job.toml").replace("../../", ""));
    let flights = "data/nyc-flights-2013-01.csv --time sched_dep";
    let jobs = [
        "job.toml",
        "job.toml --ttl 1d",
        "job.toml --ttl 7d --update OnReadAndWrite",
        "job.toml --backend heap --disk 1gb",
        "data/retail-orders-1y.csv --time time --key customer_id --operator top --value total --ttl 30d",
        "data/retail-orders-1y.csv --time time --key customer_id --operator session",
        "data/retail-lines-2010-12.csv --time InvoiceDate --key StockCode --operator latest --ttl 3d --update OnReadAndWrite",
        &format!("{flights} --key tailnum --missing NA --ttl 3d"),
        &format!("{flights} --key dest --operator recent --value distance --ttl 2d --backend heap"),
        "data/nyc-weather-2013.csv --time time_hour --key origin --operator latest --value temp --ttl 6h",
        "data/usgs-quakes-2018-02.jsonl --time properties.time --key id --ttl 1d",
    ];
    jobs.iter().for_each(|job| assert_quiet(&folder, job));
}
