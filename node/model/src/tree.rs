//! How the histories of one file make conversations.
//!
//! Everything saved of a file forms a tree of lines, in which equal bytes are one path whoever
//! saved them. These rules read only that tree, so every machine that has the same saves finds the
//! same conversations, and no clock takes part.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::Position;

/// A run of lines with no branch in it. Its children begin at its end.
#[derive(Clone, Debug, PartialEq)]
pub struct Strand {
    /// Its name on this machine only; a parent's is not always lower than its children's.
    pub key: i64,
    pub parent: Option<i64>,
    /// The parent's end, or the start of a file.
    pub start: Position,
    /// The end of its first line, or `start` where it begins a file.
    pub first: Position,
    pub end: Position,
    /// It holds more than the lines that an agent writes on opening and closing.
    pub substance: bool,
    /// The highest claim generation among the sessions that wrote its first line.
    pub generation: u32,
}

impl Strand {
    /// Whether the file begins here, at first or after a rewrite.
    pub fn begins_file(&self) -> bool {
        self.first == self.start
    }
}

/// One conversation's way through the tree.
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    /// The strands that it does not share with its parent, in order; never empty.
    pub own: Vec<Strand>,
    /// The index of the branch that it forked from, which comes before it.
    pub parent: Option<usize>,
}

/// The conversations in a tree: first the one that keeps the id, then the forks.
///
/// Where sides part, the id goes to a side with substance, then to the latest claim, then to the
/// lowest hash. Each other side with substance is a fork. A side without is kept but not shown.
pub fn branches(strands: &[Strand]) -> Vec<Branch> {
    let mut children: BTreeMap<Option<i64>, Vec<&Strand>> = BTreeMap::new();
    for strand in strands {
        children.entry(strand.parent).or_default().push(strand);
    }
    let matters = with_substance(strands);
    for sides in children.values_mut() {
        sides.sort_by_key(|side| {
            (Reverse(matters.contains(&side.key)), Reverse(side.generation), side.first.hash)
        });
    }

    let mut starts: Vec<_> =
        children.get(&None).into_iter().flatten().map(|&root| (root, None)).collect();
    let mut branches = Vec::new();
    while let Some(&(mut strand, parent)) = starts.get(branches.len()) {
        let mut own = vec![strand.clone()];
        while let Some((&winner, others)) =
            children.get(&Some(strand.key)).and_then(|sides| sides.split_first())
        {
            let forks = others.iter().filter(|side| matters.contains(&side.key));
            starts.extend(forks.map(|&side| (side, Some(branches.len()))));
            own.push(winner.clone());
            strand = winner;
        }
        branches.push(Branch { own, parent });
    }
    branches
}

/// The strands from the root down to `leaf`.
pub fn path(strands: &[Strand], leaf: i64) -> Vec<Strand> {
    let by_key: BTreeMap<_, _> = strands.iter().map(|strand| (strand.key, strand)).collect();
    let upward = std::iter::successors(by_key.get(&leaf), |strand| by_key.get(&strand.parent?));
    let mut path: Vec<_> = upward.map(|&strand| strand.clone()).collect();
    path.reverse();
    path
}

/// The strands that have substance or lead to it.
fn with_substance(strands: &[Strand]) -> std::collections::BTreeSet<i64> {
    let parents: BTreeMap<_, _> =
        strands.iter().map(|strand| (strand.key, strand.parent)).collect();
    let mut found = std::collections::BTreeSet::new();
    for strand in strands.iter().filter(|strand| strand.substance) {
        let mut next = Some(strand.key);
        while let Some(key) = next.filter(|&key| found.insert(key)) {
            next = parents.get(&key).copied().flatten();
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strand(key: i64, parent: Option<i64>, substance: bool, generation: u32) -> Strand {
        let first = Position { len: 1, hash: [key as u8; 16] };
        Strand { key, parent, start: Position::ORIGIN, first, end: first, substance, generation }
    }

    fn shape(strands: &[Strand]) -> Vec<(Vec<i64>, Option<usize>)> {
        branches(strands)
            .into_iter()
            .map(|branch| (branch.own.iter().map(|s| s.key).collect(), branch.parent))
            .collect()
    }

    #[test]
    fn the_claimed_side_keeps_the_id_and_the_other_is_a_fork() {
        let tree =
            [strand(1, None, true, 0), strand(2, Some(1), true, 0), strand(3, Some(1), true, 1)];
        assert_eq!(shape(&tree), [(vec![1, 3], None), (vec![2], Some(0))]);
    }

    #[test]
    fn equal_claims_are_settled_by_hash_in_any_order() {
        let mut tree =
            [strand(1, None, true, 0), strand(3, Some(1), true, 1), strand(2, Some(1), true, 1)];
        assert_eq!(shape(&tree), [(vec![1, 2], None), (vec![3], Some(0))]);
        tree.reverse();
        assert_eq!(shape(&tree), [(vec![1, 2], None), (vec![3], Some(0))]);
    }

    #[test]
    fn merely_opening_a_session_is_no_fork_and_takes_no_id() {
        let tree = [
            strand(1, None, true, 0),
            strand(2, Some(1), false, 5),
            strand(3, Some(1), false, 0),
            strand(4, Some(3), true, 0),
        ];
        assert_eq!(shape(&tree), [(vec![1, 3, 4], None)]);
    }
}
