//! The machine's decisions, with the test playing the agent.

use pan_agents::drive::{Effect, Ending, Likeness, Order, Report};
use pan_model::api::*;
use pan_model::{Content, Harness, Kind};

use super::Kept;
use super::machine::{Action, Machine, Origin, Wait};

fn machine_with(kept: Kept, steer: bool) -> Machine {
    let abilities = Abilities {
        steer,
        thinking: false,
        skip_memory: true,
        skills: true,
        cost: true,
        context_window: true,
        subagents: true,
        shared_terminal: false,
    };
    Machine::new(Origin {
        harness: Harness::Pi,
        abilities,
        setup: Setup::default(),
        is_new: false,
        usage: None,
        kept,
        run: None,
    })
}

fn tuning(model: &str, effort: &str) -> Tuning {
    Tuning {
        model: Some(model.into()),
        effort: Some(effort.into()),
        thinking: None,
        mode: Some(Mode::Ask),
    }
}

/// A machine in the middle of a turn that began with "first".
pub fn running(steer: bool) -> Machine {
    let mut machine = machine_with(Kept::default(), steer);
    say(&mut machine, "first", false);
    assert_eq!(actions(&mut machine), [Action::Start]);
    assert_eq!(machine.now().activity, Some(Activity::Starting));
    machine.report(Report::Tuned(tuning("small", "low")));
    assert_eq!(delivered(&mut machine), ["first"]);
    machine.report(Report::TurnStarted);
    machine.landed(vec![Content::new(Kind::User, "first")]);
    machine
}

pub fn say(machine: &mut Machine, text: &str, steer: bool) -> Sent {
    machine.send(Message { text: text.into(), ..Message::default() }, steer).unwrap()
}

pub fn actions(machine: &mut Machine) -> Vec<Action> {
    std::iter::from_fn(|| machine.next()).collect()
}

pub fn delivered(machine: &mut Machine) -> Vec<String> {
    let text = |action| match action {
        Action::Deliver { queued, .. } => Some(queued.message.text),
        _ => None,
    };
    actions(machine).into_iter().filter_map(text).collect()
}

pub fn held(machine: &Machine) -> Vec<String> {
    machine
        .shown()
        .queue
        .into_iter()
        .filter(|queued| queued.held)
        .map(|queued| queued.message.text)
        .collect()
}

fn ask(machine: &mut Machine, key: &str, ask: Ask) {
    let (effect, like) = (Effect::Other, Likeness::default());
    machine.report(Report::Card { key: key.into(), ask, waits: true, effect, like });
}

/// Has the agent ask to run a script that is of one kind with all others, and says whether a card shows.
fn asks_to_run(machine: &mut Machine, script: &str) -> bool {
    let like = Likeness { call: Some(script.into()), kinds: vec!["git push *".into()] };
    let (key, effect) = (script.into(), Effect::Script(script.into()));
    machine.report(Report::Card { key, ask: approval(), waits: true, effect, like });
    allowed(machine) != [script]
}

fn allowed(machine: &mut Machine) -> Vec<String> {
    let card = |action| match action {
        Action::Order(Order::Answer { card, answer: Answer::Allow }) => Some(card),
        _ => None,
    };
    actions(machine).into_iter().filter_map(card).collect()
}

fn approval() -> Ask {
    Ask::Approval { tool: Content::new(Kind::Tool, "make").into(), reason: None, destructive: None }
}

pub fn restarted(mut machine: Machine) -> Machine {
    actions(&mut machine);
    let run = machine.shown().run;
    let mut machine = machine_with(
        serde_json::from_str(&serde_json::to_string(&machine.kept).unwrap()).unwrap(),
        true,
    );
    machine.controller = crate::unattended::Controller::new(run);
    machine.recover();
    machine
}

#[test]
fn an_agent_that_cannot_be_steered_says_so_and_queues() {
    let mut machine = running(false);
    let sent = say(&mut machine, "turn left", true);
    assert_eq!(
        (sent.delivery, &*sent.notes[0]),
        (Delivery::Queued, "Pi cannot be steered, so the message is queued.")
    );
    assert!(delivered(&mut machine).is_empty());
    machine.report(Report::TurnEnded(Ending::Done));
    assert_eq!(machine.now().state, State::Running);
    assert_eq!(delivered(&mut machine), ["turn left"]);
}

#[test]
fn a_stop_holds_the_queue_and_an_unread_steer_but_not_what_is_sent_after_it() {
    let mut machine = running(true);
    say(&mut machine, "queued", false);
    say(&mut machine, "steer", true);
    assert_eq!(delivered(&mut machine), ["steer"]);
    machine.stop().unwrap();
    say(&mut machine, "instead", false);
    machine.report(Report::TurnEnded(Ending::Interrupted));
    assert_eq!(delivered(&mut machine), ["instead"]);
    assert_eq!(held(&machine), ["steer", "queued"]);
}

#[test]
fn a6_a_restart_closes_approvals_keeps_questions_and_sends_nothing() {
    let mut machine = running(true);
    say(&mut machine, "queued", false);
    ask(&mut machine, "a", approval());
    let step = Step {
        header: "Colour".into(),
        question: "Which?".into(),
        options: Vec::new(),
        multiple: false,
    };
    ask(&mut machine, "q", Ask::Question { steps: vec![step] });
    assert_eq!(machine.now().state, State::Blocked);

    let mut machine = restarted(machine);
    assert!(matches!(actions(&mut machine)[..], [Action::Notice(_)]));
    assert_eq!((machine.now().state, held(&machine)), (State::Input, vec!["queued".to_owned()]));
    machine.answer(None, Answer::Text { steps: vec![vec!["Blue".into()]] }).unwrap();
    assert_eq!(actions(&mut machine), [Action::Start]);
    machine.report(Report::Tuned(tuning("small", "low")));
    assert_eq!(delivered(&mut machine), ["> Which?\n\nBlue"]);
}

#[test]
fn a_message_that_never_reached_the_transcript_is_held_after_a_crash_or_a_restart() {
    let sent = || {
        let mut machine = running(true);
        machine.report(Report::TurnEnded(Ending::Done));
        say(&mut machine, "second", false);
        assert_eq!(delivered(&mut machine), ["second"]);
        machine
    };
    let mut crashed = sent();
    crashed.ended(Some(Trouble::new(Cause::Crashed, "gone")));
    for mut machine in [crashed, restarted(sent())] {
        assert!(!actions(&mut machine).contains(&Action::Start));
        assert_eq!(
            (machine.now().state, held(&machine)),
            (State::Error, vec!["second".to_owned()])
        );
    }
}

#[test]
fn a5_a_card_is_answered_once() {
    let mut machine = running(true);
    ask(&mut machine, "a", approval());
    let id = Some(machine.shown().cards[0].id);
    machine.answer(id, Answer::Allow).unwrap();
    ask(&mut machine, "b", approval());
    assert!(machine.answer(id, Answer::Allow).is_err());
    assert_eq!(machine.now().state, State::Blocked);
}

#[test]
fn a_value_set_during_a_turn_is_applying_until_the_agent_confirms_it_before_the_next() {
    let mut machine = running(true);
    let effort = |machine: &Machine| {
        machine.shown().setup.effort.map(|it| (it.value, it.source, it.applying)).unwrap()
    };
    let set = |machine: &mut Machine, effort: &str| {
        machine.set(
            None,
            Tuning { effort: Some(effort.into()), ..Tuning::default() },
            ContextChange::default(),
        );
    };
    assert_eq!(effort(&machine), ("low".into(), Source::Default, false));
    set(&mut machine, "high");
    say(&mut machine, "next", false);
    assert_eq!(
        (actions(&mut machine), effort(&machine)),
        (vec![], ("high".into(), Source::Set, true))
    );
    machine.report(Report::TurnEnded(Ending::Done));
    assert!(matches!(actions(&mut machine)[..], [Action::Order(Order::Tune(_))]));

    // A change made while the agent was answering is not lost to that answer.
    set(&mut machine, "max");
    machine.report(Report::Tuned(tuning("small", "high")));
    assert!(matches!(actions(&mut machine)[..], [Action::Order(Order::Tune(_))]));
    machine.report(Report::Refused("No such effort.".into()));
    assert_eq!((actions(&mut machine), held(&machine)), (vec![], vec!["next".to_owned()]));
    assert_eq!((effort(&machine).0, effort(&machine).2), ("high".into(), false));
}

#[test]
fn a_refusal_takes_back_neither_a_narrower_mode_nor_a_later_choice() {
    let tunes = |machine: &mut Machine, change, meanwhile| {
        machine.set(None, change, ContextChange::default());
        actions(machine);
        machine.set(None, meanwhile, ContextChange::default());
        machine.report(Report::Refused("No.".into()));
        actions(machine)
    };
    let mut machine = running(true);
    machine.report(Report::TurnEnded(Ending::Done));
    let mode = |mode| Tuning { mode: Some(mode), ..Tuning::default() };
    let with_bad_model = |mode| Tuning { mode: Some(mode), ..tuning("bad", "low") };
    assert_eq!(tunes(&mut machine, with_bad_model(Mode::Full), Tuning::default()), []);
    assert_eq!(
        tunes(&mut machine, with_bad_model(Mode::Plan), Tuning::default()),
        [Action::Order(Order::Tune(mode(Mode::Plan)))]
    );
    let high = Tuning { effort: Some("high".into()), ..Tuning::default() };
    assert_eq!(
        tunes(&mut machine, Tuning::default(), high.clone()),
        [Action::Order(Order::Tune(high))]
    );
}

#[test]
fn a_steer_that_crosses_the_end_of_its_turn_is_neither_lost_nor_taken_for_anothers() {
    let crossed = || {
        let mut machine = running(true);
        say(&mut machine, "late", true);
        machine.report(Report::TurnEnded(Ending::Done));
        actions(&mut machine);
        machine
    };
    let mut machine = crossed();
    machine.report(Report::TurnStarted);
    machine.report(Report::TurnEnded(Ending::Interrupted));
    assert_eq!(held(&machine), ["late"]);

    let mut machine = crossed();
    machine.landed(vec![Content::new(Kind::User, "late")]);
    assert_eq!(actions(&mut machine), []);
}

#[test]
fn an_answer_that_goes_as_a_message_fits_into_a_full_queue() {
    let mut machine = running(true);
    while machine.kept.queue.check_room().is_ok() {
        say(&mut machine, "more", false);
    }
    ask(&mut machine, "p", Ask::Plan { text: "Paint it.".into() });
    let mut machine = restarted(machine);
    machine.answer(None, Answer::Allow).unwrap();
    assert!(machine.shown().queue[0].message.text.ends_with("Paint it."));
}

#[test]
fn a3_a_queued_compaction_is_checked_like_any_message() {
    let mut machine = running(true);
    say(&mut machine, "/compact", false);
    machine.report(Report::TurnEnded(Ending::Done));
    assert_eq!(delivered(&mut machine), ["/compact"]);
    assert_eq!(machine.shown().drafts, []);
}

#[test]
fn a_card_that_crosses_a_stop_is_denied() {
    let mut machine = running(true);
    machine.stop().unwrap();
    actions(&mut machine);
    ask(&mut machine, "a", approval());
    let denial = Order::Answer { card: "a".into(), answer: Answer::Deny };
    assert_eq!(
        (actions(&mut machine), machine.shown().cards),
        (vec![Action::Order(denial)], vec![])
    );
}

#[test]
fn an_agent_that_crashes_before_its_terminal_joins_is_not_started_again_and_again() {
    let mut machine = machine_with(Kept::default(), true);
    machine.abilities.shared_terminal = true;
    machine.want_terminal().unwrap();
    assert_eq!(actions(&mut machine), [Action::Start]);
    machine.report(Report::Tuned(tuning("small", "low")));
    machine.ended(Some(Trouble::new(Cause::Crashed, "gone")));
    assert!(matches!(actions(&mut machine)[..], [Action::RefuseTerminal(_), Action::Alert(..)]));
}

#[test]
fn a_draft_goes_whether_its_item_lands_before_or_after_its_last_text() {
    for is_early in [false, true] {
        let mut machine = running(true);
        let item = || vec![Content::new(Kind::Assistant, "all done")];
        machine.report(Report::Draft {
            key: "k".into(),
            content: Content::new(Kind::Assistant, "all"),
        });
        machine.landed(if is_early { item() } else { Vec::new() });
        assert_eq!(machine.shown().drafts.len(), 1);
        machine.report(Report::Text { key: "k".into(), text: " done".into() });
        machine.landed(if is_early { Vec::new() } else { item() });
        machine.report(Report::Draft { key: "k".into(), content: item().remove(0) });
        assert_eq!(machine.shown().drafts, []);
    }
}

#[test]
fn a3_the_terminal_and_the_driven_agent_never_have_the_session_together() {
    let mut machine = running(true);
    assert!(machine.want_terminal().is_err());
    machine.report(Report::TurnEnded(Ending::Done));
    actions(&mut machine);
    machine.want_terminal().unwrap();
    assert_eq!(actions(&mut machine), [Action::Finish]);
    machine.ended(None);
    assert_eq!(actions(&mut machine), [Action::OpenTerminal(None)]);

    machine.terminal_state(Some(State::Running));
    assert_eq!(say(&mut machine, "from the page", false).delivery, Delivery::Queued);
    assert_eq!(actions(&mut machine), []);
    machine.terminal_state(Some(State::Idle));
    assert_eq!(actions(&mut machine), [Action::CloseTerminal]);
    machine.terminal_ended(None);
    assert_eq!(actions(&mut machine), [Action::ReadTuning, Action::Start]);
}

#[test]
fn a3_an_idle_agent_that_has_missed_a_prompt_is_ended() {
    let mut machine = running(true);
    machine.report(Report::TurnEnded(Ending::Done));
    actions(&mut machine);
    machine.landed(vec![Content::new(Kind::User, "typed elsewhere")]);
    assert_eq!(actions(&mut machine), [Action::Finish]);
}

#[test]
fn an_agent_that_will_not_stop_is_ended() {
    let mut machine = running(true);
    machine.stop().unwrap();
    assert_eq!(
        (actions(&mut machine), machine.wait()),
        (vec![Action::Order(Order::Interrupt)], Some(Wait::Stop))
    );
    machine.timed_out(Wait::Stop);
    assert!(actions(&mut machine).contains(&Action::Kill));
    machine.ended(Some(Trouble::new(Cause::Crashed, "killed")));
    assert_eq!(machine.now().state, State::Stopped);
}

#[test]
fn a_message_waits_for_the_groundwork_and_outlasts_its_failure_a_stop_and_a_restart() {
    let mut machine = machine_with(Kept::default(), true);
    machine.expect_groundwork();
    say(&mut machine, "first", false);
    assert_eq!(actions(&mut machine), [Action::Prepare(None)]);
    assert_eq!(machine.now().activity, Some(Activity::Preparing));
    assert!(machine.want_terminal().is_err());

    let mut restarted = machine_with(machine.kept.clone(), true);
    restarted.recover();
    assert_eq!(held(&restarted), ["first"]);
    assert_eq!(restarted.now().trouble.unwrap().cause, Cause::Interrupted);

    machine.stop().unwrap();
    assert_eq!(
        (actions(&mut machine), machine.now().state),
        (vec![Action::Abandon], State::Stopped)
    );
    machine.release(None).unwrap();
    assert_eq!(actions(&mut machine), [Action::Prepare(None)]);
    machine.prepared(Err(Trouble::new(Cause::Other, "No.")));
    assert_eq!(actions(&mut machine), [Action::Alert(State::Error, "No.".into())]);
    assert_eq!(held(&machine), ["first"]);

    machine.release(None).unwrap();
    actions(&mut machine);
    let [question, subject, reason, allow, deny] = ["Run?", "make", "", "", ""].map(String::from);
    let on = Consent { question, subject, reason, allow, deny };
    machine.prepared(Ok(Some(on.clone())));
    say(&mut machine, "second", false);
    assert_eq!(actions(&mut machine), [Action::Alert(State::Blocked, "Run?".into())]);
    assert_eq!((machine.now().state, machine.now().activity), (State::Blocked, None));
    machine.answer(None, Answer::Deny).unwrap();
    assert_eq!(actions(&mut machine), [Action::Prepare(Some(Verdict { on, allowed: false }))]);
    machine.prepared(Ok(None));
    assert_eq!(actions(&mut machine), [Action::Start]);
}

#[test]
fn a_grant_covers_its_like_but_of_destructive_commands_only_itself() {
    let mut machine = running(true);
    for script in ["git push", "git push -f", "git push origin"] {
        assert!(asks_to_run(&mut machine, script));
    }
    machine.answer(None, Answer::AllowSession).unwrap();
    assert_eq!(allowed(&mut machine), ["git push", "git push origin"]);
    assert!(!asks_to_run(&mut machine, "git push upstream"));
    machine.answer(None, Answer::AllowSession).unwrap();
    assert_eq!(allowed(&mut machine), ["git push -f"]);
    assert!(!asks_to_run(&mut machine, "git push -f"));
    assert!(asks_to_run(&mut machine, "git push -f upstream"));
}

#[test]
fn no_grant_outlives_a_move_to_plan() {
    let plan = || Tuning { mode: Some(Mode::Plan), ..tuning("small", "low") };
    let mut machine = running(true);
    asks_to_run(&mut machine, "git push");
    machine.answer(None, Answer::AllowSession).unwrap();
    actions(&mut machine);
    machine.report(Report::Tuned(plan()));
    assert!(asks_to_run(&mut machine, "git push"));

    let mut machine = running(true);
    machine.terminal = super::machine::Terminal::Open;
    asks_to_run(&mut machine, "git push");
    machine.report(Report::Withdrawn("git push".into()));
    machine.report(Report::TurnEnded(Ending::Done));
    machine.set(None, plan(), ContextChange::default());
    say(&mut machine, "think", false);
    assert_eq!(actions(&mut machine).pop(), Some(Action::Finish));
}

#[test]
fn what_was_told_with_an_unread_message_is_told_again_and_with_a_read_one_is_not() {
    let told = || {
        let mut machine = running(true);
        machine.tell("$ make".into());
        say(&mut machine, "see that", true);
        actions(&mut machine);
        assert!(machine.kept.told.is_empty());
        machine
    };
    let (mut unread, mut crashed, mut read) = (told(), told(), told());
    unread.report(Report::TurnEnded(Ending::Interrupted));
    crashed.ended(None);
    for machine in [unread, crashed, restarted(told())] {
        assert_eq!(machine.kept.told, ["$ make"]);
    }
    read.landed(vec![Content::new(Kind::User, "see that")]);
    assert!(restarted(read).kept.told.is_empty());
}
