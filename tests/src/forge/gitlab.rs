//! The part of GitLab's REST API that pan and `glab mr create` use.

use axum::http::{Method, StatusCode, Uri};
use serde_json::{Value, json};

use super::{ForgePull, PATH, Records, Reply, text};

pub fn answer(records: &mut Records, method: &Method, uri: &Uri, body: &Value) -> Reply {
    let parts: Vec<_> = uri.path().trim_start_matches("/api/v4/").split('/').collect();
    let parameter = |name: &str| {
        let mut pairs = uri.query().unwrap_or_default().split('&');
        pairs.find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')).unwrap_or_default()
    };
    let issue = |(number, title)| json!({ "iid": number, "title": title, "state": "opened" });
    let found = match parts[..] {
        ["projects", "acme%2Fshop" | "1", ref below @ ..] => match below {
            [] => Some(project(records)),
            ["merge_requests"] if method == Method::POST => return create(records, body),
            ["merge_requests"] => {
                let all = records.numbered();
                let all =
                    all.filter(|(_, it)| parameter("state") != "opened" || it.state == "OPEN");
                Some(all.take(100).map(|(number, _)| request(records, number, false)).collect())
            }
            ["merge_requests", wanted] => {
                let number = records.numbered().find(|(number, _)| number.to_string() == *wanted);
                number.map(|(number, _)| request(records, number, true))
            }
            ["issues"] => {
                let words = parameter("search").replace("%20", " ").to_lowercase();
                let all = records.numbered_issues();
                Some(
                    all.filter(|(_, title)| title.to_lowercase().contains(&words))
                        .map(issue)
                        .collect(),
                )
            }
            ["issues", wanted] => records
                .numbered_issues()
                .find(|(number, _)| number.to_string() == *wanted)
                .map(issue),
            _ => None,
        },
        _ => None,
    };
    let missing = (StatusCode::NOT_FOUND, json!({ "message": "404 Not found" }));
    found.map_or(missing, |found| (StatusCode::OK, found))
}

fn project(records: &Records) -> Value {
    let host = records.host();
    json!({
        "id": 1, "path": "shop", "path_with_namespace": PATH, "default_branch": "main",
        "merge_requests_enabled": true, "merge_requests_access_level": "enabled",
        "web_url": format!("https://{host}/{PATH}"),
        "http_url_to_repo": format!("https://{host}/{PATH}.git"),
        "ssh_url_to_repo": format!("git@{host}:{PATH}.git"),
    })
}

fn create(records: &mut Records, body: &Value) -> Reply {
    let (title, branch) = (text(&body["title"]), text(&body["source_branch"]));
    if records.has_open(&branch) {
        let message = "Another open merge request already exists for this source branch";
        return (StatusCode::CONFLICT, json!({ "message": [message] }));
    }
    let number = records.add(ForgePull {
        draft: title.starts_with("Draft:"),
        title,
        body: text(&body["description"]),
        branch,
        base: text(&body["target_branch"]),
        ..ForgePull::default()
    });
    (StatusCode::CREATED, request(records, number, true))
}

/// Only a merge request that is read on its own has its pipeline.
fn request(records: &Records, number: u32, is_whole: bool) -> Value {
    let pull = &records.pulls[number as usize - 1];
    let mut request = json!({
        "id": 1000 + number, "iid": number, "title": pull.title, "draft": pull.draft,
        "state": if pull.state == "OPEN" { "opened".into() } else { pull.state.to_lowercase() },
        "source_branch": pull.branch, "target_branch": pull.base,
        "source_project_id": if pull.from_fork { 2 } else { 1 }, "target_project_id": 1,
        "author": { "username": "user" }, "web_url": records.url(number),
        "detailed_merge_status": if pull.needs_review { "not_approved" } else { "mergeable" },
        "created_at": "2026-01-01T09:00:00.000Z",
    });
    if is_whole {
        request["head_pipeline"] =
            json!({ "status": if pull.checks_fail { "failed" } else { "success" } });
    }
    request
}
