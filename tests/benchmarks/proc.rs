//! What Linux knows of a process and of the machine.

use std::fs;
use std::thread::available_parallelism;
use std::time::Duration;

/// The unit of times in `/proc`, which is the same on every Linux.
const TICK: Duration = Duration::from_millis(10);

pub fn hardware() -> String {
    let cores = available_parallelism().map_or(1, usize::from);
    let model = field("cpuinfo", "model name").unwrap_or_else(|| "unknown processor".into());
    format!("{cores} cores of {model}, {} GiB", number("meminfo", "MemTotal") >> 20)
}

pub fn resident_bytes(pid: u32) -> u64 {
    number(&format!("{pid}/status"), "VmRSS") * 1024
}

pub fn peak_resident_bytes(pid: u32) -> u64 {
    number(&format!("{pid}/status"), "VmHWM") * 1024
}

/// What the process has sent towards a disk, counted when it dirties a page.
pub fn written_bytes(pid: u32) -> u64 {
    number(&format!("{pid}/io"), "write_bytes")
}

/// User and system time of all its threads and of the children it has waited for.
pub fn processor_time(pid: u32) -> Duration {
    let stat = read(&format!("{pid}/stat"));
    let (_, after_name) = stat.rsplit_once(") ").expect("the name is in brackets");
    let ticks = after_name.split(' ').skip(11).take(4);
    TICK * ticks.map(|count| count.parse::<u32>().expect("a time is a number")).sum::<u32>()
}

fn number(file: &str, name: &str) -> u64 {
    let number = field(file, name).and_then(|value| value.split(' ').next()?.parse().ok());
    number.unwrap_or_else(|| panic!("no {name} in /proc/{file}"))
}

fn field(file: &str, name: &str) -> Option<String> {
    let text = read(file);
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim().to_owned())
}

fn read(file: &str) -> String {
    fs::read_to_string(format!("/proc/{file}"))
        .unwrap_or_else(|error| panic!("cannot read /proc/{file}: {error}"))
}
