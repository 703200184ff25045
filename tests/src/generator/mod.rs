//! Seeded transcripts of Claude Code and Codex, filed where the agents file them.
//!
//! Their line sizes, mix of records and compressibility follow real transcripts, their text is
//! invented, and the real agents can resume them. A seed gives the same bytes for the same folders.

mod claude;
mod codex;
mod draft;
mod random;
mod text;

use std::fs::File;
use std::io::Write;
use std::mem;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde_json::Value;

use self::claude::Claude;
use self::codex::Codex;
use self::draft::Draft;
use self::random::{Random, Spread};
use crate::{Harness, Machine};

/// Writes conversations, each later than the one before.
pub struct Generator {
    random: Random,
    clock: i64,
}

/// A generated transcript, which can go on.
#[derive(Clone)]
pub struct Transcript {
    pub harness: Harness,
    pub session_id: String,
    pub path: PathBuf,
    /// A word in the first prompt, and in no other conversation.
    pub keyword: String,
    /// How many prompts it holds.
    pub prompts: usize,
    draft: Draft,
    format: Format,
}

#[derive(Clone)]
enum Format {
    Claude(Claude),
    Codex(Codex),
}

/// 2025-06-01, long enough ago that no generated conversation counts as active.
const FIRST_DAY: i64 = 1_748_736_000_000;
const HISTORY_MILLISECONDS: i64 = 150 * 24 * 3600 * 1000;
const PROJECTS: [&str; 8] =
    ["shop", "billing", "website", "mobile", "infra", "docs", "search", "scripts"];

impl Generator {
    /// A generator whose conversations differ from those of every other seed.
    pub fn new(seed: u64) -> Self {
        Self { random: Random::new(seed), clock: FIRST_DAY }
    }

    /// Months of history in several projects, about `bytes` in all and oldest first.
    pub fn history(
        &mut self,
        machine: &Machine,
        conversations: usize,
        bytes: usize,
    ) -> Vec<Transcript> {
        let projects = PROJECTS.map(|name| machine.folder(&format!("history/{name}")));
        let sizes = sizes(&mut self.random, conversations, bytes);
        let write = |bytes| {
            self.clock += HISTORY_MILLISECONDS / conversations as i64;
            let harness =
                if self.random.chance(0.7) { Harness::ClaudeCode } else { Harness::Codex };
            let cwd = self.random.pick(&projects);
            self.conversation(machine, harness, cwd, bytes)
        };
        sizes.into_iter().map(write).collect()
    }

    /// One conversation in `cwd`, whose transcript ends with the turn that takes it past `bytes`.
    pub fn conversation(
        &mut self,
        machine: &Machine,
        harness: Harness,
        cwd: impl AsRef<Path>,
        bytes: usize,
    ) -> Transcript {
        let (folder, cwd) = (machine.agent(harness).folder(), cwd.as_ref());
        let mut random = Random::new(self.random.bits());
        let session_id = match harness {
            Harness::ClaudeCode => random.uuid(),
            _ => random.uuid_at(self.clock),
        };
        let keyword = format!("k{:012x}", random.bits() >> 16);
        let mut draft =
            Draft::new(random, session_id.clone(), escape(&cwd.to_string_lossy()), self.clock);
        let (path, format) = match harness {
            Harness::ClaudeCode => (
                claude::path(&folder, cwd, &session_id),
                Format::Claude(Claude::begin(&mut draft, None)),
            ),
            Harness::Codex => {
                (codex::path(&folder, &draft), Format::Codex(Codex::begin(&mut draft)))
            }
            other => panic!("there are no generated transcripts of {other}"),
        };
        let mut transcript =
            Transcript { harness, session_id, path, keyword, prompts: 0, draft, format };
        if harness == Harness::ClaudeCode && self.random.chance(0.25) {
            transcript.subagent().write(bytes / 10);
        }
        transcript.write(bytes);
        self.clock = transcript.draft.clock;
        transcript
    }
}

impl Transcript {
    /// Appends a prompt that is dated now, which makes the conversation an active one.
    pub fn add_prompt(&mut self, text: &str) {
        self.draft.catch_up();
        self.prompt(&escape(text));
        crate::append(&self.path, mem::take(&mut self.draft.out));
    }

    /// The records of a remark by the agent, dated now, for the caller to append to the file.
    pub fn next_remark(&mut self, text: &str) -> String {
        self.draft.catch_up();
        match &mut self.format {
            Format::Claude(claude) => claude.bare_remark(&mut self.draft, &escape(text)),
            Format::Codex(_) => codex::say(&mut self.draft, &escape(text), "commentary"),
        }
        mem::take(&mut self.draft.out)
    }

    /// Exactly `bytes` of prose, to fill a message with.
    pub fn filler(&mut self, bytes: usize) -> &'static str {
        &self.draft.words(bytes)[..bytes]
    }

    fn subagent(&mut self) -> Self {
        let id = format!("a{:016x}", self.draft.random.bits());
        let mut subagent = self.clone();
        subagent.path = self.path.with_extension("").join(format!("subagents/agent-{id}.jsonl"));
        subagent.draft.random = Random::new(self.draft.random.bits());
        subagent.format = Format::Claude(Claude::begin(&mut subagent.draft, Some(&id)));
        subagent
    }

    fn write(&mut self, bytes: usize) {
        crate::write(&self.path, "");
        let mut file = File::create(&self.path).expect("make a transcript");
        let mut written = 0;
        while written < bytes {
            self.turn(bytes - written);
            let records = mem::take(&mut self.draft.out);
            file.write_all(records.as_bytes()).expect("write a transcript");
            written += records.len();
        }
        let end = UNIX_EPOCH + Duration::from_millis(self.draft.clock.unsigned_abs());
        file.set_modified(end).expect("date a transcript");
    }

    fn turn(&mut self, room: usize) {
        let (prompt_size, mean_steps): (&Spread, _) = match self.format {
            Format::Claude(_) => (&claude::PROMPT, claude::STEPS_PER_TURN),
            Format::Codex(_) => (&codex::PROMPT, codex::STEPS_PER_TURN),
        };
        let text = self.draft.prose(prompt_size);
        self.prompt(&if self.prompts == 0 {
            format!("{} {text}", self.keyword)
        } else {
            text.to_owned()
        });
        let mut steps = self.draft.random.below(2 * mean_steps + 1);
        while steps > 0 && self.draft.out.len() < room {
            steps -= 1;
            match &mut self.format {
                Format::Claude(claude) => claude.step(&mut self.draft),
                Format::Codex(codex) => codex.step(&mut self.draft),
            }
        }
        match &mut self.format {
            Format::Claude(claude) => claude.end_turn(&mut self.draft),
            Format::Codex(codex) => codex.end_turn(&mut self.draft),
        }
    }

    fn prompt(&mut self, escaped: &str) {
        self.prompts += 1;
        match &mut self.format {
            Format::Claude(claude) => claude.prompt(&mut self.draft, escaped),
            Format::Codex(codex) => codex.prompt(&mut self.draft, escaped),
        }
    }
}

/// Log-normal sizes that add up to `bytes`. As in real histories, 1 in 100 is over 4.5 MB, for any
/// mean that allows it; a mean of 0.3 to 1.1 MB gives the real medians of 40 to 900 KB.
fn sizes(random: &mut Random, count: usize, bytes: usize) -> Vec<usize> {
    const NORMAL_P99: f64 = 2.326;
    let mean = bytes as f64 / count as f64;
    let slack = NORMAL_P99.powi(2) - 2.0 * (4.5e6 / mean).ln();
    let deviation = if slack < 0.0 { 1.0 } else { (NORMAL_P99 - slack.sqrt()).max(0.5) };
    let weights: Vec<_> = (0..count).map(|_| (deviation * random.normal()).exp()).collect();
    let scale = bytes as f64 / weights.iter().sum::<f64>();
    weights.iter().map(|weight| (weight * scale).ceil() as usize).collect()
}

/// Text as it stands between the quotes of a JSON string.
fn escape(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn z1_one_conversation_in_a_hundred_is_over_four_and_a_half_megabytes() {
        for mean in [350_000, 1_000_000] {
            let mut sizes = sizes(&mut Random::new(1), 20_000, 20_000 * mean);
            sizes.sort_unstable();
            assert!((40_000..900_000).contains(&sizes[10_000]), "median {}", sizes[10_000]);
            assert!((4_000_000..5_000_000).contains(&sizes[19_800]), "p99 {}", sizes[19_800]);
        }
    }
}
