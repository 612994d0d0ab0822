//! Asking git. Only questions that its files cannot answer cheaply come here.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

/// Finding the first commit of a very long history takes longer; the project is then known by its remote alone.
const PATIENCE: Duration = Duration::from_secs(4);

const MAX_OUTPUT_BYTES: u64 = 4 << 20;

/// What git prints, if it succeeds in time. It blocks.
pub fn run(folder: &Path, args: &[&str]) -> Option<String> {
    // Whoever started the daemon may have had a short PATH, or `GIT_DIR` set.
    let mut path = env::var_os("PATH").unwrap_or_else(|| OsString::from("/usr/bin"));
    path.push(":/usr/bin:/bin:/usr/local/bin:/opt/homebrew/bin");
    let mut child = Command::new("git")
        // A partial clone would otherwise fetch what it lacks, and a repository's config can name a monitor to run.
        .args(["-c", "protocol.allow=never", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"])
        .args(args)
        .current_dir(folder)
        .env_clear()
        .env("PATH", path)
        .envs(env::var_os("HOME").map(|home| ("HOME", home)))
        .envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_OPTIONAL_LOCKS", "0"), ("LC_ALL", "C")])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let stdout = child.stdout.take();
    let (sender, output) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        stdout?.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).ok()?;
        sender.send(bytes).ok()
    });
    let output = output.recv_timeout(PATIENCE);
    if output.is_err() {
        child.kill().ok();
    }
    child.wait().ok().filter(|status| status.success())?;
    Some(String::from_utf8_lossy(&output.ok()?).trim_end().into())
}

pub fn version() -> Option<String> {
    run(Path::new("/"), &["--version"])
}

/// The URL of `origin`, or else of the first remote.
pub fn remote(common: &Path) -> Option<String> {
    let remotes = run(common, &["config", "--file", "config", "--get-regexp", r"^remote\..*\.url$"])?;
    let remotes: Vec<(&str, &str)> = remotes.lines().filter_map(|line| line.split_once(' ')).collect();
    remotes.iter().find(|(key, _)| *key == "remote.origin.url").or(remotes.first()).map(|(_, url)| (*url).into())
}

/// The first commit of the checkout's history, when it has all of that.
pub fn root_commit(root: &Path, common: &Path) -> Option<String> {
    if common.join("shallow").exists() {
        return None;
    }
    run(root, &["rev-list", "--max-parents=0", "--first-parent", "HEAD", "--"]).filter(|commit| !commit.is_empty())
}

pub fn has_commit(root: &Path, commit: &str) -> bool {
    run(root, &["cat-file", "-e", "--end-of-options", commit]).is_some()
}
