//! A node's requests and events over its socket, as the dashboard has them.

use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::Value;

use crate::Machine;
use crate::wait::PATIENCE;

/// Every event that a node has sent since this was made.
pub struct Events {
    socket: UnixStream,
    received: Arc<Mutex<Vec<(Instant, Value)>>>,
}

impl Machine {
    /// Sends a request to the running node, and gives the reply's value or the failure.
    #[track_caller]
    pub fn try_api(&self, request: Value) -> Result<Value, Value> {
        let socket = self.connect(&request.to_string());
        socket.set_read_timeout(Some(*PATIENCE)).expect("limit a wait");
        let line = BufReader::new(socket).lines().next().expect("the node replies");
        let mut reply: Value =
            serde_json::from_str(&line.expect("read a reply")).expect("parse a reply");
        let value = reply["value"].take();
        if reply["type"] == "failed" { Err(value) } else { Ok(value) }
    }

    /// Like [`Machine::try_api`], for a request that must succeed.
    #[track_caller]
    pub fn api(&self, request: Value) -> Value {
        match self.try_api(request.clone()) {
            Ok(value) => value,
            Err(failure) => panic!("{request} failed: {failure}"),
        }
    }

    /// Begins to record the running node's events.
    #[track_caller]
    pub fn events(&self) -> Events {
        let socket = self.connect("listen");
        let mut lines = BufReader::new(socket.try_clone().expect("share a socket")).lines();
        lines.next().expect("the node says that it is listening").expect("read an event");
        let received = Arc::<Mutex<Vec<_>>>::default();
        let record = received.clone();
        thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                let at = Instant::now();
                record.lock().extend(serde_json::from_str(&line).map(|event| (at, event)));
            }
        });
        Events { socket, received }
    }

    #[track_caller]
    fn connect(&self, line: &str) -> UnixStream {
        let path = self.pan_home().join("node.sock");
        let mut socket = UnixStream::connect(path).expect("the node is running");
        socket.write_all(format!("{line}\n").as_bytes()).expect("write to the node");
        socket
    }
}

impl Events {
    /// The values of the events of one type so far, each with the time it arrived.
    pub fn timed(&self, kind: &str) -> Vec<(Instant, Value)> {
        let received = self.received.lock();
        let wanted = received.iter().filter(|(_, event)| event["type"] == kind);
        wanted.map(|(at, event)| (*at, event["value"].clone())).collect()
    }

    /// Each row of a conversation that has been announced.
    pub fn rows(&self, id: &str) -> Vec<Value> {
        let lists = self.timed("conversations").into_iter().map(|(_, rows)| rows);
        lists.flat_map(elements).filter(|row| row["id"] == id).collect()
    }

    /// Each draft of a conversation that a `live` event has carried.
    pub fn drafts(&self, id: &str) -> Vec<Value> {
        let lives = self.timed("live").into_iter().filter(|(_, live)| live["conversation"] == id);
        lives.flat_map(|(_, mut live)| elements(live["drafts"].take())).collect()
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

fn elements(list: Value) -> Vec<Value> {
    serde_json::from_value(list).expect("a list is an array")
}
