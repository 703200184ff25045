//! The frames of one connection, as a replica takes them.

use std::iter::from_fn;
use std::net::Ipv4Addr;

use pan_sync::replica::{Action, Event, Extent, Lane, Message, Node, Replica};

use crate::cbor;
use crate::scratch::{SCOPE, Scratch};

pub fn run(mut bytes: &[u8]) -> bool {
    let messages = Vec::from_iter(from_fn(|| ciborium::from_reader::<Message, _>(&mut bytes).ok()));
    !messages.is_empty()
        && Scratch::with(250, |scratch| {
            let mut end = End::new(scratch);
            end.answer();
            for message in messages {
                end.take(message);
            }
            true
        })
}

/// What a member says in a first sync, message by message and as a whole.
pub fn seeds() -> Vec<Vec<u8>> {
    let [mut ours, mut theirs] = [(1, 2), (2, 1)].map(|(own, other)| {
        let scratch = Scratch::new(own, other);
        (End::new(&scratch), scratch)
    });
    let (peer, extent) = (theirs.0.peer, Extent::All);
    for event in
        [Event::Prefer(SCOPE), Event::Presence(vec![1]), Event::Sync { peer, token: 1, extent }]
    {
        theirs.0.replica.handle(event);
    }
    let (mut said, mut next) = (Vec::new(), theirs.0.answer());
    while !next.is_empty() {
        said.extend(next.iter().map(cbor));
        let answers = Vec::from_iter(next.into_iter().flat_map(|it| ours.0.take(it)));
        next = answers.into_iter().flat_map(|it| theirs.0.take(it)).collect();
    }
    said.extend([Message::Again, Message::Gone(vec![1]), Message::Pass(vec![1])].iter().map(cbor));
    said.push(said.concat());
    said
}

struct End {
    replica: Replica,
    peer: Node,
}

impl End {
    fn new(scratch: &Scratch) -> Self {
        let peer = Node { machine: scratch.member.machine(), feed: 1 };
        let mut replica = Replica::new(scratch.vault.clone());
        replica.handle(Event::Connected(peer, (Ipv4Addr::LOCALHOST, 1).into()));
        Self { replica, peer }
    }

    fn take(&mut self, message: Message) -> Vec<Message> {
        self.replica.handle(Event::Received(self.peer, message));
        self.answer()
    }

    fn answer(&mut self) -> Vec<Message> {
        while let Some(action) = self.replica.next_action() {
            match action {
                Action::Flush => self.replica.handle(Event::Flushed(Ok(()))),
                Action::Wait(timer) => self.replica.handle(Event::Elapsed(timer)),
                // That would end every other connection too.
                Action::Close(_, pan_sync::replica::Fault::Vault(error)) => panic!("{error:?}"),
                _ => {}
            }
        }
        let mut said = Vec::new();
        for lane in [Lane::Live, Lane::Compare, Lane::Bulk, Lane::Live] {
            said.extend(from_fn(|| self.replica.next_message(self.peer, lane)));
        }
        said
    }
}
