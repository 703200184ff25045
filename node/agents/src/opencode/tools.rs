//! What each of OpenCode's tools is asked to do, and what it gives.

use pan_model::{Content, Format};

use super::ids;
use crate::json::Json;
use crate::reading::Picture;
use crate::text::{append, tagged};
use crate::tool::{self, Summary};

/// The item for a call of the tool `name`.
pub fn call(name: &str, id: Json<'_>, state: Json<'_>) -> Content {
    summary(name, state.get("input")).into_call(name, id)
}

/// The item for what a call gave, and its images.
pub fn result<'a>(name: &str, id: Json<'_>, state: Json<'a>) -> (Content, Vec<Picture<'a>>) {
    let [status, output, error, metadata, attachments] =
        state.fields(["status", "output", "error", "metadata", "attachments"]);
    let [exit, so_far, session] = metadata.fields(["exit", "output", "sessionId"]);
    let whole = output.or(so_far).text();
    let frames: &[_] = match name {
        "read" => &["content", "entries", "file"],
        "task" => &["task_result"],
        _ => &[],
    };
    let mut text = frames.iter().find_map(|tag| tagged(&whole, tag)).unwrap_or(&whole).to_owned();
    if name == "todowrite" && error.word().is_empty() {
        // It repeats the list as JSON.
        text = "Updated.".into();
    }
    append(&mut text, &error.text());
    let failed = status.word() == "error" || exit.number::<i64>().is_some_and(|code| code != 0);
    let mut item = tool::result(id, &text, failed);
    item.subagent =
        session.some_text().filter(|_| name == "task").map(|id| ids::original(&id).into());
    let pictures = attachments.list().into_iter().map(|file| Picture::from_url(file.get("url")));
    (item, pictures.flatten().collect())
}

fn summary(name: &str, input: Json<'_>) -> Summary {
    let line = |field| input.get(field).some_text().map(|text| Summary::of(&text));
    let known = match name {
        "bash" => line("command"),
        "read" => line("filePath"),
        "webfetch" => line("url"),
        "edit" | "write" | "multiedit" => Some(edit(input)),
        "apply_patch" | "patch" => {
            input.get("patchText").some_text().map(|text| Summary::patch(&text))
        }
        "grep" | "glob" => {
            let [pattern, path] = input.fields(["pattern", "path"]).map(Json::text);
            Some(Summary::search(&pattern, &path))
        }
        "task" => {
            let [description, prompt] = input.fields(["description", "prompt"]).map(Json::text);
            Some(Summary::with(&description, prompt, Format::Markdown))
        }
        "todowrite" => Some(Summary::checklist(input.get("todos"), "content")),
        "question" => Some(Summary::questions(input.get("questions"))),
        _ => None,
    };
    known.unwrap_or_else(|| Summary::generic(input))
}

fn edit(input: Json<'_>) -> Summary {
    let [file, edits, old, new, content] =
        input.fields(["filePath", "edits", "oldString", "newString", "content"]);
    Summary::edit(file, [old, new.or(content)], edits, ["oldString", "newString"])
}
