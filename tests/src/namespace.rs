//! Private networks made of Linux network namespaces. No packet can leave one.
//!
//! Without root they live in a user namespace, where commands see themselves as root.

use std::ffi::OsStr;
use std::fs;
use std::net::Ipv4Addr;
use std::process::Command;
use std::sync::Arc;

use crate::process::{Process, Run};
use crate::tools;
use crate::wait::{PATIENCE, eventually, eventually_some};

/// One host's network stack, which lasts as long as any clone of it.
#[derive(Clone)]
pub struct Namespace {
    holder: Arc<Process>,
    address: Option<Ipv4Addr>,
    /// The namespace at the other end of its cable, if that one routes for it.
    _router: Option<Arc<Self>>,
}

impl Namespace {
    /// A namespace with only a loopback interface.
    pub fn isolated() -> Self {
        let mut unshare = Command::new(tools::system("unshare"));
        if !is_root() {
            unshare.args(["--user", "--map-root-user"]);
        }
        Self::held_by(unshare)
    }

    /// An isolated namespace whose packets are Ethernet-sized and each carry their own headers.
    pub fn like_ethernet() -> Self {
        let namespace = Self::isolated();
        namespace.ip("link set lo mtu 1500 gso_max_segs 1");
        namespace
    }

    /// Two namespaces joined by a cable that carries multicast.
    pub fn lan() -> (Self, Self) {
        let mut left = Self::isolated();
        // Made from inside the first, so that one user namespace owns both.
        let mut right = Self::held_by(left.command(tools::system("unshare")));
        left.ip(&format!("link add eth0 type veth peer name eth0 netns {}", right.holder.pid()));
        for (host, number) in [(&mut left, 1), (&mut right, 2)] {
            let address = Ipv4Addr::new(10, 77, 0, number);
            host.ip(&format!("address add {address}/24 dev eth0"));
            host.ip("link set eth0 up");
            host.ip("route add default dev eth0");
            host.address = Some(address);
        }
        for host in [&left, &right] {
            eventually("the cable is up", || host.ip("link show eth0").contains("state UP"));
        }
        (left, right)
    }

    /// A host on a network of its own, 10.80.`network`.0, which this namespace routes to its others.
    pub fn host(&self, network: u8) -> Self {
        let mut host = Self::held_by(self.command(tools::system("unshare")));
        let (cable, address) = (format!("net{network}"), Ipv4Addr::new(10, 80, network, 2));
        self.ip(&format!("link add {cable} type veth peer name eth0 netns {}", host.holder.pid()));
        self.ip(&format!("address add 10.80.{network}.1/24 dev {cable}"));
        self.ip(&format!("link set {cable} up"));
        self.set("ipv4/ip_forward", "1");
        host.ip(&format!("address add {address}/24 dev eth0"));
        host.ip("link set eth0 up");
        host.ip(&format!("route add default via 10.80.{network}.1"));
        eventually("the cable is up", || host.ip("link show eth0").contains("state UP"));
        (host.address, host._router) = (Some(address), Some(Arc::new(self.clone())));
        host
    }

    /// A host behind a NAT on that network. It picks ports at random, so no hole can be punched.
    pub fn behind_nat(&self, network: u8) -> Self {
        let nat = self.host(network);
        nat.admit_only("iifname != eth0");
        nat.nft(
            "table ip nat { chain out { type nat hook postrouting priority srcnat; \
             oifname eth0 masquerade fully-random; }; }",
        );
        nat.host(100 + network)
    }

    /// Drops all that comes in from a cable but answers, and what matches an nftables expression.
    pub fn admit_only(&self, matching: &str) {
        self.nft(&format!(
            "table inet wall {{ chain in {{ type filter hook input priority filter; policy drop; \
             iifname lo accept; ct state established,related accept; {matching} accept; }}; }}"
        ));
    }

    /// Undoes [`Namespace::admit_only`].
    pub fn admit_all(&self) {
        self.nft("delete table inet wall");
    }

    /// Sets one of the namespace's own values below `/proc/sys/net`.
    pub fn set(&self, name: &str, value: &str) {
        let mut tee = self.command(tools::system("tee"));
        tee.arg(format!("/proc/sys/net/{name}")).run_with(value, *PATIENCE).success();
    }

    /// The address on its cable, if it has one.
    pub fn address(&self) -> Option<Ipv4Addr> {
        self.address
    }

    /// A command that runs inside the namespace.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(tools::system("nsenter"));
        command.args(["--target", &self.holder.pid().to_string(), "--net"]);
        if !is_root() {
            command.args(["--user", "--preserve-credentials"]);
        }
        command.arg("--").arg(program);
        command
    }

    /// Runs `ip` inside the namespace, as in `ip("link set eth0 down")`, and returns its output.
    #[track_caller]
    pub fn ip(&self, arguments: &str) -> String {
        self.command(tools::system("ip")).args(arguments.split(' ')).run().success().stdout
    }

    /// The bytes that have crossed loopback in either direction, from the IP header on.
    pub fn loopback_bytes(&self) -> u64 {
        let table = fs::read_to_string(format!("/proc/{}/net/dev", self.holder.pid()));
        let table = table.expect("read the interface counters");
        let counters = table.lines().find_map(|row| row.trim_start().strip_prefix("lo:"));
        let received = counters.and_then(|row| row.split_whitespace().next()?.parse().ok());
        received.expect("loopback has a counter of received bytes")
    }

    fn nft(&self, rules: &str) {
        self.command(tools::system("nft")).arg(rules).run().success();
    }

    /// The namespace lasts while `cat` waits on its stdin, so it cannot outlive the test.
    fn held_by(mut unshare: Command) -> Self {
        let holder = Arc::new(unshare.args(["--net", "cat"]).start());
        let made = eventually_some("unshare has finished", || {
            let name = fs::read_to_string(format!("/proc/{}/comm", holder.pid())).ok()?;
            let made = name == "cat\n";
            (made || !crate::is_alive(holder.pid())).then_some(made)
        });
        assert!(made, "cannot make a network namespace: run as root, or allow user namespaces");
        let namespace = Self { holder, address: None, _router: None };
        namespace.ip("link set lo up");
        namespace
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
