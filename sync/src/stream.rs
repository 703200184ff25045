//! A two-way stream of frames between full members, for the node's own use.
//!
//! The receiver speaks first. A caller that gave up waiting has therefore sent nothing that a peer
//! which wakes later could act on.

use pan_vault::MachineId;
use quinn::{RecvStream, SendStream};

use crate::wire;

/// Takes each stream that a full member opens. It must not block, and must send the first frame.
pub type Accept = Box<dyn Fn(MachineId, Stream) + Send + Sync>;

/// Both directions, which are independent of each other.
pub struct Stream {
    pub outgoing: Outgoing,
    pub incoming: Incoming,
}

/// Dropping it ends that direction once all that was sent has arrived.
pub struct Outgoing(SendStream);

/// The frames that the other end sends.
pub struct Incoming(RecvStream);

impl Stream {
    pub(crate) fn new((send, receive): (SendStream, RecvStream)) -> Self {
        Self { outgoing: Outgoing(send), incoming: Incoming(receive) }
    }
}

impl Outgoing {
    /// Sends a frame; `None` if the stream has ended.
    pub async fn send(&mut self, frame: &[u8]) -> Option<()> {
        self.0.write_all(&u32::try_from(frame.len()).ok()?.to_be_bytes()).await.ok()?;
        self.0.write_all(frame).await.ok()
    }
}

impl Incoming {
    /// The next frame; `None` if the stream has ended, or the frame is over `limit` bytes.
    pub async fn receive(&mut self, limit: usize) -> Option<Vec<u8>> {
        let mut frame = vec![0; wire::read_length(&mut self.0, limit).await.ok()?];
        self.0.read_exact(&mut frame).await.ok().map(|()| frame)
    }
}
