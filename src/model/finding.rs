//! Findings, which warn of TTL mistakes, and the results of a job's own checks.

use serde::{Deserialize, Serialize};

use crate::units::named;

/// The names are stable: people silence findings and test for them by name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FindingName {
    NoTtl,
    UnboundedGrowth,
    TtlUnderLookback,
    TtlUnderWindow,
    TtlFarTooLong,
    NeverExpires,
    MostlyExpired,
    CleanupBehind,
    SettingWithoutEffect,
    DependsOnCleanup,
    SiblingsExpireApart,
    RetentionTooShort,
    BroadcastGrowth,
    ClockJump,
    DominantKey,
    MissedReads,
    NeverRead,
    ClearedByTimers,
    TimerOutlivesTtl,
}

named!(FindingName {
    "no-ttl" => NoTtl, "unbounded-growth" => UnboundedGrowth, "ttl-under-lookback" => TtlUnderLookback,
    "ttl-under-window" => TtlUnderWindow, "ttl-far-too-long" => TtlFarTooLong, "never-expires" => NeverExpires,
    "mostly-expired" => MostlyExpired, "cleanup-behind" => CleanupBehind, "setting-without-effect" => SettingWithoutEffect,
    "depends-on-cleanup" => DependsOnCleanup, "siblings-expire-apart" => SiblingsExpireApart,
    "retention-too-short" => RetentionTooShort, "broadcast-growth" => BroadcastGrowth, "clock-jump" => ClockJump,
    "dominant-key" => DominantKey, "missed-reads" => MissedReads, "never-read" => NeverRead,
    "cleared-by-timers" => ClearedByTimers,
    "timer-outlives-ttl" => TimerOutlivesTtl,
});

/// A likely mistake in a job's TTL settings or input.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub name: FindingName,
    /// The state, operator or source that it is about.
    pub subject: String,
    /// What is wrong, with evidence from this run.
    pub message: String,
    /// The settings that would fix it, if any.
    pub fix: Vec<Remedy>,
}

/// One suggested setting.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Remedy {
    /// `operator/state`, or `None` for the backend.
    pub state: Option<String>,
    pub setting: String,
    pub value: String,
}

impl Finding {
    pub fn fix_text(&self) -> Option<String> {
        let owner = |remedy: &Remedy| {
            remedy
                .state
                .as_ref()
                .filter(|state| **state != self.subject)
                .map(|state| format!("{state} "))
                .unwrap_or_default()
        };
        let parts: Vec<String> =
            self.fix.iter().map(|remedy| format!("{}{} = {}", owner(remedy), remedy.setting, remedy.value)).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

/// The result of checking one bound of an `[[expect]]` entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub expectation: String,
    pub figure: String,
    pub passed: bool,
}
