//! A call log as a target. These use logs that real Flink wrote before, so they need no Java.

use std::{
    fs,
    io::{Read, Write},
};

use rand::RngExt;
use serde_json::{Value, json};

use crate::{
    engine::{Engine, metrics},
    support::{Folder, column, number, seeded},
    terminal::Terminal,
};

const CHECKOUT: &str = "log/checkout.calls";

/// The shop's checkout operator alone, as `log`.
fn checkout() -> Folder {
    let folder = Folder::new();
    folder.copy("tests/stored/call-log-v1", "log");
    folder
}

fn cart(summary: &Value) -> [u64; 3] {
    ["reads", "misses", "live_entries"].map(|field| number(&summary["states"][0][field]))
}

/// Where each block of a file ends, with its JSON if it has any.
fn blocks(file: &[u8]) -> Vec<(usize, Value)> {
    let block = |start: usize| {
        let end = start + 8 + u32::from_be_bytes(file.get(start..start + 4)?.try_into().unwrap()) as usize;
        Some((end, serde_json::from_slice(&file[start + 9..end]).unwrap_or_default()))
    };
    std::iter::successors(block(16), |(end, _)| block(*end)).collect()
}

/// The figures are from a count over the calls that `tests/tap/run dump` prints, times ten for the sample.
#[test]
fn a_stored_log_of_version_1_gives_its_figures_on_either_backend() {
    let folder = checkout();
    for backend in ["heap", "rocksdb"] {
        let summary = folder.json(&format!("run log --backend {backend}"));
        let state = &summary["states"][0];
        assert_eq!([&state["operator"], &state["name"], &state["kind"]], ["checkout", "cart", "map"]);
        let figures =
            ["ttl_ms", "reads", "misses", "observed_misses", "safe_ttl_ms"].map(|field| number(&state[field]));
        assert_eq!(figures, [259_200_000, 20_750, 4_350, 4_350, 2_501_655_365]);
        assert_eq!(column(&state["read_ages"], "reads").iter().sum::<u64>(), number(&state["reads_at_stake"]));
        assert_eq!((&summary["states"][2]["live_entries"], &summary["warnings"]), (&json!(3_700), &json!([])));
    }
}

#[test]
fn a_key_s_history_tells_a_miss_from_a_read_of_nothing() {
    let history = checkout().json("explain log --for customer-37 --backend heap")["history"].take();
    let details = |what: &str| {
        let entries = history.as_array().unwrap().iter().filter(|entry| entry["what"] == what);
        entries.map(|entry| entry["detail"].as_str().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(details("wrong"), ["a miss; without a TTL, cart found 2, points found 0"]);
    assert!(details("read").contains(&"nothing is stored") && details("missed").is_empty(), "{history}");
}

#[test]
fn each_finding_from_calls_is_raised_on_its_own_state_alone() {
    let findings = Folder::new().json("run tapped-shop")["findings"].take();
    let raised =
        findings.as_array().unwrap().iter().map(|finding| format!("{} {}", finding["name"], finding["subject"]));
    let expected = [
        "missed-reads checkout/cart",
        "never-read checkout/last-order",
        "no-ttl checkout/points",
        "unbounded-growth checkout/points",
        "ttl-far-too-long requests/seen",
        "cleared-by-timers visits/pages",
    ];
    assert_eq!(raised.map(|line| line.replace('"', "")).collect::<Vec<_>>(), expected);
}

#[test]
fn it_is_swept_reported_checked_and_exported_like_any_target() {
    let folder = checkout();
    let sweep = folder.json("sweep log --ttls 3d,14d --max-wrong 20% --backend heap");
    let [of_cart, of_last_order] = [0, 1].map(|state| &sweep["by_state"][state]);
    assert_eq!((&of_cart["counts_misses"], &of_cart["points"][0]["wrong"]), (&json!(true), &json!(4_350)));
    let at_14d = of_cart["points"].as_array().unwrap().last().unwrap();
    assert_eq!(at_14d["wrong"], cart(&folder.json("run log --ttl 14d"))[1]);
    assert!(
        of_last_order["recommended_ttl_ms"] == 7 * 86_400_000 && of_last_order["settled"] == false,
        "{of_last_order}"
    );

    assert_eq!(folder.run("report log --backend heap --ttl 14d -o review.md").status, 0);
    let review = folder.read("review.md");
    assert!(review.contains("the job's own state calls") && review.contains("reads, by the age"), "{review}");
    assert!(
        folder.run("export log --to java").stdout.contains(r#""cart"), StateTtlConfig.newBuilder(Duration.ofDays(3))"#)
    );
    assert!(folder.run("export log --to sql --ttl 2d").stdout.contains("SET 'table.exec.state.ttl' = '2 d';"));
    assert!(folder.run("run log --format csv").stdout.contains(",20750,4350,4350,2501655365\n"));

    folder
        .write("job.toml", "call_log = 'log'\n[[expect]]\nstate = 'checkout/cart'\nfigure = 'misses'\nat_most = 2000");
    assert_eq!([folder.run("check job.toml").status, folder.run("check job.toml --ttl 14d").status], [1, 0]);
}

#[test]
fn what_does_not_fit_a_log_is_refused_by_name() {
    let folder = checkout();
    folder.assert_refused("run log --key customer", &["--key", "a call log has its own"]);
    folder.write("job.toml", "call_log = 'log'\n[[operator]]\nuid = 'chekout'");
    folder.assert_refused("run job.toml", &["job.toml:3", "no operator \"chekout\"", "checkout"]);
    folder.write("job.toml", "call_log = 'nowhere'");
    folder.assert_refused("run job.toml", &["nowhere"]);
    folder.write("other/a.calls", "time,key\n1,a\n2,b\n3,c\n");
    folder.assert_refused("run other", &["a.calls", "it is no call log"]);
    folder.write("other/a.calls", b"shelflife-calls\x02");
    folder.assert_refused("run other", &["a.calls", "upgrade"]);
}

#[test]
fn a_damaged_file_loses_only_its_own_tail() {
    let folder = Folder::new();
    folder.copy("sample-jobs/tapped-shop", "log");
    let (whole, file) = (folder.json("run log --backend heap"), fs::read(folder.path(CHECKOUT)).unwrap());
    let middle = blocks(&file).into_iter().map(|(end, _)| end).find(|end| *end > file.len() / 2).unwrap();
    let mut flipped = file.clone();
    flipped[middle + 12] ^= 1;
    let reads = [&file[..middle], &file[..middle + 12], &flipped].map(|bytes| {
        folder.write(CHECKOUT, bytes);
        let summary = folder.json("run log --backend heap");
        assert_eq!(column(&summary["states"], "reads")[3..], column(&whole["states"], "reads")[3..]);
        let is_told = summary["warnings"].to_string().contains(&format!("left out from byte {middle}"));
        assert_eq!(is_told, bytes.len() > middle, "{}", summary["warnings"]);
        cart(&summary)[0]
    });
    assert!(reads == [reads[0]; 3] && (8_000..15_000).contains(&reads[0]), "{reads:?}");
}

#[test]
fn records_that_pass_their_check_but_are_garbage_never_panic() {
    let (folder, mut random) = (checkout(), seeded(15));
    let file = fs::read(folder.path(CHECKOUT)).unwrap();
    let blocks = blocks(&file);
    let first = blocks.iter().position(|(_, note)| note.is_null()).unwrap();
    let (start, end) = (blocks[first - 1].0, blocks[first].0);
    let mut records = Vec::new();
    flate2::read::DeflateDecoder::new(&file[start + 9..end]).read_to_end(&mut records).unwrap();
    for _ in 0..40 {
        let mut damaged = records.clone();
        (0..3).for_each(|_| damaged[random.random_range(0..records.len())] = random.random());
        let mut data = vec![b'C'];
        flate2::read::DeflateEncoder::new(&damaged[..], Default::default()).read_to_end(&mut data).unwrap();
        let frame = [data.len() as u32, crc32fast::hash(&data)].map(u32::to_be_bytes);
        folder.write(CHECKOUT, [&file[..start], frame.as_flattened(), &data].concat());
        let outcome = folder.run("run log --backend heap --checkpoint off");
        assert!([0, 2].contains(&outcome.status) && !outcome.stderr.contains("panicked"), "{}", outcome.stderr);
    }
}

#[test]
fn a_growing_log_is_followed_through_a_kill_and_its_misses_are_metrics() {
    let folder = checkout();
    let (whole, file) = (folder.json("run log --backend heap"), fs::read(folder.path(CHECKOUT)).unwrap());
    let after = |kind: &str| blocks(&file).iter().find(|(_, note)| note["type"] == kind && note["id"] == 15).unwrap().0;
    let middle = after("completed");
    folder.write(CHECKOUT, &file[..after("checkpoint")]);
    let half = folder.json("run log --backend heap");
    // The calls after that checkpoint wait for the next. The file ends within a block, as it does while it is written.
    folder.write(CHECKOUT, &file[..middle + 11]);
    let arguments = "log --backend heap --state-dir kept --metrics 0";
    let engine = Engine::serve(&folder, arguments);
    let status = engine.has_run(number(&half["events"]));
    assert_eq!((cart(&status)[1], &status["warnings"]), (cart(&half)[1], &json!([])));
    drop(engine);

    let engine = Engine::serve(&folder, arguments);
    let url = engine.logs("metrics at http://");
    engine.has_run(number(&half["events"]));
    let mut log = fs::File::options().append(true).open(folder.path(CHECKOUT)).unwrap();
    log.write_all(&file[middle + 11..]).unwrap();
    assert_eq!(cart(&engine.has_run(number(&whole["events"])))[..2], cart(&whole)[..2]);
    // The page is of the last frame, which may be a moment behind.
    engine
        .until(|_| metrics(&url).contains("state_observed_misses_total{operator=\"checkout\",state=\"cart\"} 4350\n"));
    engine.stop();
}

#[test]
fn a_saved_run_holds_its_log() {
    let folder = checkout();
    let engine = Engine::serve(&folder, "log --backend heap --speed max --ttl 14d");
    let status = engine.finished();
    assert!(engine.greeted().command(json!("SaveRun")).to_string().contains("log.run"));
    engine.stop();
    fs::remove_dir_all(folder.path("log")).unwrap();
    assert_eq!(cart(&folder.json("run log.run")), cart(&status));
}

#[test]
fn the_workbench_opens_on_reads_replays_an_edit_and_saves_it() {
    let folder = checkout();
    let mut terminal = Terminal::open(&folder.command("log --speed max --backend heap"), (80, 24));
    terminal
        .until("the job's misses", |text| text.contains("finished") && text.contains("at 3d: ~4,350 (3,770 to 4,972)"));
    terminal.press("e").shows("Edit checkout/cart");
    terminal.press("14d\x12").until("the replay", |text| text.contains("finished") && text.contains("~1,340   16.9%"));
    terminal.press("w").shows("Saved to log.toml");
    assert_eq!(terminal.press("q").ends(), 0);
    assert_eq!(cart(&folder.json("run log.toml"))[1], 1_340);
}

#[test]
fn a_sample_without_a_miss_gives_a_bound_and_not_a_count() {
    let said = Folder::new().run("sweep tapped-shop --state requests/seen --max-wrong 1%").stdout;
    assert!(said.contains("≤1.4%") && said.contains("The sample is too small"), "{said}");
    assert!(said.contains("From 10m it has none"), "{said}");
    let without_ttl = &Folder::new().json("run tapped-shop")["operators"][2];
    assert!(without_ttl["uid"] == "visits" && without_ttl["wrong"] == 0, "{without_ttl}");
}
