// Generated from node/model: UPDATE_TYPES=1 cargo test -p pan-model

/**
 * What an agent can do under supervision.
 */
export type Abilities = { 
/**
 * Takes a message in the middle of a turn.
 */
steer: boolean, 
/**
 * Thinking can be turned off apart from the effort.
 */
thinking: boolean, 
/**
 * Can start without `CLAUDE.md` and `AGENTS.md`.
 */
skip_memory: boolean, 
/**
 * Single skills can be turned on or off.
 */
skills: boolean, 
/**
 * Reports what a conversation has cost.
 */
cost: boolean, 
/**
 * Reports the size of its context window.
 */
context_window: boolean, 
/**
 * Has subagents.
 */
subagents: boolean, 
/**
 * Its own terminal joins the running session. Otherwise the session is handed over, and back.
 */
shared_terminal: boolean, };

/**
 * What a running conversation is busy with, besides its turn.
 */
export type Activity = "writing" | "preparing" | "starting" | "compacting" | "stopping";

/**
 * A machine that was paired with through `ssh`.
 */
export type AddedHost = { peer: Peer, 
/**
 * Why each way failed, if only the user's own login reaches it.
 */
failures: Array<string>, };

/**
 * The user's word on a card.
 */
export type Answer = { "is": "allow" } | { "is": "allow_session" } | { "is": "deny" } | { "is": "text", steps: Array<Array<string>>, };

/**
 * How a conversation goes on where it is moved to.
 */
export type Arrival = { 
/**
 * The answers to the questions of `plan_continue` on that machine.
 */
options: ContinueOptions, 
/**
 * Without it, that machine's own.
 */
mode?: Mode, 
/**
 * Without one the agent starts and waits, unless a turn was stopped for the move.
 */
message?: Message, };

/**
 * Something on a timeline that pan put there, and that is in no transcript.
 */
export type Aside = { 
/**
 * The timeline's last item at the time.
 */
after: ItemId | null, at: string, } & ({ "kind": "shell", command: string, output: string, 
/**
 * Absent if it was ended by a signal or ran out of time.
 */
status: number | null, 
/**
 * The agent is told of it with the next message.
 */
shared: boolean, } | { "kind": "notice", text: string, } | { "kind": "handoff" } & Seed | { "kind": "deed", what: Deed, 
/**
 * A sentence or two.
 */
text: string, 
/**
 * What a command wrote.
 */
output: string, failed: boolean, });

/**
 * An image or a file in a message.
 */
export type Attachment = { 
/**
 * A file name, with no folder.
 */
name: string, 
/**
 * Its bytes in base 64. Without them, `name` is that of one which the conversation has.
 */
data?: string, };

/**
 * The kinds of seed, from the richest to the poorest.
 */
export type Basis = "document" | "summary" | "cut-summary" | "fast-summary" | "focus";

/**
 * How to begin a conversation.
 */
export type Beginning = { 
/**
 * An absolute folder, or one that begins with `~`. Without it the conversation has no project.
 */
cwd?: string, 
/**
 * Which of that folder's checkouts to work in. A new worktree is made after the reply.
 */
target?: Target, 
/**
 * An instance's name.
 */
agent?: string, tuning?: Tuning, context?: ContextChange, 
/**
 * An id or a URL.
 */
issue?: string, message?: Message, 
/**
 * Makes these the project's last choices.
 */
remember?: boolean, };

/**
 * A marked item.
 */
export type Bookmark = { item: ItemId, label: string, 
/**
 * The item's time, where its agent recorded one.
 */
at: string | null, 
/**
 * No branch of the conversation has the item on this machine.
 */
gone: boolean, };

/**
 * A conversation that stands at a cut, with no agent started.
 */
export type Branched = { 
/**
 * The prompt that the cut came before, for the composer.
 */
draft: Message | null, code: CodeOutcome, 
/**
 * What the user should know, a sentence each.
 */
notes: Array<string>, id: ConversationId, 
/**
 * The agent's own id for it on the owner's machine.
 */
session_id: string, harness: Harness, title: string, 
/**
 * A line of its stored summary, if that says more than the title.
 */
preview: string | null, 
/**
 * The owner's name.
 */
machine: string, 
/**
 * This machine is the owner.
 */
local: boolean, 
/**
 * The owner is another machine, which is in reach and lets this one control it.
 */
controllable: boolean, 
/**
 * The folder on the owner's machine.
 */
cwd: string | null, project: Project, state: State, activity: Activity | null, 
/**
 * Why the state is `error`.
 */
trouble: Trouble | null, holder: Holder | null, 
/**
 * Its pull requests: the one that its badge shows first, and the unlinked ones last.
 */
pulls?: Array<PullLink>, 
/**
 * The branch in the newest snapshot of its checkout, if it has exactly one checkout.
 */
branch?: string, 
/**
 * What it has used in the turns that pan ran, as last stored.
 */
usage?: Usage, 
/**
 * How many times the agent has shortened its context.
 */
compactions: number, 
/**
 * How many turns have begun, whoever put their prompts.
 */
turns: number, 
/**
 * How many turns the person began by typing.
 */
prompts: number, 
/**
 * The transcript's size.
 */
bytes: number, version: Mark, 
/**
 * The conversation that this one forked from.
 */
parent: ConversationId | null, 
/**
 * How it came from that one, where that is known.
 */
origin?: Origin, updated_at: string, 
/**
 * The machines, keepers and stores known to have all of it and its code on disk, this machine first.
 */
safe: Array<string>, 
/**
 * Some of it would be lost with this machine.
 */
only_here: boolean, 
/**
 * What this machine holds of it is never sent.
 */
excluded: boolean, 
/**
 * It belongs in the Inbox or one of its folds; imported history does not until it stirs.
 */
inbox: boolean, archived: boolean, locked: boolean, settled: boolean, 
/**
 * A time that has passed means nothing.
 */
snoozed_until: string | null, 
/**
 * It needed the user before its snooze was over, and they have not looked since.
 */
woke: boolean, issue: string | null, };

/**
 * A child to make of a conversation's own history. What is absent is inherited.
 */
export type Branching = { 
/**
 * Where to cut: before a prompt, or after any other item. Without it the child is a clone.
 */
at?: ItemId, 
/**
 * Cut before the prompt of that item's turn, or of the last turn.
 */
rewind?: boolean, 
/**
 * Bring the code as it was at the cut.
 */
code?: boolean, 
/**
 * An absolute folder to work in.
 */
cwd?: string, 
/**
 * An instance; one of another agent converts the history.
 */
agent?: string, model?: string, 
/**
 * The project to list it under, by its key, name, remote or absolute folder.
 */
project?: string, issue?: string, 
/**
 * A blank one means the default.
 */
title?: string, };

/**
 * Something that the agent needs of the user.
 */
export type Card = { id: number, } & ({ "kind": "approval", 
/**
 * The call, as the timeline shows it.
 */
tool: Content, 
/**
 * The agent's reason for asking.
 */
reason: string | null, 
/**
 * What it would destroy, such as "Deletes files". Such a card needs a deliberate answer.
 */
destructive: string | null, } | { "kind": "question", steps: Array<Step>, } | { "kind": "plan", text: string, } | { "kind": "consent" } & Consent);

/**
 * The kinds of trouble.
 */
export type Cause = "not_signed_in" | "not_installed" | "too_old" | "rate_limited" | "context_full" | "crashed" | "interrupted" | "other";

/**
 * One file of a diff. The `patch` request takes it back as it is.
 */
export type ChangedFile = { 
/**
 * Its repository's folder, if the conversation has several; else empty.
 */
folder: string, path: string, 
/**
 * Its old path, if it was renamed.
 */
from: string | null, 
/**
 * Absent if it was added.
 */
old: FileSide | null, 
/**
 * Absent if it was removed.
 */
new: FileSide | null, added: number, removed: number, 
/**
 * Why its lines are not counted or shown.
 */
opaque: Opaque | null, };

/**
 * What a check of the vault found.
 */
export type Checked = { entries: number, objects: number, 
/**
 * Damaged entries that were fetched again from a peer.
 */
repaired: number, 
/**
 * What is still damaged, a sentence each.
 */
damaged: Array<string>, 
/**
 * The vault's database is damaged, so nothing else was checked. The node rebuilds it when it next starts.
 */
needs_restart: boolean, };

/**
 * Which of a turn's checkpoints there are.
 */
export type Checkpointed = "neither" | "before" | "both" | "running";

/**
 * The ways in which a child is made.
 */
export type ChildKind = "fork" | "rewind" | "clone" | "conversion" | "summary" | "handoff";

/**
 * An answer that a question suggests.
 */
export type Choice = { label: string, description: string, };

/**
 * Where the code goes, from the most that can happen to the least.
 */
export type CodeOutcome = "worktree" | "in-place" | "unchanged" | "none";

/**
 * What a diff compares.
 */
export type Comparison = { "is": "turn", turn: number, } | { "is": "all" } | { "is": "branch" } | { "is": "uncommitted" } | { "is": "range", range: string, folder: string | null, };

/**
 * Something that pan does not do unasked, whatever the mode.
 */
export type Consent = { question: string, 
/**
 * The exact command, or the files, that it is about.
 */
subject: string, 
/**
 * Why pan asks.
 */
reason: string, 
/**
 * What allowing does, in a word or three.
 */
allow: string, 
/**
 * What denying does.
 */
deny: string, };

/**
 * What an item says.
 */
export type Content = { kind: Kind, 
/**
 * Markdown for `assistant`, `reasoning` and `compaction`; one line for `tool`; else plain text.
 */
text: string, 
/**
 * The tool's name, on a `tool`.
 */
name?: string, 
/**
 * Pairs a `tool` with its `result`, which comes later and not always next.
 */
call?: string, 
/**
 * What `text` leaves out: a tool's whole script, diff or plan, or what pan added to a `user` message.
 */
detail?: string, 
/**
 * How to show `detail`.
 */
format?: Format, 
/**
 * The subagent that this call or result belongs to; it has a timeline of its own.
 */
subagent?: string, 
/**
 * How many images the item holds; the `image` request loads one.
 */
images?: number, 
/**
 * The names of a `user` message's attachments; the `attachment` request loads one.
 */
attachments?: Array<string>, 
/**
 * A `result` or `notice` that reports an error.
 */
failed?: boolean, 
/**
 * A `user` message that joined a turn under way, and so is not counted as a prompt.
 */
steering?: boolean, 
/**
 * A failed `result` of a call that the user refused.
 */
denied?: boolean, 
/**
 * Who put a `user` message that the user did not type.
 */
sender?: Sender, };

/**
 * What an agent is started with, besides its tuning.
 */
export type Context = { 
/**
 * Leaves out pan's briefing and the user's rules.
 */
no_context: boolean, 
/**
 * Leaves out `CLAUDE.md`, `AGENTS.md` and the agent's own memory.
 */
skip_memory: boolean, 
/**
 * Skills that are turned on or off; the others are inherited.
 */
skills: { [key in string]: boolean }, };

/**
 * A change to a [`Context`]. What is absent is left as it is.
 */
export type ContextChange = { no_context?: boolean, skip_memory?: boolean, 
/**
 * Null makes a skill inherited again.
 */
skills?: { [key in string]: boolean | null }, };

/**
 * The user's choices.
 */
export type ContinueOptions = { 
/**
 * An absolute folder to continue in, in place of the one that pan would find.
 */
cwd: string | null, 
/**
 * Where the user is; preferred among several checkouts of the project.
 */
near: string | null, no_code: boolean, 
/**
 * Use a new worktree even where the checkout could take the code.
 */
worktree: boolean, 
/**
 * Clone the project if this machine lacks it.
 */
clone: boolean, 
/**
 * Go on, as a fork, although a turn is running on the owner.
 */
fork: boolean, 
/**
 * Continue with another agent, as a child conversation.
 */
harness: Harness | null, 
/**
 * The answer to the plan's `drift`.
 */
on_drift: OnDrift | null, 
/**
 * pan will run the agent, and so tells it with the next message what the command would.
 */
supervised: boolean, };

/**
 * What Continue here would do.
 */
export type ContinuePlan = { 
/**
 * The `id` to give `continue`: it names what was planned, so that a later claim is noticed.
 */
target: string, 
/**
 * The machine that it comes from.
 */
from: string, 
/**
 * The agent that will go on.
 */
harness: Harness, 
/**
 * The agents that are installed here.
 */
agents: Array<Harness>, 
/**
 * The folder that the agent will work in; unknown while a question about it is open.
 */
cwd: string | null, code: CodeOutcome, 
/**
 * What will happen to the code, and why, in a sentence.
 */
summary: string, snapshot: SnapshotSummary | null, 
/**
 * What the user must settle first, by setting an option.
 */
question: Question | null, 
/**
 * The work that does not travel, a sentence each.
 */
left_behind: Array<string>, 
/**
 * What else to know, such as what this machine lacks.
 */
notes: Array<string>, };

/**
 * What Continue here did, and how to start the agent.
 */
export type Continued = { id: ConversationId, cwd: string, session_id: string, 
/**
 * To be run in `cwd`, with `env` added.
 */
command: Array<string>, env: { [key in string]: string }, 
/**
 * All of that as one line for a POSIX shell.
 */
shell: string, code: CodeOutcome, notes: Array<string>, };

/**
 * A row of the conversation list.
 */
export type Conversation = { id: ConversationId, 
/**
 * The agent's own id for it on the owner's machine.
 */
session_id: string, harness: Harness, title: string, 
/**
 * A line of its stored summary, if that says more than the title.
 */
preview: string | null, 
/**
 * The owner's name.
 */
machine: string, 
/**
 * This machine is the owner.
 */
local: boolean, 
/**
 * The owner is another machine, which is in reach and lets this one control it.
 */
controllable: boolean, 
/**
 * The folder on the owner's machine.
 */
cwd: string | null, project: Project, state: State, activity: Activity | null, 
/**
 * Why the state is `error`.
 */
trouble: Trouble | null, holder: Holder | null, 
/**
 * Its pull requests: the one that its badge shows first, and the unlinked ones last.
 */
pulls?: Array<PullLink>, 
/**
 * The branch in the newest snapshot of its checkout, if it has exactly one checkout.
 */
branch?: string, 
/**
 * What it has used in the turns that pan ran, as last stored.
 */
usage?: Usage, 
/**
 * How many times the agent has shortened its context.
 */
compactions: number, 
/**
 * How many turns have begun, whoever put their prompts.
 */
turns: number, 
/**
 * How many turns the person began by typing.
 */
prompts: number, 
/**
 * The transcript's size.
 */
bytes: number, version: Mark, 
/**
 * The conversation that this one forked from.
 */
parent: ConversationId | null, 
/**
 * How it came from that one, where that is known.
 */
origin?: Origin, updated_at: string, 
/**
 * The machines, keepers and stores known to have all of it and its code on disk, this machine first.
 */
safe: Array<string>, 
/**
 * Some of it would be lost with this machine.
 */
only_here: boolean, 
/**
 * What this machine holds of it is never sent.
 */
excluded: boolean, 
/**
 * It belongs in the Inbox or one of its folds; imported history does not until it stirs.
 */
inbox: boolean, archived: boolean, locked: boolean, settled: boolean, 
/**
 * A time that has passed means nothing.
 */
snoozed_until: string | null, 
/**
 * It needed the user before its snooze was over, and they have not looked since.
 */
woke: boolean, issue: string | null, };

/**
 * A conversation's name on every machine.
 */
export type ConversationId = string;

/**
 * How far a conversation has come. Opening and closing it changes nothing here.
 */
export type Coverage = { turns: number, 
/**
 * The last item of the last turn, if that has ended.
 */
answer: ItemId | null, };

/**
 * The kinds of thing that pan does for the user.
 */
export type Deed = "restore" | "worktree" | "script" | "branch" | "revert" | "commit" | "push" | "pull_request" | "cleanup";

/**
 * When the agent gets a message.
 */
export type Delivery = "started" | "queued" | "steered";

/**
 * Why a machine is out.
 */
export type Departure = "removed" | "disputed" | "left";

/**
 * The files that differ.
 */
export type Diff = { files: Array<ChangedFile>, 
/**
 * How many differ. If that is more than `files` holds, the diff is capped.
 */
total: number, 
/**
 * The name of the default branch, in a comparison with it.
 */
base: string | null, 
/**
 * What to know in reading it; a sentence each.
 */
notes: Array<string>, };

/**
 * One of pan's worktrees whose removal would lose something.
 */
export type DirtyWorktree = { folder: string, 
/**
 * A clause, such as "it has uncommitted work".
 */
reason: string, };

/**
 * The bytes that pan takes on this machine.
 */
export type DiskUse = { vault: number, index: number, 
/**
 * Git objects of snapshots.
 */
cache: number, 
/**
 * The part of `vault` that erasing what is forgotten will free.
 */
forgotten: number, 
/**
 * The largest first.
 */
projects: Array<ProjectUse>, 
/**
 * Every exclusion of this machine's.
 */
exclusions: Array<Exclusion>, };

/**
 * An item that is still being written.
 */
export type Draft = { key: number, kind: Kind, 
/**
 * Markdown for `assistant`, `reasoning` and `compaction`; one line for `tool`; else plain text.
 */
text: string, 
/**
 * The tool's name, on a `tool`.
 */
name?: string, 
/**
 * Pairs a `tool` with its `result`, which comes later and not always next.
 */
call?: string, 
/**
 * What `text` leaves out: a tool's whole script, diff or plan, or what pan added to a `user` message.
 */
detail?: string, 
/**
 * How to show `detail`.
 */
format?: Format, 
/**
 * The subagent that this call or result belongs to; it has a timeline of its own.
 */
subagent?: string, 
/**
 * How many images the item holds; the `image` request loads one.
 */
images?: number, 
/**
 * The names of a `user` message's attachments; the `attachment` request loads one.
 */
attachments?: Array<string>, 
/**
 * A `result` or `notice` that reports an error.
 */
failed?: boolean, 
/**
 * A `user` message that joined a turn under way, and so is not counted as a prompt.
 */
steering?: boolean, 
/**
 * A failed `result` of a call that the user refused.
 */
denied?: boolean, 
/**
 * Who put a `user` message that the user did not type.
 */
sender?: Sender, };

/**
 * Something that changed, sent to every listening client.
 */
export type Event = { "type": "conversations", "value": Array<Conversation> } | { "type": "items", "value": { conversation: ConversationId, after: ItemId, items: Array<Item>, } } | { "type": "live", "value": Live } | { "type": "text", "value": { conversation: ConversationId, revision: number, draft: number, text: string, } } | { "type": "asides", "value": ConversationId } | { "type": "projects" } | { "type": "keeping" } | { "type": "terminals", "value": Array<Terminal> } | { "type": "preferences", "value": Preferences } | { "type": "status", "value": Status } | { "type": "reset" };

/**
 * What changing an exclusion did.
 */
export type Excluded = { 
/**
 * How many of this machine's conversations it names.
 */
conversations: number, 
/**
 * How many of those another machine already has some of.
 */
already_sent: number, 
/**
 * How many of those are kept back now; after an include, by other exclusions.
 */
kept_back: number, 
/**
 * The checkout that holds the excluded folder, all of whose code stays here with it.
 */
within: string | null, };

/**
 * Something to keep on this machine.
 */
export type Exclusion = { "by": "path", "name": string } | { "by": "origin", "name": string } | { "by": "project", "name": string } | { "by": "session", "name": string };

/**
 * Why a request was refused.
 */
export type Failure = { kind: FailureKind, 
/**
 * What happened, in one or more sentences.
 */
message: string, 
/**
 * What to do next.
 */
hint: string | null, };

/**
 * The failures that a client treats differently.
 */
export type FailureKind = "not_found" | "other";

/**
 * Why a poorer seed was used.
 */
export type Fallback = { reason: FallbackReason, 
/**
 * What happened, in one or more sentences.
 */
detail: string, };

/**
 * The kinds of fallback.
 */
export type FallbackReason = "source-ended" | "source-cannot-write" | "handoff-timeout" | "handoff-validation" | "handoff-request-failed";

/**
 * A file on one side of a diff.
 */
export type FileSide = { 
/**
 * The name of its git object.
 */
blob: string, 
/**
 * As git writes it, such as `100644`.
 */
mode: string, 
/**
 * The object has the disk's bytes, to which no filter was applied.
 */
raw: boolean, };

/**
 * A change to where a conversation stands.
 */
export type Filing = { "what": "archived", "to": boolean } | { "what": "locked", "to": boolean } | { "what": "settled", "to": boolean } | { "what": "snoozed", "to": string | null } | { "what": "seen" } | { "what": "project", "to": string | null } | { "what": "issue", "to": string | null };

/**
 * Which conversations to list.
 */
export type Filter = { 
/**
 * The owner's name.
 */
machine?: string, 
/**
 * A project's key, name, remote or absolute folder.
 */
project?: string, 
/**
 * A part of the title, in any case.
 */
title?: string, 
/**
 * A linked pull request, by its URL, `#42` or `owner/repo#42`.
 */
pull?: string, 
/**
 * The linked issue, by its id or URL.
 */
issue?: string, 
/**
 * Only those that are linked to any issue.
 */
has_issue?: boolean, 
/**
 * The children of this conversation.
 */
parent?: ConversationId, 
/**
 * Only those that an agent has open, on whichever machine.
 */
live?: boolean, 
/**
 * Only those in a turn, also while it waits for the user.
 */
running?: boolean, 
/**
 * Those that were deleted and can be brought back, in place of the others.
 */
deleted?: boolean, offset?: number, limit?: number, };

/**
 * The outcome of one check.
 */
export type Finding = { 
/**
 * What was checked, such as an agent, `Disk` or a peer.
 */
subject: string, health: Health, 
/**
 * A sentence.
 */
message: string, fix: string | null, };

/**
 * A forgotten conversation, and how far its erasing has come.
 */
export type Forgotten = { id: ConversationId, 
/**
 * Absent once it is erased here, and can no longer be brought back from here.
 */
title: string | null, project: Project | null, 
/**
 * When this machine erases it.
 */
erase_at: string | null, 
/**
 * The machines, keepers and stores that have erased it.
 */
erased: Array<string>, 
/**
 * Those that are not known to have.
 */
waiting: Array<string>, 
/**
 * What of it stays in the vault because something else needs it, a sentence each.
 */
stays: Array<string>, 
/**
 * What is outside the vault, which pan leaves alone.
 */
files: Array<Remaining>, };

/**
 * How a tool's detail is written.
 */
export type Format = "text" | "diff" | "markdown";

/**
 * A machine that is out.
 */
export type Former = { id: string, name: string, why: Departure, 
/**
 * How many of its entries are here without effect.
 */
set_aside: number, };

/**
 * A branch, tag or commit to compare.
 */
export type GitRef = { name: string, 
/**
 * `branch`, `tag` or `commit`.
 */
kind: string, 
/**
 * The first line of its commit's message.
 */
subject: string, };

/**
 * Who writes a handoff document.
 */
export type HandoffAuthor = "external" | "source";

/**
 * The user's choices. What is absent is inherited from the source.
 */
export type HandoffOptions = { 
/**
 * By default, a handoff document.
 */
intent?: Intent, 
/**
 * What the author is to concentrate on.
 */
focus?: string, 
/**
 * Where the source is cut; by default at its end.
 */
at?: ItemId, 
/**
 * An instance's name.
 */
agent?: string, model?: string, 
/**
 * An absolute folder, or one that begins with `~`.
 */
cwd?: string, 
/**
 * A project's key, name, remote or absolute folder.
 */
project?: string, issue?: string, 
/**
 * A blank one means the default.
 */
title?: string, 
/**
 * By default, an external one.
 */
author?: HandoffAuthor, 
/**
 * The instance of an external author.
 */
author_agent?: string, author_model?: string, 
/**
 * Starts the agent, and sends it nothing.
 */
hold?: boolean, 
/**
 * The name of a file that a sandboxed caller has made in the source's folder, to show that it may write there.
 */
proof?: string, };

/**
 * A coding agent.
 */
export type Harness = "claude-code" | "codex" | "pi" | "opencode";

/**
 * How much a finding matters.
 */
export type Health = "good" | "warning" | "problem";

/**
 * An item that matches a search.
 */
export type Hit = { id: ConversationId, item: ItemId, 
/**
 * The subagent on whose timeline the item is.
 */
subagent: string | null, title: string, snippet: string, machine: string, harness: Harness, at: string, };

/**
 * Whose process has a conversation open.
 */
export type Holder = "pan" | "terminal" | "outside";

/**
 * A run of changed lines with those around them.
 */
export type Hunk = { 
/**
 * How many lines come before it on the old side.
 */
old: number, 
/**
 * How many lines come before it on the new side.
 */
new: number, 
/**
 * Each begins with `+`, `-` or a space, and keeps its line ending if it has one.
 */
lines: Array<string>, };

/**
 * An agent as it is set up on this machine.
 */
export type Instance = { 
/**
 * The harness's flag, or a name from `config.toml`.
 */
name: string, harness: Harness, abilities: Abilities, 
/**
 * Why it cannot run here.
 */
trouble: Trouble | null, };

/**
 * What a successor is meant to begin with.
 */
export type Intent = "handoff" | "summary" | "fast";

/**
 * A standing offer to pair.
 */
export type Invitation = { code: string, 
/**
 * Values for `--peer`, the likeliest first.
 */
addresses: Array<string>, 
/**
 * Members that pass a joiner on to this machine, keepers first. Their addresses serve as well.
 */
relays: Array<Peer>, expires_at: string, };

/**
 * An issue that a conversation could be linked to.
 */
export type Issue = { 
/**
 * What a conversation stores: an http(s) URL, or an id.
 */
link: string, 
/**
 * As people write it, such as `#4`.
 */
id: string, 
/**
 * Empty for one that is known only from another conversation.
 */
title: string, closed: boolean, };

/**
 * The issues that match some words.
 */
export type Issues = { issues: Array<Issue>, 
/**
 * Why the forge's own are not among them.
 */
trouble: string | null, };

/**
 * One thing on a timeline. Timelines only grow at the end, and an item never changes.
 */
export type Item = { id: ItemId, at: string | null, 
/**
 * `text` or `detail` was cut; the `item` request has the whole of both.
 */
cut?: boolean, kind: Kind, 
/**
 * Markdown for `assistant`, `reasoning` and `compaction`; one line for `tool`; else plain text.
 */
text: string, 
/**
 * The tool's name, on a `tool`.
 */
name?: string, 
/**
 * Pairs a `tool` with its `result`, which comes later and not always next.
 */
call?: string, 
/**
 * What `text` leaves out: a tool's whole script, diff or plan, or what pan added to a `user` message.
 */
detail?: string, 
/**
 * How to show `detail`.
 */
format?: Format, 
/**
 * The subagent that this call or result belongs to; it has a timeline of its own.
 */
subagent?: string, 
/**
 * How many images the item holds; the `image` request loads one.
 */
images?: number, 
/**
 * The names of a `user` message's attachments; the `attachment` request loads one.
 */
attachments?: Array<string>, 
/**
 * A `result` or `notice` that reports an error.
 */
failed?: boolean, 
/**
 * A `user` message that joined a turn under way, and so is not counted as a prompt.
 */
steering?: boolean, 
/**
 * A failed `result` of a call that the user refused.
 */
denied?: boolean, 
/**
 * Who put a `user` message that the user did not type.
 */
sender?: Sender, };

/**
 * A timeline item's name on every machine: where its record ends, and which of its items it is.
 */
export type ItemId = string;

/**
 * The long jobs.
 */
export type Job = "import" | "receive" | "index";

/**
 * The kinds of item.
 */
export type Kind = "user" | "command" | "assistant" | "reasoning" | "tool" | "result" | "compaction" | "notice";

/**
 * What to know before leaving.
 */
export type LeavePlan = { 
/**
 * The conversations that nothing else has whole, excluded ones among them.
 */
only_here: Array<Conversation>, 
/**
 * A warning, if every conversation is among those because no other copy could be opened.
 */
sole_key: string | null, dirty_worktrees: Array<DirtyWorktree>, 
/**
 * The machines, keepers and stores that it would part from.
 */
others: Array<string>, };

/**
 * Who knows that this machine has left.
 */
export type Left = { 
/**
 * The machines, keepers and stores that have the news, and pass it on.
 */
told: Array<string>, untold: Array<string>, };

/**
 * Whether this machine can be shut with no work lost or held up.
 */
export type Lid = { can_close: boolean, 
/**
 * Why or why not, in a sentence.
 */
reason: string, };

/**
 * Why a pull request is linked; the strongest reason is the greatest.
 */
export type LinkSource = "branch" | "created" | "agent" | "manual";

/**
 * Some rows of a list.
 */
export type Listing = { conversations: Array<Conversation>, 
/**
 * How many match the filter, whatever its offset and limit.
 */
total: number, };

/**
 * All about a conversation that its timeline does not hold.
 */
export type Live = { conversation: ConversationId, 
/**
 * Rises by one with each `live` and `text` event of the conversation, until the next `reset`.
 */
revision: number, 
/**
 * The earliest first.
 */
resumes: Array<Resume>, 
/**
 * What the timeline does not have yet, in order. Each goes when its item arrives.
 */
drafts: Array<Draft>, 
/**
 * Oldest first.
 */
cards: Array<Card>, queue: Array<Queued>, setup: Setup, usage: Usage | null, 
/**
 * What the agent is doing that is no item, such as trying again, or why a setting was refused.
 */
note: string | null, 
/**
 * How many subagents or commands go on in the background.
 */
background: number, 
/**
 * Null in Manual.
 */
run: Run | null, };

/**
 * The short name of a position, such as `1f40-9c0e55d2`; a version is one.
 */
export type Mark = string;

/**
 * Something that a message can name after an `@`.
 */
export type Mention = { kind: MentionKind, 
/**
 * What goes into the message, the `@` included.
 */
text: string, label: string, detail: string, };

/**
 * The kinds of mention.
 */
export type MentionKind = "file" | "skill" | "conversation" | "note" | "task";

/**
 * What the user says.
 */
export type Message = { text: string, attachments: Array<Attachment>, 
/**
 * Absent if the user typed it.
 */
sender?: Sender, };

/**
 * How much an agent may do without asking.
 */
export type Mode = "ask" | "edits" | "plan" | "full";

/**
 * A model that an agent lists.
 */
export type Model = { 
/**
 * What `--model` takes.
 */
id: string, name: string, 
/**
 * Lowest first; empty if the model has no such setting.
 */
efforts: Array<string>, default_effort: string | null, 
/**
 * Whether it takes images, where known.
 */
vision: boolean | null, price: Price | null, };

/**
 * Where a worktree belongs and where it is, in words.
 */
export type Move = { from: string, to: string, };

/**
 * A conversation that another machine has taken over.
 */
export type Moved = { code: CodeOutcome, 
/**
 * What the user should know, a sentence each.
 */
notes: Array<string>, 
/**
 * Why it was not set working, although it has arrived.
 */
unstarted: Failure | null, id: ConversationId, 
/**
 * The agent's own id for it on the owner's machine.
 */
session_id: string, harness: Harness, title: string, 
/**
 * A line of its stored summary, if that says more than the title.
 */
preview: string | null, 
/**
 * The owner's name.
 */
machine: string, 
/**
 * This machine is the owner.
 */
local: boolean, 
/**
 * The owner is another machine, which is in reach and lets this one control it.
 */
controllable: boolean, 
/**
 * The folder on the owner's machine.
 */
cwd: string | null, project: Project, state: State, activity: Activity | null, 
/**
 * Why the state is `error`.
 */
trouble: Trouble | null, holder: Holder | null, 
/**
 * Its pull requests: the one that its badge shows first, and the unlinked ones last.
 */
pulls?: Array<PullLink>, 
/**
 * The branch in the newest snapshot of its checkout, if it has exactly one checkout.
 */
branch?: string, 
/**
 * What it has used in the turns that pan ran, as last stored.
 */
usage?: Usage, 
/**
 * How many times the agent has shortened its context.
 */
compactions: number, 
/**
 * How many turns have begun, whoever put their prompts.
 */
turns: number, 
/**
 * How many turns the person began by typing.
 */
prompts: number, 
/**
 * The transcript's size.
 */
bytes: number, version: Mark, 
/**
 * The conversation that this one forked from.
 */
parent: ConversationId | null, 
/**
 * How it came from that one, where that is known.
 */
origin?: Origin, updated_at: string, 
/**
 * The machines, keepers and stores known to have all of it and its code on disk, this machine first.
 */
safe: Array<string>, 
/**
 * Some of it would be lost with this machine.
 */
only_here: boolean, 
/**
 * What this machine holds of it is never sent.
 */
excluded: boolean, 
/**
 * It belongs in the Inbox or one of its folds; imported history does not until it stirs.
 */
inbox: boolean, archived: boolean, locked: boolean, settled: boolean, 
/**
 * A time that has passed means nothing.
 */
snoozed_until: string | null, 
/**
 * It needed the user before its snooze was over, and they have not looked since.
 */
woke: boolean, issue: string | null, };

/**
 * What an agent offers in a folder.
 */
export type Offer = { models: Array<Model>, 
/**
 * Its own slash commands.
 */
commands: Array<SlashCommand>, skills: Array<Skill>, 
/**
 * The model, effort and thinking that it uses when told nothing.
 */
defaults: Tuning, };

/**
 * How to go on when the code here is not the code that the conversation knew.
 */
export type OnDrift = "continue" | "note";

/**
 * Why a file has no lines to show.
 */
export type Opaque = "binary" | "too_large" | "missing";

/**
 * How a conversation came from its parent.
 */
export type Origin = { kind: ChildKind, 
/**
 * The parent's item after which its landmark stands.
 */
item: ItemId | null, };

/**
 * What one of a conversation's repositories has to commit and to push.
 */
export type Outgoing = { 
/**
 * Empty unless the conversation has several.
 */
folder: string, 
/**
 * Absent on a detached HEAD.
 */
branch: string | null, default_branch: string | null, 
/**
 * Anything is staged, changed or untracked.
 */
dirty: boolean, 
/**
 * How many paths are staged.
 */
staged: number, 
/**
 * Where a push goes, as `remote/branch`.
 */
target: string | null, 
/**
 * The subjects of the commits that a push would send, the newest first.
 */
unpushed: Array<string>, 
/**
 * The subjects of the commits that the remote's default branch lacks, the newest first.
 */
commits: Array<string>, };

/**
 * Consecutive items of a timeline, oldest first.
 */
export type Page = { 
/**
 * Differs from the one asked for when the window's item went to a fork: the reader follows it.
 */
conversation: ConversationId, items: Array<Item>, earlier: boolean, later: boolean, 
/**
 * What share of the conversation, by size and from 0 to 1, lies before these items.
 */
before: number, 
/**
 * What share lies after them.
 */
after: number, 
/**
 * The window's item is no longer on the timeline, as after a rewrite; this is the last page instead.
 */
restarted: boolean, 
/**
 * The conversation's subagents.
 */
subagents: Array<string>, };

/**
 * A file's changed lines.
 */
export type Patch = { hunks: Array<Hunk>, 
/**
 * How many lines the cap left out at the end.
 */
capped: number, };

/**
 * Another of the person's machines.
 */
export type Peer = { id: string, name: string, online: boolean, 
/**
 * It may control this machine.
 */
allowed: boolean, 
/**
 * It is in reach, and lets this machine control it.
 */
controllable: boolean, 
/**
 * Whether it only stores and relays.
 */
keeper: boolean, 
/**
 * Where it is connected from, if directly.
 */
address: string | null, 
/**
 * If it is connected otherwise: `ssh`, or the name of the member that relays.
 */
through: string | null, };

/**
 * A place in a conversation's tree: a prompt, or the end of a turn.
 */
export type Point = { item: ItemId, 
/**
 * The point before it, which is listed earlier.
 */
parent: ItemId | null, is_prompt: boolean, 
/**
 * The start of what the item says.
 */
text: string, 
/**
 * It is on the branch that the conversation goes on from.
 */
active: boolean, 
/**
 * The end of a branch that passes through it; `ID@VERSION` reads that branch.
 */
version: Mark, 
/**
 * How far to indent it; the active branch is not.
 */
depth: number, 
/**
 * A branch begins with it.
 */
parts: boolean, };

/**
 * A change to one of the [`Preferences`]. A null text removes the entry.
 */
export type Preference = { "what": "rules", project: string | null, text: string | null, } | { "what": "note", name: string, text: string | null, } | { "what": "task", name: string, text: string | null, } | { "what": "shortcut", command: string, keys: string | null, } | { "what": "enter_steers", on: boolean, } | { "what": "auto_archive_on_merge", on: boolean, };

/**
 * The settings that every machine shares.
 */
export type Preferences = { 
/**
 * What every agent is told.
 */
rules: string, 
/**
 * What agents are told in one project, by its key.
 */
project_rules: { [key in string]: string }, 
/**
 * Markdown, by name.
 */
notes: { [key in string]: string }, 
/**
 * Saved prompts, by name.
 */
tasks: { [key in string]: string }, 
/**
 * The keys of each rebound command.
 */
shortcuts: { [key in string]: string }, 
/**
 * During a turn Enter steers and Ctrl+Enter queues.
 */
enter_steers: boolean, 
/**
 * A conversation is archived when its pull requests are merged.
 */
auto_archive_on_merge: boolean, };

/**
 * US dollars for a million tokens.
 */
export type Price = { input: number, output: number, };

/**
 * How far a long job has come.
 */
export type Progress = { job: Job, done: number, total: number, };

/**
 * A repository or plain folder, recognised on every machine by its key.
 */
export type Project = { 
/**
 * A normalised remote, `commit:` and a root commit, or `folder:` and a path.
 */
key: string, name: string, 
/**
 * Where to clone it from, without credentials.
 */
url: string | null, };

/**
 * What forgetting a project, or undoing that, did.
 */
export type ProjectForgotten = { done: Array<ConversationId>, 
/**
 * Why each of the others was left as it was.
 */
refused: Array<string>, };

/**
 * A project and what is known of it.
 */
export type ProjectRow = { 
/**
 * Its folder on this machine, if a conversation has run there or it was added.
 */
folder: string | null, conversations: number, 
/**
 * How many of them have run on this machine, and so would be shared from it.
 */
local: number, bytes: number, updated_at: string, 
/**
 * Every one that has run here is kept back.
 */
excluded: boolean, 
/**
 * A normalised remote, `commit:` and a root commit, or `folder:` and a path.
 */
key: string, name: string, 
/**
 * Where to clone it from, without credentials.
 */
url: string | null, };

/**
 * A project's share of the vault.
 */
export type ProjectUse = { 
/**
 * Its conversations as they are stored, with their attachments.
 */
stored: number, 
/**
 * Its snapshots as they are stored.
 */
code: number, 
/**
 * Its folder on this machine, if a conversation has run there or it was added.
 */
folder: string | null, conversations: number, 
/**
 * How many of them have run on this machine, and so would be shared from it.
 */
local: number, bytes: number, updated_at: string, 
/**
 * Every one that has run here is kept back.
 */
excluded: boolean, 
/**
 * A normalised remote, `commit:` and a root commit, or `folder:` and a path.
 */
key: string, name: string, 
/**
 * Where to clone it from, without credentials.
 */
url: string | null, };

/**
 * The host under which the user's own HTTPS proxy serves the dashboard.
 */
export type Proxy = { host: string, 
/**
 * Where the proxy must send its requests.
 */
upstream: string, 
/**
 * Opens the dashboard through the proxy, and signs the browser in.
 */
link: string, 
/**
 * The link as a QR code: rows of `#` for dark and a space for light, with no margin.
 */
code: Array<string>, };

/**
 * One of a repository's pull requests.
 */
export type Pull = { number: number, 
/**
 * Always http or https.
 */
url: string, title: string, author: string, 
/**
 * The branch that it comes from.
 */
branch: string, state: PullState, review: PullReview | null, checks: PullChecks | null, };

/**
 * How the checks of its last commit stand.
 */
export type PullChecks = "passing" | "pending" | "failing";

/**
 * A pull request as one conversation has it.
 */
export type PullLink = { 
/**
 * As `host/path`, in lower case.
 */
repository: string, number: number, 
/**
 * Always http or https.
 */
url: string, source: LinkSource, 
/**
 * The user took the link away, and only they or their agent can bring it back.
 */
unlinked: boolean, 
/**
 * Absent until a forge has answered.
 */
status: PullStatus | null, 
/**
 * The forge no longer answers, so `status` is only what was last known.
 */
stale: boolean, };

/**
 * Where its review stands.
 */
export type PullReview = "required" | "changes_requested" | "approved";

/**
 * How far a pull request has come. Only `merged` is final.
 */
export type PullState = "open" | "draft" | "merged" | "closed";

/**
 * What a forge says of a pull request.
 */
export type PullStatus = { title: string, author: string, 
/**
 * The branch that it comes from.
 */
branch: string, state: PullState, review: PullReview | null, checks: PullChecks | null, };

/**
 * Something that Continue here will not decide alone.
 */
export type Question = { "about": "agent", reason: string, } | { "about": "running" } | { "about": "clone", from: string, into: string, } | { "about": "folder", was: string | null, } | { "about": "without_code", reason: string, } | { "about": "drift", differences: Array<string>, };

/**
 * A message that waits for its turn.
 */
export type Queued = { key: number, message: Message, 
/**
 * It waits for the user too, as after a stop, an error or a restart of the node.
 */
held: boolean, };

/**
 * A file or folder with some of a forgotten conversation in it.
 */
export type Remaining = { 
/**
 * The name of its machine. Only this machine's files are checked for being still there.
 */
machine: string, path: string, kind: RemainingKind, };

/**
 * How a remaining file came to be.
 */
export type RemainingKind = "transcript" | "restored" | "checkout";

/**
 * What removing a machine did.
 */
export type Removal = { name: string, 
/**
 * The members that were not reached, and trust it until they hear.
 */
untold: Array<string>, };

/**
 * The answer to the request of the same name.
 */
export type Reply = { "type": "status", "value": Status } | { "type": "sign_in_link", "value": string } | { "type": "down", "value": null } | { "type": "list", "value": Listing } | { "type": "conversation", "value": Conversation } | { "type": "timeline", "value": Page } | { "type": "item", "value": Item } | { "type": "image", "value": string } | { "type": "versions", "value": Array<Version> } | { "type": "search", "value": Array<Hit> } | { "type": "rename", "value": Conversation } | { "type": "bookmark", "value": Array<Bookmark> } | { "type": "bookmarks", "value": Array<Bookmark> } | { "type": "restore", "value": Restored } | { "type": "save", "value": Saved } | { "type": "plan_continue", "value": ContinuePlan } | { "type": "continue", "value": Continued } | { "type": "projects", "value": Array<ProjectRow> } | { "type": "exclude", "value": Excluded } | { "type": "carry", "value": Array<string> } | { "type": "invite", "value": Invitation } | { "type": "join", "value": Peer } | { "type": "add_ssh_host", "value": AddedHost } | { "type": "new_identity", "value": null } | { "type": "sync", "value": Status } | { "type": "check", "value": Checked } | { "type": "set_up_store", "value": StoreStatus } | { "type": "remove_store", "value": StoreStatus } | { "type": "make_phrase", "value": Secret | null } | { "type": "export_key", "value": Array<Secret> } | { "type": "recover", "value": Status } | { "type": "former", "value": Array<Former> } | { "type": "remove_machine", "value": Removal } | { "type": "adopt", "value": number } | { "type": "rotate_key", "value": Array<string> } | { "type": "rename_machine", "value": Status } | { "type": "hosts", "value": Array<string> } | { "type": "doctor", "value": Array<Finding> } | { "type": "branch", "value": Branched } | { "type": "tree", "value": Array<Point> } | { "type": "branch_with", "value": Mark | null } | { "type": "go_to", "value": Branched } | { "type": "instances", "value": Array<Instance> } | { "type": "offer", "value": Offer } | { "type": "defaults", "value": Setup } | { "type": "new", "value": Conversation } | { "type": "live", "value": Live } | { "type": "send", "value": Sent } | { "type": "edit_queued", "value": null } | { "type": "unqueue", "value": Array<Message> } | { "type": "release", "value": null } | { "type": "stop", "value": Conversation } | { "type": "close", "value": Conversation } | { "type": "restart", "value": Conversation } | { "type": "set", "value": Setup } | { "type": "answer", "value": null } | { "type": "shell", "value": Aside } | { "type": "cancel_shell", "value": null } | { "type": "asides", "value": Array<Aside> } | { "type": "attachment", "value": string } | { "type": "inside", "value": Conversation } | { "type": "hook", "value": null } | { "type": "hooks", "value": Array<string> } | { "type": "skill", "value": Array<string> } | { "type": "summary", "value": Summary } | { "type": "summarise", "value": Summary } | { "type": "summarising", "value": Summarising } | { "type": "turns", "value": Array<Turn> } | { "type": "diff", "value": Diff } | { "type": "patch", "value": Patch } | { "type": "refs", "value": Array<GitRef> } | { "type": "revert", "value": Reverted } | { "type": "outgoing", "value": Array<Outgoing> } | { "type": "commit", "value": string } | { "type": "push", "value": string } | { "type": "run", "value": Run | null } | { "type": "defer", "value": Resume } | { "type": "change_resume", "value": Array<Resume> } | { "type": "reopened", "value": null } | { "type": "terminals", "value": Array<Terminal> } | { "type": "agent_terminal", "value": Terminal } | { "type": "log_terminal", "value": Terminal } | { "type": "shell_terminal", "value": Terminal } | { "type": "close_terminal", "value": null } | { "type": "handoff", "value": Successor } | { "type": "successor", "value": Successor } | { "type": "start_handoff", "value": Successor } | { "type": "inbox", "value": Array<Conversation> } | { "type": "file", "value": Conversation } | { "type": "forget", "value": ConversationId } | { "type": "forget_project", "value": ProjectForgotten } | { "type": "forgotten", "value": Array<Forgotten> } | { "type": "gc", "value": Array<Forgotten> } | { "type": "disk_use", "value": DiskUse } | { "type": "plan_leave", "value": LeavePlan } | { "type": "leave", "value": Left } | { "type": "export", "value": string } | { "type": "preferences", "value": Preferences } | { "type": "prefer", "value": Preferences } | { "type": "rules", "value": string } | { "type": "mentions", "value": Array<Mention> } | { "type": "folders", "value": Array<string> } | { "type": "link_pull", "value": PullLink } | { "type": "unlink_pull", "value": PullLink } | { "type": "refresh_pulls", "value": Conversation } | { "type": "open_pulls", "value": Array<Pull> } | { "type": "create_pull", "value": PullLink } | { "type": "issues", "value": Issues } | { "type": "add_project", "value": ProjectRow } | { "type": "clone_project", "value": ProjectRow } | { "type": "remove_project", "value": Project } | { "type": "targets", "value": Targets | null } | { "type": "whereabouts", "value": Whereabouts | null } | { "type": "switch_back", "value": Whereabouts | null } | { "type": "set_up", "value": Consent | null } | { "type": "worktrees", "value": Array<Worktree> } | { "type": "remove_worktree", "value": Worktree } | { "type": "allow_remote", "value": Status } | { "type": "move", "value": Moved } | { "type": "take_over", "value": Moved } | { "type": "proxy", "value": Proxy | null } | { "type": "set_proxy", "value": Proxy | null } | { "type": "failed", "value": Failure };

/**
 * Something asked of the node. An `id` is anything that names one conversation, and may end in `@VERSION`.
 * One that drives a conversation goes to its owner; any other goes to the machine named by a field `on_machine`.
 */
export type Request = { "type": "status", } | { "type": "sign_in_link", } | { "type": "down", } | { "type": "list", filter: Filter, } | { "type": "conversation", id: string, } | { "type": "timeline", id: string, subagent: string | null, window: Window, limit: number, whole: boolean, } | { "type": "item", id: string, item: ItemId, } | { "type": "image", id: string, item: ItemId, index: number, } | { "type": "versions", id: string, } | { "type": "search", words: string, limit: number, filter: SearchFilter, } | { "type": "rename", id: string, title: string, } | { "type": "bookmark", id: string, item: ItemId, label: string | null, remove: boolean, } | { "type": "bookmarks", id: string, } | { "type": "restore", id: string, to: string, } | { "type": "save", id: string, } | { "type": "plan_continue", id: string, options: ContinueOptions, } | { "type": "continue", id: string, options: ContinueOptions, } | { "type": "projects", } | { "type": "exclude", what: Exclusion, excluded: boolean, } | { "type": "carry", folder: string, add: Array<string>, remove: Array<string>, } | { "type": "invite", keeper: boolean | null, } | { "type": "join", code: string, peer: string | null, keeper: boolean | null, } | { "type": "add_ssh_host", host: string, tunnel: number, code: string, places: Array<string>, keeper: boolean, } | { "type": "new_identity", name: string, } | { "type": "sync", } | { "type": "check", } | { "type": "set_up_store", access: StoreAccess, name: string | null, } | { "type": "remove_store", name: string, } | { "type": "make_phrase", replace: boolean, } | { "type": "export_key", } | { "type": "recover", from: StoreAccess, phrase: Secret, } | { "type": "former", } | { "type": "remove_machine", machine: string, } | { "type": "adopt", machine: string, } | { "type": "rotate_key", } | { "type": "rename_machine", machine: string | null, name: string, } | { "type": "hosts", add: string | null, remove: string | null, } | { "type": "doctor", } | { "type": "branch", id: string, branching: Branching, } | { "type": "tree", id: string, } | { "type": "branch_with", id: string, item: ItemId, } | { "type": "go_to", id: string, item: ItemId, cwd: string | null, code: boolean | null, } | { "type": "instances", } | { "type": "offer", agent: string, cwd: string | null, fresh?: boolean, } | { "type": "defaults", cwd: string | null, agent: string | null, } | { "type": "new", beginning: Beginning, } | { "type": "live", id: string, } | { "type": "send", id: string, message: Message, steer: boolean, } | { "type": "edit_queued", id: string, key: number, text: string, } | { "type": "unqueue", id: string, key: number | null, } | { "type": "release", id: string, key: number | null, } | { "type": "stop", id: string, } | { "type": "close", id: string, } | { "type": "restart", id: string, } | { "type": "set", id: string, agent: string | null, tuning: Tuning | null, context: ContextChange | null, } | { "type": "answer", id: string, card: number | null, answer: Answer, } | { "type": "shell", id: string, command: string, shared: boolean, } | { "type": "cancel_shell", id: string, } | { "type": "asides", id: string, } | { "type": "attachment", id: string, name: string, } | { "type": "inside", sessions: Array<[Harness, string]>, } | { "type": "hook", harness: Harness, payload: string, terminal: number | null, } | { "type": "hooks", installed: boolean, } | { "type": "skill", installed: boolean, } | { "type": "summary", id: string, } | { "type": "summarise", id: string, } | { "type": "summarising", change: SummarySettings | null, } | { "type": "turns", id: string, } | { "type": "diff", id: string, of: Comparison, } | { "type": "patch", id: string, file: ChangedFile, context: number, } | { "type": "refs", id: string, folder: string | null, } | { "type": "revert", id: string, turn: number, undo: boolean, dry_run: boolean, } | { "type": "outgoing", id: string, } | { "type": "commit", id: string, folder: string | null, message: string, staged: boolean, } | { "type": "push", id: string, folder: string | null, } | { "type": "run", id: string, change: RunChange, } | { "type": "defer", id: string, at: string | null, prompt: string, } | { "type": "change_resume", id: string, key: string, change: ResumeChange, } | { "type": "reopened", id: string, } | { "type": "terminals", } | { "type": "agent_terminal", id: string, } | { "type": "log_terminal", id: string, } | { "type": "shell_terminal", id: string | null, cwd: string | null, command: string | null, } | { "type": "close_terminal", terminal: number, } | { "type": "handoff", id: string, options: HandoffOptions, } | { "type": "successor", id: string, } | { "type": "start_handoff", id: string, } | { "type": "inbox", } | { "type": "file", id: string, filing: Filing, } | { "type": "forget", id: string, undo: boolean, } | { "type": "forget_project", project: string, undo: boolean, } | { "type": "forgotten", } | { "type": "gc", now: boolean, } | { "type": "disk_use", } | { "type": "plan_leave", } | { "type": "leave", } | { "type": "export", id: string, } | { "type": "preferences", } | { "type": "prefer", preference: Preference, } | { "type": "rules", project: string | null, } | { "type": "mentions", id: string | null, cwd: string | null, agent: string | null, query: string, } | { "type": "folders", typed: string, } | { "type": "link_pull", id: string, pull: string, source: LinkSource, } | { "type": "unlink_pull", id: string, pull: string, } | { "type": "refresh_pulls", id: string, } | { "type": "open_pulls", cwd: string, } | { "type": "create_pull", id: string, title: string, body: string, draft: boolean, base: string | null, } | { "type": "issues", id: string | null, cwd: string | null, query: string, } | { "type": "add_project", folder: string, } | { "type": "clone_project", url: string, into: string | null, } | { "type": "remove_project", project: string, } | { "type": "targets", cwd: string, } | { "type": "whereabouts", id: string, } | { "type": "switch_back", id: string, stay: boolean, } | { "type": "set_up", id: string, verdict: Verdict | null, } | { "type": "worktrees", } | { "type": "remove_worktree", folder: string, ignored: Array<string>, } | { "type": "allow_remote", machine: string | null, allowed: boolean, } | { "type": "move", id: string, to: string, arrival: Arrival, stop: boolean, } | { "type": "take_over", id: string, arrival: Arrival, } | { "type": "proxy", } | { "type": "set_proxy", host: string | null, };

/**
 * Where a restore wrote.
 */
export type Restored = { transcript: string, 
/**
 * Every file, the transcript first.
 */
files: Array<string>, };

/**
 * A prompt that is to be sent later, once.
 */
export type Resume = { key: string, prompt: string, at: string, trigger: Trigger, by_agent: boolean, 
/**
 * The id of the machine that set the trigger, which holds on no other.
 */
set_on: string, };

/**
 * What the user does to a deferred resume.
 */
export type ResumeChange = "fire" | "cancel" | "on_reopening" | "on_time";

/**
 * What a revert or its undoing did, or would do.
 */
export type Reverted = { 
/**
 * The files that are written or removed.
 */
files: Array<string>, 
/**
 * The files that are left as they are, because they were edited meanwhile.
 */
spared: Array<string>, 
/**
 * What calls for a confirmation; a sentence each.
 */
warnings: Array<string>, 
/**
 * What else to know.
 */
notes: Array<string>, };

/**
 * A conversation's run mode, and how far it has come.
 */
export type Run = { mode: RunMode, 
/**
 * The goal, the prompt to repeat, or Nudge's first message, which may be empty.
 */
prompt: string, status: RunStatus, 
/**
 * Why it is paused, or how it ended, in a sentence.
 */
note: string | null, 
/**
 * How many turns it has begun. Reviews and the user's own messages do not count.
 */
turns: number, limit: number, tasks: Array<RunTask>, };

/**
 * What the user does to a run. Each may be repeated.
 */
export type RunChange = { "is": "start", mode: RunMode, prompt: string, limit: number | null, } | { "is": "pause" } | { "is": "resume" } | { "is": "complete" } | { "is": "manual" };

/**
 * The ways in which turns follow each other unasked. A conversation with none is in Manual.
 */
export type RunMode = "nudge" | "mission" | "loop";

/**
 * Where a run stands.
 */
export type RunStatus = "running" | "reviewing" | "waiting" | "paused" | "done";

/**
 * One line of a mission's task list.
 */
export type RunTask = { text: string, done: boolean, };

/**
 * What an owner tells the machine that is about to continue.
 */
export type Saved = { state: State, 
/**
 * The scopes that its snapshots are in.
 */
code: Array<[number, number, number, number, number, number, number, number, number, number, number, number, number, number, number, number]>, };

/**
 * Which hits a search gives.
 */
export type SearchFilter = { 
/**
 * The owner's name.
 */
machine?: string, 
/**
 * A project's key, name, remote or absolute folder.
 */
project?: string, harness?: Harness, since?: string, until?: string, };

/**
 * Text that is kept out of logs.
 */
export type Secret = string;

/**
 * What a successor begins with.
 */
export type Seed = { basis: Basis, 
/**
 * Markdown, with secrets redacted.
 */
text: string, 
/**
 * Why it is not what was asked for.
 */
fallback: Fallback | null, };

/**
 * Who put a message that the user did not just type.
 */
export type Sender = "agent" | "run" | "resume" | "pan" | "review";

/**
 * What became of a message.
 */
export type Sent = { delivery: Delivery, 
/**
 * What the user should know, a sentence each.
 */
notes: Array<string>, };

/**
 * A value, and where it came from.
 */
export type Setting<T> = { value: T, source: Source, 
/**
 * The running agent has not confirmed it yet.
 */
applying: boolean, };

/**
 * What a conversation's next turn will use.
 */
export type Setup = { 
/**
 * The instance's name.
 */
agent: string, model: Setting<string> | null, effort: Setting<string> | null, thinking: Setting<boolean> | null, 
/**
 * Each machine has its own, which never travels.
 */
mode: Setting<Mode>, context: Context, };

/**
 * A skill that an agent finds.
 */
export type Skill = { name: string, description: string, 
/**
 * What a conversation inherits.
 */
enabled: boolean, 
/**
 * Its `SKILL.md`.
 */
path: string, };

/**
 * A command that is typed after a `/`.
 */
export type SlashCommand = { name: string, description: string, };

/**
 * The code that comes along.
 */
export type SnapshotSummary = { at: string, 
/**
 * Absent on a detached HEAD. For a folder of repositories, each is named and the counts are added up.
 */
branch: string | null, 
/**
 * Commits that are not pushed.
 */
commits: number, staged: number, unstaged: number, untracked: number, };

/**
 * Where a setting came from.
 */
export type Source = "default" | "project" | "set" | "terminal";

/**
 * What a conversation needs, on whichever machine; the most urgent is the greatest.
 */
export type State = "stopped" | "idle" | "unseen" | "error" | "running" | "input" | "blocked";

/**
 * A node's account of itself.
 */
export type Status = { 
/**
 * This machine's id.
 */
id: string, 
/**
 * This machine's name.
 */
machine: string, 
/**
 * Whether this machine only stores and relays.
 */
keeper: boolean, pid: number, 
/**
 * Opens the dashboard and signs the browser in.
 */
url: string, 
/**
 * Where other machines connect.
 */
listen: string, conversations: number, 
/**
 * How many conversations have changes that no other machine has yet; excluded ones do not count.
 */
unsent: number, lid: Lid, peers: Array<Peer>, stores: Array<StoreStatus>, 
/**
 * The ids of the recovery phrases that are members.
 */
phrases: Array<string>, 
/**
 * Every member may control this machine, also those that join later.
 */
allows_everyone: boolean, 
/**
 * Work under way; empty when there is none.
 */
progress: Array<Progress>, 
/**
 * Lasting troubles, a sentence each.
 */
warnings: Array<string>, };

/**
 * One step of a question. Free text is always an answer.
 */
export type Step = { 
/**
 * A word or two.
 */
header: string, question: string, options: Array<Choice>, 
/**
 * Several options may be picked.
 */
multiple: boolean, };

/**
 * How to reach a store.
 */
export type StoreAccess = { 
/**
 * A folder that starts with `/` or `~/`, `s3://BUCKET/PREFIX`, or `http(s)://HOST/BUCKET/PREFIX`.
 */
location: string, 
/**
 * The server of an `s3://` URL, unless that is Amazon's.
 */
endpoint: string | null, region: string | null, key_id: string | null, secret: Secret | null, token: Secret | null, };

/**
 * A store that this machine uses.
 */
export type StoreStatus = { name: string, 
/**
 * Its folder or URL.
 */
location: string, bytes: number, 
/**
 * Something is still to be sent or read.
 */
busy: boolean, 
/**
 * When it last had all that this machine has, in this run.
 */
synced_at: string | null, 
/**
 * How many of its entries cannot be read yet, as their files are late or damaged.
 */
waiting: number, 
/**
 * Its files that are damaged or have barely begun to arrive.
 */
illegible: Array<string>, 
/**
 * Why the last attempt failed, in a sentence.
 */
error: string | null, };

/**
 * A conversation that was begun by a handoff or a summary fork.
 */
export type Successor = { 
/**
 * The model that it runs on, where that is known yet.
 */
model: string | null, 
/**
 * Its page in the dashboard. It signs nobody in.
 */
link: string, 
/**
 * The path of its seed on this machine. The file is there once `basis` is.
 */
document: string, 
/**
 * Absent until the seed is written.
 */
basis: Basis | null, fallback: FallbackReason | null, 
/**
 * What led to the fallback.
 */
fallback_detail: string | null, 
/**
 * Its kickoff waits for `start_handoff`, or for the first message.
 */
held: boolean, 
/**
 * What the user should know, a sentence each.
 */
notes: Array<string>, id: ConversationId, 
/**
 * The agent's own id for it on the owner's machine.
 */
session_id: string, harness: Harness, title: string, 
/**
 * A line of its stored summary, if that says more than the title.
 */
preview: string | null, 
/**
 * The owner's name.
 */
machine: string, 
/**
 * This machine is the owner.
 */
local: boolean, 
/**
 * The owner is another machine, which is in reach and lets this one control it.
 */
controllable: boolean, 
/**
 * The folder on the owner's machine.
 */
cwd: string | null, project: Project, state: State, activity: Activity | null, 
/**
 * Why the state is `error`.
 */
trouble: Trouble | null, holder: Holder | null, 
/**
 * Its pull requests: the one that its badge shows first, and the unlinked ones last.
 */
pulls?: Array<PullLink>, 
/**
 * The branch in the newest snapshot of its checkout, if it has exactly one checkout.
 */
branch?: string, 
/**
 * What it has used in the turns that pan ran, as last stored.
 */
usage?: Usage, 
/**
 * How many times the agent has shortened its context.
 */
compactions: number, 
/**
 * How many turns have begun, whoever put their prompts.
 */
turns: number, 
/**
 * How many turns the person began by typing.
 */
prompts: number, 
/**
 * The transcript's size.
 */
bytes: number, version: Mark, 
/**
 * The conversation that this one forked from.
 */
parent: ConversationId | null, 
/**
 * How it came from that one, where that is known.
 */
origin?: Origin, updated_at: string, 
/**
 * The machines, keepers and stores known to have all of it and its code on disk, this machine first.
 */
safe: Array<string>, 
/**
 * Some of it would be lost with this machine.
 */
only_here: boolean, 
/**
 * What this machine holds of it is never sent.
 */
excluded: boolean, 
/**
 * It belongs in the Inbox or one of its folds; imported history does not until it stirs.
 */
inbox: boolean, archived: boolean, locked: boolean, settled: boolean, 
/**
 * A time that has passed means nothing.
 */
snoozed_until: string | null, 
/**
 * It needed the user before its snooze was over, and they have not looked since.
 */
woke: boolean, issue: string | null, };

/**
 * The settings, and how the work that they ask for stands.
 */
export type Summarising = { 
/**
 * How many of this machine's closed conversations have no written summary, or a stale one.
 */
waiting: number, 
/**
 * Why the last attempt failed, if it did.
 */
trouble: Trouble | null, written: boolean, 
/**
 * An instance; absent for each conversation's own agent.
 */
agent: string | null, 
/**
 * One of `agent`'s models; absent for its default.
 */
model: string | null, };

/**
 * A conversation's summaries, with secrets redacted.
 */
export type Summary = { 
/**
 * The prompts, the files changed and the tools, in Markdown that no model wrote.
 */
fast: string, written: WrittenSummary | null, 
/**
 * The conversation has gone on since `written` was.
 */
stale: boolean, };

/**
 * Whether this machine has a model summarise its conversations, and which.
 */
export type SummarySettings = { written: boolean, 
/**
 * An instance; absent for each conversation's own agent.
 */
agent: string | null, 
/**
 * One of `agent`'s models; absent for its default.
 */
model: string | null, };

/**
 * Which checkout a new conversation works in.
 */
export type Target = { "is": "local" } | { "is": "new_worktree", base: string | null, fetch: boolean, } | { "is": "worktree", name: string, } | { "is": "pull_request", number: number, };

/**
 * What a repository offers a new conversation.
 */
export type Targets = { 
/**
 * What is checked out; absent on a detached HEAD.
 */
branch: string | null, 
/**
 * The local branches and then the remotes', each the most recently changed first.
 */
branches: Array<string>, 
/**
 * The remote that a base or a pull request is fetched from.
 */
remote: string | null, 
/**
 * The repository's other checkouts.
 */
worktrees: Array<Whereabouts>, };

/**
 * A terminal, which lasts until its program ends or it is closed.
 */
export type Terminal = { id: number, kind: TerminalKind, conversation: ConversationId | null, cwd: string, 
/**
 * The name of the machine that it is on, unless that is this one.
 */
machine: string | null, };

/**
 * What a terminal shows.
 */
export type TerminalKind = "agent" | "log" | "shell";

/**
 * What fires a deferred resume.
 */
export type Trigger = "time" | "reopening" | "user";

/**
 * Why an agent cannot go on.
 */
export type Trouble = { cause: Cause, 
/**
 * What happened, in one or more sentences.
 */
message: string, 
/**
 * What to do next.
 */
hint: string | null, };

/**
 * The settings that can change between turns. What is absent is left as it is.
 */
export type Tuning = { model?: string, effort?: string, thinking?: boolean, mode?: Mode, };

/**
 * A turn, and what its checkpoints allow.
 */
export type Turn = { 
/**
 * Counted from 1, as versions are.
 */
turn: number, 
/**
 * The start of the prompt that began it.
 */
prompt: string, 
/**
 * Its last item so far.
 */
last: ItemId, checkpoint: Checkpointed, 
/**
 * Its checkpoints differ, so that it may have changed files.
 */
changed: boolean, 
/**
 * Why its files cannot be listed, or may not be exactly its own; a sentence each.
 */
notes: Array<string>, 
/**
 * A revert to before this turn or an earlier one has taken it back.
 */
reverted: boolean, 
/**
 * The files were reverted to before this very turn, and that can be undone.
 */
undoable: boolean, };

/**
 * What a conversation has used.
 */
export type Usage = { 
/**
 * Tokens read, cached ones included.
 */
input: number, output: number, 
/**
 * In US dollars.
 */
cost: number | null, 
/**
 * Tokens in the context now.
 */
context: number | null, window: number | null, };

/**
 * The user's word on a [`Consent`]. It counts only while that is exactly what pan would ask.
 */
export type Verdict = { on: Consent, allowed: boolean, };

/**
 * The end of a turn.
 */
export type Version = { version: Mark, 
/**
 * Counted from 1; `ID@turn` names the version too.
 */
turn: number, machine: string, at: string, 
/**
 * The start of the prompt that began the turn.
 */
prompt: string, };

/**
 * A checkout and its branch.
 */
export type Whereabouts = { folder: string, 
/**
 * A branch, or on a detached HEAD the start of a commit's id.
 */
branch: string, 
/**
 * It is a linked worktree.
 */
linked: boolean, 
/**
 * A checkout or a reset has taken one of pan's worktrees from where it belongs.
 */
moved: Move | null, };

/**
 * Which part of a timeline to read.
 */
export type Window = { "at": "first" } | { "at": "last" } | { "at": "before", "item": ItemId } | { "at": "after", "item": ItemId } | { "at": "around", "item": ItemId };

/**
 * One of pan's own worktrees.
 */
export type Worktree = { folder: string, 
/**
 * A branch, or on a detached HEAD the start of a commit's id.
 */
branch: string, 
/**
 * The project's name.
 */
project: string, 
/**
 * Those that have worked in it, its owners first.
 */
conversations: Array<Conversation>, 
/**
 * Why cleanup leaves it, as in "it has uncommitted work".
 */
kept: string | null, 
/**
 * Ignored files that would go with it and that tools do not make again. Cleanup asks about those.
 */
ignored: Array<string>, };

/**
 * A summary that a model wrote.
 */
export type WrittenSummary = { 
/**
 * Markdown.
 */
text: string, 
/**
 * The agent that was asked.
 */
agent: string, 
/**
 * Absent for the agent's own default.
 */
model: string | null, at: string, covers: Coverage, };
