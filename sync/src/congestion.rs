//! Cubic that keeps its speed through the random loss of a radio link.
//!
//! Cubic alone takes every loss for a full queue, so with a 50 ms round trip and 1% loss it sends
//! under 1 MB/s on any link. Here a loss counts if the round trip shows a queue, or if losses are
//! many, as behind a policer. quinn's BBR would do, but it is experimental and its window can grow
//! without bound.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use quinn::congestion::{Controller, ControllerFactory, CubicConfig};
use quinn_proto::RttEstimator;

/// Up to one byte in this many may be lost by chance.
const BY_CHANCE: u64 = 33;
/// And this many more, since a few packets say nothing of a rate.
const FEW: u64 = 6000;
/// About how many of the latest bytes the rate is taken over.
const MEMORY: u64 = 1 << 20;

pub struct Factory;

struct Tolerant {
    cubic: Box<dyn Controller>,
    path: Path,
}

/// What has lately happened to packets.
#[derive(Clone, Copy, Default)]
struct Path {
    has_queue: bool,
    acknowledged: u64,
    lost: u64,
}

impl Path {
    fn acknowledge(&mut self, bytes: u64, has_queue: bool) {
        (self.acknowledged, self.has_queue) = (self.acknowledged + bytes, has_queue);
        if self.acknowledged > MEMORY {
            (self.acknowledged, self.lost) = (self.acknowledged / 2, self.lost / 2);
        }
    }

    /// Notes a loss, and says whether congestion caused it. A router's own warning loses no bytes.
    fn lose(&mut self, bytes: u64) -> bool {
        self.lost += bytes;
        bytes == 0 || self.has_queue || self.lost > FEW + self.acknowledged / BY_CHANCE
    }
}

impl ControllerFactory for Factory {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        let cubic = Arc::new(CubicConfig::default()).build(now, mtu);
        Box::new(Tolerant { cubic, path: Path::default() })
    }
}

impl Controller for Tolerant {
    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, idle: bool, rtt: &RttEstimator) {
        self.path.acknowledge(bytes, rtt.get() > rtt.min() + rtt.min() / 4);
        self.cubic.on_ack(now, sent, bytes, idle, rtt);
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, persists: bool, lost: u64) {
        if self.path.lose(lost) || persists {
            self.cubic.on_congestion_event(now, sent, persists, lost);
        }
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.cubic.on_mtu_update(mtu);
    }

    fn window(&self) -> u64 {
        self.cubic.window()
    }

    fn initial_window(&self) -> u64 {
        self.cubic.initial_window()
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Self { cubic: self.cubic.clone_box(), path: self.path })
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends 10,000 packets and loses each `nth`. Says how many of the losses count.
    fn counted(path: &mut Path, nth: u32, has_queue: bool) -> u32 {
        let mut counted = 0;
        for packet in 1..=10_000 {
            match packet % nth {
                0 => counted += u32::from(path.lose(1400)),
                _ => path.acknowledge(1400, has_queue),
            }
        }
        counted
    }

    #[test]
    fn a_loss_counts_with_a_queue_or_among_many_and_not_otherwise() {
        let mut path = Path::default();
        assert_eq!(counted(&mut path, 100, false), 0);
        assert_eq!(counted(&mut path, 100, true), 100);
        assert!(counted(&mut path, 10, false) > 950);
        assert!(counted(&mut path, 100, false) < 15, "the rate is of late packets");
        assert!(path.lose(0));
    }
}
