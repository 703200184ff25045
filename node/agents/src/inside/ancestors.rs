//! The environments that this process's ancestors were started with.

use std::iter::successors;
use std::process::Command;

use crate::Environment;
use crate::process::Process;

/// The nearest first, leaving out those that cannot be read. Nothing is read until it is asked for.
pub fn environments() -> impl Iterator<Item = Environment> {
    let look = if cfg!(target_os = "linux") { from_proc } else { from_ps };
    let first = std::iter::once_with(move || look(std::os::unix::process::parent_id()));
    first
        .flat_map(move |first| {
            successors(first, move |&(parent, _)| (parent > 0).then(|| look(parent))?)
        })
        .map(|(_, environment)| environment)
        .filter(|environment| !environment.is_empty())
}

/// A process's parent and environment.
fn from_proc(pid: u32) -> Option<(u32, Environment)> {
    let process = Process::of(pid);
    Some((process.parent()?, process.environment()))
}

/// The variables follow the arguments, and are right as far as their values hold no spaces.
fn from_ps(pid: u32) -> Option<(u32, Environment)> {
    let arguments = ["-Eww", "-o", "ppid=,command=", "-p", &pid.to_string()];
    let output = Command::new("/bin/ps").args(arguments).output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let mut words = text.split_whitespace();
    let parent = words.next()?.parse().ok()?;
    let pairs = words.filter_map(|word| word.split_once('='));
    Some((parent, pairs.map(|(name, value)| (name.into(), value.into())).collect()))
}
