//! Talking to the node over its unix socket, or from a sandbox that forbids that.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use pan_core::{Flags, Home, Reader, SandboxLine};
use pan_model::api::{Event, Failure, Request};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Result, daemon, inside};

pub struct Client {
    pub home: Home,
    /// The agent that the command runs for, from which the node keeps excluded conversations.
    pub reader: Option<Reader>,
    line: Line,
}

/// The node's events, from the moment this was made.
pub struct Events {
    home: Home,
    stream: BufReader<UnixStream>,
}

enum Line {
    Socket(BufReader<UnixStream>),
    Sandbox(SandboxLine),
}

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(rename = "type")]
    name: &'a str,
    value: &'a RawValue,
}

/// Whether this is how a sandbox refuses.
pub fn is_forbidden(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}

impl Client {
    /// Connects to the node, starting it if it is not running.
    pub fn start(home: &Home) -> Result<Self> {
        Self::running(home).map_or_else(|| daemon::start(home, &Flags::default()), Ok)
    }

    /// Connects to the node if it is running.
    pub fn running(home: &Home) -> Option<Self> {
        let line = match home.connect() {
            Err(error) if is_forbidden(&error) => Line::Sandbox(SandboxLine::open(home).ok()?),
            connected => Line::Socket(BufReader::new(connected.ok()?)),
        };
        Some(Self { home: home.clone(), reader: inside::reader(), line })
    }

    /// Whether the node answers only what a sandboxed command may ask.
    pub fn is_sandboxed(&self) -> bool {
        matches!(self.line, Line::Sandbox(_))
    }

    /// Makes a request whose reply is a `T`. Its `id` may be `self`.
    pub fn call<T: DeserializeOwned>(&mut self, request: Request) -> Result<T> {
        self.call_on(None, request)
    }

    /// Like [`Client::call`], and has the request served by a machine if one is named.
    pub fn call_on<T: DeserializeOwned>(
        &mut self,
        machine: Option<&str>,
        request: Request,
    ) -> Result<T> {
        let mut request = serde_json::json!(request);
        request["on_machine"] = machine.into();
        if let Some(Value::String(id)) = request.get_mut("id") {
            inside::resolve(self, id)?;
        }
        request["reader"] = serde_json::json!(self.reader);
        let line = match &mut self.line {
            Line::Socket(stream) => exchange(stream, &format!("{request}\n")),
            Line::Sandbox(line) => line.call(&request.to_string()),
        };
        let line = line.map_err(|error| lost(&self.home, &error))?;
        let reply: Reply<'_> = parse(&line)?;
        if reply.name == "failed" {
            Err(parse(reply.value.get())?)
        } else {
            parse(reply.value.get())
        }
    }

    /// Opens a second connection, for events.
    pub fn events(&self) -> Result<Events> {
        Ok(Events { home: self.home.clone(), stream: self.open(pan_core::LISTEN)?.0 })
    }

    /// Opens a second connection, as a viewer of a terminal.
    pub fn view(&self, terminal: u32) -> Result<UnixStream> {
        let (stream, reply) = self.open(&format!("{}{terminal}\n", pan_core::VIEW))?;
        parse::<Option<Failure>>(&reply)?.map_or(Ok(stream.into_inner()), Err)
    }

    /// Opens a second connection as a tunnel to another node, and gives the tunnel's id.
    pub fn tunnel(&self) -> Result<(UnixStream, u32)> {
        let (stream, reply) = self.open(pan_core::TUNNEL)?;
        Ok((stream.into_inner(), parse(&reply)?))
    }

    fn open(&self, first_line: &str) -> Result<(BufReader<UnixStream>, String)> {
        if self.is_sandboxed() {
            return Err(pan_core::sandbox_refusal());
        }
        let open = || {
            let mut stream = BufReader::new(self.home.connect()?);
            exchange(&mut stream, first_line).map(|reply| (stream, reply))
        };
        open().map_err(|error| lost(&self.home, &error))
    }
}

impl Events {
    pub fn next(&mut self) -> Result<Event> {
        parse(&receive(&mut self.stream).map_err(|error| lost(&self.home, &error))?)
    }

    /// The next event, unless the deadline comes first.
    pub fn next_before(&mut self, deadline: Option<Instant>) -> Result<Option<Event>> {
        let Some(deadline) = deadline else { return self.next().map(Some) };
        let left = deadline.saturating_duration_since(Instant::now());
        // A socket refuses a timeout of zero.
        if self.stream.get_ref().set_read_timeout(Some(left)).is_err() {
            return Ok(None);
        }
        match self.stream.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(None),
            _ => _ = self.stream.get_ref().set_read_timeout(None),
        }
        self.next().map(Some)
    }
}

fn exchange(stream: &mut BufReader<UnixStream>, line: &str) -> io::Result<String> {
    stream.get_mut().write_all(line.as_bytes())?;
    receive(stream)
}

fn receive(stream: &mut BufReader<UnixStream>) -> io::Result<String> {
    let mut line = String::new();
    stream.read_line(&mut line)?;
    if line.ends_with('\n') { Ok(line) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

fn lost(home: &Home, error: &io::Error) -> Failure {
    let is_late = error.kind() == io::ErrorKind::TimedOut;
    Failure::new(if is_late { "The node did not answer." } else { "The node stopped." })
        .hint(format!("Run the command again. The node's log is {}.", home.log().display()))
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        Failure::new(format!("The running node is another version of pan: {error}."))
            .hint("Run `pan down`, then try again.")
    })
}
