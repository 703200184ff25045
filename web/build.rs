//! Builds the dashboard in `OUT_DIR`, so that a build writes nothing among the sources.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// What npm and Vite make; never copied.
const PRODUCTS: [&str; 2] = ["node_modules", "dist"];

fn main() {
    if let Err(problem) = build() {
        for line in problem.lines() {
            println!("cargo::error={line}");
        }
    }
}

fn build() -> Result<(), String> {
    let copy = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?).join("ui");
    mirror(Path::new("ui"), &copy).map_err(|error| format!("Cannot copy web/ui: {error}"))?;

    let lock = copy.join("package-lock.json");
    let installed = copy.join("node_modules/.installed-lock.json");
    if !installed.exists() || fs::read(&lock).ok() != fs::read(&installed).ok() {
        npm(&copy, &["ci", "--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit"])?;
        fs::copy(lock, installed).map_err(|error| format!("Cannot record the lock: {error}"))?;
    }
    npm(&copy, &["run", "build"])
}

/// Replaces the sources in `to` with those in `from`, and has Cargo watch them.
fn mirror(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for stale in sources(to)? {
        if stale.is_dir() { fs::remove_dir_all(stale) } else { fs::remove_file(stale) }?;
    }
    for source in sources(from)? {
        println!("cargo::rerun-if-changed={}", source.display());
        let target = to.join(source.file_name().unwrap_or_default());
        if source.is_dir() {
            mirror(&source, &target)
        } else {
            fs::copy(source, target).map(drop)
        }?;
    }
    Ok(())
}

fn sources(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?
        .map(|entry| entry.map(|entry| entry.path()))
        .collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| !PRODUCTS.iter().any(|product| path.ends_with(product)));
    Ok(paths)
}

fn npm(folder: &Path, arguments: &[&str]) -> Result<(), String> {
    let output = Command::new("npm")
        .args(arguments)
        .current_dir(folder)
        // Any other value would have Vite bundle React's slow development build.
        .env("NODE_ENV", "production")
        .output()
        .map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                "Building the dashboard needs Node.js 20.19 or later, but npm is not on PATH."
                    .into()
            }
            _ => format!("Cannot run npm: {error}"),
        })?;
    if output.status.success() {
        return Ok(());
    }
    Err(format!(
        "`npm {}` failed for the dashboard, which needs Node.js 20.19 or later:\n{}{}",
        arguments.join(" "),
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    ))
}
