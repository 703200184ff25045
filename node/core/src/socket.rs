//! The CLI's way in: a unix socket that takes a request on each line and gives a reply on each.

use std::sync::Arc;

use pan_model::api::Event;
use pan_web::Handler;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::broadcast::error::RecvError;

use crate::node::Node;
use crate::requests::json;

/// The line that turns a connection into a stream of events, the first of which is `reset`.
pub const LISTEN: &str = "listen\n";

const MAX_REQUEST: u64 = 1 << 20;

pub(crate) async fn serve(listener: UnixListener, node: Arc<Node>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => _ = tokio::spawn(converse(stream, node.clone())),
            // Out of file handles, most likely, which passes.
            Err(_) => tokio::time::sleep(std::time::Duration::from_millis(100)).await,
        }
    }
}

async fn converse(stream: UnixStream, node: Arc<Node>) -> std::io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut line = Vec::new();
        (&mut stream).take(MAX_REQUEST).read_until(b'\n', &mut line).await?;
        if !line.ends_with(b"\n") {
            return Ok(());
        }
        if line == LISTEN.as_bytes() {
            return send_events(stream, &node).await;
        }
        let mut reply = node.clone().call(line).await;
        reply.push(b'\n');
        stream.write_all(&reply).await?;
    }
}

async fn send_events(mut stream: BufReader<UnixStream>, node: &Node) -> std::io::Result<()> {
    let mut events = node.events();
    let reset: Arc<str> = json(&Event::Reset).into();
    let mut event = reset.clone();
    loop {
        stream.write_all(format!("{event}\n").as_bytes()).await?;
        event = tokio::select! {
            received = events.recv() => match received {
                Ok(event) => event,
                Err(RecvError::Lagged(_)) => reset.clone(),
                Err(RecvError::Closed) => return Ok(()),
            },
            _ = stream.read_u8() => return Ok(()),
        };
    }
}
