use super::*;

#[test]
fn every_pull_request_from_the_conversations_branch_is_linked_by_one_listing() {
    let mut world = World::on("cart");
    let forked = Found { is_from_fork: true, ..pull(4, "cart", Open) };
    world.forge.extend([pull(2, "cart", Closed), pull(3, "other", Open), forked]);
    assert_eq!(world.sweep(), [0]);
    assert_eq!(world.links(), [(1, Branch), (2, Branch)]);
    assert_eq!(world.shown().state(), Some(Open));
    assert_eq!((world.sweep(), world.wait), (vec![0], Some(MINUTE)));
}

#[test]
fn the_default_branch_is_never_linked_or_asked_about() {
    let mut world = World::on("main");
    world.forge.push(pull(2, "main", Open));
    assert!(world.is_quiet());
    (3..5).for_each(|number| world.link(number, Manual));
    assert_eq!(world.sweep()[0], 0);
    assert_eq!(world.links(), [(4, Manual), (3, Manual)]);
}

#[test]
fn in_the_main_checkout_only_a_live_conversation_is_linked() {
    let mut world = World::on("cart");
    world.subject.workplaces = on("cart", true);
    assert!(world.is_quiet());
    world.subject.is_live = true;
    world.sweep();
    assert_eq!(world.links(), [(1, Branch)]);
}

#[test]
fn an_unreadable_checkout_falls_back_to_the_issues_branch() {
    let mut world = World::on("cart");
    world.subject.workplaces = vec![Workplace::Unreadable(shop())];
    world.forge.push(pull(2, "feature/shop-7", Open));
    assert!(world.is_quiet());
    world.decide(vec![Decision::Issue(Some("SHOP-7".into()))]);
    world.sweep();
    assert_eq!(world.links(), [(2, Branch)]);
}

#[test]
fn an_old_or_archived_conversation_is_not_linked() {
    let (mut old, mut archived) = (World::on("cart"), World::on("cart"));
    old.now = RECENT;
    archived.decide(vec![Decision::Archived(true)]);
    assert!(old.is_quiet() && archived.is_quiet());
}

#[test]
fn a_merged_one_stays_linked_and_is_never_read_again() {
    let mut world = World::on("cart");
    world.sweep();
    world.set(1, Merged);
    world.sweep();
    world.set(1, Open);
    world.sweep();
    world.subject.workplaces = on("main", false);
    assert!(world.is_quiet() && world.refresh().is_empty());
    assert_eq!((world.links(), world.shown().state()), (vec![(1, Branch)], Some(Merged)));
}

#[test]
fn an_open_one_is_read_on_every_sweep_and_written_only_when_it_changes() {
    let mut world = World::linked();
    let written = world.changes.len();
    assert_eq!([world.sweep(), world.sweep()], [[1], [1]]);
    assert_eq!(world.changes.len(), written);
    world.set(1, Draft);
    world.now += RECENT;
    world.sweep();
    assert_eq!((world.changes.len(), world.shown().state()), (written + 1, Some(Draft)));
}

#[test]
fn a_closed_or_missing_one_is_read_every_15_minutes_while_the_conversation_is_recent() {
    for forge in [vec![pull(1, "cart", Closed)], Vec::new()] {
        let mut world = World { forge, ..World::on("main") };
        world.link(1, Manual);
        assert_eq!((world.sweep(), world.wait), (vec![1], Some(15 * MINUTE)));
        assert!((0..14).all(|_| world.sweep().is_empty()));
        assert_eq!(world.sweep(), [1]);
        world.now += RECENT;
        assert!(world.is_quiet());
    }
}

#[test]
fn what_the_listing_lacks_is_read_on_its_own() {
    let mut world = World::on("cart");
    world.forge.extend([pull(2, "older", Open), pull(3, "upstream", Open)]);
    world.old = vec![2, 3];
    let upstream = repository("github.com/upstream/shop");
    world.decide(vec![Decision::Linked(Link::new(&upstream, Flavour::GitHub, 3, Manual, 0))]);
    world.subject.repositories.push(upstream);
    (1..3).for_each(|number| world.link(number, Manual));
    assert_eq!(world.sweep(), [0, 2, 3]);
    assert!(world.subject.decisions.pulls.iter().all(|link| link.pull.state() == Some(Open)));
}

#[test]
fn checks_that_a_listing_leaves_out_are_read_on_their_own() {
    let mut world = World::on("cart");
    world.forge[0].is_partial = true;
    world.forge[0].status.checks = Some(PullChecks::Failing);
    assert_eq!([world.sweep(), world.sweep()], [vec![0], vec![0, 1]]);
    assert_eq!(world.shown().status.as_ref().unwrap().checks, Some(PullChecks::Failing));
}

#[test]
fn a_link_outside_the_projects_repositories_is_never_asked_about() {
    let mut world = World::on("main");
    let foreign = Link::new(&repository("evil.example/a/b"), Flavour::GitHub, 1, Manual, 0);
    world.decide(vec![Decision::Linked(foreign)]);
    assert!(world.is_quiet() && world.refresh().is_empty());
}

#[test]
fn after_three_failures_in_a_row_a_repository_rests_and_the_state_is_unknown() {
    let mut world = World::linked();
    for trouble in [true, true, false, true, true] {
        world.trouble = trouble.then_some(Answer::Failed);
        assert_eq!((world.sweep(), world.shown().stale), (vec![1], false));
    }
    assert_eq!((world.sweep(), world.wait), (vec![1], Some(15 * MINUTE)));
    assert!(world.shown().stale);
    world.trouble = None;
    assert!((0..14).all(|_| world.sweep().is_empty()));
    assert_eq!((world.sweep(), world.shown().stale), (vec![1], false));
}

#[test]
fn an_answer_to_a_refresh_ends_the_rest() {
    let mut world = World { trouble: Some(Answer::Failed), ..World::linked() };
    (0..3).for_each(|_| _ = world.sweep());
    let mut resting = std::mem::take(&mut world.memory);
    world.sweep();
    assert!(!resting.heed(&world.memory));
    world.trouble = None;
    world.sweep();
    assert!(resting.heed(&world.memory));
    world.memory = resting;
    assert_eq!((world.sweep(), world.shown().stale), (vec![1], false));
}

#[test]
fn the_badge_prefers_an_open_one_to_a_later_one_that_is_unknown() {
    let mut world = World::linked();
    world.sweep();
    world.link(77, Manual);
    assert_eq!(world.shown().number, 1);
}

#[test]
fn without_a_sign_in_links_work_and_there_is_no_timer() {
    let mut world = World { trouble: Some(Answer::SignedOut), ..World::on("cart") };
    world.link(1, Manual);
    assert_eq!((world.sweep(), world.wait), (vec![0], None));
    assert_eq!((world.links(), world.shown().state()), (vec![(1, Manual)], None));
}

#[test]
fn the_owner_asks_and_the_others_get_the_result() {
    let mut owner = World::on("cart");
    owner.sweep();
    let mut peer = owner.peer();
    peer.subject.workplaces = on("cart", false);
    assert!(peer.is_quiet());
    assert_eq!(peer.shown().state(), Some(Open));
}

#[test]
fn nothing_from_a_peer_makes_a_machine_ask() {
    let mut owner = World { archives: true, ..World::on("main") };
    owner.subject.workplaces.push(Workplace::Unreadable(shop()));
    let mut peer = owner.peer();
    peer.link(1, Manual);
    peer.decide(vec![Decision::Issue(Some("SHOP-7".into()))]);
    owner.receive(&peer);
    assert!(owner.is_quiet() && owner.round(true).is_empty());

    let reading =
        Reading { status: pull(1, "cart", Open).status, stale: false, reader: "1".into() };
    peer.decide(vec![Decision::Read(peer.subject.decisions.pulls[0].name(), reading)]);
    owner.receive(&peer);
    assert!(owner.is_quiet(), "being named as the reader is replicated too");
}

#[test]
fn the_machine_that_made_a_link_follows_it_until_the_owner_refreshes_or_detects_it() {
    for is_detected in [false, true] {
        let mut owner = World::on("main");
        let mut peer = owner.peer();
        peer.link(1, Manual);
        assert_eq!([peer.sweep(), peer.sweep()], [[1], [1]]);
        owner.receive(&peer);
        assert!(owner.is_quiet() && owner.shown().state() == Some(Open));
        if is_detected {
            owner.subject.workplaces = on("cart", false);
            owner.sweep();
            owner.subject.workplaces = on("main", false);
        } else {
            owner.refresh();
        }
        peer.receive(&owner);
        assert!(peer.is_quiet() && owner.sweep() == [1]);
    }
}

#[test]
fn an_owner_that_is_signed_out_leaves_a_link_to_the_machine_that_reads_it() {
    let mut owner = World { trouble: Some(Answer::SignedOut), ..World::on("main") };
    owner.link(1, Manual);
    let mut peer = owner.peer();
    peer.refresh();
    owner.receive(&peer);
    owner.sweep();
    peer.receive(&owner);
    assert!(!owner.shown().stale && peer.sweep() == [1]);
}

#[test]
fn of_states_read_apart_a_merge_holds() {
    let mut owner = World::linked();
    let mut peer = owner.peer();
    owner.set(1, Merged);
    peer.set(1, Draft);
    owner.sweep();
    peer.refresh();
    peer.receive(&owner);
    assert_eq!(peer.shown().state(), Some(Merged));
}

#[test]
fn a_link_by_hand_wins_over_one_by_branch() {
    let mut world = World::on("cart");
    world.forge.push(pull(2, "other", Closed));
    world.link(2, Manual);
    let mut peer = world.peer();
    world.sweep();
    assert_eq!(world.links(), [(2, Manual), (1, Branch)]);
    peer.link(1, Agent);
    world.receive(&peer);
    world.sweep();
    world.link(1, Created);
    assert_eq!(world.links(), [(1, Agent), (2, Manual)]);
}

#[test]
fn an_unlink_holds_against_detection_and_creation_until_the_user_links_again() {
    let mut world = World::on("cart");
    world.sweep();
    world.unlink(1);
    world.sweep();
    world.link(1, Created);
    assert!(world.links().is_empty() && world.shown().unlinked);
    world.link(1, Manual);
    assert_eq!(world.links(), [(1, Manual)]);
}

#[test]
fn an_unlink_holds_against_what_another_machine_found_meanwhile() {
    for machine in [1, 3] {
        let mut owner = World { machine, ..World::on("cart") };
        let mut peer = owner.peer();
        peer.link(1, Manual);
        peer.unlink(1);
        owner.sweep();
        owner.link(1, Created);
        owner.receive(&peer);
        owner.sweep();
        peer.receive(&owner);
        assert!(owner.links().is_empty() && peer.links().is_empty());
    }
}

#[test]
fn a_merge_archives_only_if_that_is_turned_on_and_only_once() {
    assert!(!World::linked().merge_archives(1));
    let mut world = World { archives: true, ..World::linked() };
    assert!(world.merge_archives(1));
    world.decide(vec![Decision::Archived(false)]);
    world.forge.push(pull(2, "more", Open));
    world.link(2, Manual);
    world.sweep();
    assert!(!world.merge_archives(2));
}

#[test]
fn a_merge_never_archives_a_live_or_locked_conversation() {
    let [mut live, mut locked] = [(); 2].map(|()| World { archives: true, ..World::linked() });
    live.subject.is_live = true;
    locked.decide(vec![Decision::Locked(true)]);
    assert!(!live.merge_archives(1) && !locked.merge_archives(1));
    live.subject.is_live = false;
    assert!(!live.merge_archives(1));
}

#[test]
fn a_merge_archives_once_nothing_else_is_open() {
    let mut world = World { archives: true, ..World::linked() };
    world.forge.extend([pull(2, "more", Open), pull(3, "last", Open)]);
    (2..4).for_each(|number| world.link(number, Manual));
    world.sweep();
    world.unlink(3);
    assert!(!world.merge_archives(1) && !world.merge_archives(3));
    assert!(world.merge_archives(2));
}

#[test]
fn linking_a_merged_one_or_closing_one_archives_nothing() {
    let mut world = World { archives: true, ..World::on("cart") };
    world.forge.extend([pull(2, "more", Merged), pull(3, "last", Open)]);
    (2..4).for_each(|number| world.link(number, Manual));
    assert!(!world.merge_archives(1));
    world.set(3, Closed);
    world.sweep();
    assert!(world.links().len() == 3 && !world.subject.decisions.archived);
}
