//! Every `shelflife` command in the README and the manual is run, on stand-ins for the files and servers that they name.

use std::process::Command;

use crate::{
    engine::Engine,
    kafka::Topic,
    mini_cluster::flink_home,
    support::{BINARY, Folder, blocks, project},
    terminal::Terminal,
    watch::cluster,
};

fn stand_ins() -> Folder {
    let row =
        |hour: u64| format!("{},{},{},France\n", 1_767_225_600 + hour * 3600, 17_850 + hour * hour % 41, hour % 90);
    let job = &blocks(&std::fs::read_to_string(project("docs/job-file.md")).unwrap(), "toml")[0];
    let folder = Folder::with(&[
        ("orders.csv", &format!("time,customer_id,total,country\n{}", (0..700).map(row).collect::<String>())),
        ("job.toml", job),
        ("Job.java", "var seen = StateTtlConfig.newBuilder(Duration.ofDays(2)).build();"),
        ("job.sql", "SET 'table.exec.state.ttl' = '2d'; CREATE TABLE orders (country STRING, total INT) WITH ('connector' = 'kafka');
\
             SELECT country, SUM(total) FROM orders GROUP BY country;"),
        ("client.properties", "client.id=manual"),
    ]);
    folder.copy("tests/snapshots/2.3.0-rocksdb-incremental", "checkpoints");
    folder.copy("tests/snapshots/1.20.5-rocksdb-canonical", "savepoint");
    folder.copy("tests/stored/call-log-v1", "calls");
    folder
}

fn run_page(page: &str, servers: &[(&str, String)]) -> usize {
    let (text, folder, mut engine) = (std::fs::read_to_string(project(page)).unwrap(), stand_ins(), None);
    for job in blocks(&text, "toml")
        .iter()
        .filter(|job| job.contains("[[source]]") && job.contains("[[operator]]") || job.contains("call_log"))
    {
        folder.write("shown.toml", servers.iter().fold(job.clone(), |job, (name, address)| job.replace(name, address)));
        assert!(folder.command("run shown.toml").output().unwrap().status.success(), "{page}: {job}");
    }
    let lines: Vec<String> = blocks(&text, "sh")
        .concat()
        .lines()
        .filter(|line| line.starts_with("shelflife") || line.contains("| shelflife"))
        .map(String::from)
        .collect();
    for line in &lines {
        let line = servers.iter().fold(line.split("  #").next().unwrap().trim().to_owned(), |line, (name, address)| {
            line.replace(name, address)
        });
        let mut command = Command::new("sh");
        command
            .args(["-c", &line.replacen("shelflife", &format!("exec {BINARY}"), 1).replace(" &", "")])
            .current_dir(folder.path(""));
        command.envs(folder.command("").get_envs().filter_map(|(name, value)| Some((name, value?))));
        if line.starts_with("shelflife tap") || line.contains("job.sql") {
            command.env("FLINK_HOME", flink_home("2.3.0"));
        }
        if line.starts_with("shelflife serve") {
            engine.insert(Engine::of(command, &folder)).until(|status| status["events"].as_u64() > Some(0));
            continue;
        }
        // Each runs in a terminal, and `q` quits any that opens the workbench.
        let mut terminal = Terminal::open(&command, (100, 30));
        if terminal.shows_or_ends("q quit") {
            terminal.press("q");
        }
        assert_eq!(terminal.ends(), 0, "{page}: {line}\n{}", terminal.parser.screen().contents());
    }
    lines.len()
}

#[test]
fn the_commands_and_job_files_in_the_docs_run() {
    let topic = Topic::new();
    topic.send(0..60, |hour| format!(r#"{{"customer_id":{}}}"#, hour % 7).into());
    let servers = [
        ("broker:9092", topic.cluster.bootstrap_servers()),
        ("http://flink:8081", cluster(|_, _| {})),
        ("--metrics 9464", "--metrics 0".into()),
    ];
    let pages = std::fs::read_dir(project("docs"))
        .unwrap()
        .map(|file| format!("docs/{}", file.unwrap().file_name().display()))
        // The tests of SQL run that page.
        .filter(|page| page.ends_with(".md") && page != "docs/sql.md");
    assert!(pages.chain(["README.md".into()]).map(|page| run_page(&page, &servers)).sum::<usize>() > 25);
}
