use anyhow::Result;
use decide::{message, v1};

use crate::args::{Author, text_or_stdin};
use crate::context::Context;

/// Take a record out of searches, briefings and standings; --as-of still sees it, and `reactivate` brings it back
#[derive(clap::Args)]
pub struct Args {
    /// An id, or a unique prefix of one
    id: String,
    /// Also mark its text for `compact` to erase
    #[arg(long)]
    purge: bool,
    /// Why; - reads stdin
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    reasoning: Option<String>,
    #[command(flatten)]
    author: Author,
}

pub async fn run(Args { id, purge, reasoning, author }: Args, context: &Context) -> Result<()> {
    let (caller, reasoning) = (author.caller(context)?, text_or_stdin(reasoning)?);
    let request = message!(v1::ReviseRequest { caller, target: id, action: "forget".into(), reasoning, purge });
    context.print_written(&context.call(request).await?)
}
