//! Sending a reply's events at its pace, and errors in the shape that both APIs share.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Instant;

use axum::Json;
use axum::http::StatusCode;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::script::{Pace, TICK};

/// The way out for one reply.
#[derive(Clone)]
pub struct Outlet {
    /// The names that hold nothing up any more.
    pub released: watch::Receiver<BTreeSet<String>>,
    /// When each piece went out.
    pub sent: Arc<Mutex<Vec<Instant>>>,
}

impl Outlet {
    /// Streams events named by their `type`.
    pub fn stream(self, events: Vec<Value>, pace: Pace) -> Response {
        let events = stream::iter(events).then(move |event| {
            let (outlet, pace) = (self.clone(), pace.clone());
            async move {
                let name = event["type"].as_str().expect("every event has a type");
                if name == "content_block_delta" || name.ends_with(".delta") {
                    outlet.before_a_piece(pace).await;
                }
                Ok::<_, Infallible>(Event::default().event(name).data(event.to_string()))
            }
        });
        Sse::new(events).into_response()
    }

    async fn before_a_piece(mut self, pace: Pace) {
        let is_first = self.sent.lock().is_empty();
        match pace {
            Pace::Ticking => tokio::time::sleep(TICK).await,
            Pace::Held(name) if !is_first => {
                _ = self.released.wait_for(|released| released.contains(&name)).await;
            }
            Pace::Held(_) | Pace::AtOnce => {}
        }
        self.sent.lock().push(Instant::now());
    }
}

/// The failure that a directive asked for.
pub fn scripted_failure(status: StatusCode) -> Response {
    failure(status, &format!("scripted failure {}", status.as_u16()))
}

pub fn failure(status: StatusCode, message: &str) -> Response {
    let kind = match status.as_u16() {
        400 => "invalid_request_error",
        401 => "authentication_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        _ => "api_error",
    };
    let error = json!({ "type": "error", "error": { "type": kind, "message": message } });
    // An agent that cannot be told not to try again gets its tries over with.
    (status, [("retry-after-ms", "10")], Json(error)).into_response()
}
