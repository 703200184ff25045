//! What could follow an `@` in a message, and the folders that complete a typed path.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;
use pan_index::{Row, headline};
use pan_model::api::{Mention, MentionKind};
use parking_lot::Mutex;

use super::mentioned::written;
use crate::error::Result;
use crate::node::Node;
use crate::place::text;

/// The most mentions of one kind in a reply.
const PER_KIND: usize = 12;
/// A longer query matches nothing.
const MAX_QUERY: usize = 200;
const MAX_FOLDERS: usize = 50;
/// How many files are looked at outside a repository, the shallowest first.
const MAX_LOOSE_FILES: usize = 20_000;
/// One listing of a folder's files serves the keystrokes of this long.
const FRESH: Duration = Duration::from_secs(5);

/// The files of the folder that was last asked about.
#[derive(Default)]
pub struct RecentFiles(Mutex<Option<Listed>>);

struct Listed {
    folder: PathBuf,
    at: Instant,
    files: Arc<[String]>,
}

impl RecentFiles {
    /// Gives back its memory.
    pub fn clear(&self) {
        self.0.try_lock().as_deref_mut().and_then(Option::take);
    }
}

impl Node {
    /// What a message to a conversation, or to a new one in `cwd`, could mean by a query; the best first.
    pub fn mentions(
        &self,
        row: Option<&Row>,
        cwd: Option<&str>,
        agent: Option<&str>,
        query: &str,
    ) -> Result<Vec<Mention>> {
        if query.len() > MAX_QUERY {
            return Ok(Vec::new());
        }
        let session = row.map(|row| &row.owner.record);
        let cwd = session.and_then(|session| session.cwd.as_deref()).or(cwd);
        let cwd = cwd.map_or_else(|| self.default_folder(), |cwd| self.expanded(cwd));
        let chosen = row.and_then(|row| Some(&*row.decisions.setup.as_ref()?.agent));
        let agent = agent.or(chosen).or(session.map(|session| session.harness.flag()));

        let mut menu = Menu::new(query.trim_start_matches('"'));
        let preferences = self.preferences()?;
        for (kind, entries) in
            [(MentionKind::Note, &preferences.notes), (MentionKind::Task, &preferences.tasks)]
        {
            menu.add(kind, entries.iter().map(|(name, text)| [&**name, name, text]));
        }
        let skills = agent.map(|agent| self.skills(agent, &cwd)).unwrap_or_default();
        menu.add(
            MentionKind::Skill,
            skills.iter().map(|skill| [&*skill.name, &skill.name, &skill.description]),
        );
        let files = self.files(&cwd)?;
        menu.add(MentionKind::File, files.iter().map(|path| [&**path, path, ""]));
        let others = self.index.read(|view| view.titles())?.into_iter();
        let others = others.filter(|(id, _)| Some(*id) != row.map(|row| row.id));
        let titles: Vec<_> = others.map(|(id, title)| (id.to_string(), title)).collect();
        menu.add(MentionKind::Conversation, titles.iter().map(|(id, title)| [&**id, title, ""]));
        menu.found.sort_by_key(|(score, _)| Reverse(*score));
        Ok(menu.found.into_iter().map(|(_, mention)| mention).collect())
    }

    /// The folders whose path begins as typed, written the same way. Hidden ones need their dot.
    pub fn folders(&self, typed: &str) -> Vec<String> {
        let (parent, start) = match typed.rfind('/') {
            Some(slash) => typed.split_at(slash + 1),
            None => ("~/", typed.trim_start_matches('~')),
        };
        let (folder, start) = (self.expanded(parent), start.to_lowercase());
        let entries = folder.is_absolute().then(|| folder.read_dir().ok()).flatten();
        let names = entries
            .into_iter()
            .flatten()
            .filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let mut names: Vec<_> = names
            .filter(|name| {
                name.to_lowercase().starts_with(&start)
                    && name.starts_with('.') == start.starts_with('.')
            })
            .collect();
        names.sort_by_cached_key(|name| name.to_lowercase());
        let folders = names.into_iter().filter(|name| folder.join(name).is_dir());
        folders.take(MAX_FOLDERS).map(|name| format!("{parent}{name}")).collect()
    }

    fn files(&self, folder: &Path) -> Result<Arc<[String]>> {
        let mut recent = self.organising.files.0.lock();
        if let Some(listed) =
            recent.as_ref().filter(|listed| listed.folder == folder && listed.at.elapsed() < FRESH)
        {
            return Ok(listed.files.clone());
        }
        let files = if folder.is_absolute() { self.list_files(folder)? } else { Vec::new() };
        Ok(recent
            .insert(Listed { folder: folder.into(), at: Instant::now(), files: files.into() })
            .files
            .clone())
    }

    /// Paths below a folder, without hidden files and, in each repository, without those that git ignores.
    fn list_files(&self, top: &Path) -> Result<Vec<String>> {
        if self.checkout_at(top).is_some() {
            return Ok(pan_git::unignored_files(top)?);
        }
        let (mut files, mut folders, mut seen) =
            (Vec::new(), std::collections::VecDeque::from([PathBuf::new()]), 0);
        while let Some(below) = folders.pop_front().filter(|_| seen < MAX_LOOSE_FILES) {
            let folder = top.join(&below);
            if folder != top && folder.join(".git").exists() {
                let within = pan_git::unignored_files(&folder).unwrap_or_default();
                // Running git costs as much as reading this many entries.
                seen += within.len().max(500);
                files.extend(within.into_iter().map(|path| text(&below.join(path))));
                continue;
            }
            for entry in folder.read_dir().into_iter().flatten().flatten().take(MAX_LOOSE_FILES) {
                seen += 1;
                let (name, kind) = (entry.file_name(), entry.file_type());
                match kind.map(|kind| kind.is_dir()) {
                    _ if name.as_encoded_bytes().starts_with(b".") => {}
                    Ok(true) => folders.push_back(below.join(name)),
                    _ => files.push(text(&below.join(name))),
                }
            }
        }
        Ok(files)
    }
}

/// The matches for one query, with their scores.
struct Menu<'a> {
    query: &'a str,
    /// The kind that the query names by its prefix.
    only: Option<MentionKind>,
    matcher: SkimMatcherV2,
    found: Vec<(i64, Mention)>,
}

const PREFIXES: [(MentionKind, &str); 4] = [
    (MentionKind::Note, "note:"),
    (MentionKind::Task, "task:"),
    (MentionKind::Skill, "skill:"),
    (MentionKind::Conversation, "conversation:"),
];

impl<'a> Menu<'a> {
    fn new(query: &'a str) -> Self {
        let named = PREFIXES
            .iter()
            .find_map(|&(kind, prefix)| Some((Some(kind), query.strip_prefix(prefix)?)));
        let (only, query) = named.unwrap_or((None, query));
        Self { query, only, matcher: SkimMatcherV2::default().ignore_case(), found: Vec::new() }
    }

    /// Takes the best of some candidates, each a name, a label and a detail.
    fn add<'c>(&mut self, kind: MentionKind, candidates: impl Iterator<Item = [&'c str; 3]>) {
        if self.only.is_some_and(|only| only != kind) {
            return;
        }
        let is_file = kind == MentionKind::File;
        let scored =
            candidates.filter(|[name, ..]| !name.contains(['"', '\n'])).filter_map(|candidate| {
                let label = candidate[1];
                let whole = self.matcher.fuzzy_match(label, self.query)?;
                // A match within a file's own name beats one that is spread over its folders.
                let own = label
                    .rsplit_once('/')
                    .filter(|_| is_file)
                    .map_or(Some(whole), |(_, own)| self.matcher.fuzzy_match(own, self.query));
                Some((whole + own.unwrap_or(0), candidate))
            });
        let mut scored: Vec<_> = scored.collect();
        scored.sort_by_key(|(score, [name, ..])| {
            (Reverse(*score), if is_file { name.len() } else { 0 })
        });
        let prefix =
            PREFIXES.iter().find(|(other, _)| *other == kind).map_or("", |(_, prefix)| prefix);
        self.found.extend(scored.into_iter().take(PER_KIND).map(
            |(score, [name, label, detail])| {
                let text = written(&format!("{prefix}{name}"));
                (score, Mention { kind, text, label: label.into(), detail: headline(detail, 100) })
            },
        ));
    }
}
