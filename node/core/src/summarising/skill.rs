//! Installing the skill that teaches agents to use pan.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::node::Node;

impl Node {
    /// Installs the skill for every agent that is installed, or removes it from all, and says what it did.
    pub fn set_skill(&self, installed: bool) -> Result<Vec<String>> {
        let agents = self.instances.all().iter().map(|instance| &instance.agent);
        let agents = agents.filter(|agent| !installed || agent.program().is_ok());
        let folders: BTreeSet<_> = agents.map(|agent| agent.driver().skill_folder()).collect();
        let text = installed.then_some(include_str!("SKILL.md"));
        if folders.is_empty() {
            let refusal = pan_model::api::Failure::new("No agent is installed here.");
            return Err(refusal.hint("`pan agents` says how to install each.").into());
        }
        crate::supervising::each_said(folders.iter().map(|it| pan_agents::set_skill(it, text)))
    }
}
