//! What every agent must do under supervision, judged by the model's requests and by the disk.
//!
//! Agents are slow to start, so each test takes one through many steps, which are in files by topic.

pub mod attachments;
mod cards;
mod context;
mod errors;
mod modes;
mod outside;
mod queue;
pub mod rig;
mod states;
mod streaming;
mod table;
mod terminal;
mod tuning;

use pan_tests::{Harness, for_each_harness};

use self::rig::Rig;

for_each_harness!(turns, cards_and_modes, settings, context_and_travel, troubles, terminals);

fn turns(harness: Harness) {
    let (laptop, desktop) = Rig::pair(harness);
    let talk = states::a_first_message_starts_the_agent(&laptop);
    streaming::text_shows_here_and_on_another_machine(&laptop, &desktop, &talk);
    streaming::reasoning_shows_apart_from_the_reply(&laptop, &talk);
    streaming::a_call_shows_while_it_runs_and_then_its_output(&laptop, &talk);
    streaming::an_edit_shows_as_a_diff(&laptop, &talk);
    streaming::usage_adds_up(&laptop, &talk);
    queue::queued_messages_can_be_edited_and_taken_back(&laptop, &talk);
    queue::a_steer_joins_the_turn(&laptop, &talk);
    queue::a_stop_ends_the_tool_and_holds_the_queue(&laptop, &talk);
    queue::a_shell_command_is_told_unless_it_is_private(&laptop, &talk);
    streaming::compaction_shows_and_shortens_the_history(&laptop, &talk);
    streaming::a_subagent_has_a_timeline_of_its_own(&laptop, &talk);
    states::close_ends_the_process_and_restart_resumes(&laptop, &talk);
}

fn cards_and_modes(harness: Harness) {
    let (laptop, desktop) = Rig::pair(harness);
    let talk = laptop.begin(&[]);
    cards::a_command_waits_for_approval_on_every_machine(&laptop, &desktop, &talk);
    modes::ask_reads_unasked_only_in_the_folder(&laptop, &talk);
    cards::an_edit_waits_for_approval(&laptop, &talk);
    cards::destructive_commands_are_marked_and_can_be_denied(&laptop, &talk);
    cards::an_approval_can_last_for_the_session(&laptop, &talk);
    cards::that_covers_no_other_destructive_command(&laptop, &talk);
    cards::a_question_takes_options_and_free_text(&laptop, &talk);
    modes::plan_changes_nothing(&laptop, &talk);
    modes::a_plan_is_revised_and_then_implemented(&laptop, &talk);
    modes::edits_lets_only_edits_through(&laptop, &talk);
    modes::full_never_asks_and_can_be_left(&laptop, &talk);
}

fn settings(harness: Harness) {
    let (laptop, account) = tuning::two_accounts(harness);
    let files = || (laptop.agent().settings(), account.agent(harness).settings());
    let before = files();
    table::the_instance_can_do_what_the_table_says(&laptop);
    tuning::models_come_with_efforts_vision_and_prices(&laptop);
    let talk = tuning::the_first_turn_has_the_chosen_values(&laptop);
    tuning::a_change_during_a_turn_applies_from_the_next(&laptop, &talk);
    tuning::thinking_can_be_turned_off(&laptop, &talk);
    tuning::an_instance_has_its_own_account_and_defaults(&laptop, &account);
    tuning::a_conversation_can_move_to_another_instance(&account, &talk);
    assert_eq!(files(), before);
}

fn context_and_travel(harness: Harness) {
    let (laptop, desktop) = Rig::pair(harness);
    [&laptop, &desktop].into_iter().for_each(context::furnish);
    let before = laptop.agent().settings();
    context::the_agent_gets_the_briefing_rules_memory_and_skills(&laptop);
    let talk = context::each_can_be_left_out(&laptop);
    attachments::an_image_and_a_file_reach_the_model(&laptop, &talk);
    let moved = context::all_but_the_mode_goes_on_to_another_machine(&desktop, &talk);
    attachments::they_travel_with_the_conversation(&desktop, &moved);
    context::a_fork_keeps_the_choices(&desktop, &moved);
    context::a_change_applies_from_the_next_turn(&desktop, &moved);
    assert_eq!(laptop.agent().settings(), before);
}

fn troubles(harness: Harness) {
    let laptop = Rig::new(harness);
    let talk = outside::a_session_from_outside_is_picked_up(&laptop);
    errors::the_models_refusals_are_named(&laptop, &talk);
    errors::a_missing_or_old_agent_is_named(&laptop);
    outside::hooks_can_be_taken_out_again(&laptop);
    outside::hooks_give_exact_states(&laptop);
}

fn terminals(harness: Harness) {
    let laptop = Rig::new(harness);
    let talk = laptop.begin(&[]);
    talk.turn("before the terminal");
    terminal::only_a_shared_terminal_opens_during_a_turn(&laptop, &talk);
    let screen = terminal::what_is_typed_there_lands_in_the_one_transcript(&laptop, &talk);
    let screen = terminal::it_outlives_its_window_and_redraws(&laptop, &talk, screen);
    terminal::a_setting_changed_there_is_known_as_the_terminals(&laptop, &talk, &screen);
    terminal::closing_it_hands_the_conversation_back(&laptop, &talk, screen);
    terminal::a_native_new_moves_only_the_terminal(&laptop, &talk);
    terminal::it_stops_with_its_conversation(&laptop, &talk);
}
