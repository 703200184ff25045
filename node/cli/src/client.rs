//! Talking to the node over its unix socket.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use pan_core::{Flags, Home};
use pan_model::api::{Event, Failure, Request};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::{Result, daemon};

pub struct Client {
    pub home: Home,
    stream: BufReader<UnixStream>,
}

/// The node's events, from the moment this was made.
pub struct Events(Client);

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(rename = "type")]
    name: &'a str,
    value: &'a RawValue,
}

impl Client {
    /// Connects to the node, starting it if it is not running.
    pub fn start(home: &Home) -> Result<Self> {
        Self::running(home).map_or_else(|| daemon::start(home, &Flags::default()), Ok)
    }

    /// Connects to the node if it is running.
    pub fn running(home: &Home) -> Option<Self> {
        Some(Self { home: home.clone(), stream: BufReader::new(home.connect().ok()?) })
    }

    /// Makes a request whose reply is a `T`.
    pub fn call<T: DeserializeOwned>(&mut self, request: Request) -> Result<T> {
        self.send(&format!("{}\n", crate::output::to_json(&request)))?;
        let line = self.receive()?;
        let reply: Reply<'_> = parse(&line)?;
        if reply.name == "failed" {
            Err(parse(reply.value.get())?)
        } else {
            parse(reply.value.get())
        }
    }

    /// Opens a second connection, for events.
    pub fn events(&self) -> Result<Events> {
        let mut client = Self::running(&self.home).ok_or_else(|| self.gone())?;
        client.send(pan_core::LISTEN)?;
        client.receive()?;
        Ok(Events(client))
    }

    fn send(&mut self, line: &str) -> Result {
        self.stream.get_mut().write_all(line.as_bytes()).map_err(|_| self.gone())
    }

    fn receive(&mut self) -> Result<String> {
        let mut line = String::new();
        match self.stream.read_line(&mut line) {
            Ok(_) if line.ends_with('\n') => Ok(line),
            _ => Err(self.gone()),
        }
    }

    fn gone(&self) -> Failure {
        Failure::new("The node stopped.").hint(format!(
            "Run the command again. The node's log is {}.",
            self.home.log().display()
        ))
    }
}

impl Events {
    pub fn next(&mut self) -> Result<Event> {
        parse(&self.0.receive()?)
    }

    /// The next event, unless the deadline comes first.
    pub fn next_before(&mut self, deadline: Option<Instant>) -> Result<Option<Event>> {
        let Some(deadline) = deadline else { return self.next().map(Some) };
        let left = deadline.saturating_duration_since(Instant::now());
        // A socket refuses a timeout of zero.
        if self.0.stream.get_ref().set_read_timeout(Some(left)).is_err() {
            return Ok(None);
        }
        match self.0.stream.fill_buf() {
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => return Ok(None),
            _ => _ = self.0.stream.get_ref().set_read_timeout(None),
        }
        self.next().map(Some)
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        Failure::new(format!("The running node is another version of pan: {error}."))
            .hint("Run `pan down`, then try again.")
    })
}
