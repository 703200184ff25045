//! The CLI's way in: a unix socket that takes a request on each line and gives a reply on each.

mod viewing;

use std::io;
use std::sync::Arc;

use pan_model::api::{Event, Failure, MAX_REQUEST, Reply};
use pan_web::Handler;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::broadcast::error::RecvError;

pub(crate) use self::viewing::read_input;
pub use self::viewing::{VIEW, encode_input};
use crate::node::Node;
use crate::requests::json;

/// The line that turns a connection into a stream of events, the first of which is `reset`.
pub const LISTEN: &str = "listen\n";

/// The line that turns a connection into a tunnel to another node. The reply is its id.
pub const TUNNEL: &str = "tunnel\n";

pub(crate) async fn serve(listener: UnixListener, node: Arc<Node>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => _ = tokio::spawn(converse(stream, node.clone())),
            // Out of file handles, most likely, which passes.
            Err(_) => tokio::time::sleep(std::time::Duration::from_millis(100)).await,
        }
    }
}

/// The next whole line, or `None` in place of one that has more than `limit` bytes before its end.
pub(crate) async fn read_line(
    reader: &mut (impl AsyncBufRead + Unpin),
    limit: usize,
) -> io::Result<Option<Vec<u8>>> {
    let (mut line, mut fits) = (Vec::new(), true);
    loop {
        if reader.take(limit as u64 + 1).read_until(b'\n', &mut line).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if line.ends_with(b"\n") {
            return Ok(fits.then_some(line));
        }
        line.clear();
        fits = false;
    }
}

async fn converse(stream: UnixStream, node: Arc<Node>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut reply = match read_line(&mut stream, MAX_REQUEST).await? {
            Some(line) if line == LISTEN.as_bytes() => return send_events(stream, &node).await,
            Some(line) if line == TUNNEL.as_bytes() => return carry(stream, &node).await,
            Some(line) if line.starts_with(VIEW.as_bytes()) => {
                return viewing::view(stream, &line[VIEW.len()..], node).await;
            }
            Some(line) => node.clone().call(line).await,
            None => json(&Reply::Failed(Failure::too_large())).into(),
        };
        reply.push(b'\n');
        stream.write_all(&reply).await?;
    }
}

async fn carry(stream: BufReader<UnixStream>, node: &Node) -> io::Result<()> {
    // The client sends no packet before it has the reply, and the node none before the client does.
    let stream = stream.into_inner().into_std()?;
    let mut reply = stream.try_clone()?;
    let (read, write) = UnixStream::from_std(stream)?.into_split();
    let tunnel = node.mesh.carry(read, write);
    io::Write::write_all(&mut reply, format!("{}\n", tunnel.id()).as_bytes())?;
    tunnel.ended().await;
    Ok(())
}

async fn send_events(mut stream: BufReader<UnixStream>, node: &Node) -> io::Result<()> {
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
