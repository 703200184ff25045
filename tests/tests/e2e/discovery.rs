//! Machines finding each other by mDNS, between two network namespaces.

use std::net::Ipv4Addr;

use pan_tests::{Machine, Namespace, Run};

fn on_a_lan() -> ([Machine; 2], [Namespace; 2]) {
    let (left, right) = Namespace::lan();
    ([Machine::on("laptop", &left), Machine::on("desktop", &right)], [left, right])
}

fn join(joiner: &Machine, inviter: &Machine) {
    joiner.pan(&["vault", "join", &inviter.invite().code, "--yes"]);
    inviter.wait_until_connected(joiner);
}

#[test]
fn machines_pair_with_only_a_code_and_find_each_other_at_new_addresses() {
    let ([laptop, desktop], hosts) = on_a_lan();
    laptop.up();
    desktop.up();
    join(&desktop, &laptop);

    laptop.kill();
    desktop.kill();
    for (host, number) in hosts.iter().zip(1..) {
        host.ip("address flush dev eth0");
        host.ip(&format!("address add {}/24 dev eth0", Ipv4Addr::new(10, 78, 0, number)));
    }
    laptop.up();
    desktop.up();
    laptop.wait_until_connected(&desktop);
}

#[test]
fn s6_a_virtual_interface_and_a_dead_address_hide_nobody() {
    let ([laptop, desktop], hosts) = on_a_lan();
    for host in &hosts {
        // The same address on both, with the default route, as a container bridge or a VPN can have.
        host.ip("link add aaa0 type veth peer name aaa1");
        host.ip("address add 10.1.0.1/24 dev aaa0");
        host.ip("link set aaa0 up");
        host.ip("link set aaa1 up");
        host.ip("route replace default dev aaa0");
    }
    hosts[0].ip("address add 10.2.0.1/24 dev eth0");
    laptop.up();
    desktop.up();
    join(&desktop, &laptop);
}

#[test]
fn a_code_from_elsewhere_costs_an_inviter_no_attempts() {
    let ([laptop, desktop], _hosts) = on_a_lan();
    laptop.up();
    desktop.up();
    let code = laptop.invite().code;
    let other = format!("{}{}", if code.starts_with('7') { '8' } else { '7' }, &code[1..]);
    std::thread::scope(|attempts| {
        for _ in 0..3 {
            let mut join = desktop.pan_command(&["vault", "join", &other, "--yes"]);
            attempts.spawn(move || {
                let error = join.run().exits(1).stderr;
                assert!(error.contains("machine on this network"), "{error}");
            });
        }
    });
    desktop.pan(&["vault", "join", &code, "--yes"]);
}

#[test]
fn a_machine_with_no_peer_sends_nothing() {
    let ([laptop, desktop], [left, _right]) = on_a_lan();
    let sent = || {
        let table = left.command("cat").arg("/proc/net/snmp").run().success().stdout;
        let counters = table.lines().filter(|row| row.starts_with("Udp:")).nth(1).unwrap();
        counters.split(' ').nth(4).unwrap().parse::<u64>().unwrap()
    };
    laptop.up();
    desktop.up();
    desktop.pan_fails(1, &["vault", "join", "7KM-4XQ-9FT", "--yes"]);
    assert_eq!(sent(), 0);
    join(&desktop, &laptop);
    assert!(sent() > 0);
}
