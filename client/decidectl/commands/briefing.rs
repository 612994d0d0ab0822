use std::io::{self, IsTerminal};

use anyhow::Result;
use decide::{message, v1};

use crate::context::Context;
use crate::output;

/// Print what an agent is told at its start
#[derive(clap::Args)]
pub struct Args {
    /// An entity, an area or a task in words; repeat for more [default: the session's focus, or the files changed on this branch]
    #[arg(long, value_name = "ENTITY")]
    focus: Vec<String>,
    /// The most that it may take [default: the setting digest_max_bytes; eight times that with --full]
    #[arg(long, value_name = "BYTES")]
    budget: Option<u32>,
    /// Only a table of contents, of at most 800 bytes
    #[arg(long)]
    index: bool,
    /// Also restore the latest checkpoint, with what has happened since
    #[arg(long)]
    full: bool,
}

pub async fn run(Args { focus, budget, index, full }: Args, context: &Context) -> Result<()> {
    let briefing =
        context.call(message!(v1::BriefingRequest { caller: context.caller()?, focus, budget, index, full })).await?;
    if briefing.text.is_empty() && !briefing.sections.is_empty() {
        output::warn("the budget is too small for anything");
    }
    // What a script gets keeps to the budget, to the byte.
    let ending = if io::stdout().is_terminal() && !briefing.text.is_empty() { "\n" } else { "" };
    context.print(&briefing, &format!("{}{ending}", briefing.text))
}
