//! `conv summary`, `conv summarise`, `summaries` and `skill`.

use pan_model::api::{Request, Summarising, Summary, SummarySettings};

use crate::args::{OnOff, Skill, Summaries, Summarise};
use crate::client::Client;
use crate::output::{self, ago, cell, count, line, remark, safe};
use crate::{Result, prompt};

pub fn summary(mut client: Client, command: Summarise, json: bool) -> Result {
    let summary: Summary = match command {
        Summarise::Summary { id } => client.call(Request::Summary { id })?,
        Summarise::Summarise { id } => prompt::waiting(&mut client, "Summarising", |client| {
            client.call(Request::Summarise { id })
        })?,
    };
    output::result(json, &summary, |Summary { fast, written, stale }| {
        if let Some(written) = written {
            let since = if *stale { "; the conversation has gone on since" } else { "" };
            line(safe(&written.text));
            line(
                cell(&format!("(Written by {} {}{since}.)", written.agent, ago(written.at))) + "\n",
            );
        }
        line(safe(fast));
    });
    Ok(())
}

pub fn settings(mut client: Client, args: Summaries, json: bool) -> Result {
    let Summaries { setting, harness, model } = args;
    let mut now: Summarising = client.call(Request::Summarising { change: None })?;
    if let Some(setting) = setting {
        let written = setting == OnOff::On;
        let change = match harness {
            None => SummarySettings { written, ..now.settings },
            agent => SummarySettings { written, agent, model },
        };
        now = client.call(Request::Summarising { change: Some(change) })?;
    }
    output::result(json, &now, |Summarising { settings, waiting, trouble }| {
        let SummarySettings { written, agent, model } = settings;
        if !written {
            return line("Written summaries are off on this machine.");
        }
        let agent = agent.as_deref().unwrap_or("each conversation's own agent");
        let model = model.as_ref().map(|model| format!(" with {model}")).unwrap_or_default();
        line(cell(&format!("Written summaries are on, by {agent}{model}.")));
        line(format!("Waiting for one: {}.", count(*waiting, "conversation")));
        if let Some(trouble) = trouble {
            remark(format!("The last one failed. {}", trouble.message));
            trouble.hint.iter().for_each(remark);
        }
    });
    Ok(())
}

pub fn skill(client: Client, command: Skill, json: bool) -> Result {
    let installed = matches!(command, Skill::Install);
    super::agents::tell(client, Request::Skill { installed }, json)
}
