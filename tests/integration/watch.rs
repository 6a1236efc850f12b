//! `watch`, on replies that real Flink gave.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::{
    support::{Folder, column, http_server, project},
    terminal::Terminal,
};

const ID: &str = "9f38ea46850de44ad5d13d315943e1a1";

fn recorded(name: &str) -> Value {
    serde_json::from_str(&std::fs::read_to_string(project(&format!("tests/rest/2.3.0/{name}.json"))).unwrap()).unwrap()
}

/// `change` is given each reply's name, and may alter it.
pub fn cluster(change: impl Fn(&str, &mut Value) + Send + 'static) -> String {
    http_server(move |url, _| {
        let (path, has_query) = url.split_once('?').map_or((url, false), |(path, _)| (path, true));
        let name = match path.split('/').skip(1).collect::<Vec<_>>()[..] {
            ["config"] => "config",
            ["jobs", "overview"] => "jobs-overview",
            ["jobs", _] => "job",
            ["jobs", _, "checkpoints"] => "checkpoints",
            ["jobs", _, "checkpoints", "details", "5"] => "checkpoint-details",
            ["jobs", _, "vertices", "ab113ed607fbb8f1c901644f20d76250", ..] => {
                if has_query {
                    "metrics-values"
                } else {
                    "metrics-list"
                }
            }
            _ => return (404, recorded("error-unknown-checkpoint").to_string()),
        };
        let mut reply = recorded(name);
        change(name, &mut reply);
        (if reply.is_null() { 503 } else { 200 }, reply.to_string())
    })
}

fn part<'a>(watched: &'a Value, name: &str) -> &'a Value {
    &watched["parts"].as_array().unwrap().iter().find(|part| part["name"] == name).unwrap()["readings"]
}

#[test]
fn checkpoints_are_read_by_vertex_and_metrics_by_state() {
    let watched = Folder::new().json(&format!("watch {}/#/job/running/{ID}/overview", cluster(|_, _| {})));
    assert_eq!(column(part(&watched, "shop"), "full_bytes")[2..], [643_626, 723_675, 752_360]);
    assert_eq!(column(part(&watched, "Track visitors"), "uploaded_bytes"), [278_584]);
    assert_eq!(column(part(&watched, "Track_visitors.pages"), "keys"), [2132]);
}

#[test]
fn it_says_what_is_missing_or_ambiguous() {
    let folder = Folder::new();
    let bare = cluster(|name, reply| match name {
        "checkpoints" => *reply = recorded("checkpoints-none"),
        "metrics-list" => *reply = json!([]),
        _ => {}
    });
    let said = folder.run(&format!("watch {bare}")).stdout;
    assert!(
        said.contains("No checkpoint has completed yet") && said.contains("state.backend.rocksdb.metrics."),
        "{said}"
    );
    let two = cluster(|name, reply| {
        if name == "jobs-overview" {
            reply["jobs"]
                .as_array_mut()
                .unwrap()
                .push(json!({ "jid": "0", "name": "other", "state": "RUNNING", "start-time": 1 }));
        }
    });
    folder.assert_refused(&format!("watch {two}"), &["several jobs", "other", ID]);
    assert_eq!(folder.json(&format!("watch {two} --job shop"))["job_id"], ID);

    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    folder.assert_refused(&format!("watch {} --timeout 100ms", silent.local_addr().unwrap()), &["no reply in time"]);
    let guarded =
        http_server(
            |_, authorization| {
                if authorization == Some("Bearer t") { (200, "<html>".into()) } else { (401, String::new()) }
            },
        );
    folder.assert_refused(&format!("watch {guarded}"), &["401", "credentials"]);
    let passed =
        folder.command(&format!("watch {guarded}")).env("SHELFLIFE_AUTHORIZATION", "Bearer t").output().unwrap();
    assert!(String::from_utf8(passed.stderr).unwrap().contains("not what this API gives"));
}

#[test]
fn a_history_spans_days_and_restarts_and_shows_growth() {
    let (folder, day) = (Folder::new(), Arc::new(Mutex::new(0)));
    let today = day.clone();
    let url = cluster(move |name, reply| {
        let day: i64 = *today.lock().unwrap();
        if name == "job" && day > 1 {
            reply["start-time"] = (reply["start-time"].as_i64().unwrap() + 2 * 86_400_000).into();
        }
        for checkpoint in reply.get_mut("history").and_then(Value::as_array_mut).into_iter().flatten() {
            checkpoint["trigger_timestamp"] =
                (checkpoint["trigger_timestamp"].as_i64().unwrap() + day * 86_400_000).into();
            checkpoint["state_size"] = ((day + 1) << 30).into();
        }
    });
    let line = format!("watch {url} --history shop.history --disk 10gb");
    assert_eq!(folder.json(&line)["findings"], json!([]));
    for next in [1, 2, 2, 3] {
        *day.lock().unwrap() = next;
        folder.append("shop.history", "{\"reading\":[\"jo");
        folder.json(&line);
    }
    let watched = folder.json(&line);
    assert_eq!(
        (part(&watched, "shop").as_array().unwrap().len(), watched["restarts"].as_array().unwrap().len()),
        (20, 1)
    );
    assert!(watched["findings"][0]["message"].as_str().unwrap().contains("fills 10.0 GiB"), "{}", watched["findings"]);
    folder.write("notes.txt", "mine");
    folder.assert_refused(&format!("watch {url} --history notes.txt"), &["not a history"]);
    assert_eq!(folder.read("notes.txt"), "mine");
}

#[test]
fn a_history_of_format_1_still_opens() {
    let folder = Folder::new();
    folder.copy("tests/stored/watch-v1", "old");
    let url = cluster(|name, reply| _ = (name == "checkpoints").then(|| *reply = recorded("checkpoints-none")));
    assert!(column(part(&folder.json(&format!("watch {url} --history old")), "shop"), "full_bytes").len() > 1);
}

#[test]
fn on_a_terminal_it_draws_the_prediction_and_outlasts_an_outage() {
    let (folder, is_down) =
        (Folder::with(&[("job.toml", "[[source]]\ngenerate.span = '1m'\n[[operator]]")]), Arc::new(Mutex::new(false)));
    let flag = is_down.clone();
    let url = cluster(move |_, reply| _ = flag.lock().unwrap().then(|| reply.take()));
    let mut terminal =
        Terminal::open(&folder.command(&format!("watch {url} --interval 100ms --predict job.toml")), (80, 24));
    terminal.shows("predicted");
    *is_down.lock().unwrap() = true;
    terminal.shows("503");
    *is_down.lock().unwrap() = false;
    terminal.press("jm").until("a vertex's durations", |text| {
        !text.contains("503") && text.contains("Account totals · checkpoint duration")
    });
    assert_eq!(terminal.press("q").ends(), 0);
}
