//! A pipe that only the node can write to, and so ends when that very process does.

use std::io;
use std::os::fd::{FromRawFd, IntoRawFd, OwnedFd, RawFd};

use rustix::io::{FdFlags, fcntl_setfd};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;

/// Makes the pipe, and gives the number under which children inherit its reading end.
pub fn offer() -> io::Result<RawFd> {
    let (reader, writer) = io::pipe()?;
    fcntl_setfd(&reader, FdFlags::empty())?;
    std::mem::forget(writer);
    Ok(reader.into_raw_fd())
}

/// Takes the inherited end, which goes no further, and waits for the node's to close.
pub fn hold(number: RawFd) -> io::Result<impl Future<Output = ()>> {
    if number <= rustix::stdio::raw_stderr() {
        return Err(io::Error::other("the lifeline is not an inherited pipe"));
    }
    // This fails for a number that is not open.
    std::fs::metadata(format!("/dev/fd/{number}"))?;
    #[allow(unsafe_code, reason = "an inherited file is known only by its number")]
    // SAFETY: it is open, and the node gave it to this process for this use alone.
    let end = unsafe { OwnedFd::from_raw_fd(number) };
    fcntl_setfd(&end, FdFlags::CLOEXEC)?;
    let mut end = Receiver::from_owned_fd(end)?;
    Ok(async move { while end.read_u8().await.is_ok() {} })
}
