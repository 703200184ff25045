//! What each agent offers. Asking means starting it, so the answer is kept, and every run renews it.

use std::path::Path;
use std::time::{Duration, SystemTime};

use pan_agents::drive::{Link, Report, Runner, Session};
use pan_model::Harness;
use pan_model::api::{Cause, Offer, Setup, Skill, Trouble};
use parking_lot::Mutex;

use super::instances::Instance;
use crate::error::Result;
use crate::node::Node;
use crate::requests::json;

const FRESH: Duration = Duration::from_secs(24 * 3600);
const PATIENCE: Duration = Duration::from_secs(90);

/// Held while an agent is asked, so that a second request waits for the first's answer.
#[derive(Default)]
pub struct Offers([Mutex<()>; Harness::ALL.len()]);

impl Node {
    /// What an instance offers in a folder; with `fresh`, as it says now.
    pub fn offer(&self, agent: &str, cwd: Option<&str>, fresh: bool) -> Result<Offer> {
        let instance = self.instances.named(agent)?;
        let cwd = self.stand_in_for(cwd).map_or_else(|| self.folder(cwd), Ok)?;
        let _asking = self.supervision.offers.0[instance.agent.harness() as usize].lock();
        let mut offer = match self.known_offer(instance).filter(|_| !fresh) {
            Some(offer) => offer,
            None => self.ask_for_offer(instance, &cwd)?,
        };
        offer.skills = instance.agent.driver().skills(&cwd);
        Ok(offer)
    }

    /// The skills that an instance finds from a folder.
    pub fn skills(&self, agent: &str, cwd: &Path) -> Vec<Skill> {
        self.instances
            .named(agent)
            .map(|instance| instance.agent.driver().skills(cwd))
            .unwrap_or_default()
    }

    /// The last offer, unless it is old or the program has changed since.
    pub(super) fn known_offer(&self, instance: &Instance) -> Option<Offer> {
        let changed = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let written = changed(&self.home.join(&file(instance)))?;
        let is_fresh = SystemTime::now().duration_since(written).is_ok_and(|age| age < FRESH)
            && changed(&instance.agent.program().ok()?)? <= written;
        self.home.read_json(&file(instance)).ok()?.filter(|_| is_fresh)
    }

    pub(super) fn remember_offer(&self, instance: &Instance, offer: &Offer) -> Result<()> {
        let mut offer = Offer { skills: Vec::new(), ..offer.clone() };
        if let Some(known) = self.known_offer(instance) {
            keep_default_efforts(&mut offer, known);
        }
        self.home.write(&file(instance), &json(&offer))
    }

    fn ask_for_offer(&self, instance: &Instance, cwd: &Path) -> Result<Offer> {
        let scratch = self.home.scratch()?;
        let start =
            self.bare_start(instance, Session::None, cwd, &Setup::default(), scratch.path());
        let runner = Runner::new(&self.guard, |_| {});
        let (link, _orders, mut reports) = Link::new(runner.clone());
        let silent = || {
            Trouble::new(
                Cause::Crashed,
                format!("{} did not list its models.", instance.agent.harness()),
            )
        };
        let offer = self.runtime.block_on(async {
            let ran =
                tokio::time::timeout(PATIENCE, instance.agent.driver().run(start, link)).await;
            runner.ended().await;
            let offer =
                std::iter::from_fn(|| reports.try_recv().ok()).find_map(|report| match report {
                    Report::Offer(offer) => Some(offer),
                    _ => None,
                });
            offer.ok_or_else(|| ran.ok().and_then(std::result::Result::err).unwrap_or_else(silent))
        })?;
        self.remember_offer(instance, &offer).map(|()| offer)
    }
}

fn file(instance: &Instance) -> String {
    format!("offers/{}.json", &blake3::hash(instance.name.as_bytes()).to_hex()[..16])
}

/// An agent that was started with an effort may not say which it would have taken.
fn keep_default_efforts(offer: &mut Offer, known: Offer) {
    for model in offer.models.iter_mut().filter(|model| model.default_effort.is_none()) {
        let same =
            known.models.iter().find(|it| (&it.id, &it.efforts) == (&model.id, &model.efforts));
        model.default_effort = same.and_then(|it| it.default_effort.clone());
    }
    if offer.defaults.effort.is_none() && offer.defaults.model == known.defaults.model {
        offer.defaults.effort = known.defaults.effort;
    }
}

#[cfg(test)]
mod tests {
    use pan_model::api::{Model, Tuning};

    use super::*;

    #[test]
    fn a_default_effort_stays_known_until_the_agent_names_another() {
        let with = |effort: Option<&str>| Offer {
            models: vec![Model { default_effort: effort.map(Into::into), ..Model::default() }],
            defaults: Tuning { effort: effort.map(Into::into), ..Tuning::default() },
            ..Offer::default()
        };
        for (said, kept) in [(None, "medium"), (Some("high"), "high")] {
            let mut offer = with(said);
            keep_default_efforts(&mut offer, with(Some("medium")));
            assert_eq!(offer, with(Some(kept)));
        }
    }
}
