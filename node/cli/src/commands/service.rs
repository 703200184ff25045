//! `service install` and `uninstall`.

use pan_core::Home;
use pan_model::api::Health;

use super::node::stop;
use crate::output::{self, cell, line, remark};
use crate::service::Service;
use crate::{Result, args, daemon};

pub fn run(home: &Home, command: args::Service, json: bool) -> Result {
    let service = Service::of(home);
    let file = service.file();
    let reply = |installed: bool| serde_json::json!({ "installed": installed, "file": file });
    match command {
        args::Service::Install { yes } => {
            // The running node is left alone unless there is a manager to take over.
            service.reach_manager()?;
            stop(home, yes)?;
            service.install()?;
            daemon::wait_until_started(home)?;
            output::result(json, &reply(true), |_| {
                line(format!("Installed {}, and pan runs.", cell(&file.to_string_lossy())))
            });
            let finding = service.finding();
            if finding.health != Health::Good {
                remark(format!("{} {}", finding.message, finding.fix.unwrap_or_default()));
            }
        }
        args::Service::Uninstall { yes } => {
            let was_installed = service.is_installed();
            if was_installed {
                stop(home, yes)?;
                service.uninstall()?;
            }
            output::result(json, &reply(false), |_| {
                line(if was_installed {
                    "Removed the service, and stopped pan."
                } else {
                    "There is no service here."
                })
            });
        }
    }
    Ok(())
}
