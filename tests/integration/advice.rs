//! `tune`, and the advice of `sweep`: within the budget at the outputs, nearly the least state, and honest about the capture.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::support::{Folder, column, number, seeded, with_advice_cases};

const HOUR: f64 = 3_600_000.0;
const DAY: f64 = 24.0 * HOUR;
const MONDAY: u64 = 1_767_571_200_000;
const VISITS: &str = "--key user --update OnReadAndWrite";

/// Flags that set each state to a field of its advice.
fn flags(advice: &Value, field: &str) -> String {
    let flag = |state: &Value| {
        let (path, ttl) =
            (state["path"].as_str().unwrap(), state[field].as_u64().map_or("off".into(), |ms| format!("{ms}ms")));
        format!(" --set {path}.ttl={ttl} --set {path}.update={}", state["recommended_update"].as_str().unwrap())
    };
    advice["states"].as_array().unwrap().iter().map(flag).collect()
}

/// The last operator's wrong results and those at stake, and the job's peak live bytes.
fn outcome(folder: &Folder, arguments: &str) -> [u64; 3] {
    let run = folder.json(&format!("run {arguments}"));
    let output = run["operators"].as_array().unwrap().last().unwrap();
    [number(&output["wrong"]), number(&output["at_stake"]), column(&run["states"], "peak_live_bytes").iter().sum()]
}

#[test]
fn the_budget_holds_at_the_output_with_one_answer_for_all_states() {
    let folder = with_advice_cases();
    let advice = folder.json("tune revenue.toml --max-wrong 1%");
    let ttls: Vec<_> =
        advice["states"].as_array().unwrap().iter().map(|state| state["recommended_ttl_ms"].as_u64()).collect();
    assert!(
        matches!(ttls[..], [Some(left), Some(right), None] if left <= 6 * HOUR as u64 && right > DAY as u64),
        "{advice}"
    );
    let [wrong, at_stake, bytes] = outcome(&folder, &format!("revenue.toml {}", flags(&advice, "recommended_ttl_ms")));
    assert!(wrong * 100 <= at_stake, "{advice}");
    assert_eq!([wrong, bytes], ["wrong", "peak_live_bytes"].map(|field| number(&advice[field])));
    assert_eq!(folder.json("sweep revenue.toml --max-wrong 1%")["advice"]["states"], advice["states"]);
    let text = folder.run("tune revenue.toml --max-wrong 1% --write").stdout;
    for part in ["small and bounded", "a margin of", "budget used", "STATE_TTL('orders' = "] {
        assert!(text.contains(part), "{part}: {text}");
    }
    assert_eq!(outcome(&folder, "revenue.toml"), [wrong, at_stake, bytes]);
}

#[test]
fn one_side_of_a_join_is_judged_at_the_output() {
    let folder = with_advice_cases();
    let sweep = folder.json("sweep revenue.toml --state paid/left --max-wrong 1%");
    for field in ["recommended_ttl_ms", "round_ttl_ms"] {
        let [wrong, at_stake, _] = outcome(&folder, &format!("revenue.toml --set paid/left.ttl={}ms", sweep[field]));
        assert!(wrong * 100 <= at_stake, "{sweep}");
    }
}

#[test]
fn a_size_budget_gives_the_fewest_wrong_results_within_it_or_fails() {
    let folder = with_advice_cases();
    let [small, large] = ["28kb", "45kb"].map(|size| folder.json(&format!("tune revenue.toml --max-size {size}")));
    assert!(
        number(&small["proposed"]["checkpoint_bytes"]) <= 28 << 10
            && number(&large["proposed"]["checkpoint_bytes"]) <= 45 << 10
    );
    assert!(number(&large["wrong"]) < number(&small["wrong"]), "{small}\n{large}");
    let outcome = folder.run("tune revenue.toml --max-size 2kb --max-wrong 0");
    assert!(outcome.status == 1 && outcome.stdout.contains("No TTLs fit both budgets"), "{}", outcome.stdout);
}

#[test]
fn a_capture_that_cannot_tell_says_why_and_cuts_nothing() {
    let folder = with_advice_cases();
    for command in ["sweep", "tune"] {
        for (arguments, reasons) in [
            ("weekdays-5.csv --max-wrong 0", &["no weekend", "A capture of 14d"][..]),
            ("monthly-21.csv --ttl 45d --max-wrong 1%", &["cannot judge the 45d", "may be returning", "Keep "]),
            ("monthly-21.csv --max-wrong 1%", &["may be returning"]),
        ] {
            let answer = folder.json(&format!("{command} {arguments} {VISITS}"));
            let headline = answer["headline"].as_str().unwrap();
            assert!(
                answer["settled"] == false && reasons.iter().all(|reason| headline.contains(reason)),
                "{command}: {headline}"
            );
        }
    }
}

#[test]
fn a_forecast_of_disk_compounds() {
    let run = with_advice_cases().json("run growing.csv --key user --ttl 3d --disk 10mb");
    let message = run["findings"][0]["message"].as_str().unwrap();
    let days: Vec<u64> =
        message.split_once("in about").unwrap().1.split([' ', '(']).filter_map(|word| word.parse().ok()).collect();
    assert!(matches!(days[..], [100..=130, 0..115, 116..1000]), "{message}");
}

fn table(rows: &[(f64, u32)], until: f64) -> String {
    let rows = rows
        .iter()
        .filter(|(time, _)| *time < until)
        .map(|(time, user)| format!("{},u{user}\n", MONDAY + *time as u64));
    ["time,user\n".to_owned()].into_iter().chain(rows).collect()
}

#[test]
fn quick_retries_over_two_months_are_settled_at_a_round_ttl() {
    let mut random = seeded(1);
    let firsts: Vec<(f64, u32)> = (0..5000).map(|user| (random.random_range(0.0..60.0 * DAY), user)).collect();
    let retries: Vec<_> =
        firsts.iter().map(|(time, user)| (time + random.random_range(0.0..HOUR / 3.0), *user)).collect();
    let folder = Folder::with(&[("retries.csv", &table(&[firsts, retries].concat(), 60.0 * DAY))]);
    let advice = folder.json("tune retries.csv --key user --ttl 7d --max-wrong 0");
    assert_eq!(
        (&advice["settled"], number(&advice["states"][0]["recommended_ttl_ms"])),
        (&true.into(), HOUR as u64 / 4 * 3),
        "{advice}"
    );
}

/// Users who come, return by one of a few habits, and leave. The stream has run for a year before its time 0.
fn stream(random: &mut ChaCha8Rng, days: f64) -> Vec<(f64, u32)> {
    let weights = [1.0, 0.5, 0.3, 0.15, 0.5]
        .map(|weight: f64| if random.random_bool(0.55) { weight * random.random::<f64>() } else { 0.0 });
    let (growth, tail) =
        (if random.random_bool(0.4) { random.random_range(0.0..0.02) } else { 0.0 }, random.random_range(0.6..1.5));
    let (mut rows, mut user) = (Vec::new(), 0);
    let users_a_day = 2500.0 / (0..days as i32).map(|day| (growth * f64::from(day)).exp()).sum::<f64>();
    for day in -365..days as i32 {
        for _ in 0..(users_a_day * (growth * f64::from(day)).exp() + random.random::<f64>()) as u32 {
            let mut pick = random.random::<f64>() * weights.iter().sum::<f64>();
            let habit = weights.iter().position(|weight| (pick -= weight, pick < 0.0).1).unwrap_or(0);
            let mut time = (f64::from(day) + random.random::<f64>()) * DAY;
            user += 1;
            for _ in 0..random.random_range(1..6) {
                rows.extend((time >= 0.0).then_some((time, user)));
                let jitter = random.random_range(0.85..1.15);
                time += match habit {
                    0 => HOUR * random.random::<f64>(),
                    1 if (time / DAY).rem_euclid(7.0) >= 4.0 => (7.0 - (time / DAY).rem_euclid(7.0).floor()) * DAY,
                    1 => DAY * jitter,
                    2 => 7.0 * DAY * jitter,
                    3 => 30.0 * DAY * jitter,
                    _ => HOUR * (1.0 - random.random::<f64>()).powf(-1.0 / tail),
                };
            }
        }
    }
    rows
}

#[test]
fn settled_advice_holds_its_budget_on_what_comes_next() {
    let (folder, streams, mut settled, mut broken) = (Folder::new(), 200, 0, Vec::new());
    for seed in 0..streams {
        let mut random = seeded(seed);
        let days = [7.0, 21.0, 60.0, 60.0, 90.0, 120.0][random.random_range(0..6)];
        let rows = stream(&mut random, 2.0 * days);
        folder.write("capture.csv", table(&rows, days * DAY));
        folder.write("whole.csv", table(&rows, 2.0 * days * DAY));
        let (operator, percent) =
            (["dedup", "latest", "count"][seed as usize % 3], [1, 2, 5][random.random_range(0..3)]);
        let job = format!("--key user --operator {operator} --backend heap --checkpoint off");
        let advice = folder.json(&format!("tune capture.csv {job} --max-wrong {percent}%"));
        if advice["settled"] == true && advice["states"][0]["recommended_ttl_ms"].is_u64() {
            let [wrong, at_stake, _] =
                outcome(&folder, &format!("whole.csv {job} {}", flags(&advice, "recommended_ttl_ms")));
            let seen = |field: &str| number(&advice["proposed"]["outputs"][0][field]);
            settled += 1;
            broken.extend(((wrong - seen("wrong")) * 100 > (at_stake - seen("at_stake")) * percent).then_some(seed));
        }
    }
    println!("{settled} of {streams} are settled on a TTL, and {} of those break their budget", broken.len());
    assert!(settled * 3 >= streams && broken.len() as u64 * 20 <= settled, "{settled} settled; broken: {broken:?}");
}

#[test]
fn the_choice_is_as_small_as_the_best_of_a_grid() {
    const GRID: [&str; 7] = ["1h", "2h", "5h", "12h", "1d", "2d", "5d"];
    let source = |seed: u64, name: &str, after: &str| {
        format!(
            "[[source]]\nname = '{name}'\ngenerate = {{ seed = {seed}, span = '30d', events = 1500, distribution = 'new', \
             returns = {{ share = '70%', after = '{after}' }}, fields = {{ n = '1..9', shop = 'shop-{{900}}' }} }}\n"
        )
    };
    let (once, last) =
        ("{ uid = 'once', type = 'dedup', source = 's' }", "{ uid = 'last', type = 'latest', source = 's' }");
    let jobs = [
        (
            format!("{last}, {{ uid = 'n', type = 'count', source = 'last', key = 'key' }}"),
            &["last/last", "n/total"][..],
        ),
        (
            format!("{once}, {{ uid = 'n', type = 'sum', source = 'once', key = 'shop', value = 'n' }}"),
            &["once/seen", "n/total"],
        ),
        (
            format!(
                "{last}, {{ uid = 'r', type = 'recent', source = 'last', key = 'key', value = 'previous' }}, {{ uid = 'n', type = 'latest', source = 'r', key = 'key' }}"
            ),
            &["last/last", "r/values", "n/last"],
        ),
    ];
    for (seed, (operators, states)) in (0..).zip(jobs) {
        let job = format!(
            "backend = {{ type = 'heap', checkpoint = 'off' }}\noperator = [{operators}]\n{}",
            source(seed, "s", "lognormal 1h")
        );
        let folder = Folder::with(&[("job.toml", &job)]);
        // The grid has one update type, so the search is held to that too.
        let advice = folder.json("tune job.toml --update OnCreateAndWrite --max-wrong 3%");
        let fits = |[wrong, at_stake, _]: &[u64; 3]| wrong * 100 <= at_stake * 3;
        let mut grid = vec![String::from("job.toml")];
        for state in states {
            let ttls = || GRID.into_iter().chain(["off"]);
            grid =
                grid.iter().flat_map(|line| ttls().map(move |ttl| format!("{line} --set {state}.ttl={ttl}"))).collect();
        }
        let best = grid.iter().map(|line| outcome(&folder, line)).filter(fits).map(|[.., bytes]| bytes).min().unwrap();
        let [least, chosen] = ["least_ttl_ms", "recommended_ttl_ms"]
            .map(|field| outcome(&folder, &format!("job.toml {}", flags(&advice, field))));
        assert!(
            fits(&least) && fits(&chosen) && least[2] * 100 <= best * 105,
            "{least:?} against {best} in\n{job}\n{advice}"
        );
    }
}

#[test]
fn a_call_log_has_a_budget_of_misses() {
    let advice = Folder::new().json("tune tapped-shop --max-wrong 5%");
    assert!(
        advice["counts_misses"] == true && advice["notes"][0].as_str().unwrap().contains("shows no results"),
        "{advice}"
    );
    for output in advice["proposed"]["outputs"].as_array().unwrap() {
        assert!(number(&output["wrong"]) * 20 <= number(&output["at_stake"]), "{output}");
    }
}

#[test]
fn a_sample_that_is_too_small_says_so_and_not_that_no_ttl_is_safe() {
    let outcome = Folder::new().run("tune order-dedup --backend heap --max-wrong 1% --sample 2%");
    assert!(outcome.status == 1 && outcome.stdout.contains("The sample is too small"), "{}", outcome.stdout);
}

#[test]
fn the_states_of_a_top_n_get_one_ttl_as_in_flink() {
    let job = "[[source]]\ngenerate = { span = '60d', events = 3000, distribution = 'new', returns = { share = '70%', after = '1m..5h' } }\n\
               [[operator]]\ntype = 'count'\n[[operator]]\ntype = 'top'\nsource = 'count'\nkey = 'key'\nvalue = 'count'";
    let advice = Folder::with(&[("job.toml", job)]).json("tune job.toml --backend heap --max-wrong 1%");
    let ttls: Vec<&Value> =
        advice["states"].as_array().unwrap().iter().map(|state| &state["recommended_ttl_ms"]).collect();
    assert!(
        ttls[1].is_u64() && ttls[1] == ttls[2] && advice["paste"].to_string().contains("compiled plan"),
        "{advice}"
    );
}

#[test]
fn each_side_of_a_join_has_its_own_lookback() {
    let folder = with_advice_cases();
    let job = folder
        .read("revenue.toml")
        .replace("right_unique_key", "state = { left.lookback = '3h', right.lookback = '1d' }\nright_unique_key");
    folder.write("job.toml", job);
    let advice = folder.json("tune job.toml --max-wrong 0");
    assert_eq!(
        [0, 1].map(|side| number(&advice["states"][side]["recommended_ttl_ms"]) as f64),
        [3.0 * HOUR, DAY],
        "{advice}"
    );
    assert!(advice["wrong"] == 0 && number(&advice["proposed"]["outputs"][0]["accepted"]) > 0, "{advice}");
}
