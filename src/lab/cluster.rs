//! A running Flink job in the workbench.

use std::{
    sync::{Arc, mpsc},
    time::Duration,
};

use super::Lab;
use crate::{
    Error, Result, analysis,
    flink::rest::Watcher,
    model::{Frame, Status, Subject, Summary, Watched},
    units::{Size, Span},
};

fn frame(mut watched: Watched, disk: Option<Size>, problem: Option<String>) -> Frame {
    watched.findings = analysis::of_watched(&watched.parts, disk);
    let times = || watched.parts.iter().flat_map(|part| &part.readings).map(|reading| reading.time_ms);
    let (first, clock_ms) = (times().min().unwrap_or_default(), times().max().unwrap_or_default());
    let start_ms = if watched.prediction.is_empty() { first } else { first.min(watched.started_ms) };
    let summary = Summary {
        job: watched.job.clone(),
        flink: watched.flink.clone(),
        start_ms,
        clock_ms,
        findings: watched.findings.clone(),
        ..Summary::default()
    };
    let end_ms = start_ms.saturating_add((Span::between(start_ms, clock_ms) + Span::seconds(1)).round_up().ms());
    Frame {
        subject: Subject::Cluster(Arc::new(watched)),
        status: Status::Playing,
        summary,
        end_ms,
        problem,
        ..Frame::default()
    }
}

impl Lab {
    pub fn of_cluster(mut watcher: Watcher, interval: Span, disk: Option<Size>) -> Result<Self> {
        Self::spawn(frame(watcher.watched.clone(), disk, None), move |mut channels| {
            // It polls on a thread that is not waited for, so that a request which hangs does not hold up the exit.
            let (frames, (_alive, is_alive)) = (channels.frames.clone(), mpsc::channel::<()>());
            std::thread::spawn(move || {
                while is_alive.recv_timeout(interval.duration()) == Err(mpsc::RecvTimeoutError::Timeout) {
                    let problem = watcher.poll().err().map(|error| format!("{error}. Trying again every {interval}"));
                    frames.send_replace(Arc::new(frame(watcher.watched.clone(), disk, problem)));
                }
            });
            while let Some(request) = channels.next(Duration::MAX) {
                channels.conclude(&request.reply, Err(Error::new("A real job is only watched, never changed.")));
            }
            Ok(())
        })
    }
}
