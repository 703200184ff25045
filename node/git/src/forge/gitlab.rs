//! GitLab's REST API, whose lists leave out pipelines.

use pan_model::api::{Issue, PullChecks, PullReview, PullState, PullStatus};
use pan_model::pulls::Found;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Forge, Proposal, Result, one_line};

pub fn pulls(forge: &Forge<'_>, only_open: bool) -> Result<Vec<Found>> {
    let state = if only_open { "opened" } else { "all" };
    let below = format!("/merge_requests?state={state}&order_by=updated_at&per_page=100");
    Vec::<Value>::deserialize(ask(forge, &below, None)?)?.iter().map(|it| found(it, true)).collect()
}

pub fn pull(forge: &Forge<'_>, number: u32) -> Result<Found> {
    found(&ask(forge, &format!("/merge_requests/{number}"), None)?, false)
}

pub fn open(forge: &Forge<'_>, proposal: &Proposal<'_>) -> Result<u32> {
    let &Proposal { title, body, branch, base, draft } = proposal;
    let base = match base {
        Some(base) => base.into(),
        None => String::deserialize(&ask(forge, "", None)?["default_branch"])?,
    };
    let title = if draft { format!("Draft: {title}") } else { title.into() };
    let body = json!({ "title": title, "description": body, "source_branch": branch, "target_branch": base });
    Ok(u32::deserialize(&ask(forge, "/merge_requests", Some(body))?["iid"])?)
}

pub fn issue(forge: &Forge<'_>, number: u32) -> Result<Issue> {
    described(forge, &ask(forge, &format!("/issues/{number}"), None)?)
}

pub fn issues(forge: &Forge<'_>, text: &str) -> Result<Vec<Issue>> {
    let below = format!("/issues?order_by=updated_at&in=title&search={}", encoded(text));
    let all = Vec::<Value>::deserialize(ask(forge, &below, None)?)?;
    all.iter().map(|issue| described(forge, issue)).collect()
}

fn ask(forge: &Forge<'_>, below: &str, body: Option<Value>) -> Result<Value> {
    forge.tool.api(&format!("projects/{}{below}", encoded(forge.repository.path())), body)
}

fn encoded(text: &str) -> String {
    let encode = |byte: u8| match byte {
        b'-' | b'_' | b'.' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}

fn described(forge: &Forge<'_>, issue: &Value) -> Result<Issue> {
    let title = issue["title"].as_str().unwrap_or_default();
    Ok(forge.describe_issue(u32::deserialize(&issue["iid"])?, title, issue["state"] == "closed"))
}

fn found(request: &Value, is_partial: bool) -> Result<Found> {
    let text = |place| request.pointer(place).and_then(Value::as_str).unwrap_or_default();
    let status = PullStatus {
        title: one_line(text("/title")),
        author: one_line(text("/author/username")),
        branch: one_line(text("/source_branch")),
        state: match text("/state") {
            "merged" => PullState::Merged,
            "closed" => PullState::Closed,
            _ if request["draft"] == true => PullState::Draft,
            _ => PullState::Open,
        },
        review: match text("/detailed_merge_status") {
            "not_approved" => Some(PullReview::Required),
            "requested_changes" => Some(PullReview::ChangesRequested),
            _ => None,
        },
        checks: match text("/head_pipeline/status") {
            "success" => Some(PullChecks::Passing),
            "failed" => Some(PullChecks::Failing),
            "" | "canceled" | "skipped" | "manual" => None,
            _ => Some(PullChecks::Pending),
        },
    };
    let is_from_fork = request["source_project_id"] != request["target_project_id"];
    Ok(Found { number: u32::deserialize(&request["iid"])?, status, is_from_fork, is_partial })
}
