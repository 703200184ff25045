//! What other processes are doing, learnt without touching them or their locks.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use crate::files::list;

/// Whether the process lives and, where Linux can tell, is the one that began at the clock tick
/// `started`.
pub fn is_running(pid: i32, started: Option<&str>) -> bool {
    let Ok(stat) = fs::read(format!("/proc/{pid}/stat")) else {
        let pid = Pid::from_raw(pid.max(0));
        return pid.is_some_and(|pid| matches!(test_kill_process(pid), Ok(()) | Err(Errno::PERM)));
    };
    // The fields follow the program's name, which may hold anything.
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    !matches!(fields.next(), Some("Z" | "X"))
        && started.is_none_or(|tick| fields.nth(18) == Some(tick))
}

/// The name of this process's pid namespace, such as `pid:[4026531836]`.
pub fn namespace() -> Option<String> {
    fs::read_link("/proc/self/ns/pid").ok()?.into_os_string().into_string().ok()
}

/// The inodes that have an exclusive `flock`; `None` where the system does not list them.
pub fn locked_inodes() -> Option<HashSet<u64>> {
    let locks = fs::read_to_string("/proc/locks").ok()?;
    // The device is no help: on btrfs and overlays it differs from the one that `stat` gives.
    let inode = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "FLOCK", _, "WRITE", _, file, ..] => file.rsplit(':').next()?.parse().ok(),
        _ => None,
    };
    Some(locks.lines().filter_map(inode).collect())
}

/// Whether Linux shows a process with one of these files open for writing.
pub fn any_open_for_writing<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> bool {
    let paths: HashSet<_> = paths.into_iter().filter_map(|path| path.canonicalize().ok()).collect();
    if paths.is_empty() {
        return false;
    }
    let user = rustix::process::getuid().as_raw();
    let processes = list(Path::new("/proc")).unwrap_or_default().into_iter();
    processes
        .filter(|process| process.metadata().is_ok_and(|folder| folder.uid() == user))
        .flat_map(|process| list(&process.path().join("fd")).unwrap_or_default())
        .filter(|descriptor| {
            fs::read_link(descriptor.path()).is_ok_and(|file| paths.contains(&file))
        })
        .any(|descriptor| {
            descriptor.metadata().is_ok_and(|link| link.permissions().mode() & 0o200 != 0)
        })
}
