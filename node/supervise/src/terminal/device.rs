//! A pseudo-terminal, neither end of which can leak into a process that starts at the same moment.

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use pan_model::api::Size;
use parking_lot::Mutex;
use rustix::fs::{Mode, OFlags};
use rustix::termios::{self, InputModes, OptionalActions, Winsize};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// The node's end. Dropping it hangs the terminal up.
pub struct Device(AsyncFd<OwnedFd>);

impl Device {
    /// Makes one, and gives the program's end too.
    pub fn open(size: Size) -> io::Result<(Self, OwnedFd)> {
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let ours = rustix::fs::open("/dev/ptmx", flags, Mode::empty())?;
        let theirs = rustix::fs::open(unlock(&ours)?, flags, Mode::empty())?;
        let mut settings = termios::tcgetattr(&theirs)?;
        settings.input_modes |= InputModes::IUTF8;
        termios::tcsetattr(&theirs, OptionalActions::Now, &settings)?;
        rustix::io::ioctl_fionbio(&ours, true)?;
        #[allow(unsafe_code, reason = "tokio asks for a promise that the file stays open")]
        // SAFETY: an `OwnedFd` is open, and the same, until it is dropped.
        let device = Self(unsafe { AsyncFd::register(ours) }?);
        device.resize(size);
        Ok((device, theirs))
    }

    pub fn resize(&self, Size { cols, rows }: Size) {
        let size = Winsize { ws_row: rows, ws_col: cols, ws_xpixel: 0, ws_ypixel: 0 };
        let _ = termios::tcsetwinsize(&self.0, size);
    }

    pub async fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when(Interest::READABLE, |fd| rustix::io::read(fd, &mut *buffer)).await
    }

    pub async fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.when(Interest::WRITABLE, |fd| rustix::io::write(fd, bytes)).await
    }

    async fn when(
        &self,
        interest: Interest,
        mut act: impl FnMut(&OwnedFd) -> rustix::io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            let mut ready = self.0.ready(interest).await?;
            // A hang-up stays ready for ever, so to try again would spin.
            let is_hung_up = ready.ready().is_read_closed() || ready.ready().is_write_closed();
            match ready.try_io(|fd| Ok(act(fd.get_ref())?)) {
                Ok(done) => return done,
                Err(_) if is_hung_up => return Err(io::ErrorKind::BrokenPipe.into()),
                Err(_) => {}
            }
        }
    }
}

/// Lets the other end be opened, and names it.
#[allow(unsafe_code, reason = "the C library is the portable way to do this")]
fn unlock(ours: &OwnedFd) -> io::Result<CString> {
    static NAME: Mutex<()> = Mutex::new(());
    let (fd, _name) = (ours.as_raw_fd(), NAME.lock());
    // SAFETY: the file is open, and the lock keeps the name's static buffer until it is copied.
    unsafe {
        let is_unlocked = libc::grantpt(fd) == 0 && libc::unlockpt(fd) == 0;
        let name = is_unlocked.then(|| libc::ptsname(fd)).filter(|name| !name.is_null());
        Ok(CStr::from_ptr(name.ok_or_else(io::Error::last_os_error)?).into())
    }
}
