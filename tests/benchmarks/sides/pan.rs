//! pan with its defaults. A line has arrived when `pan vault show --follow` prints it.

use std::time::Instant;

use pan_tests::{Lines, Machine, Transcript};

use super::Mirror;

struct Pan {
    follow: Lines,
    _desktop: Machine,
}

pub fn start(laptop: &Machine, transcript: &Transcript) -> Box<dyn Mirror> {
    let desktop = Machine::on("desktop", laptop.home().namespace().expect("a trial has a network"));
    laptop.up();
    desktop.up();
    laptop.pair(&desktop);
    laptop.sync();
    desktop.sync();
    let mut follow = desktop.follow(&transcript.session_id);
    follow.wait_for("");
    Box::new(Pan { follow, _desktop: desktop })
}

impl Mirror for Pan {
    fn arrival(&mut self, mark: &str) -> Instant {
        self.follow.wait_for(mark).0
    }
}
