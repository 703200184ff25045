//! The one extra host under which the dashboard answers, behind the user's own HTTPS proxy.

use std::fmt;
use std::net::Ipv6Addr;
use std::sync::{Arc, PoisonError, RwLock};

const MAX_NAME: usize = 253;

/// A name or an address, and any port but 443, as a browser writes them. It is safe in a header.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Host(Arc<str>);

/// The proxy's host, if there is one. Clones share it, so it can change while the dashboard is served.
#[derive(Clone, Default)]
pub struct ProxyHost(Arc<RwLock<Option<Host>>>);

impl Host {
    /// Reads `NAME`, `NAME:PORT`, or the `https` URL of either.
    fn parse(typed: &str) -> Option<Self> {
        let typed = typed.trim().to_ascii_lowercase();
        let text = typed.strip_prefix("https://").unwrap_or(&typed).trim_end_matches('/');
        let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((name, port)) => (name, port.parse().ok().filter(|&port: &u16| port > 0)?),
            None => (text, 443),
        };
        let is_label = |label: &str| {
            !label.is_empty() && label.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-')
        };
        let name = match name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(address) => format!("[{}]", address.parse::<Ipv6Addr>().ok()?),
            None if name.len() <= MAX_NAME && name.split('.').all(is_label) => name.into(),
            None => return None,
        };
        Some(Self(if port == 443 { name } else { format!("{name}:{port}") }.into()))
    }

    /// Whether a `Host` header names it. A proxy may pass the name on with another port, or none.
    pub(crate) fn is_named_by(&self, header: &str) -> bool {
        without_port(header).eq_ignore_ascii_case(without_port(&self.0))
    }
}

impl TryFrom<String> for Host {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        Self::parse(&typed).ok_or_else(|| {
            format!("{typed:?} is not the host of an HTTPS proxy, such as pan.example.com:8443")
        })
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl ProxyHost {
    pub fn get(&self) -> Option<Host> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set(&self, host: Option<Host>) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = host;
    }
}

pub(crate) fn without_port(host: &str) -> &str {
    match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_written_as_a_browser_would_and_nothing_else_is_one() {
        let parsed = |typed| Host::parse(typed).map(|host| host.to_string());
        assert_eq!(parsed(" HTTPS://Pan.Example.com:443/").unwrap(), "pan.example.com");
        assert_eq!(parsed("box:8443").unwrap(), "box:8443");
        assert_eq!(parsed("[0:0::1]:8443").unwrap(), "[::1]:8443");
        for bad in ["", "*.a", "http://a", "a/b", "a b", "a;b", "a:0", "a:", "me@a", "::1", "a\nb"]
        {
            assert_eq!(parsed(bad), None, "{bad}");
        }
    }
}
