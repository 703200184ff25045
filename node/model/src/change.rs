//! Telling whether a change of automerge's is safe to hand to it.
//!
//! Its columns are run-length encoded, so a few bytes can stand for billions of operations, and
//! automerge unfolds them with no limit.

use leb128::read::{signed, unsigned};

/// The columns with each operation's action, and with how many others it replaces.
const ACTIONS: u64 = 66;
const REPLACED: u64 = 112;
/// Each operation may repeat a key that is as long as the whole change.
const MAX_UNFOLDED: u64 = 64 << 20;

/// Whether it is an uncompressed change with no more operations than bytes.
pub fn is_modest(change: &[u8]) -> bool {
    let len = change.len() as u64;
    operations(change).is_some_and(|count| count <= len && count * len <= MAX_UNFOLDED)
}

/// How many operations a change has or names.
fn operations(change: &[u8]) -> Option<u64> {
    // After the magic number and the checksum comes the kind of chunk.
    let rest = &mut change.get(8..)?.strip_prefix(&[1])?;
    let _length = number(rest)?;
    let dependencies = number(rest)?;
    take(rest, dependencies.checked_mul(32)?)?;
    let (_author, _seq, _start, _time) =
        (text(rest)?, number(rest)?, number(rest)?, signed(rest).ok()?);
    let _message = text(rest)?;
    (0..number(rest)?).try_for_each(|_other_author| text(rest).map(drop))?;
    let columns = (0..number(rest)?).map(|_| Some((number(rest)?, number(rest)?)));

    let mut count = 0_u64;
    for (column, len) in columns.collect::<Option<Vec<_>>>()? {
        let runs = &mut take(rest, len)?;
        while matches!(column, ACTIONS | REPLACED) && !runs.is_empty() {
            let weight =
                |runs: &mut &[u8]| number(runs).map(|it| if column == ACTIONS { 1 } else { it });
            count = count.checked_add(match signed(runs).ok()? {
                0 => number(runs)?,
                repeats @ 1.. => weight(runs)?.checked_mul(repeats.unsigned_abs())?,
                listed => (listed..0).try_fold(0_u64, |sum, _| sum.checked_add(weight(runs)?))?,
            })?;
        }
    }
    Some(count)
}

fn number(rest: &mut &[u8]) -> Option<u64> {
    unsigned(rest).ok()
}

fn text<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = number(rest)?;
    take(rest, len)
}

fn take<'a>(rest: &mut &'a [u8], len: u64) -> Option<&'a [u8]> {
    rest.split_off(..usize::try_from(len).ok()?)
}

#[cfg(test)]
mod tests {
    use automerge::transaction::Transactable;
    use automerge::{AutoCommit, ROOT};

    use super::*;

    /// One change that sets one key over and over.
    fn setting(times: usize) -> automerge::Change {
        let mut document = AutoCommit::new();
        (0..times).for_each(|step| document.put(ROOT, "key", step % 2 == 0).unwrap());
        document.get_last_local_change().unwrap()
    }

    #[test]
    fn operations_are_counted_with_those_that_they_replace() {
        for last in [1, 2, 3, 500] {
            assert_eq!(operations(setting(last).raw_bytes()), Some(2 * last as u64 - 1));
        }
    }

    #[test]
    fn a_change_that_is_compressed_or_unfolds_to_more_than_its_size_is_refused() {
        assert!(is_modest(setting(3).raw_bytes()));
        assert!(!is_modest(setting(500).raw_bytes()));
        let mut document = AutoCommit::new();
        document.put(ROOT, "key", "a".repeat(200_000)).unwrap();
        let mut long = document.get_last_local_change().unwrap();
        assert!(is_modest(long.raw_bytes()) && !is_modest(&long.bytes()));
    }
}
