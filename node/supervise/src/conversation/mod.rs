//! One supervised conversation: its queue, cards, settings, process and terminal.
//!
//! A message is stored before it is accepted, and marked as sent before the agent gets it. So none is
//! lost, and none is sent twice.

mod cards;
mod drafts;
mod grants;
mod groundwork;
mod host;
mod machine;
mod news;
mod queue;
#[cfg(test)]
mod run_tests;
mod running;
mod task;
#[cfg(test)]
mod tests;
mod tuner;
mod wishes;

use std::sync::Arc;

use pan_model::api::{
    self, Answer, ContextChange, Failure, Message, Run, RunChange, Sent, Setup, State, Tuning,
};
use tokio::sync::{Notify, mpsc, oneshot, watch};

pub use self::host::{Edge, Host, Kept, Now, Prepared};
use self::machine::Machine;
pub use self::machine::Origin;
use self::queue::Queue;
use self::task::{Progress, Proposal, Task, Wish};

type Result<T> = std::result::Result<T, Failure>;

/// A handle on a supervised conversation. When a call returns, clients have been told of its effect.
#[derive(Clone)]
pub struct Conversation {
    wishes: mpsc::UnboundedSender<Wish>,
    grew: Arc<Notify>,
    progress: watch::Receiver<Progress>,
}

impl Conversation {
    /// Takes up a conversation, starting nothing. The future serves it, and ends its processes once no handle is left.
    pub fn new(origin: Origin, host: Arc<dyn Host>) -> (Self, impl Future<Output = ()> + Send) {
        let ((wishes, wished), (told, progress)) =
            (mpsc::unbounded_channel(), watch::channel(Progress::default()));
        let (grew, is_new) = (Arc::<Notify>::default(), origin.is_new);
        let task = Task::new(Machine::new(origin), host, is_new, told);
        (Self { wishes, grew: grew.clone(), progress }, task.serve(wished, grew))
    }

    /// Returns once the conversation has been shown.
    pub async fn ready(&self) -> Result<()> {
        self.with(|_| ()).await
    }

    /// Fails if the queue is full.
    pub async fn check_room(&self) -> Result<()> {
        self.with(|machine| machine.kept.queue.check_room()).await?
    }

    /// Sends, queues or steers with a message whose attachments are stored.
    pub async fn send(&self, message: Message, steer: bool) -> Result<Sent> {
        let waiting = message.clone();
        let trial = |queue: &mut Queue| queue.check_room().map(|()| _ = queue.add(waiting, false));
        self.once_stored(trial, move |machine| machine.send(message, steer)).await
    }

    /// Changes the text of a queued message.
    pub async fn edit(&self, key: u32, text: String) -> Result<()> {
        let edit = move |queue: &mut Queue| queue.edit(key, text);
        self.once_stored(edit.clone(), |machine| edit(&mut machine.kept.queue)).await
    }

    /// Takes back one queued message, or all.
    pub async fn unqueue(&self, key: Option<u32>) -> Result<Vec<Message>> {
        self.with(move |machine| machine.kept.queue.take_back(key)).await?
    }

    /// Lets one held message go, or all.
    pub async fn release(&self, key: Option<u32>) -> Result<()> {
        self.with(move |machine| machine.release(key)).await?
    }

    /// Answers a card, by default the oldest.
    pub async fn answer(&self, card: Option<u32>, answer: Answer) -> Result<()> {
        self.with(move |machine| machine.answer(card, answer)).await?
    }

    /// Changes what the next turn will use, and waits for an idle agent's word on it.
    pub async fn set(
        &self,
        agent: Option<String>,
        tuning: Tuning,
        context: ContextChange,
    ) -> Result<Setup> {
        self.with(move |machine| machine.set(agent, tuning, context)).await?;
        self.until(|progress| !progress.is_tuning).await?;
        self.with(|machine| machine.tuner.outcome()).await?
    }

    /// Starts, pauses, resumes or ends its run.
    pub async fn change_run(&self, change: RunChange) -> Result<Option<Run>> {
        self.with(|machine| machine.change_run(change).map(|()| machine.controller.run().cloned()))
            .await?
    }

    /// Pauses its run, if it has one, since another machine has the conversation now.
    pub fn disown(&self) {
        self.wish(|task| {
            task.machine.controller.pause("Another machine continued the conversation.")
        });
    }

    /// Whether agents have begun so many turns in a row that the user must have a say.
    pub async fn is_overdrawn(&self) -> Result<bool> {
        self.with(|machine| machine.is_overdrawn()).await
    }

    /// Whether its agent has, in this turn, made a call that defers this prompt.
    pub async fn is_deferring(&self, prompt: String) -> Result<bool> {
        self.with(move |machine| machine.is_deferring(&prompt)).await
    }

    /// Has the agent told something with the next message.
    pub async fn tell(&self, text: String) -> Result<()> {
        self.with(move |machine| machine.tell(text)).await
    }

    /// Has the agent told something with its first message, however many restarts come before that.
    pub async fn open_with(&self, text: String) -> Result<()> {
        self.with(move |machine| machine.kept.opening = Some(text)).await
    }

    /// Whether that is still to be told.
    pub async fn has_opening(&self) -> Result<bool> {
        self.with(|machine| machine.kept.opening.is_some()).await
    }

    /// Has the agent run, and returns while it starts.
    pub async fn start(&self) -> Result<()> {
        self.with(Machine::start).await
    }

    /// Ends the turn, and holds the queue.
    pub async fn stop(&self) -> Result<()> {
        self.with(Machine::stop).await??;
        self.until(|progress| !progress.is_stopping).await
    }

    /// Ends the turn, the agent's process and its terminal.
    pub async fn close(&self) -> Result<()> {
        self.with(Machine::close).await?;
        self.until(|progress| !progress.is_closing).await
    }

    /// Ends the agent's process and its terminal unless they are at work, and says whether it did.
    pub async fn step_aside(&self) -> Result<bool> {
        let was_idle = self.with(Machine::step_aside).await?;
        self.until(|progress| !was_idle || !progress.is_closing).await.map(|()| was_idle)
    }

    /// The agent's own CLI on the conversation, opened if need be.
    pub async fn terminal(&self) -> Result<api::Terminal> {
        let (asker, answer) = oneshot::channel();
        self.wish(move |task| task.want_terminal(asker));
        let terminal = answer.await.map_err(|_| gone())?;
        self.ready().await.and(terminal)
    }

    /// Says what the agent in the terminal is doing; `None` if it has gone to another session.
    pub fn terminal_state(&self, state: Option<State>) {
        self.wish(move |task| task.machine.terminal_state(state));
    }

    /// Has [`Host::groundwork`] done before the agent next starts.
    pub fn expect_groundwork(&self) {
        self.wish(|task| task.machine.expect_groundwork());
    }

    /// Says that the timeline has grown.
    pub fn grew(&self) {
        self.grew.notify_one();
    }

    fn wish(&self, change: impl FnOnce(&mut Task) + Send + 'static) {
        // Whoever waits for an answer learns from its absence that the task has gone.
        let _ = self.wishes.send(Box::new(|task| {
            change(task);
            None
        }));
    }

    async fn with<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Machine) -> T + Send + 'static,
    ) -> Result<T> {
        let (done, outcome) = oneshot::channel();
        let wish: Wish = Box::new(|task| {
            let value = change(&mut task.machine);
            Some(Box::new(|| _ = done.send(value)))
        });
        self.wishes.send(wish).map_err(|_| gone())?;
        outcome.await.map_err(|_| gone())
    }

    /// Makes a change only if the queue can be stored as `trial` leaves it.
    async fn once_stored<T: Send + 'static>(
        &self,
        trial: impl FnOnce(&mut Queue) -> Result<()> + Send + 'static,
        change: impl FnOnce(&mut Machine) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (done, outcome) = oneshot::channel();
        self.wish(|task| {
            task.proposal = Some(Proposal {
                trial: Box::new(trial),
                settle: Box::new(|machine, stored| {
                    let value = stored.and_then(|()| change(machine));
                    Box::new(|| _ = done.send(value))
                }),
            });
        });
        outcome.await.map_err(|_| gone())?
    }

    async fn until(&self, is_reached: impl FnMut(&Progress) -> bool) -> Result<()> {
        self.progress.clone().wait_for(is_reached).await.map(drop).map_err(|_| gone())
    }
}

fn gone() -> Failure {
    Failure::new("The node is no longer supervising this conversation.")
        .hint("Its log has the details.")
}
