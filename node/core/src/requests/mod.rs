//! The one handler, whichever way a request came in.

mod catalog;
mod check;
mod export;
mod find;
mod inside;
mod mesh;
mod reading;

use std::sync::{Arc, OnceLock, Weak};

use pan_model::api::{Failure, Reply, Request};
use tokio::sync::broadcast;

pub use self::catalog::one_line;
pub use self::check::tell_of_rebuild;
pub use self::find::Named;
pub use self::mesh::wind_down;
pub use self::reading::no_item;
use crate::error::Result;
use crate::node::Node;
use crate::sharing::{Audience, Reader, screen_reply};
use crate::upkeep::Chore;

/// Who is asking.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    User,
    Peer,
    Sandbox,
}

/// What comes with a request from the command line.
#[derive(serde::Deserialize)]
struct Envelope {
    reader: Option<Reader>,
    on_machine: Option<String>,
}

impl pan_web::Handler for Node {
    async fn call(self: Arc<Self>, request: Vec<u8>) -> Vec<u8> {
        answer(self, Caller::User, request).await
    }

    fn events(&self) -> broadcast::Receiver<Arc<str>> {
        self.news.events.subscribe()
    }

    fn view(self: Arc<Self>, terminal: u32) -> Option<pan_web::View> {
        self.view_terminal(terminal).ok()
    }
}

/// Answers other machines, once there is a node.
pub fn peer_answer(node: Arc<OnceLock<Weak<Node>>>) -> pan_sync::Answer {
    Arc::new(move |_, request| {
        let node = node.get().and_then(Weak::upgrade);
        Box::pin(async move {
            match node {
                Some(node) => answer(node, Caller::Peer, request).await,
                None => {
                    json(&Reply::Failed(Failure::new("That machine's node is starting."))).into()
                }
            }
        })
    })
}

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("the node's types are plain data with text keys")
}

pub async fn answer(node: Arc<Node>, caller: Caller, request: Vec<u8>) -> Vec<u8> {
    let work = move || {
        let reply = node.serve(caller, &request);
        node.schedule(Chore::Shrink);
        reply
            .inspect_err(|error| node.indexer.notice(error))
            .unwrap_or_else(|error| json(&Reply::Failed(error.into())))
    };
    let crashed = |_| {
        json(&Reply::Failed(
            Failure::new("The node failed on this request.").hint("Its log has the details."),
        ))
    };
    tokio::task::spawn_blocking(work).await.unwrap_or_else(crashed).into()
}

impl Node {
    fn serve(&self, caller: Caller, bytes: &[u8]) -> Result<String> {
        let invalid = |error| Failure::new(format!("The request is not valid: {error}."));
        let request = serde_json::from_slice(bytes).map_err(invalid)?;
        let Envelope { reader, on_machine } = serde_json::from_slice(bytes).map_err(invalid)?;
        if caller == Caller::Peer && !matches!(request, Request::Save { .. }) {
            return Err(Failure::new(
                "Another machine may only ask for a conversation to be saved.",
            )
            .into());
        }
        if caller == Caller::Sandbox && !crate::sandbox::allows(&request) {
            return Err(crate::sandbox::refusal().into());
        }
        if self.is_keeper() {
            crate::keeper::allows(&request)?;
        }
        self.wait_for_pending();
        let audience = self.audience(reader.clone())?;
        let request = self.screen_request(request, audience)?;
        // Nobody approves an agent's resume, so it must not reach an owner as the user's.
        let is_unapproved = reader.is_some() && matches!(request, Request::Defer { .. });
        if caller == Caller::User
            && !is_unapproved
            && let Some(reply) = self.forward(&request, on_machine.as_deref())?
        {
            return Ok(reply);
        }
        Ok(json(&screen_reply(self.dispatch(caller, reader, audience, request)?, audience)))
    }

    pub fn dispatch(
        &self,
        caller: Caller,
        reader: Option<Reader>,
        audience: Audience,
        request: Request,
    ) -> Result<Reply> {
        Ok(match request {
            Request::Status {} => Reply::Status(self.status()?),
            Request::SignInLink {} => Reply::SignInLink(self.sign_in_link()?),
            Request::Down {} => {
                self.stop.notify_one();
                Reply::Down(())
            }
            Request::List { filter } => Reply::List(self.list(filter, audience)?),
            Request::Conversation { id } => {
                Reply::Conversation(self.describe(self.find(&id)?.row)?)
            }
            Request::Timeline { id, subagent, window, limit, whole } => Reply::Timeline(
                self.timeline(self.find(&id)?, subagent.as_deref(), window, limit, whole)?,
            ),
            Request::Item { id, item } => Reply::Item(self.item(&self.find(&id)?.row, item)?),
            Request::Image { id, item, index } => {
                Reply::Image(self.image(&self.find(&id)?.row, item, index)?)
            }
            Request::Versions { id } => Reply::Versions(self.versions(&self.find(&id)?)?),
            Request::Search { words, limit, filter } => {
                Reply::Search(self.search(&words, limit, filter, audience)?)
            }
            Request::Rename { id, title } => {
                Reply::Rename(self.rename(&self.find(&id)?.row, &title)?)
            }
            Request::Bookmark { id, item, label, remove } => {
                Reply::Bookmark(self.bookmark(&self.find(&id)?.row, item, label, remove)?)
            }
            Request::Bookmarks { id } => Reply::Bookmarks(self.bookmarks(&self.find(&id)?.row)?),
            Request::Restore { id, to } => {
                let named = self.find(&id)?;
                let restored = self.export(&named, to.as_ref())?;
                self.remember_restored(named.row.scope, &restored.files)?;
                Reply::Restore(restored)
            }
            Request::Save { id } => Reply::Save(self.save(&id, caller == Caller::Peer)?),
            Request::PlanContinue { id, options } => {
                Reply::PlanContinue(self.plan_continue(&id, &options)?)
            }
            Request::Continue { id, options } => {
                Reply::Continue(self.continue_here(&id, &options)?)
            }
            Request::Branch { id, branching } => {
                Reply::Branch(self.branch(&self.find(&id)?, branching)?)
            }
            Request::Tree { id } => Reply::Tree(self.tree(&self.find_whole(&id)?)?),
            Request::BranchWith { id, item } => {
                let row = self.find_whole(&id)?;
                Reply::BranchWith(self.index.read(|view| view.branch_with(&row, item))?)
            }
            Request::GoTo { id, item, cwd, code } => {
                Reply::GoTo(self.go_to(&self.find_whole(&id)?, item, cwd.as_deref(), code)?)
            }
            Request::Projects {} => Reply::Projects(self.projects()?),
            Request::Exclude { what, excluded } => Reply::Exclude(self.exclude(what, excluded)?),
            Request::Carry { folder, add, remove } => {
                Reply::Carry(self.carry(folder.as_ref(), add, &remove)?)
            }
            Request::Invite { keeper } => Reply::Invite(self.invite(keeper == Some(true))),
            Request::Join { code, peer, keeper } => {
                Reply::Join(self.join(&code, peer.as_deref(), keeper == Some(true))?)
            }
            Request::AddSshHost { host, tunnel, code, places, keeper } => {
                let login = pan_sync::Login { host: &host, tunnel, places: &places };
                Reply::AddSshHost(self.add_ssh_host(&code, login, keeper)?)
            }
            Request::NewIdentity { name } => Reply::NewIdentity(self.new_identity(name)?),
            Request::Sync {} => Reply::Sync(self.sync()?),
            Request::Check {} => Reply::Check(self.check(audience)?),
            Request::SetUpStore { access, name } => {
                Reply::SetUpStore(self.set_up_store(access, name.as_deref())?)
            }
            Request::RemoveStore { name } => Reply::RemoveStore(self.remove_store(&name)?),
            Request::ExportKey {} => Reply::ExportKey(self.export_key()),
            Request::MakePhrase { replace } => Reply::MakePhrase(self.make_phrase(replace)?),
            Request::Recover { from, phrase } => Reply::Recover(self.recover_vault(from, phrase)?),
            Request::Former {} => Reply::Former(self.former()?),
            Request::RemoveMachine { machine } => {
                Reply::RemoveMachine(self.remove_machine(&machine)?)
            }
            Request::Adopt { machine } => Reply::Adopt(self.adopt_from(&machine)?),
            Request::RotateKey {} => Reply::RotateKey(self.rotate_key()?),
            Request::RenameMachine { machine, name } => {
                Reply::RenameMachine(self.rename_machine(machine.as_deref(), &name)?)
            }
            Request::Hosts { add, remove } => {
                Reply::Hosts(self.change_hosts(add.as_deref(), remove.as_deref())?)
            }
            Request::Doctor {} => Reply::Doctor(self.doctor()?),
            Request::Asides { id } => Reply::Asides(self.asides(&self.find(&id)?.row)?),
            Request::Attachment { id, name } => {
                Reply::Attachment(self.attachment(&self.find(&id)?.row, &name)?)
            }
            Request::Handoff { id, options } => {
                let is_sandboxed = caller == Caller::Sandbox;
                Reply::Handoff(self.begin_successor(&self.find(&id)?, options, is_sandboxed)?)
            }
            Request::Successor { id } => Reply::Successor(self.successor(&self.find(&id)?.row)?),
            Request::StartHandoff { id } => {
                Reply::StartHandoff(self.start_handoff(&self.find_whole(&id)?)?)
            }
            Request::Inbox {} => Reply::Inbox(self.inbox()?),
            Request::File { id, filing } => Reply::File(self.file(&self.find(&id)?.row, filing)?),
            Request::Export { id } => Reply::Export(self.markdown(&self.find(&id)?)?),
            Request::Forget { id, undo: true } => Reply::Forget(self.undelete(&id, audience)?),
            Request::Forget { id, undo: false } => {
                Reply::Forget(self.delete(&self.find_whole(&id)?)?)
            }
            Request::ForgetProject { project, undo } => {
                Reply::ForgetProject(self.delete_project(&project, undo, audience)?)
            }
            Request::Forgotten {} => Reply::Forgotten(self.forgotten(audience)?),
            Request::Gc { now } => Reply::Gc(self.collect_garbage(now, audience)?),
            Request::DiskUse {} => Reply::DiskUse(self.disk_use(audience)?),
            Request::PlanLeave {} => Reply::PlanLeave(self.plan_leave(audience)?),
            Request::Leave {} => Reply::Leave(self.leave()?),
            Request::Mentions { id, cwd, agent, query } => {
                let row = id.map(|id| self.find(&id)).transpose()?.map(|named| named.row);
                Reply::Mentions(self.mentions(
                    row.as_ref(),
                    cwd.as_deref(),
                    agent.as_deref(),
                    &query,
                )?)
            }
            Request::AddProject { folder } => Reply::AddProject(self.add_project(&folder)?),
            Request::CloneProject { url, into } => {
                Reply::CloneProject(self.clone_project(&url, into.as_deref())?)
            }
            Request::RemoveProject { project } => {
                Reply::RemoveProject(self.remove_project(&project)?)
            }
            Request::Targets { cwd } => Reply::Targets(self.targets(&cwd)?),
            Request::Whereabouts { id } => {
                Reply::Whereabouts(self.whereabouts(&self.find(&id)?.row)?)
            }
            Request::SwitchBack { id, stay } => {
                Reply::SwitchBack(self.switch_back(&self.find(&id)?.row, stay, audience)?)
            }
            Request::SetUp { id, verdict } => {
                Reply::SetUp(self.set_up(&self.find(&id)?.row, verdict)?)
            }
            Request::Worktrees {} => Reply::Worktrees(self.list_worktrees()?),
            Request::RemoveWorktree { folder, ignored } => {
                Reply::RemoveWorktree(self.remove_worktree(&folder, &ignored)?)
            }
            Request::LinkPull { id, pull, source } => {
                Reply::LinkPull(self.link_pull(&self.find(&id)?.row, &pull, source)?)
            }
            Request::UnlinkPull { id, pull } => {
                Reply::UnlinkPull(self.unlink_pull(&self.find(&id)?.row, &pull)?)
            }
            Request::RefreshPulls { id } => {
                Reply::RefreshPulls(self.refresh_pulls(&self.find(&id)?.row)?)
            }
            Request::OpenPulls { cwd } => Reply::OpenPulls(self.open_pulls(&cwd)?),
            Request::CreatePull { id, title, body, draft, base } => {
                let row = self.find(&id)?.row;
                Reply::CreatePull(self.create_pull(&row, &title, &body, draft, base.as_deref())?)
            }
            Request::Issues { id, cwd, query } => {
                let row = id.map(|id| self.find(&id)).transpose()?.map(|named| named.row);
                Reply::Issues(self.issues(row.as_ref(), cwd.as_deref(), &query)?)
            }
            Request::Folders { typed } => Reply::Folders(self.folders(&typed)),
            Request::Rules { project } => Reply::Rules(self.rules_of(project.as_deref())?),
            Request::Preferences {} => Reply::Preferences(self.preferences()?),
            Request::Prefer { preference } => Reply::Prefer(self.prefer(preference)?),
            Request::Inside { sessions } => Reply::Inside(self.inside(&sessions)?),
            Request::Turns { id } => Reply::Turns(self.turns(&self.find(&id)?.row)?),
            Request::Diff { id, of } => Reply::Diff(self.diff(&self.find(&id)?.row, of)?),
            Request::Patch { id, file, context } => {
                Reply::Patch(self.patch(&self.find(&id)?.row, file, context)?)
            }
            Request::Refs { id, folder } => {
                Reply::Refs(self.refs(&self.find(&id)?.row, folder.as_deref())?)
            }
            Request::Revert { id, turn, undo, dry_run } => {
                Reply::Revert(self.revert(&self.find(&id)?.row, turn, undo, dry_run, audience)?)
            }
            Request::Outgoing { id } => Reply::Outgoing(self.outgoing(&self.find(&id)?.row)?),
            Request::Commit { id, folder, message, staged } => Reply::Commit(self.commit(
                &self.find(&id)?.row,
                folder.as_deref(),
                &message,
                staged,
                audience,
            )?),
            Request::Push { id, folder } => {
                Reply::Push(self.push(&self.find(&id)?.row, folder.as_deref())?)
            }
            Request::AllowRemote { machine, allowed } => {
                Reply::AllowRemote(self.allow_remote(machine.as_deref(), allowed)?)
            }
            Request::Move { id, to, arrival, stop } => {
                Reply::Move(self.move_to(&self.find_whole(&id)?, &to, arrival, stop)?)
            }
            Request::TakeOver { id, arrival } => {
                Reply::TakeOver(self.take_over(&self.find_whole(&id)?, arrival)?)
            }
            Request::Proxy {} => Reply::Proxy(self.proxy()?),
            Request::SetProxy { host } => Reply::SetProxy(self.set_proxy(host.as_deref())?),
            Request::Terminals {} => Reply::Terminals(self.all_terminals()),
            Request::LogTerminal { id } => Reply::LogTerminal(self.log_terminal(&id)?),
            Request::ShellTerminal { id, cwd, command } => {
                Reply::ShellTerminal(self.shell_terminal(id, cwd, command)?)
            }
            Request::CloseTerminal { terminal } => {
                Reply::CloseTerminal(self.close_terminal(terminal)?)
            }
            Request::Instances {} => Reply::Instances(self.describe_instances()),
            Request::Offer { agent, cwd, fresh } => {
                Reply::Offer(self.offer(&agent, cwd.as_deref(), fresh == Some(true))?)
            }
            Request::Defaults { cwd, agent } => {
                Reply::Defaults(self.defaults(cwd.as_deref(), agent.as_deref())?)
            }
            Request::New { beginning } => Reply::New(self.begin(beginning)?),
            Request::Live { id } => Reply::Live(self.live(&self.find(&id)?.row)?),
            Request::Send { id, message, steer } => {
                Reply::Send(self.send(&self.find(&id)?.row, message, steer)?)
            }
            Request::EditQueued { id, key, text } => {
                Reply::EditQueued(self.edit_queued(&self.find(&id)?.row, key, text)?)
            }
            Request::Unqueue { id, key } => {
                Reply::Unqueue(self.unqueue(&self.find(&id)?.row, key)?)
            }
            Request::Release { id, key } => {
                Reply::Release(self.release(&self.find(&id)?.row, key)?)
            }
            Request::Stop { id } => Reply::Stop(self.stop_turn(&self.find(&id)?.row)?),
            Request::Close { id } => Reply::Close(self.close_unlocked(&self.find(&id)?.row)?),
            Request::Restart { id } => Reply::Restart(self.restart(&self.find(&id)?.row)?),
            Request::Set { id, agent, tuning, context } => {
                let (tuning, context) = (tuning.unwrap_or_default(), context.unwrap_or_default());
                Reply::Set(self.set(&self.find(&id)?.row, agent, tuning, context)?)
            }
            Request::Answer { id, card, answer } => {
                Reply::Answer(self.answer(&self.find(&id)?.row, card, answer)?)
            }
            Request::Shell { id, command, shared } => {
                Reply::Shell(self.shell(&self.find(&id)?.row, command, shared)?)
            }
            Request::CancelShell { id } => {
                Reply::CancelShell(self.cancel_shell(&self.find(&id)?.row)?)
            }
            Request::Run { id, change } => {
                Reply::Run(self.change_run(&self.find(&id)?.row, change)?)
            }
            Request::Defer { id, at, prompt } => {
                let (row, is_sandboxed) = (self.find(&id)?.row, caller == Caller::Sandbox);
                Reply::Defer(self.defer(&row, (at, &prompt), reader.as_ref(), is_sandboxed)?)
            }
            Request::ChangeResume { id, key, change } => {
                Reply::ChangeResume(self.change_resume(&self.find(&id)?.row, &key, change)?)
            }
            Request::Reopened { id } => Reply::Reopened(self.reopened(&self.find(&id)?.row)?),
            Request::Hook { harness, payload, terminal } => {
                Reply::Hook(self.hook(harness, &payload, terminal)?)
            }
            Request::Skill { installed } => Reply::Skill(self.set_skill(installed)?),
            Request::Summary { id } => Reply::Summary(self.summary(&self.find(&id)?)?),
            Request::Summarise { id } => Reply::Summarise(self.summarise(&self.find(&id)?)?),
            Request::Summarising { change } => Reply::Summarising(self.summarising(change)?),
            Request::Hooks { installed } => Reply::Hooks(self.set_hooks(installed)?),
            Request::AgentTerminal { id } => {
                Reply::AgentTerminal(self.agent_terminal(&self.find(&id)?.row)?)
            }
        })
    }
}
