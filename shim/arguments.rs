//! A call's arguments, read as leniently as models write them.

use anyhow::{Result, anyhow, bail};
use rmcp::model::JsonObject;
use serde_json::Value;

pub struct Arguments(JsonObject);

impl Arguments {
    pub fn new(arguments: Option<JsonObject>) -> Arguments {
        let mut arguments = arguments.unwrap_or_default();
        // Gemini CLI adds this to every tool.
        arguments.retain(|name, value| !value.is_null() && name != "wait_for_previous");
        Arguments(arguments)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn text(&mut self, name: &str) -> Result<Option<String>> {
        self.0.remove(name).map(|value| scalar(name, value)).transpose()
    }

    pub fn required(&mut self, name: &str) -> Result<String> {
        self.text(name)?.ok_or_else(|| anyhow!("the argument {name} is missing"))
    }

    /// A single value counts as a list of one.
    pub fn list(&mut self, name: &str) -> Result<Vec<String>> {
        match self.0.remove(name) {
            Some(Value::Array(items)) => items.into_iter().map(|item| scalar(name, item)).collect(),
            single => single.into_iter().map(|item| scalar(name, item)).collect(),
        }
    }

    pub fn flag(&mut self, name: &str) -> Result<bool> {
        self.text(name)?.map_or(Ok(false), |text| text.parse().map_err(|_| anyhow!("{name} must be true or false")))
    }

    pub fn number(&mut self, name: &str) -> Result<Option<u32>> {
        let whole =
            |text: String| text.trim_end_matches(".0").parse().map_err(|_| anyhow!("{name} must be a whole number"));
        self.text(name)?.map(whole).transpose()
    }

    /// JSON text, given as such or as a value.
    pub fn json(&mut self, name: &str) -> Option<String> {
        self.0.remove(name).map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into))
    }

    /// A line that names what the tool did not take, so that a misspelt argument is not lost in silence.
    pub fn unused(&self) -> String {
        let names: Vec<String> =
            self.0.keys().take(8).map(|name| format!("{:?}", &name[..name.floor_char_boundary(40)])).collect();
        if names.is_empty() { String::new() } else { format!("\nWarning: ignored arguments: {}", names.join(", ")) }
    }
}

fn scalar(name: &str, value: Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => bail!("{name} must be text"),
    }
}
