//! `vault list`, `vault versions` and `search`.

use console::style;
use pan_model::ConversationId;
use pan_model::api::{
    ChildKind, Conversation, Filter, Hit, Listing, Request, SearchFilter, Status, Version,
};

use crate::args::{List, Search};
use crate::client::Client;
use crate::output::{self, ago, cell, clip, fit, line, remark, table};
use crate::{Result, prompt, when};

const SCREENFUL: u32 = 30;

pub fn list(mut client: Client, list: List, json: bool) -> Result {
    let List { limit, machine, project, pr, issue, live, running, deleted } = list;
    let is_filtered = [&machine, &project, &pr, &issue].iter().any(|it| it.is_some())
        || live
        || running
        || deleted;
    let filter = Filter {
        machine,
        project: project_name(project)?,
        pull: pr,
        issue,
        live: Some(live),
        running: Some(running),
        deleted: Some(deleted),
        limit: limit.or((!json).then_some(SCREENFUL)),
        ..Filter::default()
    };
    let Listing { conversations, total } = client.call(Request::List { filter })?;
    if json {
        output::json(&conversations);
        return Ok(());
    }
    if !conversations.is_empty() {
        print(&conversations);
    }
    let status = (!client.is_sandboxed()).then(|| client.call::<Status>(Request::Status {}));
    match status.transpose()?.as_ref().and_then(|status| status.progress.first()) {
        Some(&progress) => remark(format!("More are on the way: {}.", prompt::describe(progress))),
        None if total == 0 && is_filtered => remark("No conversation matches."),
        None if total == 0 => remark(
            "No conversations yet. Start a coding agent in any terminal, and it appears here.",
        ),
        None if limit.is_none() && total > SCREENFUL => {
            remark(format!("{SCREENFUL} of {total}; --limit shows more."))
        }
        None => {}
    }
    Ok(())
}

pub fn current(mut client: Client, json: bool) -> Result {
    let row = crate::inside::current(&mut client)?;
    output::result(json, &row, |row| line(super::supervising::waiting::summary(row)));
    Ok(())
}

pub fn versions(mut client: Client, id: String, json: bool) -> Result {
    output::result(json, &client.call::<Vec<Version>>(Request::Versions { id })?, |versions| {
        let row = |v: &Version| {
            [
                v.turn.to_string(),
                v.version.to_string(),
                v.machine.clone(),
                ago(v.at),
                v.prompt.clone(),
            ]
        };
        table(["TURN", "VERSION", "MACHINE", "ENDED", "PROMPT"], versions.iter().map(row));
    });
    Ok(())
}

pub fn search(mut client: Client, search: Search, json: bool) -> Result {
    let Search { words, limit, machine, project, harness, since, until } = search;
    let filter = SearchFilter {
        machine,
        project: project_name(project)?,
        harness,
        since: since.map(|text| when::past(&text, false)).transpose()?,
        until: until.map(|text| when::past(&text, true)).transpose()?,
    };
    let found: Vec<Hit> = client.call(Request::Search { words: words.join(" "), limit, filter })?;
    output::result(json, &found, |hits| {
        for hits in hits.chunk_by(|a, b| a.id == b.id) {
            let Hit { id, title, machine, .. } = &hits[0];
            line(fit(&format!(
                "{}  {}  {}",
                short(*id),
                style(clip(&cell(title), 70)).bold(),
                style(cell(machine)).dim()
            )));
            hits.iter().for_each(|hit| {
                line(fit(&format!("  {}  {}", style(hit.item).dim(), cell(&hit.snippet))))
            });
        }
        if hits.is_empty() {
            remark("Nothing matches.");
        }
    });
    Ok(())
}

/// Enough of an id to tell a person's conversations apart.
pub fn short(id: ConversationId) -> String {
    id.to_string()[..8].into()
}

/// A project as the node must be given it: a folder's path is made absolute.
pub fn project_name(project: Option<String>) -> Result<Option<String>> {
    let is_path = |name: &str| name.starts_with(['.', '/']) && std::path::Path::new(name).is_dir();
    project
        .map(|name| if is_path(&name) { super::absolute(name.as_ref()) } else { Ok(name) })
        .transpose()
}

pub fn print(conversations: &[Conversation]) {
    let heading = ["ID", "STATE", "UPDATED", "MACHINE", "SAFE ON", "AGENT", "PROJECT", "TITLE"];
    table(heading, conversations.iter().map(row));
}

fn row(conversation: &Conversation) -> [String; 8] {
    let Conversation {
        id,
        harness,
        title,
        machine,
        project,
        state,
        parent,
        origin,
        updated_at,
        excluded,
        standing,
        ..
    } = conversation;
    let is_handoff = origin.as_ref().is_some_and(|origin| origin.kind == ChildKind::Handoff);
    let marks = [
        (parent.is_some() && !is_handoff, "[fork] "),
        (is_handoff && !title.starts_with("Handoff: "), "[handoff] "),
        (*excluded, "[kept here] "),
        (standing.locked, "[locked] "),
        (standing.woke, "[woke] "),
    ];
    let marks: String =
        marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
    [
        short(*id),
        format!("{state:?}").to_lowercase(),
        ago(*updated_at),
        clip(machine, 16),
        if conversation.only_here {
            "only here".into()
        } else {
            clip(&conversation.safe.join(", "), 28)
        },
        harness.flag().into(),
        clip(&project.name, 20),
        marks + title,
    ]
}
