use pan_sync::Error;

use crate::kit::{ANY_PORT, Machine, SCOPE};

/// The same invitation's code with another secret.
fn mistyped(code: &str) -> String {
    format!("{}{}", &code[..10], if code.ends_with('7') { '8' } else { '7' })
}

async fn refusal(joiner: &Machine, inviter: &Machine, code: &str) -> String {
    let before = (joiner.entries(), inviter.entries());
    let error = joiner.mesh.join(code, Some(&inviter.address())).await.unwrap_err();
    assert_eq!((joiner.entries(), inviter.entries()), before, "{error} changed something");
    error.to_string()
}

#[tokio::test(flavor = "multi_thread")]
async fn s6_joining_by_address_unites_members_keys_and_history() {
    let (a, b) = (Machine::new("laptop"), Machine::new("desk"));
    let (from_a, from_b) = (a.write(SCOPE, b"from a"), b.write(SCOPE, b"from b"));
    let invitation = a.mesh.invite();
    assert_eq!(invitation.addresses, [a.mesh.listen()]);

    let typed = invitation.code.to_lowercase().replace('-', " ");
    let host = format!("localhost:{}", a.mesh.listen().port());
    assert_eq!(b.mesh.join(&typed, Some(&host)).await.unwrap(), a.id());
    assert_eq!([b.vault.roster().name(a.id()), a.vault.roster().name(b.id())], ["laptop", "desk"]);
    assert!(b.mesh.state().borrow().online.contains_key(&a.id()));
    assert_eq!(b.vault.open_message(&a.vault.seal_message(b"key").unwrap()).unwrap(), b"key");
    assert!(std::fs::read_to_string(b.folder.path().join("addresses")).unwrap().contains(&host));

    b.mesh.sync().await;
    assert_eq!([b.read(from_a.id), a.read(from_b.id)], [b"from a", b"from b"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_code_allows_three_attempts() {
    let (a, b) = (Machine::new("a"), Machine::new("b"));
    let code = a.mesh.invite().code;
    for left in ["2 attempts", "1 attempt", "no attempts"] {
        let error = refusal(&b, &a, &mistyped(&code)).await;
        assert_eq!(error, format!("the code is wrong ({left} left)"));
    }
    assert_eq!(refusal(&b, &a, &code).await, Error::CancelledCode.to_string());

    let code = a.mesh.invite().code;
    for _ in 0..2 {
        refusal(&b, &a, &mistyped(&code)).await;
    }
    b.mesh.join(&code, Some(&a.address())).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn each_bad_code_has_its_own_error() {
    let (a, b, c) = (Machine::new("a"), Machine::new("b"), Machine::new("c"));
    assert_eq!(refusal(&b, &a, "7KM-4XQ-9FT").await, Error::NoInvitation.to_string());
    let (replaced, code) = (a.mesh.invite().code, a.mesh.invite().code);
    assert_eq!(refusal(&b, &a, &replaced).await, Error::ExpiredCode.to_string());
    assert_eq!(refusal(&b, &a, "hello").await, Error::MalformedCode.to_string());
    assert_eq!(refusal(&a, &a, &code).await, Error::JoiningSelf.to_string());
    assert_eq!(refusal(&b, &b, &code).await, Error::JoiningSelf.to_string());
    assert!(matches!(b.mesh.join(&code, None).await, Err(Error::NobodyFound)));

    b.mesh.join(&code, Some(&a.address())).await.unwrap();
    assert_eq!(refusal(&c, &a, &code).await, Error::UsedCode.to_string());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_misspelt_or_silent_peer_is_named() {
    let machine = Machine::new("a");
    for peer in ["", "desk:port", "127.0.0.1:99999", "127.0.0.1:0", "two words"] {
        let error = machine.mesh.join("7KM-4XQ-9FT", Some(peer)).await.unwrap_err();
        assert!(matches!(error, Error::UnknownHost { .. }), "{peer}: {error}");
    }
    let silent = std::net::UdpSocket::bind(ANY_PORT).unwrap();
    let peer = silent.local_addr().unwrap().to_string();
    let error = machine.mesh.join("7KM-4XQ-9FT", Some(&peer)).await.unwrap_err();
    assert_eq!(error.to_string(), format!("no pan answers at {peer}"));
}

#[tokio::test(flavor = "multi_thread")]
async fn pairing_again_changes_nothing() {
    let (a, b) = Machine::pair().await;
    let before = a.entries();
    a.join(&b).await;
    b.join(&a).await;
    assert_eq!([a.entries(), b.entries()], [before; 2]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_removed_machine_is_cut_off_told_and_cannot_pair_again() {
    let (a, b) = Machine::pair().await;
    a.vault.remove(b.id()).unwrap();
    let secret = a.write(SCOPE, b"after the removal");
    b.until_warned("was removed from the vault").await;
    b.mesh.sync().await;
    assert!(!b.has(&secret));
    assert_eq!(refusal(&b, &a, &a.mesh.invite().code).await, Error::Removed.to_string());
    assert_eq!(refusal(&a, &b, &b.mesh.invite().code).await, Error::Removed.to_string());
}
