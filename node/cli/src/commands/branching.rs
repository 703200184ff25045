//! `conv fork`, `conv rewind`, `conv clone` and `conv tree`.

use console::style;
use pan_model::ItemId;
use pan_model::api::{Branched, Branching, Failure, Page, Point, Request, Version, Window};

use super::absolute;
use crate::Result;
use crate::args::{Branch, Child, Site};
use crate::client::Client;
use crate::output::{self, cell, line, remark, safe};

pub fn run(mut client: Client, command: Branch, json: bool) -> Result {
    let child = |id, at, rewind, Child { title, site }| {
        let (cwd, code) = choices(site)?;
        let branching =
            Branching { at, rewind: Some(rewind), code, cwd, title, ..Branching::default() };
        Ok::<_, Failure>(Request::Branch { id, branching })
    };
    let request = match command {
        Branch::Fork { id, item, child: wishes } => child(id, Some(item), false, wishes)?,
        Branch::Clone { id, child: wishes } => child(id, None, false, wishes)?,
        Branch::Rewind { id, item, turn, child: wishes } => {
            let last = turn.map(|turn| last_of_turn(&mut client, &id, turn)).transpose()?;
            child(id, item.or(last), true, wishes)?
        }
        Branch::Tree { id, item: Some(item), site } => {
            let (cwd, code) = choices(site)?;
            Request::GoTo { id, item, cwd, code }
        }
        Branch::Tree { id, item: None, .. } => {
            let points: Vec<Point> = client.call(Request::Tree { id: id.clone() })?;
            output::result(json, &points, |points| print_tree(points));
            return Ok(());
        }
    };
    print_branched(&client.call(request)?, json);
    Ok(())
}

/// Prints a conversation that stands at a cut, and the prompt that was cut off.
pub fn print_branched(branched: &Branched, json: bool) {
    output::result(json, branched, |Branched { conversation, draft, notes, .. }| {
        line(format!("{}  {}", conversation.id, cell(&conversation.title)));
        if let Some(draft) = draft {
            line(format!("\nIt stands before this prompt:\n{}", safe(&draft.text)));
        }
        notes.iter().for_each(remark);
        remark(format!(
            "Go on with `pan conv send {0} MESSAGE` or `pan vault resume {0}`.",
            conversation.id
        ));
    });
}

fn choices(Site { code, no_code, cwd }: Site) -> Result<(Option<String>, Option<bool>)> {
    Ok((cwd.as_deref().map(absolute).transpose()?, (code || no_code).then_some(code)))
}

fn last_of_turn(client: &mut Client, id: &str, turn: u32) -> Result<ItemId> {
    let versions: Vec<Version> = client.call(Request::Versions { id: id.into() })?;
    let missing = || {
        Failure::new(format!("The conversation has no turn {turn}."))
            .hint("`pan vault versions ID` lists its turns.")
    };
    let version = versions.iter().find(|version| version.turn == turn).ok_or_else(missing)?.version;
    let page: Page = client.call(Request::Timeline {
        id: format!("{id}@{version}"),
        subagent: None,
        window: Window::Last,
        limit: 1,
        whole: false,
    })?;
    page.items.last().map(|item| item.id).ok_or_else(missing)
}

fn print_tree(points: &[Point]) {
    let width = points.iter().map(|point| point.item.to_string().len()).max().unwrap_or(0);
    let here = points.iter().rposition(|point| point.active);
    for (index, point) in points.iter().enumerate() {
        let rails = "│  ".repeat((point.depth - u32::from(point.parts)) as usize);
        let lead = if point.parts { format!("{rails}├─ ") } else { rails };
        let mark = if Some(index) == here { '*' } else { ' ' };
        let who = if point.is_prompt { '>' } else { ' ' };
        let row =
            format!("{mark} {:width$}  {lead}{who} {}", point.item.to_string(), cell(&point.text));
        let row = style(output::fit(&row));
        line(if point.active { row } else { row.dim() });
        let goes_on = points.get(index + 1).is_some_and(|next| next.parent == Some(point.item));
        if !point.active && !goes_on {
            let rails = "│  ".repeat(point.depth as usize);
            line(style(format!("  {:width$}  {rails}  (version {})", "", point.version)).dim());
        }
    }
    remark(match points {
        [] => "This conversation has no prompts yet.",
        _ => {
            "* is where it stands. `pan conv tree ID ITEM` goes on from another item, and `pan conv show ID@VERSION` reads a branch."
        }
    });
}
