//! When a driver reports its tuning.

use pan_model::api::Tuning;

use super::Report;

/// The tuning that was last reported.
pub struct Told(pub Tuning);

impl Told {
    /// The answer to an order to tune, which is given even if nothing changed.
    pub fn answer(&mut self, refusal: Option<String>, now: Tuning) -> Report {
        refusal.map_or_else(|| self.tell(now), Report::Refused)
    }

    /// The report of a change that the agent made by itself, if there was one.
    pub fn change(&mut self, now: Tuning) -> Option<Report> {
        (now != self.0).then(|| self.tell(now))
    }

    fn tell(&mut self, now: Tuning) -> Report {
        self.0.clone_from(&now);
        Report::Tuned(now)
    }
}
