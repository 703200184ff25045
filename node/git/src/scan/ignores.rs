//! Which untracked paths git ignores.

use gix::index::entry::Mode as IndexMode;
use gix::worktree::stack::state::ignore::Source;

use super::Index;
use crate::objects::Objects;
use crate::{Result, paths};

/// Every source of ignore rules of one checkout.
pub struct Ignores<'a>(gix::AttributeStack<'a>);

impl<'a> Ignores<'a> {
    pub fn new(objects: &'a Objects, index: &Index) -> Result<Self> {
        Ok(Self(objects.repo.excludes(
            &index.file,
            None,
            Source::WorktreeThenIdMappingIfNotSkipped,
        )?))
    }

    pub fn matches(&mut self, path: &[u8], is_folder: bool) -> Result<bool> {
        let mode = if is_folder { IndexMode::DIR } else { IndexMode::FILE };
        Ok(self.0.at_path(paths::native(path), Some(mode))?.is_excluded())
    }
}
