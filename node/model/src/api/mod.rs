//! The node's one interface, spoken as JSON by the CLI and the dashboard.
//!
//! A [`Request`] is answered by the [`Reply`] of the same name, or by `failed`.

mod agents;
mod branching;
mod continuing;
mod conversations;
mod handoff;
mod keeping;
mod machines;
mod members;
mod organising;
mod pulls;
mod remote;
mod reviewing;
mod stores;
mod summaries;
mod supervising;
mod terminals;
mod unattended;
mod worktrees;

pub use agents::*;
pub use branching::*;
pub use continuing::*;
pub use conversations::*;
pub use handoff::*;
pub use keeping::*;
pub use machines::*;
pub use members::*;
pub use organising::*;
pub use pulls::*;
pub use remote::*;
pub use reviewing::*;
use serde::{Deserialize, Serialize};
pub use stores::*;
pub use summaries::*;
pub use supervising::*;
pub use terminals::*;
use ts_rs::TS;
pub use unattended::*;
pub use worktrees::*;

use crate::{ConversationId, Harness, Item, ItemId};

macro_rules! requests {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty),* $(,)? } -> $reply:ty;)*) => {
        /// Something asked of the node. An `id` is anything that names one conversation, and may end in `@VERSION`.
        /// One that drives a conversation goes to its owner; any other goes to the machine named by a field `on_machine`.
        #[derive(Clone, Debug, Serialize, Deserialize, TS)]
        #[serde(tag = "type", rename_all = "snake_case")]
        pub enum Request {
            $($(#[$doc])* $name { $($(#[$field_doc])* $field: $type),* },)*
        }

        /// The answer to the request of the same name.
        #[derive(Clone, Debug, Serialize, TS)]
        #[serde(tag = "type", content = "value", rename_all = "snake_case")]
        #[allow(clippy::large_enum_variant, reason = "a reply is serialised as soon as it is made")]
        pub enum Reply {
            $($name($reply),)*
            Failed(Failure),
        }
    };
}

requests! {
    /// This machine, its peers and its progress.
    Status {} -> Status;
    /// A link that signs one browser in, once and within a minute, and so may be shown in a command line.
    SignInLink {} -> String;
    /// Saves, sends what it can, and stops the node.
    Down {} -> ();
    /// Conversations, newest first.
    List { filter: Filter } -> Listing;
    /// One conversation.
    Conversation { id: String } -> Conversation;
    /// A page of a conversation's timeline, or of one of its subagents'.
    Timeline { id: String, subagent: Option<String>, window: Window, limit: u32, whole: bool } -> Page;
    /// One item, uncut.
    Item { id: String, item: ItemId } -> Item;
    /// One of an item's images, as a `data:` URL.
    Image { id: String, item: ItemId, index: u32 } -> String;
    /// The ends of a conversation's turns, oldest first.
    Versions { id: String } -> Vec<Version>;
    /// The items that hold every word, newest conversation first.
    Search { words: String, limit: u32, #[serde(default)] filter: SearchFilter } -> Vec<Hit>;
    /// Sets a title; a blank one brings back the default.
    Rename { id: String, title: String } -> Conversation;
    /// Adds, relabels or removes a bookmark.
    Bookmark { id: String, item: ItemId, label: Option<String>, remove: bool } -> Vec<Bookmark>;
    /// A conversation's bookmarks, in timeline order.
    Bookmarks { id: String } -> Vec<Bookmark>;
    /// Writes the agent's files into an absolute folder, and claims nothing.
    Restore { id: String, to: String } -> Restored;
    /// Saves one conversation and its code now. Any member may ask for it.
    Save { id: String } -> Saved;
    /// What `continue` would do, with nothing changed.
    PlanContinue { id: String, options: ContinueOptions } -> ContinuePlan;
    /// Continue here; `id` is the plan's `target`.
    Continue { id: String, options: ContinueOptions } -> Continued;
    /// Every project, the most recently active first.
    Projects {} -> Vec<ProjectRow>;
    /// Keeps something on this machine only, or shares it again.
    Exclude { what: Exclusion, excluded: bool } -> Excluded;
    /// Changes which ignored files travel with the project in an absolute folder, and gives the list.
    Carry { folder: String, add: Vec<String>, remove: Vec<String> } -> Vec<String>;
    /// Makes a one-use code with which another machine joins, or with `keeper` a keeper.
    Invite { keeper: Option<bool> } -> Invitation;
    /// Joins the machine that showed `code`, found by mDNS or at or through `peer`. With `keeper`, only a keeper.
    Join { code: String, peer: Option<String>, keeper: Option<bool> } -> Peer;
    /// Joins through the open `tunnel` of an `ssh` to `host`, whose node may also answer at `places`.
    AddSshHost { host: String, tunnel: u32, code: String, places: Vec<String>, keeper: bool } -> AddedHost;
    /// Gives a copied home keys and a name of its own, as a member beside the original, and stops the node.
    NewIdentity { name: String } -> ();
    /// Saves everything now, and returns once each reachable peer and this machine have each other's data.
    Sync {} -> Status;
    /// Verifies every entry and object, and repairs from peers what it can.
    Check {} -> Checked;
    /// Starts using a folder or a bucket as a store, making it one if it is empty.
    SetUpStore { access: StoreAccess, name: Option<String> } -> StoreStatus;
    /// Stops using a store, and leaves its files.
    RemoveStore { name: String } -> StoreStatus;
    /// Makes a recovery phrase and gives it, once; null if there is one and it is not to be replaced.
    MakePhrase { replace: bool } -> Option<Secret>;
    /// The key of every epoch, as age identities.
    ExportKey {} -> Vec<Secret>;
    /// Has a phrase admit this machine through a store or a member's `HOST:PORT`, and takes all that is there.
    Recover { from: StoreAccess, phrase: Secret } -> Status;
    /// The machines that were removed, or that removed each other.
    Former {} -> Vec<Former>;
    /// Puts a machine out, by its name or the start of its id, and seals to a new key from now on.
    RemoveMachine { machine: String } -> Removal;
    /// Accepts what a removed machine wrote that was set aside, and counts the entries.
    Adopt { machine: String } -> u32;
    /// Seals to a new key from now on, and gives the names of the members that have not heard yet.
    RotateKey {} -> Vec<String>;
    /// Names a member, by default this machine.
    RenameMachine { machine: Option<String>, name: String } -> Status;
    /// Changes the addresses and hosts at which this machine looks for members, and gives them.
    Hosts { add: Option<String>, remove: Option<String> } -> Vec<String>;
    /// Checks this machine's setup and its reach.
    Doctor {} -> Vec<Finding>;

    /// Makes a child of a conversation's own history, and leaves the conversation as it is.
    Branch { id: String, branching: Branching } -> Branched;
    /// The prompts and ends of turns on all of a conversation's branches.
    Tree { id: String } -> Vec<Point>;
    /// The end of a branch that shows an item, the active one first; null if none does.
    BranchWith { id: String, item: ItemId } -> Option<crate::Mark>;
    /// Has a conversation go on here from before a prompt, or after another item, of any of its branches.
    GoTo { id: String, item: ItemId, cwd: Option<String>, code: Option<bool> } -> Branched;

    /// The agents on this machine, the built-in ones first.
    Instances {} -> Vec<Instance>;
    /// What an instance offers in a folder. The agent is started to ask it if `fresh`, or if it has not run for a day.
    Offer { agent: String, cwd: Option<String>, #[serde(default)] #[ts(optional)] fresh: Option<bool> } -> Offer;
    /// What a new conversation in a folder would use: the project's last choices, then the defaults.
    Defaults { cwd: Option<String>, agent: Option<String> } -> Setup;
    /// Begins a supervised conversation, and returns while its agent starts.
    New { beginning: Beginning } -> Conversation;
    /// What a conversation's timeline does not hold; `live` and `text` events keep it current.
    Live { id: String } -> Live;
    /// Says something to a conversation of this machine's, starting its agent if need be. `/compact` compacts it.
    Send { id: String, message: Message, steer: bool } -> Sent;
    /// Changes the text of a queued message.
    EditQueued { id: String, key: u32, text: String } -> ();
    /// Takes back one queued message, or all of them.
    Unqueue { id: String, key: Option<u32> } -> Vec<Message>;
    /// Lets one held message go, or all of them.
    Release { id: String, key: Option<u32> } -> ();
    /// Ends the turn and holds the queue, and returns once the agent has stopped.
    Stop { id: String } -> Conversation;
    /// Ends the agent's process and the conversation's terminals.
    Close { id: String } -> Conversation;
    /// Ends the agent's process if there is one, and starts another.
    Restart { id: String } -> Conversation;
    /// Changes what the next turn will use.
    Set { id: String, agent: Option<String>, tuning: Option<Tuning>, context: Option<ContextChange> } -> Setup;
    /// Answers a card, by default the oldest. Only the first answer counts.
    Answer { id: String, card: Option<u32>, answer: Answer } -> ();
    /// Runs a command in a conversation's folder; if `shared`, the agent is told with the next message.
    Shell { id: String, command: String, shared: bool } -> Aside;
    /// Ends the commands that `shell` is running for a conversation.
    CancelShell { id: String } -> ();
    /// What pan put on a conversation's timeline, oldest first.
    Asides { id: String } -> Vec<Aside>;
    /// One of a conversation's attachments, as a `data:` URL.
    Attachment { id: String, name: String } -> String;
    /// The conversation that a command runs inside, from the sessions that its environment names, the nearest first.
    Inside { sessions: Vec<(Harness, String)> } -> Conversation;
    /// Passes on what an agent's hook was told. `terminal` is the terminal of pan's that it runs in.
    Hook { harness: Harness, payload: String, terminal: Option<u32> } -> ();
    /// Installs pan's hooks in every agent's settings, or removes them, and says what it did in a sentence each.
    Hooks { installed: bool } -> Vec<String>;
    /// The same for the skill that teaches agents to use pan.
    Skill { installed: bool } -> Vec<String>;

    /// A conversation's summaries. It never waits for a model.
    Summary { id: String } -> Summary;
    /// Has a model summarise a conversation now, and stores that.
    Summarise { id: String } -> Summary;
    /// This machine's settings for written summaries, after the change if there is one.
    Summarising { change: Option<SummarySettings> } -> Summarising;

    /// A conversation's turns, oldest first; none if it works in no repository. `asides` events tell of changes.
    Turns { id: String } -> Vec<Turn>;
    /// The files that differ, without their lines.
    Diff { id: String, of: Comparison } -> Diff;
    /// The changed lines of one of a diff's files, with `context` lines around them.
    Patch { id: String, file: ChangedFile, context: u32 } -> Patch;
    /// The branches, tags and latest commits of a conversation's repository, or of the one in `folder`.
    Refs { id: String, folder: Option<String> } -> Vec<GitRef>;
    /// Saves the files and puts them back as they were before a turn, or undoes that.
    Revert { id: String, turn: u32, undo: bool, dry_run: bool } -> Reverted;
    /// What each of a conversation's repositories has to commit and to push.
    Outgoing { id: String } -> Vec<Outgoing>;
    /// Commits all changes, or only those that are `staged`, and says so in a sentence.
    Commit { id: String, folder: Option<String>, message: String, staged: bool } -> String;
    /// Pushes the branch, and says so in a sentence.
    Push { id: String, folder: Option<String> } -> String;

    /// Starts, pauses, resumes or ends a conversation's run mode.
    Run { id: String, change: RunChange } -> Option<Run>;
    /// Has a prompt sent at a time, or without one when the conversation is next opened.
    Defer { id: String, #[ts(type = "string | null")] at: Option<jiff::Timestamp>, prompt: String } -> Resume;
    /// Fires, cancels or sets anew a deferred resume, and gives those that are left.
    ChangeResume { id: String, key: String, change: ResumeChange } -> Vec<Resume>;
    /// Says that the user has opened a conversation, which fires the resumes that wait for that.
    Reopened { id: String } -> ();

    /// Every open terminal.
    Terminals {} -> Vec<Terminal>;
    /// The agent's own CLI on a conversation, opened if need be; the failure says why it is not available.
    AgentTerminal { id: String } -> Terminal;
    /// A conversation's runtime log.
    LogTerminal { id: String } -> Terminal;
    /// Opens a shell in a conversation's folder, else in `cwd`, else where conversations without a project run, and types a command.
    ShellTerminal { id: Option<String>, cwd: Option<String>, command: Option<String> } -> Terminal;
    /// Ends one terminal. A conversation that was handed over to it is handed back.
    CloseTerminal { terminal: u32 } -> ();

    /// Begins a conversation with a handoff document or a summary of this one, and returns while that is written.
    Handoff { id: String, options: HandoffOptions } -> Successor;
    /// How a conversation that began so stands.
    Successor { id: String } -> Successor;
    /// Sends its held kickoff; only the first time.
    StartHandoff { id: String } -> Successor;

    /// The Inbox with its folds, the most urgent first.
    Inbox {} -> Vec<Conversation>;
    /// Changes where a conversation stands.
    File { id: String, filing: Filing } -> Conversation;
    /// Forgets a conversation on every machine; `undo` takes its id and brings it back.
    Forget { id: String, undo: bool } -> ConversationId;
    /// Forgets every conversation of a project, named by its key, name, remote or absolute folder.
    ForgetProject { project: String, undo: bool } -> ProjectForgotten;
    /// Every forgotten conversation, and who has erased it.
    Forgotten {} -> Vec<Forgotten>;
    /// Erases here, and in this machine's stores, what is due; with `now`, all that is forgotten.
    Gc { now: bool } -> Vec<Forgotten>;
    /// What pan takes of this machine's disk, by project.
    DiskUse {} -> DiskUse;
    /// Saves and sends what it can, and says what is then still only here.
    PlanLeave {} -> LeavePlan;
    /// Parts from every other machine and store, keeping what is here.
    Leave {} -> Left;
    /// A whole conversation as Markdown.
    Export { id: String } -> String;
    /// The settings that every machine shares.
    Preferences {} -> Preferences;
    /// Changes one of them.
    Prefer { preference: Preference } -> Preferences;
    /// The global rules, or those of a project by its key, name, remote or absolute folder.
    Rules { project: Option<String> } -> String;
    /// What a message to a conversation, or to a new one in `cwd`, could mean by `@` and some text; the best first.
    Mentions { id: Option<String>, cwd: Option<String>, agent: Option<String>, query: String } -> Vec<Mention>;
    /// The folders that complete a typed path.
    Folders { typed: String } -> Vec<String>;

    /// Links a pull request by its URL, `#42` or `owner/repo#42`; its state follows within seconds.
    LinkPull { id: String, pull: String, source: LinkSource } -> PullLink;
    /// Takes a link away, on every machine and against detection.
    UnlinkPull { id: String, pull: String } -> PullLink;
    /// Asks the forge now about a conversation's branch and links.
    RefreshPulls { id: String } -> Conversation;
    /// The open pull requests of the repository that holds a folder, the most recently changed first.
    OpenPulls { cwd: String } -> Vec<Pull>;
    /// Opens a pull request from a conversation's pushed branch, and links it as `created`.
    CreatePull { id: String, title: String, body: String, draft: bool, base: Option<String> } -> PullLink;
    /// The issues that a conversation, or a new one in `cwd`, could mean by an id or by words of a title.
    Issues { id: Option<String>, cwd: Option<String>, query: String } -> Issues;

    /// Lists the project in a folder, before any conversation has run there.
    AddProject { folder: String } -> ProjectRow;
    /// Clones a repository and adds it; by default into a new folder in `~/Projects`.
    CloneProject { url: String, into: Option<String> } -> ProjectRow;
    /// Takes back adding a project, named by its key, name, remote or absolute folder.
    RemoveProject { project: String } -> crate::Project;
    /// The branches and worktrees of the repository that holds a folder; null if none does.
    Targets { cwd: String } -> Option<Targets>;
    /// A conversation's checkout, if it has exactly one.
    Whereabouts { id: String } -> Option<Whereabouts>;
    /// Undoes the checkout or reset that moved a conversation's worktree, or with `stay` accepts it.
    SwitchBack { id: String, stay: bool } -> Option<Whereabouts>;
    /// Sets a conversation's worktree up for an agent that the user starts, and gives what must be asked first.
    SetUp { id: String, verdict: Option<Verdict> } -> Option<Consent>;
    /// pan's own worktrees.
    Worktrees {} -> Vec<Worktree>;
    /// Removes one unless that loses something. `ignored` are those of its ignored files that the user gives up.
    RemoveWorktree { folder: String, ignored: Vec<String> } -> Worktree;

    /// Lets a machine control this one, or every machine if none is named; or takes that back.
    AllowRemote { machine: Option<String>, allowed: bool } -> Status;
    /// Has a machine continue a conversation and set it working. A running turn is ended only if `stop`.
    Move { id: String, to: String, arrival: Arrival, stop: bool } -> Moved;
    /// Continues a conversation here and sets it working: the receiving end of `move`.
    TakeOver { id: String, arrival: Arrival } -> Moved;
    /// The HTTPS proxy that the dashboard is also served behind.
    Proxy {} -> Option<Proxy>;
    /// Names that proxy's host, or with null none.
    SetProxy { host: Option<String> } -> Option<Proxy>;
}

/// Something that changed, sent to every listening client.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "type", content = "value", rename_all = "snake_case")]
pub enum Event {
    /// These are new, or their row, timeline or bookmarks changed.
    Conversations(Vec<Conversation>),
    /// A timeline grew by these whole items. It only saves asking for them: `conversations` always follows.
    Items {
        conversation: ConversationId,
        after: ItemId,
        items: Vec<Item>,
    },
    /// Anything but the end of a draft changed.
    Live(Box<Live>),
    /// A draft's text grew. A client whose [`Live`] is not at the revision before this one asks for it again.
    Text {
        conversation: ConversationId,
        revision: u64,
        draft: u32,
        text: String,
    },
    /// A conversation has a new aside, checkpoint of a turn or revert.
    Asides(ConversationId),
    /// A project was added or removed by hand.
    Projects,
    /// Something was forgotten, brought back or erased, here or elsewhere.
    Keeping,
    Terminals(Vec<Terminal>),
    Preferences(Box<Preferences>),
    Status(Box<Status>),
    /// Events were missed or conversations went away: load everything again.
    Reset,
}

/// Why a request was refused.
#[derive(Clone, Debug, Serialize, Deserialize, TS, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    /// What happened, in one or more sentences.
    pub message: String,
    /// What to do next.
    pub hint: Option<String>,
}

/// The failures that a client treats differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// No conversation matches.
    NotFound,
    Other,
}

impl Failure {
    /// The answer to a request of more than [`MAX_REQUEST`] bytes.
    pub fn too_large() -> Self {
        Self::new(format!("The request is larger than {} MiB.", MAX_REQUEST >> 20))
            .hint("Send less at a time, or name a large file by its path.")
    }

    /// A failure with no hint.
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: FailureKind::Other, message: message.into(), hint: None }
    }

    /// Adds what to do next.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}
