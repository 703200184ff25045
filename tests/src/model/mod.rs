//! A scripted stand-in for the Anthropic Messages and OpenAI Responses APIs, on loopback.
//!
//! It records every request, and [`script`] picks each reply from the last thing the user wrote.

mod anthropic;
mod history;
mod openai;
mod script;
mod stream;
mod tools;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::{DefaultBodyLimit, State};
use axum::response::Response;
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::watch;
use uuid::Uuid;

pub use self::history::Call;
use self::script::Reply;
use self::stream::Outlet;
use self::tools::Tools;
use crate::runtime::Task;
use crate::{Home, Lines, Run};

/// A running model server.
pub struct Model {
    url: String,
    state: Arc<Shared>,
    /// In a lock only so that threads can share a machine.
    _bridge: Option<Mutex<Lines>>,
    _server: Task,
}

/// A request that an agent sent to the model.
#[derive(Clone, Debug)]
pub struct Request {
    /// The whole JSON body.
    pub body: Value,
    /// What the user wrote last, unless the request only returns a tool's result.
    pub prompt: Option<String>,
    sent: Arc<Mutex<Vec<Instant>>>,
}

#[derive(Default)]
struct Shared {
    requests: Mutex<Vec<Request>>,
    released: watch::Sender<BTreeSet<String>>,
    ruling: Mutex<Option<Ruling>>,
    /// The words that a prompt must hold, and the reply to it.
    answers: Mutex<Vec<(String, String)>>,
    author: Mutex<Option<Author>>,
}

type Author = Box<dyn Fn(&str) -> String + Send>;

/// The reply to every request, whatever its prompt.
enum Ruling {
    Held(String),
    ContextFull,
}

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
        let state = Arc::<Shared>::default();
        let (port, bridge, server) = if home.namespace().is_some() {
            // This process cannot listen inside the namespace, but a socket file is seen from both.
            let socket = home.temp().join("model.sock");
            let server = Task::serve_at(&socket, routes(state.clone()));
            let mut bridge = home.command("node").args(["-e", BRIDGE]).arg(socket).lines();
            (bridge.wait_for("").1, Some(bridge.into()), server)
        } else {
            let (server, port) = Task::serve_on_loopback(routes(state.clone()));
            (port.to_string(), None, server)
        };
        Self { url: format!("http://127.0.0.1:{port}"), state, _bridge: bridge, _server: server }
    }

    /// The base URL, without `/v1`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.state.requests.lock().clone()
    }

    /// Waits for the request that begins the turn of `prompt`, and returns the latest such.
    #[track_caller]
    pub fn request_for(&self, prompt: &str) -> Request {
        crate::eventually_some(&format!("the model is sent {prompt:?}"), || {
            let requests = self.state.requests.lock();
            let mut turns = requests.iter().filter(|request| request.is_turn());
            turns
                .rfind(|turn| turn.prompt.as_ref().is_some_and(|sent| sent.contains(prompt)))
                .cloned()
        })
    }

    /// The requests of turns so far that hold `text` anywhere, oldest first.
    pub fn requests_with(&self, text: &str) -> Vec<Request> {
        let requests = self.state.requests.lock();
        requests
            .iter()
            .filter(|request| request.is_turn() && request.contains(text))
            .cloned()
            .collect()
    }

    /// The latest request of a turn.
    #[track_caller]
    pub fn last_request(&self) -> Request {
        let requests = self.state.requests.lock();
        requests.iter().rfind(|request| request.is_turn()).expect("the model was asked").clone()
    }

    /// Has one turn whose prompt holds `words` answered with a text, or as `HOLD: name`. The oldest such goes first.
    pub fn answer(&self, words: &str, reply: &str) {
        self.state.answers.lock().push((words.into(), reply.into()));
    }

    /// Lets the replies to `HOLD: name` end.
    pub fn release(&self, name: &str) {
        self.state.released.send_modify(|released| _ = released.insert(name.to_owned()));
    }

    /// Answers every request as `HOLD: name`, such as those for a summary, until [`Model::relent`].
    pub fn hold_everything(&self, name: &str) {
        *self.state.ruling.lock() = Some(Ruling::Held(name.to_owned()));
    }

    /// Answers every request as `FAIL: context`, so that compacting is no way out, until [`Model::relent`].
    pub fn overflow(&self) {
        *self.state.ruling.lock() = Some(Ruling::ContextFull);
    }

    /// Decides from its prompt the reply to each of pan's requests for a summary or a handoff:
    /// a directive, or else the text itself.
    pub fn author(&self, reply: impl Fn(&str) -> String + Send + 'static) {
        *self.state.author.lock() = Some(Box::new(reply));
    }

    /// pan's requests for a summary or a handoff, oldest first.
    pub fn authored(&self) -> Vec<Request> {
        let mut requests = self.requests();
        requests.retain(|request| is_for_an_author(&request.body, request.prompt.as_deref()));
        requests
    }

    /// Goes by the prompts again.
    pub fn relent(&self) {
        *self.state.ruling.lock() = None;
    }
}

impl Request {
    /// Whether any string in the request contains `text`.
    pub fn contains(&self, text: &str) -> bool {
        strings(&self.body).iter().any(|string| string.contains(text))
    }

    /// How many times the request's strings contain `text`.
    pub fn count(&self, text: &str) -> usize {
        strings(&self.body).iter().map(|string| string.matches(text).count()).sum()
    }

    /// When each piece of the reply went out, so far.
    pub fn pieces_sent(&self) -> Vec<Instant> {
        self.sent.lock().clone()
    }

    fn is_turn(&self) -> bool {
        Tools::of(&self.body).is_some()
    }
}

impl Shared {
    fn answer(&self, body: &Value, prompt: Option<&str>) -> Option<Reply> {
        let (prompt, mut answers) = (Tools::of(body).and(prompt)?, self.answers.lock());
        let (_, reply) = answers.extract_if(.., |(words, _)| prompt.contains(&**words)).next()?;
        Some(reply.strip_prefix("HOLD: ").map_or_else(|| script::text(&reply), script::held))
    }

    fn record(&self, body: &Value, prompt: Option<String>) -> (Reply, Outlet) {
        let reply = match &*self.ruling.lock() {
            Some(Ruling::Held(name)) => script::held(name),
            Some(Ruling::ContextFull) => Reply::ContextFull,
            None if is_for_an_author(body, prompt.as_deref()) => match &*self.author.lock() {
                Some(author) => script::authored(&author(prompt.as_deref().unwrap_or_default())),
                None => script::text("An account of the conversation."),
            },
            None => self
                .answer(body, prompt.as_deref())
                .unwrap_or_else(|| script::reply(prompt.as_deref(), Tools::of(body))),
        };
        let outlet = Outlet { released: self.released.subscribe(), sent: Arc::default() };
        self.requests.lock().push(Request {
            body: body.clone(),
            prompt,
            sent: outlet.sent.clone(),
        });
        (reply, outlet)
    }
}

fn is_for_an_author(body: &Value, prompt: Option<&str>) -> bool {
    let quotes = |prompt: &str| prompt.trim_end().ends_with("</conversation>");
    Tools::of(body).is_none() && prompt.is_some_and(quotes)
}

fn routes(state: Arc<Shared>) -> Router {
    Router::new()
        .route("/v1/messages", post(messages))
        .route("/v1/messages/count_tokens", post(count_tokens))
        .route("/v1/responses", post(responses))
        .layer(DefaultBodyLimit::disable())
        .with_state(state)
}

async fn messages(State(state): State<Arc<Shared>>, Json(body): Json<Value>) -> Response {
    let (reply, outlet) = state.record(&body, anthropic::prompt(&body));
    anthropic::respond(&body, reply, outlet)
}

async fn responses(State(state): State<Arc<Shared>>, Json(body): Json<Value>) -> Response {
    let (reply, outlet) = state.record(&body, openai::prompt(&body));
    openai::respond(&body, reply, outlet)
}

async fn count_tokens(Json(body): Json<Value>) -> Json<Value> {
    Json(json!({ "input_tokens": body.to_string().len() / 4 }))
}

fn array(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Every string in a value, at any depth.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(string) => vec![string],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", Uuid::new_v4().simple())
}
