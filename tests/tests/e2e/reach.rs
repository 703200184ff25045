//! Machines that cannot simply dial each other: NATs and a keeper, only port 22, a changing network.

use std::fs;

use pan_tests::{
    Machine, Namespace, Peer, Remote, Run, Sshd, eventually, files_under, signal, write,
};
use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Written, do_some_work, texts};

fn peer(here: &Machine, name: &str) -> Option<Peer> {
    here.status().peers.into_iter().find(|peer| peer.name == name)
}

fn wait_until_through(here: &Machine, name: &str, way: &str) {
    eventually(&format!("{} reaches {name} through {way}", here.name()), || {
        peer(here, name).is_some_and(|peer| peer.through.as_deref() == Some(way))
    });
}

fn wait_until_at(here: &Machine, name: &str, address: &str) {
    eventually(&format!("{} reaches {name} at {address}", here.name()), || {
        peer(here, name).is_some_and(|peer| peer.address.as_deref() == Some(address))
    });
}

fn up(machine: &Machine, flags: &[&str]) {
    machine.pan(&[&["up", "--name", machine.name(), "--port", "0", "--no-open"], flags].concat());
}

fn assert_holds_none_of(keeper: &Machine, secrets: &[&str]) {
    for file in files_under(keeper.pan_home()) {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).into_owned();
        for secret in secrets {
            assert!(!text.contains(secret), "{} holds {secret:?}", file.display());
        }
    }
}

#[test]
fn machines_behind_their_own_nats_do_everything_through_a_keeper_that_learns_nothing() {
    let internet = Namespace::isolated();
    let (home, office) = (internet.behind_nat(1), internet.behind_nat(2));
    let public = internet.host(3);
    let address = format!("{}:7726", public.address().unwrap());
    let (laptop, desktop) = (Machine::on("laptop", &home), Machine::on("desktop", &office));
    let keeper = Machine::on("vps", &public);
    let remote = Remote::new("marmalade");
    let checkout = laptop.clone_of(&remote, "marmalade");
    do_some_work(&checkout);
    let written = Written::new(&laptop, &checkout, "rename the quokka module");
    Written::new(&keeper, keeper.folder("notes"), "a keeper's own session");
    laptop.up();
    desktop.up();
    up(&keeper, &["--keeper"]);

    // The keeper cannot dial the laptop, so it shows the code.
    let said = laptop.pan(&["vault", "join", &keeper.invite().code, "--peer", &address, "--yes"]);
    assert!(said.contains("Added vps as a keeper"), "{said}");
    laptop.pan(&["conv", "rename", &written.id, "Wombat plans"]);
    let shown = laptop.pan(&["vault", "invite", "--yes"]);
    let line = shown.lines().find(|line| line.ends_with(&address)).expect(&shown);
    let words: Vec<_> = line.split_whitespace().skip(1).chain(["--yes"]).collect();
    desktop.pan(&words);
    wait_until_through(&desktop, "laptop", "vps");
    wait_until_through(&laptop, "desktop", "vps");
    assert_eq!(desktop.conversation(&written.id).machine, "laptop");

    // Only the owner can have saved this edit by the time that it is continued.
    checkout.write("notes/untracked.txt", "a last thought\n");
    let there = desktop.clone_of(&remote, "marmalade");
    let folder = there.as_ref().to_str().unwrap();
    let resumed = desktop.resume(&written.id, &["--cwd", folder]);
    assert_eq!(there.state(), checkout.state());

    // The two are then never on together.
    laptop.down();
    Written::resumed(&desktop, &resumed).add_turn("and the numbat one");
    desktop.sync();
    desktop.down();
    keeper.down();
    keeper.up();
    laptop.up();
    eventually("the laptop has the desktop's turn", || {
        texts(&laptop, &resumed.id, "user").len() == 2
    });

    desktop.up();
    wait_until_through(&desktop, "laptop", "vps");
    let run = laptop.begin(pan_tests::Harness::Pi, laptop.folder("scratch"), &["HOLD: echidna"]);
    desktop.conversation(&run.id);
    desktop.supervised(&run.id).wait_for_draft("holding echidna");
    crate::remote::allow(&laptop, &desktop);
    assert_ne!(desktop.supervised(&run.id).pan("stop", &[])["state"], "running");
    let shell =
        desktop.terminal(desktop.home().path(), &["pan", "conv", "attach", &run.id, "--shell"]);
    shell.wait_for("Attached");
    shell.submit("echo numbat$((6 * 7))");
    shell.wait_for("numbat42");

    assert_eq!((keeper.status().conversations, laptop.list().len()), (0, 2));
    let new = ["conv", "new", "hello"];
    for refused in [&["vault", "invite"][..], &["vault", "remove", "laptop", "--yes"], &new] {
        let error = keeper.pan_fails(1, refused);
        assert!(error.contains("is a keeper"), "{error}");
    }
    laptop.sync();
    let checked: Value = keeper.pan_json(&["vault", "check"]);
    assert!(checked["entries"].as_u64() > Some(10), "{checked}");
    let home = laptop.home().path();
    let words = ["quokka", "numbat", "echidna", "Wombat", "marmalade", "committed", "last thought"];
    assert_holds_none_of(&keeper, &[&words[..], &[home.to_str().unwrap(), &written.id]].concat());

    // A role that has keys or members cannot be changed.
    laptop.kill();
    assert!(laptop.pan_fails(1, &["up", "--keeper"]).contains("cannot be a keeper"));
    keeper.down();
    fs::remove_file(keeper.pan_home().join("config.toml")).unwrap();
    assert!(keeper.pan_fails(1, &["up", "--no-open"]).contains("stays one"));
}

#[test]
fn a_box_with_only_port_22_open_pairs_syncs_and_relays_through_ssh() {
    let internet = Namespace::isolated();
    let (home, office, public) = (internet.behind_nat(1), internet.behind_nat(2), internet.host(3));
    public.admit_only("tcp dport 22");
    let (laptop, desktop) = (Machine::on("laptop", &home), Machine::on("desktop", &office));
    let server = Machine::on("box", &public);
    server.configure("name = \"box\"");
    let sshd = Sshd::on(&server);
    sshd.admit(&laptop);
    sshd.admit(&desktop);
    sshd.be_known_to(&desktop);
    let written = Written::new(&laptop, laptop.folder("notes"), "count the platypuses");
    laptop.up();
    desktop.up();

    let error = laptop.pan_fails(1, &["vault", "add", "--yes", "--", "-v"]);
    assert!(
        error.contains("is not a host for ssh") && Sshd::runs_of(&laptop).is_empty(),
        "{error}"
    );
    server.home().uninstall("pan");
    let error = desktop.pan_fails(1, &["vault", "add", "box", "--yes"]);
    assert!(error.contains("pan is not installed on box"), "{error}");
    // As on a real host, it is off the PATH, and the shell prints something first.
    let greeting =
        format!("#!/bin/sh\nprintf Welcome\nexec '{}' \"$@\"", pan_tests::pan_binary().display());
    server.home().install_script("installed", &greeting);
    fs::create_dir_all(server.home().path().join(".local/bin")).unwrap();
    let installed = server.home().root().join("bin/installed");
    fs::rename(installed, server.home().path().join(".local/bin/pan")).unwrap();

    let mut screen =
        laptop.terminal(laptop.home().path(), &["pan", "vault", "add", "box", "--keeper", "--yes"]);
    screen.wait_for("Are you sure you want to continue connecting");
    screen.submit("yes");
    screen.wait_for("Added box as a keeper. It is reached through ssh.");
    assert_eq!(screen.wait_for_exit(), 0);
    server.home().install("pan", pan_tests::pan_binary());

    let error = desktop.pan_fails(1, &["vault", "add", "box", "--keeper", "--yes"]);
    assert!(error.contains("cannot admit"), "{error}");
    desktop.pan(&["vault", "add", "box", "--code", &laptop.invite().code, "--yes"]);
    wait_until_through(&desktop, "laptop", "box");
    desktop.conversation(&written.id);

    // A machine that was not told of the host leaves ssh alone, and the laptop relays for it.
    let tablet = Machine::on("tablet", &home);
    sshd.admit(&tablet);
    up(&tablet, &["--listen", "127.0.0.1:0", "--no-mdns"]);
    laptop.pair_through(&tablet, "127.0.0.1:7726".parse().unwrap());
    wait_until_through(&tablet, "box", "laptop");
    tablet.wait_until_connected(&desktop);
    tablet.down();
    assert_eq!(Sshd::runs_of(&tablet), [""; 0]);

    // As after a reboot, the login starts the node again.
    desktop.down();
    server.kill();
    written.add_turn("and the bilbies");
    eventually("the laptop has logged in again", || {
        laptop.sync();
        peer(&laptop, "box").is_some_and(|peer| peer.online)
    });
    assert!(Sshd::runs_of(&laptop).last().unwrap().contains("BatchMode=yes"));
    laptop.down();
    desktop.up();
    eventually("the desktop has the turn", || texts(&desktop, &written.id, "user").len() == 2);
    assert_holds_none_of(&server, &["platypuses", "bilbies"]);

    sshd.lock();
    server.down();
    assert!(server.pan_fails(1, &["tunnel"]).contains("was stopped"));
    eventually("the desktop says that it is locked out", || {
        desktop.pan(&["status"]).contains("needs `ssh box` to work without a prompt")
    });
}

#[test]
fn an_ordinary_host_shows_its_projects_gets_the_key_and_moves_to_udp_when_that_opens() {
    let internet = Namespace::isolated();
    let (home, public) = (internet.behind_nat(1), internet.host(2));
    public.admit_only("tcp dport 22");
    let (laptop, server) = (Machine::on("laptop", &home), Machine::on("box", &public));
    let sshd = Sshd::on(&server);
    sshd.admit(&laptop);
    sshd.be_known_to(&laptop);
    let ours = Written::new(&laptop, laptop.folder("notes"), "from the laptop");
    let theirs = Written::new(&server, server.folder("orchard"), "from the box");
    laptop.up();
    server.up();

    let error = laptop.pan_fails(1, &["vault", "add", "box", "--keeper", "--yes"]);
    assert!(error.contains("not as a keeper") && laptop.status().peers.is_empty(), "{error}");
    let added = laptop.try_pan(&["vault", "add", "box", "--yes"]).success();
    assert!(added.stderr.contains("orchard") && added.stdout.contains("through ssh"), "{added}");
    assert_eq!(laptop.conversation(&theirs.id).title, "from the box");
    assert_eq!(server.conversation(&ours.id).title, "from the laptop");

    public.admit_all();
    home.ip("address add 10.80.101.3/24 dev eth0");
    wait_until_at(&laptop, "box", "10.80.2.2:7726");
}

#[test]
fn a_machine_redials_by_host_name_over_ipv6_after_a_move_a_lost_network_and_sleep() {
    let (left, right) = Namespace::lan();
    let (laptop, server) = (Machine::on("laptop", &left), Machine::on("server", &right));
    // All the dialling is left to the laptop.
    left.admit_only("meta l4proto ipv6-icmp");
    for (host, address) in [(&left, "2001:db8::1"), (&right, "2001:db8::2")] {
        host.ip("-4 address flush dev eth0");
        host.ip(&format!("address add {address}/64 dev eth0 nodad"));
    }
    let hosts = laptop.home().root().join("hosts");
    write(&hosts, "2001:db8::2 server.example\n");
    let start = r#"mount --bind "$0" /etc/hosts && pan up --name laptop --no-mdns --no-open"#;
    let start = ["unshare", "--mount", "sh", "-c", start, hosts.to_str().unwrap()];
    laptop.command(&start).run().success();
    up(&server, &["--no-mdns"]);
    let invite = server.invite();
    assert_eq!(invite.addresses, ["[2001:db8::2]:7726"]);
    laptop.pan(&["vault", "join", &invite.code, "--peer", "server.example", "--yes"]);
    wait_until_at(&laptop, "server", "[2001:db8::2]:7726");

    server.down();
    right.ip("address del 2001:db8::2/64 dev eth0");
    right.ip("address add 2001:db8::3/64 dev eth0 nodad");
    write(&hosts, "2001:db8::3 server.example\n");
    server.up();
    wait_until_at(&laptop, "server", "[2001:db8::3]:7726");

    let written = Written::new(&server, server.folder("notes"), "one");
    let changes = || {
        let log = fs::read_to_string(laptop.pan_home().join("node.log")).unwrap();
        log.matches("the network has changed").count()
    };
    let change = |what: &str, arguments: &str| {
        let before = changes();
        left.ip(arguments);
        eventually(&format!("the system tells of {what}"), || changes() > before);
    };
    let catches_up = |prompt: &str| {
        written.add_turn(prompt);
        laptop.conversation(&written.id);
        eventually(prompt, || texts(&laptop, &written.id, "user").contains(&prompt.into()));
    };
    change("a lost network", "address del 2001:db8::1/64 dev eth0");
    eventually("the server shows offline", || !peer(&laptop, "server").unwrap().online);
    change("a new address", "address add 2001:db8::4/64 dev eth0 nodad");
    catches_up("after a new address");
    wait_until_at(&server, "laptop", "[2001:db8::4]:7726");

    // The lid closes, and opens on another network.
    let asleep = laptop.status().pid;
    signal(asleep, Signal::STOP);
    left.ip("address del 2001:db8::4/64 dev eth0");
    server.down();
    server.up();
    left.ip("address add 2001:db8::5/64 dev eth0 nodad");
    signal(asleep, Signal::CONT);
    catches_up("after sleep");
}
