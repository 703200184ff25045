//! The tools that keep a second machine's copy of a transcript up to date, behind one interface.

pub mod copiers;
mod pan;
pub mod syncthing;

use std::time::{Duration, Instant};

use pan_tests::{Harness, Machine, Namespace, Remote, Transcript, append};

use crate::history::flush_disks;
use crate::table::{Amount, Line};
use crate::{Bench, Side};

/// A running tool that holds a copy of a transcript on a second machine.
pub trait Mirror {
    /// When the second machine has the line just appended, which holds `mark`.
    fn arrival(&mut self, mark: &str) -> Instant;
}

/// Starts a tool on a machine and on a second one in its namespace, and waits for the first copy.
type Start = fn(&Machine, &Transcript) -> Box<dyn Mirror>;

const PEERS: &[(&str, Start)] =
    &[("Syncthing", syncthing::plain), ("Syncthing, compressed", syncthing::compressed)];

const LINE_BYTES: usize = 1024;

/// One tool mirroring one transcript, on a network where nothing else talks.
pub struct Trial {
    pub namespace: Namespace,
    transcript: Transcript,
    appends: usize,
    mirror: Box<dyn Mirror>,
    _laptop: Machine,
}

/// What `measure` made of each side.
pub struct Results<T> {
    pub pan: Option<T>,
    pub peers: Vec<(&'static str, T)>,
}

/// Measures each side in turn, each on a new `network`, with equal transcripts of `megabytes`.
pub fn compare<T>(
    bench: &Bench,
    network: fn() -> Namespace,
    megabytes: usize,
    measure: impl Fn(&mut Trial) -> T,
) -> Results<T> {
    let run = |start| measure(&mut Trial::new(start, network(), megabytes));
    let peers = PEERS.iter().filter(|_| bench.runs(Side::Peers));
    Results {
        pan: bench.runs(Side::Pan).then(|| run(pan::start)),
        peers: peers.map(|&(name, start)| (name, run(start))).collect(),
    }
}

/// The words by which to know a transcript's next line, and that line, of 1 KB.
pub fn marked_line(transcript: &mut Transcript, number: usize) -> (String, String) {
    let mark = format!("line {number} of the benchmark: ");
    let room = LINE_BYTES - transcript.clone().next_remark(&mark).len();
    let filler = transcript.filler(room);
    let line = transcript.next_remark(&format!("{mark}{filler}"));
    assert_eq!(line.len(), LINE_BYTES);
    (mark, line)
}

impl<T> Results<T> {
    /// A line of the table, from the same figure of each side.
    pub fn line(&self, measure: String, figure: impl Fn(&T) -> Amount) -> Line {
        let peers = self.peers.iter().map(|(name, result)| (*name, figure(result)));
        Line::new(measure, self.pan.as_ref().map(&figure)).beside(peers)
    }
}

impl Trial {
    /// Appends a line of 1 KB, and returns how long it took to arrive.
    pub fn append(&mut self) -> Duration {
        self.appends += 1;
        let (mark, line) = marked_line(&mut self.transcript, self.appends);
        let start = Instant::now();
        append(&self.transcript.path, line);
        self.mirror.arrival(&mark) - start
    }

    fn new(start: Start, namespace: Namespace, megabytes: usize) -> Self {
        let laptop = Machine::on("laptop", &namespace);
        let shop = laptop.clone_of(&Remote::new("shop"), "shop");
        let bytes = megabytes * 1_000_000;
        let mut transcript =
            crate::generator().conversation(&laptop, Harness::ClaudeCode, shop, bytes);
        transcript.add_prompt("Go on.");
        let mirror = start(&laptop, &transcript);
        flush_disks();
        Self { namespace, transcript, appends: 0, mirror, _laptop: laptop }
    }
}
