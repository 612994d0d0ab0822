//! A file per command: its arguments, with doc comments as help, and then one function.

use anyhow::Result;

use crate::context::Context;

macro_rules! commands {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        #[allow(clippy::large_enum_variant, reason = "there is one per process")]
        pub enum Command {
            $($variant($module::Args),)*
        }

        impl Command {
            pub async fn run(self, context: &Context) -> Result<()> {
                match self {
                    $(Command::$variant(args) => Box::pin($module::run(args, context)).await,)*
                }
            }
        }
    };
}

mod amend;
mod blame;
mod changeset;
mod completions;
mod config;
mod daemon;
mod demo;
mod diff;
mod doctor;
mod export;
mod history;
mod import;
mod init;
mod log;
mod prior_attempts;
mod project;
mod reactivate;
mod resolve;
mod search;
mod show;
mod status;
mod supersede;
mod watch;

commands! {
    Log => log,
    PriorAttempts => prior_attempts,
    Blame => blame,
    Search => search,
    Show => show,
    History => history,
    Diff => diff,
    Changeset => changeset,
    Watch => watch,
    Supersede => supersede,
    Resolve => resolve,
    Reactivate => reactivate,
    Amend => amend,
    Import => import,
    Export => export,
    Status => status,
    Init => init,
    Project => project,
    Config => config,
    Doctor => doctor,
    Daemon => daemon,
    Demo => demo,
    Completions => completions,
}
