use anyhow::Result;
use decide::{message, v1};

use crate::context::Context;

/// Show the project, its counts and its newest records
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> Result<()> {
    let status = context.call(message!(v1::StatusRequest { caller: context.caller()? })).await?;
    context.print(&status, &status.text)
}
