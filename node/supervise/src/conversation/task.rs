//! The task that carries out one conversation's actions, and owns its process, terminal and timer.
//!
//! It does one thing at a time, so a slow disk or agent holds up only this conversation.

use std::sync::Arc;
use std::time::Duration;

use pan_agents::drive::{Command, Link, Order, Report, Runner};
use pan_model::api::{self, Cause, Consent, Failure, Setup, Trouble, Tuning, Usage};
use tokio::sync::{Notify, mpsc, oneshot, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use super::drafts::Growth;
use super::machine::{Action, Machine, Process, Wait, compaction};
use super::queue::Queue;
use super::{Edge, Host, Kept, Prepared};
use crate::Pty;

/// Changes the machine, and gives what to do once the actions that follow are done.
pub type Wish = Box<dyn FnOnce(&mut Task) -> Option<Then> + Send>;
type Then = Box<dyn FnOnce() + Send>;
type Stored = Result<(), Failure>;
type Settle = Box<dyn FnOnce(&mut Machine, Stored) -> Then + Send>;

/// A change that is made only if the queue can be stored with it.
pub struct Proposal {
    /// Makes the change to a copy of the queue.
    pub trial: Box<dyn FnOnce(&mut Queue) -> Stored + Send>,
    pub settle: Settle,
}

/// What the handle can wait for.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Progress {
    pub is_stopping: bool,
    pub is_tuning: bool,
    pub is_closing: bool,
}

pub struct Task {
    pub machine: Machine,
    /// Left by a wish, and settled before anything else happens.
    pub proposal: Option<Proposal>,
    host: Arc<dyn Host>,
    groundwork: Option<Groundwork>,
    run: Option<Run>,
    /// A turn has had its first checkpoint and not its last.
    owes_checkpoint: bool,
    terminal: Option<Pty>,
    /// What the transcript ended with when the terminal opened.
    handed_with: Tuning,
    /// Those who wait for the terminal to open.
    askers: Vec<oneshot::Sender<Result<api::Terminal, Failure>>>,
    limit: Option<(Wait, Instant)>,
    stored: Kept,
    recorded: Option<(Setup, Option<Usage>)>,
    recorded_run: Option<api::Run>,
    progress: watch::Sender<Progress>,
}

/// Dropping it gives the work up.
struct Groundwork {
    /// Closes when the work ends.
    progress: watch::Receiver<String>,
    outcome: JoinHandle<Result<Option<Consent>, Trouble>>,
}

struct Run {
    orders: Option<mpsc::UnboundedSender<Order>>,
    reports: mpsc::Receiver<Report>,
    driver: JoinHandle<Result<(), Trouble>>,
    runner: Runner,
}

impl Task {
    pub fn new(
        machine: Machine,
        host: Arc<dyn Host>,
        is_new: bool,
        progress: watch::Sender<Progress>,
    ) -> Self {
        let (stored, setup) = (machine.kept.clone(), machine.tuner.wanted().clone());
        let recorded = (!is_new).then_some((setup, machine.usage));
        Self {
            recorded_run: machine.controller.run().cloned(),
            machine,
            proposal: None,
            host,
            groundwork: None,
            run: None,
            owes_checkpoint: false,
            terminal: None,
            handed_with: Tuning::default(),
            askers: Vec::new(),
            limit: None,
            stored,
            recorded,
            progress,
        }
    }

    /// Serves the conversation until every handle has gone.
    pub async fn serve(mut self, mut wishes: mpsc::UnboundedReceiver<Wish>, grew: Arc<Notify>) {
        self.read(self.machine.kept.queue.has_sent() || self.machine.kept.in_turn).await;
        self.machine.recover();
        let mut then: Option<Then> = None;
        loop {
            self.act().await;
            then.take().into_iter().for_each(|then| then());
            loop {
                tokio::select! {
                    wish = wishes.recv() => {
                        let Some(wish) = wish else { return self.let_go().await };
                        then = wish(&mut self);
                        if let Some(proposal) = self.proposal.take() {
                            then = Some(self.settle(proposal).await);
                        }
                    }
                    report = async { self.run.as_mut()?.reports.recv().await }, if self.run.is_some() => match report {
                        Some(Report::Text { key, text }) => match self.machine.drafts.add_text(&key, &text) {
                            Growth::Landed => {}
                            Growth::Ignored => continue,
                            Growth::Grew(_) if self.machine.controller.is_in_review() => continue,
                            Growth::Grew(draft) => {
                                self.host.text(draft, &text);
                                continue;
                            }
                        },
                        Some(report) => self.report(report).await,
                        None => self.reap().await,
                    },
                    _ = async { self.groundwork.as_mut()?.progress.changed().await.ok() }, if self.groundwork.is_some() => self.follow_groundwork().await,
                    () = grew.notified() => self.read(false).await,
                    () = or_never(self.terminal.as_ref().map(Pty::ended)) => self.terminal_ended().await,
                    () = or_never(self.limit.map(|(_, at)| sleep_until(at))) => {
                        self.limit.take().into_iter().for_each(|(wait, _)| self.machine.timed_out(wait));
                    }
                }
                break;
            }
        }
    }

    /// Has `asker` given the terminal with the agent's own CLI, once it is open.
    pub fn want_terminal(&mut self, asker: oneshot::Sender<Result<api::Terminal, Failure>>) {
        match (self.machine.want_terminal(), &self.terminal) {
            (Ok(true), Some(terminal)) => _ = asker.send(Ok(terminal.describe())),
            (Ok(_), _) => self.askers.push(asker),
            (Err(failure), _) => _ = asker.send(Err(failure)),
        }
    }

    async fn settle(&mut self, Proposal { trial, settle }: Proposal) -> Then {
        let mut kept = self.machine.kept.clone();
        let unstored = |Trouble { message, .. }| {
            Failure::new(format!("The message was not accepted, as it cannot be stored. {message}"))
                .hint("Make room on the disk, and try again.")
        };
        let stored = match trial(&mut kept.queue) {
            Ok(()) => self.store(kept).await.map_err(unstored),
            refused => refused,
        };
        settle(&mut self.machine, stored)
    }

    async fn store(&mut self, kept: Kept) -> Result<(), Trouble> {
        self.stored = self.call(move |host| host.keep(&kept).map(|()| kept)).await?;
        Ok(())
    }

    async fn act(&mut self) {
        let mut alerts = Vec::new();
        loop {
            if self.machine.turn.is_none() && std::mem::take(&mut self.owes_checkpoint) {
                self.call(|host| host.checkpoint(Edge::After)).await;
            }
            let action = self.machine.next();
            if self.machine.kept != self.stored
                && let Err(trouble) = self.store(self.machine.kept.clone()).await
            {
                self.machine.note = Some(trouble.message);
            }
            let run = self.machine.controller.run().cloned().map(api::Run::at_rest);
            if run != self.recorded_run {
                self.recorded_run.clone_from(&run);
                self.call(|host| host.record_run(run)).await;
            }
            let Some(action) = action else { break };
            self.perform(action, &mut alerts).await;
        }
        let record = Some((self.machine.tuner.wanted().clone(), self.machine.usage));
        let is_due = self.machine.turn.is_none()
            || self.recorded.as_ref().map(|it| &it.0) != record.as_ref().map(|it| &it.0);
        let record = record.filter(|record| is_due && self.recorded.as_ref() != Some(record));
        self.recorded = record.clone().or(self.recorded.take());
        let (now, shown, wait) = (self.machine.now(), self.machine.shown(), self.machine.wait());
        let is_new_wait = wait != self.limit.map(|(wait, _)| wait);
        let limit = self.call(move |host| {
            record.into_iter().for_each(|(setup, usage)| host.record(&setup, usage));
            host.show(now, shown);
            alerts.into_iter().for_each(|(state, detail)| host.alert(state, &detail));
            wait.filter(|_| is_new_wait).map(|wait| (wait, Instant::now() + time_for(wait, host)))
        });
        let limit = limit.await;
        if is_new_wait {
            self.limit = limit;
        }
        self.progress.send_replace(Progress {
            is_stopping: self.machine.now().activity == Some(api::Activity::Stopping),
            is_tuning: self.machine.process == Process::Tuning,
            is_closing: self.machine.process == Process::Ending || self.machine.is_stale,
        });
    }

    async fn perform(&mut self, action: Action, alerts: &mut Vec<(api::State, String)>) {
        let setup = self.machine.tuner.wanted().clone();
        match action {
            Action::Prepare(verdict) => {
                self.recorded = None;
                let (told, progress) = watch::channel(String::new());
                let outcome =
                    tokio::spawn(self.call(move |host| host.groundwork(verdict.as_ref(), &told)));
                self.groundwork = Some(Groundwork { progress, outcome });
            }
            Action::Abandon => self.groundwork = None,
            Action::Start => {
                // A conversation that pan has tried to run belongs in the Inbox, which its setup tells.
                self.recorded = None;
                // Preparing may restore a large transcript.
                let (now, shown) = (self.machine.now(), self.machine.shown());
                let prepared = self.call(move |host| {
                    host.show(now, shown);
                    host.prepare(&setup)
                });
                match prepared.await {
                    Ok(prepared) => self.run = Some(Run::start(prepared)),
                    Err(trouble) => self.machine.ended(Some(trouble)),
                }
                self.read(false).await;
            }
            Action::Bind(id) => {
                if let Err(trouble) = self.call(move |host| host.opened(&id)).await {
                    self.machine.fail(trouble);
                    self.machine.kill();
                }
            }
            Action::Offered => {
                let offer = self.machine.offer.clone();
                self.call(move |host| host.offered(&setup, &offer)).await;
            }
            Action::Deliver { queued, steer, told } => {
                let (key, focus) = (queued.key, compaction(&queued.message.text).map(String::from));
                // A review is no turn on the timeline, so it has no changes of its own.
                if !steer && !self.machine.controller.is_in_review() {
                    self.owes_checkpoint = true;
                    self.call(|host| host.checkpoint(Edge::Before)).await;
                }
                match self.call(move |host| host.compose(&setup, &queued, &told)).await {
                    Ok(prompt) => match focus {
                        Some(focus) => {
                            // No transcript has it as it was typed.
                            self.machine.kept.queue.all_landed();
                            self.order(Order::Compact(focus));
                        }
                        None if steer => self.order(Order::Steer(prompt)),
                        None => self.order(Order::Prompt(prompt)),
                    },
                    Err(trouble) => self.machine.undelivered(key, steer, trouble),
                }
            }
            Action::Order(order) => self.order(order),
            Action::Finish => self.run.iter_mut().for_each(|run| run.orders = None),
            Action::Kill => self.run.iter().for_each(|run| run.driver.abort()),
            Action::OpenTerminal(command) => {
                match self.call(move |host| open_terminal(host, &setup, command)).await {
                    Ok((terminal, tuning)) => {
                        self.handed_with = tuning;
                        let opened = self.terminal.insert(terminal).describe();
                        self.answer_askers(&Ok(opened));
                    }
                    Err(trouble) => self.machine.terminal_ended(Some(trouble)),
                }
            }
            Action::RefuseTerminal(trouble) => self.answer_askers(&Err(trouble.into())),
            Action::CloseTerminal => {
                if let Some(terminal) = self.terminal.clone() {
                    terminal.close().await;
                }
                self.terminal_ended().await;
            }
            Action::ReadTuning => {
                let after = self.call(move |host| host.last_tuning(&setup)).await;
                let before = std::mem::replace(&mut self.handed_with, after);
                self.machine.tuner.take_from_terminal(&before, &self.handed_with);
            }
            Action::Notice(text) => self.call(move |host| host.notice(&text)).await,
            // Whoever is alerted must find the conversation as the alert says.
            Action::Alert(state, detail) => alerts.push((state, detail)),
        }
    }

    async fn report(&mut self, report: Report) {
        if matches!(report, Report::TurnEnded(_)) {
            self.read(true).await;
        }
        self.machine.report(report);
    }

    async fn follow_groundwork(&mut self) {
        match self.groundwork.take_if(|work| work.progress.has_changed().is_err()) {
            Some(Groundwork { outcome, progress: _wanted }) => {
                let crashed = |_| Err(Trouble::new(Cause::Other, "Preparing the worktree failed."));
                self.machine.prepared(outcome.await.unwrap_or_else(crashed));
            }
            None => {
                self.machine.note = self.groundwork.as_ref().map(|it| it.progress.borrow().clone())
            }
        }
    }

    /// Waits for what is left of a run whose driver has ended.
    async fn reap(&mut self) {
        let Some(Run { driver, runner, .. }) = self.run.take() else { return };
        let trouble = match driver.await {
            Ok(Err(trouble)) => trouble,
            _ => Trouble::new(
                Cause::Crashed,
                format!("{} ended unexpectedly.", self.machine.harness),
            ),
        };
        runner.ended().await;
        let is_expected = self.machine.process == Process::Ending;
        runner.log(&format!(
            "pan: {}",
            if is_expected { "The agent has stopped." } else { &trouble.message }
        ));
        self.read(true).await;
        self.machine.ended(Some(trouble));
    }

    async fn terminal_ended(&mut self) {
        self.terminal = None;
        self.read(true).await;
        self.machine.terminal_ended(None);
    }

    /// Ends the processes and changes nothing that is kept, so the next node finds the turn cut short.
    async fn let_go(mut self) {
        self.groundwork = None;
        if self.machine.turn.is_some() {
            self.order(Order::Interrupt);
        }
        if let Some(terminal) = &self.terminal {
            terminal.close().await;
        }
        if let Some(Run { orders, reports, mut driver, runner }) = self.run.take() {
            drop((orders, reports));
            if tokio::time::timeout(Duration::from_secs(3), &mut driver).await.is_err() {
                driver.abort();
            }
            runner.ended().await;
        }
    }

    async fn read(&mut self, save: bool) {
        let items = self.call(move |host| host.read(save)).await;
        self.machine.landed(items);
    }

    fn order(&self, order: Order) {
        if let Some(orders) = self.run.as_ref().and_then(|run| run.orders.as_ref()) {
            // A driver that has ended says so through its reports.
            let _ = orders.send(order);
        }
    }

    fn answer_askers(&mut self, answer: &Result<api::Terminal, Failure>) {
        self.askers.drain(..).for_each(|asker| _ = asker.send(answer.clone()));
    }

    fn call<T: Send + 'static, F: FnOnce(&dyn Host) -> T + Send + 'static>(
        &self,
        work: F,
    ) -> impl Future<Output = T> + use<T, F> {
        let host = self.host.clone();
        let done = tokio::task::spawn_blocking(move || work(&*host));
        async move {
            match done.await.map_err(tokio::task::JoinError::try_into_panic) {
                Ok(value) => value,
                Err(Ok(panic)) => std::panic::resume_unwind(panic),
                // The node is stopping.
                Err(Err(_)) => std::future::pending().await,
            }
        }
    }
}

impl Run {
    fn start(Prepared { agent, start, runner }: Prepared) -> Self {
        runner.log(&format!("pan: Starting {} in {}.", agent.harness(), start.cwd.display()));
        let (link, orders, reports) = Link::new(runner.clone());
        let driver = tokio::spawn(async move { agent.driver().run(start, link).await });
        Self { orders: Some(orders), reports, driver, runner }
    }
}

fn open_terminal(
    host: &dyn Host,
    setup: &Setup,
    command: Option<Command>,
) -> Result<(Pty, Tuning), Trouble> {
    let hand_over = || {
        let Prepared { agent, start, .. } = host.prepare(setup)?;
        let none = || Trouble::new(Cause::Other, format!("{} has no terminal.", agent.harness()));
        agent.driver().hand_over(&start)?.ok_or_else(none)
    };
    let (command, tuning) = (command.map_or_else(hand_over, Ok)?, host.last_tuning(setup));
    Ok((host.open_terminal(command)?, tuning))
}

fn time_for(wait: Wait, host: &dyn Host) -> Duration {
    match wait {
        Wait::Start | Wait::Turn | Wait::Tuning => Duration::from_secs(120),
        Wait::Stop => Duration::from_secs(15),
        Wait::End => Duration::from_secs(8),
        Wait::Attach => Duration::from_secs(2),
        Wait::Message => host.patience(),
    }
}

async fn or_never(future: Option<impl Future>) {
    match future {
        Some(future) => _ = future.await,
        None => std::future::pending().await,
    }
}
