//! What this machine's OpenCode is set up with: models, MCP servers and skills.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::OpenCode;
use crate::files::small_text;
use crate::json::{Document, Json};

/// A model, and the provider that serves it.
#[derive(Clone, Default, PartialEq)]
pub struct Model {
    pub provider: String,
    pub id: String,
}

/// The settings that apply in a folder.
pub struct Config {
    /// The last outranks the others.
    layers: Vec<Value>,
    /// The folders that may hold skills and commands.
    pub folders: Vec<PathBuf>,
    /// The models last picked in the terminal, the latest first.
    pub recent: Vec<Model>,
}

impl Model {
    /// As a message or a session names it.
    pub fn read(model: Json<'_>) -> Option<Self> {
        let [provider, model, id] = model.fields(["providerID", "modelID", "id"]);
        Some(Self { provider: provider.some_text()?, id: model.or(id).some_text()? })
    }

    /// From `provider/model`.
    pub fn parse(name: &str) -> Option<Self> {
        let (provider, id) = name.split_once('/').filter(|_| !name.contains(' '))?;
        Some(Self { provider: provider.into(), id: id.into() })
    }
}

impl std::fmt::Display for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.provider, self.id)
    }
}

impl Config {
    /// The person's settings, and those of the project in `cwd`.
    pub fn read(opencode: &OpenCode, cwd: Option<&Path>) -> Self {
        let text = |name| opencode.installation.text(name);
        let own = opencode.folder("XDG_CONFIG_HOME", "~/.config");
        let mut project = Vec::from_iter(cwd.into_iter().flat_map(Path::ancestors));
        project.reverse();
        let mut folders = Vec::from_iter(project.iter().map(|folder| folder.join(".opencode")));
        folders.push(opencode.installation.expand("~/.opencode"));
        folders.extend(text("OPENCODE_CONFIG_DIR").map(PathBuf::from));

        let files_in =
            |folder: &Path| ["opencode.json", "opencode.jsonc"].map(|it| folder.join(it));
        let mut files = vec![own.join("config.json")];
        files.extend(files_in(&own));
        files.extend(text("OPENCODE_CONFIG").map(PathBuf::from));
        files.extend(
            project.into_iter().chain(folders.iter().map(PathBuf::as_path)).flat_map(files_in),
        );
        let texts = files.iter().filter_map(|file| small_text(file));
        let texts = texts.chain(text("OPENCODE_CONFIG_CONTENT").map(str::to_owned));
        let parse =
            |text: String| jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok();

        let picks =
            Document::read(&opencode.folder("XDG_STATE_HOME", "~/.local/state").join("model.json"));
        let recent =
            picks.json().get("recent").list().into_iter().filter_map(Model::read).collect();
        folders.push(own);
        Self { layers: texts.filter_map(parse).collect(), folders, recent }
    }

    /// A setting's value in each file that has it, the one that counts first.
    pub fn values<'a>(&'a self, path: &'a [&str]) -> impl Iterator<Item = &'a Value> {
        let find = |layer| path.iter().try_fold(layer, |value: &'a Value, name| value.get(name));
        self.layers.iter().rev().filter_map(find)
    }

    /// The models that the person has chosen, the one that a new session would get first.
    pub fn chosen_models(&self) -> Vec<Model> {
        let set = self.values(&["model"]).next().and_then(|name| Model::parse(name.as_str()?));
        set.into_iter().chain(self.recent.iter().cloned()).collect()
    }

    /// Whether the settings show that this model can be used here. Others may be too.
    pub fn vouches_for(&self, model: &Model) -> bool {
        self.chosen_models().contains(model)
            || self.values(&["provider", &model.provider, "models", &model.id]).next().is_some()
    }
}

/// Whether a text fits the pattern of a permission rule, in which `*` stands for anything.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    let find = |text: &'_ str, piece: &str| text.find(piece).map(|at| at + piece.len());
    let fits =
        |text: &str| middle.split('*').try_fold(0, |at, it| Some(at + find(&text[at..], it)?));
    // A command's pattern covers it without arguments too.
    between.and_then(fits).is_some() || pattern.strip_suffix(" *") == Some(text)
}
