//! A file that came with a message, and the name that it is stored under.

use serde::{Deserialize, Serialize};

use crate::ids::prefix;

/// The most bytes of the given name that a stored name keeps.
const MAX_STEM: usize = 120;
const MAX_EXTENSION: usize = 16;

/// An attachment's record; its content is the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attached {
    pub name: String,
    pub len: u64,
    #[serde(with = "serde_bytes")]
    pub hash: [u8; 16],
}

impl Attached {
    /// Names a file by what is harmless of its own name, and by its bytes.
    pub fn new(name: &str, bytes: &[u8]) -> Self {
        let name = name.rsplit(['/', '\\']).next().unwrap_or_default();
        let name = name.replace(|character| !is_harmless(character), "_");
        let name = name.trim_start_matches(['.', '-']);
        let dot = name.rfind('.').filter(|dot| name.len() - dot <= MAX_EXTENSION);
        let (stem, extension) = name.split_at(dot.unwrap_or(name.len()));
        let stem =
            if stem.is_empty() { "file" } else { &stem[..stem.floor_char_boundary(MAX_STEM)] };
        let hash = hash(bytes);
        let tag = data_encoding::HEXLOWER.encode(&hash[..6]);
        Self { name: format!("{stem}-{tag}{extension}"), len: bytes.len() as u64, hash }
    }

    /// Whether these are its bytes.
    pub fn holds(&self, bytes: &[u8]) -> bool {
        self.hash == hash(bytes)
    }

    /// Whether its name is one that [`Attached::new`] could give, and so is safe as a file's.
    pub fn is_well_named(&self) -> bool {
        (1..200).contains(&self.name.len())
            && !self.name.starts_with(['.', '-'])
            && self.name.chars().all(is_harmless)
    }
}

fn is_harmless(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '.' | '-' | '_')
}

fn hash(bytes: &[u8]) -> [u8; 16] {
    prefix(*blake3::hash(bytes).as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn any_name_becomes_a_safe_one(name in "(\\PC|[./\\\\\n\0]){0,300}") {
            assert!(Attached::new(&name, b"x").is_well_named());
        }
    }

    #[test]
    fn a_name_keeps_its_extension_and_follows_the_bytes() {
        let name = |bytes| Attached::new("../../my shot.png", bytes).name;
        assert!(name(b"a").starts_with("my_shot-") && name(b"a").ends_with(".png"));
        assert_eq!(name(b"a"), name(b"a"));
        assert_ne!(name(b"a"), name(b"b"));
    }
}
