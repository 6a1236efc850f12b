use std::sync::{Arc, Mutex};

use crate::{
    engine::{Inputs, Progress, Run, RunOptions},
    job::{Job, Target},
    units::{Millis, Size},
};

const SOURCE: &str = "[[source]]\nout_of_orderness = '1m'\ngenerate = { span = '2d', events = 20000, keys = 3000, \
    late = { share = '10%', after = '1m..1h' }, fields = { n = '1..9' } }\n";

/// All that a run shows at a pause and at its end, and all that it gives.
fn outcome(
    job: &Arc<Job>,
    options: &RunOptions,
    advance: fn(&mut Run, Millis) -> crate::Result<Progress>,
) -> Vec<String> {
    let inputs = Arc::new(Inputs::load(job, &mut |_| true).unwrap());
    let mut run = Run::start(job.clone(), inputs, job.tuning.clone(), options).unwrap();
    assert_eq!(run.has_stretches(), !options.has_viewers);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let given = seen.clone();
    run.sink = Some(Box::new(move |_, key, result| {
        given.lock().unwrap().push(format!("{key:?} {result:?}"));
        Ok(())
    }));
    for limit in [run.now() + 12_345_678, Millis::MAX] {
        while advance(&mut run, limit).unwrap() == Progress::Event {}
        let shown = serde_json::to_string(&(run.frame(), run.summary())).unwrap();
        seen.lock().unwrap().extend([shown, format!("{:?}", run.longest_gap())]);
    }
    std::mem::take(&mut seen.lock().unwrap())
}

#[test]
fn stretches_give_what_single_steps_give() {
    let (usual, heap) = (RunOptions::default(), "backend.type = 'heap'\n");
    let cases = [
        (heap.to_owned(), "type = 'dedup'", usual.clone()),
        (heap.to_owned(), "type = 'dedup'\nkeep = 'last'", RunOptions { has_twin: false, ..usual.clone() }),
        (
            format!("{heap}parallelism = 3\nvisibility = 'ReturnExpiredIfNotCleanedUp'\n"),
            "type = 'count'",
            usual.clone(),
        ),
        (format!("{heap}sample = '40%'\nclock = 'event'\n"), "type = 'latest'", usual.clone()),
        (heap.to_owned(), "type = 'top'\nvalue = 'n'", usual.clone()),
        (heap.to_owned(), "type = 'recent'\nsize = 2", usual.clone()),
        (heap.to_owned(), "type = 'mean'\nvalue = 'n'", RunOptions { memory: Size::kib(400), ..usual.clone() }),
        (
            "backend.checkpoint = '5h'\n".to_owned(),
            "type = 'sum'\nvalue = 'n'\n[[schedule]]\nat = '1d'\nttl = '9h'",
            usual,
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (settings, operator, options) in cases {
        let path = folder.path().join("job.toml");
        std::fs::write(&path, format!("ttl = '3h'\n{settings}{SOURCE}[[operator]]\n{operator}\n")).unwrap();
        let job = Arc::new(Job::load(&Target::named(path.to_str().unwrap()).unwrap()).unwrap());
        let by_steps = outcome(&job, &options, Run::advance);
        let by_stretches = outcome(&job, &RunOptions { has_viewers: false, ..options }, Run::advance_far);
        assert_eq!(by_steps.len(), by_stretches.len(), "{operator}");
        by_steps.iter().zip(&by_stretches).for_each(|(step, stretch)| assert_eq!(step, stretch, "{operator}"));
    }
}
