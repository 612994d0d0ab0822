//! `save_checkpoint`, the one tool that reads and writes a file.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use decide::{message, v1};

use super::event::{minute, one_line};
use super::reply;
use crate::profiles::{Call, Reply};

/// The daemon takes half as much, and says so itself.
const MAX_FILE_BYTES: u64 = 2 << 20;

pub async fn save_checkpoint(mut call: Call) -> Result<Reply> {
    let args = &mut call.args;
    let (typed, agent, enrich) = (args.required("file_path")?, args.filled("agent_id")?, args.flag_or("enrich", true)?);
    call.sign(agent, None);
    let root = call.status().await?.root;
    let (path, content) = match open(&Path::new(&call.caller.folder).join(&typed), Path::new(&root)) {
        Ok(opened) => opened,
        // Engram answers so, without failing.
        Err(error) => return Ok(reply(format!("Error: cannot use {typed:.200?}: {error}"))),
    };
    let file = Some(path.to_string_lossy().into());
    let request = message!(v1::CheckpointRequest { caller: call.caller(), file, content: Some(content.clone()) });
    let kept = call.client.call(request).await?;
    let mut line = format!("[{}] [{}] {}", kept.id, minute(&kept.created_at), kept.file.unwrap_or_default());
    if let Some(enriched) = kept.content.filter(|_| enrich) {
        if enriched != content {
            replace(&path, &enriched).with_context(|| format!("kept the checkpoint, but cannot write {typed:?}"))?;
        }
        line.push_str(" (enriched: Standing decisions)");
    }
    Ok(reply(one_line(&line)))
}

/// This server runs outside the agent's sandbox, so it must not lend itself to reading or changing just any file.
fn open(path: &Path, root: &Path) -> Result<(PathBuf, String)> {
    let path = path.canonicalize()?;
    ensure!(path.starts_with(root.canonicalize()?), "it is outside the project; `decidectl checkpoint` takes any file");
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    ensure!(path.is_file() && (ending == "md" || ending == "markdown"), "it is not a Markdown file");
    let mut bytes = Vec::new();
    File::open(&path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "it is larger than 1 MiB");
    Ok((path, String::from_utf8(bytes).context("it is not UTF-8")?))
}

/// In one step, so that a crash cannot cost the notes.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.as_file().set_permissions(fs::metadata(path)?.permissions())?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
