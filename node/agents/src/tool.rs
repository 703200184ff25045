//! How a tool call reads on a timeline, whichever agent made it.

use pan_model::{Content, Format, Kind};

use crate::json::Json;
use crate::text::{one_line, outline, trimmed, without_escapes};

/// A tool's input in a line, and what the line leaves out.
pub struct Summary {
    line: String,
    detail: Option<(String, Format)>,
}

impl Summary {
    /// The first line of `text`, with the whole as detail if there is more.
    pub fn of(text: &str) -> Self {
        let line = one_line(text);
        let detail = (line != text.trim()).then(|| (text.to_owned(), Format::Text));
        Self { line, detail }
    }

    /// A line with a detail of its own.
    pub fn with(line: &str, detail: impl Into<String>, format: Format) -> Self {
        let detail = Some((detail.into(), format)).filter(|(detail, _)| !detail.is_empty());
        Self { line: one_line(line), detail }
    }

    /// Any input: its first string, and the whole as `key: value` lines.
    pub fn generic(input: Json<'_>) -> Self {
        let whole = outline(input);
        let entries = input.entries();
        match entries.iter().find(|(_, value)| !value.word().is_empty()) {
            Some((_, value)) if entries.len() == 1 => Self::of(&value.text()),
            Some((_, value)) => Self::with(&value.text(), whole, Format::Text),
            None => Self::of(&whole),
        }
    }

    /// A search, in a folder if one is named.
    pub fn search(pattern: &str, path: &str) -> Self {
        let place = if path.is_empty() { "" } else { " in " };
        Self::of(&format!("{pattern}{place}{path}"))
    }

    /// A change to a file, and a list of `more`, which have their old and new text in these `fields`.
    pub fn edit(path: Json<'_>, first: [Json<'_>; 2], more: Json<'_>, fields: [&str; 2]) -> Self {
        let [old, new] = first;
        let mut changes = diff(&old.text(), &new.text());
        for edit in more.list() {
            let [old, new] = edit.fields(fields);
            changes.extend(["@@\n", &diff(&old.text(), &new.text())]);
        }
        Self::with(&path.text(), changes, Format::Diff)
    }

    /// A patch in the format that OpenAI's models write, under the paths that it changes.
    pub fn patch(patch: &str) -> Self {
        let (mut paths, mut changes) = (Vec::new(), String::new());
        for line in patch.lines() {
            match line.strip_prefix("*** ").map(|header| header.split_once(": ")) {
                Some(Some((verb, path))) => {
                    paths.push(path);
                    changes.extend(["@@ ", verb.trim_end_matches(" File"), " ", path, "\n"]);
                }
                Some(None) => {}
                None => changes.extend([line, "\n"]),
            }
        }
        Self::with(&paths.join(", "), changes, Format::Diff)
    }

    /// A plan in Markdown, under its heading.
    pub fn plan(markdown: &str) -> Self {
        Self::with(
            markdown.trim_start_matches(['#', ' ', '\n']).lines().next().unwrap_or_default(),
            markdown,
            Format::Markdown,
        )
    }

    /// A list of objects, each with a `status` and its text in the field `label`.
    pub fn checklist(steps: Json<'_>, label: &str) -> Self {
        let steps = steps.list();
        let (mut markdown, mut done) = (String::new(), 0);
        for step in &steps {
            let [label, status] = step.fields([label, "status"]);
            let (mark, suffix) = match status.word() {
                "completed" => ('x', ""),
                "in_progress" => (' ', " (in progress)"),
                _ => (' ', ""),
            };
            done += usize::from(mark == 'x');
            markdown.push_str(&format!("- [{mark}] {}{suffix}\n", label.text()));
        }
        Self::with(&format!("{done} of {} done", steps.len()), markdown, Format::Markdown)
    }

    /// Questions for the person, each with the options offered.
    pub fn questions(questions: Json<'_>) -> Self {
        let (mut asked, mut markdown) = (Vec::new(), String::new());
        for question in questions.list() {
            let [question, options] = question.fields(["question", "options"]);
            markdown.push_str(&format!("{}\n\n", question.text()));
            for option in options.list() {
                let [label, about] = option.fields(["label", "description"]);
                markdown.push_str(&format!("- **{}** {}\n", label.text(), about.text()));
            }
            markdown.push('\n');
            asked.push(question.text());
        }
        Self::with(&asked.join(" "), markdown.trim_end(), Format::Markdown)
    }

    /// The item for the call `id` of the tool `name`.
    pub fn into_call(self, name: &str, id: Json<'_>) -> Content {
        let (detail, format) = self.detail.unzip();
        let name = Some(name.to_owned());
        Content {
            name,
            call: id.some_text(),
            detail,
            format,
            ..Content::new(Kind::Tool, self.line)
        }
    }
}

/// The files that a call changes, if it is one of an agent's tools for editing.
pub fn changed_files(call: &Content) -> Vec<&str> {
    let Some(diff) = call.detail.as_ref().filter(|_| call.format == Some(Format::Diff)) else {
        return Vec::new();
    };
    let headed = diff.lines().filter_map(|line| line.strip_prefix("@@ ")).filter_map(|header| {
        ["Add ", "Update ", "Delete ", "Move to "].iter().find_map(|verb| header.strip_prefix(verb))
    });
    let mut files: Vec<_> = headed.collect();
    if files.is_empty() && !call.text.is_empty() {
        files.push(&call.text);
    }
    files
}

/// The item for what the call `id` gave.
pub fn result(id: Json<'_>, output: &str, failed: bool) -> Content {
    let text = without_escapes(trimmed(output));
    Content { call: id.some_text(), failed, ..Content::new(Kind::Result, text) }
}

/// The replacement of `old` by `new`, with the lines that they share at either end as context.
pub fn diff(old: &str, new: &str) -> String {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = ends.take_while(|(old, new)| old == new).count();
    let mut diff = String::new();
    for (sign, lines) in [
        (" ", &old[..start]),
        ("-", &old[start..old.len() - end]),
        ("+", &new[start..new.len() - end]),
        (" ", &new[new.len() - end..]),
    ] {
        diff.extend(lines.iter().flat_map(|line| [sign, line, "\n"]));
    }
    diff
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_keeps_shared_lines_as_context() {
        assert_eq!(diff("a\nb\nc", "a\nx\ny\nc"), " a\n-b\n+x\n+y\n c\n");
        assert_eq!(diff("a\na", "a"), " a\n-a\n");
        assert_eq!(diff("", "new"), "+new\n");
    }
}
