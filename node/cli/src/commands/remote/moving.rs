//! `conv move`.

use pan_model::api::{
    Arrival, ContinueOptions, ContinuePlan, Conversation, Failure, Holder, Mode, Moved, Request,
    Shown, State, Status,
};

use crate::args::Move;
use crate::client::Client;
use crate::commands::listing::short;
use crate::commands::resume::{self, Asking};
use crate::commands::supervising::{self, message, waiting};
use crate::output::{self, cell, remark};
use crate::{Result, prompt};

pub fn run(mut client: Client, order: Move, json: bool) -> Result {
    let Move { id, to, words, mode, cwd, clone, worktree, no_code, on_drift, harness, yes, .. } =
        order;
    let client = &mut client;
    let message = message::read(words)?;
    let row: Conversation = client.call(Request::Conversation { id })?;
    let id = row.id.to_string();
    let mut options = ContinueOptions {
        cwd,
        no_code,
        worktree,
        clone: clone || yes,
        harness,
        on_drift: on_drift.and_then(resume::answer_to_drift),
        // The questions about that machine come first, while the turn goes on.
        fork: true,
        ..ContinueOptions::default()
    };
    let mut stop = order.stop;
    // The node says why a conversation cannot move to where it is.
    if row.machine != to {
        let asking = Asking { machine: Some(&to), on_drift };
        let plan = resume::settled_plan(client, &id, asking, &mut options)?;
        confirm_plan(&plan, &to, yes, json)?;
        stop = stop || stops_turn(client, &id, order.wait)?;
    }

    let arrival = Arrival { options: ContinueOptions { fork: false, ..options }, mode, message };
    let began = jiff::Timestamp::now();
    let request = Request::Move { id, to, arrival, stop };
    let mut moved: Moved = prompt::waiting(client, "Moving", |client| client.call(request))?;
    let to = cell(&moved.conversation.machine);
    let unstarted = |why: Failure| Failure {
        message: format!("The conversation is on {to} now, but is not working. {}", why.message),
        ..why
    };
    if !json {
        moved.notes.iter().for_each(|note| remark(format!("Note: {note}")));
    }
    moved.unstarted.take().map_or(Ok(()), |why| Err(unstarted(why)))?;
    moved.conversation =
        supervising::started(client, &moved.conversation, began).map_err(unstarted)?;
    if json {
        output::json(&moved);
        return Ok(());
    }
    supervising::print_started(client, moved.conversation.clone(), false)?;
    advise(client, &moved.conversation)
}

fn confirm_plan(plan: &ContinuePlan, to: &str, yes: bool, json: bool) -> Result {
    if !json {
        remark(format!("On {}: {}", cell(to), plan.summary));
    }
    if plan.left_behind.is_empty() || yes || !prompt::is_interactive() {
        return Ok(());
    }
    plan.left_behind.iter().for_each(|note| remark(format!("Warning: {note}")));
    prompt::confirm("Move it without those?", prompt::cancelled())
}

/// Waits for a turn that is running, unless the user would rather stop it.
fn stops_turn(client: &mut Client, id: &str, wait: bool) -> Result<bool> {
    let row: Conversation = client.call(Request::Conversation { id: id.into() })?;
    if row.state < State::Running {
        return Ok(false);
    }
    let running = format!("A turn is running on {}.", cell(&row.machine));
    let mut choices = vec![("Wait for it to end".into(), Some(false)), ("Cancel".into(), None)];
    let mut hint = "Add --wait, or end it in its own terminal.";
    if row.holder != Some(Holder::Outside) {
        choices.insert(1, ("Stop it, and carry on there".into(), Some(true)));
        hint = "Add --wait to let it end here, or --stop to carry on there.";
    }
    if !wait && prompt::choose(&running, &choices, Failure::new(&running).hint(hint))? {
        return Ok(true);
    }
    let row = prompt::waiting(client, "Waiting for the turn to end", |client| {
        waiting::until(client, id.into(), None, |row| row.state != State::Running)
    })?;
    if row.state > State::Running {
        return Err(Failure::new("The turn waits for you, so the conversation was not moved.")
            .hint(format!("`pan conv wait {}` shows what for. Or add --stop.", short(row.id))));
    }
    Ok(false)
}

/// Says whether the work goes on with this machine shut.
fn advise(client: &mut Client, row: &Conversation) -> Result {
    let Shown { setup, cards, .. } = client.call(Request::Live { id: row.id.to_string() })?;
    let (to, cwd) = (cell(&row.machine), row.cwd.as_deref().unwrap_or_default());
    remark(format!("It is on {to} now, in {cwd}."));
    if !cards.is_empty() {
        remark("It waits for your answer before it goes on.");
    } else if setup.mode.value != Mode::Full {
        let id = short(row.id);
        remark(format!(
            "It will wait whenever it needs approval. `pan conv set {id} --mode` changes that."
        ));
    }
    if !row.local {
        let here = cell(&client.call::<Status>(Request::Status {})?.machine);
        remark(format!("It no longer needs {here}, which can be shut."));
    }
    Ok(())
}
