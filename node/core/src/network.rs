//! Hearing from the system that the network has changed or the machine has woken, without polling.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::node::Node;

/// One change brings a burst of notices.
const SETTLING: Duration = Duration::from_millis(200);

/// Notices that did not fit are reported as an error.
const READY: Interest = Interest::READABLE.add(Interest::ERROR);

/// Has the node look for its peers again after each change.
pub async fn follow(node: Arc<Node>) {
    let watch = |source: io::Result<File>| {
        let watched = source.and_then(system::watch);
        watched.inspect_err(|error| tracing::info!(%error, "a notice of changes is missing")).ok()
    };
    let (routes, clock) = (watch(system::routes()), watch(system::clock()));
    let mut interfaces = pan_sync::interfaces();
    loop {
        let mut is_change = tokio::select! {
            Some(kinds) = notices(routes.as_ref()) => kinds.into_iter().any(system::is_change),
            Some(_) = notices(clock.as_ref()) => true,
            else => return,
        };
        // Leases are renewed, and radios scan, without anything changing.
        let before = std::mem::replace(&mut interfaces, pan_sync::interfaces());
        is_change |= before != interfaces;
        if is_change {
            tokio::time::sleep(SETTLING).await;
            routes.iter().for_each(|routes| _ = drain(routes.get_ref()));
            interfaces = pan_sync::interfaces();
            tracing::info!("the network has changed");
            node.mesh.network_changed();
        }
    }
}

/// The start of a notice, which has its kind. It is all zeros for notices that were lost.
type Head = [u8; 8];

/// Waits for notices; `None` if their source is missing or has failed.
async fn notices(source: Option<&AsyncFd<File>>) -> Option<Vec<Head>> {
    loop {
        let mut ready = source?.ready(READY).await.ok()?;
        let heads = drain(ready.get_inner())?;
        ready.clear_ready();
        if !heads.is_empty() {
            return Some(heads);
        }
    }
}

fn drain(mut source: &File) -> Option<Vec<Head>> {
    let mut heads = Vec::new();
    loop {
        let mut head = Head::default();
        match source.read(&mut head) {
            Ok(1..) => {}
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Some(heads),
            Err(error) if matches!(error.raw_os_error(), Some(libc::ENOBUFS | libc::ECANCELED)) => {
            }
            _ => return None,
        }
        heads.push(head);
    }
}

#[allow(unsafe_code, reason = "these calls have no wrapper in the standard library")]
mod system {
    use std::fs::File;
    use std::io;
    use std::os::fd::FromRawFd;

    use super::{AsyncFd, Head, READY};

    pub fn watch(file: File) -> io::Result<AsyncFd<File>> {
        // SAFETY: the file owns its descriptor, and is never taken out or replaced.
        Ok(unsafe { AsyncFd::register_with_interest(file, READY) }?)
    }

    #[cfg(target_os = "linux")]
    pub fn routes() -> io::Result<File> {
        let kind = libc::SOCK_RAW | libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC;
        let groups = libc::RTMGRP_LINK
            | libc::RTMGRP_IPV4_IFADDR
            | libc::RTMGRP_IPV4_ROUTE
            | libc::RTMGRP_IPV6_IFADDR
            | libc::RTMGRP_IPV6_ROUTE;
        // SAFETY: the descriptor is new, and the address is plain integers of the length given.
        unsafe {
            let socket = checked(libc::socket(libc::AF_NETLINK, kind, libc::NETLINK_ROUTE))?;
            let file = File::from_raw_fd(socket);
            let mut address: libc::sockaddr_nl = std::mem::zeroed();
            (address.nl_family, address.nl_groups) = (libc::AF_NETLINK as _, groups as _);
            checked(libc::bind(socket, (&raw const address).cast(), size_of_val(&address) as _))?;
            Ok(file)
        }
    }

    /// A timer that never runs out, and is cancelled each time the clock jumps, as on waking.
    #[cfg(target_os = "linux")]
    pub fn clock() -> io::Result<File> {
        let flags = libc::TFD_TIMER_ABSTIME | libc::TFD_TIMER_CANCEL_ON_SET;
        // SAFETY: the descriptor is new, the time is plain integers, and the last pointer may be null.
        unsafe {
            let mode = libc::TFD_NONBLOCK | libc::TFD_CLOEXEC;
            let timer = checked(libc::timerfd_create(libc::CLOCK_REALTIME, mode))?;
            let file = File::from_raw_fd(timer);
            let mut never: libc::itimerspec = std::mem::zeroed();
            never.it_value.tv_sec = libc::c_long::MAX as _;
            checked(libc::timerfd_settime(timer, flags, &never, std::ptr::null_mut()))?;
            Ok(file)
        }
    }

    /// Whether a notice tells of a change that the list of interfaces may not show.
    #[cfg(target_os = "linux")]
    pub fn is_change(head: Head) -> bool {
        let kind = u16::from_ne_bytes([head[4], head[5]]);
        [0, libc::RTM_NEWROUTE, libc::RTM_DELROUTE, libc::RTM_DELADDR].contains(&kind)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn routes() -> io::Result<File> {
        // SAFETY: the descriptor is new.
        let file =
            unsafe { File::from_raw_fd(checked(libc::socket(libc::AF_ROUTE, libc::SOCK_RAW, 0))?) };
        rustix::io::fcntl_setfd(&file, rustix::io::FdFlags::CLOEXEC)?;
        rustix::io::ioctl_fionbio(&file, true)?;
        Ok(file)
    }

    /// Interfaces come up again on waking, which [`routes`] tells of.
    #[cfg(not(target_os = "linux"))]
    pub fn clock() -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Here every neighbour that is looked up adds a route, so those do not count.
    #[cfg(not(target_os = "linux"))]
    pub fn is_change(head: Head) -> bool {
        [0, libc::RTM_DELADDR].contains(&head[3].into())
    }

    fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
    }
}
