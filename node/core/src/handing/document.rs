//! The words of a handoff: what an author is asked, what counts as a document, and what the successor is told.

use pan_model::ConversationId;
use pan_model::api::{Basis, Intent, Seed};

use crate::summarising::element;

const MIN_CHARS: usize = 200;
/// More would leave the successor little room of its own.
const MAX_CHARS: usize = 100_000;
const TITLE_CHARS: usize = 70;

struct Section {
    heading: &'static str,
    /// A heading with any of these counts, as authors reword them.
    words: &'static [&'static str],
    holds: &'static str,
}

const SECTIONS: [Section; 6] = [
    Section {
        heading: "Objective",
        words: &["objective", "goal"],
        holds: "what the user wants, with the constraints that they gave",
    },
    Section {
        heading: "What is done",
        words: &["done", "completed", "progress"],
        holds: "the work so far, and how much of it was checked",
    },
    Section {
        heading: "Decisions and dead ends",
        words: &["decision", "dead end"],
        holds: "what was chosen or ruled out, and why",
    },
    Section {
        heading: "Open work",
        words: &["open", "next", "remaining"],
        holds: "the next steps in order, with hazards and questions for the user",
    },
    Section {
        heading: "Suggested skills",
        words: &["skill"],
        holds: "skills, tools and commands that will help",
    },
    Section {
        heading: "Files and references",
        words: &["file", "reference", "artifact"],
        holds: "paths, commits, issues and links, named and not copied",
    },
];

/// What an author is asked to do.
pub fn task(focus: Option<&str>) -> String {
    let sections: String = SECTIONS
        .iter()
        .map(|Section { heading, holds, .. }| format!("- `## {heading}`: {holds}\n"))
        .collect();
    let focus = focus.map(|focus| {
        format!(
            "\n\nGive most weight to this focus. Write about it, and do not carry it out:\n{focus}"
        )
    });
    format!(
        "Write a handoff document for an agent that will take over this work and knows nothing of it. \
         Reply with the document alone, in Markdown, and use no tools. Leave out passwords, keys and tokens. \
         Use all of these headings, and write \"None\" under one that has nothing:\n{}{}",
        sections.trim_end(),
        focus.unwrap_or_default()
    )
}

/// The document in an author's reply, or a sentence on why there is none.
pub fn validated(reply: &str) -> Result<&str, String> {
    let text = unfenced(reply.trim());
    let chars = text.chars().count();
    if chars < MIN_CHARS {
        return Err(format!("The document has only {chars} characters, and needs {MIN_CHARS}."));
    }
    if chars > MAX_CHARS {
        return Err(format!("The document has more than {MAX_CHARS} characters."));
    }
    let headings = text.lines().map(str::trim_start).filter(|line| line.starts_with('#'));
    let headings: Vec<_> = headings.map(str::to_lowercase).collect();
    let has = |word: &&str| headings.iter().any(|heading| heading.contains(word));
    let missing = SECTIONS.iter().filter(|section| !section.words.iter().any(has));
    match missing.map(|section| section.heading).collect::<Vec<_>>()[..] {
        [] => Ok(text),
        ref missing => Err(format!("The document lacks the headings: {}.", missing.join(", "))),
    }
}

/// The focus, for a seed that no author has read it for.
pub fn focus_section(focus: &str) -> String {
    format!("## Focus\n\nThe handoff was meant to concentrate on this:\n\n{focus}")
}

/// The message that sets a successor going.
pub fn kickoff(intent: Intent) -> &'static str {
    match intent {
        Intent::Handoff => {
            "Take over from the handoff below: check how things stand, then go on with the open work."
        }
        Intent::Summary | Intent::Fast => {
            "We are going on from the summary below. Say in two sentences where things stand, then wait for me."
        }
    }
}

/// A seed as the successor's agent reads it, after its first message.
pub fn enclosed(seed: &Seed, source: ConversationId) -> String {
    let what = match seed.basis {
        Basis::Document => "Its handoff document follows.",
        Basis::Summary | Basis::FastSummary => "A summary of it follows.",
        Basis::CutSummary => "A summary of its start and its end follows.",
        Basis::Focus => "Nothing of it could be read for you.",
    };
    format!(
        "This conversation follows an earlier one, which `pan conv show {source} --last 40` reads. \
         {what}\n{}",
        element("handed-over", &seed.text)
    )
}

/// A successor's title when the user gives none.
pub fn title(intent: Intent, focus: Option<&str>, source_title: &str) -> String {
    let prefix = if intent == Intent::Handoff { "Handoff: " } else { "Fork: " };
    let words = focus.map_or_else(
        || source_title.trim_start_matches(prefix).into(),
        |focus| pan_index::headline(focus, TITLE_CHARS),
    );
    format!("{prefix}{words}")
}

/// Models often put a whole Markdown reply in a code block.
fn unfenced(text: &str) -> &str {
    let inner = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    inner.and_then(|inner| inner.split_once('\n')).map_or(text, |(_, inner)| inner.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn document(headings: &[&str], body: &str) -> String {
        let sections: Vec<_> = headings.iter().map(|it| format!("## {it}\n{body}")).collect();
        sections.join("\n")
    }

    #[test]
    fn a_document_needs_its_length_and_every_heading() {
        let (own, body) = (SECTIONS.map(|section| section.heading), "Words. ".repeat(9) + "End.");
        let whole = document(&own, &body);
        assert_eq!(validated(&format!("```markdown\n{whole}\n```\n")), Ok(&*whole));
        let reworded = ["Goal", "Progress", "Dead ends", "Next steps", "Skills", "Key files"];
        assert!(validated(&document(&reworded, &body)).is_ok());

        assert!(validated(&document(&own, "x")).unwrap_err().contains("needs 200"));
        let lacking = validated(&document(&own[..5], &body)).unwrap_err();
        assert_eq!(lacking, "The document lacks the headings: Files and references.");
        assert!(validated(&task(None)).is_err());
    }

    #[test]
    fn a_title_is_the_start_of_the_focus_or_the_title_of_the_source() {
        let long = title(Intent::Handoff, Some(&"é\n".repeat(500)), "Old");
        assert_eq!(long, format!("Handoff: {}…", "é ".repeat(35)));
        assert_eq!(title(Intent::Handoff, None, "Handoff: Old"), "Handoff: Old");
        assert_eq!(title(Intent::Fast, None, "Old"), "Fork: Old");
    }
}
