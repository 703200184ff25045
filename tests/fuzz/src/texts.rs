//! The parsers that need no vault: of transcripts, snapshots, ids and names.

use pan_model::pulls::Reference;
use pan_model::{Attached, ConversationId, Harness, ItemId, Mark};
use serde_json::json;

use crate::cbor;

pub fn transcript(bytes: &[u8]) -> bool {
    let mut is_understood = false;
    for harness in Harness::ALL {
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            is_understood |= !pan_agents::parse(harness, line).items.is_empty();
            pan_agents::image(harness, line, 0, 0);
            pan_agents::without_calls(harness, line);
        }
        let _ = pan_agents::surroundings(harness, &mut &*bytes);
    }
    is_understood
}

/// A line of each agent. Real transcripts in the corpus folder reach much further.
pub fn transcripts() -> Vec<Vec<u8>> {
    let call = json!({"type": "tool_use", "id": "1", "name": "Edit", "input": {"file_path": "a", "new_string": "é"}});
    let state = json!({"status": "completed", "input": {"filePath": "a"}, "output": "é"});
    let part = json!({"type": "tool", "tool": "edit", "callID": "1", "state": state});
    let lines = [
        json!({"type": "assistant", "uuid": "a", "cwd": "/p", "message": {"role": "assistant", "content": [call]}}),
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": "hello"}}),
        json!({"type": "message", "id": "a", "message": {"role": "user", "content": "hello"}}),
        json!({"type": "parts", "message": "a", "role": "assistant", "parts": [{"show": "all", "data": part}]}),
    ];
    Vec::from_iter(lines.iter().map(|line| format!("{line}\n").into()))
}

pub fn snapshot(bytes: &[u8]) -> bool {
    use pan_git::fuzzing::{changes, lfs_pointer, path, snapshot};
    if path(bytes) {
        let is_plain = |part: &[u8]| {
            !matches!(part, b"" | b"." | b"..") && !part.eq_ignore_ascii_case(b".git")
        };
        assert!(bytes.split(|&byte| byte == b'/').all(is_plain));
    }
    [snapshot, changes, lfs_pointer, path].map(|parse| parse(bytes)).contains(&true)
}

pub fn snapshots() -> Vec<Vec<u8>> {
    let id = "1".repeat(40);
    let counts =
        json!({"unpushed": 0, "staged": 1, "unstaged": 0, "untracked": 0, "left_behind": 0});
    let file = json!({"mode": "File", "id": id});
    vec![
        cbor(&json!({
            "version": 1, "head": {"branch": "main", "commit": id}, "changes": id, "bases": [id],
            "upstream": {"remote": "origin", "branch": "main", "commit": id},
            "counts": counts, "left_behind": [], "private": [b"a"], "carry": [".env"],
        })),
        cbor(
            &json!([{"path": b"a/b", "committed": file, "state": {"index": {"Staged": file}, "work": {"Raw": file}}}]),
        ),
        format!(
            "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 1\n",
            "1".repeat(64)
        )
        .into(),
        b"src/.gitignore".into(),
    ]
}

pub fn id(bytes: &[u8]) -> bool {
    fn reads_back<T: std::str::FromStr + ToString + PartialEq>(text: &str) -> bool {
        let Ok(id) = text.parse::<T>() else { return false };
        assert!(id.to_string().parse::<T>().is_ok_and(|again| again == id));
        true
    }
    let text = &*String::from_utf8_lossy(bytes);
    let name = Attached::new(text, b"").name;
    assert!(pan_model::is_below(&name) && !name.contains('/'));
    let parsed = [
        reads_back::<ConversationId>(text),
        reads_back::<ItemId>(text),
        reads_back::<Mark>(text),
        text.parse::<Harness>().is_ok(),
        Reference::pull(text).is_some(),
        Reference::issue(text).is_some(),
        pan_vault::Phrase::parse(text).is_ok(),
        pan_git::Oid::try_from(text.to_owned()).is_ok(),
        pan_git::normalise_remote(text) != text,
    ];
    parsed.contains(&true)
}

pub fn ids() -> Vec<Vec<u8>> {
    let texts = [
        "0123456789abcdef",
        "1f-0a1b2c3d.2",
        "codex",
        "https://example.com/shop/cart/pull/7",
        "ssh://git@example.com:22/shop/cart.git",
        &"1".repeat(40),
        &pan_vault::Phrase::generate().reveal(),
    ];
    texts.map(Vec::from).into()
}
