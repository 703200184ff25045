//! A program and all that descends from it.
//!
//! On Linux orphans become the guard's children, so none can leave the tree. Elsewhere they are
//! known by a variable that they inherit, or by having stayed in the guard's group or session.

use std::collections::{HashMap, HashSet};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io};

use rustix::process::{self, Pid, Signal, WaitOptions, WaitStatus};

/// How long processes have to end after each signal.
pub const GRACE: Duration = Duration::from_secs(2);
pub const PAUSE: Duration = Duration::from_millis(10);
const ADOPTS: bool = cfg!(target_os = "linux");
const MARK: &str = "PAN_GUARD";

pub struct Family {
    program: Pid,
    status: Option<WaitStatus>,
    mark: String,
}

impl Family {
    pub fn start(program: &mut Command) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        {
            process::set_child_subreaper(Some(process::getpid()))?;
            rustix::thread::set_name(c"pan guard")?;
        }
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let mark = format!("{}-{started}", std::process::id());
        if !ADOPTS {
            program.env(MARK, &mark);
        }
        Ok(Self { program: Pid::from_child(&program.spawn()?), status: None, mark })
    }

    /// How the program ended, once it has.
    pub fn status(&self) -> Option<WaitStatus> {
        self.status
    }

    /// Collects the children that have ended, and says whether others remain.
    pub fn reap(&mut self) -> bool {
        loop {
            match process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.program => {
                    self.status.get_or_insert(status);
                }
                Ok(Some(_)) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }

    /// Asks every process to end, then makes them, and gives up on any that cannot be killed.
    pub fn end(&mut self) {
        let mut asked = HashSet::new();
        let mut ask = |family: &Self| {
            for pid in family.members().into_iter().filter(|&pid| asked.insert(pid)) {
                let _ = process::kill_process(pid, Signal::TERM);
                let _ = process::kill_process(pid, Signal::CONT);
            }
        };
        // What the program starts in order to save its work is left alone for as long as it lives.
        let mut asked_while_alive = None;
        self.while_any_lives(|family| {
            let is_alive = Some(family.status.is_none());
            if std::mem::replace(&mut asked_while_alive, is_alive) != is_alive {
                ask(family);
            }
        });
        self.while_any_lives(|family| {
            family
                .members()
                .into_iter()
                .for_each(|pid| _ = process::kill_process(pid, Signal::KILL))
        });
    }

    fn while_any_lives(&mut self, mut act: impl FnMut(&Self)) {
        let deadline = Instant::now() + GRACE;
        while (self.reap() || !ADOPTS && !self.members().is_empty()) && Instant::now() < deadline {
            act(self);
            std::thread::sleep(PAUSE);
        }
    }

    /// The living members, parents first.
    fn members(&self) -> Vec<Pid> {
        let parents = if ADOPTS { parents_from_proc() } else { self.parents_from_ps() };
        let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
        for (pid, parent) in parents.unwrap_or_default() {
            children.entry(parent).or_default().push(pid);
        }
        let mut members = children.remove(&process::getpid()).unwrap_or_default();
        if self.status.is_none() && !members.contains(&self.program) {
            members.push(self.program);
        }
        let mut next = 0;
        while let Some(member) = members.get(next) {
            members.extend(children.remove(member).unwrap_or_default());
            next += 1;
        }
        members
    }

    /// Each process with its parent, which for an orphan of this family is given as the guard.
    fn parents_from_ps(&self) -> io::Result<Vec<(Pid, Pid)>> {
        let mut ps = Command::new("/bin/ps");
        ps.args(["-AEww", "-o", "pid=,ppid=,command="]).env_clear().stdout(Stdio::piped());
        let ps = ps.spawn()?;
        let (guard, lister) = (process::getpid(), Pid::from_child(&ps));
        let mark = format!("{MARK}={}", self.mark);
        let parent = |line: &str| {
            let mut words = line.split_whitespace();
            let (pid, parent) = (pid(words.next()?)?, pid(words.next()?)?);
            let is_ours = words.any(|word| word == mark)
                || [process::getpgid(Some(pid)), process::getsid(Some(pid))].contains(&Ok(guard));
            (pid != guard && pid != lister).then_some((pid, if is_ours { guard } else { parent }))
        };
        Ok(String::from_utf8_lossy(&ps.wait_with_output()?.stdout)
            .lines()
            .filter_map(parent)
            .collect())
    }
}

fn parents_from_proc() -> io::Result<Vec<(Pid, Pid)>> {
    let parent = |entry: fs::DirEntry| {
        let process = pid(entry.file_name().to_str()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The program's name comes first, and may hold anything.
        let stat = String::from_utf8_lossy(&stat);
        Some((process, pid(stat.rsplit(')').next()?.split_whitespace().nth(1)?)?))
    };
    Ok(fs::read_dir("/proc")?.flatten().filter_map(parent).collect())
}

fn pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse::<u32>().ok()?.try_into().ok()?)
}
