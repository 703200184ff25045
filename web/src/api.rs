//! Carries requests and events between a signed-in client and the handler.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::ws::{Message, WebSocket};
use axum::extract::{DefaultBodyLimit, State, WebSocketUpgrade};
use axum::http::{StatusCode, header};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use pan_model::api::{Failure, MAX_REQUEST};
use tokio::sync::broadcast;

use crate::Handler;
use crate::door::{Token, signed_in};

/// Clients send only control frames on the socket.
const FRAME_LIMIT: usize = 1 << 10;

/// The API's routes, all behind the token.
pub fn routes<H: Handler>(token: Token, handler: Arc<H>) -> Router {
    Router::new()
        .route("/api", post(call::<H>))
        .route("/api/events", get(listen::<H>))
        .route("/api/terminals/{id}", get(crate::terminal::view::<H>))
        .layer(DefaultBodyLimit::max(MAX_REQUEST))
        .route_layer(from_fn_with_state(token, signed_in))
        .with_state(handler)
}

async fn call<H: Handler>(
    State(handler): State<Arc<H>>,
    request: Result<Bytes, BytesRejection>,
) -> Response {
    let request = match request {
        Ok(request) => request,
        Err(refused) if refused.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            return (refused.status(), format!("{}\n", Failure::too_large())).into_response();
        }
        Err(refused) => return refused.into_response(),
    };
    // In a task of its own, so that closing the tab cannot cut an action short.
    match tokio::spawn(handler.call(request.into())).await {
        Ok(reply) => ([(header::CONTENT_TYPE, "application/json")], reply).into_response(),
        Err(_) => (StatusCode::INTERNAL_SERVER_ERROR, "The node failed while answering.\n")
            .into_response(),
    }
}

async fn listen<H: Handler>(State(handler): State<Arc<H>>, upgrade: WebSocketUpgrade) -> Response {
    // Subscribed before the socket opens, so that what a page loads on opening leaves no gap.
    let events = handler.events();
    upgrade
        .protocols(["pan"])
        .read_buffer_size(FRAME_LIMIT)
        .max_frame_size(FRAME_LIMIT)
        .max_message_size(FRAME_LIMIT)
        .on_upgrade(|socket| forward(events, socket))
}

/// Ends the socket once an event was missed: the page then reconnects and loads everything again.
async fn forward(mut events: broadcast::Receiver<Arc<str>>, mut socket: WebSocket) {
    loop {
        tokio::select! {
            event = events.recv() => {
                let Ok(event) = event else { break };
                if socket.send(Message::text(&*event)).await.is_err() {
                    return;
                }
            }
            received = socket.recv() => if !matches!(received, Some(Ok(_))) {
                return;
            },
        }
    }
    socket.send(Message::Close(None)).await.ok();
}
