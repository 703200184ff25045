//! One background thread for the kit's servers, so that tests themselves stay synchronous.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::LazyLock;

use axum::Router;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("start a runtime")
});

/// A background task that ends when dropped.
pub struct Task(JoinHandle<()>);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(RUNTIME.spawn(work))
    }

    /// Serves HTTP on a free loopback port, which it gives too.
    pub fn serve_on_loopback(routes: Router) -> (Self, u16) {
        let _runtime = RUNTIME.enter();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("bind a TCP port");
        let port = listener.local_addr().expect("a bound socket has an address").port();
        listener.set_nonblocking(true).expect("unblock a socket");
        let listener = tokio::net::TcpListener::from_std(listener).expect("watch a socket");
        (Self::spawn(async move { axum::serve(listener, routes).await.expect("serve") }), port)
    }

    /// Serves HTTP on a socket file.
    pub fn serve_at(socket: &Path, routes: Router) -> Self {
        let _runtime = RUNTIME.enter();
        let listener = tokio::net::UnixListener::bind(socket).expect("bind a socket file");
        Self::spawn(async move { axum::serve(listener, routes).await.expect("serve") })
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}
