//! One run, from the server's start to its end.

use std::fs;
use std::path::{Path, PathBuf};

use hyper::Method;
use pan_model::api::{Cause, Trouble};
use serde_json::json;

use super::api::Api;
use super::catalog::Catalog;
use super::server::Server;
use super::session::Session;
use super::tuning::{Tuner, offer};
use super::{failure, modes};
use crate::drive::{self, Driver, Link, Order, Report, Start};
use crate::json::Json;
use crate::opencode::OpenCode;
use crate::opencode::config::Config;
use crate::{Error, files};

/// Serves a link until its orders end.
pub async fn run(opencode: &OpenCode, start: Start, mut link: Link) -> Result<(), Trouble> {
    let _mark = (start.session == drive::Session::None).then(|| Mark::foresee(&start.cwd));
    let mut server = Server::start(&opencode.installation, &start, &link.runner).await?;
    match serve(opencode, &start, &mut link, &mut server).await {
        Ok(()) => {
            server.finish().await;
            Ok(())
        }
        Err(trouble) => Err(server.explain(trouble).await),
    }
}

/// The file in which OpenCode notes a repository's id on opening it. Dropping this removes it, if it is new.
struct Mark(Option<PathBuf>);

impl Mark {
    fn foresee(cwd: &Path) -> Self {
        let checkout = cwd.ancestors().find(|folder| folder.join(".git").exists());
        let checkout = checkout.map(|it| files::main_checkout(it).unwrap_or_else(|| it.into()));
        Self(checkout.map(|it| it.join(".git/opencode")).filter(|file| !file.exists()))
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        if let Some(file) = &self.0 {
            // There is none for a repository without commits.
            let _ = fs::remove_file(file);
        }
    }
}

async fn serve(
    opencode: &OpenCode,
    start: &Start,
    Link { orders, reports, .. }: &mut Link,
    server: &mut Server,
) -> Result<(), Trouble> {
    server.check_version().await?;
    let recent = Config::read(opencode, None).recent;
    let catalog = Catalog::read(&server.api, &recent).await?;
    reports.send(Report::Offer(offer(&catalog, opencode.skills(&start.cwd)))).await;
    let resumed = match &start.session {
        drive::Session::None => return Ok(()),
        drive::Session::New(_) => None,
        drive::Session::Resume { id, .. } => Some(id.as_str()),
    };
    let (tuner, note) = Tuner::new(catalog, &start.tuning, resumed.is_some())?;
    let mut events = server.api.events().await?;
    let id = open(&mut server.api, resumed).await?;
    reports.send(Report::Opened(id.clone())).await;
    reports.send(Report::Tuned(tuner.tuning())).await;
    reports.send(Report::Attachable(server.attach(&id))).await;
    let mut session = Session::new(id, start, server.api.clone(), reports.clone(), tuner);
    session.note(note).await;
    loop {
        tokio::select! {
            order = orders.recv() => {
                let Some(order) = order else { return Ok(()) };
                // The user may have signed in to another provider in the terminal.
                if matches!(&order, Order::Tune(change) if change.model.is_some()) {
                    session.tuner.catalog = Catalog::read(&server.api, &recent).await?;
                }
                session.order(order).await;
            }
            event = events.next() => session.event(&event?).await,
            outcome = session.outbox.returned() => match outcome {
                Err((trouble, _)) if trouble.cause == Cause::Crashed => return Err(trouble),
                outcome => session.returned(outcome).await,
            },
            trouble = server.ended() => return Err(trouble),
        }
    }
}

/// Makes a session or takes one up, and gives its id.
async fn open(api: &mut Api, resumed: Option<&str>) -> Result<String, Trouble> {
    let session = match resumed {
        None => api.post("/session", &json!({})).await?,
        Some(id) if files::is_plain_id(id) => api.get(&format!("/session/{id}")).await?,
        Some(id) => return Err(Error::BadName { name: id.into() }.into()),
    };
    let session = Json::parse(&session).unwrap_or_default();
    let [id, directory, rules] = session.fields(["id", "directory", "permission"]);
    let id = id.some_text().ok_or_else(|| failure::lost("it named no session"))?;
    api.directory = directory.some_text();
    let rules = modes::overrides(rules);
    if !rules.is_empty() {
        api.call(Method::PATCH, &format!("/session/{id}"), &json!({ "permission": rules })).await?;
    }
    Ok(id)
}
