//! Each wrong result is traced to the expiry that caused it.

use rand::RngExt;
use serde_json::Value;

use crate::{
    support::{Folder, number, seeded},
    terminal::Terminal,
};

/// Of its three states, only `country` is too short.
const FRAUD: &str = r#"
backend.type = "heap"

[[source]]
generate = { span = "10d", events = 4000, keys = 300, prefix = "card-", fields = { amount = "1..500", country = "land-{3}" } }

[[operator]]
uid = "fraud"
type = "script"
script = """
spent.add(event.amount);
let before = country.get();
if before != () && before != event.country { emit(spent.get()); }
country.update(event.country);
seen.update(1);
"""
state.spent = { kind = "reducing", ttl = "30d" }
state.country = { kind = "value", ttl = "12h" }
state.seen = { kind = "value", ttl = "1h" }
"#;

fn blamed(run: &Value) -> Vec<u64> {
    run["states"].as_array().unwrap().iter().map(|state| state["blamed"].as_u64().unwrap_or(0)).collect()
}

#[test]
fn an_error_from_upstream_is_not_blamed_on_another_keys_expiry() {
    let folder = Folder::case("blame-other-key");
    let run = folder.json("run job.toml");
    assert_eq!((blamed(&run), number(&run["operators"][1]["wrong"])), (vec![3, 0, 0], 3));
    let text = folder.run("run job.toml").stdout;
    for part in ["1 missing, 2 different", "75.0% of the twin's 4 results", "sum 60 → 50 (−10, −16.7%)"] {
        assert!(text.contains(part) && !text.contains("a total reset"), "{part}: {text}");
    }
}

#[test]
fn a_harmless_error_from_upstream_does_not_take_the_blame_for_a_lost_total() {
    let job = "[[source]]\ngenerate = { events = 2000, keys = 200 }\n[[operator]]\ntype = 'latest'\nttl = '10m'\n\
               [[operator]]\ntype = 'count'\nsource = 'latest'\nkey = 'key'\nttl = '5h'";
    let run = Folder::with(&[("job.toml", job)]).json("run job.toml");
    let wrong = number(&run["operators"][1]["wrong"]);
    assert!(wrong > 100 && blamed(&run) == [0, wrong], "{:?}", blamed(&run));
}

#[test]
fn of_a_scripts_three_states_the_one_that_did_it_is_blamed() {
    let run = Folder::with(&[("job.toml", FRAUD)]).json("run job.toml");
    let wrong = number(&run["operators"][0]["wrong"]);
    for (state, blamed) in run["states"].as_array().unwrap().iter().zip(blamed(&run)) {
        assert!(wrong > 100 && blamed == if state["name"] == "country" { wrong } else { 0 }, "{state}");
    }
}

#[test]
fn only_a_state_with_a_ttl_is_blamed_and_every_wrong_result_is() {
    let source = |name: &str, seed: u64| {
        format!(
            "{{ name = '{name}', generate = {{ seed = {seed}, events = 300, keys = 40, fields = {{ n = '1..9', shop = 's{{5}}' }} }} }}"
        )
    };
    let firsts = [
        "type = 'join', left = 'a', right = 'b'",
        "type = 'dedup', source = 'a'",
        "type = 'dedup', source = 'a', keep = 'last'",
    ];
    let lasts = ["type = 'count', key = 'key'", "type = 'latest', key = 'key'", "type = 'recent', key = 'key'"];
    let (mut random, mut all_wrong) = (seeded(3), 0);
    for seed in 0..45 {
        let (first, last) = (firsts[seed as usize % 3], lasts[seed as usize / 3 % 3]);
        let job = format!(
            "backend.type = 'heap'\nsource = [{}, {}]\noperator = [{{ uid = 'first', {first} }}, {{ uid = 'last', source = 'first', {last} }}]",
            source("a", seed),
            source("b", seed + 100)
        );
        let folder = Folder::with(&[("job.toml", &job)]);
        let plain = folder.json("run job.toml");
        let flag = |state: &Value| {
            let ttl = ["off", "off", "20m", "2h", "30d"][random.random_range(0..5)];
            format!(" --set {}/{}.ttl={ttl}", state["operator"].as_str().unwrap(), state["name"].as_str().unwrap())
        };
        let flags: String = plain["states"].as_array().unwrap().iter().map(flag).collect();
        let run = folder.json(&format!("run job.toml {flags}"));
        for (state, blamed) in run["states"].as_array().unwrap().iter().zip(blamed(&run)) {
            assert!(
                blamed == 0 || (state["ttl_ms"].is_u64() && number(&state["entries"]["expired"]) > 0),
                "{state} of {flags}\n{job}"
            );
        }
        assert_eq!(blamed(&run).iter().sum::<u64>(), number(&run["operators"][1]["wrong"]), "{flags}\n{job}");
        all_wrong += number(&run["operators"][1]["wrong"]);
    }
    assert!(all_wrong > 1000);
}

#[test]
fn two_keys_lead_from_results_to_the_blamed_states_life_at_the_expiry() {
    let folder = Folder::with(&[("job.toml", FRAUD)]);
    let mut terminal = Terminal::open(&folder.command("job.toml --speed max"), (120, 36));
    terminal.shows("finished");
    terminal.press("5").shows("expired in fraud/country");
    terminal.press("j\r").until("its life", |text| {
        text.contains(" in fraud/country") && text.contains("expired") && text.contains("amount")
    });
    assert_eq!(terminal.press("q").ends(), 0);
}
