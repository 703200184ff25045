//! The files that a person would name in a checkout.

use std::path::Path;

use crate::Result;
use crate::program::Git;

/// The paths below a folder of a checkout that git tracks or does not ignore.
pub fn unignored_files(folder: &Path) -> Result<Vec<String>> {
    let listing = Git::new(folder, "ls-files")
        .args(["-z", "--cached", "--others", "--exclude-standard"])
        .run()?;
    let paths = listing.split(|&byte| byte == 0).filter(|path| !path.is_empty());
    let mut paths: Vec<_> =
        paths.filter_map(|path| Some(str::from_utf8(path).ok()?.to_owned())).collect();
    // A conflicted path is listed once for each side.
    paths.dedup();
    Ok(paths)
}
