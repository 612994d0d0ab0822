use anyhow::Result;
use decide::{message, v1};

use crate::context::Context;

/// Show one record in full, with its revisions
#[derive(clap::Args)]
pub struct Args {
    /// An id, or a unique prefix of one
    id: String,
    /// As it stood at this time
    #[arg(long, value_name = "TIME")]
    as_of: Option<String>,
}

pub async fn run(Args { id, as_of }: Args, context: &Context) -> Result<()> {
    let shown = context.call(message!(v1::ShowRequest { caller: context.caller()?, id, as_of })).await?;
    context.print(&shown.record, &shown.text)
}
