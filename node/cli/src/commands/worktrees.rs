//! `pan worktree`, a conversation's branch and activity, and setting a worktree up before its agent is launched.

use std::path::Path;

use console::style;
use pan_model::ConversationId;
use pan_model::api::{
    Aside, Consent, Conversation, Deed, Failure, Happening, Move, Request, Target, Verdict,
    Whereabouts, Worktree,
};
use serde::Serialize;

use super::listing::short;
use super::projects::absolute_if_folder;
use super::reader::print_output;
use crate::args::{Checkout, RunTarget, SetupChoice, Worktrees};
use crate::client::Client;
use crate::output::{self, ago, cell, line, quoted, remark, safe};
use crate::{Result, prompt};

/// What `worktree clean` prints.
#[derive(Default, Serialize)]
struct Cleaned {
    removed: Vec<Worktree>,
    kept: Vec<Worktree>,
}

pub fn run(mut client: Client, command: Worktrees, json: bool) -> Result {
    let all: Vec<Worktree> = client.call(Request::Worktrees {})?;
    if all.is_empty() && !json {
        remark("pan has no worktrees. `pan conv new --worktree` makes one.");
    }
    match command {
        Worktrees::List => output::result(json, &all, |all| list(all)),
        Worktrees::Clean { names, yes } => clean(&mut client, all, names, yes, json)?,
    }
    Ok(())
}

pub fn checkout(mut client: Client, command: Checkout, json: bool) -> Result {
    match command {
        Checkout::Branch { id, switch_back, stay } => {
            let found: Option<Whereabouts> = client.call(match switch_back || stay {
                true => Request::SwitchBack { id, stay },
                false => Request::Whereabouts { id },
            })?;
            let found =
                found.ok_or_else(|| Failure::new("The conversation is on no one branch."))?;
            output::result(json, &found, |Whereabouts { folder, branch, moved, .. }| {
                line(format!("{}  {}", cell(branch), style(cell(folder)).dim()));
                if let Some(Move { from, to }) = moved {
                    remark(format!(
                        "The worktree moved from {from} to {to}. Add --switch-back or --stay."
                    ));
                }
            });
        }
        Checkout::Activity { id } => {
            let mut deeds: Vec<Aside> = client.call(Request::Asides { id })?;
            deeds.retain(|aside| matches!(aside.happening, Happening::Deed { .. }));
            output::result(json, &deeds, |deeds| {
                for Aside { at, happening, .. } in deeds {
                    if let Happening::Deed { text, output, failed, .. } = happening {
                        line(format!("{}  {}", style(ago(*at)).dim(), safe(text)));
                        print_output(output, *failed);
                    }
                }
                if deeds.is_empty() {
                    remark("pan has done nothing for this conversation yet.");
                }
            });
        }
    }
    Ok(())
}

/// The checkout that the flags of `conv new` ask for.
pub fn target(RunTarget { worktree, base, fetch, in_worktree, pr }: RunTarget) -> Result<Target> {
    Ok(match (in_worktree, pr) {
        (Some(name), _) => Target::Worktree { name: absolute_if_folder(name)? },
        (_, Some(number)) => Target::PullRequest { number },
        _ if worktree || fetch || base.is_some() => Target::NewWorktree { base, fetch },
        _ => Target::Local,
    })
}

/// Runs the setup script that a restored conversation's worktree still needs. A question that
/// cannot be asked is left for the first turn, unless the agent `is_launched` now.
pub fn set_up(
    client: &mut Client,
    conversation: ConversationId,
    choice: Option<SetupChoice>,
    is_launched: bool,
) -> Result {
    let (id, mut verdict) = (conversation.to_string(), None);
    loop {
        let (request, began) = (Request::SetUp { id: id.clone(), verdict }, jiff::Timestamp::now());
        let asked = prompt::waiting(client, "Setting up", |client| client.call(request));
        remark_on_scripts(client, conversation, began)?;
        let Some(on): Option<Consent> = asked? else { return Ok(()) };
        let shown = format!("{}\n{}", quoted(&on.subject), on.reason);
        let allowed = match choice {
            Some(choice) => choice == SetupChoice::Run,
            None if prompt::is_interactive() || is_launched => {
                if prompt::is_interactive() {
                    remark(&shown);
                }
                let unanswered = Failure::new(format!("{}\n{shown}", on.question)).hint(
                    "The conversation is restored. Resume it with --setup run or --setup skip.",
                );
                let choices = [(on.deny.clone(), Some(false)), (on.allow.clone(), Some(true))];
                prompt::choose(&on.question, &choices, unanswered)?
            }
            None => {
                let later = "pan asks before it runs a turn there; --setup run answers now.";
                remark(format!("Note: The worktree is not set up yet.\n{shown}\n{later}"));
                return Ok(());
            }
        };
        verdict = Some(Verdict { on, allowed });
    }
}

/// Shows how the setup scripts that have ended since a time went, with their output.
pub fn remark_on_scripts(
    client: &mut Client,
    conversation: ConversationId,
    since: jiff::Timestamp,
) -> Result {
    let asides: Vec<Aside> = client.call(Request::Asides { id: conversation.to_string() })?;
    for aside in asides.into_iter().filter(|aside| aside.at >= since) {
        if let Happening::Deed { what: Deed::Script, text, output, .. } = aside.happening {
            remark(format!("{text}\n{}", quoted(&safe(&output))).trim_end());
        }
    }
    Ok(())
}

/// The output of the script whose failure is a conversation's trouble.
pub fn failed_output(client: &mut Client, row: &Conversation) -> Result<Option<String>> {
    let Some(trouble) = row.trouble.as_ref().filter(|_| row.holder.is_none()) else {
        return Ok(None);
    };
    let mut asides: Vec<Aside> = client.call(Request::Asides { id: row.id.to_string() })?;
    Ok(match asides.pop().map(|aside| aside.happening) {
        Some(Happening::Deed { text, output, .. }) if text == trouble.message => Some(output),
        _ => None,
    })
}

fn list(all: &[Worktree]) {
    let cells = |worktree: &Worktree| {
        let Worktree { folder, branch, conversations, kept, ignored, .. } = worktree;
        let cleanup = match kept {
            Some(reason) => format!("keeps: {reason}"),
            None if ignored.is_empty() => "removes".into(),
            None => "asks: ignored files".into(),
        };
        let conversation = conversations.first().map_or("-".into(), |row| short(row.id));
        [branch.clone(), conversation, cleanup, folder.clone()]
    };
    if !all.is_empty() {
        output::table(["BRANCH", "CONVERSATION", "CLEANUP", "FOLDER"], all.iter().map(cells));
    }
}

fn clean(
    client: &mut Client,
    mut all: Vec<Worktree>,
    names: Vec<String>,
    yes: bool,
    json: bool,
) -> Result {
    let names = names.into_iter().map(absolute_if_folder).collect::<Result<Vec<_>>>()?;
    let is_named =
        |it: &Worktree, name: &String| it.branch == *name || Path::new(&it.folder).ends_with(name);
    if let Some(unknown) = names.iter().find(|name| !all.iter().any(|it| is_named(it, name))) {
        return Err(Failure::new(format!("pan has no worktree {unknown:?}."))
            .hint("`pan worktree list` shows them."));
    }
    all.retain(|it| names.is_empty() || names.iter().any(|name| is_named(it, name)));

    let mut cleaned = Cleaned::default();
    for mut worktree in all {
        let Worktree { folder, ignored, .. } = worktree.clone();
        if worktree.kept.is_none() && !ignored.is_empty() && !yes {
            let holds = format!("holds the ignored {}", ignored.join(", "));
            let question = format!("{folder} {holds}. Remove it all the same?");
            if !prompt::is_interactive()
                || !prompt::yes_or_no(false, &question, prompt::cancelled())?
            {
                worktree.kept = Some(format!("it {holds} (--yes removes those too)"));
            }
        }
        if worktree.kept.is_none() {
            let removed = client.call::<Worktree>(Request::RemoveWorktree { folder, ignored });
            worktree.kept = removed.err().map(|it| it.message.trim_end_matches('.').into());
        }
        if worktree.kept.is_some() { &mut cleaned.kept } else { &mut cleaned.removed }
            .push(worktree);
    }
    output::result(json, &cleaned, |Cleaned { removed, kept }| {
        for Worktree { folder, branch, .. } in removed {
            line(cell(&format!("Removed {folder}. Its commits stay on {branch}.")));
        }
        for Worktree { folder, kept, .. } in kept {
            line(cell(&format!("Kept {folder}: {}.", kept.as_deref().unwrap_or_default())));
        }
    });
    if !names.is_empty() && !cleaned.kept.is_empty() {
        return Err(Failure::new("Not every worktree that you named was removed."));
    }
    Ok(())
}
