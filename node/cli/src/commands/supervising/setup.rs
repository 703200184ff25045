//! `conv set`.

use console::style;
use pan_model::api::{Request, Setting, Setup, Shown, Source};

use crate::Result;
use crate::args::{MODES, Settings};
use crate::client::Client;
use crate::output::{self, cell, line, remark};

pub fn set(
    client: &mut Client,
    id: String,
    agent: Option<String>,
    settings: Settings,
    json: bool,
) -> Result {
    let (tuning, context) = settings.split();
    let (setup, note) = if agent.is_none() && tuning.is_none() && context.is_none() {
        let Shown { setup, note, .. } = client.call(Request::Live { id })?;
        (setup, note)
    } else {
        (client.call(Request::Set { id, agent, tuning, context })?, None)
    };
    output::result(json, &setup, print);
    note.iter().for_each(remark);
    Ok(())
}

fn print(Setup { agent, model, effort, thinking, mode, context }: &Setup) {
    let on_or_off = |is_on: &bool| if *is_on { "on" } else { "off" }.to_owned();
    field("Agent", agent, "");
    setting("Model", model.as_ref(), String::clone);
    setting("Effort", effort.as_ref(), String::clone);
    setting("Thinking", thinking.as_ref(), on_or_off);
    setting("Mode", Some(mode), |mode| {
        MODES.iter().filter(|(_, named)| named == mode).map(|&(word, _)| word).collect()
    });
    field("Context", if context.no_context { "none" } else { "briefing and rules" }, "");
    field("CLAUDE.md", if context.skip_memory { "skipped" } else { "read" }, "");
    for (name, is_on) in &context.skills {
        field("Skill", &format!("{name}={}", on_or_off(is_on)), "");
    }
}

fn setting<T>(name: &str, setting: Option<&Setting<T>>, words: impl Fn(&T) -> String) {
    let Some(Setting { value, source, applying }) = setting else { return };
    let source = match source {
        _ if *applying => "Applying…",
        Source::Default => "default",
        Source::Project => "project",
        Source::Set => "set",
        Source::Terminal => "terminal",
    };
    field(name, &words(value), &format!(" ({source})"));
}

fn field(name: &str, value: &str, source: &str) {
    line(format!("{} {}{}", style(format!("{name:<9}")).dim(), cell(value), style(source).dim()));
}
