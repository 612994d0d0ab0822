use anyhow::Result;

use crate::args::{Author, Filing, text_or_stdin};
use crate::context::Context;

/// Change a record's title, tags, priority or area
///
/// The tags given replace the old ones. An empty value clears a field.
#[derive(clap::Args)]
pub struct Args {
    /// An id, or a unique prefix of one
    id: String,
    #[command(flatten)]
    filing: Filing,
    /// Why it is amended; the record's own reasoning stays
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    reasoning: Option<String>,
    #[command(flatten)]
    author: Author,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let mut request = args.filing.revising("amend");
    request.caller = args.author.caller(context)?;
    request.target = args.id;
    request.reasoning = text_or_stdin(args.reasoning)?;
    context.print_written(&context.call(request).await?)
}
