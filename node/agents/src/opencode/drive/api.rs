//! The HTTP interface of one server: a connection for each request, and one for its events.

use std::net::Ipv4Addr;

use data_encoding::BASE64;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use pan_model::api::{Cause, Trouble};
use serde_json::Value;
use tokio::net::TcpStream;

use super::failure::{lost, named};
use crate::json::Json;

pub const USER: &str = "opencode";
/// A server that sends a longer reply or event is taken to have gone wrong.
const MAX_BYTES: usize = 128 << 20;

/// A way to call a server. It has no `Debug`, since it holds the password.
#[derive(Clone)]
pub struct Api {
    port: u16,
    authorization: String,
    /// The server keeps settings and pending requests for each folder. Without one it takes its own.
    pub directory: Option<String>,
}

/// What a server says happened. Each event is one `data:` line.
pub struct Events {
    body: Incoming,
    buffer: Vec<u8>,
    /// Where the next line begins, and how far it is known not to end.
    start: usize,
    searched: usize,
}

impl Api {
    pub fn new(port: u16, password: &str) -> Self {
        let login = BASE64.encode(format!("{USER}:{password}").as_bytes());
        Self { port, authorization: format!("Basic {login}"), directory: None }
    }

    pub async fn get(&self, path: &str) -> Result<String, Trouble> {
        self.call(Method::GET, path, &Value::Null).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<String, Trouble> {
        self.call(Method::POST, path, body).await
    }

    /// The body of a reply that reports success.
    pub async fn call(&self, method: Method, path: &str, body: &Value) -> Result<String, Trouble> {
        let (head, body) = self.send(method, path, body).await?.into_parts();
        let body = Limited::new(body, MAX_BYTES).collect().await.map_err(lost)?.to_bytes();
        let body = String::from_utf8_lossy(&body).into_owned();
        if head.status.is_success() {
            return Ok(body);
        }
        let error = Json::parse(&body).unwrap_or_default();
        let said = error.get("data").get("message").or(error.get("message")).some_text();
        Err(match said.or(error.exists().then(|| body.clone())) {
            Some(said) => named(None, &said),
            None => Trouble::new(
                Cause::Other,
                format!("OpenCode answered {path} with {}.", head.status),
            ),
        })
    }

    /// The events from now on. Those of all folders, since a folder's own end when its settings reload.
    pub async fn events(&self) -> Result<Events, Trouble> {
        let body = self.send(Method::GET, "/global/event", &Value::Null).await?.into_body();
        let mut events = Events { body, buffer: Vec::new(), start: 0, searched: 0 };
        // The first is a greeting.
        events.next().await?;
        Ok(events)
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<Response<Incoming>, Trouble> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).await.map_err(lost)?;
        stream.set_nodelay(true).map_err(lost)?;
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.map_err(lost)?;
        tokio::spawn(connection);
        let mut request = Request::builder()
            .method(method)
            .uri(path)
            .header(HOST, format!("127.0.0.1:{}", self.port))
            .header(AUTHORIZATION, &self.authorization)
            .header(CONTENT_TYPE, "application/json");
        if let Some(directory) = &self.directory {
            request = request.header("x-opencode-directory", escaped(directory));
        }
        let body = if body.is_null() { Bytes::new() } else { body.to_string().into() };
        sender.send_request(request.body(Full::new(body)).map_err(lost)?).await.map_err(lost)
    }
}

impl Events {
    /// The next event's JSON. Safe to cancel.
    pub async fn next(&mut self) -> Result<String, Trouble> {
        loop {
            while let Some(length) = memchr::memchr(b'\n', &self.buffer[self.searched..]) {
                let line = &self.buffer[self.start..self.searched + length];
                self.searched += length + 1;
                self.start = self.searched;
                if let Some(data) = line.strip_prefix(b"data:") {
                    return Ok(String::from_utf8_lossy(data).into_owned());
                }
            }
            self.buffer.drain(..self.start);
            (self.start, self.searched) = (0, self.buffer.len());
            if self.buffer.len() > MAX_BYTES {
                return Err(lost("it sent an event without end"));
            }
            let frame = self.body.frame().await.ok_or_else(|| lost("its events ended"))?;
            self.buffer.extend(frame.map_err(lost)?.into_data().unwrap_or_default());
        }
    }
}

/// A path as a URL spells it.
pub fn escaped(path: &str) -> String {
    let spell = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/-._".contains(&byte) => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    };
    path.bytes().map(spell).collect()
}
