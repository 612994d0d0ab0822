//! The messages of the `decide.v1` gRPC API. Build them with [`message!`](crate::message).

#![allow(clippy::large_enum_variant, reason = "generated code")]

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

include!(concat!(env!("OUT_DIR"), "/client/decide.v1.rs"));

fn json<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::from_str::<&RawValue>(text).map_err(S::Error::custom)?.serialize(serializer)
}

fn optional_json<S: Serializer>(text: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    json(text.as_deref().unwrap_or("null"), serializer)
}
