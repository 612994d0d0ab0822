//! Arguments that several commands share.

use std::io::{self, Read};

use anyhow::{Context as _, Result};
use decide::{message, v1};

use crate::context::Context;
use crate::output::Exit;

const MAX_STDIN_BYTES: u64 = 16 << 20;

// A doc comment here would become the description of each command that flattens it.
#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// From this time: ISO 8601, a date, or an age such as 15m, 24h, 7d, 2w, 5mo, 1y
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Up to this time; a date includes its day
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// As things stood at this time
    #[arg(long, value_name = "TIME")]
    as_of: Option<String>,
    /// About this entity or anything inside it
    #[arg(long = "entity", id = "within", value_name = "ENTITY")]
    entity: Option<String>,
    /// Of any of these types
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<String>,
    /// With any of these statuses: active, resolved, superseded, disputed, forgotten
    #[arg(long = "status", value_name = "STATUS", value_delimiter = ',')]
    statuses: Vec<String>,
    /// Written by this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Filed under this area
    #[arg(long)]
    area: Option<String>,
    /// With this tag
    #[arg(long)]
    tag: Option<String>,
    /// Part of this changeset
    #[arg(long, value_name = "ID")]
    changeset: Option<String>,
    /// Written in this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// That name this record in `related` or `supersedes`
    #[arg(long, value_name = "ID")]
    related_to: Option<String>,
}

impl From<Filters> for v1::Filter {
    fn from(filters: Filters) -> v1::Filter {
        let Filters { since, until, as_of, entity, types, statuses, agent, area, tag, changeset, session, related_to } =
            filters;
        message!(v1::Filter {
            since,
            until,
            as_of,
            entity,
            types,
            statuses,
            agent,
            area,
            tag,
            changeset,
            session,
            related_to
        })
    }
}

#[derive(clap::Args)]
pub struct Span {
    /// Of this session, by its id or a prefix of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Of this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// From this time: ISO 8601, a date, or an age such as 24h
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Up to this time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// At most this many [default: 50]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<u32>,
}

impl From<Span> for v1::Span {
    fn from(Span { session, agent, since, until, limit }: Span) -> v1::Span {
        message!(v1::Span { session, agent, since, until, limit })
    }
}

#[derive(clap::Args)]
pub struct Author {
    /// Who writes this [default: $DECIDE_AGENT, or cli]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The session that it belongs to [default: $DECIDE_SESSION, or the one that is open here]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

impl Author {
    pub fn caller(self, context: &Context) -> Result<Option<v1::Caller>> {
        Ok(context.caller()?.map(|mut caller| {
            caller.agent = self.agent.or(caller.agent);
            caller.session = self.session.or(caller.session);
            caller
        }))
    }
}

#[derive(clap::Args)]
pub struct Conditions {
    /// What must stay true, whatever is tried next
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub constraint: Option<String>,
    /// What would change this verdict, in words
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub stale_when: Option<String>,
    /// date:DATE, entity:PATH:changes, library:NAME>=VERSION or manual:LABEL
    #[arg(long, value_name = "CONDITION")]
    pub expires_when: Option<String>,
    /// When to look again: a date, or an age such as 90d
    #[arg(long, value_name = "TIME")]
    pub revisit_after: Option<String>,
}

#[derive(clap::Args)]
pub struct Filing {
    /// One line that sums it up
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub title: Option<String>,
    /// critical, high, normal or low
    #[arg(long)]
    pub priority: Option<String>,
    /// The part of the project that it concerns
    #[arg(long)]
    pub area: Option<String>,
    /// A label; repeat for more
    #[arg(long = "tag", alias = "tags", value_name = "TAG")]
    pub tags: Vec<String>,
}

impl Filing {
    /// A request to revise with these fields. Without `--tag`, the tags stay.
    pub fn revising(self, action: &str) -> v1::ReviseRequest {
        let Filing { title, priority, area, tags } = self;
        let tags = (!tags.is_empty()).then(|| message!(v1::Tags { tags }));
        message!(v1::ReviseRequest { action: action.into(), title, priority, area, tags })
    }
}

/// An option's text, which is all of stdin if it is `-`.
pub fn text_or_stdin(text: Option<String>) -> Result<Option<String>> {
    if text.as_deref() != Some("-") {
        return Ok(text);
    }
    let mut bytes = Vec::new();
    io::stdin().take(MAX_STDIN_BYTES + 1).read_to_end(&mut bytes).context("cannot read stdin")?;
    if bytes.len() as u64 > MAX_STDIN_BYTES {
        return Err(Exit::Usage("stdin holds more than 16 MiB".into()).into());
    }
    let text =
        String::from_utf8(bytes).map_err(|error| Exit::Usage(format!("stdin is not UTF-8: {}", error.utf8_error())))?;
    Ok(Some(text))
}
