//! Figures that Flink gave on public data.

use serde_json::json;

use crate::support::{column, number, with_real_data};

const RETAIL: &str = "data/retail-orders-1y.csv --key customer_id --time time";
/// At 1d, 7d, 30d, 90d and 400d.
const RETAIL_EMITTED: [(&str, [u64; 5]); 2] = [
    ("OnCreateAndWrite", [19_021, 16_415, 11_891, 8_061, 4_372]),
    ("OnReadAndWrite", [18_972, 15_843, 10_239, 6_130, 4_372]),
];

#[test]
fn retail_emits_what_flink_did() {
    let Some(folder) = with_real_data() else { return };
    for (update, row) in RETAIL_EMITTED {
        for (ttl, emitted) in ["1d", "7d", "30d", "90d", "400d"].into_iter().zip(row) {
            for backend in ["heap", "rocksdb"] {
                let summary = folder.json(&format!("run {RETAIL} --ttl {ttl} --update {update} --backend {backend}"));
                let (operator, input) = (&summary["operators"][0], json!([summary["events"], summary["skipped"]]));
                assert_eq!(
                    json!([operator["emitted"], operator["wrong"]]),
                    json!([emitted, emitted - 4_372]),
                    "{ttl} {update} {backend}"
                );
                assert_eq!(input, json!([22_190, 3_710]));
            }
        }
    }
}

#[test]
fn a_count_by_customer_is_wrong_from_its_first_reset_on() {
    let Some(folder) = with_real_data() else { return };
    let operator = &folder.json(&format!("run {RETAIL} --operator count --ttl 30d"))["operators"][0];
    assert_eq!(json!([operator["emitted"], operator["wrong"], operator["at_stake"]]), json!([22_190, 12_595, 17_818]));
}

#[test]
fn flights_miss_the_weather_that_has_expired() {
    let Some(folder) = with_real_data() else { return };
    let job = "[[source]]\nname = 'weather'\nfile = 'data/nyc-weather-2013.csv'\ntime = 'time_hour'\n\
               [[source]]\nname = 'flights'\nfile = 'data/nyc-flights-2013-01.csv'\ntime = 'sched_dep'\n\
               [[operator]]\ntype = 'enrich'\nsource = 'flights'\ndimension = 'weather'\nkey = 'origin'";
    folder.write("job.toml", job);
    for (update, row) in [("OnCreateAndWrite", [12_329, 52, 0]), ("OnReadAndWrite", [397, 13, 0])] {
        for (ttl, misses) in ["30m", "1h", "2h"].into_iter().zip(row) {
            let operator = &folder.json(&format!("run job.toml --ttl {ttl} --update {update}"))["operators"][0];
            assert_eq!(
                json!([operator["misses"], operator["wrong"], operator["hits"]]),
                json!([misses, misses, 27_004 - misses]),
                "{ttl} {update}"
            );
        }
    }
}

#[test]
fn quakes_newest_first_give_what_a_sorted_copy_gives() {
    let Some(folder) = with_real_data() else { return };
    let text = folder.read("data/usgs-quakes-2018-02.jsonl");
    let mut lines: Vec<&str> = text.lines().collect();
    lines.sort_by_cached_key(|line| {
        serde_json::from_str::<serde_json::Value>(line).unwrap()["properties"]["time"].as_i64()
    });
    folder.write("usgs-quakes-2018-02.jsonl", lines.join("\n"));
    let run = |path: &str| {
        folder
            .json(&format!("run {path}usgs-quakes-2018-02.jsonl --key properties.net --time properties.time --ttl 1h"))
    };
    assert_eq!(run("data/"), run(""));
    assert_eq!(run("")["events"], 1_707);
}

#[test]
fn a_retail_sweep_gives_flinks_table() {
    let Some(folder) = with_real_data() else { return };
    for (update, row) in RETAIL_EMITTED {
        let sweep = folder.json(&format!("sweep {RETAIL} --ttls 1d,7d,30d,90d,400d --update {update}"));
        assert_eq!(column(&sweep["points"], "emitted"), row);
    }
}

#[test]
fn retail_needs_131_days_and_no_shorter_capture_settles() {
    let Some(folder) = with_real_data() else { return };
    let advise = |target: &str| folder.json(&format!("sweep {target} --update OnReadAndWrite --max-wrong 5%"));
    let ttl = number(&advise(RETAIL)["recommended_ttl_ms"]);
    assert!((11_324_760_001..=11_324_760_001 * 101 / 100).contains(&ttl), "{ttl}");

    let text = folder.read("data/retail-orders-1y.csv");
    let (header, rows) = text.split_once('\n').unwrap();
    let time = header.split(',').position(|name| name == "time").unwrap();
    // The year starts on 2010-12-01.
    for end in ["2010-12-08", "2010-12-31", "2011-05-30"] {
        let rows: Vec<&str> = rows.lines().filter(|row| row.split(',').nth(time).unwrap() < end).collect();
        folder.write("start.csv", format!("{header}\n{}", rows.join("\n")));
        let sweep = advise("start.csv --key customer_id");
        assert!(sweep["settled"] == false && number(&sweep["recommended_ttl_ms"]) < ttl, "{}", sweep["headline"]);
    }
}
