//! Checks of all that a node depends on. They change nothing, and each fault comes with its fix.

mod programs;
mod reach;
mod resources;

use pan_model::api::Finding;

use crate::error::Result;
use crate::node::Node;

impl Node {
    pub fn doctor(&self) -> Result<Vec<Finding>> {
        // Asking agents and dialling peers both take a while.
        let (mut findings, reach) = std::thread::scope(|scope| {
            let programs =
                scope.spawn(|| if self.is_keeper() { Vec::new() } else { programs::check(self) });
            let reach = reach::check(self);
            (programs.join().unwrap_or_default(), reach)
        });
        findings.extend(resources::check(&self.home));
        findings.extend(reach?);
        findings.extend(self.status()?.warnings.into_iter().map(|warning| {
            Finding::good("Node", warning).warning("The warning goes when its cause does.")
        }));
        Ok(findings)
    }
}
