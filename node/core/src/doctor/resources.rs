//! Room on the disk, and in the system's allowance of file watches.

use std::fs;

use pan_model::api::Finding;

use crate::Home;

const MEGABYTE: u64 = 1_000_000;
const LOW_DISK: u64 = 2000 * MEGABYTE;
const FULL_DISK: u64 = 100 * MEGABYTE;

pub fn check(home: &Home) -> Vec<Finding> {
    let free = rustix::fs::statvfs(home.path()).map(|disk| disk.f_bavail * disk.f_frsize);
    let (instances, watches) = watching();
    let allowances = [("watches", watches), ("instances", instances)];
    let allowances = allowances.into_iter().filter_map(|(what, used)| {
        let limit = fs::read_to_string(format!("/proc/sys/fs/inotify/max_user_{what}")).ok()?;
        Some(allowance(what, used, limit.trim().parse().ok()?))
    });
    free.ok().map(|free| disk(home, free)).into_iter().chain(allowances).collect()
}

fn disk(home: &Home, free: u64) -> Finding {
    let gigabytes = free as f64 / 1e9;
    let finding =
        Finding::good("Disk", format!("{gigabytes:.1} GB are free for {}.", home.path().display()));
    let fix = "Make room. `pan worktree list` and the Machines page show what pan keeps.";
    match free {
        ..FULL_DISK => finding.problem(fix),
        FULL_DISK..LOW_DISK => finding.warning(fix),
        _ => finding,
    }
}

fn allowance(what: &str, used: u64, limit: u64) -> Finding {
    let finding =
        Finding::good("Watching", format!("{used} of {limit} inotify {what} are in use."));
    if used * 10 < limit * 9 {
        return finding;
    }
    finding.warning(format!(
        "Raise the limit, or pan has to poll: `echo fs.inotify.max_user_{what}={} | sudo tee /etc/sysctl.d/60-inotify-{what}.conf && sudo sysctl --system`.",
        (limit * 4).max(1024)
    ))
}

/// How many inotify instances and watches the processes that this user can inspect hold.
fn watching() -> (u64, u64) {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let is_numbered = |it: &fs::DirEntry| it.file_name().to_string_lossy().parse::<u32>().is_ok();
    let (mut instances, mut watches) = (0, 0);
    for process in processes.filter(is_numbered).map(|it| it.path()) {
        for file in fs::read_dir(process.join("fd")).into_iter().flatten().flatten() {
            if fs::read_link(file.path()).is_ok_and(|to| to.as_os_str() == "anon_inode:inotify") {
                let about = fs::read_to_string(process.join("fdinfo").join(file.file_name()));
                instances += 1;
                watches += about.unwrap_or_default().matches("inotify wd:").count() as u64;
            }
        }
    }
    (instances, watches)
}
