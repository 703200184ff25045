//! A terminal as the dashboard has it: over a WebSocket, on a screen of its own.

use std::net::TcpStream;
use std::num::NonZeroU16;
use std::time::Duration;

use pan_tests::Machine;
use serde_json::json;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{Error, HandshakeError, Message, WebSocket, client};

pub struct Viewer {
    socket: WebSocket<TcpStream>,
    pub parser: vt100::Parser,
    /// Every byte that the node has sent.
    pub received: Vec<u8>,
}

/// Opens a terminal's socket with some headers replaced, or gives the status of the refusal.
pub fn knock(
    machine: &Machine,
    terminal: u64,
    headers: &[(&'static str, &str)],
) -> Result<WebSocket<TcpStream>, u16> {
    let url = machine.status().url;
    let (host, token) = url.trim_start_matches("http://").split_once("/#token=").unwrap();
    let mut request =
        format!("ws://{host}/api/terminals/{terminal}").into_client_request().unwrap();
    let (protocols, origin) = (format!("pan, token.{token}"), format!("http://{host}"));
    let usual = [("sec-websocket-protocol", &*protocols), ("origin", &*origin)];
    for (name, value) in usual.iter().chain(headers) {
        request.headers_mut().insert(*name, value.parse().unwrap());
    }
    let stream = TcpStream::connect(host).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    match client(request, stream) {
        Ok((socket, _)) => Ok(socket),
        Err(HandshakeError::Failure(Error::Http(response))) => Err(response.status().as_u16()),
        Err(error) => panic!("{error}"),
    }
}

impl Viewer {
    /// Views a terminal at 80 columns and 24 rows.
    pub fn new(machine: &Machine, terminal: u64) -> Self {
        let socket = knock(machine, terminal, &[]).expect("the door opens");
        let [rows, cols] = [24, 80].map(|count| NonZeroU16::new(count).unwrap());
        let parser = vt100::Parser::new(rows, cols, 5000);
        let mut viewer = Self { socket, parser, received: Vec::new() };
        viewer.resize(80, 24);
        viewer
    }

    pub fn resize(&mut self, cols: u16, rows: u16) {
        self.send_text(&json!({ "cols": cols, "rows": rows }).to_string());
    }

    pub fn send_text(&mut self, text: &str) {
        self.socket.send(Message::text(text)).unwrap();
    }

    pub fn type_text(&mut self, text: &str) {
        self.socket.send(Message::binary(text.to_owned())).unwrap();
    }

    /// Enters a command, and waits for text that only its output has.
    #[track_caller]
    pub fn run(&mut self, command: &str, output: &str) {
        self.type_text(&format!("{command}\r"));
        self.wait_for(output);
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        while !self.screen().contains(text) {
            let closed = self.receive();
            assert_eq!(closed, None, "{text:?} never appeared on this screen:\n{}", self.screen());
        }
    }

    /// Reads until the node closes the socket, and gives its code.
    #[track_caller]
    pub fn wait_for_close(&mut self) -> u16 {
        loop {
            if let Some(code) = self.receive() {
                return code;
            }
        }
    }

    pub fn screen(&self) -> String {
        self.parser.screen().contents()
    }

    #[track_caller]
    fn receive(&mut self) -> Option<u16> {
        match self.socket.read() {
            Ok(Message::Binary(bytes)) => {
                self.parser.process(&bytes);
                self.received.extend(bytes);
                None
            }
            Ok(Message::Close(Some(frame))) => Some(frame.code.into()),
            other => panic!("got {other:?} on this screen:\n{}", self.screen()),
        }
    }
}
