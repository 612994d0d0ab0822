use anyhow::Result;
use decide::{message, v1};

use crate::args::Filters;
use crate::context::Context;

/// List the standing records by area and entity
///
/// To sum a topic up for the briefing: `log ENTITY summary -r TEXT --related ID --related ID`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filters: Filters,
}

pub async fn run(Args { filters }: Args, context: &Context) -> Result<()> {
    let request = message!(v1::TopicsRequest { caller: context.caller()?, filter: Some(filters.into()) });
    let (mut replies, mut topics) = (context.client()?.stream(request).await?, Vec::new());
    while let Some(topic) = replies.next().await? {
        topics.push(topic);
    }
    let text: String = topics.iter().map(|topic| topic.text.as_str()).collect();
    context.print_list(&topics, &text, "No record stands.")
}
