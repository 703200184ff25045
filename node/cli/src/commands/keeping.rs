//! `vault forget`, `gc`, `status` and `leave`.

use console::style;
use indicatif::HumanBytes;
use pan_core::Home;
use pan_model::ConversationId;
use pan_model::api::{
    DiskUse, Exclusion, Failure, FailureKind, Forgotten, LeavePlan, Left, ProjectForgotten,
    RemainingKind, Request, Status,
};

use super::listing::{project_name, short};
use crate::args::Forget;
use crate::client::Client;
use crate::output::{self, cell, count, field, line, remark, table};
use crate::service::Service;
use crate::{Result, prompt, when};

/// How many conversations are named before a question, which more would push off the screen.
const LISTED: usize = 40;

pub fn forget(mut client: Client, Forget { id, project, undo }: Forget, json: bool) -> Result {
    let ProjectForgotten { done, refused } = match project_name(project.clone())? {
        Some(project) => client.call(Request::ForgetProject { project, undo })?,
        None => {
            let done = forget_one(&mut client, id.unwrap_or_default(), undo)?;
            ProjectForgotten { done: vec![done], refused: Vec::new() }
        }
    };
    let named = match done[..] {
        [id] => short(id),
        _ => count(done.len() as u32, "conversation"),
    };
    if undo {
        let ids = Vec::from_iter(done.iter().map(|id| serde_json::json!({ "id": id })));
        output::result(json, &ids, |_| line(format!("Brought back {named}.")));
    } else if !done.is_empty() {
        let mut all: Vec<Forgotten> = client.call(Request::Forgotten {})?;
        all.retain(|it| done.contains(&it.id));
        output::result(json, &all, |all| {
            line(format!("Forgot {named}."));
            all.iter().for_each(print_forgotten);
            if all.iter().any(|it| it.title.is_some()) {
                let again = project.map_or(named, |project| format!("--project {project:?}"));
                remark(format!(
                    "\n`pan vault forget {again} --undo` takes that back. Each holder erases after 30 days, or when `pan vault gc --now` is run there."
                ));
            }
        });
    }
    match refused.is_empty() {
        true => Ok(()),
        false => Err(Failure::new(refused.join("\n"))),
    }
}

pub fn gc(mut client: Client, now: bool, json: bool) -> Result {
    let before: Vec<Forgotten> = client.call(Request::Forgotten {})?;
    let all: Vec<Forgotten> =
        prompt::waiting(&mut client, "Erasing", |client| client.call(Request::Gc { now }))?;
    output::result(json, &all, |all| {
        let is_here = |it: &Forgotten| it.title.is_some() || it.erase_at.is_some();
        let was_here = |id| before.iter().any(|it| it.id == id && is_here(it));
        let erased = all.iter().filter(|it| !is_here(it) && was_here(it.id)).count();
        line(match erased {
            0 => "Nothing was due to be erased here.".into(),
            erased => format!("Erased {} here.", count(erased as u32, "conversation")),
        });
        all.iter().filter(|it| was_here(it.id) || !it.waiting.is_empty()).for_each(print_forgotten);
        if all.iter().any(|it| it.erase_at.is_some()) {
            remark("\n`pan vault gc --now` erases them here at once, for good.");
        }
    });
    Ok(())
}

pub fn status(mut client: Client, json: bool) -> Result {
    #[derive(serde::Serialize)]
    struct Report {
        #[serde(flatten)]
        status: Status,
        disk: DiskUse,
        forgotten: Vec<Forgotten>,
    }
    let report = Report {
        status: client.call(Request::Status {})?,
        disk: client.call(Request::DiskUse {})?,
        forgotten: client.call(Request::Forgotten {})?,
    };
    output::result(json, &report, |Report { status, disk, forgotten }| {
        super::node::print_status(status);
        let [vault, index, cache] = [disk.vault, disk.index, disk.cache].map(HumanBytes);
        field("Disk", format!("vault {vault}, index {index}, cache of code {cache}"));
        for exclusion in &disk.exclusions {
            let (Exclusion::Path(name)
            | Exclusion::Origin(name)
            | Exclusion::Project(name)
            | Exclusion::Session(name)) = exclusion;
            field("Excluded", cell(name));
        }
        if !disk.projects.is_empty() {
            line("");
            let rows = disk.projects.iter().map(|it| {
                [
                    it.row.project.name.clone(),
                    it.row.conversations.to_string(),
                    HumanBytes(it.stored).to_string(),
                    HumanBytes(it.code).to_string(),
                    if it.row.excluded { "excluded" } else { "shared" }.into(),
                ]
            });
            table(["PROJECT", "CONVERSATIONS", "STORED", "CODE", "SHARING"], rows);
        }
        let (open, gone): (Vec<_>, Vec<_>) =
            forgotten.iter().partition(|it| !it.waiting.is_empty() || !it.files.is_empty());
        if !open.is_empty() {
            line(format!("\n{}", style("Forgotten").bold()));
            open.into_iter().for_each(print_forgotten);
        }
        if !gone.is_empty() {
            line(format!("\nErased everywhere: {}.", count(gone.len() as u32, "conversation")));
        }
    });
    Ok(())
}

pub fn leave(home: &Home, wipe: bool, yes: bool, json: bool) -> Result {
    let mut client = Client::start(home)?;
    let plan: LeavePlan =
        prompt::waiting(&mut client, "Syncing", |client| client.call(Request::PlanLeave {}))?;
    if plan.others.is_empty() && !wipe {
        return Err(Failure::new("This machine has no other machine or store to leave.")
            .hint("`pan vault leave --wipe` removes what pan keeps here."));
    }
    describe_plan(&plan, wipe);
    if !yes {
        let question = match wipe {
            true => "Leave, and delete everything that pan keeps on this machine?",
            false => "Leave the other machines, and go on alone?",
        };
        let unanswered = Failure::new("Nothing was changed: leaving must be confirmed.");
        prompt::confirm_grave(question, unanswered.hint("Add --yes."))?;
    }
    let left: Left =
        prompt::waiting(&mut client, "Leaving", |client| client.call(Request::Leave {}))?;
    let kept = if wipe { wipe_home(client)? } else { Vec::new() };

    let Left { told, untold } = &left;
    let reply = serde_json::json!({
        "only_here": plan.only_here, "dirty_worktrees": plan.dirty_worktrees,
        "told": told, "untold": untold, "wiped": wipe, "kept": kept,
    });
    output::result(json, &reply, |_| {
        line(match wipe {
            true => "Left, and wiped. Your checkouts and the agents' own files are as they were.",
            false => "Left. This machine keeps what it has, and can pair again.",
        });
        kept.iter().for_each(|path| line(format!("Kept {}", cell(path))));
        let [knowing, unknowing] = [told, untold].map(|names| cell(&names.join(", ")));
        match (told.is_empty(), untold.is_empty()) {
            (true, true) => {}
            (false, true) => line(format!("Told {knowing}.")),
            (false, false) => line(format!("Told {knowing}, from where {unknowing} will hear.")),
            (true, false) => remark(format!(
                "Could not tell {unknowing}. Run `pan vault remove` there to take this machine off the list."
            )),
        }
    });
    Ok(())
}

/// One that is forgotten already is named again, so that the user learns how far it has come.
fn forget_one(client: &mut Client, id: String, undo: bool) -> Result<ConversationId> {
    let failure = match client.call(Request::Forget { id: id.clone(), undo }) {
        Err(failure) if failure.kind == FailureKind::NotFound && !id.trim().is_empty() => failure,
        outcome => return outcome,
    };
    let mut all: Vec<Forgotten> = client.call(Request::Forgotten {})?;
    all.retain(|it| it.id.to_string().starts_with(id.trim()));
    match &all[..] {
        [it] if !undo => Ok(it.id),
        [it] => {
            let message = format!("Conversation {} has been erased here.", short(it.id));
            let hint = format!("{} may still have it: undo there.", it.waiting.join(", "));
            Err(Failure { message, hint: (!it.waiting.is_empty()).then_some(hint), ..failure })
        }
        _ => Err(failure),
    }
}

fn print_forgotten(forgotten: &Forgotten) {
    let Forgotten { id, title, erase_at, erased, waiting, stays, files, .. } = forgotten;
    let untitled = if erase_at.is_some() { "(sealed)" } else { "(erased here)" };
    line(format!("\n{}  {}", short(*id), cell(title.as_deref().unwrap_or(untitled))));
    let detail = |name: &str, value: String| field(&format!("  {name}"), cell(&value));
    if !erased.is_empty() {
        detail("Erased on", erased.join(", "));
    }
    if !waiting.is_empty() {
        let here = erase_at.map(|at| format!(" (here until {})", when::written(at)));
        detail("Still on", waiting.join(", ") + &here.unwrap_or_default());
    }
    stays.iter().for_each(|sentence| detail("Stays", sentence.clone()));
    for file in files {
        let what = match file.kind {
            RemainingKind::Transcript => "the agent's own transcript",
            RemainingKind::Restored => "restored",
            RemainingKind::Checkout => "restored code",
        };
        detail("Left alone", format!("{} on {} ({what})", file.path, file.machine));
    }
}

fn describe_plan(plan: &LeavePlan, wipe: bool) {
    match (plan.only_here.len() as u32, wipe) {
        (0, _) => remark("No conversation is only here."),
        (number, false) => {
            remark(format!("Only here, and staying: {}", count(number, "conversation")))
        }
        (number, true) => {
            remark(format!("Only here, and lost from the vault: {}", count(number, "conversation")))
        }
    }
    for row in plan.only_here.iter().take(LISTED) {
        let excluded = if row.excluded { " (excluded)" } else { "" };
        remark(format!("  {}  {}{excluded}", short(row.id), cell(&row.title)));
    }
    if plan.only_here.len() > LISTED {
        remark(format!("  and {} more", plan.only_here.len() - LISTED));
    }
    plan.sole_key.iter().for_each(|warning| remark(format!("Warning: {}", cell(warning))));
    if !plan.dirty_worktrees.is_empty() {
        remark("Worktrees with work in them, which stay:");
    }
    for worktree in &plan.dirty_worktrees {
        remark(format!("  {}: {}", cell(&worktree.folder), cell(&worktree.reason)));
    }
}

/// Takes out whatever would start pan again, stops it, and removes its files. Gives those that stay.
fn wipe_home(mut client: Client) -> Result<Vec<String>> {
    let home = client.home.clone();
    if let Err(failure) = client.call::<Vec<String>>(Request::Hooks { installed: false }) {
        remark(format!("Warning: pan's hooks may still be installed. {failure}"));
    }
    if let Err(failure) = client.call::<Vec<String>>(Request::Skill { installed: false }) {
        remark(format!("Warning: pan's skill may still be installed. {failure}"));
    }
    super::node::stop(&home, true)?;
    let service = Service::of(&home);
    if service.is_installed() {
        service.uninstall()?;
    }
    let restarted = || {
        Failure::new("This machine has left, but pan was started again before it could be wiped.")
            .hint("Run `pan vault leave --wipe` again.")
    };
    let _no_node = home.lock()?.ok_or_else(restarted)?;
    Ok(pan_core::wipe(&home)?.iter().map(|path| path.to_string_lossy().into()).collect())
}
