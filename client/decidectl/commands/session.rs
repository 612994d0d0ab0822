use anyhow::Result;
use decide::{message, v1};

use crate::args::Author;
use crate::context::Context;

/// See who is working where, or keep a session by hand; hooks keep an agent's
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Start one; what you record from this shell belongs to it
    Start {
        /// What the work is about
        #[arg(long, value_name = "TEXT")]
        focus: Option<String>,
        /// Something that it will touch; repeat for more
        #[arg(long = "entity", value_name = "ENTITY")]
        entities: Vec<String>,
        /// Anything else that others should know
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
        #[command(flatten)]
        author: Author,
    },
    /// End one
    End {
        /// Its id, or a prefix [default: the one that is open here]
        id: Option<String>,
        /// How it went
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
        #[command(flatten)]
        author: Author,
    },
    /// List the live ones, latest first
    Ls {
        /// Those that ended or expired too
        #[arg(long)]
        all: bool,
        /// At most this many; 0 for all [default: 50]
        #[arg(short = 'n', long, value_name = "N")]
        limit: Option<u32>,
    },
    /// Show one, with its records
    Show {
        /// Its id, or a prefix [default: the one that is open here]
        id: Option<String>,
        #[command(flatten)]
        author: Author,
    },
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let reply = match args.action {
        Action::Start { focus, entities, note, author } => {
            context
                .call(message!(v1::StartSessionRequest { caller: author.caller(context)?, focus, entities, note }))
                .await?
        }
        Action::End { id, note, author } => {
            context.call(message!(v1::EndSessionRequest { caller: author.caller(context)?, id, note })).await?
        }
        Action::Show { id, author } => {
            context.call(message!(v1::ShowSessionRequest { caller: author.caller(context)?, id })).await?
        }
        Action::Ls { all, limit } => {
            let listed =
                context.call(message!(v1::ListSessionsRequest { caller: context.caller()?, all, limit })).await?;
            return context.print_list(
                &listed.sessions,
                &listed.text,
                if all { "There has been no session." } else { "No session is live." },
            );
        }
    };
    context.print(&reply, &reply.text)
}
