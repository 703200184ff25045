//! The dashboard and the locked door in front of it.
//!
//! `POST /api` passes a request to the [`Handler`], and the WebSockets at `/api/events` and
//! `/api/terminals/ID` carry its events and terminals. None reaches the handler without the token, a
//! `Host` that is loopback or the user's proxy, and the page's own `Origin`. Every other path is the
//! dashboard's bundle, which holds no data.

mod api;
mod bundle;
mod connections;
mod door;
mod link;
mod proxy;
mod terminal;

use std::io;
use std::sync::Arc;

use axum::middleware::from_fn_with_state;
use axum::routing::get;
use pan_model::api::TerminalInput;
use tokio::net::TcpListener;
use tokio::sync::{broadcast, mpsc};

pub use self::link::one_use_link;
pub use self::proxy::{Host, ProxyHost};

/// One viewer's input to a terminal, and the output, which ends when the terminal does.
pub type View = (mpsc::Sender<TerminalInput>, mpsc::Receiver<Vec<u8>>);

/// What stands behind the door: JSON in, JSON out.
pub trait Handler: Send + Sync + 'static {
    /// Answers one request; it runs to its end even if the client goes away.
    fn call(self: Arc<Self>, request: Vec<u8>) -> impl Future<Output = Vec<u8>> + Send;

    /// Every event from now on.
    fn events(&self) -> broadcast::Receiver<Arc<str>>;

    /// Adds a viewer to a terminal, if it is open.
    fn view(self: Arc<Self>, terminal: u32) -> Option<View>;
}

/// Serves the dashboard on a loopback listener, to holders of a token made of letters, digits, `-`
/// and `_`.
pub async fn serve(
    listener: TcpListener,
    token: String,
    proxy: ProxyHost,
    handler: Arc<impl Handler>,
) -> io::Result<()> {
    if !listener.local_addr()?.ip().is_loopback() {
        return Err(io::Error::other("the dashboard listens on loopback only"));
    }
    let app = api::routes(door::Token::new(token)?, handler)
        .fallback(get(bundle::file))
        .layer(from_fn_with_state(proxy, door::same_origin));
    connections::serve(listener, app, connections::PATIENCE).await;
    Ok(())
}

/// The address that opens the dashboard and signs the browser in; a fragment is never sent.
pub fn sign_in_url(port: u16, token: &str) -> String {
    format!("http://127.0.0.1:{port}/#token={token}")
}
