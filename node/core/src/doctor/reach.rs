//! Discovery, and whether each peer and store can be reached.

use pan_model::api::{Finding, StoreStatus};
use pan_vault::MachineId;

use crate::Flags;
use crate::error::Result;
use crate::node::Node;

pub fn check(node: &Node) -> Result<Vec<Finding>> {
    let mut findings = vec![discovery(node)?];
    let probes: Vec<_> = (node.vault.roster().peers())
        .map(|member| {
            let (mesh, machine) = (node.mesh.clone(), member.id);
            (machine, node.runtime.spawn(async move { mesh.probe(machine).await }))
        })
        .collect();
    node.read_stores();
    for (machine, probe) in probes {
        let failures = node.runtime.block_on(probe).ok().and_then(std::result::Result::err);
        findings.push(peer(node, machine, &failures.unwrap_or_default()));
    }
    findings.extend(node.status()?.stores.iter().map(store));
    Ok(findings)
}

fn discovery(node: &Node) -> Result<Finding> {
    let listen = node.mesh.listen();
    let finding =
        |message: &str| Finding::good("Discovery", format!("Listening on UDP {listen}. {message}"));
    Ok(if listen.ip().is_loopback() {
        finding("No other machine can reach that address.").warning(format!(
            "Run `pan down`, then `pan up --listen 0.0.0.0:{}`.",
            pan_sync::DEFAULT_PORT
        ))
    } else if !Flags::default().settle(&node.home)?.mdns {
        finding("mDNS is off, so members are found only at known addresses.")
            .warning("To turn it on, run `pan down`, then `pan up --mdns`.")
    } else {
        finding("Members on the local network are found by mDNS.")
    })
}

fn peer(node: &Node, machine: MachineId, failures: &[String]) -> Finding {
    let peer = node.peer(machine);
    match peer.how() {
        Some(how) => Finding::good(peer.name, format!("Online {how}.")),
        None => Finding::good(peer.name, format!("Out of reach: {}.", failures.join("; "))).warning(
            "If it is on, check that pan runs there and that its UDP port is open. Give a new address with `pan vault peer add HOST:PORT`, or use a keeper or `pan vault add SSH_HOST`.",
        ),
    }
}

fn store(store: &StoreStatus) -> Finding {
    let finding = |message: &str| {
        Finding::good(&store.name, format!("The store {} {message}", store.location))
    };
    match &store.error {
        Some(error) => finding(&format!("is out of reach. {error}"))
            .warning("Mount its folder, or run `pan vault setup` on it again with working keys."),
        None if store.waiting > 0 || !store.illegible.is_empty() => {
            finding("has late or damaged files.")
                .warning("Let the tool that syncs it finish, then run `pan vault check`.")
        }
        None => finding(&format!("is {}.", store.state())),
    }
}
