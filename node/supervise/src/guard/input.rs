//! A program's standard input, which the node's death does not end.
//!
//! An agent takes the end of its input for a denial of what it was asking, and goes on with its turn.

use std::convert::Infallible;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::process::Command;
use std::time::Duration;

use tokio::sync::oneshot;

/// A dying node's pipes close one by one, and within this time the lifeline has followed.
const LINGER: Duration = Duration::from_millis(20);

/// Copies this process's input to the program's, which ends only while the future is being polled.
pub fn relay(program: &mut Command) -> io::Result<impl Future<Output = Infallible> + use<>> {
    let mut input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let ((reader, mut writer), (ended, end)) = (io::pipe()?, oneshot::channel());
    program.stdin(reader);
    std::thread::Builder::new().spawn(move || {
        let _ = io::copy(&mut input, &mut writer);
        ended.send(writer)
    })?;
    Ok(async {
        let writer = end.await;
        tokio::time::sleep(LINGER).await;
        drop(writer);
        std::future::pending().await
    })
}
