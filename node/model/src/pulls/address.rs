//! How repositories, pull requests and issues are named. What passes is safe in a URL and as an argument.

use crate::Project;

/// The kinds of forge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    GitHub,
    GitLab,
}

/// A repository that could be on a forge.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Repository {
    key: String,
    /// The scheme, host and port of its pages.
    site: String,
}

/// A pull request or an issue as somebody wrote it: a URL, `owner/repo#42`, `#42` or `42`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    host: Option<String>,
    path: Option<String>,
    pub number: u32,
    /// Only a URL tells.
    pub flavour: Option<Flavour>,
}

impl Repository {
    /// A project's repository, unless its remote is missing, local or oddly spelled.
    pub fn of(project: &Project) -> Option<Self> {
        let key = project.key.to_lowercase();
        let (host, _) =
            key.split_once('/').filter(|(host, path)| is_host(host) && is_path(path))?;
        let site = match project.url.as_deref().and_then(split_url) {
            Some(url) if url.host == host => url.site,
            _ => format!("https://{host}"),
        };
        Some(Self { key, site })
    }

    /// As `host/path`, in lower case.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// Without a port.
    pub fn host(&self) -> &str {
        self.key.split_once('/').map_or("", |(host, _)| host)
    }

    /// The owner or groups, and the name.
    pub fn path(&self) -> &str {
        self.key.split_once('/').map_or("", |(_, path)| path)
    }

    /// The kind of forge that its name suggests.
    pub fn likely_flavour(&self) -> Flavour {
        let has_subgroup = self.path().matches('/').count() > 1;
        if has_subgroup || self.host().contains("gitlab") {
            Flavour::GitLab
        } else {
            Flavour::GitHub
        }
    }

    /// The page of one of its pull requests.
    pub fn pull_url(&self, flavour: Flavour, number: u32) -> String {
        let kind = if flavour == Flavour::GitHub { "pull" } else { "-/merge_requests" };
        format!("{}/{}/{kind}/{number}", self.site, self.path())
    }

    /// The page of one of its issues.
    pub fn issue_url(&self, flavour: Flavour, number: u32) -> String {
        let kind = if flavour == Flavour::GitHub { "issues" } else { "-/issues" };
        format!("{}/{}/{kind}/{number}", self.site, self.path())
    }
}

impl Reference {
    /// Reads the name of a pull request.
    pub fn pull(text: &str) -> Option<Self> {
        let kinds = [
            ("/-/merge_requests/", Flavour::GitLab),
            ("/merge_requests/", Flavour::GitLab),
            ("/pull/", Flavour::GitHub),
        ];
        Self::parse(text, &kinds, &['#', '!'])
    }

    /// Reads the name of a forge's issue.
    pub fn issue(text: &str) -> Option<Self> {
        let kinds = [
            ("/-/issues/", Flavour::GitLab),
            ("/-/work_items/", Flavour::GitLab),
            ("/issues/", Flavour::GitHub),
        ];
        Self::parse(text, &kinds, &['#'])
    }

    /// Whether it could be in the repository with this key.
    pub fn fits(&self, key: &str) -> bool {
        let (host, path) = key.split_once('/').unwrap_or_default();
        let agrees = |own: &Option<String>, other: &str| {
            own.as_ref().is_none_or(|own| own.eq_ignore_ascii_case(other))
        };
        agrees(&self.host, host) && agrees(&self.path, path)
    }

    /// Whether two could name the same thing, given the key of the project that this one was written in.
    pub fn agrees_with(&self, project: &str, other: &Self) -> bool {
        let (host, path) = project.split_once('/').unwrap_or_default();
        let (host, path) =
            (self.host.as_deref().unwrap_or(host), self.path.as_deref().unwrap_or(path));
        self.number == other.number && other.fits(&format!("{host}/{path}"))
    }

    fn parse(text: &str, kinds: &[(&str, Flavour)], signs: &[char]) -> Option<Self> {
        let text = text.trim();
        let Some(Url { host, rest, .. }) = split_url(text) else {
            let (path, digits) = text.rsplit_once(signs).unwrap_or(("", text));
            let path = Some(path.to_lowercase()).filter(|path| !path.is_empty());
            let named = Self { host: None, path, number: number(digits)?, flavour: None };
            return named.path.as_deref().is_none_or(is_path).then_some(named);
        };
        let rest = rest.split(['?', '#']).next()?.to_lowercase();
        kinds.iter().find_map(|&(kind, flavour)| {
            let (path, after) = rest.rsplit_once(kind).filter(|(path, _)| is_path(path))?;
            Some(Self {
                host: Some(host.clone()),
                path: Some(path.into()),
                number: number(after.split('/').next()?)?,
                flavour: Some(flavour),
            })
        })
    }
}

struct Url<'a> {
    site: String,
    host: String,
    rest: &'a str,
}

fn split_url(text: &str) -> Option<Url<'_>> {
    let (scheme, rest) = text.split_once("://")?;
    let (authority, rest) = rest.split_once('/')?;
    let (host, port) = authority.split_once(':').unwrap_or((authority, "0"));
    let is_sound =
        matches!(scheme, "http" | "https") && is_host(host) && port.parse::<u16>().is_ok();
    let host = host.to_lowercase();
    let host = if host == "www.github.com" { "github.com".into() } else { host };
    is_sound.then(|| Url { site: format!("{scheme}://{authority}"), host, rest })
}

fn is_host(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
}

fn is_path(text: &str) -> bool {
    let is_name = |name: &str| {
        !matches!(name, "" | "." | ".." | "-")
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    text.contains('/') && text.split('/').all(is_name)
}

/// GitHub's API takes a signed 32-bit number.
fn number(digits: &str) -> Option<u32> {
    let number: i32 = digits.parse().ok().filter(|_| digits.bytes().all(|c| c.is_ascii_digit()))?;
    number.try_into().ok().filter(|&number| number > 0)
}
