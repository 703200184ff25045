//! GitHub's API: GraphQL to read, which gives reviews and checks in one request, and REST to write.

use pan_model::api::{Issue, PullChecks, PullReview, PullState, PullStatus};
use pan_model::pulls::Found;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Forge, Proposal, Result, one_line};

const PULL: &str = "fragment Pull on PullRequest { number title state isDraft headRefName
    isCrossRepository author { login } reviewDecision
    commits(last: 1) { nodes { commit { statusCheckRollup { state } } } } }";
const PULLS: &str = "query Pulls($owner: String!, $name: String!, $states: [PullRequestState!]) {
    repository(owner: $owner, name: $name) {
    pullRequests(first: 100, states: $states, orderBy: {field: UPDATED_AT, direction: DESC}) {
    nodes { ...Pull } } } }";
const ONE_PULL: &str = "query OnePull($owner: String!, $name: String!, $number: Int!) {
    repository(owner: $owner, name: $name) { pullRequest(number: $number) { ...Pull } } }";
const ONE_ISSUE: &str = "query OneIssue($owner: String!, $name: String!, $number: Int!) {
    repository(owner: $owner, name: $name) { issue(number: $number) { number title closed } } }";
const ISSUES: &str = "query Issues($owner: String!, $name: String!, $search: String!) {
    repository(owner: $owner, name: $name) {
    issues(first: 100, orderBy: {field: UPDATED_AT, direction: DESC}) { nodes { number title closed } } }
    search(query: $search, type: ISSUE, first: 20) { nodes { ... on Issue { number title closed } } } }";

pub fn pulls(forge: &Forge<'_>, only_open: bool) -> Result<Vec<Found>> {
    let states = json!({ "states": only_open.then_some(["OPEN"]) });
    let data = ask(forge, &format!("{PULLS} {PULL}"), states)?;
    nodes(&data["repository"]["pullRequests"])?.iter().map(found).collect()
}

pub fn pull(forge: &Forge<'_>, number: u32) -> Result<Found> {
    let data = ask(forge, &format!("{ONE_PULL} {PULL}"), json!({ "number": number }))?;
    found(&data["repository"]["pullRequest"])
}

pub fn open(forge: &Forge<'_>, proposal: &Proposal<'_>) -> Result<u32> {
    let &Proposal { title, body, branch, base, draft } = proposal;
    let endpoint = format!("repos/{}", forge.repository.path());
    let base = match base {
        Some(base) => base.into(),
        None => String::deserialize(&forge.tool.api(&endpoint, None)?["default_branch"])?,
    };
    let body =
        json!({ "title": title, "body": body, "head": branch, "base": base, "draft": draft });
    Ok(u32::deserialize(&forge.tool.api(&format!("{endpoint}/pulls"), Some(body))?["number"])?)
}

pub fn issue(forge: &Forge<'_>, number: u32) -> Result<Issue> {
    described(forge, &ask(forge, ONE_ISSUE, json!({ "number": number }))?["repository"]["issue"])
}

/// The search knows only whole words, so the recent issues are matched here as well.
pub fn issues(forge: &Forge<'_>, text: &str) -> Result<Vec<Issue>> {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let quoted: String = words.clone().map(|word| format!(" \"{word}\"")).collect();
    let search = format!("repo:{} is:issue in:title{quoted}", forge.repository.path());
    let data = ask(forge, ISSUES, json!({ "search": search }))?;
    let all = [nodes(&data["repository"]["issues"])?, nodes(&data["search"])?].concat();
    let mut issues = all.iter().map(|node| described(forge, node)).collect::<Result<Vec<_>>>()?;
    issues.retain(|issue| words.clone().all(|word| issue.title.to_lowercase().contains(word)));
    Ok(issues)
}

fn ask(forge: &Forge<'_>, query: &str, mut variables: Value) -> Result<Value> {
    let (owner, name) = forge.repository.path().split_once('/').unwrap_or_default();
    (variables["owner"], variables["name"]) = (owner.into(), name.into());
    let reply =
        forge.tool.api("graphql", Some(json!({ "query": query, "variables": variables })))?;
    Ok(reply["data"].clone())
}

fn nodes(connection: &Value) -> Result<Vec<Value>> {
    Ok(Vec::<Option<Value>>::deserialize(&connection["nodes"])?.into_iter().flatten().collect())
}

fn described(forge: &Forge<'_>, node: &Value) -> Result<Issue> {
    let title = node["title"].as_str().unwrap_or_default();
    Ok(forge.describe_issue(u32::deserialize(&node["number"])?, title, node["closed"] == true))
}

fn found(node: &Value) -> Result<Found> {
    let text = |place| node.pointer(place).and_then(Value::as_str).unwrap_or_default();
    let status = PullStatus {
        title: one_line(text("/title")),
        author: one_line(text("/author/login")),
        branch: one_line(text("/headRefName")),
        state: match text("/state") {
            "MERGED" => PullState::Merged,
            "CLOSED" => PullState::Closed,
            _ if node["isDraft"] == true => PullState::Draft,
            _ => PullState::Open,
        },
        review: match text("/reviewDecision") {
            "APPROVED" => Some(PullReview::Approved),
            "CHANGES_REQUESTED" => Some(PullReview::ChangesRequested),
            "REVIEW_REQUIRED" => Some(PullReview::Required),
            _ => None,
        },
        checks: match text("/commits/nodes/0/commit/statusCheckRollup/state") {
            "SUCCESS" => Some(PullChecks::Passing),
            "FAILURE" | "ERROR" => Some(PullChecks::Failing),
            "PENDING" | "EXPECTED" => Some(PullChecks::Pending),
            _ => None,
        },
    };
    let (number, is_from_fork) =
        (u32::deserialize(&node["number"])?, node["isCrossRepository"] == true);
    Ok(Found { number, status, is_from_fork, is_partial: false })
}
