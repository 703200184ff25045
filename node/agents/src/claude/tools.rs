//! What each of Claude Code's tools is asked to do.

use pan_model::Format;

use crate::json::Json;
use crate::tool::Summary;

/// Sums up a call of the tool `name`.
pub fn summary(name: &str, input: Json<'_>) -> Summary {
    let pair = |first, second| input.fields([first, second]).map(Json::text);
    let known = match name {
        "Bash" | "PowerShell" => input.get("command").some_text().map(|text| Summary::of(&text)),
        "Read" => input.get("file_path").some_text().map(|path| Summary::of(&path)),
        "Edit" | "Write" | "MultiEdit" | "NotebookEdit" => Some(edit(input)),
        "Grep" | "Glob" => {
            let [pattern, path] = pair("pattern", "path");
            Some(Summary::search(&pattern, &path))
        }
        "Agent" | "Task" => {
            let [description, prompt] = pair("description", "prompt");
            Some(Summary::with(&description, prompt, Format::Markdown))
        }
        "WebFetch" => {
            let [url, prompt] = pair("url", "prompt");
            Some(Summary::with(&url, prompt, Format::Text))
        }
        "TaskCreate" => {
            let [subject, description] = pair("subject", "description");
            Some(Summary::with(&subject, description, Format::Markdown))
        }
        "TaskUpdate" => {
            let [task, status] = pair("taskId", "status");
            let status = status.replace('_', " ");
            (!status.is_empty()).then(|| Summary::of(&format!("Task {task}: {status}")))
        }
        "TodoWrite" => Some(Summary::checklist(input.get("todos"), "content")),
        "ExitPlanMode" => Some(Summary::plan(&input.get("plan").text())),
        "AskUserQuestion" => Some(Summary::questions(input.get("questions"))),
        _ => None,
    };
    known.unwrap_or_else(|| Summary::generic(input))
}

fn edit(input: Json<'_>) -> Summary {
    let [file, notebook, edits, old, new, content, cell] = input.fields([
        "file_path",
        "notebook_path",
        "edits",
        "old_string",
        "new_string",
        "content",
        "new_source",
    ]);
    Summary::edit(
        file.or(notebook),
        [old, new.or(content).or(cell)],
        edits,
        ["old_string", "new_string"],
    )
}
