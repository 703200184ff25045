//! Writing a successor's seed. Whatever fails, there is one: each step falls back to a poorer one.

use std::time::Duration;

use pan_index::Row;
use pan_model::api::{Basis, Fallback, FallbackReason, Intent, Seed};
use tokio::sync::watch;

use super::{Plan, Writer, document};
use crate::config;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::requests::Named;
use crate::summarising::{Author, Extent, Source, Stop, Unwritten, redact};

/// The writing of one successor's seed.
pub struct Writing<'a> {
    pub node: &'a Node,
    /// The successor.
    pub row: &'a Row,
    pub plan: &'a Plan,
    /// Takes a line on what is going on, and closes when the work is given up.
    pub progress: &'a watch::Sender<String>,
    pub stop: Stop,
}

type Attempt = std::result::Result<String, Fallback>;

impl Node {
    /// How long an author has for one reply.
    pub(super) fn handoff_limit(&self) -> Result<Duration> {
        Ok(config::agents(&self.home)?.handoff_limit())
    }
}

impl Writing<'_> {
    /// The richest seed that can be had, unless the work is given up.
    pub fn seed(&self) -> Option<Seed> {
        let source = self.source();
        let focus = self.plan.focus.as_deref();
        let attempt = |basis| {
            let named = source.as_ref().map_err(Fallback::clone)?;
            self.attempt(basis, named, focus)
        };
        let (progress, stop) = (self.progress.clone(), self.stop.clone());
        let watcher = self.node.runtime.spawn(async move {
            progress.closed().await;
            stop.stop();
        });
        let seed = first_of(self.plan.intent, focus, attempt, || self.progress.is_closed());
        watcher.abort();
        seed
    }

    pub fn say(&self, line: &str) {
        self.progress.send_replace(line.into());
    }

    fn source(&self) -> std::result::Result<Named, Fallback> {
        let Plan { source, version, .. } = self.plan;
        let nothing = "The source has no messages.";
        let version = version.ok_or(fallback(FallbackReason::HandoffRequestFailed, nothing))?;
        self.node.find(&format!("{source}@{version}")).map_err(failed)
    }

    fn attempt(&self, basis: Basis, named: &Named, focus: Option<&str>) -> Attempt {
        let source = Source { named, until: self.plan.until };
        let extent = match basis {
            Basis::Document => return self.document(named, focus),
            Basis::Summary => Extent::Whole,
            Basis::CutSummary => Extent::Cut,
            Basis::FastSummary | Basis::Focus => {
                return self.node.fast_summary(source).map_err(failed);
            }
        };
        self.say(&format!("Writing a {basis}…"));
        Ok(self.node.written_summary(source, &self.author(&named.row)?, focus, extent)?)
    }

    fn document(&self, named: &Named, focus: Option<&str>) -> Attempt {
        let reply = match self.plan.writer {
            Writer::External => {
                self.say("Writing the handoff document…");
                let (source, author) =
                    (Source { named, until: self.plan.until }, self.author(&named.row)?);
                self.node.write_about(source, &author, &document::task(focus), Extent::Whole)?
            }
            Writer::Source => self.ask_source(&named.row, &document::task(focus))?,
            Writer::SourceUnsteered => {
                let focus = focus.map(|_| "The one that you gave to `pan handoff`.");
                self.ask_source(&named.row, &document::task(focus))?
            }
        };
        let invalid = |why| fallback(FallbackReason::HandoffValidation, why);
        document::validated(&reply).map(Into::into).map_err(invalid)
    }

    fn author(&self, source: &Row) -> std::result::Result<Author, Fallback> {
        let timeout = self.node.handoff_limit().map_err(failed)?;
        let (agent, model) = match self.plan.author_agent.clone() {
            Some(agent) => (agent, None),
            None => {
                self.node.default_author(source).map(|it| (it.agent, it.model)).map_err(failed)?
            }
        };
        let model = self.plan.author_model.clone().or(model);
        Ok(Author {
            agent,
            model,
            timeout,
            stop: self.stop.clone(),
            progress: self.progress.clone(),
        })
    }
}

pub fn fallback(reason: FallbackReason, detail: impl AsRef<str>) -> Fallback {
    Fallback { reason, detail: redact(detail.as_ref()) }
}

pub fn failed(error: Error) -> Fallback {
    fallback(FallbackReason::HandoffRequestFailed, error.sentence())
}

impl From<Unwritten> for Fallback {
    fn from(unwritten: Unwritten) -> Self {
        let reason = match unwritten {
            Unwritten::Timeout(_) => FallbackReason::HandoffTimeout,
            Unwritten::Failed(_) => FallbackReason::HandoffRequestFailed,
        };
        fallback(reason, unwritten.to_string())
    }
}

/// Goes down the chain from what was meant. The reason is that of the first step which failed.
fn first_of(
    intent: Intent,
    focus: Option<&str>,
    attempt: impl Fn(Basis) -> Attempt,
    is_given_up: impl Fn() -> bool,
) -> Option<Seed> {
    let chain = [Basis::Document, Basis::Summary, Basis::CutSummary, Basis::FastSummary];
    let first = match intent {
        Intent::Handoff => Basis::Document,
        Intent::Summary => Basis::Summary,
        Intent::Fast => Basis::FastSummary,
    };
    let (focus, mut fallback) = (focus.map(document::focus_section), None);
    for basis in chain.into_iter().skip_while(|&basis| basis != first) {
        match (attempt(basis), &focus) {
            _ if is_given_up() => return None,
            (Ok(text), Some(focus)) if basis == Basis::FastSummary => {
                let text = format!("{}\n\n{focus}", text.trim_end());
                return Some(Seed { basis, text, fallback });
            }
            (Ok(text), _) => return Some(Seed { basis, text, fallback }),
            (Err(why), _) => _ = fallback.get_or_insert(why),
        }
    }
    let text = focus.unwrap_or_else(|| "No focus was given. Ask the user what to do.".into());
    Some(Seed { basis: Basis::Focus, text, fallback })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seed when only one step works.
    fn seed(intent: Intent, works: Basis) -> Seed {
        let attempt = |basis: Basis| match basis == works {
            true => Ok(basis.to_string()),
            false => Err(fallback(FallbackReason::HandoffTimeout, basis.to_string())),
        };
        first_of(intent, Some("the parser"), attempt, || false).unwrap()
    }

    #[test]
    fn each_step_falls_back_to_the_next_and_the_first_reason_stays() {
        assert_eq!(seed(Intent::Handoff, Basis::Document).fallback, None);
        for works in [Basis::Summary, Basis::CutSummary, Basis::FastSummary, Basis::Focus] {
            let Seed { basis, text, fallback } = seed(Intent::Handoff, works);
            assert_eq!((basis, &*fallback.unwrap().detail), (works, "handoff document"));
            let has_no_author = matches!(works, Basis::FastSummary | Basis::Focus);
            assert_eq!(text.contains("the parser"), has_no_author);
        }
    }

    #[test]
    fn a_fast_fork_asks_no_model() {
        assert_eq!(seed(Intent::Fast, Basis::Summary).basis, Basis::Focus);
        assert_eq!(seed(Intent::Summary, Basis::Summary).fallback, None);
    }
}
