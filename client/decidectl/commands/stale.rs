use anyhow::Result;
use decide::{message, v1};

use crate::args::Filters;
use crate::context::Context;
use crate::output;

/// List the records that are due for another look, and why
///
/// Their code has changed or gone, a date has come, or a condition is met. `review settle` confirms one.
#[derive(clap::Args)]
pub struct Args {
    /// At most this many [default: 100]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<u32>,
    #[command(flatten)]
    filters: Filters,
}

pub async fn run(Args { limit, filters }: Args, context: &Context) -> Result<()> {
    let request = message!(v1::StaleRequest { caller: context.caller()?, filter: Some(filters.into()), limit });
    let stale = context.call(request).await?;
    context.print_list(&stale.records, &stale.text, "Nothing is stale.")?;
    if stale.total > stale.records.len() as u64 {
        output::note(&format!("That is {} of {}; -n shows more.", stale.records.len(), stale.total));
    }
    Ok(())
}
