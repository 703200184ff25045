//! The ignored files that matter: those that look like configuration, and those the user carries.
//!
//! Neither kind is part of a snapshot's id or of its uncommitted work.

use gix::bstr::{BStr, BString, ByteSlice};
use gix::glob::pattern::{Case, Mode as Syntax};
use gix::glob::wildmatch;
use serde::{Deserialize, Serialize};

use crate::{Oid, paths};

/// How many ignored files travel with one snapshot.
pub const MAX_CARRIED_FILES: usize = 200;
/// How many bytes they may have in all. The smallest go first.
pub const MAX_CARRIED_BYTES: u64 = 10_000_000;

/// Names that usually hold settings or secrets, without which the code does not run.
const CONFIG: &str = ".env .env.* *.env .envrc .flaskenv .dev.vars *.local *.local.* local.*.json \
    local.properties local_settings.py .npmrc .yarnrc .yarnrc.yml .pypirc .mcp.json .secrets \
    secrets.* *.secrets.* credentials.json master.key database.yml *.tfvars *.override.yml \
    *.override.yaml !*.bak !*.log !*.orig !*.pyc !*.swp !*.tmp !*~";

/// An ignored file or link that travels.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CarriedFile {
    pub path: BString,
    /// `None` for a link.
    pub permissions: Option<u32>,
    pub blob: Oid,
}

/// A list of patterns in the syntax of `.gitignore`.
#[derive(Default)]
pub(crate) struct Patterns(Vec<gix::glob::Pattern>);

impl Patterns {
    pub fn new(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let parse = |line: &str| Some(gix::ignore::parse(line.as_bytes(), false).next()?.0);
        Self(lines.into_iter().filter_map(|line| parse(line.as_ref())).collect())
    }

    pub fn config() -> Self {
        Self::new(CONFIG.split_whitespace())
    }

    /// Whether the list takes a file. The pattern for the innermost name on its path decides.
    pub fn matches(&self, path: &[u8], is_folder: bool) -> bool {
        let folders = || paths::ancestors(path).filter_map(|folder| self.verdict(folder, true));
        self.verdict(path.as_bstr(), is_folder).or_else(|| folders().last()).unwrap_or(false)
    }

    /// Whether the list takes a file by its own name, whatever folders it is in.
    pub fn names(&self, path: &[u8]) -> bool {
        self.verdict(path.as_bstr(), false) == Some(true)
    }

    /// Whether a pattern takes `folder` or spells a way through it. `.env` and `**/.env` do not,
    /// so they cause no search of `node_modules`.
    pub fn leads_into(&self, folder: &[u8]) -> bool {
        let names: Vec<_> = folder.split_str("/").collect();
        let spells = |pattern: &gix::glob::Pattern| {
            let (text, starts) = match pattern.text.strip_prefix(b"**/") {
                Some(rest) => (rest, 0..names.len()),
                None => (pattern.text.as_slice(), 0..1),
            };
            starts.into_iter().any(|start| passes_through(text, &names[start..]))
        };
        let mut wanted = self.0.iter().filter(|pattern| !pattern.mode.contains(Syntax::NEGATIVE));
        self.matches(folder, true) || wanted.any(spells)
    }

    fn verdict(&self, path: &BStr, is_folder: bool) -> Option<bool> {
        let name_at = path.rfind_byte(b'/').map(|slash| slash + 1);
        let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        let last = self.0.iter().rfind(|pattern| {
            pattern.matches_repo_relative_path(
                path,
                name_at,
                Some(is_folder),
                Case::Sensitive,
                mode,
            )
        });
        last.map(|pattern| !pattern.mode.contains(Syntax::NEGATIVE))
    }
}

/// Whether `pattern` starts with the folders `names` and goes on.
fn passes_through(pattern: &[u8], names: &[&[u8]]) -> bool {
    let mut parts = pattern.split_str("/");
    for name in names {
        match parts.next() {
            Some(b"**") => return true,
            Some(part) if wildmatch(part.as_bstr(), name.as_bstr(), wildmatch::Mode::empty()) => {}
            _ => return false,
        }
    }
    parts.next().is_some()
}
