//! `check` and `[[expect]]`.

use crate::support::{Folder, column};

const JOB: &str = "ttl = '2h'\nbackend = { bandwidth = '1kb', checkpoint = '12h' }\n\
    [[source]]\ngenerate = { span = '10d', events = 4000, distribution = 'new', returns = { share = '50%', after = '1m..4h' } }\n\
    [[operator]]\ntype = 'distinct'\n[[operator]]\ntype = 'count'\nttl = 'off'\n[[expect]]\n";

#[test]
fn each_bound_passes_and_fails() {
    let bounds = [
        ("operator = 'distinct'\nmax_wrong = '70%'", "operator = 'distinct'\nmax_wrong = '30%'"),
        ("operator = 'count'\nmax_wrong = 0", "max_wrong = 0"),
        ("min_wrong = 100", "min_wrong = 5000"),
        ("max_window_difference = '100%'", "max_window_difference = '10%'"),
        ("max_size = '1mb'", "max_size = '1kb'"),
        ("state = 'count/total'\nmax_growth = '30%'\nover = '1d'", "state = 'count/total'\nmax_growth = '30%'"),
        ("max_managed_memory = '80%'", "max_managed_memory = '0%'"),
        ("max_checkpoint_size = '1mb'", "max_checkpoint_size = '20kb'"),
        ("max_checkpoint_duration = '10m'", "max_checkpoint_duration = '10s'"),
        ("findings = 'no-ttl'", "findings = 'clock-jump'"),
        ("operator = 'distinct'\nno_findings = 'no-ttl'", "no_findings = true"),
    ];
    for (holds, breaks) in bounds {
        let folder = Folder::with(&[("good.toml", &format!("{JOB}{holds}")), ("bad.toml", &format!("{JOB}{breaks}"))]);
        let (good, both) = (folder.run("check good.toml"), folder.run("check good.toml bad.toml"));
        assert_eq!((good.status, both.status), (0, 1), "{holds}: {}{}", both.stdout, both.stderr);
        assert!(
            both.stdout.contains("bad.toml: 1 of 1 FAILED") && !both.stdout.contains("cannot tell"),
            "{}",
            both.stdout
        );
    }
}

#[test]
fn a_check_gives_the_runs_own_figure() {
    let folder = Folder::with(&[("job.toml", &format!("{JOB}max_wrong = '100%'"))]);
    let wrong: u64 = column(&folder.json("run job.toml")["operators"], "wrong").iter().sum();
    let figure = &folder.json("check job.toml")["jobs"][0]["checks"][0]["figure"];
    assert!(figure.as_str().unwrap().replace(',', "").starts_with(&format!("{wrong} of ")), "{figure}");
}

#[test]
fn what_cannot_be_measured_does_not_pass() {
    let folder = Folder::with(&[
        ("wrong.toml", &format!("{JOB}max_wrong = '100%'")),
        ("duration.toml", &format!("{JOB}max_checkpoint_duration = '1m'").replace("bandwidth = '1kb', ", "")),
        ("typo.toml", &format!("{JOB}max_wrng = 0")),
    ]);
    assert_eq!(folder.run("check wrong.toml --no-twin").status, 1);
    folder.assert_refused("check duration.toml", &["duration.toml:", "bandwidth"]);
    folder.assert_refused("check typo.toml", &["typo.toml:", "max_wrong"]);
}
