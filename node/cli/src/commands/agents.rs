//! `agents`, `hooks`, and the `hook` that an agent runs.

use std::io::Read;
use std::time::Duration;

use pan_agents::drive::TERMINAL_VARIABLE;
use pan_core::Home;
use pan_model::api::{Instance, MAX_REQUEST, Model, Offer, Request, Skill};

use crate::client::Client;
use crate::output::{self, cell, line, remark, table};
use crate::{Result, prompt};

/// The longest that a hook holds its agent up. Waiting at all keeps one session's hooks in order.
const HOOK_PATIENCE: Duration = Duration::from_secs(1);

pub fn agents(mut client: Client, name: Option<String>, json: bool) -> Result {
    let Some(agent) = name else {
        output::result(json, &client.call::<Vec<Instance>>(Request::Instances {})?, |instances| {
            table(["NAME", "AGENT", "STATUS"], instances.iter().map(instance));
            for Instance { name, trouble, .. } in instances {
                let hint = trouble.as_ref().and_then(|trouble| trouble.hint.as_ref());
                hint.iter().for_each(|hint| remark(format!("{name}: {hint}")));
            }
        });
        return Ok(());
    };
    let cwd = super::absolute(".".as_ref()).ok();
    let offer: Offer = prompt::waiting(&mut client, "Asking the agent", |client| {
        client.call(Request::Offer { agent, cwd, fresh: Some(true) })
    })?;
    output::result(json, &offer, |Offer { models, skills, defaults, .. }| {
        let rows = models.iter().map(|each| model(each, defaults.model.as_ref() == Some(&each.id)));
        table(["MODEL", "EFFORTS", "VISION", "$ PER MILLION IN/OUT", "NAME"], rows);
        if !skills.is_empty() {
            line("");
            table(["SKILL", "STATE", "DESCRIPTION"], skills.iter().map(skill));
        }
    });
    Ok(())
}

pub fn hooks(client: Client, installed: bool, json: bool) -> Result {
    tell(client, Request::Hooks { installed }, json)
}

/// Prints the sentences in which the node says what it did to each agent.
pub fn tell(mut client: Client, request: Request, json: bool) -> Result {
    output::result(json, &client.call::<Vec<String>>(request)?, |done| {
        done.iter().for_each(|sentence| line(cell(sentence)));
    });
    Ok(())
}

/// Passes a hook's input to the node if one is running. Whatever goes wrong, the agent never hears of it.
pub fn hook(home: Option<Home>, harness: String) {
    let pass_on = move || {
        let mut payload = Vec::new();
        // JSON may spend six bytes on one.
        std::io::stdin().take(MAX_REQUEST as u64 / 8).read_to_end(&mut payload).ok()?;
        let request = Request::Hook {
            harness: harness.parse().ok()?,
            payload: String::from_utf8_lossy(&payload).into(),
            terminal: std::env::var(TERMINAL_VARIABLE).ok().and_then(|id| id.parse().ok()),
        };
        Client::running(&home?)?.call::<()>(request).ok()
    };
    let (done, finished) = std::sync::mpsc::channel();
    if std::thread::Builder::new().spawn(move || done.send(pass_on())).is_ok() {
        let _ = finished.recv_timeout(HOOK_PATIENCE);
    }
}

fn instance(Instance { name, harness, trouble, .. }: &Instance) -> [String; 3] {
    let status = trouble.as_ref().map_or("installed", |trouble| &trouble.message);
    [name.clone(), harness.to_string(), status.into()]
}

fn model(Model { id, name, efforts, vision, price, .. }: &Model, is_default: bool) -> [String; 5] {
    [
        id.clone(),
        if efforts.is_empty() { "-".into() } else { efforts.join(",") },
        vision.map_or("?", |sees| if sees { "yes" } else { "no" }).into(),
        price.map_or("?".into(), |price| format!("{:.2}/{:.2}", price.input, price.output)),
        if is_default { format!("{name} (default)") } else { name.clone() },
    ]
}

fn skill(Skill { name, description, enabled, .. }: &Skill) -> [String; 3] {
    [name.clone(), if *enabled { "on" } else { "off" }.into(), description.clone()]
}
