//! What the user can tell a mesh, and ask of it, about where members are.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::Duration;

use pan_vault::MachineId;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;

use crate::mesh::IMPATIENT;
use crate::pairing::{self, Door};
use crate::shared::Topic;
use crate::tunnel::Tunnel;
use crate::ways::Ways;
use crate::{Error, Mesh, Route, addresses, dial, request, ssh};

/// Time for the other end's connection to be taken into use, if this end's was one too many.
const CROSSING: Duration = Duration::from_secs(1);
/// How often a machine that has yet to hear of this one's admission is greeted.
const GREETINGS: usize = 5;

/// A host that the user has logged in to with `ssh`.
pub struct Login<'a> {
    /// As `ssh` takes it.
    pub host: &'a str,
    /// The [`Tunnel::id`] of that `ssh`'s stdio.
    pub tunnel: u32,
    /// Where the host may be reached over UDP.
    pub places: &'a [String],
}

impl Mesh {
    /// Looks for members at an address or host name from now on, whether or not one is there yet.
    pub async fn add_host(&self, place: &str) -> Result<(), Error> {
        let (shared, place) = (self.shared(), place.trim());
        if let Err(source) = addresses::resolve(place).await
            && source.kind() == std::io::ErrorKind::InvalidInput
        {
            return Err(Error::UnknownHost { peer: place.into(), source });
        }
        shared.book.lock().give(place);
        shared.afresh.send_replace(());
        Ok(())
    }

    /// Forgets an address, a host name or an SSH host, and says whether it was known.
    pub fn remove_host(&self, place: &str) -> bool {
        self.shared().book.lock().remove(place.trim())
    }

    /// The addresses that the user has added, the host names and the SSH hosts.
    pub fn hosts(&self) -> Vec<String> {
        self.shared().book.lock().hosts()
    }

    /// The machine that answers at an address or host name, member or not.
    pub async fn identify(&self, place: &str) -> Result<MachineId, Error> {
        Ok(pairing::call(self.shared(), place.trim()).await?.1)
    }

    /// How a member is reached now, dialling it if need be, or a phrase for each way that failed.
    pub async fn probe(&self, machine: MachineId) -> Result<Route, Vec<String>> {
        let shared = self.shared();
        if let Some(link) = shared.link(machine)
            && link.while_alive(IMPATIENT, request::ping(&link)).await.is_some()
        {
            return Ok(link.route);
        }
        let dialled = dial::once(shared, machine, Ways::all(shared, machine)).await;
        if dialled.is_ok() {
            let _ = timeout(CROSSING, shared.until_linked(machine)).await;
        }
        shared.link(machine).map(|link| link.route).ok_or_else(|| {
            let warning = shared.warnings.lock().get(&Topic::Connection(machine)).cloned();
            let refusal = warning.unwrap_or_else(|| "it answers, and then hangs up".into());
            dialled.err().unwrap_or_else(|| vec![refusal.trim_end_matches('.').into()])
        })
    }

    /// Checks every connection and dials every absent member now, as after sleep or a new address.
    pub fn network_changed(&self) {
        let shared = self.shared();
        shared.ssh.start_afresh();
        shared.afresh.send_replace(());
        shared.discovery.look_again();
        for link in self.links(|_| true) {
            shared
                .spawn(async move { _ = link.while_alive(IMPATIENT, request::ping(&link)).await });
        }
    }

    /// Lets the mesh run `ssh`, with these variables and no others, to the hosts that it joined by.
    pub fn use_ssh(&self, environment: BTreeMap<OsString, OsString>) {
        let shared = self.shared();
        shared.ssh.environment.get_or_init(|| environment);
        if shared.vault.roster().peers().any(|it| shared.book.lock().ssh_host(it.id).is_some()) {
            shared.afresh.send_replace(());
        }
    }

    /// Makes a tunnel of one end of an `ssh`'s stdio.
    pub fn carry(
        &self,
        read: impl AsyncRead + Send + Unpin + 'static,
        write: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Tunnel {
        self.shared().transport.tunnels.open(Route::Ssh, read, write)
    }

    /// As [`Mesh::join`], through a host that `ssh` reaches, and by `ssh` again whenever that is
    /// needed. Gives that host's machine, and phrases if only the user's own login reaches it.
    pub async fn join_by_ssh(
        &self,
        code: &str,
        login: Login<'_>,
        keeper: bool,
    ) -> Result<(MachineId, Vec<String>), Error> {
        let shared = self.shared();
        ssh::check(login.host)?;
        let paired = pairing::join(shared, code, Door::Ssh(login.tunnel), keeper).await?;
        let host = paired.relay.unwrap_or(paired.inviter);
        login.places.iter().for_each(|place| shared.book.lock().remember(host, place));
        let mut ways = Ways::direct(shared, host);
        ways.ssh = Some(login.host.into());
        let failures = dial::once(shared, host, ways).await.err().unwrap_or_default();
        shared.book.lock().set_ssh_host(host, login.host);
        dial::hint(shared, host, []);
        for _ in 0..GREETINGS {
            if !failures.is_empty()
                && let Some((connection, found)) =
                    shared.transport.tunnels.connect(login.tunnel, Route::Ssh).await
                && found == host
            {
                dial::enter(shared, host, &connection).await;
            }
            if timeout(CROSSING, shared.until_linked(host)).await.is_ok() {
                break;
            }
        }
        self.share_roster(paired.inviter).await?;
        Ok((host, failures))
    }
}
