//! SQL jobs against what real Flink gave: the recorded cases, and an ordinary local cluster.

use std::{collections::BTreeMap, fs, process::Command};

use rand::RngExt;
use serde_json::{Value, json};

use crate::support::*;

/// All its cases at all their TTLs, as one `check`, so that they share a JVM.
fn assert_recorded_figures(version: &str) {
    let (folder, mut jobs) = (Folder::new(), Vec::new());
    folder.copy("tests/sql-cases/.", "");
    for case in fs::read_dir(project("tests/sql-cases")).unwrap() {
        let case = case.unwrap().file_name().into_string().unwrap();
        let expected: Value = serde_json::from_str(&folder.read(&format!("{case}/expected.json"))).unwrap();
        for point in expected["points"].as_array().unwrap() {
            let ttl = if point["ttl_ms"] == 0 { "off".into() } else { format!("{}ms", point["ttl_ms"]) };
            let bound = |name| format!("[[expect]]\nfigure = '{name}'\nat_least = {0}\nat_most = {0}\n", point[name]);
            let bounds = ["emitted", "wrong", "rows", "wrong_rows"].map(bound).concat();
            let job = jobs.push_mut(format!("{case}/{ttl}.toml"));
            folder.write(
                job,
                format!("sql = 'job.sql'\nttl = '{ttl}'\ntables.time = 'at'\nbackend.type = 'heap'\n{bounds}"),
            );
        }
    }
    let outcome = folder.run(&format!("check {} {}", jobs.join(" "), with_flink(version)));
    let failed: Vec<&str> = outcome.stdout.lines().filter(|line| line.contains("FAIL")).collect();
    assert_eq!((outcome.status, failed), (0, Vec::new()), "{}", outcome.stderr);
    assert_eq!(outcome.stdout.matches("8 of 8 passed").count(), 64);
}

#[test]
fn every_recorded_case_gives_its_figures_on_the_newest_flink() {
    assert_recorded_figures(NEWEST_FLINK);
}

#[test]
fn every_recorded_case_gives_its_figures_on_flink_1_20() {
    assert_recorded_figures("1.20.5");
}

fn write_auctions(folder: &Folder) {
    let (mut random, mut tables) = (seeded(16), BTreeMap::<&str, String>::new());
    let time = |second: u64| format!("2026-01-01 00:{:02}:{:02}", second / 60, second % 60);
    for second in 0..900 {
        let (people, auctions) = (second / 15 + 1, second / 10 + 1);
        let mut rows = vec![(
            "bid",
            json!({
                "auction": random.random_range(auctions.max(6) - 6..auctions), "bidder": random.random_range(0..people),
                "price": random.random_range(1..1000), "channel": (["web", "app", "shop"][second as usize % 3]),
                "url": format!("https://a.example/a{}/item?id={second}", second % 5),
            }),
        )];
        let person = json!({ "id": people - 1, "name": format!("p{people}"), "state": (["OR", "CA", "WA"][people as usize % 3]) });
        rows.extend((second % 15 == 0).then_some(("person", person)));
        let (seller, expires) = (random.random_range(people.max(4) - 4..people), time(second + 40));
        let auction = json!({ "id": auctions - 1, "seller": seller, "category": auctions % 3, "expires": expires });
        rows.extend((second % 10 == 0).then_some(("auction", auction)));
        rows.extend((second < 5).then(|| ("labels", json!({ "id": second, "label": format!("l{second}") }))));
        for (table, mut row) in rows {
            row["ts"] = time(second).into();
            tables.entry(table).or_default().push_str(&format!("{row}\n"));
        }
    }
    tables.iter().for_each(|(table, rows)| folder.write(&format!("{table}.jsonl"), rows));
}

#[test]
fn each_shape_of_nexmark_ends_with_the_table_of_a_local_cluster() {
    let folder = Folder::new();
    write_auctions(&folder);
    folder.copy("tests/sql/auctions.sql", "job.sql");
    folder.write("local.sql", folder.read("job.sql").split("RESET;").next().unwrap());
    let local = Command::new(project("tests/sql/run")).arg(folder.path("local.sql")).output().unwrap();
    assert!(local.status.success(), "{}", String::from_utf8_lossy(&local.stderr));

    let (summary, changes) =
        folder.results(&format!("job.sql --backend heap --jar {} {}", function_jar(), with_flink(NEWEST_FLINK)));
    let mut tables = BTreeMap::<&str, Vec<String>>::new();
    for change in &changes {
        let rows = tables.entry(change["operator"].as_str().unwrap()).or_default();
        let row = Value::from_iter(change["fields"].as_object().unwrap().values().cloned()).to_string();
        match rows
            .iter()
            .position(|other| *other == row)
            .filter(|_| change["change"].as_str().unwrap().starts_with('-'))
        {
            Some(retracted) => drop(rows.swap_remove(retracted)),
            None => rows.push(row),
        }
    }
    let sinks = summary["sinks"].as_array().unwrap();
    let local: Vec<Vec<Value>> =
        String::from_utf8(local.stdout).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((local.len(), sinks.len()), (19, 20));
    for (sink, expected) in sinks.iter().zip(local) {
        let mut rows = tables.remove(sink["table"].as_str().unwrap()).unwrap_or_default();
        let mut expected: Vec<String> = expected.iter().map(Value::to_string).collect();
        rows.sort();
        expected.sort();
        assert!(rows == expected && !rows.is_empty(), "{sink}: {rows:?} against {expected:?}");
    }
    assert!(sinks.iter().all(|sink| sink["wrong"] == 0));
    // The last window of processing time is still open when the input ends.
    let counted = |row: &String| number(&serde_json::from_str::<Value>(row).unwrap()[1]);
    assert_eq!(tables["result_20"].iter().map(counted).sum::<u64>(), 890);
}

#[test]
fn the_samples_recordings_are_what_flink_gives() {
    let folder = Folder::new();
    let names = ["sql-late-payments", "sql-sum-restarts", "sql-top-forgets", "sql-hidden-state"];
    let files = names.map(|name| project(&format!("sample-jobs/{name}.toml")).display().to_string());
    let checks = |targets: String| {
        let jobs = folder.json(&format!("check {targets}"))["jobs"].take();
        jobs.as_array().unwrap().iter().map(|job| (job["checks"].clone(), job["findings"].clone())).collect::<Vec<_>>()
    };
    assert_eq!(
        checks(format!("{} --flink-home nowhere", names.join(" "))),
        checks(format!("{} {}", files.join(" "), with_flink(NEWEST_FLINK)))
    );
}
