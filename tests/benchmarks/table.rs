//! The table of results, printed as Markdown a line at a time.

use std::fmt;
use std::time::Duration;

/// A measured amount. Less is better.
#[derive(Clone, Copy)]
pub enum Amount {
    Time(Duration),
    Bytes(u64),
    PercentOfCore(f64),
}

/// One measure of one job.
pub struct Line {
    measure: String,
    pan: Option<Amount>,
    peer: Option<(&'static str, Amount)>,
    target: Option<Target>,
}

enum Target {
    AtMost(Amount),
    TimesBetter(f64),
}

const WIDTHS: [usize; 7] = [15, 44, 9, 34, 7, 11, 6];

pub fn print_header() {
    print_cells(
        ["Row", "Measure", "pan", "Best peer", "Ratio", "Target", "Result"].map(Into::into),
    );
    print_cells(WIDTHS.map(|width| "-".repeat(width)));
}

impl Line {
    pub fn new(measure: impl Into<String>, pan: impl Into<Option<Amount>>) -> Self {
        Self { measure: measure.into(), pan: pan.into(), peer: None, target: None }
    }

    /// Sets it beside the best of the peers' results.
    pub fn beside(self, peers: impl IntoIterator<Item = (&'static str, Amount)>) -> Self {
        let peer = peers.into_iter().min_by(|a, b| a.1.value().total_cmp(&b.1.value()));
        Self { peer, ..self }
    }

    pub fn at_most(self, limit: Amount) -> Self {
        Self { target: Some(Target::AtMost(limit)), ..self }
    }

    pub fn times_better(self, ratio: f64) -> Self {
        Self { target: Some(Target::TimesBetter(ratio)), ..self }
    }

    pub fn print(&self, row: &str) {
        print_cells([
            row.to_owned(),
            self.measure.clone(),
            cell(self.pan),
            cell(self.peer.map(|(name, amount)| format!("{amount} ({name})"))),
            cell(self.ratio().map(|ratio| format!("{ratio:.1}×"))),
            cell(self.target.as_ref()),
            cell(self.met().map(|met| if met { "met" } else { "MISSED" })),
        ]);
    }

    fn ratio(&self) -> Option<f64> {
        Some(self.peer?.1.value() / self.pan?.value())
    }

    fn met(&self) -> Option<bool> {
        Some(match self.target.as_ref()? {
            Target::AtMost(limit) => self.pan?.value() <= limit.value(),
            Target::TimesBetter(ratio) => self.ratio()? >= *ratio,
        })
    }
}

impl Amount {
    pub const fn milliseconds(count: u64) -> Self {
        Self::Time(Duration::from_millis(count))
    }

    pub const fn megabytes(count: u64) -> Self {
        Self::Bytes(count * 1_000_000)
    }

    fn value(self) -> f64 {
        match self {
            Self::Time(time) => time.as_secs_f64(),
            Self::Bytes(bytes) => bytes as f64,
            Self::PercentOfCore(percent) => percent,
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.value();
        match self {
            Self::Time(_) if value < 1.0 => write!(f, "{:.1} ms", value * 1e3),
            Self::Time(_) => write!(f, "{value:.2} s"),
            Self::Bytes(_) if value < 1e3 => write!(f, "{value} B"),
            Self::Bytes(_) if value < 1e6 => write!(f, "{:.2} KB", value / 1e3),
            Self::Bytes(_) => write!(f, "{:.1} MB", value / 1e6),
            Self::PercentOfCore(_) => write!(f, "{value:.3}%"),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtMost(limit) => write!(f, "≤ {limit}"),
            Self::TimesBetter(ratio) => write!(f, "≥ {ratio}×"),
        }
    }
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn print_cells(cells: [String; 7]) {
    let padded: Vec<_> =
        cells.iter().zip(WIDTHS).map(|(cell, width)| format!("{cell:width$}")).collect();
    println!("| {} |", padded.join(" | "));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_is_judged_against_the_best_peer_and_needs_one() {
        let line = || Line::new("median", Amount::milliseconds(5)).times_better(4.0);
        let [slow, quick] = [30, 15].map(|time| ("peer", Amount::milliseconds(time)));
        assert_eq!(line().beside([slow]).met(), Some(true));
        assert_eq!(line().beside([slow, quick]).met(), Some(false));
        assert_eq!(line().met(), None);
    }
}
