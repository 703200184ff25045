//! Accepting connections, and closing those on which no request comes, which `axum::serve` keeps for ever.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1::Builder;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

/// How long a client has for a request's headers, from connecting or from the last reply.
pub const PATIENCE: Duration = Duration::from_secs(30);
/// Any local user can connect, and must not use up the open files that saving needs. More wait their
/// turn. A WebSocket has shown the token, and does not count.
const MAX_CONNECTIONS: usize = 256;

/// Serves every connection to a listener, and never returns.
pub async fn serve(mut listener: TcpListener, app: Router, patience: Duration) {
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = room.clone().acquire_owned().await {
        // Unlike the listener's own method, this waits out a failure.
        let (stream, _) = Listener::accept(&mut listener).await;
        // Without it the connection only gets slower, so a failure is no reason to refuse it.
        stream.set_nodelay(true).ok();
        let connection = Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(patience)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(app.clone()));
        tokio::spawn(async move { (connection.with_upgrades().await, drop(place)) });
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpStream;

    use super::*;

    #[tokio::test]
    async fn a_connection_that_never_finishes_its_headers_is_closed() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(serve(listener, Router::new(), Duration::from_millis(10)));
        for sent in ["", "GET / HTTP/1.1\r\nHost: "] {
            let mut stream = TcpStream::connect(address).await.unwrap();
            stream.write_all(sent.as_bytes()).await.unwrap();
            let mut reply = Vec::new();
            let end = tokio::time::timeout(Duration::from_secs(5), stream.read_to_end(&mut reply));
            assert!(end.await.is_ok(), "{sent:?}");
        }
    }

    #[tokio::test]
    async fn a_connection_past_the_limit_waits_for_another_to_end() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(serve(listener, Router::new(), Duration::from_secs(600)));
        let mut streams = Vec::new();
        for count in 0..=MAX_CONNECTIONS {
            let mut stream = TcpStream::connect(address).await.unwrap();
            stream.write_all(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n").await.unwrap();
            if count < MAX_CONNECTIONS {
                stream.read_u8().await.unwrap();
            }
            streams.push(stream);
        }
        let mut last = streams.pop().unwrap();
        assert!(tokio::time::timeout(Duration::from_millis(100), last.read_u8()).await.is_err());
        streams.pop();
        assert_eq!(last.read_u8().await.unwrap(), b'H');
    }
}
