//! What the user wants the agent to run with, and how much of that it has confirmed.

use pan_model::api::{
    Context, ContextChange, Failure, Mode, Offer, Setting, Setup, Source, Tuning,
};

pub struct Tuner {
    wanted: Setup,
    /// What the agent has been asked for, and has yet to confirm.
    asked: Option<Tuning>,
    /// What the running agent has confirmed.
    in_force: Option<Setup>,
    /// The instance and context that the running agent was started with.
    started: Option<(String, Context)>,
    /// The user picked the model, and no agent has taken it yet.
    is_model_untried: bool,
    /// Why the agent did not take the last change.
    refusal: Option<String>,
}

impl Tuner {
    pub fn new(wanted: Setup, is_model_untried: bool) -> Self {
        Self { wanted, asked: None, in_force: None, started: None, is_model_untried, refusal: None }
    }

    pub fn wanted(&self) -> &Setup {
        &self.wanted
    }

    /// The mode that the running agent has confirmed.
    pub fn mode_in_force(&self) -> Option<Mode> {
        self.in_force.as_ref().map(|setup| setup.mode.value)
    }

    /// The setup, with what a running agent has not confirmed marked as applying.
    pub fn shown(&self) -> Setup {
        let mut setup = self.wanted.clone();
        if self.started.is_some() {
            let Tuning { model, effort, thinking, mode } = self.missing();
            setup.model.iter_mut().for_each(|setting| setting.applying = model.is_some());
            setup.effort.iter_mut().for_each(|setting| setting.applying = effort.is_some());
            setup.thinking.iter_mut().for_each(|setting| setting.applying = thinking.is_some());
            setup.mode.applying = mode.is_some();
        }
        setup
    }

    /// The setup, unless the agent refused the last change.
    pub fn outcome(&self) -> Result<Setup, Failure> {
        self.refusal.as_ref().map_or_else(|| Ok(self.shown()), |why| Err(Failure::new(why)))
    }

    pub fn set(&mut self, agent: Option<String>, tuning: Tuning, context: ContextChange) {
        self.refusal = None;
        self.is_model_untried |= tuning.model.is_some();
        self.wanted.agent = agent.unwrap_or_else(|| self.wanted.agent.clone());
        self.wanted.tune(tuning, Source::Set);
        self.wanted.context.apply(context);
    }

    /// Takes the values that the agent's own terminal has changed, by the transcript before and after.
    pub fn take_from_terminal(&mut self, before: &Tuning, after: &Tuning) {
        self.wanted
            .tune(difference(&difference(after, before), &self.wanted.tuning()), Source::Terminal);
    }

    pub fn starting(&mut self) {
        self.asked = Some(self.wanted.tuning());
        self.started = Some((self.wanted.agent.clone(), self.wanted.context.clone()));
    }

    pub fn ended(&mut self) {
        (self.asked, self.in_force, self.started) = (None, None, None);
    }

    /// Whether the agent must start again to take the setup.
    pub fn needs_restart(&self) -> bool {
        self.started.as_ref().is_some_and(|(agent, context)| {
            (agent, context) != (&self.wanted.agent, &self.wanted.context)
        })
    }

    /// What to ask the agent for, if anything.
    pub fn ask(&mut self) -> Option<Tuning> {
        let missing = Some(self.missing()).filter(|missing| *missing != Tuning::default())?;
        self.asked = Some(self.wanted.tuning());
        Some(missing)
    }

    /// Takes the agent's word for what is in force, crediting changes that nobody asked for to `source`.
    ///
    /// Gives the model that the user has just picked, if the agent fell back from it.
    pub fn confirm(&mut self, now: Tuning, offer: &Offer, source: Source) -> Option<String> {
        let before = self.in_force.as_ref().map(Setup::tuning).unwrap_or_default();
        let (expected, source) = match self.asked.take() {
            Some(asked) => (asked, Source::Default),
            None => (before, source),
        };
        let lacking = expected.model.clone().filter(|model| {
            self.is_model_untried
                && now.model.as_ref() != Some(model)
                && now.model == offer.defaults.model
                && offer.models.iter().all(|known| known.id != *model)
        });
        let Setup { model, effort, thinking, mode, .. } = &mut self.wanted;
        self.is_model_untried &=
            model.as_ref().map(|model| &model.value) != expected.model.as_ref();
        // An agent may know a model by another name, which is still the one that was picked.
        let is_alias = source == Source::Default && now.model != offer.defaults.model;
        let model_source = model.as_ref().filter(|_| is_alias).map_or(source, |model| model.source);
        adopt(model, expected.model, now.model.clone(), model_source);
        adopt(effort, expected.effort, now.effort.clone(), source);
        adopt(thinking, expected.thinking, now.thinking, source);
        let mut some_mode = Some(mode.clone());
        adopt(&mut some_mode, expected.mode, now.mode.or(expected.mode), source);
        *mode = some_mode.unwrap_or_default();

        let mut in_force = self.wanted.clone();
        in_force.model.take_if(|_| now.model.is_none());
        in_force.effort.take_if(|_| now.effort.is_none());
        in_force.thinking.take_if(|_| now.thinking.is_none());
        let pending = difference(&now, &in_force.tuning());
        in_force.tune(pending, Source::Default);
        self.in_force = Some(in_force);
        lacking
    }

    /// Goes back to what is in force, but for what the user has chosen since.
    ///
    /// A narrower mode that was refused along with other values is asked for again, alone.
    pub fn refused(&mut self, why: String) {
        let asked = self.asked.take().unwrap_or_else(|| self.wanted.tuning());
        (self.is_model_untried, self.refusal) = (false, Some(why));
        let Some(in_force) = self.in_force.clone() else { return };
        let mut kept = difference(&self.wanted.tuning(), &asked);
        let others = Tuning { mode: None, ..difference(&asked, &in_force.tuning()) };
        let mode = self.wanted.mode.value;
        if others != Tuning::default() && access(mode) < access(in_force.mode.value) {
            kept.mode = Some(mode);
        }
        let Setup { model, effort, thinking, mode, .. } = in_force;
        self.wanted = Setup { model, effort, thinking, mode, ..self.wanted.clone() };
        self.is_model_untried = kept.model.is_some();
        self.wanted.tune(kept, Source::Set);
    }

    fn missing(&self) -> Tuning {
        difference(
            &self.wanted.tuning(),
            &self.in_force.as_ref().map(Setup::tuning).unwrap_or_default(),
        )
    }
}

/// How much a mode allows, as a rank.
fn access(mode: Mode) -> u8 {
    match mode {
        Mode::Plan => 0,
        Mode::Ask => 1,
        Mode::Edits => 2,
        Mode::Full => 3,
    }
}

/// The values of `one` that `other` does not have.
fn difference(one: &Tuning, other: &Tuning) -> Tuning {
    Tuning {
        model: one.model.clone().filter(|_| one.model != other.model),
        effort: one.effort.clone().filter(|_| one.effort != other.effort),
        thinking: one.thinking.filter(|_| one.thinking != other.thinking),
        mode: one.mode.filter(|_| one.mode != other.mode),
    }
}

/// Takes the agent's value, unless it is the expected one or the user has chosen anew meanwhile.
fn adopt<T: PartialEq>(
    wanted: &mut Option<Setting<T>>,
    expected: Option<T>,
    now: Option<T>,
    source: Source,
) {
    if wanted.as_ref().map(|setting| &setting.value) == expected.as_ref() && now != expected {
        *wanted = now.map(|value| Setting { value, source, applying: false });
    }
}
