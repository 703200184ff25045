//! Discovery, and whether each peer and store can be reached.

use pan_model::api::Finding;

use crate::Flags;
use crate::error::Result;
use crate::node::Node;

pub fn check(node: &Node) -> Result<Vec<Finding>> {
    let mut findings = vec![discovery(node)?];
    for peer in node.status()?.peers {
        findings.push(match peer.address {
            Some(address) => Finding::good(peer.name, format!("Connected at {address}.")),
            None => Finding::good(peer.name, "It does not answer.")
                .warning("Check that pan runs there."),
        });
    }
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
