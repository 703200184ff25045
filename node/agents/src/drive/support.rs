//! What several drivers need of files and reports.

use std::fs;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};

use memchr::memmem::Finder;
use pan_model::Harness;
use pan_model::api::{Answer, Cause, Choice, Step, Trouble};

use super::{Image, Session, Start};
use crate::json::Json;
use crate::lines::Lines;
use crate::{Error, files};

/// The commands of the briefing that need no approval: they only read, or have the agent woken later.
pub const UNASKED: [&str; 6] = [
    "pan search",
    "pan conv list",
    "pan conv summary",
    "pan conv show",
    "pan conv current",
    "pan conv defer self",
];
/// How much of the end of a transcript is searched for its last settings, at first and at most.
const RECENT_BYTES: [u64; 3] = [512 << 10, 8 << 20, 64 << 20];

impl Start {
    /// Writes one of the driver's own files.
    pub(crate) fn write(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        let path = self.scratch.join(name);
        replace(&path, text).map(|()| path)
    }

    /// Fails if the session to resume has an id that is unfit for a command line, or has no
    /// transcript, where an agent might begin an empty one.
    pub(crate) fn check_session(&self) -> Result<(), Error> {
        let Session::Resume { id, transcript } = &self.session else { return Ok(()) };
        if !files::is_session_id(id) {
            return Err(Error::BadName { name: id.clone() });
        }
        fs::File::open(transcript).map(drop).map_err(Error::reading(transcript))
    }
}

impl Image {
    /// The file's bytes in base 64.
    pub(crate) fn base64(&self) -> Result<String, Error> {
        let bytes = fs::read(&self.path).map_err(Error::reading(&self.path))?;
        Ok(data_encoding::BASE64.encode(&bytes))
    }
}

/// Gives a file new contents in one step, keeping its permissions and any link that leads to it.
pub fn replace(path: &Path, text: &str) -> Result<(), Error> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = real.parent().unwrap_or(&real);
    files::create_folder(folder)?;
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        if let Ok(old) = fs::metadata(&real) {
            file.as_file().set_permissions(old.permissions())?;
            file.as_file().sync_all()?;
        }
        file.persist(&real).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Error::writing(path))
}

/// Visits a transcript's recent records that hold any of these words, in order.
///
/// Unless `visit` says that no earlier one can matter, it begins again from further back.
pub fn recent_records(transcript: &Path, words: &[&str], mut visit: impl FnMut(Json<'_>) -> bool) {
    let size = fs::metadata(transcript).map_or(0, |metadata| metadata.len());
    let finders: Vec<_> = words.iter().map(|word| Finder::new(*word)).collect();
    for reach in RECENT_BYTES {
        let Ok(file) = files::open(transcript, size.saturating_sub(reach)) else { return };
        let mut lines = Lines::new(BufReader::with_capacity(128 << 10, file));
        let mut is_enough = reach >= size;
        while let Ok(Some(part)) = lines.read() {
            if finders.iter().any(|finder| finder.find(part.bytes).is_some())
                && let Some(record) = part.text().and_then(Json::parse)
            {
                is_enough |= visit(record);
            }
        }
        if is_enough {
            return;
        }
    }
}

/// The steps of a list of questions, as the agents' question tools take them.
pub fn steps(questions: Json<'_>) -> Vec<Step> {
    let choice = |option: Json<'_>| {
        let [label, description] = option.fields(["label", "description"]);
        Choice { label: label.or(option).text().into(), description: description.text().into() }
    };
    let step = |step: Json<'_>| {
        let [header, question, options, several, multiple] =
            step.fields(["header", "question", "options", "multiSelect", "multiple"]);
        Step {
            header: header.text().into(),
            question: question.text().into(),
            options: options.list().into_iter().map(choice).collect(),
            multiple: several.or(multiple).is_true(),
        }
    };
    questions.list().into_iter().map(step).collect()
}

/// What the model is told of a call or a plan that the user did not allow.
pub fn refusal(answer: &Answer, is_plan: bool) -> String {
    match (answer, is_plan) {
        (Answer::Text { steps }, true) => {
            format!("The user wants the plan changed: {}", steps.concat().join("\n"))
        }
        (Answer::Text { steps }, false) => {
            format!("The user denied this, and said: {}", steps.concat().join("\n"))
        }
        (_, true) => "The user dismissed the plan. Change nothing, and end your turn.".into(),
        (_, false) => "The user denied this.".into(),
    }
}

/// The note on a request that is made again.
pub fn retry_note(trouble: &Trouble, attempt: Json<'_>, most: Json<'_>) -> String {
    let what = trouble.message.trim_end_matches('.');
    format!("{what}. Trying again, {} of {}.", attempt.raw(), most.raw())
}

/// The note on a model that another has stood in for.
pub fn lacks_model(harness: Harness, asked: &str, used: &str) -> String {
    format!("{harness} has no model {asked} here, and uses {used}.")
}

/// What `set_hooks` says of a file that was to have pan's hooks, or not to.
pub fn hooks_outcome(path: &Path, wanted: bool, changed: bool) -> String {
    let path = path.display();
    match (wanted, changed) {
        (true, true) => format!("Added pan's hooks to {path}."),
        (true, false) => format!("pan's hooks are already in {path}."),
        (false, true) => format!("Removed pan's hooks from {path}."),
        (false, false) => format!("pan has no hooks in {path}."),
    }
}

/// Fails if `version` begins with numbers that are lower than `oldest`.
pub fn check_version(harness: Harness, version: &str, oldest: [u32; 3]) -> Result<(), Trouble> {
    let numbers = version.split(['.', ' ', '-']).map_while(|number| number.parse::<u32>().ok());
    if version.starts_with(|c: char| c.is_ascii_digit()) && numbers.lt(oldest) {
        let [major, minor, patch] = oldest;
        let message =
            format!("{harness} {version} is too old for pan, which needs {major}.{minor}.{patch}.");
        return Err(Trouble::new(Cause::TooOld, message).hint("Upgrade it, then send again."));
    }
    Ok(())
}
