//! A terminal over the unix socket.
//!
//! After the line `view ID` and a line in reply, which is `null` or a failure, the node sends the
//! terminal's bytes until it ends. The client sends `s`, columns and rows, or `k`, a length and that
//! many keys; each number is two bytes, the high one first.

use std::io;
use std::sync::Arc;

use pan_model::api::{Failure, Size, TerminalInput};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

use crate::node::Node;
use crate::requests::json;

/// What begins the line that turns a connection into a view of a terminal.
pub const VIEW: &str = "view ";

/// A viewer's input, as the socket takes it.
pub fn encode_input(input: &TerminalInput) -> Vec<u8> {
    match input {
        TerminalInput::Size(size) => {
            [&b"s"[..], &size.cols.to_be_bytes(), &size.rows.to_be_bytes()].concat()
        }
        TerminalInput::Keys(keys) => {
            let frame =
                |keys: &[u8]| [&b"k"[..], &(keys.len() as u16).to_be_bytes(), keys].concat();
            keys.chunks(u16::MAX.into()).flat_map(frame).collect()
        }
    }
}

pub(super) async fn view(
    stream: BufReader<UnixStream>,
    id: &[u8],
    node: Arc<Node>,
) -> io::Result<()> {
    let (mut reader, mut writer) = tokio::io::split(stream);
    let id = serde_json::from_slice(id).map_err(|_| Failure::new("A terminal's id is a number."));
    let view = id.and_then(|id| node.view_terminal(id));
    writer.write_all(format!("{}\n", json(&view.as_ref().err())).as_bytes()).await?;
    let Ok((input, mut output)) = view else { return Ok(()) };
    let receive = async {
        loop {
            // Once the terminal has ended, its last output is still to be sent.
            let _ = input.send(read_input(&mut reader).await?).await;
        }
    };
    let send = async {
        while let Some(bytes) = output.recv().await {
            writer.write_all(&bytes).await?;
        }
        Ok(())
    };
    tokio::select! {
        ended = receive => ended,
        ended = send => ended,
    }
}

pub async fn read_input(reader: &mut (impl AsyncRead + Unpin)) -> io::Result<TerminalInput> {
    match (reader.read_u8().await?, reader.read_u16().await?) {
        (b's', cols) => Ok(TerminalInput::Size(Size { cols, rows: reader.read_u16().await? })),
        (b'k', length) => {
            let mut keys = vec![0; length.into()];
            reader.read_exact(&mut keys).await?;
            Ok(TerminalInput::Keys(keys))
        }
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}
