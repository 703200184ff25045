//! One `codex app-server` on a socket of its own, and the calls and messages that pass over it.
//!
//! Messages that arrive during a call are kept, and given in order afterwards.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use pan_model::api::Trouble;
use serde_json::{Value, json};
use tokio::net::UnixStream;
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Message, Utf8Bytes};
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

use super::{HARNESS, trouble};
use crate::drive::{Child, Runner, Start};
use crate::installation::Installation;
use crate::json::Json;

/// A server that sends more in one message, or ahead of one reply, is taken to have gone wrong.
const MAX_BYTES: usize = 128 << 20;
/// The whole buffer is cleared for each read, and most messages are small.
const READ_BYTES: usize = 16 << 10;
/// Codex does not say when it listens.
const RETRY: Duration = Duration::from_millis(10);
/// How long a server whose socket has closed gets to exit, and so to say why.
const LAST_WORDS: Duration = Duration::from_secs(3);

/// A running server. Dropping it ends the process.
pub struct Server {
    stream: WebSocketStream<UnixStream>,
    child: Child,
    socket: Socket,
    runner: Runner,
    calls: u64,
    backlog: VecDeque<Utf8Bytes>,
}

/// A call's result, or the error that Codex gave for it.
pub type Reply = Result<Value, Value>;

/// Codex binds a short path in a private folder of its own, and links to it from the one that it is given.
struct Socket {
    link: PathBuf,
    bound: PathBuf,
}

impl Server {
    /// Starts a server and greets it.
    pub async fn start(
        installation: &Installation,
        start: &Start,
        runner: &Runner,
    ) -> Result<Self, Trouble> {
        // No earlier server's link has this name, and no other conversation's.
        let link = start.scratch.join(format!("{}.sock", uuid::Uuid::new_v4().simple()));
        let arguments = ["app-server", "--listen", &address(&link)];
        let mut child = runner.spawn(HARNESS, installation.command(&arguments, start)?)?;
        let (stream, socket) = tokio::select! {
            connected = connect(link) => connected?,
            ended = exit(&mut child, runner) => {
                let mut asked = runner.spawn(HARNESS, installation.command(&["--version"], start)?)?;
                let version = timeout(LAST_WORDS, asked.line()).await.ok().and_then(Result::ok);
                trouble::check_version(&version.unwrap_or_default())?;
                return Err(ended);
            }
        };
        let (runner, backlog) = (runner.clone(), VecDeque::new());
        let mut server = Self { stream, child, socket, runner, calls: 0, backlog };
        let greeting = json!({
            "clientInfo": {"name": "pan", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {"experimentalApi": true, "optOutNotificationMethods": ["turn/diff/updated"]},
        });
        let welcome = server.require("initialize", greeting).await?;
        trouble::check_version(welcome["userAgent"].as_str().unwrap_or_default())?;
        server.send(json!({"method": "initialized"})).await?;
        Ok(server)
    }

    /// Where another client finds it.
    pub fn address(&self) -> String {
        address(&self.socket.bound)
    }

    /// Makes a call that the run cannot do without.
    pub async fn require(&mut self, method: &str, params: Value) -> Result<Value, Trouble> {
        self.call(method, params).await?.map_err(|error| trouble::of_call(&error))
    }

    /// All the pages of a list.
    pub async fn list(&mut self, method: &str, mut params: Value) -> Result<Vec<Value>, Trouble> {
        let mut rows = Vec::new();
        while let Ok(mut page) = self.call(method, params.clone()).await? {
            rows.extend(take_rows(&mut page));
            if page["nextCursor"].is_null() || page["nextCursor"] == params["cursor"] {
                break;
            }
            params["cursor"] = page["nextCursor"].take();
        }
        Ok(rows)
    }

    /// Makes a call, and waits for its reply. An error also goes to the log.
    pub async fn call(&mut self, method: &str, params: Value) -> Result<Reply, Trouble> {
        self.calls += 1;
        self.send(json!({"id": self.calls, "method": method, "params": params})).await?;
        let mut kept = 0;
        while kept < MAX_BYTES {
            let message = self.receive().await?;
            let fields = Json::parse_fields(&message, ["id", "method", "result", "error"]);
            let [id, asks, result, error] = fields.unwrap_or_default();
            if !asks.exists() && id.number() == Some(self.calls) {
                let value = |json: Json<'_>| serde_json::from_str(json.raw()).unwrap_or_default();
                if !error.exists() {
                    return Ok(Ok(value(result)));
                }
                self.runner.log(&format!("{method}: {}", error.get("message").text()));
                return Ok(Err(value(error)));
            }
            kept += message.len();
            self.backlog.push_back(message);
        }
        Err(self.child.crashed("was ended, since it wrote on and on without answering"))
    }

    /// Sends a message that gets no reply.
    pub async fn send(&mut self, message: Value) -> Result<(), Trouble> {
        match self.stream.send(Message::text(message.to_string())).await {
            Ok(()) => Ok(()),
            Err(_) => Err(self.lost().await),
        }
    }

    /// The oldest message that arrived during a call.
    pub fn kept(&mut self) -> Option<Utf8Bytes> {
        self.backlog.pop_front()
    }

    /// The next message to arrive. Safe to cancel.
    pub async fn receive(&mut self) -> Result<Utf8Bytes, Trouble> {
        loop {
            tokio::select! {
                biased;
                message = self.stream.next() => match message {
                    Some(Ok(Message::Text(text))) => return Ok(text),
                    Some(Ok(_)) => {}
                    _ => return Err(self.lost().await),
                },
                ended = exit(&mut self.child, &self.runner) => return Err(ended),
            }
        }
    }

    async fn lost(&mut self) -> Trouble {
        let ended = timeout(LAST_WORDS, exit(&mut self.child, &self.runner)).await;
        ended.unwrap_or_else(|_| self.child.crashed("closed its connection"))
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        // Codex removes both itself only if it is given the time.
        let _ = fs::remove_file(&self.link);
        let _ = fs::remove_file(&self.bound);
    }
}

fn address(path: &Path) -> String {
    format!("unix://{}", path.display())
}

async fn connect(link: PathBuf) -> Result<(WebSocketStream<UnixStream>, Socket), Trouble> {
    let (stream, bound) = loop {
        if let Ok(bound) = link.canonicalize()
            && let Ok(stream) = UnixStream::connect(&bound).await
        {
            break (stream, bound);
        }
        sleep(RETRY).await;
    };
    let socket = Socket { link, bound };
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BYTES)
        .max_message_size(Some(MAX_BYTES))
        .max_frame_size(Some(MAX_BYTES));
    let opened = client_async_with_config("ws://localhost/", stream, Some(config)).await;
    let (stream, _) = opened.map_err(|error| trouble::named(None, &error.to_string()))?;
    Ok((stream, socket))
}

/// Waits for the process to end. Its standard output has no part in the protocol.
async fn exit(child: &mut Child, runner: &Runner) -> Trouble {
    loop {
        match child.object().await {
            Ok(line) => runner.log(&line),
            Err(trouble) => return trouble,
        }
    }
}

/// The rows of one page of a list, and none of a reply that is no page.
fn take_rows(page: &mut Value) -> Vec<Value> {
    page.get_mut("data").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_that_is_no_page_has_no_rows() {
        assert_eq!(take_rows(&mut json!({"data": [1]})), [json!(1)]);
        for mut reply in [json!([1]), json!("a"), json!(1), json!({"data": 1})] {
            assert!(take_rows(&mut reply).is_empty());
        }
    }
}
