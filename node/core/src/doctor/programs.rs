//! The agents and git, as the node finds them.

use pan_agents::Release;
use pan_model::api::{Finding, Trouble};

use crate::node::Node;

pub fn check(node: &Node) -> Vec<Finding> {
    std::thread::scope(|scope| {
        let asking: Vec<_> = (node.instances.all().iter())
            .map(|it| {
                scope.spawn(|| match it.agent.program() {
                    Ok(_) => version(&it.name, it.agent.release()),
                    Err(error) => {
                        let Trouble { message, hint, .. } = error.into();
                        Finding::good(&it.name, message).warning(hint.unwrap_or_default())
                    }
                })
            })
            .collect();
        asking.into_iter().flat_map(|thread| thread.join()).chain([git()]).collect()
    })
}

fn version(name: &str, Release { found, tested, install }: Release) -> Finding {
    match found {
        None => Finding::good(name, "It does not say its version.")
            .problem(format!("Run it in a terminal to see why, or install it again: `{install}`.")),
        Some(found) if numbers(&found) < numbers(tested) => {
            Finding::good(name, format!("Version {found} is older than the tested {tested}."))
                .warning(format!("Update it: `{install}`."))
        }
        Some(found) if found == tested => Finding::good(name, format!("Version {found}.")),
        Some(found) => Finding::good(name, format!("Version {found}; {tested} is the one tested.")),
    }
}

fn git() -> Finding {
    const FIX: &str = "Install a current git with your package manager, then run `pan down`.";
    match pan_git::version() {
        Err(error) => {
            Finding::good("git", crate::error::Error::from(error).sentence()).problem(FIX)
        }
        Ok(found) if numbers(&found) < numbers(pan_git::OLDEST) => {
            Finding::good("git", format!("Version {found} is older than {}.", pan_git::OLDEST))
                .warning(FIX)
        }
        Ok(found) => Finding::good("git", format!("Version {found}.")),
    }
}

fn numbers(version: &str) -> Vec<u32> {
    version.split(['.', '-', ' ']).map_while(|part| part.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use pan_model::api::Health;

    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        let health = |found: Option<&str>| {
            let release = Release { found: found.map(Into::into), tested: "1.11.0", install: "" };
            version("pi", release).health
        };
        assert_eq!(health(Some("1.9.3")), Health::Warning);
        assert_eq!(health(Some("1.100.0-beta")), Health::Good);
        assert_eq!(health(None), Health::Problem);
    }
}
