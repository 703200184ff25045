//! The `conv` commands for pull requests.

use pan_agents::Inside;
use pan_model::api::{
    Conversation, LinkSource, Preference, Preferences, PullChecks, PullLink, PullReview, Request,
};

use crate::Result;
use crate::args::{OnOff, PullSource, Pulls, WhichPull};
use crate::client::Client;
use crate::output::{self, line, remark, table};

pub fn run(mut client: Client, command: Pulls, json: bool) -> Result {
    let (request, done) = match command {
        Pulls::LinkPr { which: WhichPull { id, pr }, source } => {
            (Request::LinkPull { id, pull: pr, source: link_source(source) }, "Linked")
        }
        Pulls::UnlinkPr(WhichPull { id, pr }) => (Request::UnlinkPull { id, pull: pr }, "Unlinked"),
        Pulls::OpenPr { id, title, body, base, draft } => {
            (Request::CreatePull { id, title, body, draft, base }, "Opened")
        }
        Pulls::Prs { id, refresh } => return list(client, id, refresh, json),
        Pulls::AutoArchiveOnMerge { setting } => return auto_archive(client, setting, json),
    };
    let link: PullLink = client.call(request)?;
    output::result(json, &link, |link| line(format!("{done} {}", output::cell(&link.url))));
    Ok(())
}

fn link_source(given: Option<PullSource>) -> LinkSource {
    let is_outside =
        || matches!(pan_agents::inside(&std::env::vars_os().collect()), Inside::Nothing);
    match given {
        Some(PullSource::Created) => LinkSource::Created,
        Some(PullSource::Manual) => LinkSource::Manual,
        None if is_outside() => LinkSource::Manual,
        None | Some(PullSource::Agent) => LinkSource::Agent,
    }
}

fn list(mut client: Client, id: String, refresh: bool, json: bool) -> Result {
    let request = if refresh { Request::RefreshPulls { id } } else { Request::Conversation { id } };
    output::result(json, &client.call::<Conversation>(request)?.pulls, |links| {
        if links.is_empty() {
            return remark("No pull request is linked.");
        }
        let row = |link: &PullLink| {
            let source = if link.unlinked { "unlinked".into() } else { word(link.source) };
            let title = link.status.as_ref().map(|status| status.title.clone());
            [link.url.clone(), state(link), source, title.unwrap_or_default()]
        };
        table(["PULL REQUEST", "STATE", "SOURCE", "TITLE"], links.iter().map(row));
    });
    Ok(())
}

fn state(link: &PullLink) -> String {
    let Some(status) = &link.status else { return "unknown".into() };
    let state = word(status.state);
    if link.stale {
        return format!("unknown, last {state}");
    }
    let notes = [
        (status.review == Some(PullReview::Required), ", needs review"),
        (status.review == Some(PullReview::ChangesRequested), ", changes requested"),
        (status.review == Some(PullReview::Approved), ", approved"),
        (status.checks == Some(PullChecks::Failing), ", checks failing"),
    ];
    let notes = notes.into_iter().filter(|(applies, _)| *applies && status.state.is_open());
    notes.fold(state, |all, (_, note)| all + note)
}

fn word(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

fn auto_archive(mut client: Client, setting: Option<OnOff>, json: bool) -> Result {
    let request = setting.map_or(Request::Preferences {}, |setting| Request::Prefer {
        preference: Preference::AutoArchiveOnMerge { on: setting == OnOff::On },
    });
    let is_on = client.call::<Preferences>(request)?.auto_archive_on_merge;
    output::result(json, &is_on, |&is_on| line(if is_on { "on" } else { "off" }));
    Ok(())
}
