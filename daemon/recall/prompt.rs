//! Recall for a prompt, where nobody asked and a wrong answer costs attention.

use super::{Hit, search};
use crate::fault::Result;
use crate::memory::Filter;
use crate::service::Context;

/// The records that `prompt` is surely about, best first.
pub async fn for_prompt(context: &Context, prompt: &str) -> Result<Vec<Hit>> {
    let mut hits = search(&context.reader(None), prompt, &Filter::default(), 10).await?;
    hits.retain(|hit| hit.confident);
    Ok(hits)
}
