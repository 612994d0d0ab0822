//! Turning a consultation's conclusion into a record.

use anyhow::Result;
use decide::{message, v1};

use crate::args::{Author, Conditions, Filing, text_or_stdin};
use crate::context::Context;
use crate::output::Exit;

#[derive(clap::Args)]
pub struct Args {
    /// The consultation's id, or a prefix
    id: String,
    /// decision, reject, warning, discovery or any other type that `log` takes
    #[arg(short = 't', long = "type", value_name = "TYPE", default_value = "decision")]
    kind: String,
    /// What it is about [default: the project]
    #[arg(long)]
    entity: Option<String>,
    /// The conclusion; - reads stdin [default: the consultation's summary]
    #[arg(short, long, alias = "content", short_alias = 'c', value_name = "TEXT", allow_hyphen_values = true)]
    reasoning: Option<String>,
    /// Take the text of the message with this number instead
    #[arg(long, value_name = "N", conflicts_with = "reasoning")]
    from: Option<u32>,
    /// Another entity that it is about; repeat for more
    #[arg(long, value_name = "ENTITY")]
    also: Vec<String>,
    /// A record that this one replaces; repeat for more
    #[arg(long, value_name = "ID")]
    supersedes: Vec<String>,
    #[command(flatten)]
    conditions: Conditions,
    #[command(flatten)]
    filing: Filing,
    #[command(flatten)]
    author: Author,
    /// Mark it as never to be shared through the repository
    #[arg(long)]
    private: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let request = message!(v1::ShowConsultationRequest { caller: context.caller()?, id: args.id, message: args.from });
    let mut shown = context.call(request).await?;
    let consultation = shown.consultation.unwrap_or_default();
    let (reasoning, lack) = match args.from {
        Some(_) => match shown.messages.pop() {
            Some(message) if message.role == "user" => (None, "that message is a question, not an answer"),
            Some(message) if message.flags.iter().any(|flag| flag == "truncated") => {
                (None, "that answer was cut short; give its conclusion with -r")
            }
            message => (message.map(|message| message.content), "that message is a failure, not an answer"),
        },
        None => (
            text_or_stdin(args.reasoning)?.or(consultation.summary),
            "give the conclusion with -r or --from, or a summary with `consult done`",
        ),
    };
    let draft = message!(v1::Draft {
        r#type: args.kind,
        entity: args.entity.unwrap_or_else(|| ".".into()),
        also: args.also,
        title: args.filing.title,
        reasoning: Some(reasoning.filter(|text| !text.trim().is_empty()).ok_or_else(|| Exit::Usage(lack.into()))?),
        constraint: args.conditions.constraint,
        stale_when: args.conditions.stale_when,
        expires_when: args.conditions.expires_when,
        revisit_after: args.conditions.revisit_after,
        priority: args.filing.priority,
        area: args.filing.area,
        tags: args.filing.tags,
        related: vec![consultation.id],
        supersedes: args.supersedes,
        private: args.private,
    });
    let request = message!(v1::LogRequest { caller: args.author.caller(context)?, draft: Some(draft) });
    context.print_written(&context.call(request).await?)
}
