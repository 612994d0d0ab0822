use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::context::Context;
use crate::{Cli, output};

/// Print a shell's completion script
#[derive(clap::Args)]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub async fn run(args: Args, _: &Context) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "decidectl", &mut script);
    output::text(&String::from_utf8(script)?)
}
