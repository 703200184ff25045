//! Remote URLs: one spelling for each repository, and never a credential.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Hosts on which `Owner/Name` and `owner/name` are one repository.
const CASELESS_HOSTS: [&str; 4] = ["github.com", "gitlab.com", "bitbucket.org", "codeberg.org"];

/// The remote that identifies a project: `origin`, or else the first by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remote {
    /// Its name in this checkout.
    pub name: String,
    /// The result of [`normalise_remote`].
    pub normalised: String,
    /// A URL to clone from, without passwords or tokens.
    pub url: String,
}

/// Spells a remote as `host/path`, or a local one as its path, whatever the protocol, user and port.
pub fn normalise_remote(url: &str) -> String {
    match Address::parse(url.trim()) {
        Address::Local(path) => without_suffix(&tidy(Path::new(path)).to_string_lossy()).to_owned(),
        Address::Network { host, path, .. } => {
            let host = without_port(host).to_lowercase();
            let host = match host.as_str() {
                "ssh.github.com" | "www.github.com" => "github.com",
                "altssh.gitlab.com" => "gitlab.com",
                other => other,
            };
            let path = without_suffix(path).trim_start_matches('/').trim_start_matches("~/");
            let spelling = format!("{host}/{path}");
            if CASELESS_HOSTS.contains(&host) { spelling.to_lowercase() } else { spelling }
        }
    }
}

impl Remote {
    /// Describes a configured remote; a relative path starts from `root`.
    pub(crate) fn new(name: String, url: &str, root: &Path) -> Self {
        let url = match Address::parse(url) {
            Address::Local(path) => tidy(&root.join(path)).to_string_lossy().into_owned(),
            Address::Network { scheme, user, host, path } => {
                // Over HTTP the user name is often the token. SSH needs it to log in.
                let user = user
                    .filter(|_| scheme.is_none_or(|scheme| scheme.contains("ssh")))
                    .map(|user| format!("{}@", user.split(':').next().unwrap_or_default()))
                    .unwrap_or_default();
                match scheme {
                    Some(scheme) => format!("{scheme}://{user}{host}/{path}"),
                    None => format!("{user}{host}:{path}"),
                }
            }
        };
        Self { name, normalised: normalise_remote(&url), url }
    }
}

enum Address<'a> {
    Local(&'a str),
    Network { scheme: Option<&'a str>, user: Option<&'a str>, host: &'a str, path: &'a str },
}

impl<'a> Address<'a> {
    fn parse(url: &'a str) -> Self {
        let (scheme, authority, path) = match url.split_once("://") {
            Some(("file", path)) => {
                return Self::Local(path.strip_prefix("localhost").unwrap_or(path));
            }
            Some((scheme, rest)) => {
                let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
                (Some(scheme), authority, path.split(['?', '#']).next().unwrap_or_default())
            }
            None => {
                let colon = url.find("]:").map(|bracket| bracket + 1).or_else(|| url.find(':'));
                match colon.filter(|&colon| !url[..colon].contains('/')) {
                    Some(colon) => (None, &url[..colon], &url[colon + 1..]),
                    None => return Self::Local(url),
                }
            }
        };
        match authority.rsplit_once('@') {
            Some((user, host)) => Self::Network { scheme, user: Some(user), host, path },
            None => Self::Network { scheme, user: None, host: authority, path },
        }
    }
}

fn without_port(host: &str) -> &str {
    host.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(host, |(name, _)| name)
}

fn without_suffix(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.strip_suffix(".git").unwrap_or(path).trim_end_matches('/')
}

/// Resolves `.` and `..` without asking the disk, which may be another machine's.
fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        if component != Component::ParentDir || tidied.file_name().is_none() {
            tidied.push(component);
        } else {
            tidied.pop();
        }
    }
    tidied
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_repository_is_equal() {
        for url in [
            "git@Example.org:a/B.git",
            "example.org:/a/B",
            "https://user:t@k@example.org/a/B",
            "https://example.org:8443/a/B.git/?token=1",
            "ssh://git@example.org:2222/a/B.git",
            "git://example.org/a/B/",
        ] {
            assert_eq!(normalise_remote(url), "example.org/a/B", "{url}");
        }
        for url in [
            "/srv/a:b.git",
            "file:///srv/a:b",
            "file://localhost/srv/x/../a:b/.git",
            "/srv//./a:b/",
        ] {
            assert_eq!(normalise_remote(url), "/srv/a:b", "{url}");
        }
        assert_eq!(normalise_remote("ssh://git@ssh.github.com:443/A/B"), "github.com/a/b");
        assert_eq!(normalise_remote("git@[::1]:a"), normalise_remote("ssh://[::1]:22/a"));
    }

    #[test]
    fn clone_urls_hold_no_credentials() {
        for (configured, clonable) in [
            ("https://token@example.org:8443/a.git?key=1", "https://example.org:8443/a.git"),
            ("ssh://git:secret@example.org/a", "ssh://git@example.org/a"),
            ("git@example.org:a/b.git", "git@example.org:a/b.git"),
            ("../origin.git", "/code/origin.git"),
        ] {
            assert_eq!(
                Remote::new("origin".into(), configured, Path::new("/code/app")).url,
                clonable
            );
        }
    }
}
