use anyhow::Result;
use decide::{message, v1};

use crate::context::Context;
use crate::output::Progress;

/// Build everything that is derived from the log again: status, the search index and the vectors
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> Result<()> {
    let done = context.call_patiently(v1::ReindexRequest::default()).await?;
    if let folder @ Some(_) = context.call(v1::ModelRequest::default()).await?.folder {
        let mut replies = context.client()?.stream(message!(v1::EmbedRequest { folder })).await?;
        let mut progress = Progress::new("embedding", "{pos}/{len}, {eta} left")?;
        while let Some(reply) = replies.next().await? {
            progress.set(reply.done, Some(reply.total));
        }
    }
    context.print(&done, &format!("Entries indexed again: {}.\n", done.entries))
}
