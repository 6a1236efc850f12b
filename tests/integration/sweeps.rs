//! `sweep`, its advice, and figures that are scaled up from a sample.

use rand::RngExt;
use serde_json::{Value, json};

use crate::support::{Folder, column, number, seeded};

const HOUR: u64 = 3_600_000;

fn source(seed: u64) -> String {
    format!(
        "[[source]]\nname = 's'\nout_of_orderness = '2m'\n[source.generate]\nseed = {seed}\nevents = 1200\nkeys = 60\n\
         distribution = 'zipf'\nlate = {{ share = '10%', after = '1m..9m' }}\nfields = {{ n = '1..9' }}\n"
    )
}

/// The points of a sweep of `state`, or of all states, against a run at each TTL.
fn assert_points_are_runs(job: &str, ttls: &[String], state: Option<&str>) {
    let folder = Folder::with(&[("job.toml", job)]);
    let only = state.map(|state| format!("--state {state}")).unwrap_or_default();
    let sweep = folder.json(&format!("sweep job.toml --ttls {} {only}", ttls.join(",")));
    let points = sweep["points"].as_array().unwrap();
    assert!(points.len() == ttls.len() && number(&points[0]["wrong"]) > 0, "{job}\n{sweep}");
    for point in points {
        let owner = state.map(|state| format!("{state}.")).unwrap_or_default();
        let run = folder.json(&format!("run job.toml --set {owner}ttl={}ms", point["ttl_ms"]));
        let states = run["states"].as_array().unwrap().iter();
        let states: Value = states.filter(|found| state.is_none_or(|name| found["name"] == name)).cloned().collect();
        let output = json!([run["operators"].as_array().unwrap().last()]);
        for (field, owners) in [
            ("emitted", &output),
            ("wrong", &output),
            ("at_stake", &output),
            ("peak_live_entries", &states),
            ("peak_live_bytes", &states),
        ] {
            assert_eq!(point[field], column(owners, field).iter().sum::<u64>(), "{field} of {point} in\n{job}");
        }
    }
}

#[test]
fn each_point_is_what_a_run_gives() {
    let operators = [
        "type = 'dedup'",
        "type = 'dedup'\nlookback = '2h'",
        "type = 'dedup'\nkeep = 'last'",
        "type = 'latest'",
        "type = 'recent'\nsize = 3",
        "type = 'collect'\nfield = 'n'",
        "type = 'count'",
        "type = 'count'\nretract = true",
        "type = 'sum'\nvalue = 'n'",
        "type = 'mean'\nvalue = 'n'",
        "type = 'distinct'\nsize = '6h'",
        "type = 'distinct'\nvalue = 'n'",
        "type = 'window'\ncleanup = 'ttl'\nlateness = '5m'",
        "type = 'session'\ngap = '40m'",
        "type = 'enrich'\nsource = 's'\ndimension = 'd'\n[[source]]\nname = 'd'\ngenerate = { events = 300, keys = 60 }",
        "type = 'join'\nkind = 'left'\nleft = 's'\nright = 'd'\n[[source]]\nname = 'd'\ngenerate = { events = 90, keys = 60 }",
        "type = 'top'\nvalue = 'id'",
        "type = 'script'\nscript = 'all.add(event.n); emit(all.get().len());'\nstate.all.kind = 'list'",
        "type = 'dedup'\n[[operator]]\ntype = 'count'\nsource = 'dedup'\nkey = 'n'",
    ];
    let settings = [
        "",
        "update = 'OnReadAndWrite'",
        "update = 'OnReadAndWrite'\nvisibility = 'ReturnExpiredIfNotCleanedUp'\nbackend.type = 'heap'",
    ];
    let mut random = seeded(5);
    for (seed, operator) in (0..).zip(operators) {
        for settings in settings {
            let ttls =
                [1..5, 20..300, 3000..4000, 4000..5000].map(|minutes| format!("{}m", random.random_range(minutes)));
            let job = format!("{settings}\nbackend.checkpoint = '4h'\n{}[[operator]]\n{operator}", source(seed));
            assert_points_are_runs(&job, &ttls, None);
        }
    }
}

#[test]
fn each_side_of_a_join_is_swept_by_itself() {
    let job = format!(
        "ttl = '3h'\n{}[[source]]\nname = 'd'\ngenerate = {{ events = 90, keys = 60 }}\n\
         [[operator]]\ntype = 'join'\nleft = 's'\nright = 'd'",
        source(1)
    );
    for side in ["left", "right"] {
        assert_points_are_runs(&job, &["10m".into(), "9h".into()], Some(side));
    }
    let sweep = Folder::with(&[("job.toml", &job)]).json("sweep job.toml --ttls 1h");
    assert_eq!(
        json!([sweep["by_state"][0]["states"], sweep["by_state"][1]["states"]]),
        json!([["join/left"], ["join/right"]])
    );
}

#[test]
fn it_says_when_it_makes_real_runs() {
    let job = format!("{}[[operator]]", source(1));
    let says = |flags: &str| {
        Folder::with(&[("job.toml", &job)])
            .run(&format!("sweep job.toml --ttls 1h {flags}"))
            .stdout
            .contains("real run on rocksdb")
    };
    assert!(says("--visibility ReturnExpiredIfNotCleanedUp") && !says(""));
}

const RETRIES: &str = "[[source]]\ngenerate = { span = '60d', events = 20000, distribution = 'new', duplicates = { share = '20%', after = '1s..1h' } }\n[[operator]]\n";

#[test]
fn retries_within_an_hour_settle_at_an_hour() {
    let folder = Folder::with(&[("job.toml", RETRIES)]);
    let sweep = folder.json("sweep job.toml --max-wrong 0");
    let ttl = number(&sweep["recommended_ttl_ms"]);
    assert!((HOUR * 99 / 100..=HOUR * 101 / 100).contains(&ttl) && sweep["settled"] == true, "{sweep}");
    let wrong = |ttl: u64| number(&folder.json(&format!("run job.toml --ttl {ttl}ms"))["operators"][0]["wrong"]);
    assert!(wrong(ttl) == 0 && wrong(ttl * 99 / 100) > 0);

    let run = folder.json(&format!("run job.toml --ttl {ttl}ms"));
    let greatest = |field: &str| column(&run["checkpoints"], field).into_iter().max();
    assert_eq!(
        json!([sweep["confirmed"]["disk_bytes"], sweep["confirmed"]["checkpoint_bytes"]]),
        json!([greatest("sst_bytes"), greatest("full_bytes")])
    );
}

#[test]
fn advice_never_goes_under_lookback_plus_out_of_orderness() {
    let job = RETRIES.replace("[[operator]]", "out_of_orderness = '1h'\n[[operator]]\nlookback = '5h'");
    assert_eq!(
        Folder::with(&[("job.toml", &job)]).json("sweep job.toml --max-wrong 50%")["recommended_ttl_ms"],
        6 * HOUR
    );
}

#[test]
fn a_size_budget_gives_the_best_within_it_or_none() {
    let job =
        "backend.type = 'heap'\n[[source]]\ngenerate = { span = '30d', events = 9000, keys = 3000 }\n[[operator]]";
    let folder = Folder::with(&[("job.toml", job)]);
    let sweep = folder.json("sweep job.toml --max-size 30kb");
    let size = number(&sweep["confirmed"]["disk_bytes"]).max(number(&sweep["confirmed"]["checkpoint_bytes"]));
    assert!((29 * 1024..=30 * 1024).contains(&size), "{sweep}");
    for budgets in ["--max-size 10b", "--max-size 30kb --max-wrong 1%"] {
        let sweep = folder.json(&format!("sweep job.toml {budgets}"));
        assert!(
            sweep["recommended_ttl_ms"].is_null() && sweep["headline"].as_str().unwrap().starts_with("No TTL fits"),
            "{sweep}"
        );
    }
}

#[test]
fn keys_that_return_at_any_distance_are_not_settled() {
    let job = "[[source]]\ngenerate = { span = '7d', events = 5000, keys = 20000 }\n[[operator]]";
    let sweep = Folder::with(&[("job.toml", job)]).json("sweep job.toml --max-wrong 5%");
    assert!(sweep["settled"] == false && sweep["headline"].as_str().unwrap().contains("at least"), "{sweep}");
}

#[test]
fn duplicates_with_one_timestamp_prompt_for_arrival() {
    let rows: String = (10..40).map(|minute| format!("2026-01-01 10:{minute},2026-01-01 10:{minute},k{minute}\n2026-01-01 10:{minute},2026-01-01 15:{minute},k{minute}\n")).collect();
    let folder = Folder::with(&[("a.csv", &format!("time,got,key\n{rows}"))]);
    let prompts = |flags: &str| folder.run(&format!("sweep a.csv --time time {flags}")).stdout.contains("--arrival");
    assert!(prompts("") && !prompts("--arrival got"));
}

#[test]
fn a_sample_gives_ranges_that_hold_the_whole_run() {
    let job = "ttl = '1d'\n[[source]]\ngenerate = { span = '7d', events = 80000, distribution = 'new', returns = { share = '60%', after = 'lognormal 12h' } }\n[[operator]]";
    let folder = Folder::with(&[("job.toml", job)]);
    let (whole, sample) = (folder.json("run job.toml"), folder.json("run job.toml --sample 20%"));
    for (list, figure, range) in [
        ("operators", "wrong", "wrong_range"),
        ("states", "peak_live_entries", "peak_live_range"),
        ("states", "stored_bytes", "stored_range"),
    ] {
        let (range, truth) = (&sample[list][0][range], number(&whole[list][0][figure]));
        assert!((number(&range[0])..=number(&range[1])).contains(&truth), "{figure}: {truth} is not in {range}");
        assert!(number(&range[1]) < truth * 3 / 2, "{figure}: {range} says little of {truth}");
    }
    let scaled = folder.json("run job.toml --scale 100");
    assert_eq!(scaled["states"][0]["peak_live_entries"], number(&whole["states"][0]["peak_live_entries"]) * 100);
    assert!(scaled["states"][0]["peak_live_range"].is_array());
}

#[test]
fn a_sample_that_found_nothing_wrong_gives_an_upper_bound() {
    let folder = Folder::with(&[("job.toml", RETRIES)]);
    let point = &folder.json("sweep job.toml --sample 10% --ttls 2h")["points"][0];
    assert_eq!(json!([point["wrong"], point["wrong_range"]]), json!([30, [0, 30]]));
    assert!(folder.run("run job.toml --sample 10% --ttl 2h").stdout.contains("at most 30"));
}

#[test]
fn storage_is_weighed_against_replay() {
    let job = RETRIES.replace("60d", "30d").replace("[[operator]]", "retention = '3d'\n[[operator]]")
        + "[costs]\ndisk = 0.1\ncheckpoint_storage = 0.02\nreplay_rate = '1/s'\nreplay_hour = 3.0";
    let sweep = Folder::with(&[("job.toml", &job)]).json("sweep job.toml --ttls 1d,6d");
    let (short, long) = (&sweep["points"][0]["cost"], &sweep["points"][1]["cost"]);
    assert!(
        short["storage_per_month"].as_f64() > Some(0.0)
            && long["storage_per_month"].as_f64() > short["storage_per_month"].as_f64()
    );
    // A fifth of the 20,000 events, at one a second.
    assert!(number(&long["replay_ms"]).abs_diff(4_000_000) < 10, "{long}");
    assert!((long["replay_cost"].as_f64().unwrap() - 3.0 * 4000.0 / 3600.0).abs() < 0.001);
    assert_eq!(json!([short["can_rebuild"], long["can_rebuild"]]), json!([true, false]));
}

#[test]
fn under_the_update_type_disabled_a_sweep_equals_a_run_and_recommends_nothing() {
    let folder = Folder::with(&[("a.csv", "time,key\n2026-01-01,a\n2026-01-02,a\n2026-01-03,a\n")]);
    for operator in ["dedup", "count"] {
        let job = format!("a.csv --operator {operator} --update Disabled");
        let ran = folder.json(&format!("run {job} --ttl 1h"));
        let sweep = folder.json(&format!("sweep {job} --ttls 1h --max-wrong 0"));
        for field in ["emitted", "wrong"] {
            assert_eq!(sweep["points"][0][field], ran["operators"][0][field], "{operator}: {field}");
        }
        assert!(sweep["recommended_ttl_ms"].is_null() && sweep["headline"].as_str().unwrap().contains("Disabled"));
    }
}
