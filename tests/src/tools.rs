//! Where the programs under test are.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

static PAN: OnceLock<PathBuf> = OnceLock::new();

/// The `pan` binary: `$PAN_TEST_BINARY`, or the one in the target folder that holds this executable.
pub fn pan_binary() -> &'static Path {
    PAN.get_or_init(|| {
        if let Some(given) = env::var_os("PAN_TEST_BINARY") {
            return given.into();
        }
        let executable = env::current_exe().expect("find this executable");
        let folder = executable.parent().expect("a file is in a folder");
        let profile = if folder.ends_with("deps") { folder.parent() } else { None };
        profile.unwrap_or(folder).join("pan")
    })
}

/// Makes machines run another `pan` binary; call it before making the first.
pub fn use_pan_binary(path: PathBuf) {
    PAN.set(path).expect("the pan binary is chosen before its first use");
}

/// A program that `tests/install` pins.
pub fn pinned(name: &str) -> PathBuf {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(".tools").join("bin").join(name);
    assert!(path.exists(), "{} is missing: run tests/install", path.display());
    path
}

/// A program of the system's.
pub fn system(name: &str) -> PathBuf {
    which::which(name)
        .or_else(|_| which::which_in(name, Some("/usr/sbin:/sbin"), "/"))
        .unwrap_or_else(|_| panic!("{name} is not on PATH: run tests/install"))
}
