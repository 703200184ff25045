//! What a transcript says of the machine and the code that it ran with.

use std::collections::BTreeSet;
use std::io::{self, BufRead};

use memchr::memmem::Finder;
use pan_model::Harness;

use crate::json::Json;
use crate::lines::Lines;
use crate::text::is_name;
use crate::{claude, codex, opencode, pi};

const WORD_BYTES: usize = 512;
/// The most servers, or skills, that are noted.
const NAMES: usize = 1000;
/// How the names begin of servers that come with an agent, its apps or the person's account.
#[rustfmt::skip]
const BUILT_IN_SERVERS: [&str; 8] = [
    "claude_ai_", "claude-in-chrome", "Claude_", "ccd_", "computer-use", "computer_use", "codex_apps", "node_repl",
];

/// Reads a whole transcript, quickly and in bounded memory.
pub fn surroundings(harness: Harness, transcript: &mut dyn BufRead) -> io::Result<Surroundings> {
    let clues = match harness {
        Harness::ClaudeCode => claude::CLUES,
        Harness::Codex => codex::CLUES,
        Harness::Pi => pi::CLUES,
        Harness::OpenCode => opencode::CLUES,
    };
    let finder = |(Clue::Word(bytes, _) | Clue::Record(bytes, _)): &Clue| Finder::new(*bytes);
    let finders: Vec<_> = clues.iter().map(finder).collect();
    let (mut lines, mut had) = (Lines::new(transcript), Surroundings::default());
    while let Some(part) = lines.read()? {
        for (clue, finder) in clues.iter().zip(&finders) {
            match clue {
                Clue::Word(bytes, note) => {
                    let rests =
                        finder.find_iter(part.bytes).map(|at| &part.bytes[at + bytes.len()..]);
                    rests.filter_map(word).for_each(|word| note(&mut had, word));
                }
                Clue::Record(_, read) => {
                    if let Some(record) =
                        finder.find(part.bytes).and_then(|_| Json::parse(part.text()?))
                    {
                        read(record, &mut had);
                    }
                }
            }
        }
    }
    Ok(had)
}

/// What a conversation had around it, as far as its transcript tells.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Surroundings {
    /// The last branch that it names, or `HEAD` when detached.
    pub branch: Option<String>,
    /// The last commit that it names as checked out.
    pub commit: Option<String>,
    pub mcp_servers: BTreeSet<String>,
    pub skills: BTreeSet<String>,
}

/// Bytes to look for in each line. With a quote among them they cannot be in anyone's text, where
/// it would be escaped.
pub(crate) enum Clue {
    /// They open a string, which is noted as far as its end or its first escape.
    Word(&'static str, fn(&mut Surroundings, &str)),
    /// They mark a rare line that is worth parsing.
    Record(&'static str, fn(Json<'_>, &mut Surroundings)),
}

impl Surroundings {
    pub(crate) fn note_branch(&mut self, name: &str) {
        if self.branch.as_deref() != Some(name) && is_name(name) {
            self.branch = Some(name.to_owned());
        }
    }

    pub(crate) fn note_server(&mut self, name: &str) {
        // A desktop app names the account's connectors by their ids.
        let built_in = name == "ide"
            || BUILT_IN_SERVERS.iter().any(|start| name.starts_with(start))
            || crate::files::uuid(name).is_some();
        if !built_in {
            note(&mut self.mcp_servers, name);
        }
    }

    /// Notes the server of a tool or namespace, if it has one.
    pub(crate) fn note_tool(&mut self, name: &str) {
        if let Some(rest) = name.strip_prefix("mcp__") {
            self.note_server(rest.split_once("__").map_or(rest, |(server, _)| server));
        }
    }

    /// Notes the servers in a Markdown list of namespaces.
    pub(crate) fn note_namespaces(&mut self, list: &str) {
        let entries = list.lines().filter_map(|line| line.strip_prefix("- "));
        entries
            .filter_map(|entry| entry.split([' ', ':']).next())
            .for_each(|it| self.note_tool(it));
    }

    pub(crate) fn note_skill(&mut self, name: &str) {
        note(&mut self.skills, name);
    }
}

fn note(names: &mut BTreeSet<String>, name: &str) {
    if is_name(name) && names.len() < NAMES && !names.contains(name) {
        names.insert(name.to_owned());
    }
}

fn word(bytes: &[u8]) -> Option<&str> {
    let end = memchr::memchr2(b'"', b'\\', &bytes[..bytes.len().min(WORD_BYTES)])?;
    str::from_utf8(&bytes[..end]).ok()
}
