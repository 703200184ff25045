// Every command, with its default keys. The ids are stored with the user's own shortcuts.

export interface Entry {
  title: string;
  /** Modifiers in the order Mod, Alt, Shift, then the key. Mod is Cmd on a Mac and Ctrl elsewhere. */
  keys?: string;
}

const entries = {
  "go.palette": { title: "Command palette", keys: "Mod+K" },
  "go.search": { title: "Search", keys: "/" },
  "go.home": { title: "Go to Home", keys: "H" },
  "go.inbox": { title: "Go to the Inbox", keys: "I" },
  "go.waiting": { title: "Next that needs you", keys: "Mod+Shift+J" },
  "go.projects": { title: "Go to Projects and worktrees" },
  "go.issues": { title: "Go to Issues" },
  "go.machines": { title: "Go to Machines" },
  "go.settings": { title: "Go to Settings", keys: "Mod+," },
  "go.shortcuts": { title: "Keyboard shortcuts", keys: "?" },
  "go.next": { title: "Next conversation", keys: "J" },
  "go.previous": { title: "Previous conversation", keys: "K" },

  "view.sidebar": { title: "Show or hide the sidebar", keys: "Mod+B" },
  "view.inbox": { title: "Show or hide the Inbox panel", keys: "Alt+I" },
  "view.next-tab": { title: "Next tab", keys: "Alt+]" },
  "view.previous-tab": { title: "Previous tab", keys: "Alt+[" },
  "view.close-tab": { title: "Close tab", keys: "Alt+W" },
  "view.theme": { title: "Switch between light and dark" },

  "conversation.new": { title: "New conversation", keys: "Alt+N" },
  "conversation.new-options": { title: "New conversation with options…", keys: "Alt+Shift+N" },
  "conversation.draft": { title: "Draft a new conversation" },
  "conversation.continue": { title: "Continue here", keys: "C" },
  "conversation.handoff": { title: "Continue in a new conversation…" },
  "conversation.rename": { title: "Rename…", keys: "F2" },
  "conversation.settle": { title: "Settle", keys: "Alt+S" },
  "conversation.snooze": { title: "Snooze…", keys: "Alt+Z" },
  "conversation.lock": { title: "Lock" },
  "conversation.move": { title: "Move to project…" },
  "conversation.send-away": { title: "Move to another machine…" },
  "conversation.issue": { title: "Link an issue…" },
  "conversation.same-issue": { title: "Conversations of this issue…" },
  "conversation.link-pull": { title: "Link pull request…" },
  "conversation.unlink-pull": { title: "Unlink the pull request" },
  "conversation.pulls": { title: "Pull requests…" },
  "conversation.tree": { title: "Branches…" },
  "conversation.fork": { title: "Fork from a prompt…" },
  "conversation.clone": { title: "Clone" },
  "conversation.parent": { title: "Go to parent" },
  "conversation.activity": { title: "Show the activity log" },
  "conversation.link": { title: "Copy link" },
  "conversation.export": { title: "Export as Markdown" },
  "conversation.restart": { title: "Restart the agent" },
  "conversation.close": { title: "Close the agent" },
  "conversation.archive": { title: "Archive", keys: "Alt+A" },
  "conversation.delete": { title: "Delete" },

  "project.add": { title: "Add a project…" },

  "review.panel": { title: "Show or hide the diff panel", keys: "Alt+D" },
  "review.compare": { title: "Compare two refs…" },
  "review.commit": { title: "Commit…" },
  "review.push": { title: "Push…" },
  "review.pull": { title: "Open pull request…" },

  "timeline.quote": { title: "Quote the selection in a reply", keys: "Q" },

  "terminal.view": { title: "Switch between Conversation and Terminal", keys: "Mod+." },
  "terminal.log": { title: "Show the runtime log" },
  "terminal.drawer": { title: "Show or hide the terminal drawer", keys: "Mod+`" },
  "terminal.new": { title: "New shell" },
  "terminal.here": { title: "Open a shell in its folder" },

  "composer.focus": { title: "Write a message", keys: "R" },
  "composer.stop": { title: "Stop the turn" },
  "composer.unqueue": { title: "Take back queued messages", keys: "Alt+ArrowUp" },
} satisfies Record<string, Entry>;

export type CommandId = keyof typeof entries;

export const catalog: Record<CommandId, Entry> = entries;

export const commandIds = Object.keys(catalog) as CommandId[];
