//! The part of GitHub's REST and GraphQL APIs that pan and `gh pr create` use.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{ForgePull, PATH, Records, Reply, text};

pub fn answer(records: &mut Records, path: &str, body: &Value) -> Reply {
    match path.strip_prefix(&format!("/repos/{PATH}")) {
        None if path == "/graphql" => {
            (StatusCode::OK, graphql(records, &text(&body["query"]), &body["variables"]))
        }
        Some("") => (StatusCode::OK, json!({ "full_name": PATH, "default_branch": "main" })),
        Some("/pulls") if records.has_open(&text(&body["head"])) => {
            let message =
                format!("A pull request already exists for acme:{}.", text(&body["head"]));
            let error = json!({ "resource": "PullRequest", "code": "custom", "message": message });
            let refusal = json!({ "message": "Validation Failed", "errors": [error] });
            (StatusCode::UNPROCESSABLE_ENTITY, refusal)
        }
        Some("/pulls") => {
            let number = records.add(proposed(body, "head", "base"));
            (StatusCode::CREATED, json!({ "number": number, "html_url": records.url(number) }))
        }
        _ => (StatusCode::NOT_FOUND, json!({ "message": "Not Found" })),
    }
}

/// Tells queries apart by the fields that they select, and gives more of each than was asked for.
fn graphql(records: &mut Records, query: &str, variables: &Value) -> Value {
    let missing = |data: Value| {
        let error = json!({ "type": "NOT_FOUND", "message": "Could not resolve to a node." });
        json!({ "data": data, "errors": [error] })
    };
    if query.contains("createPullRequest") {
        let number = records.add(proposed(&variables["input"], "headRefName", "baseRefName"));
        let pull = json!({ "id": format!("PR_{number}"), "url": records.url(number) });
        return json!({ "data": { "createPullRequest": { "pullRequest": pull } } });
    }
    if variables["name"].as_str().is_some_and(|name| name != "shop") {
        return missing(json!({ "repository": null }));
    }
    let is_wanted = |(number, pull): &(u32, &ForgePull)| {
        variables["number"].as_u64().is_none_or(|wanted| wanted == u64::from(*number))
            && variables["headRefName"].as_str().is_none_or(|branch| branch == pull.branch)
            && variables["states"].as_array().is_none_or(|all| all.contains(&pull.state.into()))
    };
    let pulls: Vec<_> = records.numbered().filter(is_wanted).take(100).map(pull).collect();
    let issue = |(number, title)| json!({ "number": number, "title": title, "closed": false });
    let issues: Vec<_> = records.numbered_issues().map(issue).collect();
    let one = |field: &str, found: Option<&Value>| match found {
        Some(found) => json!({ "data": { "repository": { field: found } } }),
        None => missing(json!({ "repository": { field: null } })),
    };
    let repository = json!({
        "id": "R_1", "name": "shop", "owner": { "login": "acme" }, "viewerPermission": "WRITE",
        "defaultBranchRef": { "name": "main" },
    });
    let data = match () {
        () if query.contains("pullRequest(") => return one("pullRequest", pulls.first()),
        () if query.contains("issue(") => {
            return one("issue", issues.iter().find(|it| it["number"] == variables["number"]));
        }
        () if query.contains("pullRequests(") => {
            json!({ "repository": { "pullRequests": { "nodes": pulls } } })
        }
        () if query.contains("issues(") => {
            json!({ "repository": { "issues": { "nodes": issues } }, "search": { "nodes": issues } })
        }
        () if query.contains("repo_000") => {
            json!({ "viewer": { "login": "user" }, "repo_000": repository })
        }
        () => json!({ "repository": repository }),
    };
    json!({ "data": data })
}

fn proposed(input: &Value, branch: &str, base: &str) -> ForgePull {
    ForgePull {
        title: text(&input["title"]),
        body: text(&input["body"]),
        branch: text(&input[branch]),
        base: text(&input[base]),
        draft: input["draft"] == true,
        ..ForgePull::default()
    }
}

fn pull((number, pull): (u32, &ForgePull)) -> Value {
    let rollup = json!({ "state": if pull.checks_fail { "FAILURE" } else { "SUCCESS" } });
    json!({
        "number": number, "title": pull.title, "state": pull.state, "isDraft": pull.draft,
        "headRefName": pull.branch, "baseRefName": pull.base, "isCrossRepository": pull.from_fork,
        "author": { "login": "user" },
        "reviewDecision": pull.needs_review.then_some("REVIEW_REQUIRED"),
        "commits": { "nodes": [{ "commit": { "statusCheckRollup": rollup } }] },
    })
}
