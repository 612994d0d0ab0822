//! Each tool as a request to the daemon, which also words the reply.

use anyhow::{Result, bail};
use decide::{Client, message, v1};

use crate::arguments::Arguments;
use crate::schema::Tool;

pub async fn call(tool: Tool, client: &Client, caller: v1::Caller, args: &mut Arguments) -> Result<String> {
    let caller = Some(caller);
    Ok(match tool {
        Tool::Record => client.call(message!(v1::LogRequest { caller, draft: Some(draft(args)?) })).await?.text,
        Tool::PriorAttempts => {
            let (entity, description) = (args.text("entity")?, args.text("description")?);
            client.call(message!(v1::PriorAttemptsRequest { caller, entity, description })).await?.text
        }
        Tool::Search => {
            let (query, filter, limit) = (args.text("query")?, Some(filter(args)?), args.number("limit")?);
            client.call(message!(v1::SearchRequest { caller, query, filter, limit })).await?.text
        }
        Tool::Blame => match (args.text("id")?.filter(|id| !id.is_empty()), args.text("entity")?) {
            (Some(id), _) => client.call(message!(v1::ShowRequest { caller, id })).await?.text,
            (None, Some(entity)) => client.call(message!(v1::BlameRequest { caller, entity })).await?.text,
            (None, None) => bail!("give an entity or an id"),
        },
        Tool::Revise => {
            let has_tags = args.has("tags");
            let request = message!(v1::ReviseRequest {
                caller,
                target: args.required("id")?,
                action: args.required("action")?,
                reasoning: args.text("reasoning")?,
                by: args.text("by")?,
                title: args.text("title")?,
                tags: Some(message!(v1::Tags { tags: args.list("tags")? })).filter(|_| has_tags),
                priority: args.text("priority")?,
                area: args.text("area")?,
            });
            client.call(request).await?.text
        }
    })
}

fn draft(args: &mut Arguments) -> Result<v1::Draft> {
    Ok(message!(v1::Draft {
        r#type: args.required("type")?,
        entity: args.required("entity")?,
        also: args.list("also")?,
        entity_type: args.text("entity_type")?,
        title: args.text("title")?,
        reasoning: args.text("reasoning")?,
        diff: args.text("diff")?,
        key: args.text("key")?,
        value: args.text("value")?,
        renamed_from: args.text("renamed_from")?.or(args.text("rename_from")?),
        constraint: args.text("constraint")?,
        stale_when: args.text("stale_when")?,
        expires_when: args.text("expires_when")?,
        revisit_after: args.text("revisit_after")?,
        priority: args.text("priority")?,
        area: args.text("area")?,
        tags: args.list("tags")?,
        changeset: args.text("changeset")?,
        related: args.list("related")?,
        supersedes: args.list("supersedes")?,
        metadata: args.json("metadata"),
        commit: args.text("commit")?,
        branch: args.text("branch")?,
        global: args.flag("global")?,
        private: args.flag("private")?,
    }))
}

fn filter(args: &mut Arguments) -> Result<v1::Filter> {
    let names = |lists: Vec<String>| lists.iter().flat_map(|list| list.split(',')).map(Into::into).collect();
    Ok(message!(v1::Filter {
        entity: args.text("entity")?,
        types: names(args.list("type")?),
        statuses: names(args.list("status")?),
        agent: args.text("agent")?,
        area: args.text("area")?,
        tag: args.text("tag")?,
        changeset: args.text("changeset")?,
        related_to: args.text("related_to")?,
        since: args.text("since")?,
        until: args.text("until")?,
        as_of: args.text("as_of")?,
    }))
}
