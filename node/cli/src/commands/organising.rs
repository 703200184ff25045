//! `inbox`, `rules`, and the `conv` commands that file and export.

use console::style;
use jiff::Timestamp;
use pan_model::api::{Conversation, Failure, Filing, Preference, Preferences, Request, State};

use super::listing::{self, project_name, short};
use crate::args::{Organise, Rules, Undoable};
use crate::client::Client;
use crate::output::{self, cell, line, remark, safe};
use crate::{Result, when};

/// The parts of the Inbox, in order.
const FOLDS: [&str; 4] = ["Inbox", "Snoozed", "Settled", "Archived"];

pub fn inbox(mut client: Client, all: bool, json: bool) -> Result {
    let mut rows: Vec<Conversation> = client.call(Request::Inbox {})?;
    let now = Timestamp::now();
    let fold = |Conversation { standing, state, .. }: &Conversation| match standing {
        _ if *state >= State::Input => 0,
        _ if standing.archived => 3,
        _ if standing.settled => 2,
        _ => usize::from(standing.snoozed_until > Some(now)),
    };
    rows.sort_by_key(fold);
    let folded = if all { 0 } else { rows.extract_if(.., |row| fold(row) > 0).count() };
    output::result(json, &rows, |rows| {
        for rows in rows.chunk_by(|a, b| fold(a) == fold(b)) {
            if fold(&rows[0]) > 0 {
                line(format!("\n{}", style(FOLDS[fold(&rows[0])]).bold()));
            }
            listing::print(rows);
        }
        if rows.is_empty() {
            remark("The Inbox is empty.");
        }
        if folded > 0 {
            remark(format!("{folded} snoozed, settled or archived; --all shows them."));
        }
    });
    Ok(())
}

pub fn run(mut client: Client, command: Organise, json: bool) -> Result {
    let (Undoable { id, undo }, filing, state) = match command {
        Organise::Archive(which @ Undoable { undo, .. }) => {
            (which, Filing::Archived(!undo), "archived".into())
        }
        Organise::Lock(which @ Undoable { undo, .. }) => {
            (which, Filing::Locked(!undo), "locked".into())
        }
        Organise::Settle(which @ Undoable { undo, .. }) => {
            (which, Filing::Settled(!undo), "settled".into())
        }
        Organise::Snooze { which, .. } if which.undo => {
            (which, Filing::Snoozed(None), "snoozed".into())
        }
        Organise::Snooze { which, until } => {
            let until = when::ahead(&until)?;
            (which, Filing::Snoozed(Some(until)), format!("snoozed until {}", when::written(until)))
        }
        Organise::Export { id } => {
            let markdown: String = client.call(Request::Export { id })?;
            output::result(json, &markdown, |markdown| line(safe(markdown.trim_end())));
            return Ok(());
        }
    };
    let row: Conversation = client.call(Request::File { id, filing })?;
    let not = if undo { "not " } else { "" };
    output::result(json, &row, |row| {
        line(format!("{} is {not}{state}: {}", short(row.id), cell(&row.title)))
    });
    Ok(())
}

pub fn rules(mut client: Client, Rules { project, text }: Rules, json: bool) -> Result {
    let project = project_name(project)?;
    if let Some(mut text) = text {
        if text == "-" {
            let unreadable = |error| Failure::new(format!("Cannot read standard input: {error}."));
            text = std::io::read_to_string(std::io::stdin()).map_err(unreadable)?;
        }
        let preference = Preference::Rules { project: project.clone(), text: Some(text) };
        client.call::<Preferences>(Request::Prefer { preference })?;
    }
    output::result(json, &client.call::<String>(Request::Rules { project })?, |rules| match rules
        .trim_end()
    {
        "" => remark("No rules."),
        rules => line(safe(rules)),
    });
    Ok(())
}
