//! Codex's records, in the sizes and proportions of real rollouts.

use std::path::{Path, PathBuf};

use super::draft::{Draft, record};
use super::random::Spread;
use super::text::TEXT;

/// Where a Codex rollout stands.
#[derive(Clone)]
pub struct Codex {
    turn: String,
    /// Sent again with every turn.
    instructions: &'static str,
    tokens: usize,
}

pub const PROMPT: Spread = [4, 35, 60, 120, 300, 730, 4000, 6000];
pub const STEPS_PER_TURN: usize = 9;

const BASE_INSTRUCTIONS: Spread = [14_000, 14_500, 14_700, 15_000, 24_000, 26_000, 26_500, 27_000];
const TURN_INSTRUCTIONS: Spread = [100, 150, 1100, 4700, 4800, 4800, 4800, 4800];
const INJECTED: Spread = [200, 300, 500, 1500, 5000, 12_000, 30_000, 35_000];
const REMARK: Spread = [60, 130, 170, 210, 270, 350, 900, 2000];
const ANSWER: Spread = [100, 400, 620, 1050, 1950, 2750, 8000, 10_000];
const COMMAND: Spread = [5, 15, 30, 50, 90, 150, 480, 1000];
const OUTPUT: Spread = [5, 30, 140, 1250, 4600, 8900, 32_000, 52_000];
const PATCH: Spread = [150, 250, 350, 850, 2050, 4700, 11_000, 13_500];
/// Codex cuts the output that it repeats in an event.
const LONGEST_EVENT_OUTPUT: usize = 11_000;
const REVISIT: f64 = 0.79;

/// Where Codex keeps the rollout of a session that begins now.
pub fn path(agent_folder: &Path, draft: &Draft) -> PathBuf {
    let start = draft.now().strftime("sessions/%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S");
    agent_folder.join(format!("{start}-{}.jsonl", draft.session_id))
}

impl Codex {
    pub fn begin(draft: &mut Draft) -> Self {
        let (time, base) = (draft.tick(), draft.prose(&BASE_INSTRUCTIONS));
        let (id, cwd) = (draft.session_id.clone(), draft.cwd.clone());
        emit(
            draft,
            "session_meta",
            format_args!(
                r#""id":"{id}","timestamp":"{time}","cwd":"{cwd}","originator":"codex-tui","cli_version":"0.177.4","source":"cli","model_provider":"standin","base_instructions":{{"text":"{base}"}}"#
            ),
        );
        Self { turn: String::new(), instructions: draft.prose(&TURN_INSTRUCTIONS), tokens: 0 }
    }

    pub fn prompt(&mut self, draft: &mut Draft, text: &str) {
        self.turn = draft.random.uuid_at(draft.clock);
        let (Self { turn, instructions, .. }, cwd) = (&self, draft.cwd.clone());
        event(
            draft,
            format_args!(
                r#""type":"task_started","turn_id":"{turn}","model_context_window":258400,"collaboration_mode_kind":"default""#
            ),
        );
        if draft.chance(0.3) {
            let context = draft.prose(&INJECTED);
            item(
                draft,
                format_args!(
                    r#""type":"message","role":"developer","content":[{{"type":"input_text","text":"{context}"}}]"#
                ),
            );
        }
        emit(
            draft,
            "turn_context",
            format_args!(
                r#""turn_id":"{turn}","cwd":"{cwd}","timezone":"UTC","approval_policy":"on-request","sandbox_policy":{{"type":"read-only"}},"model":"gpt-5.5","effort":"medium","summary":"none","developer_instructions":"{instructions}","truncation_policy":{{"mode":"tokens","limit":10000}}"#
            ),
        );
        item(
            draft,
            format_args!(
                r#""type":"message","role":"user","content":[{{"type":"input_text","text":"{text}"}}]"#
            ),
        );
        event(
            draft,
            format_args!(
                r#""type":"user_message","message":"{text}","images":[],"local_images":[],"text_elements":[]"#
            ),
        );
    }

    /// One tool call, with what comes before and after it.
    pub fn step(&mut self, draft: &mut Draft) {
        if draft.chance(0.42) {
            item(draft, format_args!(r#""type":"reasoning","summary":[],"content":null"#));
        }
        if draft.chance(0.23) {
            let remark = draft.prose(&REMARK);
            say(draft, remark, "commentary");
        }
        let call = format!("call_{}", draft.noise(24));
        if draft.chance(0.06) {
            self.patch(draft, &call)
        } else {
            self.shell(draft, &call)
        }
        if draft.chance(0.64) {
            self.count_tokens(draft);
        }
    }

    pub fn end_turn(&mut self, draft: &mut Draft) {
        let (answer, duration) = (draft.prose(&ANSWER), draft.random.below(300_000));
        say(draft, answer, "final_answer");
        self.count_tokens(draft);
        let turn = &self.turn;
        event(
            draft,
            format_args!(
                r#""type":"task_complete","turn_id":"{turn}","last_agent_message":"{answer}","duration_ms":{duration}"#
            ),
        );
    }

    fn shell(&self, draft: &mut Draft, call: &str) {
        let (command, cwd, turn) = (draft.prose(&COMMAND), draft.cwd.clone(), &self.turn);
        let lines = draft.excerpt(&OUTPUT, REVISIT);
        let (chunk, nanos) = (draft.random.below(1 << 24), draft.random.below(1_000_000_000));
        item(
            draft,
            format_args!(
                r#""type":"function_call","name":"exec_command","arguments":"{{\"cmd\":\"rg '{command}'\",\"yield_time_ms\":1000,\"max_output_tokens\":12000}}","call_id":"{call}""#
            ),
        );
        if draft.chance(0.56) {
            let end = TEXT.excerpt(lines.start, LONGEST_EVENT_OUTPUT).end.min(lines.end);
            let output = TEXT.code(&(lines.start..end));
            event(
                draft,
                format_args!(
                    r#""type":"exec_command_end","call_id":"{call}","turn_id":"{turn}","command":["bash","-lc","rg '{command}'"],"cwd":"{cwd}","parsed_cmd":[{{"type":"unknown","cmd":"rg '{command}'"}}],"source":"unified_exec_startup","stdout":"","stderr":"","aggregated_output":"{output}","exit_code":0,"duration":{{"secs":0,"nanos":{nanos}}},"formatted_output":"","status":"completed""#
                ),
            );
        }
        let output = TEXT.code(&lines);
        item(
            draft,
            format_args!(
                r#""type":"function_call_output","call_id":"{call}","output":"Chunk ID: {chunk:06x}\nWall time: 0.{nanos} seconds\nProcess exited with code 0\nOutput:\n{output}""#
            ),
        );
    }

    fn patch(&self, draft: &mut Draft, call: &str) {
        let lines = draft.excerpt(&PATCH, REVISIT);
        let (file, patch, turn) = (draft.file_of(&lines), TEXT.code(&lines), &self.turn);
        let result = format!(r"Success. Updated the following files:\nM {file}\n");
        item(
            draft,
            format_args!(
                r#""type":"custom_tool_call","status":"completed","call_id":"{call}","name":"apply_patch","input":"*** Begin Patch\n*** Update File: {file}\n{patch}*** End Patch""#
            ),
        );
        if draft.chance(0.7) {
            event(
                draft,
                format_args!(
                    r#""type":"patch_apply_end","call_id":"{call}","turn_id":"{turn}","stdout":"{result}","stderr":"","success":true,"changes":{{"{file}":{{"type":"update","unified_diff":"{patch}","move_path":null}}}},"status":"completed""#
                ),
            );
        }
        item(
            draft,
            format_args!(
                r#""type":"custom_tool_call_output","call_id":"{call}","output":"{result}""#
            ),
        );
    }

    fn count_tokens(&mut self, draft: &mut Draft) {
        let last = 20_000 + draft.random.below(200_000);
        self.tokens += last;
        let [total, last] = [self.tokens, last].map(|all| {
            let (output, cached, reasoning) = (all / 100, all / 11 * 10, all / 500);
            let input = all - output;
            format!(r#"{{"input_tokens":{input},"cached_input_tokens":{cached},"output_tokens":{output},"reasoning_output_tokens":{reasoning},"total_tokens":{all}}}"#)
        });
        event(
            draft,
            format_args!(
                r#""type":"token_count","info":{{"total_token_usage":{total},"last_token_usage":{last},"model_context_window":258400}},"rate_limits":{{"limit_id":"codex","limit_name":null,"primary":null,"secondary":null,"credits":null,"plan_type":"team"}}"#
            ),
        );
    }
}

pub fn say(draft: &mut Draft, text: &str, phase: &str) {
    event(
        draft,
        format_args!(
            r#""type":"agent_message","message":"{text}","phase":"{phase}","memory_citation":null"#
        ),
    );
    item(
        draft,
        format_args!(
            r#""type":"message","role":"assistant","content":[{{"type":"output_text","text":"{text}"}}],"phase":"{phase}""#
        ),
    );
}

fn event(draft: &mut Draft, payload: std::fmt::Arguments<'_>) {
    emit(draft, "event_msg", payload);
}

fn item(draft: &mut Draft, payload: std::fmt::Arguments<'_>) {
    emit(draft, "response_item", payload);
}

fn emit(draft: &mut Draft, kind: &str, payload: std::fmt::Arguments<'_>) {
    let time = draft.tick();
    record!(draft, r#"{{"timestamp":"{time}","type":"{kind}","payload":{{{payload}}}}}"#);
}
