//! What one run has used, from totals that Claude Code carries over a resume and zeroes on `/clear`.

use pan_model::api::Usage;

use crate::json::Json;

/// The tokens and cost of a run.
#[derive(Default)]
pub struct Meter {
    pub usage: Usage,
    /// Claude Code's totals when they were last seen.
    seen: Usage,
}

impl Meter {
    /// Starts from the totals of earlier runs, in the reply to `get_usage`.
    pub fn resumed(reply: Json<'_>) -> Self {
        let [models, cost] = reply.get("session").fields(["model_usage", "total_cost_usd"]);
        Self { usage: Usage::default(), seen: totals(models, cost) }
    }

    /// Takes the totals of a turn's result.
    pub fn count(&mut self, result: Json<'_>, model: &str) {
        let [models, cost] = result.fields(["modelUsage", "total_cost_usd"]);
        let now = totals(models, cost);
        let seen = std::mem::replace(&mut self.seen, now);
        let usage = &mut self.usage;
        usage.input = usage.input.saturating_add(now.input.saturating_sub(seen.input));
        usage.output = usage.output.saturating_add(now.output.saturating_sub(seen.output));
        if let Some(cost) = now.cost {
            *usage.cost.get_or_insert(0.0) += (cost - seen.cost.unwrap_or(0.0)).max(0.0);
        }
        usage.window = models.get(model).get("contextWindow").number().or(usage.window);
    }

    /// Takes the size of the context from a reply's `usage`.
    pub fn measure(&mut self, usage: Json<'_>) {
        let tokens = sum(usage.fields([
            "input_tokens",
            "cache_read_input_tokens",
            "cache_creation_input_tokens",
            "output_tokens",
        ]));
        self.usage.context = Some(tokens).filter(|&tokens| tokens > 0).or(self.usage.context);
    }
}

fn totals(models: Json<'_>, cost: Json<'_>) -> Usage {
    let models = models.entries();
    let read = ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];
    // For a model that it does not know, Claude Code guesses at the price.
    let is_guess = models.iter().any(|(_, model)| model.get("costBasis").word() == "unknown");
    Usage {
        input: sum(models.iter().flat_map(|(_, model)| model.fields(read))),
        output: sum(models.iter().map(|(_, model)| model.get("outputTokens"))),
        cost: cost.number().filter(|_| !is_guess),
        ..Usage::default()
    }
}

fn sum<'a>(counts: impl IntoIterator<Item = Json<'a>>) -> u64 {
    counts.into_iter().filter_map(Json::number).fold(0, u64::saturating_add)
}
