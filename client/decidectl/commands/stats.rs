use anyhow::Result;
use decide::{message, v1};

use crate::context::Context;

/// Count use by tool and agent, the quality of reasons, denials and overrides
#[derive(clap::Args)]
pub struct Args {
    /// From this time: ISO 8601, a date, or an age such as 7d
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
}

pub async fn run(Args { since }: Args, context: &Context) -> Result<()> {
    let stats = context.call(message!(v1::StatsRequest { caller: context.caller()?, since })).await?;
    context.print(&stats, &stats.text)
}
