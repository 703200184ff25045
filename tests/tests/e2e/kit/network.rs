//! The relay and the namespaces carry and count real packets.

use std::net::UdpSocket;

use pan_tests::{Harness, Machine, Namespace, Relay, Run};

#[test]
fn a_relay_records_both_directions() {
    let [client, server] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let relay = Relay::to(server.local_addr().unwrap());
    let mut buffer = [0; 4];

    client.send_to(b"ping", relay.address()).unwrap();
    let (_, sender) = server.recv_from(&mut buffer).unwrap();
    server.send_to(b"pong", sender).unwrap();
    assert_eq!(client.recv_from(&mut buffer).unwrap(), (4, relay.address()));

    assert_eq!(&buffer, b"pong");
    assert_eq!((relay.recorded(), relay.bytes()), (b"pingpong".to_vec(), 8));
}

#[test]
fn multicast_crosses_the_cable() {
    let (left, right) = Namespace::lan();
    let (laptop, desktop) = (Machine::on("laptop", &left), Machine::on("desktop", &right));
    let listen = "
        const socket = require('dgram').createSocket('udp4');
        socket.on('message', (text, from) => console.log(`${text} from ${from.address}`));
        socket.bind(5353, () => { socket.addMembership('224.0.0.251'); console.log('joined'); });";
    let announce = "
        const socket = require('dgram').createSocket('udp4');
        setInterval(() => socket.send('hello', 5353, '224.0.0.251'), 50);";

    let mut heard = desktop.command(&["node", "-e", listen]).lines();
    heard.wait_for("joined");
    let _announcer = laptop.command(&["node", "-e", announce]).start();
    assert_eq!(heard.wait_for("hello").1, format!("hello from {}", left.address().unwrap()));
}

#[test]
fn loopback_counts_a_datagram_with_its_ip_and_udp_headers() {
    let namespace = Namespace::like_ethernet();
    let send = "
        const socket = require('dgram').createSocket('udp4');
        socket.on('message', () => socket.close());
        socket.bind(7000, () => socket.send(Buffer.alloc(1000), 7000, '127.0.0.1'));";
    Machine::on("laptop", &namespace).command(&["node", "-e", send]).run().success();
    assert_eq!(namespace.loopback_bytes(), 20 + 8 + 1000);
}

#[test]
fn the_agents_reach_their_model_from_a_namespace() {
    let laptop = Machine::on("laptop", &Namespace::isolated());
    for harness in Harness::ALL {
        assert_eq!(laptop.agent(harness).prompt(laptop.folder("notes"), "hi").reply, "echo: hi");
    }
}
