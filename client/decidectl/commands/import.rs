use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context as _, Result, bail};
use decide::{message, v1};
use serde_json::json;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use crate::context::Context;
use crate::output::{self, Exit, Progress};

const PART_BYTES: u64 = 256 * 1024;

/// Import entries from a file, or from git's history
///
/// Importing twice adds nothing. A bad line is reported and makes the exit code 1, and the good lines are imported.
#[derive(clap::Args)]
pub struct Args {
    /// The file; - reads stdin
    #[arg(required_unless_present = "from_git")]
    path: Option<PathBuf>,
    /// Read git's history instead: reverts, and decision(…), rejected(…), constraint(…) and learned(…) lines
    #[arg(long, conflicts_with_all = ["path", "format", "global"])]
    from_git: bool,
    /// With --from-git: only commits since this time, or after this commit
    #[arg(long, value_name = "TIME|COMMIT", conflicts_with = "path")]
    since: Option<String>,
    /// The file's format [default: jsonl]
    #[arg(long)]
    format: Option<String>,
    /// Check the file and count, but store nothing
    #[arg(long)]
    dry_run: bool,
    /// Import into your global records instead of the project
    #[arg(long)]
    global: bool,
}

pub async fn run(Args { path, from_git, since, format, dry_run, global }: Args, context: &Context) -> Result<()> {
    let Some(path) = path.filter(|_| !from_git) else {
        let totals = crate::past::import(since, dry_run, context).await?;
        return report((totals.imported, totals.skipped, 0), dry_run, context);
    };
    let name = if path == Path::new("-") { "stdin".into() } else { path.display().to_string() };
    let (source, size) = open(&path, context).with_context(|| format!("cannot read {name}"))?;
    let (sender, parts) = mpsc::channel(2);
    sender.send(message!(v1::ImportRequest { caller: context.caller()?, format, dry_run, global })).await?;
    let reading = thread::spawn(move || upload(source, &sender));

    let mut replies = context.client()?.import(ReceiverStream::new(parts)).await?;
    let mut progress = Progress::new("importing", "{bytes}")?;
    let mut totals = v1::ImportResponse::default();
    while let Some(reply) = replies.next().await? {
        for problem in &reply.problems {
            let tell = if problem.failed { output::error } else { output::warn };
            progress.above(|| tell(&format!("{name}:{}: {}", problem.line, problem.message)));
        }
        progress.set(reply.bytes, size);
        totals = reply;
    }
    drop(progress);

    let v1::ImportResponse { imported, skipped, failed, .. } = totals;
    report((imported, skipped, failed), dry_run, context)?;
    match reading.join() {
        Ok(read) => read.with_context(|| format!("cannot read all of {name}"))?,
        Err(_) => bail!("cannot read all of {name}"),
    }
    if failed > 0 { Err(Exit::Quietly(1).into()) } else { Ok(()) }
}

fn report((imported, skipped, failed): (u64, u64, u64), dry_run: bool, context: &Context) -> Result<()> {
    let verb = if dry_run { "Would import" } else { "Imported" };
    let text = format!("{verb} {imported}; {skipped} already there; {failed} failed.\n");
    context.print(&json!({ "imported": imported, "skipped": skipped, "failed": failed }), &text)
}

fn open(path: &Path, context: &Context) -> io::Result<(Box<dyn Read + Send>, Option<u64>)> {
    if path == Path::new("-") {
        return Ok((Box::new(io::stdin()), None));
    }
    let file = File::open(context.path(path))?;
    let found = file.metadata()?;
    if found.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    Ok((Box::new(file), found.is_file().then_some(found.len())))
}

fn upload(mut source: impl Read, parts: &mpsc::Sender<v1::ImportRequest>) -> io::Result<()> {
    loop {
        let mut data = Vec::new();
        let length = source.by_ref().take(PART_BYTES).read_to_end(&mut data)?;
        if length == 0 || parts.blocking_send(message!(v1::ImportRequest { data })).is_err() {
            return Ok(());
        }
    }
}
