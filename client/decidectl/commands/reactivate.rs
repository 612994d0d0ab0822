use anyhow::Result;

use super::resolve::revise;
use crate::args::Author;
use crate::context::Context;

/// Put a resolved or forgotten record back in force
#[derive(clap::Args)]
pub struct Args {
    /// An id, or a unique prefix of one
    id: String,
    /// Why; - reads stdin
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    reasoning: Option<String>,
    #[command(flatten)]
    author: Author,
}

pub async fn run(Args { id, reasoning, author }: Args, context: &Context) -> Result<()> {
    revise("reactivate", id, reasoning, author, context).await
}
