//! Finding members and inviters on the local network.
//!
//! Nothing is sent while this machine has no peer, recent invitation or search. An announcement is
//! only a hint: it names no machine to anyone who lacks that machine's id, and TLS has the last word.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::net::{SocketAddr, SocketAddrV6};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use mdns_sd::{
    IfKind, Receiver, ResolvedService, ScopedIp, ServiceDaemon, ServiceEvent, ServiceInfo,
};
use pan_vault::MachineId;
use tokio::sync::{Notify, watch};

use crate::dial;
use crate::shared::{Shared, Topic};
use crate::ways::Ways;

const SERVICE: &str = "_pan._udp.local.";
const MAX_SIGHTINGS: usize = 256;
const MAX_ADDRESSES: usize = 16;
/// How often to look for a change of network, in seconds.
const INTERFACE_CHECK: u32 = 10;
/// How often to see whether invitations have lapsed, or to try again after a failure.
const REVIEW: Duration = Duration::from_secs(60);

/// Announcements by their full names.
pub type Sightings = BTreeMap<String, Sighting>;

/// Another node's announcement.
#[derive(Clone, PartialEq)]
pub struct Sighting {
    /// The public part of an invitation's code.
    pub tag: Option<String>,
    pub addresses: Vec<SocketAddr>,
    host: String,
    mark: String,
}

/// The mesh's handle on the task that [`run`]s.
pub struct Discovery {
    enabled: bool,
    /// Each receiver is a search under way.
    sightings: watch::Sender<Sightings>,
    wake: Notify,
    look_again: AtomicBool,
}

struct Responder {
    daemon: ServiceDaemon,
    events: Receiver<ServiceEvent>,
    /// The full name of each announcement, by its tag.
    announced: BTreeMap<Option<String>, String>,
}

impl Sighting {
    /// Whether it claims to come from this machine.
    pub fn is(&self, machine: MachineId) -> bool {
        self.mark == mark(machine, &self.host)
    }

    fn of(service: &ResolvedService) -> Option<Self> {
        let address = |ip: &ScopedIp| match ip {
            ScopedIp::V6(ip) if ip.addr().is_unicast_link_local() => {
                SocketAddrV6::new(*ip.addr(), service.port, 0, ip.scope_id().index).into()
            }
            ip => SocketAddr::new(ip.to_ip_addr(), service.port),
        };
        let mut addresses: Vec<_> = service.addresses.iter().map(address).collect();
        addresses.sort();
        addresses.dedup();
        addresses.truncate(MAX_ADDRESSES);
        Some(Self {
            tag: service.get_property_val_str("code").map(Into::into),
            addresses,
            host: service.host.clone(),
            mark: service.get_property_val_str("mark")?.into(),
        })
    }
}

impl Discovery {
    pub fn new(enabled: bool) -> Self {
        let (sightings, wake, look_again) = Default::default();
        Self { enabled, sightings, wake, look_again }
    }

    /// Brings the announcements in line with the roster and the invitations.
    pub fn review(&self) {
        self.wake.notify_one();
    }

    /// Asks the network now. Left alone, queries soon come only once an hour.
    pub fn look_again(&self) {
        self.look_again.store(true, Ordering::Relaxed);
        self.review();
    }

    /// Browses for as long as the result is held; `None` if mDNS is off.
    pub fn search(&self) -> Option<watch::Receiver<Sightings>> {
        let search = self.enabled.then(|| self.sightings.subscribe());
        self.look_again();
        search
    }

    pub fn end_search(&self, search: watch::Receiver<Sightings>) {
        drop(search);
        self.review();
    }
}

/// Announces and browses whenever there is reason to.
pub async fn run(shared: Arc<Shared>) {
    let discovery = &shared.discovery;
    let mut responder: Option<Responder> = None;
    loop {
        let tags = shared.invitations.lock().tags(SystemTime::now());
        let is_passing = !tags.is_empty() || discovery.sightings.receiver_count() > 0;
        let has_peers = shared.vault.roster().peers().next().is_some();
        let mut failure = None;
        if is_passing || has_peers {
            let tags = tags.into_iter().map(Some).chain(has_peers.then_some(None)).collect();
            let started = responder.take().map_or_else(|| Responder::start(&shared), Ok);
            match started.and_then(|it| it.update(&shared, tags)) {
                Ok(updated) => responder = Some(updated),
                Err(error) => failure = Some(error),
            }
            // A member may have been seen before its admission arrived.
            let sightings = discovery.sightings.borrow().clone();
            sightings.values().for_each(|sighting| follow(&shared, sighting, false));
        } else {
            responder = None;
            discovery.sightings.send_replace(Sightings::new());
        }
        let must_review = is_passing || failure.is_some();
        let warning = |error| format!("Machines cannot be found by mDNS: {error}.");
        shared.warn(Topic::Discovery, failure.map(warning));

        tokio::select! {
            () = discovery.wake.notified() => {}
            () = tokio::time::sleep(REVIEW), if must_review => {}
            Some(()) = async { responder.as_ref()?.watch(&shared).await } => {
                tokio::time::sleep(Duration::from_secs(1)).await;
                discovery.look_again();
            }
        }
    }
}

impl Responder {
    fn start(shared: &Shared) -> mdns_sd::Result<Self> {
        let daemon = ServiceDaemon::new()?;
        let ip = shared.transport.listen.ip();
        if !ip.is_unspecified() {
            daemon.disable_interface(IfKind::All)?;
            daemon.enable_interface(match ip {
                _ if !ip.is_loopback() => IfKind::Addr(ip),
                _ if ip.is_ipv4() => IfKind::LoopbackV4,
                _ => IfKind::LoopbackV6,
            })?;
        }
        daemon.set_ip_check_interval(INTERFACE_CHECK)?;
        shared.discovery.look_again.store(false, Ordering::Relaxed);
        Ok(Self { events: daemon.browse(SERVICE)?, daemon, announced: BTreeMap::new() })
    }

    /// Announces each invitation's tag, and under no tag the node itself.
    fn update(mut self, shared: &Shared, tags: Vec<Option<String>>) -> mdns_sd::Result<Self> {
        for (_, name) in self.announced.extract_if(.., |tag, _| !tags.contains(tag)) {
            self.daemon.unregister(&name)?;
        }
        for tag in tags {
            if let Entry::Vacant(place) = self.announced.entry(tag) {
                let service = service(shared, place.key().as_deref())?;
                place.insert(service.get_fullname().into());
                self.daemon.register(service)?;
            }
        }
        if shared.discovery.look_again.swap(false, Ordering::Relaxed) {
            self.daemon.stop_browse(SERVICE)?;
            // The daemon forgets them too, and so would never report them gone.
            shared.discovery.sightings.send_replace(Sightings::new());
            self.events = self.daemon.browse(SERVICE)?;
        }
        Ok(self)
    }

    /// Follows announcements, and returns if the daemon stops reporting them.
    async fn watch(&self, shared: &Arc<Shared>) -> Option<()> {
        let sightings = &shared.discovery.sightings;
        while let Ok(event) = self.events.recv_async().await {
            match event {
                ServiceEvent::ServiceResolved(service) if service.host != host(shared) => {
                    let Some(sighting) = Sighting::of(&service) else { continue };
                    follow(shared, &sighting, true);
                    sightings.send_if_modified(|all| {
                        if all.len() >= MAX_SIGHTINGS {
                            all.pop_first();
                        }
                        all.insert(service.fullname, sighting.clone()) != Some(sighting)
                    });
                }
                ServiceEvent::ServiceRemoved(_, name) => {
                    sightings.send_if_modified(|all| all.remove(&name).is_some());
                }
                _ => {}
            }
        }
        Some(())
    }
}

impl Drop for Responder {
    fn drop(&mut self) {
        let _ = self.daemon.shutdown();
    }
}

fn follow(shared: &Arc<Shared>, sighting: &Sighting, is_news: bool) {
    let roster = shared.vault.roster();
    let Some(member) = roster.members().find(|member| sighting.is(member.id)) else { return };
    dial::hint(shared, member.id, sighting.addresses.iter().copied());
    if is_news && member.id == shared.vault.machine() {
        // Its answer shows whether it really has this machine's key.
        let (mesh, id, ways) = (shared.clone(), member.id, Ways::direct(shared, member.id));
        shared.spawn(async move { _ = dial::once(&mesh, id, ways).await });
    }
}

fn service(shared: &Shared, tag: Option<&str>) -> mdns_sd::Result<ServiceInfo> {
    let (listen, host) = (shared.transport.listen, host(shared));
    let name = format!("{}-{}", tag.unwrap_or("node"), host.trim_end_matches(".local."));
    let mark = mark(shared.vault.machine(), &host);
    let text: Vec<_> = [("mark", &*mark)].into_iter().chain(tag.map(|tag| ("code", tag))).collect();
    let mut service = if listen.ip().is_unspecified() {
        ServiceInfo::new(SERVICE, &name, &host, (), listen.port(), &text[..])?.enable_addr_auto()
    } else {
        ServiceInfo::new(SERVICE, &name, &host, listen.ip(), listen.port(), &text[..])?
    };
    // The names are random, so probing for a conflict would only cost a second.
    service.set_requires_probe(false);
    Ok(service)
}

/// New for each run, and unrelated to anything that is stored.
fn host(shared: &Shared) -> String {
    let digest = shared.vault.identity().digest(&shared.vault.feed().to_be_bytes());
    format!("pan-{:016x}.local.", u128::from_be_bytes(digest) as u64)
}

fn mark(machine: MachineId, host: &str) -> String {
    let key = blake3::derive_key("pan mdns mark", &machine.0);
    blake3::keyed_hash(&key, host.as_bytes()).to_hex()[..16].into()
}
