use anyhow::Result;
use decide::{message, v1};

use crate::args::{Author, text_or_stdin};
use crate::context::Context;

/// Mark a record as dealt with; a verdict is lifted by it
#[derive(clap::Args)]
pub struct Args {
    /// An id, or a unique prefix of one
    id: String,
    /// What settled it; - reads stdin
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    reasoning: String,
    #[command(flatten)]
    author: Author,
}

pub async fn run(Args { id, reasoning, author }: Args, context: &Context) -> Result<()> {
    revise("resolve", id, Some(reasoning), author, context).await
}

/// Changes a record's status.
pub async fn revise(
    action: &str,
    target: String,
    reasoning: Option<String>,
    author: Author,
    context: &Context,
) -> Result<()> {
    let (caller, reasoning) = (author.caller(context)?, text_or_stdin(reasoning)?);
    context.print_written(
        &context.call(message!(v1::ReviseRequest { caller, target, action: action.into(), reasoning })).await?,
    )
}
