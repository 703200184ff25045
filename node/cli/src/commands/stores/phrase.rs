//! Showing the recovery phrase, and asking for it.

use std::io::{BufRead, Read};

use console::style;
use pan_core::{Mistyped, Phrase};
use pan_model::api::{Failure, Secret};

use crate::output::{line, remark};
use crate::{Result, prompt};

const WORDS: usize = Phrase::WORDS;

pub fn print(phrase: &str) {
    line("Your recovery phrase. Write it down now: it is shown once, and kept nowhere.\n");
    let words: Vec<_> = phrase.split(' ').zip(1..).collect();
    for row in words.chunks(4) {
        let cells = row.iter().map(|(word, at)| {
            format!("{:>4} {:<9}", style(format!("{at}.")).dim(), style(word).bold())
        });
        line(cells.collect::<Vec<_>>().join(" ").trim_end());
    }
    line("\nWhoever has it and can reach a store or one of your machines can read everything.\n");
}

/// All of stdin, or from a terminal as many lines as it takes.
pub fn read() -> Result<Secret> {
    let is_typed = prompt::is_interactive();
    if is_typed {
        remark(format!(
            "Type or paste the {WORDS} words of your recovery phrase, on one line or several:"
        ));
    }
    let mut text = String::new();
    let mut input = std::io::stdin().lock().take(64 << 10);
    let unreadable = |error| Failure::new(format!("Cannot read the phrase: {error}."));
    loop {
        let (before, read) = (Phrase::split(&text).len(), input.read_line(&mut text));
        let found = Phrase::split(&text).len();
        if read.map_err(unreadable)? == 0 {
            return Ok(Secret(text));
        }
        // A line with nearly all the words was meant to have them all.
        if is_typed && (found >= WORDS || found >= before + WORDS - 2) {
            return mend(text);
        } else if is_typed && found > 0 && text.ends_with("\n\n") {
            remark(format!("That is {found} of {WORDS} words. Go on, or press Ctrl-C."));
        }
    }
}

/// Lets the user set slips right without typing it all again.
fn mend(mut text: String) -> Result<Secret> {
    let edit = |question: &str, initial: &str| {
        let asking = inquire::Text::new(question).with_initial_value(initial);
        prompt::ask(prompt::cancelled(), || asking.prompt())
    };
    while let Err(mistyped) = Phrase::parse(&text) {
        remark(format!("That is not the phrase: {mistyped}."));
        let mut words = Vec::from_iter(Phrase::split(&text).into_iter().map(String::from));
        let Mistyped::Unknown(slips) = mistyped else {
            text = edit("Set it right:", &words.join(" "))?;
            continue;
        };
        for slip in slips {
            words[slip.position - 1] = edit(&format!("Word {}:", slip.position), slip.likely)?;
        }
        text = words.join(" ");
    }
    Ok(Secret(text))
}
