//! The run modes' decisions, with the test playing the agent.

use pan_agents::drive::{Ending, Report};
use pan_model::api::*;
use pan_model::{Content, Kind};

use super::machine::{Action, Machine, Wait};
use super::tests::{actions, delivered, held, restarted, running, say};

/// A machine whose run has been started during a turn, which has then ended.
fn started(mode: RunMode, prompt: &str, limit: u32) -> Machine {
    let mut machine = running(true);
    machine
        .change_run(RunChange::Start { mode, prompt: prompt.into(), limit: Some(limit) })
        .unwrap();
    assert!(delivered(&mut machine).is_empty(), "the last turn has not ended");
    machine.report(Report::TurnEnded(Ending::Done));
    machine
}

/// Plays the turn that is due, and gives its prompt.
fn turn(machine: &mut Machine, kind: Kind, reply: &str) -> String {
    assert_eq!(machine.now().state, State::Running);
    let [Action::Deliver { queued, .. }] = &actions(machine)[..] else {
        panic!("no turn alone is due")
    };
    machine.report(Report::TurnStarted);
    machine.landed(vec![Content::new(kind, reply)]);
    machine.report(Report::TurnEnded(Ending::Done));
    queued.message.text.clone()
}

#[track_caller]
fn rests(machine: &mut Machine, status: RunStatus, why: &str) {
    assert!(delivered(machine).is_empty());
    let run = machine.shown().run.unwrap();
    assert!(run.status == status && run.note.as_ref().unwrap().contains(why), "{run:?}");
}

#[test]
fn a_follow_up_goes_first_and_is_no_turn_of_a_loop() {
    let mut machine = started(RunMode::Loop, "again", 2);
    assert_eq!(turn(&mut machine, Kind::Assistant, "one"), "again");
    say(&mut machine, "by the way", false);
    assert_eq!(turn(&mut machine, Kind::Assistant, "two"), "by the way");
    assert_eq!(turn(&mut machine, Kind::Assistant, "three"), "again");
    rests(&mut machine, RunStatus::Done, "last turn");
    machine.change_run(RunChange::Complete).unwrap();
    machine.change_run(RunChange::Pause).unwrap();
    rests(&mut machine, RunStatus::Done, "last turn");
}

#[test]
fn every_mode_pauses_after_three_turns_that_bring_nothing_new() {
    for mode in [RunMode::Loop, RunMode::Mission, RunMode::Nudge] {
        let is_nudge = mode == RunMode::Nudge;
        let mut machine = started(mode, if is_nudge { "" } else { "work" }, 20);
        let review = |machine: &mut Machine| {
            is_nudge.then(|| turn(machine, Kind::Assistant, "CONTINUE: try"))
        };
        for call in ["make", "make", "make test", "make", "make", "make"] {
            review(&mut machine);
            turn(&mut machine, Kind::Tool, call);
        }
        review(&mut machine);
        rests(&mut machine, RunStatus::Paused, "no progress");
    }
}

#[test]
fn a_mission_pauses_at_its_limit_or_when_blocked_and_ends_with_its_list() {
    let mut machine = started(RunMode::Mission, "ship", 1);
    turn(&mut machine, Kind::Assistant, "Mission tasks:\n- [ ] build");
    rests(&mut machine, RunStatus::Paused, "turn limit of 1");
    machine.change_run(RunChange::Resume).unwrap();
    assert_ne!(turn(&mut machine, Kind::Assistant, "BLOCKED: no password"), "ship");
    rests(&mut machine, RunStatus::Paused, "no password");
    say(&mut machine, "it is in the drawer", false);
    turn(&mut machine, Kind::Assistant, "Mission tasks:\n- [x] build");
    rests(&mut machine, RunStatus::Done, "Every task");
    assert!(machine.change_run(RunChange::Resume).is_err());
}

#[test]
fn a_review_is_hidden_takes_no_steer_and_must_decide() {
    let mut machine = started(RunMode::Nudge, "", 5);
    delivered(&mut machine);
    machine.report(Report::Draft {
        key: "a".into(),
        content: Content::new(Kind::Assistant, "CONTINUE: old"),
    });
    assert_eq!(machine.shown().drafts, []);
    assert_eq!(say(&mut machine, "new", true).delivery, Delivery::Queued);
    machine.report(Report::TurnEnded(Ending::Done));
    assert_eq!(turn(&mut machine, Kind::Assistant, "fine"), "new");
    assert!(turn(&mut machine, Kind::Assistant, "DONE: all there").starts_with("Review"));
    rests(&mut machine, RunStatus::Waiting, "all there");
    say(&mut machine, "more", false);
    turn(&mut machine, Kind::Assistant, "fine");
    turn(&mut machine, Kind::Assistant, "Who can say?");
    rests(&mut machine, RunStatus::Paused, "no decision");
}

#[test]
fn a_turn_that_is_cut_short_pauses_the_run_and_is_not_held_to_be_sent_again() {
    type Cut = fn(&mut Machine);
    let cuts: [(&str, Cut); 4] = [
        ("You stopped", |machine| {
            machine.stop().unwrap();
            machine.report(Report::TurnEnded(Ending::Interrupted));
        }),
        ("Too fast", |machine| {
            let trouble = Trouble::new(Cause::RateLimited, "Too fast.");
            machine.report(Report::TurnEnded(Ending::Failed(trouble)));
        }),
        ("did not answer", |machine| {
            machine.timed_out(Wait::Turn);
            machine.ended(None);
        }),
        ("pan stopped", |machine| *machine = restarted(std::mem::replace(machine, running(true)))),
    ];
    for (why, cut) in cuts {
        let mut machine = started(RunMode::Loop, "again", 5);
        assert_eq!(delivered(&mut machine), ["again"]);
        cut(&mut machine);
        rests(&mut machine, RunStatus::Paused, why);
        assert!(held(&machine).is_empty() && machine.now().state != State::Running);
    }
}

#[test]
fn a_new_run_replaces_the_old_and_takes_nothing_from_its_turn() {
    let mut machine = started(RunMode::Mission, "ship", 5);
    delivered(&mut machine);
    let start = RunChange::Start { mode: RunMode::Mission, prompt: "sail".into(), limit: None };
    machine.change_run(start).unwrap();
    machine.landed(vec![Content::new(Kind::Assistant, "Mission tasks:\n- [x] ship")]);
    machine.report(Report::TurnEnded(Ending::Done));
    assert_eq!(delivered(&mut machine), ["sail"]);
}

#[test]
fn an_agents_messages_are_marked_and_counted() {
    let mut machine = running(true);
    let message = Message::sent_by(Sender::Agent, "wake");
    machine.send(message.clone(), false).unwrap();
    assert_eq!(machine.kept.queue.take_back(None).unwrap()[0].text, "[Queued by agent] wake");
    machine.report(Report::TurnEnded(Ending::Done));
    for _ in 0..20 {
        assert!(!machine.is_overdrawn());
        actions(&mut machine);
        machine.send(message.clone(), false).unwrap();
        turn(&mut machine, Kind::Assistant, "later");
    }
    assert!(machine.is_overdrawn());
}
