//! Checking a handoff and beginning its successor. All that can be refused is, before anything is made.

use std::path::Path;
use std::time::Instant;

use pan_agents::Agent;
use pan_index::{Cut, Row};
use pan_model::api::{
    Beginning, ChildKind, Deed, Failure, HandoffAuthor, HandoffOptions, Intent, MAX_FOCUS, Origin,
    Setup, Successor,
};
use pan_model::{Decision, Project};

use super::confining::{ASK_THE_USER, confined, take_proof};
use super::{Plan, Writer, document, kickoff};
use crate::branching::Site;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::organising::checked_issue;
use crate::place::text;
use crate::requests::{Named, one_line};
use crate::summarising::redact;
use crate::supervising::Descent;

/// How a successor is to run.
struct Launch {
    setup: Setup,
    writer: Writer,
    is_held: bool,
    notes: Vec<String>,
}

impl Node {
    /// Begins a successor, and returns while its seed is written.
    pub fn begin_successor(
        &self,
        named: &Named,
        options: HandoffOptions,
        is_sandboxed: bool,
    ) -> Result<Successor> {
        let (source, intent) = (&named.row, options.intent.unwrap_or_default());
        let focus = checked_focus(options.focus.as_deref())?;
        let title = one_line("title", options.title.as_deref().unwrap_or_default())?;
        let issue = options.issue.as_deref().map(checked_issue).transpose()?;
        let project = options.project.as_deref().map(|name| self.destination(source, name));
        let project = project.transpose()?.unwrap_or_else(|| source.project());
        let cwd = options.cwd.as_deref().map(|cwd| self.folder(Some(cwd))).transpose()?;
        let mut launch = self.launch_for(source, &options)?;
        if is_sandboxed {
            self.confine(source, &options, cwd.as_deref(), &mut launch)?;
        }

        let is_copy = self.refuse_copy(source).is_err();
        match is_copy {
            true => _ = self.hear_from_owner(source)?,
            false => self.save_conversation(source.scope)?,
        }
        let named = &Named { row: self.reread(source)?, version: named.version };
        let source = &named.row;
        let item = match options.at {
            Some(_) => self.cut(named, options.at, false)?.last,
            None => {
                self.index.read(|view| Ok::<_, Error>(view.last_item(&named.history(view)?)?))?
            }
        };
        let Site { cwd, restored, notes, .. } = {
            // Only another machine's code is restored, and a sandbox's handoff must not wait for this.
            let _one_at_a_time = is_copy.then(|| self.restoring.lock());
            self.site(source, &Cut::default(), options.cwd.as_deref(), None)?
        };
        let title = match title.is_empty() {
            true => {
                document::title(intent, focus.as_deref(), &self.describe(source.clone())?.title)
            }
            false => title,
        };
        let plan = Plan {
            source: source.id,
            version: item.map(|_| named.version.unwrap_or(source.tip.mark())),
            until: options.at.and(item),
            intent,
            focus,
            writer: launch.writer,
            author_agent: options.author_agent,
            author_model: options.author_model,
            is_written: false,
        };
        let beginning = Beginning {
            cwd: Some(text(&cwd)),
            issue: issue.or_else(|| self.standing(source).issue),
            message: (!launch.is_held).then(|| kickoff(intent)),
            ..Beginning::default()
        };
        let kind = if intent == Intent::Handoff { ChildKind::Handoff } else { ChildKind::Summary };
        let prepare = |row: &Row| {
            self.store_plan(row, &plan)?;
            self.name_successor(row, title.clone(), &project)?;
            if notes.is_empty() {
                Ok(())
            } else {
                self.log_deed(row, Deed::Restore, notes.join(" "))
            }
        };
        let descent = Descent {
            parent: source.id,
            origin: Origin { kind, item },
            setup: launch.setup,
            restored,
            prepare: &prepare,
        };
        let begun = self.begin_child(beginning, Some(descent))?;
        let successor = self.successor(&self.find(&begun.id.to_string())?.row)?;
        Ok(Successor { notes: [launch.notes, notes].concat(), ..successor })
    }

    /// The source's own setup, as far as the user's choices and this machine allow.
    fn launch_for(&self, source: &Row, options: &HandoffOptions) -> Result<Launch> {
        let writer = match options.author.unwrap_or_default() {
            HandoffAuthor::External => Writer::External,
            HandoffAuthor::Source => Writer::Source,
        };
        if options.author_agent.is_some() || options.author_model.is_some() {
            let author = options.author_agent.clone();
            let author =
                author.map_or_else(|| self.default_author(source).map(|it| it.agent), Ok)?;
            self.child_setup(source, Some(&author), options.author_model.clone())?;
        }

        // Not its `live`, since another machine's mode is never taken over.
        let (own, harness) = (self.setup_of(source)?, source.owner.record.harness);
        let (mut agent, mut notes) = (options.agent.clone(), Vec::new());
        let is_installed =
            self.instance_for(source, &own).is_ok_and(|it| it.agent.program().is_ok());
        if agent.is_none() && !is_installed {
            let other = agent.insert(self.defaults(None, None)?.agent);
            notes.push(format!("{harness} is not installed here, so {other} takes over."));
        }
        // Naming the source's own agent keeps its instance, and so its account.
        let agent = agent.filter(|name| name != harness.flag());
        let (_, setup) = self.child_setup(source, agent.as_deref(), options.model.clone())?;
        let setup = Setup { mode: own.mode, ..setup };
        Ok(Launch { setup, writer, is_held: options.hold == Some(true), notes })
    }

    /// Cuts a launch down to what a sandbox may have, or refuses it.
    fn confine(
        &self,
        source: &Row,
        options: &HandoffOptions,
        cwd: Option<&Path>,
        launch: &mut Launch,
    ) -> Result<()> {
        let refuse =
            |what| Err(Failure::new(format!("From a sandbox, {what}.")).hint(ASK_THE_USER).into());
        self.refuse_copy(source)?;
        let folder = self.working_folder(source)?;
        if cwd.is_some_and(|cwd| cwd != folder) {
            return refuse("the new conversation must stay in this one's folder");
        }
        let may_edit = options.proof.as_deref().is_some_and(|name| take_proof(&folder, name));
        let had = launch.setup.mode.value;
        // Another instance has settings of its own, which may open more folders.
        let is_same_instance = self.setup_of(source)?.agent == launch.setup.agent;
        let mode = confined(had, may_edit && is_same_instance);
        launch.setup.mode.value = mode;

        let has_sandbox = |agent: &dyn Agent| agent.driver().has_sandbox();
        let agent = &*self.instances.named(&launch.setup.agent)?.agent;
        if !has_sandbox(agent) && !std::mem::replace(&mut launch.is_held, true) {
            launch.notes.push(format!(
                "{} has no sandbox of pan's, so it waits for the user to start it.",
                agent.harness()
            ));
        }
        if matches!(launch.writer, Writer::Source) {
            if mode != had || !has_sandbox(self.agent(source.owner.record.harness)?) {
                return refuse(
                    "the source can be the author only if it has no more access than the sandbox",
                );
            }
            launch.writer = Writer::SourceUnsteered;
        }
        Ok(self.handing.allowance.lock().spend(Instant::now())?)
    }

    fn name_successor(&self, row: &Row, title: String, project: &Project) -> Result<()> {
        let moved =
            (row.project().key != project.key).then(|| Decision::Project(Some(project.clone())));
        self.decide(row, [Decision::Title(Some(title))].into_iter().chain(moved).collect())
    }
}

fn checked_focus(focus: Option<&str>) -> Result<Option<String>> {
    let focus = focus.map(str::trim).filter(|focus| !focus.is_empty());
    if focus.is_some_and(|focus| focus.chars().count() > MAX_FOCUS) {
        let message = format!("The focus must be {MAX_FOCUS} characters or fewer.");
        return Err(Failure::new(message).hint("Put the rest in a file, and name that.").into());
    }
    Ok(focus.map(redact))
}
