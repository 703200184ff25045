//! `doctor`: the node's checks, and those of the node itself.

use console::style;
use pan_core::Home;
use pan_model::api::{Failure, Finding, Health, Request};

use crate::client::Client;
use crate::output::{self, cell, count, line};
use crate::service::Service;
use crate::{Result, prompt};

pub fn run(home: &Home, json: bool) -> Result {
    let checked = Client::start(home).and_then(|mut client| {
        prompt::waiting(&mut client, "Checking", |client| client.call(Request::Doctor {}))
    });
    let mut findings: Vec<Finding> = checked.unwrap_or_else(|Failure { message, hint, .. }| {
        let fix = hint.unwrap_or_else(|| format!("Its log is {}.", home.log().display()));
        vec![Finding::good("Node", message).problem(fix)]
    });
    findings.push(Service::of(home).finding());

    output::result(json, &findings, |findings| {
        let width = findings.iter().map(|it| it.subject.chars().count()).max().unwrap_or(0);
        for Finding { subject, health, message, fix } in findings {
            let mark = match health {
                Health::Good => style("ok     ").green(),
                Health::Warning => style("warning").yellow(),
                Health::Problem => style("problem").red().bold(),
            };
            line(format!("{mark}  {:width$}  {}", cell(subject), cell(message)));
            fix.iter()
                .for_each(|fix| line(format!("{:9}{:width$}  {}", "", "", style(cell(fix)).dim())));
        }
    });
    match findings.iter().filter(|it| it.health == Health::Problem).count() {
        0 => Ok(()),
        problems => Err(Failure::new(format!("Found {}.", count(problems as u32, "problem")))),
    }
}
