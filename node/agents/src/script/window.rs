//! The steps that fit in a model's context, kept so as each arrives.
//!
//! Old tool calls are shortened first. Then the oldest turns go, and last the oldest steps of the
//! newest turn. The first prompt and the newest turn's prompt always stay.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Step;

/// Code and JSON take more tokens than prose, and too low a guess would overflow the context.
const ASCII_PER_TOKEN: usize = 3;
/// What a model API wraps around each step.
const STEP_TOKENS: usize = 20;
/// What is left of each part of an old tool call.
const SHORT_TOKENS: usize = 120;
/// Kept free for the steps that [`Window::finish`] adds.
const SPARE_TOKENS: usize = 100;
const CUT: &str = "\n[… cut …]\n";

/// The steps so far, by their number in the timeline.
#[derive(Default)]
pub struct Window {
    room: usize,
    entries: BTreeMap<usize, Entry>,
    next: usize,
    /// The prompts that begin a turn.
    turns: BTreeSet<usize>,
    first_prompt: Option<usize>,
    calls: HashMap<String, usize>,
    used: usize,
    /// Tool calls before this number are short.
    recent: usize,
    used_by_recent: usize,
    /// The newest summary, and the number of the step that follows it.
    summary: Option<(usize, String)>,
    fitted: Fitted,
}

/// The steps that fit, and how many did not.
#[derive(Default)]
pub struct Fitted {
    pub steps: Vec<(Option<Timestamp>, Step)>,
    pub shortened: usize,
    /// Whole turns that were dropped.
    pub turns: usize,
    /// Steps that were dropped from a turn whose prompt stays.
    pub others: usize,
    /// A summary stands in for what was dropped.
    pub summarised: bool,
}

struct Entry {
    at: Option<Timestamp>,
    step: Step,
    call: Option<String>,
    answered: bool,
    shortened: bool,
    /// Later steps of the turn that this begins were dropped.
    lost: usize,
    cost: usize,
}

/// A guess at the tokens in a text that errs on the high side.
pub fn tokens(text: &str) -> usize {
    text.chars().map(weight).sum::<usize>().div_ceil(ASCII_PER_TOKEN)
}

impl Window {
    pub fn new(room: usize) -> Self {
        Self { room: room.saturating_sub(SPARE_TOKENS), ..Self::default() }
    }

    pub fn prompt(&mut self, at: Option<Timestamp>, text: String, steering: bool) {
        if !steering || self.first_prompt.is_none() {
            self.first_prompt.get_or_insert(self.next);
            self.turns.insert(self.next);
        }
        self.push(at, None, Step::User(text));
    }

    pub fn reply(&mut self, at: Option<Timestamp>, text: String) {
        self.push(at, None, Step::Assistant(text));
    }

    pub fn call(&mut self, at: Option<Timestamp>, id: Option<String>, name: String, input: Value) {
        self.calls.extend(id.clone().map(|id| (id, self.next)));
        self.push(at, id, Step::Tool { name, input, output: String::new(), failed: false });
    }

    /// Adds a result to its call. One without an id answers a call just before it that has none.
    pub fn result(&mut self, at: Option<Timestamp>, id: Option<String>, text: &str, bad: bool) {
        let number = match &id {
            Some(id) => self.calls.get(id).copied(),
            None => self.entries.last_key_value().and_then(|(number, last)| {
                (matches!(last.step, Step::Tool { .. }) && last.call.is_none()).then_some(*number)
            }),
        };
        let number = number.unwrap_or_else(|| {
            self.call(at, id, "earlier_call".into(), json!({}));
            self.next - 1
        });
        let Some(mut entry) = self.take(number) else { return };
        if let Step::Tool { output, failed, .. } = &mut entry.step {
            crate::text::append(output, text);
            *failed |= bad;
        }
        entry.answered = true;
        self.put(number, entry);
        self.fit();
    }

    pub fn summary(&mut self, mut text: String) {
        clip(&mut text, self.room / 5);
        self.summary = Some((self.next, text));
    }

    pub fn finish(mut self) -> Fitted {
        let mut gap = (self.fitted.turns + self.fitted.others > 0)
            .then(|| "[Part of the conversation is left out here, to fit.]".to_owned());
        if let Some((gap, (end, summary))) = gap.as_mut().zip(self.summary.take()) {
            while self.second_turn().is_some_and(|start| start < end) && self.drop_turn() {}
            self.used += tokens(&summary);
            self.fit();
            gap.extend(["\n\nAn earlier summary of it:\n\n", &summary]);
            self.fitted.summarised = true;
        }
        let Self { entries, mut fitted, first_prompt, .. } = self;
        if first_prompt.is_none() || first_prompt.as_ref() != entries.keys().next() {
            fitted.steps.push((None, Step::User("[The conversation begins here.]".into())));
        }
        let mut expected = 0;
        for (number, Entry { at, mut step, answered, shortened, .. }) in entries {
            if number > expected && !fitted.steps.is_empty() {
                fitted.steps.extend(gap.take().map(|gap| (None, Step::Assistant(gap))));
            }
            expected = number + 1;
            if let Step::Tool { output, .. } = &mut step
                && output.trim().is_empty()
            {
                *output = if answered { "[No output]" } else { "[No result was recorded]" }.into();
            }
            fitted.shortened += usize::from(shortened);
            fitted.steps.push((at, step));
        }
        fitted.steps.extend(gap.map(|gap| (None, Step::Assistant(gap))));
        fitted
    }

    fn push(&mut self, at: Option<Timestamp>, call: Option<String>, step: Step) {
        let entry = Entry { at, step, call, answered: false, shortened: false, lost: 0, cost: 0 };
        self.put(self.next, entry);
        self.next += 1;
        self.fit();
    }

    /// No step may be so large that it leaves no room for the others that always stay.
    fn put(&mut self, number: usize, mut entry: Entry) {
        let limit = match entry.step {
            Step::Tool { .. } if number < self.recent => SHORT_TOKENS.min(self.room / 8),
            Step::Tool { .. } => self.room / 8,
            _ => self.room / 3,
        };
        let (mut texts, name) = match &mut entry.step {
            Step::User(text) | Step::Assistant(text) => (vec![text], ""),
            Step::Tool { name, input, output, .. } => {
                let fields = input.as_object_mut().into_iter().flat_map(|input| input.values_mut());
                let fields = fields.filter_map(|field| match field {
                    Value::String(text) => Some(text),
                    _ => None,
                });
                (fields.chain([output]).collect(), name.as_str())
            }
        };
        entry.cost = STEP_TOKENS + tokens(name);
        for text in &mut texts {
            entry.shortened |= clip(text, limit);
            entry.cost += tokens(text);
        }
        self.used += entry.cost;
        self.used_by_recent += if number < self.recent { 0 } else { entry.cost };
        self.entries.insert(number, entry);
    }

    fn take(&mut self, number: usize) -> Option<Entry> {
        let entry = self.entries.remove(&number)?;
        self.used -= entry.cost;
        self.used_by_recent -= if number < self.recent { 0 } else { entry.cost };
        Some(entry)
    }

    fn fit(&mut self) {
        while self.used > self.room {
            let gained = (self.used_by_recent > self.room / 3 && self.shorten())
                || self.drop_turn()
                || self.drop_step();
            if !gained {
                return;
            }
        }
    }

    /// Makes the oldest recent step an old one.
    fn shorten(&mut self) -> bool {
        let Some((&number, _)) = self.entries.range(self.recent..).next() else { return false };
        let Some(entry) = self.take(number) else { return false };
        self.recent = number + 1;
        self.put(number, entry);
        true
    }

    /// The oldest step that may be dropped.
    fn oldest(&self) -> Option<usize> {
        let newest_prompt = self.turns.last().copied();
        let mut numbers = self.entries.keys().copied();
        numbers.find(|number| ![self.first_prompt, newest_prompt].contains(&Some(*number)))
    }

    /// Where the turn after that of the oldest step begins.
    fn second_turn(&self) -> Option<usize> {
        self.turns.range(self.oldest()? + 1..).next().copied()
    }

    /// Drops the oldest turn unless it is the newest.
    fn drop_turn(&mut self) -> bool {
        let Some((start, end)) = self.oldest().zip(self.second_turn()) else { return false };
        let numbers: Vec<_> = self.entries.range(start..end).map(|(number, _)| *number).collect();
        if self.turns.remove(&start) {
            self.fitted.turns += 1;
            self.fitted.others -= self.entries.get(&start).map_or(0, |prompt| prompt.lost);
        } else {
            self.fitted.others += numbers.len();
        }
        numbers.into_iter().for_each(|number| self.forget(number));
        true
    }

    fn drop_step(&mut self) -> bool {
        let Some(number) = self.oldest() else { return false };
        self.forget(number);
        self.fitted.others += 1;
        if let Some(prompt) = self.turns.last().and_then(|prompt| self.entries.get_mut(prompt)) {
            prompt.lost += 1;
        }
        true
    }

    fn forget(&mut self, number: usize) {
        let call = self.take(number).and_then(|entry| entry.call);
        if let Some(call) = call.filter(|call| self.calls.get(call) == Some(&number)) {
            self.calls.remove(&call);
        }
    }
}

/// In parts of a token.
fn weight(c: char) -> usize {
    if c.is_ascii() { 1 } else { (c.len_utf8() - 1) * ASCII_PER_TOKEN * 2 / 3 }
}

/// Cuts the middle out of a text that has more tokens than `limit`, and says whether it did.
fn clip(text: &mut String, limit: usize) -> bool {
    if text.len() <= limit || tokens(text) <= limit {
        return false;
    }
    let half = limit.saturating_sub(tokens(CUT)) * ASCII_PER_TOKEN / 2;
    let bytes = |chars: &mut dyn Iterator<Item = char>| -> usize {
        let mut left = half;
        let kept =
            chars.take_while(|c| left.checked_sub(weight(*c)).map(|rest| left = rest).is_some());
        kept.map(char::len_utf8).sum()
    };
    let (head, tail) = (bytes(&mut text.chars()), bytes(&mut text.chars().rev()));
    *text = [&text[..head], CUT, &text[text.len() - tail..]].concat();
    true
}
