//! Where each request is served, which is also the list of what a controlling machine may ask.

use pan_model::api::Request;

/// Which machine serves a request that names none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route<'a> {
    /// This one, and only for its own user.
    Private,
    /// The owner of a conversation.
    Owner(&'a str),
    /// The owner if it can be controlled, and otherwise this one, from its copy.
    Freshest(&'a str),
    /// This one. It is about a folder, or the one where conversations without a project run.
    Folder(Option<&'a str>),
    /// This one. It brings a conversation here, maybe into a folder.
    Arrival(&'a str, Option<&'a str>),
    /// This one. It tells what the machine has.
    Inventory,
    /// The one that has a terminal.
    Terminal(u32),
}

impl<'a> Route<'a> {
    pub fn of(request: &'a Request) -> Self {
        match request {
            Request::Send { id, .. }
            | Request::EditQueued { id, .. }
            | Request::Unqueue { id, .. }
            | Request::Release { id, .. }
            | Request::StartHandoff { id }
            | Request::Stop { id }
            | Request::Close { id }
            | Request::Restart { id }
            | Request::Set { id, .. }
            | Request::Answer { id, .. }
            | Request::Shell { id, .. }
            | Request::CancelShell { id }
            | Request::Run { id, .. }
            | Request::Defer { id, .. }
            | Request::ChangeResume { id, .. }
            | Request::AgentTerminal { id }
            | Request::LogTerminal { id }
            | Request::ShellTerminal { id: Some(id), .. }
            | Request::Revert { id, .. }
            | Request::Commit { id, .. }
            | Request::Push { id, .. } => Self::Owner(id),

            Request::Live { id }
            | Request::Save { id }
            | Request::Diff { id, .. }
            | Request::Patch { id, .. }
            | Request::Refs { id, .. }
            | Request::Outgoing { id }
            | Request::CreatePull { id, .. }
            | Request::Whereabouts { id }
            | Request::SwitchBack { id, .. }
            | Request::Mentions { id: Some(id), .. } => Self::Freshest(id),

            Request::New { beginning } => Self::Folder(beginning.cwd.as_deref()),
            Request::Targets { cwd } | Request::OpenPulls { cwd } => Self::Folder(Some(cwd)),
            Request::Offer { cwd, .. }
            | Request::Defaults { cwd, .. }
            | Request::ShellTerminal { id: None, cwd, .. }
            | Request::Mentions { id: None, cwd, .. }
            | Request::Issues { id: None, cwd, .. } => Self::Folder(cwd.as_deref()),

            Request::PlanContinue { id, options } | Request::Continue { id, options } => {
                Self::Arrival(id, options.cwd.as_deref())
            }
            Request::TakeOver { id, arrival } => Self::Arrival(id, arrival.options.cwd.as_deref()),

            Request::Instances {} | Request::Projects {} | Request::Folders { .. } => {
                Self::Inventory
            }
            Request::CloseTerminal { terminal } => Self::Terminal(*terminal),

            // A new request belongs here unless another machine needs it.
            Request::Issues { id: Some(_), .. }
            | Request::Status { .. }
            | Request::SignInLink { .. }
            | Request::Down { .. }
            | Request::List { .. }
            | Request::Conversation { .. }
            | Request::Timeline { .. }
            | Request::Item { .. }
            | Request::Image { .. }
            | Request::Versions { .. }
            | Request::Search { .. }
            | Request::Rename { .. }
            | Request::Bookmark { .. }
            | Request::Bookmarks { .. }
            | Request::Restore { .. }
            | Request::Exclude { .. }
            | Request::Carry { .. }
            | Request::Invite { .. }
            | Request::Join { .. }
            | Request::AddSshHost { .. }
            | Request::NewIdentity { .. }
            | Request::Sync { .. }
            | Request::Check { .. }
            | Request::SetUpStore { .. }
            | Request::RemoveStore { .. }
            | Request::MakePhrase { .. }
            | Request::ExportKey { .. }
            | Request::Recover { .. }
            | Request::Former { .. }
            | Request::RemoveMachine { .. }
            | Request::Adopt { .. }
            | Request::RotateKey { .. }
            | Request::RenameMachine { .. }
            | Request::Hosts { .. }
            | Request::Doctor { .. }
            | Request::Branch { .. }
            | Request::Tree { .. }
            | Request::BranchWith { .. }
            | Request::GoTo { .. }
            | Request::Asides { .. }
            | Request::Attachment { .. }
            | Request::Inside { .. }
            | Request::Hook { .. }
            | Request::Hooks { .. }
            | Request::Skill { .. }
            | Request::Summary { .. }
            | Request::Summarise { .. }
            | Request::Summarising { .. }
            | Request::Turns { .. }
            | Request::Reopened { .. }
            | Request::Terminals { .. }
            | Request::Handoff { .. }
            | Request::Successor { .. }
            | Request::Inbox { .. }
            | Request::File { .. }
            | Request::Forget { .. }
            | Request::ForgetProject { .. }
            | Request::Forgotten { .. }
            | Request::Gc { .. }
            | Request::DiskUse { .. }
            | Request::PlanLeave { .. }
            | Request::Leave { .. }
            | Request::Export { .. }
            | Request::Preferences { .. }
            | Request::Prefer { .. }
            | Request::Rules { .. }
            | Request::LinkPull { .. }
            | Request::UnlinkPull { .. }
            | Request::RefreshPulls { .. }
            | Request::AddProject { .. }
            | Request::CloneProject { .. }
            | Request::RemoveProject { .. }
            | Request::SetUp { .. }
            | Request::Worktrees { .. }
            | Request::RemoveWorktree { .. }
            | Request::AllowRemote { .. }
            | Request::Move { .. }
            | Request::Proxy { .. }
            | Request::SetProxy { .. } => Self::Private,
        }
    }
}

/// The conversation and version in the target of a plan, or in a plain id.
pub fn without_claim(target: &str) -> &str {
    target.rsplit_once('~').filter(|(id, _)| id.contains('@')).map_or(target, |(id, _)| id)
}
