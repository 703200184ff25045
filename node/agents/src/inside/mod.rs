//! Which agent's session a command runs inside. The answer is exact, or says why there is none.

mod ancestors;
mod traces;

use pan_model::Harness;

pub use self::traces::remove_traces;
use self::traces::{CODEX_SANDBOX, Traces};
use crate::Environment;
use crate::installation::variable;

/// What a command runs inside.
#[derive(Debug, PartialEq)]
pub enum Inside {
    /// No agent.
    Nothing,
    /// The nearest agent, and its own id for the session.
    Session(Harness, String),
    /// An agent that does not tell its commands which session they are of.
    Unnamed(Harness),
    /// Several agents, and nothing shows which of them started the other.
    Unclear(Vec<Harness>),
}

/// What this process, which was started with `environment`, runs inside.
pub fn inside(environment: &Environment) -> Inside {
    nearest(environment, ancestors::environments())
}

/// Going up through the ancestors, the nearest agent's variables are the first to differ.
fn nearest(environment: &Environment, ancestors: impl Iterator<Item = Environment>) -> Inside {
    let has = |name: &str| variable(environment, name).is_some();
    let mut agents = Vec::from(Harness::ALL);
    agents.retain(|&harness| Traces::of(harness).names().any(has));
    if agents.len() > 1 {
        let differing = ancestors.map(|above| {
            let differs = |name| variable(&above, name) != variable(environment, name);
            Vec::from_iter(
                agents.iter().copied().filter(|&each| Traces::of(each).names().any(differs)),
            )
        });
        match differing.into_iter().find(|differing| !differing.is_empty()) {
            Some(differing) => agents = differing,
            // Its sandbox hides the processes above it, and no agent was found below.
            None if CODEX_SANDBOX.into_iter().any(has) => agents = vec![Harness::Codex],
            None => {}
        }
    }
    match agents[..] {
        [] => Inside::Nothing,
        [harness] => match variable(environment, Traces::of(harness).session) {
            Some(id) => Inside::Session(harness, id.to_string_lossy().into()),
            None => Inside::Unnamed(harness),
        },
        _ => Inside::Unclear(agents),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    pub fn environment(pairs: &str) -> Environment {
        let pairs = pairs.split_whitespace().filter_map(|pair| pair.split_once('='));
        pairs.map(|(name, value)| (name.into(), value.into())).collect()
    }

    #[test]
    fn the_nearest_agent_is_found_or_none() {
        let find = |own, above: &[&str]| {
            nearest(&environment(own), above.iter().copied().map(environment))
        };
        let both = "PI_SESSION_ID=p CODEX_SESSION_ID=c";
        let (pi, codex) =
            (Inside::Session(Harness::Pi, "p".into()), Inside::Session(Harness::Codex, "c".into()));
        assert_eq!(find("PI_SESSION_ID=", &[]), Inside::Nothing);
        assert_eq!(find(both, &[both, "CODEX_SESSION_ID=c", ""]), pi);
        assert_eq!(find(both, &["PI_SESSION_ID=p CODEX_SESSION_ID=outer"]), codex);
        assert_eq!(find(both, &[both, ""]), Inside::Unclear(vec![Harness::Codex, Harness::Pi]));
        assert_eq!(find("PI_SESSION_ID=p CODEX_SESSION_ID=c CODEX_SANDBOX=seatbelt", &[]), codex);
        assert_eq!(
            find("PI_SESSION_ID=p OPENCODE_PID=7", &["PI_SESSION_ID=p"]),
            Inside::Unnamed(Harness::OpenCode)
        );
    }
}
