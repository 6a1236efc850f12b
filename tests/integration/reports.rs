//! `explain` and `report`, and users' text in each format.

use crate::support::Folder;

#[test]
fn explain_shows_a_keys_history() {
    let folder = Folder::with(&[("a.csv", "time,key\n2026-01-01,a\n2026-01-02,a\n2026-01-09,b\n2026-01-10,a\n")]);
    let told = |flags: &str| -> Vec<String> {
        let life = folder.json(&format!("explain a.csv --for a --ttl 3d {flags}"));
        let day = |time: &serde_json::Value| (time.as_i64().unwrap() - life["start_ms"].as_i64().unwrap()) / 86_400_000;
        let entries = life["history"].as_array().unwrap().iter();
        entries.map(|entry| format!("{} {}", day(&entry["time_ms"]), entry["what"].as_str().unwrap())).collect()
    };
    let start = ["0 missed", "0 written", "0 emitted"];
    let end = ["9 removed", "9 written", "9 emitted", "9 wrong"];
    assert_eq!(told("--checkpoint off"), [&start[..], &["1 read", "3 expired"], &end].concat());
    assert_eq!(
        told("--checkpoint off --update OnReadAndWrite"),
        [&start[..], &["1 refreshed", "4 expired"], &end].concat()
    );
    folder.assert_refused("explain a.csv --for z", &["\"z\" is not in this capture"]);
}

#[test]
fn a_report_has_each_part_and_needs_no_other_file() {
    let job = "ttl = '1h'\n[[source]]\nretention = '3d'\ngenerate = { events = 2000, keys = 300 }\n[[operator]]\n\
               [costs]\ndisk = 0.1\n[[expect]]\nmax_wrong = 0";
    let folder = Folder::with(&[("job.toml", job)]);
    let wrong = folder.json("run job.toml --ttl 20h")["operators"][0]["wrong"].to_string();
    for name in ["review.html", "review.md"] {
        assert_eq!(folder.run(&format!("report job.toml --ttl 20h --ttls 1h,2d -o {name}")).status, 0);
        let page = folder.read(name);
        let parts = [
            "for 20h after it was last written",
            "ttl 1h → 20h",
            "Sweep, with costs",
            "20h (today)",
            "Legend",
            "shelflife report job.toml --ttl 20h --ttls",
            "Findings",
            "FAIL",
            &wrong,
        ];
        parts.iter().for_each(|part| assert!(page.contains(part), "{name} lacks {part}"));
        assert!(["src=", "href=", "url(", "<script"].iter().all(|link| !page.contains(link)));
    }
    assert!(folder.read("review.html").contains("<polyline"));
    folder.assert_refused("report job.toml -o review.pdf", &[".html or .md"]);
}

#[test]
fn a_report_leads_from_the_verdict_to_the_config_to_paste() {
    let folder = Folder::new();
    assert_eq!(folder.run("report iot --backend heap -o review.html").status, 0);
    let page = folder.read("review.html");
    let mut rest = page.split_once("<body>").unwrap().1;
    let parts = [
        "over the budget",
        "Today and the proposal",
        "The budget",
        "s limits",
        "Risks of the rollout",
        "A longer TTL revives",
        "Config to paste",
        "StateTtlConfig.newBuilder",
        "class=\"mark\"",
        ">today<",
        "Legend",
    ];
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{part} is missing or out of order")).1;
    }
}

#[test]
fn keys_and_names_are_escaped_in_every_format() {
    let keys = ["<script>alert(1)</script>", "=1+1", "\u{1b}[2J\u{9b}0m", "[a](b)|`c`"];
    let rows: String = ["01", "09"].iter().flat_map(|day| keys.map(|key| format!("2026-01-{day},{key}\n"))).collect();
    let job = "name = '<script>'\nttl = '1d'\n[[source]]\nfile = 'a.csv'\n[[operator]]\nuid = '=cmd|<img>'";
    let folder = Folder::with(&[("a.csv", &format!("time,key\n{rows}")), ("job.toml", job)]);
    let has_controls = |text: &str| text.contains(|c: char| c.is_control() && c != '\n');

    for name in ["r.html", "r.md"] {
        folder.run(&format!("report job.toml -o {name}"));
        let page = folder.read(name);
        assert!(
            page.contains("&lt;script&gt;alert(1)")
                && !page.contains("<script")
                && !page.contains("<img")
                && !has_controls(&page)
        );
    }
    assert!(folder.read("r.md").contains(r"\[a\](b)\|\`c\`"));

    for command in ["run job.toml", "sweep job.toml", "explain job.toml --for =1+1"] {
        let csv = folder.run(&format!("{command} --format csv")).stdout;
        assert!(
            csv.contains("'=") && csv.split([',', '\n']).all(|cell| !cell.trim_matches('"').starts_with('=')),
            "{csv}"
        );
    }
    for format in ["text", "json", "csv"] {
        let outcome = folder.run(&format!("explain job.toml --for {} --format {format}", keys[2]));
        assert!(outcome.stdout.contains("[2J") && !has_controls(&outcome.stdout), "{}", outcome.stdout);
    }
}
