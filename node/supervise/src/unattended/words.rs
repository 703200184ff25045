//! What a run mode says to the agent, and what it reads in the replies.
//!
//! The agent reports in its reply and calls no tool, so no permission mode or sandbox is in the way.
//! No line of an instruction reads as a report, in case the agent quotes it.

use pan_model::api::RunTask;

/// Nudge's hidden question.
pub const REVIEW: &str = "\
Review your last turn against everything that the user has asked for. Use no tools, and answer with one line.
If work remains that you can do without the user, write `CONTINUE: ` and the next step.
If all is finished, or you need the user, write `DONE: ` and the reason.";

/// What a mission's later turns say.
pub const GO_ON: &str = "Go on with the mission.";

const MISSION: &str = "\
This is a mission: the user is away, and you get one turn after another until it is done.
End every reply with a line that says `Mission tasks:`, and under it your whole task list as a Markdown checklist, with `- [ ]` before what is open and `- [x]` before what is finished and checked.
The mission ends once every task is ticked. If you cannot go on without the user, add a line that begins with `BLOCKED: ` and says why.";

const MAX_TASKS: usize = 100;
/// How many characters of a task, a step or a reason are kept.
const MAX_LINE: usize = 500;

/// The outcome of a review.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    Continue(String),
    Done(String),
}

/// What goes with each of a mission's turns, so that it outlasts a compaction.
pub fn briefing(goal: &str, tasks: &[RunTask]) -> String {
    let line = |task: &RunTask| {
        format!("\n{}: {}", if task.done { "Finished" } else { "Open" }, task.text)
    };
    format!("{MISSION}\nThe goal: {goal}{}", tasks.iter().map(line).collect::<String>())
}

/// The last verdict in a reply.
pub fn verdict(reply: &str) -> Option<Verdict> {
    reply.lines().rev().find_map(|line| {
        let go_on = after("CONTINUE", line).map(Verdict::Continue);
        go_on.or_else(|| after("DONE", line).map(Verdict::Done))
    })
}

/// Why the agent cannot go on, if a reply says so.
pub fn blocker(reply: &str) -> Option<String> {
    reply.lines().rev().find_map(|line| after("BLOCKED", line))
}

/// The last task list in a reply.
pub fn tasks(reply: &str) -> Option<Vec<RunTask>> {
    let lines: Vec<_> = reply.lines().collect();
    let heading = lines.iter().rposition(|line| after("Mission tasks", line).is_some())?;
    let mut tasks: Vec<_> = lines[heading..].iter().filter_map(|line| task(line)).collect();
    if tasks.len() > MAX_TASKS {
        // What is cut must not make the list look finished.
        tasks.sort_by_key(|task| task.done);
        tasks.truncate(MAX_TASKS);
    }
    Some(tasks).filter(|tasks| !tasks.is_empty())
}

fn task(line: &str) -> Option<RunTask> {
    let is_bullet = |it: char| it.is_ascii_digit() || " \t-*+.)".contains(it);
    let (mark, text) = line.trim_start_matches(is_bullet).strip_prefix('[')?.split_once("] ")?;
    let done = mark.eq_ignore_ascii_case("x");
    (mark.chars().count() <= 1).then(|| RunTask { text: clipped(text), done })
}

/// The rest of a line that is a label alone, or a label and a colon, in any emphasis.
fn after(label: &str, line: &str) -> Option<String> {
    let is_markup = |it: char| it.is_whitespace() || "*_`#".contains(it);
    let (head, rest) = line.split_once(':').unwrap_or((line.trim_end_matches('.'), ""));
    let head = head.trim_matches(is_markup);
    // A label in capitals is matched in capitals only: "Blocked: none" is prose.
    let is_label = head == label || label.contains(' ') && head.eq_ignore_ascii_case(label);
    is_label.then(|| clipped(rest.trim_start_matches(['*', '_', '`'])))
}

fn clipped(text: &str) -> String {
    text.trim().chars().take(MAX_LINE).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_are_read_in_any_emphasis_and_a_quoted_instruction_is_none() {
        assert_eq!(
            verdict("Hm.\n**CONTINUE:** test it"),
            Some(Verdict::Continue("test it".into()))
        );
        assert_eq!(verdict("DONE."), Some(Verdict::Done(String::new())));
        let list =
            tasks("- [ ] other\n## Mission Tasks\n\n1. [X] a\n  * [~] b\n- [link] c").unwrap();
        assert_eq!(
            Vec::from_iter(list.iter().map(|it| (&*it.text, it.done))),
            [("a", true), ("b", false)]
        );
        let quoted = format!("{REVIEW}\n{}\nBlocked: nothing", briefing("ship", &list));
        assert_eq!((verdict(&quoted), tasks(&quoted), blocker(&quoted)), (None, None, None));
    }

    #[test]
    fn a_list_that_is_cut_keeps_what_is_open() {
        let list =
            tasks(&format!("Mission tasks:\n{}- [ ] last", "- [x] a\n".repeat(200))).unwrap();
        assert_eq!((list.len(), list[0].done), (MAX_TASKS, false));
    }
}
