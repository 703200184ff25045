//! Completions and manual pages, made from the help text.

use std::path::Path;

use clap::CommandFactory;
use pan_model::api::Failure;

use crate::args::Args;
use crate::{Result, output};

pub fn completions(shell: clap_complete::Shell, json: bool) -> Result {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "pan", &mut script);
    output::result(json, &String::from_utf8_lossy(&script), |script| {
        output::line(script.trim_end())
    });
    Ok(())
}

pub fn pages(folder: &Path) -> Result {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(Args::command(), folder))
        .map_err(|error| Failure::new(format!("Cannot write into {}: {error}.", folder.display())))
}
