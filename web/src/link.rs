//! Signing a browser in without putting the token in its command line, which other users can read.

use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::get;
use tokio::net::TcpListener;

use crate::connections::{PATIENCE, serve};

const LIFETIME: Duration = Duration::from_secs(60);

/// A link that leads to `url` once, within a minute.
pub async fn one_use_link(url: String) -> io::Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let path = format!("/{:032x}", rand::random::<u128>());
    let link = format!("http://{}{path}", listener.local_addr()?);
    let unused = Arc::new(Mutex::new(Some(url)));
    let follow = move || async move {
        let url = unused.lock().ok().and_then(|mut unused| unused.take());
        url.map(|url| Redirect::to(&url))
            .ok_or((StatusCode::GONE, "This link was used. Run `pan` again."))
    };
    let app = Router::new().route(&path, get(follow));
    tokio::spawn(tokio::time::timeout(LIFETIME, serve(listener, app, PATIENCE)));
    Ok(link)
}
