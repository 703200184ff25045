//! Hearing that the machine has woken from sleep.

/// Calls `woke` from a thread of its own each time that the machine resumes or its clock is set.
#[cfg(target_os = "linux")]
pub fn listen(woke: impl Fn() + Send + 'static) {
    use std::io::Read;

    spawn(move || {
        let error = match clock_jumps() {
            Err(error) => error,
            Ok(mut timer) => loop {
                match timer.read_exact(&mut [0; 8]) {
                    Err(error) if error.raw_os_error() != Some(libc::ECANCELED) => break error,
                    _ => woke(),
                }
            },
        };
        tracing::warn!(%error, "cannot hear of waking");
    });
}

/// A timer that is never due, and that the kernel cancels when the wall clock jumps against the steady one.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "the standard library has no timerfd")]
fn clock_jumps() -> std::io::Result<std::fs::File> {
    use std::os::fd::FromRawFd;

    // SAFETY: zeros are a valid `itimerspec`, which outlives the call, and nothing else owns the descriptor.
    unsafe {
        let descriptor = libc::timerfd_create(libc::CLOCK_REALTIME, libc::TFD_CLOEXEC);
        if descriptor < 0 {
            return Err(std::io::Error::last_os_error());
        }
        let timer = std::fs::File::from_raw_fd(descriptor);
        let mut never: libc::itimerspec = std::mem::zeroed();
        never.it_value.tv_sec = libc::time_t::MAX;
        let flags = libc::TFD_TIMER_ABSTIME | libc::TFD_TIMER_CANCEL_ON_SET;
        match libc::timerfd_settime(descriptor, flags, &never, std::ptr::null_mut()) {
            0 => Ok(timer),
            _ => Err(std::io::Error::last_os_error()),
        }
    }
}

/// The same where the only sign is that the wall clock has run on while the steady one stood still.
#[cfg(not(target_os = "linux"))]
pub fn listen(woke: impl Fn() + Send + 'static) {
    const TICK: std::time::Duration = std::time::Duration::from_secs(10);
    spawn(move || {
        loop {
            let before = std::time::SystemTime::now();
            std::thread::sleep(TICK);
            if before.elapsed().is_ok_and(|elapsed| elapsed > 2 * TICK) {
                woke();
            }
        }
    });
}

fn spawn(listen: impl FnOnce() + Send + 'static) {
    if let Err(error) = std::thread::Builder::new().name("waking".into()).spawn(listen) {
        tracing::warn!(%error, "cannot hear of waking");
    }
}
