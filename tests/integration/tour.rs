//! The sample jobs, and the workbench's own settings.

use crate::{
    support::{Folder, project},
    terminal::Terminal,
};

fn samples() -> Vec<String> {
    let files = std::fs::read_dir(project("sample-jobs")).unwrap();
    let mut names: Vec<String> =
        files.filter_map(|file| Some(file.unwrap().file_name().to_str()?.strip_suffix(".toml")?.into())).collect();
    names.sort();
    names
}

fn assert_proven(names: impl Iterator<Item = String>) {
    let listed = Folder::new().run("samples").stdout;
    for name in names {
        assert!(listed.contains(&format!("\n{name} ")), "{name}");
        let outcome = Folder::new().run(&format!("check {name}"));
        let passed: Vec<&str> = outcome.stdout.lines().filter(|line| line.starts_with("pass")).collect();
        assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""), "{name}: {}", outcome.stdout);
        assert!(
            passed.iter().any(|line| line.contains(" fixed")) && passed.iter().any(|line| !line.contains(" fixed")),
            "{name} must prove its pitfall and its fix"
        );
    }
}

// The samples are split between two tests, so that they run in parallel.
#[test]
fn the_even_samples_prove_their_pitfall_and_their_fix() {
    assert_proven(samples().into_iter().step_by(2));
}

#[test]
fn the_odd_samples_prove_their_pitfall_and_their_fix() {
    assert_proven(samples().into_iter().skip(1).step_by(2));
}

#[test]
fn what_a_sample_expects_of_its_fix_fails_without_it() {
    let folder = Folder::new();
    folder.copy("sample-jobs/.", "");
    // A SQL sample that is changed needs Flink.
    for name in samples().iter().filter(|name| !name.starts_with("sql-")) {
        let text = folder.read(&format!("{name}.toml"));
        let (job, expected) = text.split_once("[[expect]]").unwrap();
        let of_fix = expected.split("[[expect]]").filter(|own| own.contains("fixed = true"));
        let moved: String = of_fix.map(|own| format!("[[expect]]{}", own.replace("fixed = true", ""))).collect();
        folder.write("job.toml", format!("{job}{moved}"));
        assert_eq!(folder.run("check job.toml").status, 1, "{name}");
    }
}

#[test]
fn compare_leads_with_the_figure_that_a_sample_is_about() {
    let folder = Folder::new();
    let mut terminal = Terminal::open(&folder.command("stale-by-luck --speed max"), (80, 24));
    terminal.shows("A token should be good");
    terminal.press(" ").shows("f replays it with the fix");
    let screen = terminal.press("f").shows("Now 0 are");
    let row = screen.lines().find(|line| line.contains("served stale")).unwrap();
    assert!(row.contains(" 0 ") && row.contains('−') && screen.contains("B: NeverReturnExpired"), "{screen}");
}

#[test]
fn playback_stops_at_each_caption_and_one_key_replays_the_fix_beside_it() {
    let folder = Folder::new();
    let wrong = |flags: &str| folder.json(&format!("run iot {flags}"))["operators"][0]["wrong"].to_string();
    let (fixed, mut terminal) = (wrong("--fixed"), Terminal::open(&folder.command("iot --speed max"), (80, 24)));
    terminal.until("the first caption, on its view", |text| {
        text.contains("paused 5h")
            && text.contains("On the heap, each access")
            && text.contains("Incremental cleanup has checked")
    });
    terminal.press(" ").shows("f replays it with the fix: a TTL of 3h");
    terminal
        .press("f")
        .until("both runs", |text| text.contains("At 3h,") && text.contains("A: unfixed") && text.contains(&fixed));
    assert_eq!(terminal.press("q").ends(), 0);
}

#[test]
fn keys_are_remapped_the_mouse_works_and_a_theme_reloads() {
    let config = "theme = 'mine'\n[keys]\nedit = 'ctrl-e'\nquit = ['Q', 'f10']";
    let theme = "config/shelflife/themes/mine.toml";
    let folder = Folder::with(&[("config/shelflife/config.toml", config), (theme, "[roles]\ntitle = '#010203'")]);
    let mut terminal = Terminal::open(&folder.command("shop --paused"), (80, 24));
    terminal.until("the user's keys", |text| text.contains("Ctrl-E edit") && text.contains("Q quit"));
    terminal.press("qe\x05").shows("Edit last-login/last");
    terminal.press("\r").shows("Nothing was changed");
    // A click on the third state, a turn of the wheel, and a click on the second tab.
    terminal.press("\x1b[<0;10;7M").shows("cart/items · entries");
    terminal.press("\x1b[<65;10;7M").shows("order-total/total · entries");
    terminal.press("\x1b[<0;12;2M").shows("what has expired");
    terminal.press(":checkp\r").shows("checkpoint of");
    terminal.press("x").shows("import java.time.Duration;");
    terminal.press("\t\t").shows("STATE_TTL('clicks' = '7 d')");
    terminal.press("\r").shows("Sent the sql to the terminal's clipboard");

    let title = |terminal: &Terminal| terminal.parser.screen().cell(0, 1).unwrap().fgcolor();
    assert_eq!(title(&terminal), vt100::Color::Rgb(1, 2, 3));
    folder.write(theme, "[roles]\ntitle = 'purpel'");
    terminal.shows("mine.toml:2: \"purpel\" is no colour");
    folder.write(theme, "[roles]\ntitle = '#040506'");
    while title(&terminal) != vt100::Color::Rgb(4, 5, 6) {
        terminal.redraws();
    }
    assert_eq!(terminal.press("Q").ends(), 0);
    assert_eq!(terminal.parser.screen().mouse_protocol_mode(), vt100::MouseProtocolMode::None);

    let mut terminal = Terminal::open(&folder.command("shop --paused --no-mouse"), (80, 24));
    terminal.shows("paused");
    assert_eq!(terminal.parser.screen().mouse_protocol_mode(), vt100::MouseProtocolMode::None);
    drop(terminal);
    folder.write("config/shelflife/config.toml", "[keys]\nedit = 'u'");
    let mut terminal = Terminal::open(&folder.command("shop"), (200, 24));
    terminal.shows("config.toml:2: u would be both \"edit\" and \"undo\"");
}

#[test]
fn a_file_with_no_plain_time_or_key_opens_a_picker() {
    let folder = Folder::with(&[(
        "a.csv",
        "shop,placed,shipped,buyer\ns,2026-01-01,2026-01-02,ann\ns,2026-01-03,2026-01-09,bob\n",
    )]);
    let mut terminal = Terminal::open(&folder.command("a.csv --speed max"), (80, 24));
    terminal.until("the preview", |text| text.contains("Which column is the time?") && text.contains("ann, bob"));
    terminal.press("j\r").shows("Which column is the key?");
    terminal.press("j\r").shows("finished 7d");
    terminal.press("6").shows("bob");
    assert_eq!(terminal.press("q").ends(), 0);
}

#[test]
fn the_schema_has_every_key_that_a_sample_uses() {
    fn assert_known(item: &toml_edit::Item, schema: &serde_json::Value, path: &str) {
        let tables: Vec<&dyn toml_edit::TableLike> = item
            .as_table_like()
            .into_iter()
            .chain(item.as_array_of_tables().into_iter().flatten().map(|table| table as _))
            .collect();
        let schema = schema.get("items").unwrap_or(schema);
        for (key, item) in tables.iter().flat_map(|table| table.iter()) {
            let own = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
            assert_ne!(own, false, "{path}.{key}");
            assert_known(item, own, &format!("{path}.{key}"));
        }
    }
    let folder = Folder::new();
    let schema: serde_json::Value = serde_json::from_str(&folder.run("schema").stdout).unwrap();
    assert_eq!(
        (
            &schema["additionalProperties"],
            &schema["properties"]["source"]["items"]["properties"]["kafka"]["properties"]["topic"]["type"][0]
        ),
        (&false.into(), &"string".into())
    );
    for name in samples() {
        assert_known(
            folder.run(&format!("samples {name}")).stdout.parse::<toml_edit::DocumentMut>().unwrap().as_item(),
            &schema,
            &name,
        );
    }
    assert!(
        folder.run("completions zsh").stdout.contains("--max-wrong")
            && folder.run("man").stdout.contains(".TH shelflife")
    );
}
