//! Reaching an S3 bucket. Requests go to its endpoint and nowhere else: keys are always given, so
//! no metadata service is asked for them, and neither a redirect nor a proxy is followed.

use std::fmt;
use std::time::Duration;

use object_store::aws::AmazonS3Builder;
use object_store::client::{HttpClient, HttpConnector};
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ClientOptions, ObjectStore, RetryConfig};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::{Error, Result};

const CONNECTING: Duration = Duration::from_secs(5);
/// Enough for a whole pack on a slow line.
const TRANSFER: Duration = Duration::from_secs(600);

/// A place in a bucket, and what opens it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Bucket {
    /// Amazon's own if there is none.
    endpoint: Option<String>,
    name: String,
    prefix: String,
    region: String,
    keys: Keys,
}

/// What requests to a bucket are signed with.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Keys {
    pub id: String,
    pub secret: String,
    pub token: Option<String>,
}

#[derive(Debug)]
struct Connector(reqwest::Client);

impl Bucket {
    /// Reads `s3://BUCKET/PREFIX`, which is at `endpoint`, or `http(s)://HOST/BUCKET/PREFIX`.
    pub fn new(
        url: &str,
        endpoint: Option<&str>,
        region: Option<&str>,
        keys: Keys,
    ) -> Result<Self> {
        let (endpoint, path) = match url.strip_prefix("s3://") {
            Some(path) => (endpoint.map(server).transpose()?.map(String::from), path.to_owned()),
            None => {
                let url = server(url)?;
                if url
                    .domain()
                    .is_some_and(|it| it.contains(".s3.") && it.ends_with(".amazonaws.com"))
                {
                    return Err(Error::Address("write a bucket at Amazon as s3://BUCKET/PREFIX"));
                }
                let path = Path::from_url_path(url.path()).or(Err(Error::Address(BAD_PATH)))?;
                (Some(url.origin().ascii_serialization()), path.into())
            }
        };
        let (name, prefix) = path.split_once('/').unwrap_or((&path, ""));
        let prefix = Path::parse(prefix).or(Err(Error::Address(BAD_PATH)))?.into();
        let region = region.unwrap_or("us-east-1");
        let is_plain = |text: &str, also: &str| {
            text.starts_with(|it: char| it.is_ascii_alphanumeric())
                && text.chars().all(|it| it.is_ascii_alphanumeric() || also.contains(it))
        };
        let is_key = |text: &str| !text.is_empty() && text.chars().all(|it| it.is_ascii_graphic());
        if !is_plain(name, "-._") {
            return Err(Error::Address("it names no bucket, as s3://BUCKET/PREFIX does"));
        }
        // The region is part of Amazon's host name.
        if !is_plain(region, "-_") {
            return Err(Error::Address("a region has only letters, digits and dashes"));
        }
        if !is_key(&keys.id) || keys.secret.is_empty() || !keys.token.as_deref().is_none_or(is_key)
        {
            return Err(Error::Address("its access key or secret is empty or malformed"));
        }
        let endpoint = endpoint.map(|it| it.trim_end_matches('/').into());
        Ok(Self { endpoint, name: name.into(), prefix, region: region.into(), keys })
    }

    /// The bucket's own name.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn connect(&self) -> Result<Box<dyn ObjectStore>> {
        // It fails only when a provider is installed already.
        #[allow(
            deprecated,
            reason = "ring has no post-quantum exchange; the data is sealed with one"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let is_plain = self.endpoint.as_ref().is_some_and(|it| it.starts_with("http://"));
        let client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy()
            .https_only(!is_plain)
            .connect_timeout(CONNECTING)
            .timeout(TRANSFER);
        // Plain http must work on a machine that has no certificates.
        let client = if is_plain { client.tls_certs_only([]) } else { client };
        let mut s3 = AmazonS3Builder::new()
            .with_http_connector(Connector(client.build().map_err(std::io::Error::other)?))
            .with_retry(RetryConfig { max_retries: 2, ..RetryConfig::default() })
            .with_bucket_name(&self.name)
            .with_region(&self.region)
            .with_access_key_id(&self.keys.id)
            .with_secret_access_key(&self.keys.secret);
        if let Some(token) = &self.keys.token {
            s3 = s3.with_token(token);
        }
        if let Some(endpoint) = &self.endpoint {
            s3 = s3.with_endpoint(endpoint);
        }
        let prefix = Path::parse(&self.prefix).or(Err(Error::Address(BAD_PATH)))?;
        Ok(Box::new(PrefixStore::new(s3.build()?, prefix)))
    }
}

const BAD_PATH: &str = "its path has an empty part, a dot or a control character";

fn server(url: &str) -> Result<Url> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or(Error::Address("a server's address starts with https:// or http://"))?;
    match (url.username(), url.password(), url.query(), url.fragment()) {
        ("", None, None, None) => Ok(url),
        _ => Err(Error::Address("a server's address has no keys, ? or # in it")),
    }
}

impl HttpConnector for Connector {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.0.clone()))
    }
}

impl fmt::Display for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { endpoint, name, prefix, .. } = self;
        let url = format!("{}/{name}/{prefix}", endpoint.as_deref().unwrap_or("s3:/"));
        f.write_str(url.trim_end_matches('/'))
    }
}

impl fmt::Debug for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bucket({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(url: &str, endpoint: Option<&str>, region: Option<&str>, id: &str) -> Option<String> {
        let keys = Keys { id: id.into(), secret: "secret".into(), token: None };
        Bucket::new(url, endpoint, region, keys).ok().map(|bucket| bucket.to_string())
    }

    #[test]
    fn an_address_names_one_server_and_needs_keys() {
        let nas = Some("http://nas:8333/");
        assert_eq!(read("s3://work/pan/", None, None, "id").unwrap(), "s3://work/pan");
        assert_eq!(read("s3://work", nas, None, "id").unwrap(), "http://nas:8333/work");
        assert_eq!(read("https://box/a/b%20c", nas, None, "id").unwrap(), "https://box/a/b c");
        for url in ["s3://", "s3://a/../b", "https://box", "https://me:pw@box/a", "ftp://box/a"] {
            assert_eq!(read(url, None, None, "id"), None, "{url}");
        }
        assert_eq!(read("s3://work", Some("nas:8333"), None, "id"), None);
        assert_eq!(read("s3://work", None, Some("x.example/"), "id"), None);
        assert_eq!(read("s3://work", None, None, ""), None);
    }
}
