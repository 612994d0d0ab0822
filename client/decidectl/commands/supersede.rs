use anyhow::Result;

use crate::args::{Author, Conditions, Filing, text_or_stdin};
use crate::context::Context;

/// Re-open a verdict, or replace any other record
///
/// On a rejection or a revert, or on an entity for all its verdicts, this writes a `supersede` record that lifts them.
/// On any other record it writes a replacement of the same type. With --by, an existing record replaces the target;
/// a verdict that replaces a verdict lifts nothing.
#[derive(clap::Args)]
pub struct Args {
    /// A record's id, or an entity
    #[arg(value_name = "ID|ENTITY")]
    target: String,
    /// What has changed; - reads stdin
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true, required_unless_present = "by")]
    reasoning: Option<String>,
    /// The existing record that replaces the target
    #[arg(long, value_name = "ID", conflicts_with_all = ["value", "Conditions", "Filing"])]
    by: Option<String>,
    /// The new value, when replacing a fact
    #[arg(long, allow_hyphen_values = true)]
    value: Option<String>,
    #[command(flatten)]
    conditions: Conditions,
    #[command(flatten)]
    filing: Filing,
    #[command(flatten)]
    author: Author,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let mut request = args.filing.revising("supersede");
    request.caller = args.author.caller(context)?;
    request.target = args.target;
    request.reasoning = text_or_stdin(args.reasoning)?;
    request.by = args.by;
    request.value = args.value;
    request.constraint = args.conditions.constraint;
    request.stale_when = args.conditions.stale_when;
    request.expires_when = args.conditions.expires_when;
    request.revisit_after = args.conditions.revisit_after;
    context.print_written(&context.call(request).await?)
}
