use anyhow::Result;
use decide::{message, v1};

use super::history;
use crate::args::Filters;
use crate::context::Context;

/// List the changesets, or one changeset's records, oldest first
#[derive(clap::Args)]
pub struct Args {
    /// The name given to `log --changeset`
    #[arg(conflicts_with = "changeset")]
    id: Option<String>,
    /// At most this many; 0 for all [default: 50 changesets, or all of one's records]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<u32>,
    #[command(flatten)]
    filters: Filters,
}

pub async fn run(Args { id, limit, filters }: Args, context: &Context) -> Result<()> {
    let mut filter = v1::Filter::from(filters);
    if id.is_some() {
        filter.changeset = id;
        let request =
            message!(v1::HistoryRequest { filter: Some(filter), limit: limit.or(Some(0)), oldest_first: true });
        return history::list(request, context).await;
    }
    let found = context
        .call(message!(v1::ChangesetsRequest { caller: context.caller()?, filter: Some(filter), limit }))
        .await?;
    context.print_list(&found.changesets, &found.text, "No changeset matches.")
}
