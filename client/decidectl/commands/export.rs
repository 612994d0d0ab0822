use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use decide::{Replies, message, v1};

use crate::args::Filters;
use crate::context::Context;
use crate::output::{self, Progress};

/// Export the project's entries, revisions included
#[derive(clap::Args)]
pub struct Args {
    /// The format to write [default: jsonl]
    #[arg(long)]
    format: Option<String>,
    /// Write to this file instead of stdout; it is replaced only once the export is whole
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Export your global records instead of the project's
    #[arg(long)]
    global: bool,
    #[command(flatten)]
    filters: Filters,
}

pub async fn run(Args { format, output, global, filters }: Args, context: &Context) -> Result<()> {
    let request =
        message!(v1::ExportRequest { caller: context.caller()?, format, filter: Some(filters.into()), global });
    let parts = context.client()?.stream(request).await?;
    match output.filter(|path| path != Path::new("-")) {
        Some(path) => {
            save(parts, &context.path(&path)).await.with_context(|| format!("cannot export to {}", path.display()))
        }
        None => download(parts, |data| output::json_text(str::from_utf8(data)?)).await,
    }
}

async fn save(parts: Replies<v1::ExportResponse>, path: &Path) -> Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let existing = path.metadata().ok();
    // A pipe or a device is written to, never replaced.
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        let mut file = File::options().write(true).open(&path)?;
        return download(parts, |data| Ok(file.write_all(data)?)).await;
    }
    let folder =
        path.parent().filter(|folder| folder.is_dir()).ok_or_else(|| io::Error::other("its folder does not exist"))?;
    let permissions = existing.map_or(Permissions::from_mode(0o666), |found| found.permissions());
    let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    download(parts, |data| Ok(file.write_all(data)?)).await?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

async fn download(mut parts: Replies<v1::ExportResponse>, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let mut progress = Progress::new("exporting", "{human_pos} of {human_len}")?;
    while let Some(part) = parts.next().await? {
        progress.above(|| write(&part.data))?;
        progress.set(part.done, Some(part.total));
    }
    Ok(())
}
