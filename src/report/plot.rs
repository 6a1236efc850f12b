//! A line chart as SVG.

use super::escape::escape_html;
use crate::units::Unit;

const WIDTH: f64 = 450.0;
const HEIGHT: f64 = 220.0;
const LEFT: f64 = 58.0;
const RIGHT: f64 = WIDTH - 22.0;
const TOP: f64 = 28.0;
const BOTTOM: f64 = HEIGHT - 24.0;

/// Each has a colour and a dash pattern of its own in report.css.
#[derive(Clone, Copy)]
pub(crate) enum Stroke {
    Main,
    Second,
    Third,
    Alarm,
}

type Points = Vec<(f64, f64)>;

pub(crate) struct Plot {
    pub title: String,
    pub unit: Unit,
    /// Each line's label, stroke and points. The x of a point or a tick is from 0 to 1.
    pub lines: Vec<(&'static str, Stroke, Points)>,
    pub ticks: Vec<(f64, String)>,
    /// Upright lines, each with its label.
    pub marks: Vec<(f64, String)>,
}

impl Plot {
    pub(super) fn figure(&self) -> String {
        let top = self
            .unit
            .ceiling(self.lines.iter().flat_map(|(.., points)| points).map(|(_, value)| *value).fold(0.0, f64::max));
        let (x, y) = (|across: f64| LEFT + across * (RIGHT - LEFT), |value: f64| BOTTOM - value / top * (BOTTOM - TOP));
        let mut parts = Vec::new();
        for value in [0.0, top / 2.0, top] {
            parts.push(format!(r#"<path class="grid" d="M{LEFT} {0:.1}H{RIGHT}"/><text x="{1}" y="{0:.1}" dy="4" text-anchor="end">{2}</text>"#, y(value), LEFT - 6.0, self.unit.format(value)));
        }
        for (across, label) in &self.ticks {
            parts.push(format!(r#"<path class="grid" d="M{0:.1} {BOTTOM}v5"/><text x="{0:.1}" y="{1}" text-anchor="middle">{2}</text>"#, x(*across), BOTTOM + 18.0, escape_html(label)));
        }
        for (index, (across, label)) in self.marks.iter().enumerate() {
            let (anchor, side) = if *across > 0.7 { ("end", -4) } else { ("start", 4) };
            let (at, height, label) = (x(*across), TOP + 12.0 + 14.0 * index as f64, escape_html(label));
            parts.push(format!(r#"<path class="mark" d="M{at:.1} {TOP}V{BOTTOM}"/><text x="{at:.1}" y="{height}" dx="{side}" text-anchor="{anchor}">{label}</text>"#));
        }
        for (index, (label, stroke, points)) in self.lines.iter().enumerate() {
            let points: Vec<String> =
                points.iter().map(|(across, value)| format!("{:.1},{:.1}", x(*across), y(*value))).collect();
            let (class, legend) = (*stroke as u8, LEFT + 125.0 * index as f64);
            parts.push(format!(r#"<polyline class="line s{class}" points="{}"/>"#, points.join(" ")));
            parts.push(format!(
                r#"<path class="line s{class}" d="M{legend} 12h20"/><text x="{}" y="16">{label}</text>"#,
                legend + 25.0
            ));
        }
        let title = escape_html(&self.title);
        format!(
            "<figure><figcaption>{title}</figcaption><svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" role=\"img\" aria-label=\"{title}\">{}</svg></figure>",
            parts.concat()
        )
    }
}
