//! One answer from Claude Code.

use pan_model::api::Trouble;

use super::{PRODUCT, trouble};
use crate::drive::{Question, Runner};
use crate::installation::Installation;

#[rustfmt::skip]
const ARGUMENTS: [&str; 9] = [
    "--print", "--output-format", "json", "--no-session-persistence",
    "--tools", "", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands",
];

pub async fn ask(
    installation: &Installation,
    question: Question<'_>,
    runner: &Runner,
) -> Result<String, Trouble> {
    let mut command = question.command(installation, &ARGUMENTS)?;
    command.arguments.extend(["--system-prompt".into(), question.role.into()]);
    command.arguments.extend(question.model.map(|model| format!("--model={model}").into()));
    // Otherwise each `@path` in the prompt sends that file along, tools or none.
    command.env.insert("CLAUDE_CODE_DISABLE_ATTACHMENTS".into(), "1".into());

    let mut answer = None;
    let child = runner.spawn(PRODUCT.harness, command)?;
    let ended = child.exchange(question.prompt, |output| {
        // With the `verbose` setting, it is the last in a list of all messages.
        let last = output.list().pop().unwrap_or(output);
        let [kind, failed, status, result] =
            last.fields(["type", "is_error", "api_error_status", "result"]);
        if kind.word() == "result" {
            let text = result.text();
            answer = Some(match failed.is_true() {
                true => Err(trouble("", status.number(), &text)),
                false => Ok(text.into()),
            });
        }
    });
    let ended = ended.await;
    answer.unwrap_or(Err(ended))
}
