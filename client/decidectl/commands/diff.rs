use anyhow::Result;
use decide::{message, v1};

use super::history;
use crate::args::Filters;
use crate::context::Context;

/// List an entity's records with their diffs, newest first
#[derive(clap::Args)]
pub struct Args {
    /// What lies inside it counts too
    #[arg(conflicts_with = "within")]
    entity: String,
    /// At most this many; 0 for all [default: 50]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<u32>,
    #[command(flatten)]
    filters: Filters,
}

pub async fn run(Args { entity, limit, filters }: Args, context: &Context) -> Result<()> {
    let mut filter = v1::Filter::from(filters);
    filter.entity = Some(entity);
    history::list(
        message!(v1::HistoryRequest { filter: Some(filter), limit, layout: v1::Layout::Diffs.into() }),
        context,
    )
    .await
}
