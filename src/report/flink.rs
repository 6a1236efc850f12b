//! A snapshot and a watched job, as text and CSV.

use super::{
    Table,
    advice::findings_text,
    format::{lines, or_blank},
};
use crate::{
    model::{InspectedState, Inspection, Part, Reading, SnapshotPart, Watched},
    units::{Millis, Share, Size, Span, counted, grouped, short_count},
};

const FILES_LISTED: usize = 5;

pub(crate) fn signed_size(bytes: i64) -> String {
    format!("{}{}", if bytes < 0 { "−" } else { "+" }, Size(bytes.unsigned_abs()))
}

/// The cells of a state's row, under [`STATE_COLUMNS`].
pub(crate) fn state_cells(state: &InspectedState, now: Option<Millis>) -> Vec<String> {
    let about = |is_estimate: bool| if is_estimate { "~" } else { "" };
    let expired = |text: String| format!("{}{text}", about(state.expired_estimated));
    vec![
        state.path(),
        state.kind.to_string(),
        state.ttl_ms.map_or_else(|| if state.ttl { "on" } else { "off" }.into(), |ttl| ttl.to_string()),
        format!("{}{}", about(state.estimated), short_count(state.keys)),
        format!("{}{}", about(state.estimated), short_count(state.entries)),
        format!("{}{}", about(state.estimated), Size(state.bytes)),
        state.share.to_string(),
        or_blank(state.oldest_ms.zip(now).map(|(oldest, now)| Span::between(oldest, now).rough())),
        or_blank(state.expired_entries.map(short_count).map(expired)),
        or_blank(state.expired_bytes.map(|bytes| expired(Size(bytes).to_string()))),
        or_blank(state.grown_bytes.map(signed_size)),
        or_blank(state.grown_bytes_per_day.map(|bytes| format!("~{}", signed_size(bytes)))),
        or_blank(state.skew.map(|skew| format!("{skew:.2}×"))),
    ]
}

pub(crate) const STATE_COLUMNS: [&str; 13] = [
    "state", "kind", "ttl", "keys", "entries", "size", "share", "oldest", "expired", "dropped", "grown", "a day",
    "skew",
];

fn details(state: &InspectedState, now: Millis) -> Vec<String> {
    let ages: Vec<String> = state
        .ages
        .iter()
        .map(|bucket| format!("<{} {}", bucket.under_ms, Share::of(bucket.entries, state.entries)))
        .collect();
    let keys: Vec<String> =
        state.largest_keys.iter().take(3).map(|key| format!("{:.40} ({})", key.key, Size(key.bytes))).collect();
    let mut details = vec![state.path()];
    details.extend(
        [("ages", ages), ("largest", keys)]
            .into_iter()
            .filter(|(_, items)| !items.is_empty())
            .map(|(label, items)| format!("  {label:<8} {}", items.join(", "))),
    );
    details.extend((state.ghost_entries > 0).then(|| format!("  ghosts   {}", grouped(state.ghost_entries))));
    let shares = |split: crate::state::backend::Split| {
        let parts = [
            (split.live, if state.ttl && state.ttl_ms.is_none() { "live or expired" } else { "live" }),
            (split.expired, "expired"),
            (split.overwritten, "overwritten"),
            (split.tombstones, "tombstones"),
        ];
        parts
            .into_iter()
            .filter(|(bytes, _)| *bytes > 0)
            .map(|(bytes, name)| format!("~{} {name}", Share::of(bytes, split.total())))
            .collect::<Vec<_>>()
            .join(", ")
    };
    details.extend(state.split.map(|split| {
        format!(
            "  on disk  {} in {}: {}",
            Size(split.total()),
            counted(state.files.len() as u64, "file"),
            shares(split)
        )
    }));
    let mut files: Vec<_> = state.files.iter().filter(|file| file.report.split.expired > 0).collect();
    files.sort_by_key(|file| std::cmp::Reverse(file.report.split.expired));
    details.extend(files.into_iter().take(FILES_LISTED).map(|file| {
        let (report, age) = (&file.report, Span::between(file.report.created, now).rough());
        format!(
            "    {:06}.sst of subtask {}, L{}, {}, {age} old: {}",
            report.number,
            file.subtask,
            report.level,
            Size(report.bytes),
            shares(report.split)
        )
    }));
    details
}

pub(crate) fn inspection_text(inspection: &Inspection) -> String {
    let states =
        Table::new(&STATE_COLUMNS, 3, inspection.states.iter().map(|state| state_cells(state, inspection.now_ms)));
    let size = |bytes: i64| if bytes < 0 { signed_size(bytes) } else { Size(bytes.unsigned_abs()).to_string() };
    let is_compressed = inspection.parts.iter().any(|part| part.bytes < 0);
    let whole = SnapshotPart { name: "the whole snapshot".into(), bytes: inspection.size_bytes as i64 };
    let made_of = inspection.parts.iter().chain([&whole]).map(|part| {
        let share = (!is_compressed).then(|| Share::of(part.bytes.unsigned_abs(), inspection.size_bytes));
        vec![part.name.clone(), size(part.bytes), or_blank(share)]
    });
    let mut others: Vec<_> = inspection.other_states.iter().collect();
    others.sort_by_key(|state| std::cmp::Reverse(state.bytes));
    let others = others.into_iter().map(|state| {
        vec![
            format!("{}/{}", state.operator, state.name),
            state.kind.clone(),
            or_blank(state.entries.map(grouped)),
            Size(state.bytes).to_string(),
        ]
    });
    let parts = [
        lines([format!(
            "{} · checkpoint {} · {}",
            inspection.path,
            inspection.checkpoint_id,
            Size(inspection.size_bytes)
        )]),
        if inspection.states.is_empty() {
            lines(["No keyed state was read.".into()])
        } else {
            states.without_blank_columns().text()
        },
        Table::new(&["made of", "size", "share"], 1, made_of).without_blank_columns().text(),
        lines(
            inspection
                .states
                .iter()
                .filter(|state| state.entries > 0 || state.split.is_some())
                .flat_map(|state| details(state, inspection.now_ms.unwrap_or_default())),
        ),
        if inspection.other_states.is_empty() {
            String::new()
        } else {
            Table::new(&["other state", "kind", "entries", "size"], 2, others).text()
        },
        findings_text(&inspection.findings),
        lines(inspection.notes.iter().cloned()),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

pub(crate) fn inspection_csv(inspection: &Inspection) -> String {
    let header = [
        "operator",
        "operator_id",
        "name",
        "kind",
        "ttl",
        "keys",
        "entries",
        "bytes",
        "expired_entries",
        "expired_bytes",
        "oldest_ms",
        "newest_ms",
        "grown_bytes",
    ];
    let row = |state: &InspectedState| {
        let words = [
            state.operator.clone(),
            state.operator_id.clone(),
            state.name.clone(),
            state.kind.to_string(),
            state.ttl.to_string(),
        ];
        let counts =
            [Some(state.keys), Some(state.entries), Some(state.bytes), state.expired_entries, state.expired_bytes]
                .map(or_blank);
        words
            .into_iter()
            .chain(counts)
            .chain([state.oldest_ms, state.newest_ms, state.grown_bytes].map(or_blank))
            .collect()
    };
    Table::new(&header, 5, inspection.states.iter().map(row)).csv()
}

pub(crate) const PART_COLUMNS: [&str; 9] =
    ["part", "kind", "full size", "change", "uploaded", "duration", "keys", "data", "memtables"];

/// The cells of a watched part's row: its latest reading, and the change since its first.
pub(crate) fn part_cells(part: &Part) -> Vec<String> {
    let [first, last] =
        [part.readings.first(), part.readings.last()].map(|reading| reading.copied().unwrap_or_default());
    let size = |bytes: Option<u64>| or_blank(bytes.map(Size));
    let change = first
        .full_bytes
        .zip(last.full_bytes)
        .filter(|_| part.readings.len() > 1)
        .map(|(first, last)| signed_size((last as i64).saturating_sub(first as i64)));
    let keys = or_blank(last.keys.map(|keys| format!("~{}", short_count(keys))));
    vec![
        part.name.clone(),
        part.kind.to_string(),
        size(last.full_bytes),
        or_blank(change),
        size(last.uploaded_bytes),
        or_blank(last.duration_ms.map(Span::rough)),
        keys,
        size(last.data_bytes),
        size(last.memtable_bytes),
    ]
}

pub(crate) fn watched_text(watched: &Watched) -> String {
    let restarts =
        (!watched.restarts.is_empty()).then(|| format!(" · {}", counted(watched.restarts.len() as u64, "restart")));
    let now = watched.parts.first().and_then(|part| part.readings.last()).map(|reading| reading.time_ms);
    let predicted = watched
        .prediction
        .iter()
        .rfind(|(time, _)| Some(*time) <= now)
        .filter(|_| watched.prediction.last().map(|(end, _)| *end) >= now);
    let parts = [
        lines([format!(
            "{} · {} · Flink {}{}",
            watched.job,
            watched.status,
            watched.flink,
            restarts.unwrap_or_default()
        )]),
        if watched.parts.is_empty() {
            String::new()
        } else {
            Table::new(&PART_COLUMNS, 2, watched.parts.iter().map(part_cells)).without_blank_columns().text()
        },
        lines(predicted.map(|(_, bytes)| format!("The job file predicts {} by now.", Size(*bytes)))),
        findings_text(&watched.findings),
        lines(watched.notes.iter().cloned()),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

pub(crate) fn watched_csv(watched: &Watched) -> String {
    let row = |part: &Part, reading: &Reading| {
        let figures = [
            reading.full_bytes,
            reading.uploaded_bytes,
            reading.duration_ms.map(|span| span.ms().unsigned_abs()),
            reading.keys,
            reading.data_bytes,
            reading.memtable_bytes,
        ];
        [part.name.clone(), part.kind.to_string(), reading.time_ms.to_string()]
            .into_iter()
            .chain(figures.map(or_blank))
            .collect()
    };
    let header = [
        "part",
        "kind",
        "time_ms",
        "full_bytes",
        "uploaded_bytes",
        "duration_ms",
        "keys",
        "data_bytes",
        "memtable_bytes",
    ];
    Table::new(
        &header,
        2,
        watched.parts.iter().flat_map(|part| part.readings.iter().map(move |reading| row(part, reading))),
    )
    .csv()
}
