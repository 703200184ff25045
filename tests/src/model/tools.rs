//! How each agent wants a model to run a command, write a file, ask, plan and delegate.

use serde_json::{Value, json};

use super::script::{Reply, text};
use super::{array, strings};
use crate::Harness;

/// The tools that a turn's request offers.
#[derive(Clone, Copy)]
pub struct Tools<'a> {
    harness: Harness,
    request: &'a Value,
}

impl<'a> Tools<'a> {
    /// The agents also quote a prompt to ask for a title, with no tools or with a format to answer in.
    pub fn of(request: &'a Value) -> Option<Self> {
        let in_input = array(&request["input"]).iter().flat_map(|item| array(&item["tools"]));
        let tools: Vec<_> = array(&request["tools"]).iter().chain(in_input).collect();
        let takes =
            |field| tools.iter().any(|tool| tool["input_schema"]["properties"][field].is_object());
        let harness = if tools.is_empty() || !request["text"]["format"].is_null() {
            return None;
        } else if request["input"].is_array() {
            Harness::Codex
        } else if takes("filePath") {
            Harness::OpenCode
        } else if tools.iter().any(|tool| tool["name"] == "read") {
            Harness::Pi
        } else {
            Harness::ClaudeCode
        };
        Some(Self { harness, request })
    }

    pub fn shell(self, command: &str) -> Reply {
        match self.harness {
            Harness::ClaudeCode => call("Bash", json!({ "command": command })),
            // Sooner than that, Codex would tell the model to go on while the command runs.
            Harness::Codex => {
                call("exec_command", json!({ "cmd": command, "yield_time_ms": 30_000 }))
            }
            Harness::Pi | Harness::OpenCode => call("bash", json!({ "command": command })),
        }
    }

    /// Makes a file of one line.
    pub fn write(self, path: &str, line: &str) -> Reply {
        let content = format!("{line}\n");
        match self.harness {
            Harness::ClaudeCode => call("Write", json!({ "file_path": path, "content": content })),
            Harness::Codex => {
                let patch =
                    format!("*** Begin Patch\n*** Add File: {path}\n+{content}*** End Patch");
                call("apply_patch", patch.into())
            }
            Harness::Pi => call("write", json!({ "path": path, "content": content })),
            Harness::OpenCode => call("write", json!({ "filePath": path, "content": content })),
        }
    }

    /// `steps` is `QUESTION | OPTION | OPTION`, with `;` between steps. `Pick any` begins one that takes several.
    pub fn ask(self, steps: &str) -> Reply {
        let questions = (1..).zip(steps.split(';')).map(|(number, step)| {
            let is_multiple = step.trim().starts_with("Pick any");
            let mut parts = step.split('|').map(str::trim);
            let mut question =
                json!({ "header": format!("Step {number}"), "question": parts.next() });
            let option =
                |label| json!({ "label": label, "description": format!("Go with {label}") });
            question["options"] = parts.map(option).collect();
            match self.harness {
                Harness::ClaudeCode | Harness::Pi => question["multiSelect"] = is_multiple.into(),
                Harness::Codex => question["id"] = format!("step_{number}").into(),
                Harness::OpenCode => question["multiple"] = is_multiple.into(),
            }
            question
        });
        let name = match self.harness {
            Harness::ClaudeCode => "AskUserQuestion",
            Harness::Codex => "request_user_input",
            Harness::Pi => "ask_user",
            Harness::OpenCode => "question",
        };
        call(name, json!({ "questions": questions.collect::<Vec<_>>() }))
    }

    pub fn plan(self, plan: &str) -> Option<Reply> {
        Some(match self.harness {
            Harness::ClaudeCode => self.write(self.plan_file()?, plan),
            Harness::Codex => text(&format!("<proposed_plan>\n{plan}\n</proposed_plan>")),
            _ if self.offers("propose_plan") => call("propose_plan", json!({ "plan": plan })),
            Harness::Pi | Harness::OpenCode => text(plan),
        })
    }

    pub fn delegate(self, task: &str) -> Option<Reply> {
        let mut input = json!({ "description": "A small task", "prompt": task });
        match self.harness {
            Harness::ClaudeCode => {
                input["run_in_background"] = false.into();
                Some(call("Agent", input))
            }
            Harness::Codex => Some(call("multi_agent_v1.spawn_agent", json!({ "message": task }))),
            Harness::OpenCode => {
                input["subagent_type"] = "general".into();
                Some(call("task", input))
            }
            Harness::Pi => None,
        }
    }

    /// What follows the call that was just answered, where a directive takes two.
    pub fn next_step(self) -> Option<Reply> {
        let messages = array(&self.request["messages"]);
        let last = messages.iter().rfind(|message| message["role"] == "assistant")?;
        let written = array(&last["content"]).last()?["input"]["file_path"].as_str()?;
        (written == self.plan_file()?).then(|| call("ExitPlanMode", json!({})))
    }

    /// Where Claude Code has said that its plan goes.
    fn plan_file(self) -> Option<&'a str> {
        let words = strings(&self.request["messages"]).into_iter().flat_map(str::split_whitespace);
        words
            .rev()
            .find(|word| word.starts_with('/') && word.contains("/plans/") && word.ends_with(".md"))
    }

    fn offers(self, name: &str) -> bool {
        array(&self.request["tools"]).iter().any(|tool| tool["name"] == name)
    }
}

fn call(name: &str, input: Value) -> Reply {
    Reply::Tool { name: name.to_owned(), input }
}
