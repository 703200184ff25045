//! Waiting on conversations by the node's events, for `conv wait` and `down`.

use std::time::{Duration, Instant};

use console::style;
use pan_model::api::{
    Activity, Card, Conversation, Event, Failure, Filter, Holder, Listing, Queued, Request, Setup,
    Shown, State, Usage,
};
use serde::Serialize;

use super::{cards, queue};
use crate::client::Client;
use crate::commands::listing::short;
use crate::output::{self, cell, clip, count, line, remark, safe};
use crate::{Result, prompt};

/// What `conv wait` prints.
#[derive(Serialize)]
struct Waited {
    #[serde(flatten)]
    row: Conversation,
    card: Option<Card>,
    usage: Option<Usage>,
    setup: Setup,
    queue: Vec<Queued>,
    run: Option<pan_model::api::Run>,
}

pub fn wait(client: &mut Client, id: String, timeout: Option<Duration>, json: bool) -> Result {
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let row = prompt::waiting(client, "Working", |client| {
        until(client, id, deadline, |row| row.state != State::Running)
    })?;
    if row.state == State::Running {
        let (id, seconds) = (short(row.id), timeout.unwrap_or_default().as_secs_f64());
        return Err(Failure::new(format!("{id} is still running after {seconds} s."))
            .hint(format!("Wait again, or end the turn with `pan conv stop {id}`.")));
    }
    if row.controllable {
        // The end of the turn is then here for the next command to read.
        let _ = client.call::<pan_model::api::Saved>(Request::Save { id: row.id.to_string() });
    }
    let Shown { cards, usage, setup, queue, run, .. } =
        client.call(Request::Live { id: row.id.to_string() })?;
    let script = crate::commands::worktrees::failed_output(client, &row)?;
    let waited = Waited { row, card: cards.into_iter().next(), usage, setup, queue, run };
    output::result(json, &waited, |Waited { row, card, usage, queue, run, .. }| {
        line(summary(row));
        usage.iter().for_each(|usage| line(style(used(usage)).dim()));
        if let Some(trouble) = &row.trouble {
            line(style(safe(&trouble.message)).red());
            script.iter().for_each(|output| crate::commands::reader::print_output(output, true));
            trouble.hint.iter().for_each(remark);
        }
        run.iter().for_each(|run| crate::commands::unattended::print_run(row.id, run));
        card.iter().for_each(|card| cards::print(row.id, card));
        queue::remark_on_held(row.id, queue);
    });
    Ok(())
}

/// Names the turns that stopping the node would cut short, and offers to wait for them.
pub fn spare_turns(client: &mut Client) -> Result {
    let is_in_turn = |row: &Conversation| {
        row.local
            && matches!(row.holder, Some(Holder::Pan | Holder::Terminal))
            && matches!(row.state, State::Running | State::Blocked)
    };
    // Excluded conversations count too, but an agent is not told which they are.
    let is_agent = client.reader.take().is_some();
    // A node of another version may not be understood, and stopping it is the cure.
    let listing = client.call::<Listing>(Request::List { filter: Filter::default() });
    let rows = listing.map(|listing| listing.conversations).unwrap_or_default();
    let turns: Vec<_> = rows.into_iter().filter(is_in_turn).collect();
    if turns.is_empty() {
        return Ok(());
    }
    let named = turns.iter().filter(|row| !(is_agent && row.excluded));
    let names: String = named.map(|row| format!("\n  {}", summary(row))).collect();
    let turns_cut = count(turns.len() as u32, "turn");
    let warning = format!("Stopping pan would interrupt {turns_cut}:{names}");
    if prompt::is_interactive() {
        remark(&warning);
    }
    let choices = [
        ("Wait, then stop".into(), Some(true)),
        ("Stop now".into(), Some(false)),
        ("Cancel".into(), None),
    ];
    let unanswered = Failure::new(warning)
        .hint("Pass --yes to stop now, or first run `pan conv wait ID` for each.");
    if !prompt::choose("Wait for the agents to finish?", &choices, unanswered)? {
        return Ok(());
    }
    prompt::waiting(client, "Waiting for the agents to finish", |client| {
        turns.iter().try_for_each(|row| {
            until(client, row.id.to_string(), None, |row| !is_in_turn(row)).map(drop)
        })
    })?;
    spare_turns(client)
}

/// A conversation's row once it passes a test, or as it was at the deadline.
pub fn until(
    client: &mut Client,
    mut id: String,
    deadline: Option<Instant>,
    is_done: impl Fn(&Conversation) -> bool,
) -> Result<Conversation> {
    let mut events = client.events()?;
    loop {
        // The row in an event may be older than the last one asked for, so an event only prompts asking.
        let row: Conversation = client.call(Request::Conversation { id })?;
        if is_done(&row) {
            return Ok(row);
        }
        loop {
            match events.next_before(deadline)? {
                None => return Ok(row),
                Some(Event::Reset) => break,
                Some(Event::Conversations(rows)) if rows.iter().any(|new| new.id == row.id) => {
                    break;
                }
                Some(_) => {}
            }
        }
        id = row.id.to_string();
    }
}

/// A conversation's id, state and title on one line.
pub fn summary(row: &Conversation) -> String {
    let state = match (row.state, row.activity) {
        (State::Running, Some(Activity::Writing)) => style("writing").cyan(),
        (State::Running, Some(Activity::Preparing)) => style("preparing").cyan(),
        (State::Running, Some(Activity::Starting)) => style("starting").cyan(),
        (State::Running, Some(Activity::Compacting)) => style("compacting").cyan(),
        (State::Running, Some(Activity::Stopping)) => style("stopping").cyan(),
        (State::Running, None) => style("running").cyan(),
        (State::Blocked, _) => style("blocked").yellow(),
        (State::Input, _) => style("input").yellow(),
        (State::Error, _) => style("error").red(),
        (State::Unseen, _) => style("unseen").green(),
        (State::Idle, _) => style("idle").dim(),
        (State::Stopped, _) => style("stopped").dim(),
    };
    format!("{}  {state}  {}", short(row.id), clip(&cell(&row.title), 70))
}

fn used(Usage { input, output, cost, context, window }: &Usage) -> String {
    let cost = cost.map(|cost| format!(" · ${cost:.2}")).unwrap_or_default();
    let context = match (context, window) {
        (Some(context), Some(window)) => format!(" · context {context} of {window}"),
        (Some(context), None) => format!(" · context {context}"),
        (None, _) => String::new(),
    };
    format!("{input} tokens in, {output} out{cost}{context}")
}
