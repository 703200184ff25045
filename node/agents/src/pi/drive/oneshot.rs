//! One answer from Pi.

use pan_model::api::Trouble;

use super::{PRODUCT, trouble};
use crate::drive::{Question, Runner};
use crate::installation::Installation;

#[rustfmt::skip]
const ARGUMENTS: [&str; 11] = [
    "--print", "--mode", "json", "--no-session", "--no-tools", "--no-extensions", "--no-mcp",
    "--no-skills", "--no-prompt-templates", "--no-context-files", "--no-approve",
];

pub async fn ask(
    installation: &Installation,
    question: Question<'_>,
    runner: &Runner,
) -> Result<String, Trouble> {
    let mut command = question.command(installation, &ARGUMENTS)?;
    command.arguments.extend(["--system-prompt".into(), question.role.into()]);
    command
        .arguments
        .extend(question.model.into_iter().flat_map(|it| ["--model".into(), it.into()]));

    // A request that is made again has a turn of its own, so the last one counts.
    let mut answer = None;
    let child = runner.spawn(PRODUCT.harness, command)?;
    let ended = child.exchange(question.prompt, |event| {
        let [kind, message] = event.fields(["type", "message"]);
        if kind.word() == "turn_end" {
            let [reason, error, content] =
                message.fields(["stopReason", "errorMessage", "content"]);
            answer = Some(match reason.word() {
                "error" | "aborted" => Err(trouble(&error.text())),
                _ => Ok(content.list().into_iter().map(|block| block.get("text").text()).collect()),
            });
        }
    });
    let ended = ended.await;
    answer.unwrap_or(Err(ended))
}
