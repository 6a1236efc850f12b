//! SQL jobs as people use them: from the script and its files to the SQL that they take away.

use std::{fs, path::Path};

use serde_json::Value;

use crate::{support::*, terminal::Terminal};

const TABLE: &str = "CREATE TABLE t (k STRING, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) \
    WITH ('connector' = 'kafka', 'password' = 'hunter2');\n";
/// As Flink's own CSV format has it, with no header.
const ROWS: &str = "a,1,2026-01-01 00:00:00\nb,2,2026-01-01 01:00:00\na,3,2026-01-03 00:00:00\n";

fn job(statements: &str) -> Folder {
    Folder::with(&[("job.sql", &format!("{TABLE}{statements}")), ("t.csv", ROWS)])
}

fn on_flink(line: &str) -> String {
    format!("{line} {}", with_flink(NEWEST_FLINK))
}

fn ttls(run: &Value) -> Vec<Option<u64>> {
    run["states"].as_array().unwrap().iter().map(|state| state["ttl_ms"].as_u64()).collect()
}

#[test]
fn the_manuals_example_leads_from_debezium_files_to_hints() {
    let (folder, page) = (with_advice_cases(), fs::read_to_string(project("docs/sql.md")).unwrap());
    fs::remove_file(folder.path("revenue.toml")).unwrap();
    folder.write("revenue.sql", &blocks(&page, "sql")[0]);
    let run = |line: &str| {
        let line = line.split("  #").next().unwrap().strip_prefix("shelflife ").unwrap();
        match line.split_once('>') {
            Some((line, file)) => (folder.write(file.trim(), folder.run(&on_flink(line)).stdout), Value::Null).1,
            None => folder.json(&on_flink(line)),
        }
    };
    let [today, advice, _, tuned] = &blocks(&page, "sh")[0].lines().map(run).collect::<Vec<_>>()[..] else { panic!() };
    assert!(
        number(&today["sinks"][0]["wrong"]) > 400 && today["states"][2]["blamed"] == today["sinks"][0]["wrong"],
        "{today}"
    );
    let advised: Vec<_> =
        advice["states"].as_array().unwrap().iter().map(|state| state["recommended_ttl_ms"].as_u64()).collect();
    assert!(matches!(advised[..], [Some(_), Some(_), None]) && ttls(tuned) == advised, "{advice}");
    assert_eq!(tuned["sinks"][0]["wrong"], advice["wrong"]);
    assert_eq!(advice["peak_live_bytes"], column(&tuned["states"], "peak_live_bytes").iter().sum::<u64>());
    assert!(folder.read("tuned.sql").lines().nth(2).unwrap().contains("STATE_TTL('o' = "));
}

#[test]
fn a_state_that_no_hint_reaches_is_set_by_a_plan_and_never_made_too_short() {
    let first =
        "SELECT k, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY PROCTIME()) AS r FROM t) WHERE r = 1";
    let top = format!(
        "SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY n ORDER BY k) AS p FROM ({first})) WHERE p <= 2"
    );
    let folder =
        job(&format!("CREATE TABLE o (k STRING, n INT, p BIGINT) WITH ('connector' = 'print');\nINSERT INTO o {top};"));
    folder.write("job.toml", "sql = 'job.sql'\nttl = '9d'\n[[operator]]\nuid = 'dedup by k'\nttl = '1d'");
    let sql = folder.run(&on_flink("export job.toml --to sql"));
    assert!(
        sql.stdout.contains("SET 'table.exec.state.ttl' = '9 d'") && sql.stdout.contains("has 9d here, not 1d"),
        "{}{}",
        sql.stdout,
        sql.stderr
    );
    let plan = folder.run(&on_flink("export job.toml --to plan"));
    assert!([&sql.stdout, &sql.stderr, &plan.stdout, &plan.stderr].iter().all(|text| !text.contains("hunter2")));
    folder.write("plan.json", plan.stdout);
    let run = folder.json(&on_flink("run plan.json"));
    assert_eq!((ttls(&run), number(&run["sinks"][0]["wrong"])), (vec![Some(86_400_000), Some(9 * 86_400_000)], 1));
}

#[test]
fn a_statement_set_runs_with_its_variables_and_chance_is_not_blamed_on_the_ttl() {
    let folder = job(
        "CREATE TABLE a (k STRING, r DOUBLE) WITH ('connector' = 'x'); CREATE TABLE b (k STRING, n BIGINT) WITH ('connector' = 'x');
         SET 'table.exec.state.ttl' = '${TTL}';
         EXECUTE STATEMENT SET BEGIN
         INSERT INTO a SELECT k, RAND() FROM t;
         INSERT INTO b SELECT k, COUNT(*) FROM t GROUP BY k;
         END;",
    );
    folder.assert_refused("run job.sql", &["job.sql:3", "--var TTL=VALUE"]);
    let outcome = folder.run(&on_flink("run job.sql --var TTL=1d --format json"));
    let run: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!((column(&run["sinks"], "emitted"), column(&run["sinks"], "wrong")), (vec![3, 3], vec![0, 1]));
    assert!(outcome.stderr.contains("not deterministic, by RAND (line 5)"), "{}", outcome.stderr);
}

#[test]
fn an_operator_that_throws_under_a_ttl_is_a_result_with_its_row() {
    let outcome = job("SELECT k, 10 / (SUM(n) - 3) FROM t GROUP BY k;").run(&on_flink("run job.sql --ttl 1d"));
    for part in
        ["The job fails at 2026-01-03", "t.csv:3: k=a n=3", "/ by zero", "The key a had expired in aggregate by k"]
    {
        assert!(outcome.status == 0 && outcome.stdout.contains(part), "{part}: {}", outcome.stdout);
    }
}

#[test]
fn a_keys_life_leaves_out_only_its_own_lines() {
    let folder = job("SELECT k, SUM(n) FROM t GROUP BY k;");
    folder.append("t.csv", &(0..3000).map(|key| format!("k{key},1,2026-01-04 00:00:00\n")).collect::<String>());
    let life = folder.run(&on_flink("explain job.sql --for a --ttl 1d --backend heap")).stdout;
    assert!(
        life.starts_with("Key a: 1 wrong result among") && life.contains("expired") && !life.contains("left out"),
        "{life}"
    );
}

#[test]
fn what_is_wrong_is_named_with_its_line_or_its_cure() {
    job("SELECT k,\n  nope FROM t;").assert_refused(&on_flink("run job.sql"), &["job.sql:3: Column 'nope' not found"]);
    let folder = job("SELECT k, SUM(n) FROM t GROUP BY k;");
    folder.assert_refused("run job.sql --flink-home nowhere", &["pip install apache-flink-libraries"]);
    let without_java = folder.command(&on_flink("run job.sql")).env("JAVA_HOME", "nowhere").output().unwrap();
    assert!(String::from_utf8_lossy(&without_java.stderr).contains("apt-get install default-jdk-headless"));
    folder.append("t.csv", "a,x,2026-01-04 00:00:00\n");
    folder.assert_refused(&on_flink("run job.sql"), &["t.csv:4: \"n\" is INT in t"]);
}

#[test]
fn with_no_rows_the_states_are_listed_and_rows_are_offered() {
    let folder = job("SET 'table.exec.state.ttl' = '1 h';\nSELECT k, SUM(n) FROM t GROUP BY k;");
    fs::remove_file(folder.path("t.csv")).unwrap();
    let mut terminal = Terminal::open(&folder.command(&on_flink("job.sql --speed max")), (80, 24));
    terminal
        .until("the plan", |text| text.contains("aggregate by k") && text.contains("1h") && text.contains("line 3"));
    terminal.press("G").until("a run", |text| text.contains("finished") && text.contains("4,000 events"));
    assert_eq!(terminal.press("q").ends(), 0);
}

/// The processes whose command line names a path within this folder.
fn processes_in(folder: &Path) -> usize {
    let lines =
        fs::read_dir("/proc").unwrap().flatten().filter_map(|process| fs::read(process.path().join("cmdline")).ok());
    lines.filter(|line| String::from_utf8_lossy(line).contains(folder.to_str().unwrap())).count()
}

#[test]
fn an_edit_becomes_exact_and_is_saved_and_the_jvm_ends_with_a_kill() {
    let folder = job("SET 'table.exec.state.ttl' = '1 d';\nSELECT k, SUM(n) FROM t GROUP BY k;");
    let mut terminal = Terminal::open(&folder.command(&on_flink("job.sql --speed max")), (100, 30));
    terminal.until("a wrong result", |text| text.contains("finished") && text.contains("1  3 changes, 3 rows"));
    terminal.press("e3d\r").until("none", |text| {
        text.contains("finished") && text.contains("0  4 changes, 2 rows") && !text.contains('~')
    });
    terminal.press("w").shows("Saved to job.toml");
    assert!(folder.read("job.toml").contains("3d") && !folder.read("job.toml").contains("hunter2"));
    assert_eq!(processes_in(&folder.path("tmp")), 1);
    let id = terminal.child.process_id().unwrap().to_string();
    assert!(std::process::Command::new("kill").args(["-KILL", &id]).status().unwrap().success());
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    while processes_in(&folder.path("tmp")) > 0 {
        assert!(std::time::Instant::now() < deadline, "the JVM lives on");
        std::thread::yield_now();
    }
}

#[test]
fn a_followed_file_is_a_live_table() {
    let folder = job("SELECT k, SUM(n) FROM t GROUP BY k;");
    let row = |key: &str, day: u32| format!("{{\"k\": \"{key}\", \"n\": 1, \"ts\": \"2026-01-0{day} 00:00:00\"}}\n");
    folder.write("live.jsonl", [row("a", 1), row("b", 2)].concat());
    folder.write(
        "job.toml",
        "sql = 'job.sql'\nttl = '1d'\n[[source]]\nname = 't'\nfollow = 'live.jsonl'\nclock = 'events'",
    );
    let mut terminal = Terminal::open(&folder.command(&on_flink("job.toml")), (100, 30));
    terminal.shows("2 events");
    folder.append("live.jsonl", &[row("a", 5), row("c", 6)].concat());
    terminal.until("the wrong total", |text| text.contains("4 events") && text.contains("1  4 changes"));
    assert_eq!(terminal.press("q").ends(), 0);
}

#[test]
fn import_asks_the_planner_which_states_there_are() {
    let folder = job(
        "SET 'table.exec.state.ttl' = '2 h';\nSELECT k, SUM(n) FROM (SELECT k, n FROM t UNION SELECT k, 1 FROM t) GROUP BY k;",
    );
    let imported = folder.run(&on_flink("import job.sql")).stdout;
    assert_eq!(imported.matches("[[operator]]").count(), 2, "{imported}");
    assert!(imported.contains("2h") && !imported.contains("hunter2"), "{imported}");
}
