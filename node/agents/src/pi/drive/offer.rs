//! The models, commands and skills that Pi has in a folder. A model's id is `provider/id`.

use std::path::Path;

use pan_model::api::{Model, Price, Skill, SlashCommand};

use crate::installation::Installation;
use crate::json::{Document, Json};
use crate::skills;

const LEVELS: [&str; 7] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
/// A model has these levels only if it says so.
const RARE_LEVELS: [&str; 2] = ["xhigh", "max"];
const SKILL_DEPTH: usize = 4;

/// A model as Pi describes it.
pub fn model(entry: Json<'_>) -> Model {
    let [provider, id, name, reasoning, levels, input, cost] =
        entry.fields(["provider", "id", "name", "reasoning", "thinkingLevelMap", "input", "cost"]);
    let efforts = LEVELS.into_iter().filter(|level| match levels.get(level).raw() {
        "" => reasoning.is_true() && !RARE_LEVELS.contains(level),
        mapped => reasoning.is_true() && mapped != "null",
    });
    let [read, written] = cost.fields(["input", "output"]).map(Json::number::<f64>);
    // Pi says zero where it has not been told a price.
    let price = read.zip(written).filter(|&(input, output)| input > 0.0 || output > 0.0);
    Model {
        id: format!("{}/{}", provider.text(), id.text()),
        name: name.or(id).text().into(),
        efforts: efforts.map(str::to_owned).collect(),
        default_effort: None,
        vision: Some(input.list().iter().any(|kind| kind.word() == "image")),
        price: price.map(|(input, output)| Price { input, output }),
    }
}

/// The entries of `get_commands`, without pan's own.
pub fn commands(entries: &[Json<'_>]) -> Vec<SlashCommand> {
    let commands = entries.iter().map(|entry| {
        let [name, description] = entry.fields(["name", "description"]).map(|it| it.text().into());
        SlashCommand { name, description }
    });
    commands.filter(|command| command.name != "pan-mode").collect()
}

/// The skills among the entries of `get_commands`, which include those of packages.
pub fn loaded_skills(entries: &[Json<'_>]) -> Vec<Skill> {
    let skill = |entry: &Json<'_>| {
        let [name, description, source] = entry.fields(["name", "description", "sourceInfo"]);
        Some(Skill {
            name: name.text().strip_prefix("skill:")?.into(),
            description: description.text().into(),
            enabled: true,
            path: source.get("path").text().into(),
        })
    };
    entries.iter().filter_map(skill).collect()
}

/// The project's skills and the person's. A project's are off until Pi trusts it.
pub fn skills(installation: &Installation, cwd: &Path) -> Vec<Skill> {
    let person = installation.expand("~");
    let shared =
        skills::project_folders(cwd).filter(|it| *it != person).map(|it| it.join(".agents"));
    let (project, home) = (cwd.join(".pi"), &installation.home);
    let mut found = skills_of(installation, &project, shared);
    if !is_trusted(home, cwd) {
        found.iter_mut().for_each(|skill| skill.enabled = false);
    }
    found.extend(skills_of(installation, home, [person.join(".agents")]));
    found.sort_by_key(|skill| !skill.enabled);
    skills::distinct(found)
}

/// The skills in one of Pi's folders and in those that agents share, as that folder's settings leave them.
fn skills_of(
    installation: &Installation,
    own: &Path,
    shared: impl IntoIterator<Item = std::path::PathBuf>,
) -> Vec<Skill> {
    let settings = Document::read(&own.join("settings.json"));
    let entries: Vec<_> =
        settings.json().get("skills").list().into_iter().map(Json::text).collect();
    let (excluded, added): (Vec<_>, Vec<_>) =
        entries.iter().partition(|it| it.starts_with(['-', '!']));
    let added = added.iter().map(|it| own.join(installation.expand(it.trim_start_matches('+'))));
    let folders = [own.to_owned()].into_iter().chain(shared).map(|folder| folder.join("skills"));
    let mut found: Vec<_> =
        folders.chain(added).flat_map(|it| skills::below(&it, SKILL_DEPTH)).collect();
    for skill in &mut found {
        let mut paths = Path::new(&skill.path).ancestors().take(2);
        skill.enabled = !paths.any(|path| {
            excluded
                .iter()
                .any(|it| path.ends_with(installation.expand(it[1..].trim_start_matches("./"))))
        });
    }
    found
}

fn is_trusted(home: &Path, cwd: &Path) -> bool {
    let [decisions, settings] =
        ["trust.json", "settings.json"].map(|it| Document::read(&home.join(it)));
    let mut decisions = cwd.ancestors().map(|it| decisions.json().get(&it.to_string_lossy()));
    let always = settings.json().get("defaultProjectTrust").word() == "always";
    decisions.find(|decision| decision.exists()).map_or(always, Json::is_true)
}
