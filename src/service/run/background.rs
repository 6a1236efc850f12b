//! Queries that take further runs to answer: sweeps, advice and key histories. Each gets a thread, so that the run plays on.

use std::{
    mem::{Discriminant, discriminant},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    thread::{self, JoinHandle},
};

use super::edits::starting_tuning;
use crate::{
    Error, Result,
    analysis::Sweeper,
    engine::{Rerun, Run, RunOptions},
    limits::STACK_BYTES,
    model::{Answer, Query, Tuning},
    service::ReplySender,
};

#[derive(Default)]
pub(super) struct BackgroundQueries(Vec<Task>);

impl BackgroundQueries {
    /// Cancels the same viewer's earlier query of this kind.
    pub fn start(&mut self, query: Query, run: &Run, reply: &ReplySender) -> Result<()> {
        self.0.retain(|task| task.kind != discriminant(&query) || !task.reply.same_channel(reply));
        let task = Task::spawn(query, run.rerun(), starting_tuning(run, run.tuning()), reply.clone());
        self.0.push(task.map_err(Error::new)?);
        Ok(())
    }

    /// Drops the queries that have been answered, and cancels those whose viewer has left.
    pub fn prune(&mut self) {
        self.0
            .retain(|task| !task.reply.is_closed() && task.thread.as_ref().is_some_and(|thread| !thread.is_finished()));
    }
}

/// One query's thread. Dropping it cancels the query, and waits until its databases are removed.
struct Task {
    kind: Discriminant<Query>,
    reply: ReplySender,
    is_wanted: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Task {
    /// `tuning` is what a sweep starts from.
    fn spawn(query: Query, rerun: Rerun, tuning: Tuning, reply: ReplySender) -> std::io::Result<Self> {
        let is_wanted = Arc::new(AtomicBool::new(true));
        let mut task =
            Self { kind: discriminant(&query), reply: reply.clone(), is_wanted: is_wanted.clone(), thread: None };
        let work = move || {
            let is_wanted = || is_wanted.load(Ordering::Relaxed);
            let reported = AtomicUsize::new(0);
            let on_progress = |tried: usize| {
                if reported.fetch_max(tried, Ordering::Relaxed) < tried {
                    _ = reply.send(Answer::Swept(tried));
                }
                is_wanted()
            };
            let answer = match query {
                Query::Sweep(request) => {
                    let sweep = with_sweeper(&rerun, &tuning, &on_progress, |sweeper| sweeper.sweep(&request));
                    Answer::Sweep(request, sweep.map(Box::new).map_err(|error| error.to_string()))
                }
                Query::Advice(goal) => {
                    let on_estimate = |advice| _ = reply.send(Answer::Advice(goal, Ok(Box::new(advice))));
                    _ = reply.send(Answer::Swept(0));
                    let advice =
                        with_sweeper(&rerun, &tuning, &on_progress, |sweeper| sweeper.tune(goal, &on_estimate));
                    Answer::Advice(goal, advice.map(Box::new).map_err(|error| error.to_string()))
                }
                Query::KeyHistory(ref key) | Query::KeyHistoryIn(_, ref key) => {
                    if let Query::KeyHistoryIn(operator, _) = query
                        && let Some(first) = rerun.explain_quickly(key, operator, &|_| is_wanted())
                    {
                        _ = reply.send(Answer::KeyHistory(key.clone(), Ok(first)));
                    }
                    Answer::KeyHistory(
                        key.clone(),
                        rerun.explain(key, &|_| is_wanted()).map_err(|error| error.to_string()),
                    )
                }
                _ => return,
            };
            if is_wanted() {
                _ = reply.send(answer);
            }
        };
        task.thread = Some(thread::Builder::new().stack_size(STACK_BYTES).spawn(work)?);
        Ok(task)
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.is_wanted.store(false, Ordering::Relaxed);
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}

/// A live source is taken as far as it is recorded now. `on_progress` gets the number of runs, and returns false to cancel.
fn with_sweeper<T>(
    rerun: &Rerun,
    tuning: &Tuning,
    on_progress: &(dyn Fn(usize) -> bool + Sync),
    work: impl FnOnce(&Sweeper) -> Result<T>,
) -> Result<T> {
    let inputs = Arc::new(rerun.inputs.for_replay(&rerun.job, true, &mut |_| on_progress(0))?);
    let options = RunOptions {
        savepoint: rerun.options.savepoint.clone().filter(|_| !rerun.inputs.is_live()),
        has_viewers: false,
        ..rerun.options.clone()
    };
    work(&Sweeper { job: &rerun.job, inputs: &inputs, tuning, options: &options, on_progress })
}
