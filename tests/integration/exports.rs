//! `export`, and back through `import`. scripts/compare-exports runs the same on real Flink.

use rand::{RngExt, seq::IndexedRandom};

use crate::support::{Folder, seeded};

const NAMES: [&str; 6] = ["plain", "it's \"quoted\"", "back\\u000aslash`", "订单 😀", "*/ -- # x", "a/b"];

/// With three operators: one of each way that SQL has to set a TTL.
fn job(names: [&str; 3], settings: [String; 4], backend: &str) -> String {
    let [a, b, c] = [0, 1, 2].map(|index| serde_json::to_string(&format!("{}{index}", names[index])).unwrap());
    let [seen, total, left, right] = settings;
    format!(
        "[backend]\n{backend}\n[[source]]\nname = 's'\ngenerate.keys = 9\n[[operator]]\nuid = {a}\n{seen}\n[[operator]]\nuid = {b}\ntype = 'count'\n{total}\n\
         [[operator]]\nuid = {c}\ntype = 'join'\nleft = 's'\nright = 's'\n[operator.state.left]\n{left}\n[operator.state.right]\n{right}\n"
    )
}

#[test]
fn sql_counts_distinct_keys_in_the_windows_that_the_run_uses() {
    for (settings, window_ms) in [("", 86_400_000), ("bucket = '1h'", 3_600_000), ("size = '1m'", 60_000)] {
        let job = format!("[[source]]\ngenerate = {{}}\n[[operator]]\ntype = 'distinct'\n{settings}");
        let sql = Folder::with(&[("job.toml", &job)]).run("export job.toml --to sql").stdout;
        assert!(sql.contains(&format!("/ {window_ms} * {window_ms} AS `window_start`")), "{sql}");
    }
}

#[test]
fn sql_leads_with_what_changes_and_sets_no_states_ttl_for_all() {
    let job = "[[source]]\nname = 's'\ngenerate = {}\n[[operator]]\nuid = 'once'\nttl = '1h'\n\
               [[operator]]\nuid = 'n'\ntype = 'count'\nsource = 'once'\nkey = 'key'\nttl = '30d'";
    let folder = Folder::with(&[("job.toml", job)]);
    let sql = folder.run("export job.toml --to sql --set n/total.ttl=45d").stdout;
    assert_eq!(sql.lines().nth(2), Some("--   SELECT /*+ STATE_TTL('once' = '45 d') */  in n"));
    assert!(!sql.contains("SET 'table.exec.state.ttl'") && sql.contains("once/seen takes no hint"), "{sql}");
    assert!(folder.run("export job.toml --to sql --ttl 2d").stdout.contains("\nSET 'table.exec.state.ttl' = '2 d';"));
}

#[test]
fn export_then_import_gives_back_the_settings() {
    let (folder, mut random) = (Folder::new(), seeded(7));
    let choices: [(&str, &[&str]); 9] = [
        ("ttl", &["1ms", "90s", "25h", "7d", "3000000001ms", "off"]),
        ("update", &["OnReadAndWrite", "Disabled"]),
        ("visibility", &["ReturnExpiredIfNotCleanedUp"]),
        ("cleanup_in_background", &["false"]),
        ("cleanup_full_snapshot", &["true"]),
        ("cleanup_size", &["5", "77"]),
        ("cleanup_every_record", &["true"]),
        ("filter_query_time_after", &["0", "5000000000"]),
        ("filter_periodic_compaction", &["1h30m"]),
    ];
    let options = [
        "writebuffer.size' = '1536kb'",
        "compaction.style' = 'UNIVERSAL'",
        "compression.per.level' = 'NO;LZ4'",
        "compaction.filter.periodic-compaction-time' = '36h30m'",
    ];
    for round in 0..24 {
        let (form, file) = [("java", "a.java"), ("python", "a.py"), ("sql", "a.sql"), ("conf", "a.yaml")][round % 4];
        let mut settings = [(); 4].map(|()| {
            let mut lines = String::new();
            for (name, values) in &choices[..match form {
                "sql" => 1,
                "conf" => 0,
                _ => choices.len(),
            }] {
                if *name == "ttl" || (random.random_bool(0.5) && !lines.contains("'off'")) {
                    lines += &format!("{name} = '{}'\n", values.choose(&mut random).unwrap());
                }
            }
            lines
        });
        if form == "sql" {
            // No hint reaches the first operator, and its TTL is not made everyone's.
            settings[0] = "ttl = 'off'\n".into();
        }
        let backend = format!(
            "checkpoint = '90s'\nincremental = true\nretained = 3\noptions.'state.backend.rocksdb.{}",
            options.choose(&mut random).unwrap()
        );
        let names = [(); 3].map(|()| *NAMES.choose(&mut random).unwrap());
        folder.write(
            "set.toml",
            format!("name = 'j'\n{}", job(names, settings, if form == "conf" { &backend } else { "" })),
        );
        folder.write("blank.toml", format!("name = 'j'\n{}", job(names, Default::default(), "")));
        let exported = folder.run(&format!("export set.toml --to {form}")).stdout;
        folder.write(file, &exported);
        let imported = folder.run(&format!("import {file} --into blank.toml"));
        assert!(imported.status == 0 && !imported.stderr.contains("warning"), "{}\n{exported}", imported.stderr);
        folder.write("back.toml", imported.stdout);
        assert_eq!(folder.run(&format!("export back.toml --to {form}")).stdout, exported);
        assert_ne!(folder.run(&format!("export blank.toml --to {form}")).stdout, exported);
    }
}

#[test]
fn an_export_notes_the_settings_that_it_cannot_express() {
    let job = "ttl = '1d'\n[[source]]\ngenerate.fields.n = '1..9'\n[[operator]]\nupdate = 'OnReadAndWrite'\nclock = 'event'\n\
        [[operator]]\ntype = 'top'\nvalue = 'n'\nttl = '2d'\n[[operator]]\ntype = 'recent'";
    let folder = Folder::with(&[("job.toml", job)]);
    let period = "-D state.backend.rocksdb.compaction.filter.periodic-compaction-time=2d";
    for (flags, wanted, unwanted) in [
        ("--to sql", "SQL cannot express OnReadAndWrite", "StateTtlConfig"),
        ("--to sql", "top/rows takes no hint", "TTL('top"),
        ("--to sql", "recent (recent) is left out", "VIEW `recent`"),
        ("--to python", "asynchronous state API rejects OnReadAndWrite", "newBuilder"),
        ("--to java", "Flink has no TTL by event time", "OptionsFactory"),
        (&format!("--to java --flink 1.20 {period}"), "setPeriodicCompactionSeconds(172800L)", "asynchronous"),
        (&format!("--to conf --flink 2.0 {period}"), "options-factory: StateTtl$Options", "periodic-compaction-time"),
        (&format!("--to conf {period}"), "periodic-compaction-time: 2 d", "options-factory"),
        ("--to sample-sql --sample 25%", "< '4000'", "STATE_TTL"),
    ] {
        let text = folder.run(&format!("export job.toml {flags}")).stdout;
        assert!(text.contains(wanted) && !text.contains(unwanted), "{flags}: {text}");
    }
}

/// Checks that `export` with these arguments gives each of `wanted` and none of `unwanted`.
#[track_caller]
pub fn assert_sql(folder: &Folder, arguments: &str, wanted: &[&str], unwanted: &[&str]) {
    let outcome = folder.run(&format!("export {arguments}"));
    let sql = outcome.stdout + outcome.stderr.as_str();
    assert_eq!(outcome.status, 0, "{sql}");
    wanted.iter().for_each(|part| assert!(sql.contains(part), "no {part:?} in {sql}"));
    unwanted.iter().for_each(|part| assert!(!sql.contains(part), "{part:?} in {sql}"));
}

#[test]
fn sql_reads_debeziums_schema_and_its_types() {
    let folder = Folder::new();
    folder.copy("tests/cases/export-debezium-schema/.", "");
    let wanted =
        ["'debezium-json.schema-include' = 'true'", "TIMESTAMPADD(DAY, TRY_CAST(CAST(`day` AS STRING) AS INT)"];
    assert_sql(&folder, "job.toml --to sql", &wanted, &["`ts_ms` STRING"]);
    assert_sql(&folder, "job.toml --to sample-sql", &["cannot give ts_ms"], &[]);
    folder.copy("tests/cases/debezium-decimals/.", "");
    assert_sql(&folder, "job.toml --to sql", &["cannot decode the decimal amount"], &[]);
}

#[test]
fn sql_names_the_format_of_each_kind_of_json() {
    let row = r#"{"user":{"id":7},"time":"2026-01-01"}"#;
    let of_table = r#""database":"d","table":"t","ts":1767225600"#;
    for (text, wanted) in [
        (
            format!(r#"{{"op":"c","after":{row},"ts_ms":1767225600000}}"#),
            ["'debezium-json'", "JSON_VALUE(`user`, '$[''id'']')"],
        ),
        (format!(r#"{{"type":"insert","data":{row},{of_table}}}"#), ["'maxwell-json'", "`user` STRING"]),
        (format!(r#"{{"type":"INSERT","data":[{row}],{of_table}}}"#), ["'canal-json'", "`user` STRING"]),
        (
            format!(r#"{{"schema":{{"type":"struct"}},"payload":{row}}}"#),
            ["'raw'", "'$[''payload''][''user''][''id'']'"],
        ),
        (format!("[{row}]"), ["'raw'", "one record on each line"]),
    ] {
        let folder = Folder::with(&[("rows.json", &text)]);
        assert_sql(&folder, "rows.json --key user.id --operator count --to sql", &wanted, &["schema-include"]);
    }
}
