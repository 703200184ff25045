//! Bringing a Pi that has just started to the session and the tuning that were asked for.

use pan_model::api::{Cause, Offer, Trouble, Tuning};

use super::tuning::Tuner;
use super::wire::Wire;
use super::{PRODUCT, Pi, offer};
use crate::drive::support::{check_version, lacks_model};
use crate::drive::{Report, Session, Start};
use crate::json::Json;
use crate::pi::script::default_model;
use crate::skills;

const OLDEST: [u32; 3] = [1, 11, 0];

/// Gives the state of the process, and a run's first reports.
pub async fn open(
    pi: &Pi,
    start: &Start,
    wire: &mut Wire,
) -> Result<(Tuner, Vec<Report>), Trouble> {
    let mut tuner = Tuner { mode: start.tuning.mode.unwrap_or_default(), ..Tuner::default() };
    tuner.refresh(wire).await?;
    let Some(version) = &wire.version else {
        let message = "Pi did not load pan's extension, without which it would never ask.";
        return Err(Trouble::new(Cause::TooOld, message).hint("Upgrade it, then send again."));
    };
    check_version(PRODUCT.harness, version, OLDEST)?;
    if let Session::Resume { id, transcript } = &start.session
        && *id != tuner.session
    {
        let message = format!("Pi did not find the session {id} in {}.", transcript.display());
        return Err(Trouble::new(Cause::Other, message));
    }

    let models = wire.get("get_available_models").await?;
    let [models] = Json::parse_fields(&models, ["models"]).unwrap_or_default();
    tuner.models = models.list().into_iter().map(offer::model).collect();
    let commands = wire.get("get_commands").await?;
    let commands = Json::parse(&commands).unwrap_or_default().get("commands").list();
    let defaults = defaults(pi, start, &tuner);
    let mut models = tuner.models.clone();
    for model in models.iter_mut().filter(|model| Some(&model.id) == defaults.model.as_ref()) {
        model.default_effort.clone_from(&defaults.effort);
    }
    let skills = [offer::skills(&pi.installation, &start.cwd), offer::loaded_skills(&commands)];
    let mut reports = vec![Report::Offer(Offer {
        models,
        commands: offer::commands(&commands),
        skills: skills::distinct(skills.concat()),
        defaults: defaults.clone(),
    })];
    if start.session == Session::None {
        return Ok((tuner, reports));
    }

    let asked = start.tuning.model.as_deref();
    let model = asked.and_then(|name| tuner.find(name));
    let missing = asked.filter(|_| model.is_none()).zip(defaults.model.as_deref());
    let model = model.or_else(|| tuner.find(defaults.model.as_deref()?));
    let efforts = [start.tuning.effort.clone(), defaults.effort.clone()].into_iter().flatten();
    let mut efforts = efforts.filter(|effort| model.is_some_and(|it| it.efforts.contains(effort)));
    let (model, effort) = (model.map(|model| model.id.clone()), efforts.next());
    let refusal = tuner.apply(wire, &Tuning { model, effort, ..Tuning::default() }).await?;
    let note = refusal.or(missing.map(|(asked, used)| lacks_model(PRODUCT.harness, asked, used)));
    reports.extend([Report::Opened(tuner.session.clone()), Report::Tuned(tuner.now())]);
    reports.extend(note.map(|note| Report::Note(Some(note))));
    Ok((tuner, reports))
}

/// A new session starts with Pi's defaults, and a resumed one with what it last used.
fn defaults(pi: &Pi, start: &Start, tuner: &Tuner) -> Tuning {
    let now = Tuning { mode: None, ..tuner.now() };
    let set = default_model(pi).filter(|_| matches!(start.session, Session::Resume { .. }));
    match set.and_then(|(provider, id)| tuner.find(&format!("{provider}/{id}"))) {
        Some(model) if Some(&model.id) != now.model.as_ref() => {
            Tuning { model: Some(model.id.clone()), ..Tuning::default() }
        }
        _ => now,
    }
}
