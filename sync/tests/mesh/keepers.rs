use pan_sync::Error;
use pan_vault::{Kind, Role, Scope};

use crate::kit::{Machine, SCOPE, eventually};

fn keeper() -> Machine {
    Machine::open(tempfile::tempdir().unwrap(), "keeper", Role::Keeper)
}

async fn join(joiner: &Machine, inviter: &Machine, role: Role, insist: bool) -> Result<(), Error> {
    let code = inviter.mesh.invite_as(role).code;
    joiner.mesh.join_as(&code, Some(&inviter.address()), insist).await.map(drop)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_code_admits_only_its_own_kind_of_machine_and_a_keeper_never_gets_a_key() {
    let (a, b, first, second) = (Machine::new("a"), Machine::new("b"), keeper(), keeper());
    let entry = a.write(SCOPE, b"secret");
    assert!(matches!(join(&first, &a, Role::Full, false).await, Err(Error::CodeIsNotForKeeper)));
    assert!(matches!(join(&b, &a, Role::Keeper, false).await, Err(Error::CodeIsForKeeper)));
    assert!(matches!(join(&b, &a, Role::Full, true).await, Err(Error::NotKeeper)));
    assert!(join(&first, &second, Role::Keeper, false).await.is_err());
    assert!([&a, &b, &first, &second].iter().all(|it| it.vault.roster().members().count() == 1));

    join(&first, &a, Role::Keeper, false).await.unwrap();
    join(&a, &second, Role::Full, false).await.unwrap();
    // Not even by claiming to be an ordinary machine afterwards.
    second.vault.introduce("keeper", Role::Full).unwrap();
    assert!(matches!(join(&second, &a, Role::Full, false).await, Err(Error::OtherRole)));
    a.mesh.sync().await;
    for keeper in [&first, &second] {
        assert!(keeper.has(&entry));
        assert!(matches!(keeper.vault.open_body(entry.id), Err(pan_vault::Error::NoKey)));
    }
    assert!(first.vault.seal_message(b"it makes none either").is_err());
    let roster = a.vault.in_scope(Scope::ROSTER).unwrap();
    assert_eq!(roster.iter().filter(|entry| entry.kind == Kind::GRANT).count(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_keeper_admits_removes_and_promotes_nobody() {
    let ((a, b), keeper, stranger) = (Machine::pair().await, keeper(), Machine::new("stranger"));
    join(&keeper, &a, Role::Keeper, false).await.unwrap();
    assert!(matches!(join(&stranger, &keeper, Role::Full, false).await, Err(Error::KeeperIsTaken)));
    assert!(matches!(
        join(&keeper, &stranger, Role::Keeper, false).await,
        Err(Error::KeeperIsTaken)
    ));

    keeper.vault.admit(stranger.id(), "stranger", Role::Full).unwrap();
    keeper.vault.admit(keeper.id(), "keeper", Role::Full).unwrap();
    keeper.vault.remove(b.id()).unwrap();
    keeper.mesh.sync().await;
    let roster = a.vault.roster();
    assert!(roster.is_active(b.id()) && roster.get(stranger.id()).is_none());
    assert_eq!(roster.get(keeper.id()).unwrap().role, Role::Keeper);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_keeper_passes_on_only_a_joiner_that_names_an_invitation() {
    let (a, keeper, b) = (Machine::new("a"), keeper(), Machine::new("b"));
    let entry = a.write(SCOPE, b"history");
    join(&keeper, &a, Role::Keeper, false).await.unwrap();
    let (code, through) = (a.mesh.invite().code, keeper.address());
    let other = |at: usize| {
        let symbol = if code[at..].starts_with('7') { '8' } else { '7' };
        format!("{}{symbol}{}", &code[..at], &code[at + 1..])
    };
    assert!(matches!(b.mesh.join(&other(0), Some(&through)).await, Err(Error::NoInvitation)));
    let mistyped = b.mesh.join(&other(10), Some(&through)).await;
    assert!(matches!(mistyped, Err(Error::WrongCode { attempts_left: 2 })), "{mistyped:?}");

    assert_eq!(b.mesh.join(&code, Some(&through)).await.unwrap(), a.id());
    eventually("received", || b.has(&entry)).await;
    assert_eq!(b.read(entry.id), b"history");
    assert_eq!(b.vault.roster().get(keeper.id()).unwrap().role, Role::Keeper);
    let late = Machine::new("c").mesh.join(&code, Some(&through)).await;
    assert!(matches!(late, Err(Error::UsedCode)), "{late:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_added_host_finds_a_member_that_has_moved_and_a_probe_says_why_not() {
    let (mut a, b) = Machine::pair().await;
    a.mesh.close().await;
    std::fs::remove_file(a.folder.path().join("addresses")).unwrap();
    a.restart().await;
    let failures = a.mesh.probe(b.id()).await.unwrap_err();
    assert_eq!(failures, ["no address is known for it, and no connected member reaches it"]);

    assert!(a.mesh.add_host("two words").await.is_err());
    let host = format!("localhost:{}", b.mesh.listen().port());
    a.mesh.add_host(&host).await.unwrap();
    a.until("connected", |state| state.online.contains_key(&b.id())).await;
    assert!(a.mesh.probe(b.id()).await.unwrap().is_direct());
    assert_eq!(a.mesh.hosts(), [&*host]);
    assert!(a.mesh.remove_host(&host) && !a.mesh.remove_host(&host));
}
