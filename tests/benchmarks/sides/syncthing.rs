//! Syncthing 2, tuned for the least delay. A line has arrived when the copy has the full length.
//!
//! It talks only to its twin on loopback: every feature that would reach further is off.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use pan_tests::{
    Home, Machine, Namespace, Process, Run, Transcript, eventually, files_under, write,
};

use super::Mirror;
use super::copiers::tool;
use crate::history::{HOUR, History, flush_disks};

struct Syncthing {
    original: PathBuf,
    copy: PathBuf,
    _processes: [Process; 2],
    _devices: [Device; 2],
}

struct Device {
    id: String,
    address: String,
    home: Home,
}

pub fn plain(laptop: &Machine, transcript: &Transcript) -> Box<dyn Mirror> {
    start(laptop, transcript, "never")
}

pub fn compressed(laptop: &Machine, transcript: &Transcript) -> Box<dyn Mirror> {
    start(laptop, transcript, "always")
}

/// How long a second device takes to get a history that the first has scanned, from its first file on.
pub fn first_copy(history: &History, compression: &str) -> Duration {
    let network = Namespace::isolated();
    let [sender, receiver] = [22001, 22002].map(|port| Device::new(Some(&network), port));
    let [source, target] = [&sender, &receiver].map(|device| device.home.path().join("history"));
    let home = history.laptop.home().path();
    let mut missing = Vec::new();
    for file in history.folders.iter().flat_map(|folder| files_under(home.join(folder))) {
        let below = file.strip_prefix(&home).expect("it is below");
        let link = source.join(below);
        fs::create_dir_all(link.parent().expect("a file is in a folder"))
            .and_then(|()| fs::hard_link(&file, link))
            .expect("link a transcript");
        missing.push(target.join(below));
    }
    let mut sending = sender.command(&source, &receiver, compression).lines();
    sending.wait_for("Completed initial scan");
    flush_disks();

    let _receiving = receiver.serve(&target, &sender, compression);
    eventually("Syncthing has begun", || history.folders.iter().any(|it| target.join(it).exists()));
    let start = Instant::now();
    while let Some(file) = missing.last() {
        assert!(start.elapsed() < HOUR, "Syncthing never copied {}", file.display());
        if file.exists() { _ = missing.pop() } else { sleep(Duration::from_millis(10)) }
    }
    start.elapsed()
}

fn start(laptop: &Machine, transcript: &Transcript, compression: &str) -> Box<dyn Mirror> {
    let original = transcript.path.clone();
    let [sender, receiver] =
        [22001, 22002].map(|port| Device::new(laptop.home().namespace(), port));
    let source = original.parent().expect("a file is in a folder");
    let target = receiver.home.path().join("copy");
    let copy = target.join(original.file_name().expect("a file has a name"));
    let processes = [
        sender.serve(source, &receiver, compression),
        receiver.serve(&target, &sender, compression),
    ];
    eventually("Syncthing has made its first copy", || length(&copy) == length(&original));
    Box::new(Syncthing { original, copy, _processes: processes, _devices: [sender, receiver] })
}

impl Mirror for Syncthing {
    /// Syncthing renames a finished file into place, so a length is never that of a partial copy.
    fn arrival(&mut self, mark: &str) -> Instant {
        let (start, full) = (Instant::now(), length(&self.original));
        while length(&self.copy) != full {
            assert!(start.elapsed() < Duration::from_secs(120), "Syncthing never copied {mark:?}");
            sleep(Duration::from_micros(200));
        }
        Instant::now()
    }
}

impl Device {
    fn new(network: Option<&Namespace>, port: u16) -> Self {
        let home = Home::new("syncthing", network);
        syncthing(&home, "generate").arg("--no-port-probing").run().success();
        let id = syncthing(&home, "device-id").run().success().stdout.trim().to_owned();
        Self { id, address: format!("tcp://127.0.0.1:{port}"), home }
    }

    fn serve(&self, folder: &Path, twin: &Self, compression: &str) -> Process {
        self.command(folder, twin, compression).stdout(Stdio::null()).start()
    }

    fn command(&self, folder: &Path, twin: &Self, compression: &str) -> Command {
        let Self { id, address, home } = self;
        let Self { id: twin_id, address: twin_address, .. } = twin;
        let folder = folder.display();
        let config = format!(
            r#"<configuration version="51">
  <folder id="transcripts" path="{folder}" type="sendreceive" rescanIntervalS="3600"
          fsWatcherEnabled="true" fsWatcherDelayS="0.01">
    <device id="{id}"/>
    <device id="{twin_id}"/>
    <pullerDelayS>0</pullerDelayS>
  </folder>
  <device id="{id}"/>
  <device id="{twin_id}" compression="{compression}"><address>{twin_address}</address></device>
  <gui enabled="false"/>
  <options>
    <listenAddress>{address}</listenAddress>
    <reconnectionIntervalS>5</reconnectionIntervalS>
    <setLowPriority>false</setLowPriority>
    <globalAnnounceEnabled>false</globalAnnounceEnabled>
    <localAnnounceEnabled>false</localAnnounceEnabled>
    <relaysEnabled>false</relaysEnabled>
    <natEnabled>false</natEnabled>
    <stunKeepaliveStartS>0</stunKeepaliveStartS>
    <autoUpgradeIntervalH>0</autoUpgradeIntervalH>
    <crashReportingEnabled>false</crashReportingEnabled>
    <urAccepted>-1</urAccepted>
  </options>
</configuration>
"#
        );
        write(home.path().join("config.xml"), config);
        let mut serve = syncthing(home, "serve");
        serve.args(["--no-browser", "--no-restart", "--no-upgrade"]);
        serve
    }
}

fn syncthing(home: &Home, verb: &str) -> Command {
    let mut command = tool(home, "syncthing");
    command.arg(verb).arg("--home").arg(home.path());
    command
}

fn length(file: &Path) -> Option<u64> {
    fs::metadata(file).ok().map(|metadata| metadata.len())
}
