//! What pan adds to a message: the agent reads all of it, and the timeline shows what the user typed.

use std::path::{Path, PathBuf};

use pan_model::api::Sender;
use pan_model::{Content, Kind};

const OPEN: &str = "\n\n<pan-context>\n";
const CLOSE: &str = "\n</pan-context>";
const ATTACHED: &str = "Attached: ";

/// A message's text, followed by the paths of its attachments and by other context.
pub fn enclose(text: &str, attachments: &[PathBuf], context: &[String]) -> String {
    let attached = attachments.iter().map(|path| format!("{ATTACHED}{}", path.display()));
    let context = context.iter().map(|text| format!("\n{}", text.replace(OPEN, "\n\n")));
    let enclosed: Vec<_> = attached.chain(context).collect();
    if enclosed.is_empty() {
        text.into()
    } else {
        [text, OPEN, &enclosed.join("\n"), CLOSE].concat()
    }
}

/// Text that the user did not type, in a form in which no `@` has an agent read a file unasked.
pub fn defused(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let is_within_word = |last: char| last.is_ascii_graphic() && !matches!(last, '(' | '[');
        if character == '@' && !safe.ends_with(is_within_word) {
            safe.push('\\');
        }
        safe.push(character);
    }
    safe
}

/// A prompt for an agent that reads the file of every `@path` in it: only the typed ones are left.
pub(crate) fn with_context_defused(prompt: &str) -> String {
    let (typed, context) = prompt.split_at(prompt.find(OPEN).unwrap_or(prompt.len()));
    [typed, &defused(context)].concat()
}

/// The line that says who put a message. As the first of its context, it marks the message on the timeline.
pub fn signature(sender: Sender) -> &'static str {
    match sender {
        Sender::Agent => "From: an agent, not the user.",
        Sender::Run => "From: pan, on the user's standing order.",
        Sender::Resume => "From: the user, who deferred it until now.",
        Sender::Pan => "From: pan, on the user's behalf.",
        Sender::Review => "From: pan, as a review that the user does not see.",
    }
}

/// Moves a message's enclosure out of its text.
pub(crate) fn open(content: &mut Content) {
    let Some(rest) = content.text.trim_end().strip_suffix(CLOSE) else { return };
    // A message that is only attachments may have lost its leading line feeds.
    let parts =
        rest.rsplit_once(OPEN).or_else(|| Some(("", rest.strip_prefix(OPEN.trim_start())?)));
    let Some((typed, mut enclosed)) =
        parts.filter(|_| matches!(content.kind, Kind::User | Kind::Command))
    else {
        return;
    };
    while let Some(line) = enclosed.strip_prefix(ATTACHED) {
        let path;
        (path, enclosed) = line.split_once('\n').unwrap_or((line, ""));
        content
            .attachments
            .extend(Path::new(path).file_name().map(|name| name.display().to_string()));
    }
    let signed = |sender| Some((sender, enclosed.trim_start().strip_prefix(signature(sender))?));
    let senders = [Sender::Agent, Sender::Run, Sender::Resume, Sender::Pan, Sender::Review];
    if let Some((sender, rest)) = senders.into_iter().find_map(signed) {
        (content.sender, enclosed) = (Some(sender), rest);
    }
    content.detail = Some(enclosed.trim().to_owned()).filter(|context| !context.is_empty());
    content.text = typed.to_owned();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn opened(text: &str) -> Content {
        let mut content = Content::new(Kind::User, text.trim());
        open(&mut content);
        content
    }

    #[test]
    fn the_timeline_shows_what_was_typed_whatever_the_context_holds() {
        let quoted = enclose("inner", &[], &["more".into()]);
        let content = opened(&enclose("look", &["/a/b c.png".into()], &[quoted]));
        assert_eq!(
            (&*content.text, &content.attachments[..]),
            ("look", &["b c.png".to_owned()][..])
        );
        assert!(content.detail.unwrap().starts_with("inner"));
    }

    #[test]
    fn only_what_was_typed_mentions_a_file() {
        let safe = r#"\@a (\@/b) 。\@c me@example.com "@types/node""#;
        assert_eq!([defused(&safe.replace('\\', "")), defused(safe)], [safe, safe]);
        let prompt = |quoted: &str| {
            enclose("@mine", &["/a/@b".into()], &[quoted.into(), OPEN.trim_start().into()])
        };
        assert_eq!(with_context_defused(&prompt("@theirs")), prompt(r"\@theirs"));
    }

    #[test]
    fn a_message_may_be_only_an_attachment() {
        let content = opened(&enclose("", &["/a/b.md".into()], &[]));
        assert_eq!((&*content.text, content.attachments.len(), content.detail), ("", 1, None));
    }
}
