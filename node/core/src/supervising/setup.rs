//! Where a conversation's settings come from, and where they are kept.
//!
//! The mode never leaves the machine: a conversation that arrives from another runs under this one's default.

use std::collections::BTreeMap;
use std::path::Path;

use pan_index::Row;
use pan_model::api::{Context, Failure, Mode, Setting, Setup, Source, Tuning, Usage};
use pan_model::{ConversationId, Decision};
use serde::{Deserialize, Serialize};

use super::instances::Instance;
use crate::config;
use crate::error::Result;
use crate::node::Node;
use crate::requests::json;

const CHOICES: &str = "choices.json";
/// How many parents are asked for a fork's settings.
const MAX_ANCESTORS: usize = 32;
const MAX_NAME: usize = 200;

/// What the user last chose in a project.
#[derive(Default, Serialize, Deserialize)]
struct Choices {
    agent: String,
    mode: Option<Mode>,
    context: Context,
    /// By instance.
    tunings: BTreeMap<String, Tuning>,
}

impl Node {
    /// What a new conversation in a folder would use, with the agent's own defaults where they are known.
    pub fn defaults(&self, cwd: Option<&str>, agent: Option<&str>) -> Result<Setup> {
        let choices = self.choices()?.remove(&self.place(&self.folder(cwd)?).project.key);
        let mut setup = self.first_setup(choices.as_ref(), agent)?;
        setup.tune(
            Tuning { mode: choices.and_then(|choices| choices.mode), ..Tuning::default() },
            Source::Project,
        );
        Ok(self.with_known_defaults(setup))
    }

    /// The setup of a conversation that is not being supervised.
    pub fn setup_of(&self, row: &Row) -> Result<Setup> {
        let mut setup = self.inherited_setup(row)?.unwrap_or_default();
        setup.mode = Setting::default();
        if !self.owns(row) {
            setup.agent = Some(setup.agent)
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| row.owner.record.harness.flag().into());
            return Ok(setup);
        }
        let instance = self.instance_for(row, &setup)?;
        setup.agent.clone_from(&instance.name);
        if setup.model.is_none() {
            let source = if self.is_converted(row)? { Source::Default } else { Source::Terminal };
            setup.tune(Tuning { mode: None, ..self.last_tuning(row, instance)? }, source);
        }
        setup.mode =
            self.home.read_json(&mode_file(row.id))?.map_or_else(|| self.default_mode(), Ok)?;
        Ok(setup)
    }

    /// The setup of a conversation that is begun in a project, before the user's own choices.
    ///
    /// The project's last mode is left out, so that nothing runs with more access than was asked for or shown.
    pub(super) fn setup_for(&self, project: &str, agent: Option<&str>) -> Result<Setup> {
        self.first_setup(self.choices()?.get(project), agent)
    }

    /// The instance that goes on with a conversation's history here, and the setup to store for it.
    pub fn child_setup(
        &self,
        parent: &Row,
        agent: Option<&str>,
        model: Option<String>,
    ) -> Result<(&Instance, Setup)> {
        let mut setup = self.setup_of(parent)?;
        let own = || self.instance_for(parent, &setup);
        let instance = agent.map_or_else(own, |name| self.instances.named(name))?;
        instance.agent.program()?;
        if instance.agent.harness() != parent.owner.record.harness {
            setup = Setup { context: setup.context, ..Setup::default() };
            setup.tune(instance.defaults.clone(), Source::Default);
        }
        let tuning = Tuning { model, ..Tuning::default() };
        self.check_choices(instance, &setup, &tuning, &[], Path::new(""))?;
        setup.tune(tuning, Source::Set);
        Ok((instance, Setup { agent: instance.name.clone(), mode: Setting::default(), ..setup }))
    }

    /// Where a new conversation's mode came from: `Set` unless it is the one that the project offers.
    pub(super) fn source_of_mode(&self, project: &str, mode: Mode) -> Result<Source> {
        Ok(match self.choices()?.get(project).and_then(|choices| choices.mode) {
            Some(last) if last == mode => Source::Project,
            None if self.default_mode()?.value == mode => Source::Default,
            _ => Source::Set,
        })
    }

    /// Makes what the user picked the project's last choices.
    pub(super) fn remember_choices(&self, project: &str, setup: &Setup) -> Result<()> {
        fn picked<T: Clone>(setting: Option<&Setting<T>>) -> Option<T> {
            setting
                .filter(|setting| setting.source != Source::Default)
                .map(|setting| setting.value.clone())
        }
        let mut all = self.choices()?;
        let choices = all.entry(project.into()).or_default();
        let tuning = Tuning {
            model: picked(setup.model.as_ref()),
            effort: picked(setup.effort.as_ref()),
            thinking: picked(setup.thinking.as_ref()),
            mode: None,
        };
        choices.tunings.insert(setup.agent.clone(), tuning);
        (choices.agent, choices.context) = (setup.agent.clone(), setup.context.clone());
        choices.mode = Some(setup.mode.value)
            .filter(|&mode| self.default_mode().is_ok_and(|default| default.value != mode));
        self.home.write(CHOICES, &json(&all))
    }

    pub(super) fn store_setup(&self, row: &Row, setup: &Setup, usage: Option<Usage>) -> Result<()> {
        if self.home.read_json(&mode_file(row.id))?.as_ref() != Some(&setup.mode) {
            self.home.write(&mode_file(row.id), &json(&setup.mode))?;
        }
        let setup = Decision::Setup(Setup { mode: Setting::default(), ..setup.clone() });
        self.decide(row, [setup].into_iter().chain(usage.map(Decision::Usage)).collect())
    }

    pub fn copy_mode(&self, from: ConversationId, to: ConversationId) -> Result<()> {
        self.home
            .read(&mode_file(from))?
            .map_or(Ok(()), |mode| self.home.write(&mode_file(to), &mode))
    }

    /// The tuning that a conversation's transcript ends with.
    pub(super) fn last_tuning(&self, row: &Row, instance: &Instance) -> Result<Tuning> {
        let transcript = self.native_session(row)?.and_then(|(_, transcript)| transcript);
        Ok(transcript.map(|it| instance.agent.driver().last_tuning(&it)).unwrap_or_default())
    }

    /// Refuses what an instance is known not to take; the agent itself has the last word on models.
    pub(super) fn check_choices(
        &self,
        instance: &Instance,
        before: &Setup,
        tuning: &Tuning,
        skills: &[&String],
        cwd: &Path,
    ) -> Result<()> {
        let (harness, driver) = (instance.agent.harness(), instance.agent.driver());
        let is_name = |name: &str| {
            !name.trim().is_empty()
                && !name.starts_with('-')
                && name.len() <= MAX_NAME
                && !name.contains(char::is_control)
        };
        if let Some(bad) = tuning.model.iter().chain(&tuning.effort).find(|name| !is_name(name)) {
            return Err(Failure::new(format!(
                "{:?} cannot be a model or an effort.",
                pan_index::headline(bad, 60)
            ))
            .into());
        }
        if tuning.thinking.is_some() && !driver.abilities().thinking {
            return Err(Failure::new(format!("{harness} has no switch for thinking."))
                .hint("Set its effort instead.")
                .into());
        }
        if !skills.is_empty() {
            let known = driver.skills(cwd);
            if let Some(unknown) =
                skills.iter().find(|&&name| known.iter().all(|skill| skill.name != *name))
            {
                let hint = format!("`pan agents {}` lists its skills.", instance.name);
                return Err(Failure::new(format!("{harness} has no skill {unknown:?} here."))
                    .hint(hint)
                    .into());
            }
        }
        let Some((effort, offer)) = tuning.effort.as_ref().zip(self.known_offer(instance)) else {
            return Ok(());
        };
        let model = tuning.model.clone().or(before.tuning().model).or(offer.defaults.model);
        match offer.models.iter().find(|known| Some(&known.id) == model.as_ref()) {
            Some(model) if model.efforts.is_empty() => {
                Err(Failure::new(format!("{} has no effort setting.", model.name)).into())
            }
            Some(model) if !model.efforts.contains(effort) => {
                let hint = format!("Its levels are: {}.", model.efforts.join(", "));
                Err(Failure::new(format!("{} has no effort {effort:?}.", model.name))
                    .hint(hint)
                    .into())
            }
            _ => Ok(()),
        }
    }

    fn first_setup(&self, choices: Option<&Choices>, agent: Option<&str>) -> Result<Setup> {
        let last = choices.and_then(|choices| self.instances.named(&choices.agent).ok());
        let installed =
            || self.instances.all().iter().find(|instance| instance.agent.program().is_ok());
        let instance = match (agent, last, config::agents(&self.home)?.agent) {
            (Some(name), ..) => self.instances.named(name)?,
            (None, Some(last), _) => last,
            (None, None, Some(name)) => self.instances.named(&name)?,
            (None, None, None) => {
                installed().map_or_else(|| self.instances.named("claude-code"), Ok)?
            }
        };
        let mut setup =
            Setup { agent: instance.name.clone(), mode: self.default_mode()?, ..Setup::default() };
        setup.tune(instance.defaults.clone(), Source::Default);
        if let Some(choices) = choices {
            setup.tune(
                choices.tunings.get(&instance.name).cloned().unwrap_or_default(),
                Source::Project,
            );
            setup.context = choices.context.clone();
        }
        Ok(setup)
    }

    fn with_known_defaults(&self, mut setup: Setup) -> Setup {
        let Some(offer) =
            self.instances.named(&setup.agent).ok().and_then(|instance| self.known_offer(instance))
        else {
            return setup;
        };
        let own = setup.tuning();
        let effort = match offer.models.iter().find(|model| Some(&model.id) == own.model.as_ref()) {
            Some(model) if own.model != offer.defaults.model => model.default_effort.clone(),
            _ => offer.defaults.effort,
        };
        let missing = Tuning {
            model: offer.defaults.model.filter(|_| own.model.is_none()),
            effort: effort.filter(|_| own.effort.is_none()),
            thinking: offer.defaults.thinking.filter(|_| own.thinking.is_none()),
            mode: None,
        };
        setup.tune(missing, Source::Default);
        setup
    }

    /// A conversation's own stored setup, or its nearest ancestor's. Of another agent's, only the context holds.
    fn inherited_setup(&self, row: &Row) -> Result<Option<Setup>> {
        let mut asked = Some(row.clone());
        for _ in 0..MAX_ANCESTORS {
            let Some(Row { decisions, parent, owner, .. }) = asked else { break };
            match decisions.setup {
                Some(setup) if owner.record.harness == row.owner.record.harness => {
                    return Ok(Some(setup));
                }
                Some(Setup { context, .. }) => {
                    return Ok(Some(Setup { context, ..Setup::default() }));
                }
                None => {
                    asked = parent.map_or(Ok(None), |parent| {
                        self.index.read(|view| view.conversation(parent))
                    })?
                }
            }
        }
        Ok(None)
    }

    /// Whether pan wrote the transcript, and so its model, from another agent's.
    fn is_converted(&self, row: &Row) -> Result<bool> {
        let parent = row.parent.map(|parent| self.index.read(|view| view.conversation(parent)));
        let parent = parent.transpose()?.flatten();
        Ok(parent.is_some_and(|parent| parent.owner.record.harness != row.owner.record.harness))
    }

    fn default_mode(&self) -> Result<Setting<Mode>> {
        Ok(Setting {
            value: config::agents(&self.home)?.mode.unwrap_or_default(),
            ..Setting::default()
        })
    }

    fn choices(&self) -> Result<BTreeMap<String, Choices>> {
        Ok(self.home.read_json(CHOICES)?.unwrap_or_default())
    }
}

fn mode_file(id: ConversationId) -> String {
    format!("conversations/{id}/mode.json")
}
