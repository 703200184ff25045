//! All that is particular to each coding agent, behind one interface.
//!
//! Finding and parsing only read. Nothing here reads the process's environment: it is passed in.

mod agent;
mod claude;
mod codex;
mod damage;
mod denials;
pub mod drive;
mod enclosure;
mod equipment;
mod files;
mod inside;
mod installation;
mod json;
mod lines;
mod links;
mod opencode;
mod parsed;
mod pi;
mod process;
mod project;
mod reading;
mod restore;
mod rows;
mod script;
mod skills;
mod staging;
mod surroundings;
mod text;
mod tool;

pub use agent::{Agent, Environment, Error, Found, Launch, Release, agent, agents};
pub use enclosure::{defused, enclose, signature};
pub use inside::{Inside, inside, remove_traces};
pub use links::{Link, Node, without_calls};
pub use parsed::{Image, Parsed, Title, Turn, image, is_transcript, parse, subagent};
pub use process::parse_environment;
pub use project::is_project_setting;
pub use restore::{Placed, Restore, Source, Staged};
pub use rows::{Log, Rows};
pub use script::{Script, Step};
pub use skills::set_skill;
pub use surroundings::{Surroundings, surroundings};
pub use tool::changed_files;
