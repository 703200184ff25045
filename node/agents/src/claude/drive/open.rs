//! Bringing a Claude Code that has just started to the tuning that was asked for.

use pan_model::api::{Cause, Offer, Trouble, Tuning};
use serde_json::json;

use super::command::Settings;
use super::tuning::Tuner;
use super::usage::Meter;
use super::wire::Wire;
use super::{PRODUCT, offer, trouble};
use crate::drive::support::{check_version, lacks_model};
use crate::drive::{Report, Session, Start};
use crate::installation::Installation;
use crate::json::Json;

const OLDEST: [u32; 3] = [2, 1, 358];

/// A process that is ready for orders.
pub struct Opened {
    /// Empty for a run that only gives an offer.
    pub session: String,
    pub tuner: Tuner,
    pub meter: Meter,
    /// A run's first reports.
    pub out: Vec<Report>,
}

/// Greets the process, and learns what it offers and what is in force.
pub async fn open(
    installation: &Installation,
    start: &Start,
    wire: &mut Wire,
) -> Result<Opened, Trouble> {
    let hello = wire.ask(&json!({"subtype": "initialize"})).await?;
    let hello = hello.map_err(|said| trouble("", None, &said))?;
    let [version, models, commands] =
        Json::parse_fields(&hello, ["claude_code_version", "models", "commands"])
            .unwrap_or_default();
    check_version(PRODUCT.harness, version.word(), OLDEST)?;

    let own = Settings::read(installation, &start.cwd);
    let asked = &start.tuning;
    let thinking = asked.thinking.unwrap_or_else(|| own.thinking());
    let mut tuner = Tuner::new(models, thinking, asked.mode.unwrap_or_default());
    tuner.refresh(wire).await?;
    if let Some(reason) = tuner.objection(&Tuning { mode: asked.mode, ..Tuning::default() }) {
        return Err(Trouble::new(Cause::Other, reason).hint("Pick another mode."));
    }
    let default = tuner.resolve(&own.model()).unwrap_or_else(|| own.model());
    let mut note = None;
    // Claude Code starts with any name, and only `set_model` asks the endpoint about it.
    if let Some(model) = tuner.now().model.filter(|it| *it != default && !it.contains("claude-"))
        && let Err(said) = wire.ask(&json!({"subtype": "set_model", "model": model})).await?
        && said.contains("not found")
    {
        let change = Tuning { model: Some(default.clone()), ..Tuning::default() };
        tuner.apply(wire, &change).await?;
        note = Some(lacks_model(PRODUCT.harness, &model, &default));
    }

    // The default effort depends on the model, so it can only be named now.
    tuner.apply(wire, &Tuning { effort: tuner.now().effort, ..Tuning::default() }).await?;

    let tuned = tuner.now();
    let own_effort = tuned.effort.clone().filter(|_| asked.effort.is_none());
    let mut models = offer::models(models);
    for model in models.iter_mut().filter(|it| Some(&it.id) == tuned.model.as_ref()) {
        model.default_effort.clone_from(&own_effort);
    }
    let defaults = Tuning {
        effort: own_effort.filter(|_| tuned.model.as_ref() == Some(&default)),
        thinking: Some(own.thinking() || tuner.must_think(Some(&default))),
        model: Some(default),
        mode: None,
    };
    let skills = offer::skills(installation, &start.cwd);
    let offer = Offer { models, commands: offer::commands(commands), skills, defaults };

    let mut out = vec![Report::Offer(offer)];
    let (session, meter) = match start.session.clone() {
        Session::None => Default::default(),
        Session::New(id) => (id, Meter::default()),
        Session::Resume { id, .. } => {
            let request = json!({"subtype": "get_usage", "skip_behaviors": true});
            let reply = wire.ask(&request).await?.unwrap_or_default();
            (id, Meter::resumed(Json::parse(&reply).unwrap_or_default()))
        }
    };
    if !session.is_empty() {
        out.extend([Report::Opened(session.clone()), Report::Tuned(tuned)]);
        out.extend(note.map(|note| Report::Note(Some(note))));
    }
    Ok(Opened { session, tuner, meter, out })
}
