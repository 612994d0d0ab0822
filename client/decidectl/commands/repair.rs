use anyhow::Result;

use super::restore::replace_store;
use crate::context::Context;
use crate::output::tame;

/// Build a sound store from all that can be read of a damaged one, for all projects
///
/// Its backups fill the gaps. It says what is lost, and keeps a copy of what it replaces.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> Result<()> {
    let (done, kept) = replace_store(&["--repair".as_ref()], context).await?;
    let [entries, filled, lost] = ["entries", "from_backups", "lost"].map(|count| &done[count]);
    let end = if done["has_end"] == true { "" } else { ", and any that came after the last one saved" };
    context.print(
        &done,
        &tame(format_args!("Entries saved: {entries}, {filled} of them from backups. Lost: {lost}{end}.{kept}\n")),
    )
}
