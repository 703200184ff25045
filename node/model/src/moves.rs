//! How going to another point of a conversation's tree keeps it one conversation.
//!
//! A move is a step in time that writes no line. It is put into the tree as a strand of its own, under
//! the end that was left and above what was written after it, and then the [rule for forks](branches)
//! applies unchanged. So work done meanwhile on the side that was left is a fork, as after any claim.

use crate::Position;
use crate::tree::{Strand, branches, path};

/// A claim that took a conversation from the end of one strand to the end of another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Move {
    pub left: i64,
    pub to: i64,
    pub generation: u32,
    /// Tells it from other moves, the same on every machine.
    pub name: Position,
}

/// One conversation's way through the tree, moves included.
#[derive(Clone, Debug, PartialEq)]
pub struct Way {
    /// The strands that it does not share with its parent, on all its branches, as they were written.
    pub own: Vec<Strand>,
    /// The index of the way that it forked from, which comes before it.
    pub parent: Option<usize>,
    /// Where it parted from that one.
    pub start: Position,
    /// Its first step, from which a fork gets its id.
    pub first: Position,
    /// The strand that it goes on from.
    pub leaf: i64,
    /// The last strand of each branch that it has left.
    pub left: Vec<i64>,
}

/// The conversations in a tree: first the one that keeps the id, then the forks.
pub fn ways(strands: &[Strand], moves: &[Move]) -> Vec<Way> {
    // Strands have positive keys.
    let steps = || (1..).map(|count: i64| -count).zip(moves);
    let step = |key| steps().find(|(own, _)| *own == key).map(|(_, step)| step);
    let latest = |parent: i64, fits: &dyn Fn(&Move) -> bool| {
        let here = steps().filter(|(_, step)| step.to == parent && fits(step));
        here.max_by_key(|(_, step)| (step.generation, step.name)).map_or(parent, |(key, _)| key)
    };
    let in_time = strands.iter().map(|strand| {
        let follows = |step: &Move| {
            step.generation <= strand.generation
                && path(strands, step.left).iter().all(|before| before.key != strand.key)
        };
        Strand { parent: strand.parent.map(|parent| latest(parent, &follows)), ..strand.clone() }
    });
    let of_moves = steps().filter_map(|(key, &Move { left, generation, name, .. })| {
        let start = strands.iter().find(|strand| strand.key == left)?.end;
        let parent = Some(latest(left, &|earlier| earlier.generation < generation));
        Some(Strand { key, parent, start, first: name, end: name, substance: true, generation })
    });
    let found = branches(&in_time.chain(of_moves).collect::<Vec<_>>());
    let ways = found.into_iter().filter_map(|branch| {
        let (first, last) = (branch.own.first()?, branch.own.last()?.key);
        let real = |own: &Strand| strands.iter().find(|strand| strand.key == own.key).cloned();
        Some(Way {
            own: branch.own.iter().filter_map(real).collect(),
            parent: branch.parent,
            start: first.start,
            first: first.first,
            leaf: step(last).map_or(last, |step| step.to),
            left: branch.own.iter().filter_map(|own| Some(step(own.key)?.left)).collect(),
        })
    });
    ways.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strand(key: i64, parent: Option<i64>, generation: u32) -> Strand {
        let first = Position { len: 1, hash: [key as u8; 16] };
        Strand {
            key,
            parent,
            start: Position::ORIGIN,
            first,
            end: first,
            substance: true,
            generation,
        }
    }

    fn step(left: i64, to: i64, generation: u32) -> Move {
        Move { left, to, generation, name: Position { len: 1, hash: [100 + to as u8; 16] } }
    }

    fn ends(strands: &[Strand], moves: &[Move]) -> Vec<(i64, Vec<i64>)> {
        ways(strands, moves).into_iter().map(|way| (way.leaf, way.left)).collect()
    }

    #[test]
    fn a_conversation_goes_back_goes_on_and_returns_without_a_fork() {
        let mut tree = vec![strand(1, None, 0), strand(2, Some(1), 0)];
        let (back, again) = (step(2, 1, 1), step(3, 2, 2));
        assert_eq!(ends(&tree, &[back]), [(1, vec![2])]);
        tree.push(strand(3, Some(1), 1));
        assert_eq!(ends(&tree, &[back]), [(3, vec![2])]);
        assert_eq!(ends(&tree, &[again, back]), [(2, vec![2, 3])]);
        tree.push(strand(4, Some(2), 2));
        assert_eq!(ends(&tree, &[back, again]), [(4, vec![2, 3])]);
    }

    #[test]
    fn work_on_the_side_that_was_left_is_a_fork() {
        let tree = [strand(1, None, 0), strand(2, Some(1), 0), strand(3, Some(2), 0)];
        assert_eq!(ends(&tree, &[step(2, 1, 1)]), [(1, vec![2]), (3, vec![])]);
    }

    #[test]
    fn of_two_moves_made_apart_one_keeps_the_id() {
        let tree = [strand(1, None, 0), strand(2, Some(1), 0), strand(3, Some(2), 0)];
        let (one, other) = (step(3, 1, 1), step(3, 2, 1));
        assert_eq!(ends(&tree, &[one, other]), [(1, vec![3]), (2, vec![3])]);
        assert_eq!(ends(&tree, &[other, one]), [(1, vec![3]), (2, vec![3])]);
    }
}
