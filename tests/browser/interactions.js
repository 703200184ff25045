// A tour of the dashboard, for the `interactions` benchmark.
//
// It begins at Home. The history has a conversation named Longest, and one named Work, whose agent
// has changed files in a repository and asks before it runs a command.

const button = (name) => `role=button[name="${name}"]`;
const link = (name) => `role=link[name="${name}"]`;
const item = (name) => `role=menuitem[name^="${name}"]`;
const place = (path) => `nav a[href="${path}"]`;
const chip = (name) => `.composer [data-name=${name}]`;

/** A step is a verb of `Tab` with its argument, and the CSS selector and text of what then appears. */
const step = (verb) => (name, target, selector, text) => ({ name, verb, target, selector, text });
const [click, press, menu] = ["click", "press", "menu"].map(step);

/** A step with no name only leads to the next. */
const untimed = (verb, ...values) => ({ verb, values });
const close = untimed("dismiss");
const NO_LAYER = "body:not(:has([role=dialog], [role=menu]))";

/** Opens a dialog or a menu, and closes it again. */
const peek = (...values) => [click(...values), close];

/** The same for an action of the open conversation. */
const action = (name, label, selector, text) => [
  untimed("click", button("Actions")),
  untimed("sees", item(label)),
  ...peek(name, item(label), selector, text),
];

const home = [
  press("a first key in the composer", "/", ".suggestions .row"),
  press("narrowing / commands", "g", ".suggestions .row:first-child", "/goal"),
  untimed("fill", ".composer textarea", ""),
  press("@ mentions", "@", ".suggestions .row"),
  untimed("fill", ".composer textarea", ""),
  peek("the agent menu", chip("Agent"), "[role=menu]"),
  peek("the model menu", chip("Model"), "[role=menu]"),
  peek("the mode menu", chip("Mode"), "[role=menu]"),
  click("the run mode menu", chip("Run"), "[role=menu]"),
  peek("the run dialog", "role=menuitemradio >> nth=1", ".modal"),
  peek("the folder picker", "role=button[name^='Folder:']", ".picker [role=option]", "shop"),
  press("the options dialog", "Alt+Shift+N", ".modal select"),
  press("closing a dialog", "Escape", NO_LAYER),
];

const sidebar = [
  press("hiding the sidebar", "Control+b", "[data-sidebar=false]"),
  press("showing the sidebar", "Control+b", "[data-sidebar=true]"),
  click("showing more of a project", ".side-list .more >> nth=0", ".side-list .family"),
  click("folding a project", ".project >> nth=1", ".project[aria-expanded=false]"),
  click("unfolding a project", ".project >> nth=1", ".side-list .family"),
  menu("a row's context menu", ".side-list .family >> nth=1", "[role=menu]"),
  close,
  click("opening a first conversation", ".side-list .family a >> nth=2", "main article"),
  press("the next conversation", "j", "main article"),
  press("the previous tab", "Alt+[", "main article"),
  press("closing a tab", "Alt+w", "main article"),
];

const search = [
  untimed("click", "[type=search]"),
  press("searching for one letter", "t", ".hit"),
  untimed("write", "h"),
  press("searching for a common word", "e", ".hit mark", "the"),
  click("a search filter's menu", button("Agent"), "[role=menu]"),
  click("filtering a search", "role=menuitemradio[name=Codex]", ".hits:not(:has(.claude-code))"),
  click("opening a hit", ".hit >> nth=3", "main article[aria-current]"),
  click("clearing a search", button("Clear search"), ".side-layer:not([inert]) .side-list"),
];

const longest = [
  press("the palette", "Control+k", ".picker [role=option]"),
  press("a key in the palette", "l", ".picker [role=option]"),
  untimed("write", "ongest"),
  untimed("sees", "[role=option][aria-selected=true]:has-text('Longest'):not(:has-text('Search'))"),
  press("opening the longest conversation", "Enter", "main article"),
  press("going to its start", "Home", "main article"),
  click("opening internal work", ".is-shelf button >> nth=0", "main article[data-shelved=true]"),
  click(
    "opening a step",
    "[data-shelved=true] .fold > button:enabled >> nth=0",
    ".panel, .thought",
  ),
  untimed("hover", ".is-user >> nth=0"),
  click("adding a bookmark", `.is-user >> ${button("Bookmark")} >> nth=0`, ".bookmarked"),
  press("going to its end", "End", "main article"),
  click("the bookmarks", "[title=Bookmarks]", ".bookmark"),
  click("going to a bookmark", ".bookmark .row", "main article[aria-current]"),
  untimed("click", "[title=Bookmarks]"),
  click("removing a bookmark", button("Remove bookmark"), ".popup .hint"),
  close,
  peek("the summary", button("Summary"), ".popup .summary"),
  peek("the activity log", button("Activity"), ".popup", "Activity"),
  peek("the actions menu", button("Actions"), "[role=menu]"),
  action("the rename dialog", "Rename", ".modal input"),
  action("the project picker", "Move to project", ".picker [role=option]"),
  action("the handoff dialog", "Continue in a new", ".modal .continue-ways"),
  action("the branches dialog", "Branches", ".modal .point"),
  action("the fork picker", "Fork from a prompt", ".picker [role=option]"),
  action("the pull requests dialog", "Pull requests", ".modal"),
  action("the issue dialog", "Link an issue", ".modal input"),
  press("the snooze picker", "Alt+z", ".picker [role=option]"),
  close,
  press("the Continue here dialog", "c", ".modal .facts"),
  close,
];

const work = [
  click("opening a live conversation", ".side-list a:has-text('Work')", ".turn-files"),
  peek("the usage", "[title=Usage]", ".usage-facts"),
  click("the diff panel", button("Changes"), ".diff-line"),
  click("a split diff", "role=radio[name=Split]", ".diff-lines[data-split=true]"),
  click("a diff against the default branch", "role=button[name^='vs ']", ".diff-line"),
  peek("the commit dialog", button("Commit…"), ".modal textarea"),
  click("comparing refs", button("Compare…"), ".review-compare"),
  click("closing the diff panel", button("Close the diff panel"), "main article"),
  untimed("click", ".composer textarea"),
  press("@ mentions in a repository", "@", ".suggestions .row"),
  untimed("fill", ".composer textarea", ""),
  press("recalling a prompt", "ArrowUp", ".composer textarea:not(:placeholder-shown)"),
  untimed("fill", ".composer textarea", "RUN: touch more"),
  press("sending a message", "Enter", ".is-user", "touch more"),
  untimed("sees", ".ask"),
  click("answering a card", ".ask >> role=button[name^=Allow] >> nth=-1", ".dock:not(:has(.ask))"),
  untimed("sees", "header .tab .state-mark, .tab [aria-current] [data-state=idle]"),
  press("a first shell", "Control+`", ".xterm-screen"),
  click("ending a shell", "role=button[name^='End the shell']", ".workspace:not(:has(.shells))"),
];

const pages = [
  click("the Inbox", place("/inbox"), ".inbox-row"),
  press("settling", "Alt+s", ".board .fold"),
  click("opening a fold of the Inbox", ".board .fold", ".inbox-row[data-folded=true]"),
  untimed("hover", ".inbox-row[data-folded=true]"),
  click("unsettling", button("Move back to the Inbox"), ".board:not(:has(.fold))"),
  click("Projects", place("/projects"), ".checkout"),
  peek("the dialog that adds a project", button("Add a project"), ".modal input"),
  press("the Inbox panel", "Alt+i", ".inbox-panel .inbox-row"),
  untimed("press", "Alt+i"),
  click("Issues", place("/issues"), "main :is(.issue, .empty)"),
  click("Machines", place("/machines"), ".sharing .entry", "B ·"),
  peek("the invitation dialog", button("Invite"), ".modal .sharing .entry"),
  peek("the store dialog", button("Add a store"), ".modal input"),
  click("Settings", place("/settings"), ".sheet h2", "Appearance"),
  click("the dark theme", "role=radio[name=Dark]", "[data-theme=dark]"),
  click("the shortcuts", link("Shortcuts"), ".shortcut"),
  click("the rules", link("Rules"), ".sheet textarea"),
  click("notes and tasks", link("Notes and tasks"), ".shelf-list"),
  click("the agents", link("Agents"), ".instance"),
  click("Home", place("/"), ".recent .row"),
];

export const tour = [home, sidebar, search, longest, work, pages].flat(2);
