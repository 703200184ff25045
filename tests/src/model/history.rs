//! The conversation and the settings in a request, in either API's terms.

use serde_json::Value;

use super::{Request, array};

/// A tool call and its result.
#[derive(Clone, Debug)]
pub struct Call {
    pub name: String,
    /// The input and the output, each as JSON text.
    pub input: String,
    pub output: String,
}

impl Request {
    /// Those of these prompts that the user's messages hold, in order and as often as they do.
    pub fn prompts_among<'a>(&self, prompts: &[&'a str]) -> Vec<&'a str> {
        let messages = self.messages().iter().filter(|message| message["role"] == "user");
        let lines = messages.flat_map(texts).flat_map(str::lines);
        lines.filter_map(|line| prompts.iter().copied().find(|prompt| *prompt == line)).collect()
    }

    /// The model that is asked.
    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap_or_default()
    }

    /// The effort that is asked for; a budget of tokens counts as `low` or `high`.
    pub fn effort(&self) -> Option<&str> {
        let named = ["/output_config/effort", "/reasoning/effort"].map(|at| self.body.pointer(at));
        let budget = self.body["thinking"]["budget_tokens"].as_u64();
        let by_budget = budget.map(|tokens| if tokens <= 4096 { "low" } else { "high" });
        named.into_iter().flatten().find_map(Value::as_str).or(by_budget)
    }

    /// Whether the model is asked to think.
    pub fn thinks(&self) -> bool {
        let kind =
            self.body["thinking"]["type"].as_str().or(self.body["reasoning"]["effort"].as_str());
        !matches!(kind, None | Some("disabled" | "none"))
    }

    /// How many images the user's messages hold.
    pub fn images(&self) -> usize {
        let blocks = self.messages().iter().flat_map(|message| array(&message["content"]));
        blocks.filter(|block| block["type"] == "image" || block["type"] == "input_image").count()
    }

    /// The texts of the model's earlier replies.
    pub fn replies(&self) -> Vec<&str> {
        let messages = self.messages().iter().filter(|message| message["role"] == "assistant");
        messages.flat_map(texts).collect()
    }

    /// Every tool call. Fails the test where the real API would refuse how they are paired.
    #[track_caller]
    pub fn calls(&self) -> Vec<Call> {
        let (mut calls, mut waiting) = (Vec::new(), Vec::<(&Value, &Value)>::new());
        let mut ids = Vec::new();
        for message in self.messages() {
            for block in array(&message["content"]).iter().chain([message]) {
                match block["type"].as_str() {
                    Some("tool_use" | "function_call" | "custom_tool_call") => {
                        let id = first_of(block, &["call_id", "id"]);
                        assert!(!ids.contains(&id), "two calls have the id {id}");
                        ids.push(id);
                        waiting.push((id, block));
                    }
                    Some("tool_result" | "function_call_output" | "custom_tool_call_output") => {
                        let id = first_of(block, &["call_id", "tool_use_id"]);
                        let index = waiting.iter().position(|(call, _)| *call == id);
                        let (_, call) = waiting.remove(index.expect("a result follows its call"));
                        calls.push(Call {
                            name: call["name"].as_str().expect("a call names its tool").to_owned(),
                            input: first_of(call, &["input", "arguments"]).to_string(),
                            output: first_of(block, &["content", "output"]).to_string(),
                        });
                    }
                    _ if message["role"] == "user" => {
                        assert!(
                            waiting.is_empty(),
                            "the user speaks before {waiting:?} is answered"
                        );
                    }
                    _ => {}
                }
            }
        }
        assert!(waiting.is_empty(), "{waiting:?} is never answered");
        calls
    }

    fn messages(&self) -> &[Value] {
        array(first_of(&self.body, &["messages", "input"]))
    }
}

fn texts(message: &Value) -> impl Iterator<Item = &str> {
    let blocks = array(&message["content"]).iter().map(|block| &block["text"]);
    blocks.chain([&message["content"]]).filter_map(Value::as_str)
}

fn first_of<'a>(object: &'a Value, names: &[&str]) -> &'a Value {
    names.iter().find_map(|name| object.get(name)).unwrap_or(&Value::Null)
}
