// Generated from node/model: UPDATE_TYPES=1 cargo test -p pan-model

/**
 * A marked item.
 */
export type Bookmark = { item: ItemId, label: string, };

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
damaged: Array<string>, };

/**
 * Where the code goes, from the most that can happen to the least.
 */
export type CodeOutcome = "worktree" | "in-place" | "unchanged" | "none";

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
on_drift: OnDrift | null, };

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
 * The owner's name.
 */
machine: string, 
/**
 * This machine is the owner.
 */
local: boolean, 
/**
 * The folder on the owner's machine.
 */
cwd: string | null, project: Project, state: State, 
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
parent: ConversationId | null, updated_at: string, 
/**
 * What this machine holds of it is never sent.
 */
excluded: boolean, };

/**
 * A conversation's name on every machine.
 */
export type ConversationId = string;

/**
 * Something that changed, sent to every listening client.
 */
export type Event = { "type": "conversations", "value": Array<Conversation> } | { "type": "items", "value": { conversation: ConversationId, after: ItemId, items: Array<Item>, } } | { "type": "status", "value": Status } | { "type": "reset" };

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
project?: string, offset?: number, limit?: number, };

/**
 * How a tool's detail is written.
 */
export type Format = "text" | "diff" | "markdown";

/**
 * A coding agent.
 */
export type Harness = "claude-code" | "codex" | "pi" | "opencode";

/**
 * An item that matches a search.
 */
export type Hit = { id: ConversationId, item: ItemId, 
/**
 * The subagent on whose timeline the item is.
 */
subagent: string | null, title: string, snippet: string, machine: string, };

/**
 * A standing offer to pair.
 */
export type Invitation = { code: string, 
/**
 * Values for `--peer`, the likeliest first.
 */
addresses: Array<string>, expires_at: string, };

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
 * What `text` leaves out of a tool's input: a whole script, a diff, a plan.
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
 * A `result` or `notice` that reports an error.
 */
failed?: boolean, 
/**
 * A `user` message that joined a turn under way, and so is not counted as a prompt.
 */
steering?: boolean, };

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
 * Some rows of a list.
 */
export type Listing = { conversations: Array<Conversation>, 
/**
 * How many match the filter, whatever its offset and limit.
 */
total: number, };

/**
 * The short name of a position, such as `1f40-9c0e55d2`; a version is one.
 */
export type Mark = string;

/**
 * How to go on when the code here is not the code that the conversation knew.
 */
export type OnDrift = "continue" | "note";

/**
 * Consecutive items of a timeline, oldest first.
 */
export type Page = { 
/**
 * Differs from the one asked for when the window's item went to a fork: the reader follows it.
 */
conversation: ConversationId, items: Array<Item>, earlier: boolean, later: boolean, 
/**
 * The window's item is no longer on the timeline, as after a rewrite; this is the last page instead.
 */
restarted: boolean, 
/**
 * The conversation's subagents.
 */
subagents: Array<string>, };

/**
 * Another of the person's machines.
 */
export type Peer = { id: string, name: string, online: boolean, 
/**
 * Where it is connected from.
 */
address: string | null, };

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
 * A project and what is known of it.
 */
export type ProjectRow = { conversations: number, 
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
 * Something that Continue here will not decide alone.
 */
export type Question = { "about": "agent", reason: string, } | { "about": "running" } | { "about": "clone", from: string, into: string, } | { "about": "folder", was: string | null, } | { "about": "without_code", reason: string, } | { "about": "drift", differences: Array<string>, };

/**
 * The answer to the request of the same name.
 */
export type Reply = { "type": "status", "value": Status } | { "type": "sign_in_link", "value": string } | { "type": "down", "value": null } | { "type": "list", "value": Listing } | { "type": "conversation", "value": Conversation } | { "type": "timeline", "value": Page } | { "type": "item", "value": Item } | { "type": "image", "value": string } | { "type": "versions", "value": Array<Version> } | { "type": "search", "value": Array<Hit> } | { "type": "rename", "value": Conversation } | { "type": "bookmark", "value": Array<Bookmark> } | { "type": "bookmarks", "value": Array<Bookmark> } | { "type": "restore", "value": Restored } | { "type": "save", "value": Saved } | { "type": "plan_continue", "value": ContinuePlan } | { "type": "continue", "value": Continued } | { "type": "projects", "value": Array<ProjectRow> } | { "type": "exclude", "value": Excluded } | { "type": "carry", "value": Array<string> } | { "type": "invite", "value": Invitation } | { "type": "join", "value": Peer } | { "type": "new_identity", "value": null } | { "type": "sync", "value": Status } | { "type": "check", "value": Checked } | { "type": "failed", "value": Failure };

/**
 * Something asked of the node. An `id` is anything that names one conversation, and may end in `@VERSION`.
 */
export type Request = { "type": "status", } | { "type": "sign_in_link", } | { "type": "down", } | { "type": "list", filter: Filter, } | { "type": "conversation", id: string, } | { "type": "timeline", id: string, subagent: string | null, window: Window, limit: number, whole: boolean, } | { "type": "item", id: string, item: ItemId, } | { "type": "image", id: string, item: ItemId, index: number, } | { "type": "versions", id: string, } | { "type": "search", words: string, limit: number, } | { "type": "rename", id: string, title: string, } | { "type": "bookmark", id: string, item: ItemId, label: string | null, remove: boolean, } | { "type": "bookmarks", id: string, } | { "type": "restore", id: string, to: string, } | { "type": "save", id: string, } | { "type": "plan_continue", id: string, options: ContinueOptions, } | { "type": "continue", id: string, options: ContinueOptions, } | { "type": "projects", } | { "type": "exclude", what: Exclusion, excluded: boolean, } | { "type": "carry", folder: string, add: Array<string>, remove: Array<string>, } | { "type": "invite", } | { "type": "join", code: string, peer: string | null, } | { "type": "new_identity", name: string, } | { "type": "sync", } | { "type": "check", };

/**
 * Where a restore wrote.
 */
export type Restored = { transcript: string, 
/**
 * Every file, the transcript first.
 */
files: Array<string>, };

/**
 * What an owner tells the machine that is about to continue.
 */
export type Saved = { state: State, 
/**
 * The scopes that its snapshots are in.
 */
code: Array<[number, number, number, number, number, number, number, number, number, number, number, number, number, number, number, number]>, };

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
 * What a conversation's agent is doing now, on whichever machine.
 */
export type State = "stopped" | "idle" | "running";

/**
 * A node's account of itself.
 */
export type Status = { 
/**
 * This machine's name.
 */
machine: string, pid: number, 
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
unsent: number, peers: Array<Peer>, 
/**
 * Work under way; empty when there is none.
 */
progress: Array<Progress>, 
/**
 * Lasting troubles, a sentence each.
 */
warnings: Array<string>, };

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
 * Which part of a timeline to read.
 */
export type Window = { "at": "first" } | { "at": "last" } | { "at": "before", "item": ItemId } | { "at": "after", "item": ItemId } | { "at": "around", "item": ItemId };
