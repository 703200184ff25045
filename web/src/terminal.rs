//! Carries a terminal between a signed-in client and the handler.
//!
//! Binary frames are the terminal's bytes, both ways, and a text frame from the client is its size.

use std::sync::Arc;

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use axum::extract::{Path, State, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use futures_util::{SinkExt, StreamExt};
use pan_model::api::TerminalInput;

use crate::{Handler, View};

/// The largest paste.
const FRAME_LIMIT: usize = 1 << 20;

pub async fn view<H: Handler>(
    State(handler): State<Arc<H>>,
    Path(id): Path<u32>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let Some(view) = handler.view(id) else {
        return (StatusCode::NOT_FOUND, "That terminal is not open.\n").into_response();
    };
    upgrade
        .protocols(["pan"])
        .read_buffer_size(4 << 10)
        .max_frame_size(FRAME_LIMIT)
        .max_message_size(FRAME_LIMIT)
        .on_upgrade(|socket| carry(view, socket))
}

/// Neither direction waits for the other, since a program may write without reading.
async fn carry((input, mut output): View, socket: WebSocket) {
    let (mut sink, mut frames) = socket.split();
    let receive = async {
        while let Some(Ok(frame)) = frames.next().await {
            let next = match frame {
                Message::Binary(keys) => TerminalInput::Keys(keys.into()),
                Message::Text(size) => match serde_json::from_str(&size) {
                    Ok(size) => TerminalInput::Size(size),
                    Err(_) => return (close_code::INVALID, "A text frame must be a size."),
                },
                _ => continue,
            };
            // Once the terminal has ended, its last output is still to be sent.
            input.send(next).await.ok();
        }
        (close_code::PROTOCOL, "A frame could not be read.")
    };
    let send = async {
        while let Some(bytes) = output.recv().await
            && sink.send(Message::binary(bytes)).await.is_ok()
        {}
        (close_code::NORMAL, "The terminal has ended.")
    };
    let (code, reason) = tokio::select! {
        end = receive => end,
        end = send => end,
    };
    sink.send(Message::Close(Some(CloseFrame { code, reason: reason.into() }))).await.ok();
}
