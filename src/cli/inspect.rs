//! `inspect`: a Flink savepoint or checkpoint, output or in the workbench.

use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    process::ExitCode,
};

use serde::Serialize;

use super::{
    output::{eprint_line, print, warn},
    progress::ProgressBar,
    screen_args::{ScreenArgs, open_screen},
};
use crate::{
    Error, Result,
    analysis::InspectedSnapshot,
    flink::snapshot::{NeededFile, Snapshot, SnapshotStats, operator_id},
    job::parse_ttl,
    model::Inspection,
    report::{self, Format, Table, flink},
    service,
    source::parse_instant,
    tui::FirstScreen,
    units::{Size, Span, counted, nearest_hint, wall_clock},
};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A savepoint or retained checkpoint: its folder, or its _metadata
    snapshot: PathBuf,
    /// An earlier or later one, to see which state grew
    other: Option<PathBuf>,
    /// The time between the two [default: by their newest timestamps]
    #[arg(long, value_name = "DURATION", requires = "other")]
    apart: Option<Span>,
    /// Print what this TTL would drop, of all states or of one
    #[arg(long, value_name = "[STATE=]DURATION")]
    ttl: Vec<String>,
    /// The time to count ages to, or now [default: the snapshot's newest timestamp]
    #[arg(long, value_name = "TIME")]
    now: Option<String>,
    /// Operator uids, to label those that the snapshot has only as hashes
    #[arg(long, value_name = "NAME[,NAME]")]
    uid: Vec<String>,
    /// List the files that this subtask needs, read only those, and project the whole
    #[arg(long, value_name = "N")]
    subtask: Option<u32>,
    /// Print as text, json or csv, and do not open the workbench
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    screen: ScreenArgs,
}

#[derive(Serialize)]
struct Output {
    #[serde(flatten)]
    inspection: Inspection,
    /// Empty without `--subtask`.
    needed_files: Vec<NeededFile>,
}

impl Arguments {
    /// Opens a snapshot, and labels its operators by `--uid`.
    fn open(&self, path: &Path) -> Result<Snapshot> {
        let mut snapshot = Snapshot::open(path)?;
        for given in &self.uid {
            let mut label = |uid: &str| {
                snapshot
                    .operators
                    .iter_mut()
                    .find(|operator| operator.id == operator_id(uid))
                    .map(|operator| operator.uid = Some(uid.into()))
            };
            let unknown: Vec<&str> = if label(given).is_some() {
                Vec::new()
            } else {
                given.split(',').filter(|uid| label(uid.trim()).is_none()).collect()
            };
            warn(unknown.iter().map(|uid| format!("no operator of {} has the uid \"{uid}\"", path.display())));
        }
        let widest = snapshot.operators.iter().map(|operator| operator.parallelism).max().unwrap_or(1);
        match self.subtask {
            Some(subtask) if subtask >= widest => {
                Err(Error::at("--subtask", format!("this job's subtasks are 0 to {}", widest - 1)))
            }
            _ => Ok(snapshot),
        }
    }

    /// The TTL to assume for each state. One that names a state overrides one that does not.
    fn ttls(&self, stats: &SnapshotStats) -> Result<Vec<Option<Span>>> {
        let mut ttls = vec![None; stats.states.len()];
        let paths: Vec<String> = stats.states.iter().map(|state| stats.path_of(state)).collect();
        let mut given: Vec<_> = self
            .ttl
            .iter()
            .map(|text| text.rsplit_once('=').map_or((None, text.as_str()), |(state, ttl)| (Some(state), ttl)))
            .collect();
        given.sort_by_key(|(state, _)| state.is_some());
        for (wanted, text) in given {
            let is_wanted = |index: &usize| {
                wanted.is_none_or(|wanted| paths[*index] == wanted || stats.states[*index].name == wanted)
            };
            let ttl = parse_ttl(text).map_err(|error| Error::at("--ttl", error))?;
            let chosen: Vec<usize> = (0..paths.len()).filter(is_wanted).collect();
            if let (Some(wanted), true) = (wanted, chosen.is_empty()) {
                return Err(Error::at(
                    "--ttl",
                    format!("there is no state \"{wanted}\"; {}", nearest_hint(wanted, &paths)),
                ));
            }
            for index in chosen {
                ttls[index] = ttl;
            }
        }
        Ok(ttls)
    }

    fn print(&self, output: &Output) -> Result<ExitCode> {
        let files = output.needed_files.iter().map(|file| {
            vec![
                file.name.clone(),
                if file.present { "here".into() } else { format!("copy to {}", file.path.display()) },
                Size(file.bytes).to_string(),
            ]
        });
        let files = if output.needed_files.is_empty() {
            String::new()
        } else {
            Table::new(&["file that the subtask needs, beside _metadata", "", "size"], 2, files).text()
        };
        let is_read = output.needed_files.iter().all(|file| file.present);
        print(&match self.format.unwrap_or_default() {
            Format::Json => report::json(output),
            _ if !is_read => files,
            Format::Csv => flink::inspection_csv(&output.inspection),
            Format::Text => format!(
                "{}{}{files}",
                flink::inspection_text(&output.inspection),
                if files.is_empty() { "" } else { "\n" }
            ),
        })
    }

    pub fn execute(self) -> Result<ExitCode> {
        let now = self.now.as_deref().map(|text| {
            let now = if text.eq_ignore_ascii_case("now") { Some(wall_clock()) } else { parse_instant(text) };
            now.ok_or_else(|| {
                Error::at("--now", format!("\"{text}\" is no time; write one such as 2026-11-27 00:00, or now"))
            })
        });
        let now = now.transpose()?;
        let snapshot = self.open(self.other.as_ref().unwrap_or(&self.snapshot))?;
        let needed_files = self.subtask.map(|subtask| snapshot.needed_files(Some(subtask))).unwrap_or_default();
        if let missing @ 1.. = needed_files.iter().filter(|file| !file.present).count() {
            eprint_line(&format!(
                "Nothing is read yet: copy the {} that the list marks, and run this again.",
                counted(missing as u64, "file")
            ));
            return self.print(&Output {
                inspection: Inspection { path: snapshot.path.display().to_string(), ..Inspection::default() },
                needed_files,
            });
        }
        let count = |snapshot: Snapshot| {
            let bar = ProgressBar::new();
            SnapshotStats::collect(snapshot, self.subtask, &mut |records| {
                bar.show(0.0, || format!("read {}", counted(records, "record")))
            })
        };
        let (earlier, mut stats) = match self.other {
            Some(_) => {
                let [earlier, later] =
                    InspectedSnapshot::in_order(count(self.open(&self.snapshot)?)?, count(snapshot)?);
                (Some(earlier), later)
            }
            None => (None, count(snapshot)?),
        };
        // Programs get states by name, and people the largest first.
        if self.format.unwrap_or_default() == Format::Text {
            stats.states.sort_by_key(|state| std::cmp::Reverse(state.scaled(state.total.bytes)));
        }
        let inspected = InspectedSnapshot { ttls: self.ttls(&stats)?, stats, earlier, apart: self.apart, now };
        if self.format.is_none() && self.ttl.is_empty() && io::stdout().is_terminal() && !inspected.ttls.is_empty() {
            return open_screen(
                self.screen.preferences("inspect --format text")?,
                FirstScreen::Service(service::open_snapshot(inspected)?),
            );
        }
        self.print(&Output { inspection: inspected.inspection(), needed_files })
    }
}
