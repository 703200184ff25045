//! The dialogs of Pi's extensions as cards: pan's own, whose titles are JSON, and any other's.

use pan_model::api::{Answer, Ask, Choice, Step};
use serde_json::{Value, json};

use crate::drive::support::{refusal, steps};
use crate::drive::{Effect, Likeness};
use crate::json::Json;
use crate::pi::parse::{PLAN, QUESTION, summary};
use crate::text::{append, without_escapes};

/// The response that dismisses a dialog.
pub const CANCEL: (&str, Value) = ("cancelled", Value::Bool(true));
const CONFIRMATIONS: [&str; 2] = ["Yes", "No"];

/// What decides the form of a dialog's response.
pub enum Dialog {
    Own { is_plan: bool },
    Confirm,
    Other,
}

impl Dialog {
    /// The card for an `extension_ui_request`, if that waits for a response.
    pub fn of(request: Json<'_>) -> Option<(Self, Ask, Effect, Likeness)> {
        let [method, title, message, options] =
            request.fields(["method", "title", "message", "options"]);
        let mut question = title.text().into_owned();
        if let Some(own) = Json::parse(&question).map(|it| it.get("pan")).filter(|it| it.exists()) {
            return Some(Self::own(own));
        }
        let (dialog, labels) = match method.word() {
            "confirm" => (Self::Confirm, CONFIRMATIONS.map(str::to_owned).to_vec()),
            "select" | "input" | "editor" => {
                (Self::Other, options.list().into_iter().filter_map(Json::some_text).collect())
            }
            _ => return None,
        };
        append(&mut question, &message.text());
        let options = labels.into_iter().map(|label| Choice { label, description: String::new() });
        let step = Step {
            header: "Extension".into(),
            question: without_escapes(&question),
            options: options.collect(),
            multiple: false,
        };
        Some((dialog, Ask::Question { steps: vec![step] }, Effect::Other, Likeness::default()))
    }

    /// The field of the response that carries the user's answer.
    pub fn response(&self, answer: &Answer) -> (&'static str, Value) {
        match (self, answer) {
            (Self::Own { is_plan }, _) => {
                let mut value = json!(answer);
                value["refusal"] = refusal(answer, *is_plan).into();
                ("value", value.to_string().into())
            }
            (Self::Confirm, Answer::Text { steps }) => {
                ("confirmed", steps.concat().concat().eq_ignore_ascii_case(CONFIRMATIONS[0]).into())
            }
            (Self::Other, Answer::Text { steps }) => ("value", steps.concat().join("\n").into()),
            _ => CANCEL,
        }
    }

    fn own(request: Json<'_>) -> (Self, Ask, Effect, Likeness) {
        let [tool, call, input, like] = request.fields(["tool", "call", "input", "like"]);
        let ask = match tool.word() {
            QUESTION => Ask::Question { steps: steps(input.get("questions")) },
            PLAN => Ask::Plan { text: input.get("plan").text().into() },
            name => {
                let tool = Box::new(summary(name, input).into_call(name, call));
                Ask::Approval { tool, reason: None, destructive: None }
            }
        };
        let effect = input.get("command").some_text().map_or(Effect::Other, Effect::Script);
        // The extension's word for a command is the whole of it.
        let like = Likeness { call: like.some_text(), kinds: Vec::new() };
        (Self::Own { is_plan: tool.word() == PLAN }, ask, effect, like)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_extensions_confirmation_is_a_question_that_only_yes_confirms() {
        let request = r#"{"method":"confirm","title":"Deploy?","message":"To production."}"#;
        let (dialog, ask, ..) = Dialog::of(Json::parse(request).unwrap()).unwrap();
        let Ask::Question { steps } = ask else { panic!("{ask:?}") };
        assert_eq!(steps[0].question, "Deploy?\nTo production.");
        let say = |text: &str| dialog.response(&Answer::Text { steps: vec![vec![text.into()]] });
        assert_eq!(say("Yes"), ("confirmed", true.into()));
        assert_eq!(say("later"), ("confirmed", false.into()));
        assert_eq!(dialog.response(&Answer::Deny), CANCEL);
    }
}
