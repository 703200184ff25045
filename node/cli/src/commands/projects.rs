//! `pan project`.

use std::path::Path;

use pan_model::Project;
use pan_model::api::{Conversation, Filing, ProjectRow, Request};

use super::absolute;
use super::listing::short;
use crate::args::Projects;
use crate::client::Client;
use crate::output::{self, ago, cell, line, remark};
use crate::{Result, prompt};

pub fn run(mut client: Client, command: Projects, json: bool) -> Result {
    let added = |row: ProjectRow| {
        output::result(json, &row, |ProjectRow { project, folder, .. }| {
            line(cell(&format!("Added {}, in {}.", project.name, folder.as_deref().unwrap_or(""))));
        });
    };
    match command {
        Projects::List => {
            let rows: Vec<ProjectRow> = client.call(Request::Projects {})?;
            output::result(json, &rows, |rows| list(rows));
        }
        Projects::Add { folder } => {
            added(client.call(Request::AddProject { folder: absolute(&folder)? })?);
        }
        Projects::Clone { url, into } => {
            let into = into.as_deref().map(absolute).transpose()?;
            let request = Request::CloneProject { url: absolute_if_folder(url)?, into };
            added(prompt::waiting(&mut client, "Cloning", |client| client.call(request))?);
        }
        Projects::Remove { project } => {
            let project = absolute_if_folder(project)?;
            let project: Project = client.call(Request::RemoveProject { project })?;
            output::result(json, &project, |it| line(format!("Removed {}.", cell(&it.name))));
        }
        Projects::Move { id, project, undo: _ } => {
            let filing = Filing::Project(project.map(absolute_if_folder).transpose()?);
            let row: Conversation = client.call(Request::File { id, filing })?;
            output::result(json, &row, |row| {
                line(format!("{} is listed under {}.", short(row.id), cell(&row.project.name)));
            });
        }
    }
    Ok(())
}

/// A name as it is, unless it is written as the path of a folder.
pub fn absolute_if_folder(name: String) -> Result<String> {
    let is_path = name.starts_with('.') || name.contains('/');
    if is_path && Path::new(&name).is_dir() { absolute(name.as_ref()) } else { Ok(name) }
}

fn list(rows: &[ProjectRow]) {
    if rows.is_empty() {
        return remark("There are no projects yet. `pan project add DIR` adds one.");
    }
    let cells = |row: &ProjectRow| {
        let folder = row.folder.clone().unwrap_or_else(|| "not on this machine".into());
        [row.project.name.clone(), row.conversations.to_string(), ago(row.updated_at), folder]
    };
    output::table(["PROJECT", "CONVERSATIONS", "ACTIVE", "FOLDER"], rows.iter().map(cells));
}
