//! A conversation in terms that any agent can be given.

mod window;

use jiff::Timestamp;
use pan_model::{Content, Format, Harness, Item, Kind};
use serde_json::{Value, json};

use self::window::Window;

/// The tools whose input is a shell command, in all the agents.
const SHELLS: [&str; 6] = ["Bash", "bash", "shell", "shell_command", "exec_command", "user_shell"];
const NAME_CHARS: usize = 64;
const LEAST_ROOM: usize = 2000;

/// The messages and tool calls of a timeline, fitted to another agent's context window.
#[derive(Clone, Debug, PartialEq)]
pub struct Script {
    pub from: Harness,
    pub title: String,
    /// Begins with a `User` and ends with an `Assistant`; the times never fall, and none is in the future.
    pub steps: Vec<(Timestamp, Step)>,
    /// What could not be carried, a sentence each.
    pub left_out: Vec<String>,
}

/// One message or tool call.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    User(String),
    Assistant(String),
    /// A call with its result. `name` is one that model APIs accept, and `input` is a JSON object,
    /// which has a `command` only if the call ran one in a shell.
    Tool {
        name: String,
        input: Value,
        output: String,
        failed: bool,
    },
}

impl Script {
    /// Fits a timeline, oldest first, into `room` tokens, holding no more than that in memory.
    pub fn new(from: Harness, title: &str, items: impl Iterator<Item = Item>, room: usize) -> Self {
        let closing = format!(
            "[This conversation was carried over from {from}. The tool calls above are a record of its work, \
             and may not have the form that the tools here take.]"
        );
        let mut window = Window::new(room.saturating_sub(window::tokens(&closing)));
        let mut missed = Missed::default();
        let mut private = false;
        for item in items {
            // The person kept such a command and its output from the model.
            let Content { kind, text, call, .. } = &item.content;
            let output = private && *kind == Kind::Result && call.is_none();
            private = *kind == Kind::Command && text.starts_with("!!");
            if private || output {
                continue;
            }
            missed.count(&item);
            add(&mut window, item);
        }
        let fitted = window.finish();
        let mut steps = fitted.steps;
        // A terminal may fold all but the last message of a turn.
        match steps.last_mut() {
            Some((_, Step::Assistant(reply))) => reply.extend(["\n\n", &closing]),
            _ => steps.push((None, Step::Assistant(closing))),
        }
        let summarised =
            if fitted.summarised { ", in favour of the agent's own summary" } else { "" };
        let left_out = [
            (missed.reasoning, "reasoning block", "left out".into()),
            (missed.images, "image", "left out".into()),
            (missed.subagents, "subagent timeline", "left out".into()),
            (missed.errors, "error notice", "left out".into()),
            (missed.cut + fitted.shortened, "long message or tool call", "shortened to fit".into()),
            (fitted.turns, "early turn", format!("left out to fit{summarised}")),
            (fitted.others, "other message or tool call", format!("left out to fit{summarised}")),
        ];
        let left_out = left_out.into_iter().filter_map(|(count, noun, fate)| match count {
            0 => None,
            1 => Some(format!("1 {noun} was {fate}.")),
            _ => Some(format!("{count} {}s were {fate}.", noun.replace(" or ", "s or "))),
        });
        Self { from, title: title.into(), steps: dated(steps), left_out: left_out.collect() }
    }

    /// Whether the step at `index` is the last of its turn.
    pub(crate) fn ends_turn(&self, index: usize) -> bool {
        self.steps.get(index + 1).is_none_or(|(_, next)| matches!(next, Step::User(_)))
    }
}

/// The room in a context window, of which the rest is for the agent's own prompt and its work.
pub fn room_in(window: usize) -> usize {
    (window / 2).max(LEAST_ROOM)
}

/// What a call ran in a shell. Every agent has a tool for that, and shows it best.
pub fn shell_command(input: &Value) -> Option<&str> {
    input.get("command")?.as_str()
}

/// What no script holds, however much room there is.
#[derive(Default)]
struct Missed {
    reasoning: usize,
    images: usize,
    subagents: usize,
    errors: usize,
    cut: usize,
    /// A call and its result may both name their subagent.
    last_subagent: Option<String>,
}

impl Missed {
    fn count(&mut self, Item { content, cut, .. }: &Item) {
        self.reasoning += usize::from(content.kind == Kind::Reasoning);
        self.errors += usize::from(content.kind == Kind::Notice && content.failed);
        self.images += content.images as usize;
        self.cut += usize::from(*cut && content.kind != Kind::Reasoning);
        if content.subagent.is_some() && content.subagent != self.last_subagent {
            self.subagents += 1;
            self.last_subagent.clone_from(&content.subagent);
        }
    }
}

fn add(window: &mut Window, Item { at, content, .. }: Item) {
    let Content { kind, text, name, call, detail, format, failed, steering, sender, .. } = content;
    let signature = Vec::from_iter(sender.map(|sender| crate::signature(sender).into()));
    let blank = text.trim().is_empty();
    match kind {
        Kind::Command if text.starts_with('!') => {
            window.call(at, None, "user_shell".into(), json!({"command": text[1..]}));
        }
        // Model APIs refuse a message without text.
        Kind::User if blank => window.prompt(at, "[An attachment]".into(), steering),
        Kind::User | Kind::Command => {
            window.prompt(at, crate::enclose(&text, &[], &signature), steering);
        }
        Kind::Tool => {
            let name = api_name(name.as_deref().unwrap_or_default());
            let input = input(&name, text, detail, format);
            window.call(at, call, name, input);
        }
        Kind::Result => window.result(at, call, &text, failed),
        Kind::Assistant if !blank => window.reply(at, text),
        Kind::Notice if !blank && !failed => window.reply(at, format!("[{text}]")),
        Kind::Compaction if !blank => window.summary(text),
        Kind::Assistant | Kind::Notice | Kind::Compaction | Kind::Reasoning => {}
    }
}

fn api_name(name: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    if name.is_empty() { "tool".into() } else { name.chars().take(NAME_CHARS).map(plain).collect() }
}

fn input(name: &str, line: String, detail: Option<String>, format: Option<Format>) -> Value {
    match (detail, format) {
        (Some(diff), Some(Format::Diff)) => json!({"path": line, "diff": diff}),
        (detail, _) if SHELLS.contains(&name) => json!({"command": detail.unwrap_or(line)}),
        (Some(detail), _) if !detail.contains(line.trim_end_matches(" …")) => {
            json!({"input": line, "text": detail})
        }
        (detail, _) => json!({"input": detail.unwrap_or(line)}),
    }
}

fn dated(steps: Vec<(Option<Timestamp>, Step)>) -> Vec<(Timestamp, Step)> {
    let now = Timestamp::now();
    let mut time = steps.iter().find_map(|(at, _)| *at).unwrap_or(now).max(Timestamp::UNIX_EPOCH);
    let date = |(at, step): (Option<Timestamp>, Step)| {
        time = at.unwrap_or(time).max(time).min(now);
        (time, step)
    };
    steps.into_iter().map(date).collect()
}
