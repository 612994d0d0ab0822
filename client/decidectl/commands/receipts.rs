use anyhow::Result;
use decide::{message, v1};

use crate::args::Span;
use crate::context::Context;

/// List what was shown to which session, why, and what was cut
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    span: Span,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let found =
        context.call(message!(v1::ReceiptsRequest { caller: context.caller()?, span: Some(args.span.into()) })).await?;
    context.print_list(&found.receipts, &found.text, "No receipt matches.")
}
