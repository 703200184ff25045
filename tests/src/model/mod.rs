//! A scripted stand-in for the Anthropic Messages and OpenAI Responses APIs, on loopback.
//!
//! It records every request, and [`script`] picks each reply from the last thing the user wrote.

mod anthropic;
mod history;
mod openai;
mod script;

use std::convert::Infallible;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::net::UnixListener;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::serve::Listener;
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};
use uuid::Uuid;

pub use self::history::Call;
use crate::runtime::{RUNTIME, Task};
use crate::{Home, Lines, Run};

/// A running model server.
pub struct Model {
    url: String,
    requests: Requests,
    _bridge: Option<Lines>,
    _server: Task,
}

/// A request that an agent sent to the model.
#[derive(Clone, Debug)]
pub struct Request {
    /// The whole JSON body.
    pub body: Value,
    /// What the user wrote last, unless the request only returns a tool's result.
    pub prompt: Option<String>,
}

type Requests = Arc<Mutex<Vec<Request>>>;

/// Listens on a free loopback port, prints it, and passes each connection to a unix socket.
const BRIDGE: &str = "
    const net = require('net');
    const server = net.createServer((agent) => {
        require('stream').pipeline(agent, net.connect(process.argv[1]), agent, () => {});
    });
    server.listen(0, '127.0.0.1', () => console.log(String(server.address().port)));
    process.stdin.on('end', () => process.exit()).resume();
";

impl Model {
    /// Starts a server that the commands of `home` can reach.
    pub(crate) fn start(home: &Home) -> Self {
        let _runtime = RUNTIME.enter();
        let requests = Requests::default();
        let (port, bridge, server) = if home.namespace().is_some() {
            // This process cannot listen inside the namespace, but a socket file is seen from both.
            let socket = home.temp().join("model.sock");
            let listener = UnixListener::bind(&socket).expect("bind the model's socket");
            listener.set_nonblocking(true).expect("unblock a socket");
            let listener = tokio::net::UnixListener::from_std(listener).expect("watch a socket");
            let mut bridge = home.command("node").args(["-e", BRIDGE]).arg(socket).lines();
            (bridge.wait_for("").1, Some(bridge), serve(listener, requests.clone()))
        } else {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("bind a TCP port");
            let port = listener.local_addr().expect("a bound socket has an address").port();
            listener.set_nonblocking(true).expect("unblock a socket");
            let listener = tokio::net::TcpListener::from_std(listener).expect("watch a socket");
            (port.to_string(), None, serve(listener, requests.clone()))
        };
        Self { url: format!("http://127.0.0.1:{port}"), requests, _bridge: bridge, _server: server }
    }

    /// The base URL, without `/v1`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().clone()
    }

    /// Waits for the request that begins the turn of `prompt`, and returns the latest such.
    #[track_caller]
    pub fn request_for(&self, prompt: &str) -> Request {
        crate::eventually_some(&format!("the model is sent {prompt:?}"), || {
            let requests = self.requests.lock();
            let mut turns = requests.iter().filter(|request| is_turn(&request.body));
            turns
                .rfind(|turn| turn.prompt.as_ref().is_some_and(|sent| sent.contains(prompt)))
                .cloned()
        })
    }
}

impl Request {
    /// Whether any string in the request contains `text`.
    pub fn contains(&self, text: &str) -> bool {
        fn search(value: &Value, text: &str) -> bool {
            match value {
                Value::String(string) => string.contains(text),
                Value::Array(items) => items.iter().any(|item| search(item, text)),
                Value::Object(fields) => fields.values().any(|field| search(field, text)),
                _ => false,
            }
        }
        search(&self.body, text)
    }
}

fn serve<L: Listener<Addr: std::fmt::Debug>>(listener: L, requests: Requests) -> Task {
    let routes = Router::new()
        .route("/v1/messages", post(messages))
        .route("/v1/messages/count_tokens", post(count_tokens))
        .route("/v1/responses", post(responses))
        .layer(DefaultBodyLimit::disable())
        .with_state(requests);
    Task::spawn(async move { axum::serve(listener, routes).await.expect("serve the model") })
}

async fn messages(State(requests): State<Requests>, Json(body): Json<Value>) -> Response {
    let prompt = anthropic::prompt(&body);
    anthropic::respond(&body, record(&requests, &body, prompt))
}

async fn responses(State(requests): State<Requests>, Json(body): Json<Value>) -> Response {
    let prompt = openai::prompt(&body);
    openai::respond(&body, record(&requests, &body, prompt))
}

async fn count_tokens(Json(body): Json<Value>) -> Json<Value> {
    Json(json!({ "input_tokens": body.to_string().len() / 4 }))
}

fn record(requests: &Requests, body: &Value, prompt: Option<String>) -> script::Reply {
    let reply = script::reply(prompt.as_deref(), is_turn(body));
    requests.lock().push(Request { body: body.clone(), prompt });
    reply
}

/// The agents also quote a prompt to ask for a title, with no tools or with a format to answer in.
fn is_turn(body: &Value) -> bool {
    !array(&body["tools"]).is_empty() && body["text"]["format"].is_null()
}

fn array(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", Uuid::new_v4().simple())
}

/// Streams events named by their `type`, pausing before each delta.
fn event_stream(events: Vec<Value>, pause: Duration) -> Response {
    let events = stream::iter(events).then(move |event| async move {
        let name = event["type"].as_str().expect("every event has a type");
        if !pause.is_zero() && (name == "content_block_delta" || name.ends_with(".delta")) {
            tokio::time::sleep(pause).await;
        }
        Ok::<_, Infallible>(Event::default().event(name).data(event.to_string()))
    });
    Sse::new(events).into_response()
}

/// An error in the shape that both APIs share.
fn failure(status: StatusCode, message: &str) -> Response {
    let kind = match status.as_u16() {
        400 => "invalid_request_error",
        401 => "authentication_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        _ => "api_error",
    };
    let error = json!({ "type": "error", "error": { "type": kind, "message": message } });
    (status, Json(error)).into_response()
}
