//! The `pan` command: arguments, prompts, printing and starting the node.

mod args;
mod client;
mod commands;
mod daemon;
mod inside;
mod log;
mod output;
mod prompt;
mod service;
mod when;

use std::process::ExitCode;

use pan_model::api::{Failure, FailureKind};

type Result<T = ()> = std::result::Result<T, Failure>;

fn main() -> ExitCode {
    let args = match args::parse::<args::Args>(&Vec::from_iter(std::env::args_os())) {
        Ok(args) => args,
        // Clap would exit with 2, which here means that no conversation matches.
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(u8::from(error.use_stderr()));
        }
    };
    match commands::run(args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            output::failure(&failure);
            ExitCode::from(if failure.kind == FailureKind::NotFound { 2 } else { 1 })
        }
    }
}
