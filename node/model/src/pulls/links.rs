//! A conversation's links, as its catalog holds them.
//!
//! The link, the unlinking and the state have a key each. Detection never writes the unlinking's,
//! so an unlink outlasts whatever another machine found meanwhile.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Flavour, Reference, Repository};
use crate::api::{LinkSource, PullLink, PullState, PullStatus};
use crate::decisions::{json, parsed};
use crate::{ConversationId, Decision, Facts};

/// A linked pull request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub pull: PullLink,
    /// When it was linked, in milliseconds since 1970. It only sorts.
    pub at: i64,
    /// The machine that wrote its status.
    pub reader: Option<String>,
}

/// What a machine last heard of a pull request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    #[serde(flatten)]
    pub status: PullStatus,
    pub stale: bool,
    pub reader: String,
}

#[derive(Serialize, Deserialize)]
struct Linking {
    url: String,
    source: LinkSource,
    at: i64,
}

/// The decisions that link a pull request. A weaker source never replaces a stronger one, and only
/// the user or their agent undoes an unlink.
pub fn link(known: &[Link], new: Link) -> Vec<Decision> {
    let (name, is_asked_for) = (new.name(), new.pull.source >= LinkSource::Agent);
    match known.iter().find(|known| known.name() == name).map(|known| &known.pull) {
        Some(known) if known.unlinked && is_asked_for => {
            vec![Decision::Linked(new), Decision::Unlinked(name, false)]
        }
        Some(known) if known.unlinked || known.source >= new.pull.source => Vec::new(),
        _ => vec![Decision::Linked(new)],
    }
}

impl Link {
    /// A link whose state nobody has read.
    pub fn new(
        repository: &Repository,
        flavour: Flavour,
        number: u32,
        source: LinkSource,
        at: i64,
    ) -> Self {
        let url = repository.pull_url(flavour, number);
        Self::unread(repository.key(), number, Linking { url, source, at })
    }

    /// As `host/path#number`.
    pub fn name(&self) -> String {
        format!("{}#{}", self.pull.repository, self.pull.number)
    }

    /// Whether somebody could mean it by a reference.
    pub fn answers_to(&self, named: &Reference) -> bool {
        self.pull.number == named.number && named.fits(&self.pull.repository)
    }

    pub(crate) fn stored(&self) -> Option<String> {
        json(&Linking { url: self.pull.url.clone(), source: self.pull.source, at: self.at })
    }

    fn unread(repository: &str, number: u32, Linking { url, source, at }: Linking) -> Self {
        let repository = repository.into();
        let pull = PullLink {
            repository,
            number,
            url,
            source,
            unlinked: false,
            status: None,
            stale: false,
        };
        Self { pull, at, reader: None }
    }
}

impl Facts {
    /// A conversation's links: the one that its badge shows first, and the unlinked ones last.
    pub(crate) fn links(&self, id: ConversationId) -> Vec<Link> {
        let prefix = format!("pull/{id}/");
        let mut links: Vec<_> =
            self.under(&prefix).filter_map(|(name, _)| self.link(id, name)).collect();
        links.sort_by_key(|Link { pull, at, .. }| {
            let rank = pull.state().map_or(1, |state| if state.is_open() { 0 } else { 2 });
            (pull.unlinked, pull.source == LinkSource::Branch, rank, Reverse((*at, pull.number)))
        });
        links
    }

    fn link(&self, id: ConversationId, name: &str) -> Option<Link> {
        let field = |field: &str| self.values(&format!("{field}/{id}/{name}"));
        let (repository, _) = name.rsplit_once('#')?;
        let linking = parsed::<Linking>(field("pull")).into_iter().max_by_key(|it| it.source)?;
        let named = Reference::pull(&linking.url).filter(|named| named.flavour.is_some())?;
        let mut link = Link::unread(repository, named.number, linking);
        if !link.answers_to(&named) || link.name() != name {
            return None;
        }
        link.pull.unlinked = !field("unlinked").is_empty();
        let readings = parsed::<Reading>(field("pull-state")).into_iter();
        let best = readings.max_by_key(|it| (it.status.state == PullState::Merged, !it.stale));
        if let Some(Reading { status, stale, reader }) = best {
            (link.pull.status, link.pull.stale, link.reader) = (Some(status), stale, Some(reader));
        }
        Some(link)
    }
}
