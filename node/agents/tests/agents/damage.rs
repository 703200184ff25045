//! Lines that are not quite one record.

use pan_agents::{image, parse, surroundings, without_calls};
use pan_model::Harness::{self, ClaudeCode, Codex, OpenCode, Pi};
use pan_model::Kind::{Notice, User};

use crate::support::shown;

/// A prompt of each agent, with `text` written as it is between the quotes.
fn prompts(text: &str) -> [(Harness, String); 2] {
    [
        (ClaudeCode, format!(r#"{{"type":"user","uuid":"u","message":{{"content":"{text}"}}}}"#)),
        (
            Codex,
            format!(
                r#"{{"type":"event_msg","payload":{{"type":"user_message","message":"{text}"}}}}"#
            ),
        ),
    ]
}

fn assert_reads(written: &str, wrap: impl Fn(&str) -> String, expected: &str) {
    for (harness, line) in prompts(written) {
        assert_eq!(shown(&parse(harness, wrap(&line).as_bytes())), [(User, expected)]);
    }
}

#[test]
fn t1_a_record_after_nuls_shows_after_one_notice() {
    for (harness, line) in prompts("hi") {
        let parsed = parse(harness, format!("{}{line}\n", "\0".repeat(500)).as_bytes());
        assert!(matches!(shown(&parsed)[..], [(Notice, _), (User, "hi")]));
    }
}

#[test]
fn t2_half_a_character_becomes_one_replacement_mark() {
    assert_reads(r"\ud83d\ude00 \ud83d", str::to_owned, "😀 \u{fffd}");
    assert_reads(r"\ude00a\ud83d\nb", str::to_owned, "\u{fffd}a\u{fffd}\nb");
}

#[test]
fn t3_a_torn_record_is_one_notice_wherever_it_ends() {
    for (harness, line) in prompts("héllo") {
        for cut in 1..line.len() {
            let torn = &line.as_bytes()[..cut];
            let alone = parse(harness, torn);
            assert!(matches!(shown(&alone)[..], [(Notice, _)]) && alone.substance, "{cut}");
            let glued = parse(harness, &[torn, line.as_bytes()].concat());
            assert!(matches!(shown(&glued)[..], [(Notice, _), (User, "héllo")]), "{cut}");
        }
    }
}

#[test]
fn t5_a_line_separator_is_text() {
    assert_reads("a\u{2028}b", str::to_owned, "a\u{2028}b");
}

#[test]
fn t11_a_byte_order_mark_and_crlf_are_no_damage() {
    assert_reads("hi", |line| format!("\u{feff}{line}\r\n"), "hi");
}

#[test]
fn blank_lines_give_nothing() {
    for harness in Harness::ALL {
        for line in ["", "\n", " \r\n"] {
            assert_eq!(parse(harness, line.as_bytes()), Default::default());
        }
    }
}

#[test]
fn unknown_types_and_shapes_give_no_item() {
    let deep =
        format!(r#"{{"type":"new","payload":{}{}}}"#, "[".repeat(50_000), "]".repeat(50_000));
    let lines =
        [r#"{"type":"user","message":7}"#, r#"{"type":"event_msg","payload":[]}"#, "{}", &deep];
    for harness in Harness::ALL {
        for line in lines {
            assert_eq!(parse(harness, line.as_bytes()).items, []);
        }
    }
}

/// A call of a tool by each agent, with `input` written as it is.
fn calls(input: &str) -> [(Harness, String); 4] {
    [
        (ClaudeCode, r#"{"type":"assistant","message":{"content":[{"type":"tool_use","input":@}]}}"#),
        (Codex, r#"{"type":"response_item","payload":{"type":"function_call","arguments":@}}"#),
        (Pi, r#"{"type":"message","message":{"role":"assistant","content":[{"type":"toolCall","arguments":@}]}}"#),
        (OpenCode, r#"{"type":"parts","parts":[{"show":"start","data":{"type":"tool","callID":"c","state":{"input":@}}}]}"#),
    ]
    .map(|(harness, line)| (harness, line.replace('@', input)))
}

#[test]
fn an_input_of_any_shape_or_depth_is_one_call() {
    let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(20_000), "]".repeat(20_000));
    for input in ["null", "-1e999", r#""\ud83d""#, "[{}]", r#"{"":""}"#, &deep] {
        for (harness, line) in calls(input) {
            assert_eq!(parse(harness, line.as_bytes()).items.len(), 1, "{harness}");
        }
    }
}

#[test]
fn no_reader_panics_on_a_record_with_one_byte_changed() {
    for (harness, line) in calls(r#"{"é":["\u00e9"]}"#) {
        for (index, byte) in (0..line.len()).flat_map(|at| [0, b'"', 0xff].map(|byte| (at, byte))) {
            let mut line = line.as_bytes().to_vec();
            line[index] = byte;
            assert_eq!(image(harness, &line, 0, 0), None);
            without_calls(harness, &line);
            surroundings(harness, &mut line.as_slice()).unwrap();
        }
    }
}
