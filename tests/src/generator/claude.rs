//! Claude Code's records, in the sizes and proportions of real transcripts.

use std::path::{Path, PathBuf};

use super::draft::{Draft, record};
use super::random::Spread;
use super::text::TEXT;

/// Where a Claude Code transcript stands.
#[derive(Clone)]
pub struct Claude {
    /// The last record's id as JSON.
    parent: String,
    /// The fields that end every record in the chain.
    context: String,
    is_subagent: bool,
    title: &'static str,
    last_prompt: String,
    backups: String,
    tokens: usize,
}

pub const PROMPT: Spread = [4, 20, 40, 90, 220, 1400, 8000, 16_000];
pub const STEPS_PER_TURN: usize = 14;

const REMARK: Spread = [10, 30, 60, 110, 200, 750, 2300, 16_000];
const SIGNATURE: Spread = [300, 380, 500, 980, 2300, 4800, 15_000, 25_000];
const COMMAND: Spread = [10, 25, 50, 90, 170, 400, 1500, 6000];
const OUTPUT: Spread = [10, 20, 60, 200, 700, 2000, 9000, 30_000];
const READ: Spread = [100, 500, 900, 1900, 4200, 9000, 36_000, 75_000];
const EDIT: Spread = [20, 100, 220, 550, 1300, 2800, 10_000, 35_000];
const ATTACHMENT: Spread = [5, 10, 30, 450, 1400, 3800, 19_000, 48_000];
const PROGRESS: Spread = [5, 10, 20, 30, 1100, 1400, 2400, 2700];
const SUBAGENT_PROGRESS: Spread = [1200, 1300, 1400, 1800, 1900, 13_000, 30_000, 34_000];
const REVISIT: f64 = 0.87;

/// Where Claude Code keeps the transcript of a session in `cwd`.
pub fn path(agent_folder: &Path, cwd: &Path, session_id: &str) -> PathBuf {
    let cwd = cwd.to_string_lossy();
    let kept = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    let folder: String =
        cwd.encode_utf16().map(|unit| kept(unit).map_or('-', char::from)).collect();
    assert!(folder.len() <= 200, "Claude Code shortens the name of so long a folder");
    agent_folder.join("projects").join(folder).join(format!("{session_id}.jsonl"))
}

impl Claude {
    pub fn begin(draft: &mut Draft, subagent: Option<&str>) -> Self {
        let Draft { cwd, session_id, .. } = &draft;
        let agent = subagent.map(|id| format!(r#","agentId":"{id}""#)).unwrap_or_default();
        Self {
            parent: "null".into(),
            context: format!(
                r#""userType":"external","entrypoint":"cli","cwd":"{cwd}","sessionId":"{session_id}","version":"2.1.358","gitBranch":"main","slug":"patient-folding-lantern"{agent}"#
            ),
            is_subagent: subagent.is_some(),
            title: draft.words(30),
            last_prompt: String::new(),
            backups: String::new(),
            tokens: 20_000,
        }
    }

    pub fn prompt(&mut self, draft: &mut Draft, text: &str) {
        let id = draft.random.uuid();
        self.chain(draft, format_args!(r#""promptId":"{id}","type":"user","message":{{"role":"user","content":"{text}"}},"permissionMode":"default""#));
        self.last_prompt = text.chars().take_while(|&letter| letter != '\\').take(200).collect();
    }

    /// One tool call, with what comes before and after it.
    pub fn step(&mut self, draft: &mut Draft) {
        let message = self.message(draft, "tool_use");
        if draft.chance(0.19) {
            let bytes = draft.random.size(&SIGNATURE);
            let signature = draft.noise(bytes);
            self.block(
                draft,
                &message,
                format_args!(r#""type":"thinking","thinking":"","signature":"{signature}""#),
            );
        }
        if draft.chance(0.32) {
            self.remark(draft, &message);
        }
        let call = format!("toolu_01{}", draft.noise(22));
        let Tool { name, input, result, details } = Tool::any(draft);
        self.block(draft, &message, format_args!(r#""type":"tool_use","id":"{call}","name":"{name}","input":{{{input}}},"caller":{{"type":"direct"}}"#));
        let source = self.parent.clone();
        self.chain(draft, format_args!(r#""type":"user","message":{{"role":"user","content":[{{"tool_use_id":"{call}","type":"tool_result","content":"{result}"}}]}},"toolUseResult":{{{details}}},"sourceToolAssistantUUID":{source}"#));
        self.progress(draft, name, &call);
        if draft.chance(0.2) {
            let content = TEXT.code(&draft.excerpt(&ATTACHMENT, REVISIT));
            self.chain(draft, format_args!(r#""type":"attachment","attachment":{{"type":"edited_text_file","filename":"src/lib.rs","snippet":"{content}"}}"#));
        }
        if !self.is_subagent {
            self.bookkeeping(draft);
        }
    }

    pub fn end_turn(&mut self, draft: &mut Draft) {
        let message = self.message(draft, "end_turn");
        self.remark(draft, &message);
        if draft.chance(0.7) {
            let (duration, hook) = (draft.random.below(600_000), draft.random.uuid());
            self.chain(draft, format_args!(r#""type":"system","subtype":"stop_hook_summary","hookCount":1,"hookInfos":[{{"command":"make lint","durationMs":{duration}}}],"hookErrors":[],"preventedContinuation":false,"stopReason":"","hasOutput":false,"level":"suggestion","toolUseID":"{hook}""#));
            self.chain(draft, format_args!(r#""type":"system","subtype":"turn_duration","durationMs":{duration},"isMeta":false"#));
        }
    }

    /// A remark without token counts, which alone would take most of a kilobyte.
    pub fn bare_remark(&mut self, draft: &mut Draft, text: &str) {
        let ending = r#""stop_reason":null"#.to_owned();
        let message = Message { id: draft.noise(22), request: draft.noise(18), ending };
        self.say(draft, &message, text);
    }

    fn progress(&mut self, draft: &mut Draft, tool: &str, call: &str) {
        let mut data = Vec::new();
        if draft.chance(0.64) {
            data.push(format!(r#""type":"hook_progress","hookEvent":"PostToolUse","hookName":"PostToolUse:{tool}","command":"scripts/after-tool.sh""#));
        }
        if draft.chance(0.11) {
            let output = TEXT.code(&draft.excerpt(&PROGRESS, REVISIT));
            data.push(format!(r#""type":"bash_progress","output":"{output}","fullOutput":"{output}","elapsedTimeSeconds":3"#));
        }
        if draft.chance(0.05) {
            let prompt = TEXT.code(&draft.excerpt(&SUBAGENT_PROGRESS, REVISIT));
            data.push(format!(
                r#""type":"agent_progress","prompt":"{prompt}","normalizedMessages":[]"#
            ));
        }
        for data in data {
            self.chain(draft, format_args!(r#""type":"progress","data":{{{data}}},"parentToolUseID":"{call}","toolUseID":"{call}""#));
        }
    }

    fn bookkeeping(&mut self, draft: &mut Draft) {
        let session = draft.session_id.clone();
        let Self { parent, title, last_prompt, backups, .. } = self;
        if draft.chance(0.14) {
            record!(
                draft,
                r#"{{"type":"last-prompt","lastPrompt":"{last_prompt}","leafUuid":{parent},"sessionId":"{session}"}}"#
            );
            record!(
                draft,
                r#"{{"type":"permission-mode","permissionMode":"default","sessionId":"{session}"}}"#
            );
        }
        if draft.chance(0.1) {
            record!(draft, r#"{{"type":"ai-title","aiTitle":"{title}","sessionId":"{session}"}}"#);
        }
        if draft.chance(0.13) {
            let (time, name) = (draft.tick(), draft.random.bits());
            if backups.len() > 3200 {
                backups.clear();
            }
            *backups += &format!(
                r#","src/module_{}.rs":{{"backupFileName":"{name:016x}@v1","version":1,"backupTime":"{time}"}}"#,
                backups.len()
            );
            let backups = &backups[1..];
            record!(
                draft,
                r#"{{"type":"file-history-snapshot","messageId":{parent},"snapshot":{{"messageId":{parent},"trackedFileBackups":{{{backups}}},"timestamp":"{time}"}},"isSnapshotUpdate":true}}"#
            );
        }
    }

    fn message(&mut self, draft: &mut Draft, stop_reason: &str) -> Message {
        let (created, output) = (draft.random.below(3000), draft.random.below(900));
        self.tokens = (self.tokens + created) % 400_000;
        let read = self.tokens;
        let counts = format!(
            r#""input_tokens":1,"cache_creation_input_tokens":{created},"cache_read_input_tokens":{read},"output_tokens":{output},"cache_creation":{{"ephemeral_1h_input_tokens":{created},"ephemeral_5m_input_tokens":0}}"#
        );
        Message {
            id: draft.noise(22),
            request: draft.noise(18),
            ending: format!(
                r#""stop_reason":"{stop_reason}","stop_sequence":null,"stop_details":null,"usage":{{{counts},"server_tool_use":{{"web_search_requests":0,"web_fetch_requests":0}},"service_tier":"standard","inference_geo":"","iterations":[{{{counts},"type":"message"}}],"speed":"standard"}}"#
            ),
        }
    }

    fn remark(&mut self, draft: &mut Draft, message: &Message) {
        let text = draft.prose(&REMARK);
        self.say(draft, message, text);
    }

    fn say(&mut self, draft: &mut Draft, message: &Message, text: &str) {
        self.block(draft, message, format_args!(r#""type":"text","text":"{text}""#));
    }

    /// Claude Code writes a record for each block of a message.
    fn block(&mut self, draft: &mut Draft, message: &Message, block: std::fmt::Arguments<'_>) {
        let Message { id, request, ending } = message;
        self.chain(draft, format_args!(r#""message":{{"model":"claude-opus-5-6","id":"msg_01{id}","type":"message","role":"assistant","content":[{{{block}}}],{ending}}},"requestId":"req_011C{request}","type":"assistant""#));
    }

    fn chain(&mut self, draft: &mut Draft, fields: std::fmt::Arguments<'_>) {
        let (uuid, time) = (draft.random.uuid(), draft.tick());
        let Self { parent, context, is_subagent, .. } = &self;
        record!(
            draft,
            r#"{{"parentUuid":{parent},"isSidechain":{is_subagent},{fields},"uuid":"{uuid}","timestamp":"{time}",{context}}}"#
        );
        self.parent = format!(r#""{uuid}""#);
    }
}

struct Message {
    id: &'static str,
    request: &'static str,
    ending: String,
}

struct Tool {
    name: &'static str,
    input: String,
    result: &'static str,
    details: String,
}

impl Tool {
    fn any(draft: &mut Draft) -> Self {
        match draft.random.below(100) {
            0..28 => Self::read(draft),
            28..54 => Self::edit(draft),
            _ => Self::shell(draft),
        }
    }

    fn read(draft: &mut Draft) -> Self {
        let lines = draft.excerpt(&READ, REVISIT);
        let (file, content, count) = (draft.file_of(&lines), TEXT.code(&lines), lines.len());
        Self {
            name: "Read",
            input: format!(r#""file_path":"{file}","limit":{count}"#),
            result: TEXT.numbered(&lines),
            details: format!(
                r#""type":"text","file":{{"filePath":"{file}","content":"{content}","numLines":{count}}}"#
            ),
        }
    }

    fn edit(draft: &mut Draft) -> Self {
        let lines = draft.excerpt(&EDIT, REVISIT);
        let (file, new) = (draft.file_of(&lines), TEXT.code(&lines));
        let old = TEXT.code(&(lines.start..lines.start + lines.len().div_ceil(2)));
        let patch = TEXT.code(&(lines.start.saturating_sub(6)..lines.end));
        Self {
            name: "Edit",
            input: format!(r#""file_path":"{file}","old_string":"{old}","new_string":"{new}""#),
            result: "The file has been updated.",
            details: format!(
                r#""filePath":"{file}","oldString":"{old}","newString":"{new}","structuredPatch":[{{"oldStart":1,"newStart":1,"lines":["{patch}"]}}],"userModified":false"#
            ),
        }
    }

    fn shell(draft: &mut Draft) -> Self {
        let (command, description) = (draft.prose(&COMMAND), draft.words(25));
        let output = TEXT.code(&draft.excerpt(&OUTPUT, REVISIT));
        Self {
            name: "Bash",
            input: format!(r#""command":"rg '{command}'","description":"{description}""#),
            result: output,
            details: format!(
                r#""stdout":"{output}","stderr":"","interrupted":false,"isImage":false"#
            ),
        }
    }
}
