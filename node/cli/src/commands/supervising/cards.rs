//! Showing a card, and `conv approve`, `deny` and `answer`.

use console::style;
use pan_model::ConversationId;
use pan_model::api::{Answer, Ask, Card, Consent, Failure, Live, Request, Shown, Step};

use crate::Result;
use crate::args::WhichCard;
use crate::client::Client;
use crate::commands::listing::short;
use crate::output::{self, cell, count, escaped, line, quoted, remark, safe};

pub fn approve(client: &mut Client, which: WhichCard, session: bool, json: bool) -> Result {
    let answer = if session { Answer::AllowSession } else { Answer::Allow };
    reply(client, which, "Approved", json, |ask| match ask {
        Ask::Question { .. } => Err(Failure::new("That card is a question.")
            .hint("Use `pan conv answer ID TEXT`, or `pan conv deny ID` to dismiss it.")),
        Ask::Plan { .. } | Ask::Consent(_) => Ok(Answer::Allow),
        Ask::Approval { .. } => Ok(answer),
    })
}

pub fn deny(client: &mut Client, which: WhichCard, json: bool) -> Result {
    reply(client, which, "Denied", json, |_| Ok(Answer::Deny))
}

pub fn answer(client: &mut Client, which: WhichCard, texts: &[String], json: bool) -> Result {
    reply(client, which, "Answered", json, |ask| {
        let steps = match ask {
            Ask::Approval { .. } | Ask::Consent(_) => {
                return Err(Failure::new("That card is an approval.")
                    .hint("Use `pan conv approve ID` or `pan conv deny ID`."));
            }
            Ask::Plan { .. } => vec![vec![texts.join(" ")]],
            Ask::Question { steps } => match &steps[..] {
                [step] => vec![picks(step, &texts.join(" "))],
                steps if steps.len() == texts.len() => {
                    steps.iter().zip(texts).map(|(step, text)| picks(step, text)).collect()
                }
                steps => {
                    let (steps, given) = (steps.len(), count(texts.len() as u32, "answer"));
                    return Err(Failure::new(format!(
                        "The question has {steps} steps, and got {given}."
                    ))
                    .hint("Give one TEXT for each step, in quotes if it has spaces."));
                }
            },
        };
        Ok(Answer::Text { steps })
    })
}

/// Prints a card, and how to answer it.
pub fn print(conversation: ConversationId, Card { id: card, ask }: &Card) {
    let heading = |what: &str| line(format!("\n{}", style(format!("{what} (card {card})")).bold()));
    let id = short(conversation);
    let how = match ask {
        Ask::Approval { tool, reason, destructive } => {
            heading("Approval");
            let [name, detail] =
                [&tool.name, &tool.detail].map(|text| text.as_deref().unwrap_or_default());
            line(tool_call(name, &tool.text, detail));
            reason.iter().for_each(|reason| line(safe(reason)));
            destructive
                .iter()
                .for_each(|what| line(style(format!("! {}", cell(what))).red().bold()));
            format!("pan conv approve {id} [--session], or pan conv deny {id}")
        }
        Ask::Question { steps } => {
            heading("Question");
            for Step { question, options, multiple, .. } in steps {
                line(safe(question) + if *multiple { " (one or more, as in 1,2)" } else { "" });
                for (number, option) in (1..).zip(options) {
                    let (label, description) = (cell(&option.label), cell(&option.description));
                    line(format!("  {number}. {label}  {}", style(description).dim()).trim_end());
                }
            }
            format!("pan conv answer {id}{}", " NUMBER|TEXT".repeat(steps.len()))
        }
        Ask::Consent(Consent { question, subject, reason, allow, deny }) => {
            heading(&cell(question));
            line(format!("{}\n{}", quoted(subject), safe(reason)));
            format!("pan conv approve {id} ({allow}), or pan conv deny {id} ({deny})")
        }
        Ask::Plan { text } => {
            heading("Plan");
            text.trim_end().lines().for_each(|text| line(escaped(text)));
            format!("pan conv approve {id}, pan conv answer {id} CHANGES, or pan conv deny {id}")
        }
    };
    remark(format!("\nAnswer with: {how}"));
}

/// All of the call that an approval would allow, so that no part of it can hide in a sequence.
fn tool_call(name: &str, text: &str, detail: &str) -> String {
    let head = format!("{} {}", style(format!("● {}", cell(name))).yellow(), escaped(text));
    if detail.is_empty() { head } else { format!("{head}\n{}", quoted(detail)) }
}

/// Answers one card by its id, so that the answer never goes to another that took its place.
fn reply(
    client: &mut Client,
    WhichCard { id, card }: WhichCard,
    done: &str,
    json: bool,
    answer: impl FnOnce(&Ask) -> Result<Answer>,
) -> Result {
    let Live { conversation, shown: Shown { cards, .. }, .. } =
        client.call(Request::Live { id })?;
    let found = cards.into_iter().find(|open| card.is_none_or(|card| card == open.id));
    let card = found.ok_or_else(|| {
        let which = card.map_or("No card is".into(), |card| format!("Card {card} is not"));
        let id = short(conversation);
        Failure::new(format!("{which} waiting in {id}; it may have been answered already."))
            .hint(format!("`pan conv wait {id}` shows what the agent needs."))
    })?;
    let (id, answer) = (conversation.to_string(), answer(&card.ask)?);
    client.call::<()>(Request::Answer { id, card: Some(card.id), answer })?;
    output::result(json, &card, |card| {
        let what = match &card.ask {
            Ask::Approval { tool, .. } => &tool.text,
            Ask::Question { steps } => steps.first().map_or("the question", |step| &step.question),
            Ask::Plan { .. } => "the plan",
            Ask::Consent(consent) => &consent.subject,
        };
        line(output::fit(&format!("{done}: {}", cell(what))));
    });
    Ok(())
}

/// The options that a text picks by number, or else the text itself.
fn picks(step: &Step, text: &str) -> Vec<String> {
    let label = |number: &str| {
        let index = number.trim().parse::<usize>().ok()?.checked_sub(1)?;
        Some(step.options.get(index)?.label.clone())
    };
    let is_label = step.options.iter().any(|option| option.label == text);
    let picked: Option<Vec<_>> = text.split(',').map(label).collect();
    picked
        .filter(|picked| !is_label && (step.multiple || picked.len() == 1))
        .unwrap_or_else(|| vec![text.into()])
}

#[cfg(test)]
mod tests {
    use pan_model::api::Choice;

    use super::*;

    #[test]
    fn a_number_picks_an_option_unless_it_is_a_label_itself() {
        let choice = |label: &str| Choice { label: label.into(), description: String::new() };
        let options = ["red", "blue", "1"].map(choice).into();
        let mut step = Step { header: "h".into(), question: "q".into(), options, multiple: false };
        assert_eq!(picks(&step, "2"), ["blue"]);
        for text in ["1", "0", "4", "green", "1,2", ""] {
            assert_eq!(picks(&step, text), [text]);
        }
        step.multiple = true;
        assert_eq!(picks(&step, "1, 2"), ["red", "blue"]);
    }

    #[test]
    fn an_approval_shows_what_stands_inside_a_sequence() {
        let shown = tool_call("Bash", "ls \x1b]; touch a \x07", "ls\r\n\x1bP; touch b");
        let end = " ls \\u001b]; touch a \\u0007\n  │ ls\n  │ \\u001bP; touch b";
        assert!(shown.ends_with(end), "{shown:?}");
    }
}
