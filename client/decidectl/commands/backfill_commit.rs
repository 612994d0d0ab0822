use anyhow::Result;
use decide::{message, v1};

use crate::context::Context;

/// Link a commit to the recent records whose files it touches
///
/// The daemon does this for each commit that follows a record. This is for a record that followed its commit.
#[derive(clap::Args)]
pub struct Args {
    /// The commit [default: HEAD]
    commit: Option<String>,
    /// The same, as an option
    #[arg(long, value_name = "COMMIT", conflicts_with = "commit")]
    hash: Option<String>,
    /// The oldest records to link [default: 24h]
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Also link records about what the commit does not touch
    #[arg(long)]
    all: bool,
    /// Link this record instead, which then counts as merged wherever the commit is; repeat for more
    #[arg(long = "record", value_name = "ID", conflicts_with_all = ["since", "all"])]
    records: Vec<String>,
}

pub async fn run(Args { commit, hash, since, all, records }: Args, context: &Context) -> Result<()> {
    let request =
        message!(v1::LinkCommitRequest { caller: context.caller()?, commit: commit.or(hash), since, all, records });
    let done = context.call(request).await?;
    context.print(&done, &format!("{}Records linked to {:.12}: {}.\n", done.text, done.commit, done.linked.len()))
}
