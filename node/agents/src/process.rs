//! What other processes are doing, learnt without touching them or their locks.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use crate::Environment;
use crate::files::list;

/// Linux counts a process's times in these, whatever its own clock's rate.
const TICK: Duration = Duration::from_millis(10);
/// Where a process's start time is among the fields of its `stat` that follow its name.
const STARTED_FIELD: usize = 19;

/// A process, by its folder in `/proc`. One that has ended says nothing.
pub struct Process(PathBuf);

/// This user's processes; `None` where the system does not list them.
pub fn own() -> Option<Vec<Process>> {
    let user = rustix::process::getuid().as_raw();
    let own = fs::read_dir("/proc").ok()?.flatten().filter(|entry| {
        entry.file_name().as_bytes().iter().all(u8::is_ascii_digit)
            && entry.metadata().is_ok_and(|folder| folder.uid() == user)
    });
    Some(own.map(|entry| Process(entry.path())).collect())
}

impl Process {
    pub fn of(pid: u32) -> Self {
        Self(format!("/proc/{pid}").into())
    }

    pub fn arguments(&self) -> Vec<String> {
        let words = fs::read(self.0.join("cmdline")).unwrap_or_default();
        String::from_utf8_lossy(&words).split('\0').map(str::to_owned).collect()
    }

    /// The variables that it was started with.
    pub fn environment(&self) -> Environment {
        parse_environment(&fs::read(self.0.join("environ")).unwrap_or_default())
    }

    pub fn parent(&self) -> Option<u32> {
        self.stat()?.get(1)?.parse().ok()
    }

    /// Whether it is known that pan did not start it.
    pub fn is_foreign(&self) -> bool {
        let environment = self.environment();
        !environment.is_empty() && !environment.contains_key(OsStr::new(crate::drive::SUPERVISED))
    }

    pub fn cwd(&self) -> Option<PathBuf> {
        fs::read_link(self.0.join("cwd")).ok()
    }

    pub fn started(&self) -> Option<SystemTime> {
        let ticks: u64 = self.stat()?.get(STARTED_FIELD)?.parse().ok()?;
        let uptime = fs::read_to_string("/proc/uptime").ok()?;
        let uptime = Duration::try_from_secs_f64(uptime.split(' ').next()?.parse().ok()?).ok()?;
        SystemTime::now().checked_sub(uptime.saturating_sub(TICK.mul_f64(ticks as f64)))
    }

    /// The fields that follow the program's name, which may hold anything.
    fn stat(&self) -> Option<Vec<String>> {
        let stat = fs::read(self.0.join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        Some(stat.rsplit(')').next()?.split_whitespace().map(str::to_owned).collect())
    }
}

/// Reads variables that are written as `NAME=value`, with a NUL after each.
pub fn parse_environment(variables: &[u8]) -> Environment {
    let pairs = variables.split(|byte| *byte == 0).filter_map(|variable| {
        let (name, value) = variable.split_at(memchr::memchr(b'=', variable)?);
        Some((OsStr::from_bytes(name).into(), OsStr::from_bytes(&value[1..]).into()))
    });
    pairs.collect()
}

/// Whether the process lives and, where Linux can tell, is the one that began at the clock tick
/// `started`.
pub fn is_running(pid: i32, started: Option<&str>) -> bool {
    let Some(stat) = Process(format!("/proc/{pid}").into()).stat() else {
        let pid = Pid::from_raw(pid.max(0));
        return pid.is_some_and(|pid| matches!(test_kill_process(pid), Ok(()) | Err(Errno::PERM)));
    };
    let field = |index: usize| stat.get(index).map(String::as_str);
    !matches!(field(0), Some("Z" | "X"))
        && started.is_none_or(|tick| field(STARTED_FIELD) == Some(tick))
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
    let processes = own().unwrap_or_default().into_iter();
    processes
        .flat_map(|process| list(&process.0.join("fd")).unwrap_or_default())
        .filter(|descriptor| {
            fs::read_link(descriptor.path()).is_ok_and(|file| paths.contains(&file))
        })
        .any(|descriptor| {
            descriptor.metadata().is_ok_and(|link| link.permissions().mode() & 0o200 != 0)
        })
}
