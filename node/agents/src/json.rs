//! A lazy, forgiving view of JSON: nothing is decoded until it is asked for, and a value of the
//! wrong shape reads as absent.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::Path;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::files::small_text;

/// The text of one valid JSON value, or nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    /// The value that `text` holds, if it holds exactly one.
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok().map(Self::from_raw)
    }

    /// The named fields of the object that `text` holds, checked and picked in one pass.
    pub fn parse_fields<const N: usize>(text: &'a str, names: [&str; N]) -> Option<[Self; N]> {
        let mut found = [Self::default(); N];
        let whole = each_entry(text, |key, value| {
            let key = key.word();
            if let Some(index) = names.iter().position(|name| *name == key) {
                found[index] = value;
            }
        });
        whole.then_some(found)
    }

    /// The named fields of an object, picked in one pass.
    pub fn fields<const N: usize>(self, names: [&str; N]) -> [Self; N] {
        let fields = self.is_object().then(|| Self::parse_fields(self.0, names));
        fields.flatten().unwrap_or([Self::default(); N])
    }

    /// One field of an object.
    pub fn get(self, name: &str) -> Self {
        let [value] = self.fields([name]);
        value
    }

    /// The keys and values of an object, in order.
    pub fn entries(self) -> Vec<(Self, Self)> {
        let mut entries = Vec::new();
        each_entry(self.0, |key, value| entries.push((key, value)));
        entries
    }

    /// The elements of an array.
    pub fn list(self) -> Vec<Self> {
        if !self.is_list() {
            return Vec::new();
        }
        let elements: Vec<&RawValue> = serde_json::from_str(self.0).unwrap_or_default();
        elements.into_iter().map(Self::from_raw).collect()
    }

    /// A string as written, escapes and all: for tags and ids, which have none.
    pub fn word(self) -> &'a str {
        self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or_default()
    }

    /// A string, with a replacement mark for each half of a character.
    pub fn text(self) -> Cow<'a, str> {
        let word = self.word();
        if memchr::memchr(b'\\', word.as_bytes()).is_none() {
            return Cow::Borrowed(word);
        }
        // Asking for bytes is how serde_json lets a lone surrogate through.
        let text = serde_json::Deserializer::from_str(self.0).deserialize_bytes(Lossy);
        Cow::Owned(text.unwrap_or_default())
    }

    /// A string that is not empty.
    pub fn some_text(self) -> Option<String> {
        (!self.word().is_empty()).then(|| self.text().into_owned())
    }

    /// A whole number.
    pub fn number<T: std::str::FromStr>(self) -> Option<T> {
        self.0.parse().ok()
    }

    /// The value's JSON text, a slice of what it was parsed from.
    pub fn raw(self) -> &'a str {
        self.0
    }

    /// Where the value lies in the text that it was parsed from, unless it is absent.
    pub fn range_in(self, text: &str) -> Option<Range<usize>> {
        let start = self.0.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
        Some(start..start + self.0.len())
            .filter(|range| !range.is_empty() && range.end <= text.len())
    }

    /// Neither absent nor null.
    pub fn exists(self) -> bool {
        !matches!(self.0, "" | "null")
    }

    pub fn is_true(self) -> bool {
        self.0 == "true"
    }

    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn is_list(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    /// This value if it exists, else the other.
    pub fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    fn from_raw(raw: &'a RawValue) -> Self {
        Self(raw.get())
    }
}

/// A file of settings. One that cannot be read is empty: the agent reports that itself.
pub struct Document(String);

impl Document {
    pub fn read(path: &Path) -> Self {
        Self(small_text(path).unwrap_or_default())
    }

    pub fn json(&self) -> Json<'_> {
        Json::parse(self.0.trim_start_matches('\u{feff}')).unwrap_or_default()
    }
}

/// Calls `visit` for each entry, and says whether `text` was one whole object.
fn each_entry<'a>(text: &'a str, visit: impl FnMut(Json<'a>, Json<'a>)) -> bool {
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.deserialize_map(Entries(visit)).and_then(|()| parser.end()).is_ok()
}

struct Entries<F>(F);

impl<'a, F: FnMut(Json<'a>, Json<'a>)> Visitor<'a> for Entries<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, value)) = map.next_entry()? {
            (self.0)(Json::from_raw(key), Json::from_raw(value));
        }
        Ok(())
    }
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        if let Ok(text) = str::from_utf8(bytes) {
            return Ok(text.to_owned());
        }
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            // A surrogate is three invalid bytes, of which this is the first.
            if chunk.invalid().first() == Some(&0xED) {
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_of_the_wrong_shape_reads_as_absent() {
        let value = Json::parse(r#"{"a": 1, "b": ["x\n"], "c": null}"#).unwrap();
        assert_eq!(value.get("a").number(), Some(1));
        assert_eq!(value.get("a").text(), "");
        assert_eq!(value.get("b").list()[0].text(), "x\n");
        assert!(!value.get("b").get("x").exists());
        assert!(!value.get("c").exists());
        assert!(value.list().is_empty());
    }
}
