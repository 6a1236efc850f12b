//! Questions that take runs of their own to answer. Each gets a thread, so that the run plays on.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    thread::{self, JoinHandle},
};

use tokio::sync::mpsc::UnboundedSender;

use super::STACK_BYTES;
use crate::{
    analysis::Study,
    engine::Recipe,
    model::{Answer, SweepRequest, Tuning},
};

/// Dropping it gives the work up, and waits until its databases are removed.
pub(super) struct Errand {
    is_wanted: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Errand {
    fn start(
        answers: UnboundedSender<Answer>,
        work: impl FnOnce(&AtomicBool, &UnboundedSender<Answer>) -> Answer + Send + 'static,
    ) -> std::io::Result<Self> {
        let is_wanted = Arc::new(AtomicBool::new(true));
        let flag = is_wanted.clone();
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let answer = work(&flag, &answers);
            if flag.load(Ordering::Relaxed) {
                _ = answers.send(answer);
            }
        })?;
        Ok(Self { is_wanted, thread: Some(thread) })
    }

    pub fn sweep(
        recipe: Recipe,
        tuning: Tuning,
        request: SweepRequest,
        answers: UnboundedSender<Answer>,
    ) -> std::io::Result<Self> {
        Self::start(answers, move |is_wanted, answers| {
            let reported = AtomicUsize::new(0);
            let go_on = |tried: usize| {
                if reported.fetch_max(tried, Ordering::Relaxed) < tried {
                    _ = answers.send(Answer::Swept(tried));
                }
                is_wanted.load(Ordering::Relaxed)
            };
            let study = Study {
                job: &recipe.job,
                inputs: &recipe.inputs,
                tuning: &tuning,
                options: &recipe.options,
                go_on: &go_on,
            };
            let sweep = study.sweep(&request).map(Box::new).map_err(|error| error.to_string());
            Answer::Sweep(request, sweep)
        })
    }

    pub fn explain(recipe: Recipe, key: String, answers: UnboundedSender<Answer>) -> std::io::Result<Self> {
        Self::start(answers, move |is_wanted, _| {
            let life = recipe.explain(&key, &|_| is_wanted.load(Ordering::Relaxed)).map_err(|error| error.to_string());
            Answer::Life(key, life)
        })
    }
}

impl Drop for Errand {
    fn drop(&mut self) {
        self.is_wanted.store(false, Ordering::Relaxed);
        self.thread.take().map(JoinHandle::join);
    }
}
