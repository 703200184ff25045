//! A JSON object that is built or edited while the rest of it keeps its exact text.

use std::fmt;

use serde_json::Value;

use crate::json::Json;

/// Names, and the JSON text of each value.
#[derive(Default)]
pub struct Object(Vec<(String, String)>);

impl Object {
    /// Empty if `json` is no object.
    pub fn of(json: Json<'_>) -> Self {
        let entries = json.entries().into_iter();
        Self(entries.map(|(name, value)| (name.text().into(), value.raw().into())).collect())
    }

    pub fn get(&self, name: &str) -> Json<'_> {
        let found = self.0.iter().find(|(known, _)| known == name);
        found.and_then(|(_, value)| Json::parse(value)).unwrap_or_default()
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> &mut Self {
        self.set_json(name, value.into())
    }

    /// Sets a field to a value that displays as JSON.
    pub fn set_json(&mut self, name: &str, json: impl fmt::Display) -> &mut Self {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, value)) => *value = json.to_string(),
            None => self.0.push((name.to_owned(), json.to_string())),
        }
        self
    }

    /// Sets a field unless it already holds a value of the same type.
    pub fn fill(&mut self, name: &str, value: impl Into<Value>) -> &mut Self {
        let (old, value) = (self.get(name), value.into());
        let fits = match value {
            Value::String(_) => old.is_string(),
            Value::Object(_) => old.is_object(),
            Value::Array(_) => old.is_list(),
            Value::Number(_) => old.number::<f64>().is_some(),
            Value::Bool(_) | Value::Null => old.exists(),
        };
        if fits { self } else { self.set(name, value) }
    }

    /// Edits the object in a field, which is made if need be.
    pub fn edit(&mut self, name: &str, edit: impl FnOnce(&mut Self)) -> &mut Self {
        let mut inner = Self::of(self.get(name));
        edit(&mut inner);
        self.set_json(name, inner)
    }

    pub fn remove(&mut self, name: &str) -> &mut Self {
        self.0.retain(|(known, _)| known != name);
        self
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("{")?;
        for (index, (name, value)) in self.0.iter().enumerate() {
            write!(f, "{}{}:{value}", if index == 0 { "" } else { "," }, Value::from(&**name))?;
        }
        f.write_str("}")
    }
}

/// The JSON list of values that display as JSON.
pub fn list(values: impl IntoIterator<Item = impl fmt::Display>) -> String {
    format!("[{}]", Vec::from_iter(values.into_iter().map(|value| value.to_string())).join(","))
}
