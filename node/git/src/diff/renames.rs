//! Pairing removed files with the added ones that are equal to them, or at least half alike.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use gix::bstr::{BString, ByteSlice};

use super::{Blob, Content, Differ, Differences};
use crate::paths;

/// With more pairs than this to compare, only files of the same name are.
const MAX_PAIRS: usize = 40_000;

/// A file's two sides.
pub struct Pair {
    pub path: BString,
    pub from: Option<BString>,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

/// The hash and length of each of a file's lines, sorted.
type Lines = Vec<(u64, usize)>;

/// The differences in order, with each rename as one.
pub fn find(differ: &Differ, differences: Differences) -> Vec<Pair> {
    let pair = |(path, (old, new))| Pair { path, from: None, old, new };
    let mut pairs: Vec<_> = differences.into_iter().map(pair).collect();
    let exact = equal(differ, &pairs);
    join(&mut pairs, exact);
    let similar = alike(differ, &pairs);
    join(&mut pairs, similar);
    pairs
}

/// Makes one of each removed and added file that are named together, taking the first match of each.
fn join(pairs: &mut Vec<Pair>, matches: Vec<(usize, usize)>) {
    for (removed, added) in matches {
        if pairs[added].old.is_none()
            && let Some(old) = pairs[removed].old.take()
        {
            (pairs[added].old, pairs[added].from) = (Some(old), Some(pairs[removed].path.clone()));
        }
    }
    pairs.retain(|pair| pair.old.or(pair.new).is_some());
}

fn removed(pairs: &[Pair]) -> Vec<(usize, Blob)> {
    let gone = pairs.iter().enumerate().filter(|(_, pair)| pair.new.is_none());
    gone.filter_map(|(at, pair)| Some((at, pair.old?))).collect()
}

fn added(pairs: &[Pair]) -> Vec<(usize, Blob)> {
    let new = pairs.iter().enumerate().filter(|(_, pair)| pair.old.is_none());
    new.filter_map(|(at, pair)| Some((at, pair.new?))).collect()
}

fn equal(differ: &Differ, pairs: &[Pair]) -> Vec<(usize, usize)> {
    let empty = differ.objects.repo.object_hash().empty_blob();
    let mut sources = HashMap::<_, Vec<_>>::new();
    for (at, blob) in removed(pairs).into_iter().rev().filter(|(_, blob)| blob.id.0 != empty) {
        sources.entry(blob.id).or_default().push(at);
    }
    let source = |(at, blob): (usize, Blob)| Some((sources.get_mut(&blob.id)?.pop()?, at));
    added(pairs).into_iter().filter_map(source).collect()
}

/// The most alike first.
fn alike(differ: &Differ, pairs: &[Pair]) -> Vec<(usize, usize)> {
    let (removed, added) = (removed(pairs), added(pairs));
    let compares_all = removed.len().saturating_mul(added.len()) <= MAX_PAIRS;
    let group = |at: usize| if compares_all { &[][..] } else { paths::split(&pairs[at].path).1 };
    let mut groups = HashMap::<_, (Vec<_>, Vec<_>)>::new();
    removed.into_iter().for_each(|file| groups.entry(group(file.0)).or_default().0.push(file));
    added.into_iter().for_each(|file| groups.entry(group(file.0)).or_default().1.push(file));

    let read = |files: Vec<(usize, Blob)>| -> Vec<_> {
        files.into_iter().map(|(at, blob)| (at, lines(differ, blob))).collect()
    };
    let mut matches = Vec::new();
    for (removed, added) in groups.into_values() {
        if !(1..=MAX_PAIRS).contains(&removed.len().saturating_mul(added.len())) {
            continue;
        }
        let added = read(added);
        for (from, old) in read(removed) {
            let scored =
                added.iter().map(|(to, new)| (Reverse(percent_alike(&old, new)), from, *to));
            matches.extend(scored.filter(|&(Reverse(percent), ..)| percent >= 50));
        }
    }
    matches.sort_unstable();
    matches.into_iter().map(|(_, from, to)| (from, to)).collect()
}

fn lines(differ: &Differ, blob: Blob) -> Lines {
    let Content::Text(text) = differ.content(Some(blob)) else { return Lines::new() };
    let hashed = text.lines().map(|line| {
        let mut hasher = DefaultHasher::new();
        line.hash(&mut hasher);
        (hasher.finish(), line.len() + 1)
    });
    let mut lines: Lines = hashed.collect();
    lines.sort_unstable();
    lines
}

/// The share of the larger file's bytes that are in lines which both have.
fn percent_alike(old: &Lines, new: &Lines) -> usize {
    let size = |lines: &Lines| lines.iter().map(|line| line.1).sum::<usize>();
    let (mut shared, mut others) = (0, new.iter().peekable());
    for line in old {
        while others.next_if(|other| *other < line).is_some() {}
        shared += others.next_if_eq(&line).map_or(0, |line| line.1);
    }
    shared * 100 / size(old).max(size(new)).max(1)
}
