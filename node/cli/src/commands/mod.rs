//! One module for each family of commands.

mod agents;
mod attach;
mod branching;
mod catalog;
mod config;
mod doctor;
mod drafts;
mod guard;
mod handoff;
mod keeping;
mod listing;
mod manual;
mod members;
mod node;
mod organising;
mod pairing;
mod projects;
mod pulls;
mod reader;
mod remote;
mod resume;
mod reviewing;
mod service;
mod show;
mod ssh;
mod stores;
mod summaries;
mod supervising;
mod unattended;
mod vault;
mod worktrees;

use std::path::Path;

use pan_core::Home;
use pan_model::api::Failure;

use crate::Result;
use crate::args::{Args, Command, Conv, Hooks, Up, Vault};
use crate::client::Client;

pub fn run(Args { command, json }: Args) -> Result {
    // A guard has its program's environment, and a packager's build has none: there may be no home.
    match command {
        Some(Command::Guard(guard)) => return guard::guard(guard),
        Some(Command::Completions { shell }) => return manual::completions(shell, json),
        Some(Command::Man { folder }) => return manual::pages(&folder),
        _ => {}
    }
    let home = Home::find();
    // A hook must not fail, even for want of a home.
    if let Some(Command::Hook { harness }) = command {
        agents::hook(home.ok(), harness);
        return Ok(());
    }
    let home = home?;
    let client = || Client::start(&home);
    match command.unwrap_or(Command::Up(Up::default())) {
        Command::Up(up) => node::up(&home, up, json),
        Command::Down { yes } => node::down(&home, yes, json),
        Command::Agents { name } => agents::agents(client()?, name, json),
        Command::Hooks(hooks) => agents::hooks(client()?, matches!(hooks, Hooks::Install), json),
        Command::Skill(command) => summaries::skill(client()?, command, json),
        Command::Summaries(args) => summaries::settings(client()?, args, json),
        Command::Conv(Conv::Summarise(command)) => summaries::summary(client()?, command, json),
        Command::Hook { .. }
        | Command::Guard(_)
        | Command::Completions { .. }
        | Command::Man { .. } => Ok(()),
        Command::Conv(Conv::Supervise(command)) => supervising::run(&home, command, json),
        Command::Conv(Conv::Unattended(command)) => unattended::run(client()?, command, json),
        Command::Conv(Conv::Attach(attach)) => attach::attach(client()?, attach, json),
        Command::Conv(Conv::Move(order)) => remote::moving::run(client()?, order, json),
        Command::Remote(command) => remote::run(client()?, command, json),
        Command::Conv(Conv::Current) => listing::current(client()?, json),
        Command::Project(command) => projects::run(client()?, command, json),
        Command::Worktree(command) => worktrees::run(client()?, command, json),
        Command::Conv(Conv::Checkout(command)) => worktrees::checkout(client()?, command, json),
        Command::Doctor => doctor::run(&home, json),
        Command::Config(command) => config::run(&home, command, json),
        Command::Service(command) => service::run(&home, command, json),
        Command::Vault(Vault::Members(command)) => members::run(client()?, command, json),
        Command::Status => node::status(client()?, json),
        Command::Search(search) => listing::search(client()?, search, json),
        Command::Inbox { all } => organising::inbox(client()?, all, json),
        Command::Handoff(command) => handoff::handoff(client()?, command, json),
        Command::Fork(fork) => handoff::fork(client()?, fork, json),
        Command::Rules(rules) => organising::rules(client()?, rules, json),
        Command::Vault(Vault::Forget(forget)) => keeping::forget(client()?, forget, json),
        Command::Vault(Vault::Gc { now }) => keeping::gc(client()?, now, json),
        Command::Vault(Vault::Status) => keeping::status(client()?, json),
        Command::Vault(Vault::Leave { wipe, yes }) => keeping::leave(&home, wipe, yes, json),
        Command::Conv(Conv::Pulls(command)) => pulls::run(client()?, command, json),
        Command::Conv(Conv::Branch(command)) => branching::run(client()?, command, json),
        Command::Conv(Conv::Review(command)) => reviewing::run(client()?, command, json),
        Command::Conv(Conv::Organise(command)) => organising::run(client()?, command, json),
        Command::Vault(Vault::Invite { keeper, yes, remote }) => {
            pairing::invite(client()?, keeper, yes, remote, json)
        }
        Command::Vault(Vault::Join { code, peer, keeper, yes, remote }) => {
            pairing::join(client()?, code.join(" "), peer, keeper, yes, remote, json)
        }
        Command::Vault(Vault::Add(add)) => ssh::add(client()?, add, json),
        Command::Tunnel(tunnel) => ssh::tunnel(&home, tunnel),
        Command::Vault(Vault::Stores(command)) => stores::run(client()?, command, json),
        Command::Vault(Vault::Sync) => vault::sync(client()?, json),
        Command::Vault(Vault::List(list)) | Command::Conv(Conv::List(list)) => {
            listing::list(client()?, list, json)
        }
        Command::Vault(Vault::Show(show)) | Command::Conv(Conv::Show(show)) => {
            show::show(client()?, show, json)
        }
        Command::Vault(Vault::Versions { id }) => listing::versions(client()?, id, json),
        Command::Vault(Vault::Resume(resume)) => resume::resume(client()?, resume, json),
        Command::Vault(Vault::Restore { id, to }) => vault::restore(client()?, id, &to, json),
        Command::Vault(Vault::NewIdentity { name }) => node::new_identity(client()?, name, json),
        Command::Vault(Vault::Check) => vault::check(client()?, json),
        Command::Vault(Vault::Carry { patterns, remove }) => {
            vault::carry(client()?, patterns, remove, json)
        }
        Command::Vault(Vault::Exclude(what)) => vault::exclude(client()?, what, true, json),
        Command::Vault(Vault::Include(what)) => vault::exclude(client()?, what, false, json),
        Command::Conv(Conv::Rename { id, title, undo: _ }) => {
            catalog::rename(client()?, id, title.join(" "), json)
        }
        Command::Conv(Conv::Bookmark { id, item, label, remove }) => {
            catalog::bookmark(client()?, id, item, &label, remove, json)
        }
        Command::Conv(Conv::Bookmarks { id }) => catalog::bookmarks(client()?, id, json),
    }
}

/// A path as the node, which runs elsewhere, must be given it.
fn absolute(path: &Path) -> Result<String> {
    let absolute = std::path::absolute(path)
        .map_err(|error| Failure::new(format!("Cannot resolve {path:?}: {error}.")))?;
    absolute
        .into_os_string()
        .into_string()
        .map_err(|path| Failure::new(format!("The path {path:?} is not valid Unicode.")))
}
