//! Input far past a limit is refused by processes that have less memory than the input would take.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread;

use rustix::process::{Resource, Rlimit, setrlimit};
use serde_json::json;

use crate::support::*;

const CAP: u64 = 256 << 20;
const HUGE: u64 = 300 << 20;

/// A daemon that it starts inherits the cap.
fn capped(project: &Project, program: &str, args: &[&str]) -> Command {
    let mut command = project.command(program);
    let cap = || Ok(setrlimit(Resource::Data, Rlimit { current: Some(CAP), maximum: Some(CAP) })?);
    // SAFETY: it is one system call.
    unsafe { command.args(args).pre_exec(cap) };
    command
}

/// Pipes in `start`, a great many of one byte and `end`.
fn flood(mut command: Command, start: &'static str, end: &'static str) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut pipe, mut bytes) =
        (child.stdin.take().unwrap(), start.as_bytes().chain(io::repeat(b'a').take(HUGE)).chain(end.as_bytes()));
    thread::spawn(move || io::copy(&mut bytes, &mut pipe));
    child.wait_with_output().unwrap().into()
}

/// Runs `check` against one daemon under the cap, which must survive it.
fn with_daemon(check: impl FnOnce(&Project)) {
    let project = Project::new();
    run(&mut capped(&project, DECIDECTL, &["log", "kept", "add"])).ok();
    let daemon = project.home.pid();
    check(&project);
    assert_eq!((project.home.pid(), project.standing("kept")), (daemon, "live".into()));
}

#[test]
fn an_endless_pipe_is_refused() {
    with_daemon(|project| {
        let ctl = |args: &[&str]| capped(project, DECIDECTL, args);
        flood(ctl(&["log", "x", "add", "-r", "-"]), "", "").fails(2, "16 MiB");
        flood(ctl(&["capture", "-"]), "", "").fails(1, "16 MiB");
        flood(ctl(&["consult", "say", "id", "-"]), "", "").fails(2, "16 MiB");
        assert_eq!(flood(ctl(&["hook", "claude-code"]), "", "").ok(), "");
        assert_has(&flood(capped(project, DECIDE_MCP, &[]), r#"{"id": 1, "a": ""#, "\"}\n").ok(), &["16 MiB"]);
        let lines = flood(ctl(&["import", "-"]), "{\"type\": \"add\", \"entity\": \"a\"}\n", "\n");
        lines.fails(1, "16 MiB");
        flood(ctl(&["import", "-", "--format", "csv"]), "type,entity\n", "").fails(1, "larger than");
    });
}

#[test]
fn a_huge_file_is_refused() {
    with_daemon(|project| {
        let huge = |path: &str, start: &str| {
            File::options().append(true).open(project.write(path, start)).unwrap().set_len(8 * HUGE).unwrap();
        };
        let ctl = |args: &[&str]| run(&mut capped(project, DECIDECTL, args));
        for (path, start) in [("a.csv", "type,entity\n"), ("a.sql", "SELECT 1;\n"), ("a.db", "SQLite format 3\0")] {
            huge(path, start);
            ctl(&["import", path]).fails(1, "larger than");
        }
        ctl(&["checkpoint", "a.sql"]).fails(2, "MiB");
        project.agent("s").before("Edit", json!({ "file_path": "a.sql", "old_string": "1", "new_string": "2" }));
        project.log("a.sql", "modify", "Its code is too large to follow");
        huge("Cargo.lock", "");
        let id = project.log_with("deps/a", "reject", "Too old", &["--expires-when", "library:a>=2"]);
        assert_eq!(project.flags(&id), ["manual_review"]);
        huge(".decide/config.toml", "");
        huge(".decide/records/a.md", "---\n");
        assert_has(&ctl(&["doctor"]).stdout, &["config.toml", "a.md", "larger than"]);
    });
}

#[test]
fn deep_nesting_and_long_lists_are_refused() {
    with_daemon(|project| {
        let deep = |open: &str| open.repeat(200_000);
        let import = |format: &str, text: String| {
            run_with_stdin(&mut capped(project, DECIDECTL, &["import", "-", "--format", format]), text)
        };
        import("jsonl", format!(r#"{{"type": "add", "entity": "a", "metadata": {}"#, deep(r#"{"a":"#))).fails(1, "");
        import("sql", format!("CREATE TABLE a (b int DEFAULT {});", deep("("))).fails(1, "");
        let tags = Vec::from_iter((0..200_000).map(|number| format!("t{number}")));
        import("jsonl", json!({ "type": "add", "entity": "a", "tags": tags }).to_string()).fails(1, "1000");

        let mut mcp = Mcp::open(&mut capped(project, DECIDE_MCP, &[]), "agent");
        mcp.send(format!(r#"{{"id": 7, "params": {}"#, deep("[")));
        assert_eq!(mcp.receive()["id"], 7);
        for (path, open) in [("a.py", "("), ("a.ts", "{"), ("a.sql", "("), ("package.json", "["), ("a.sh", "$(")] {
            project.agent("s").write(path, &deep(open));
            project.log(path, "add", "Its code nests too deeply to follow");
        }
        project.agent("s").ran(&deep("$("));
        let laughs: String = (0..40).map(|n| format!("a{}: &a{0} [*a{n}, *a{n}]\n", n + 1)).collect();
        project.write(".decide/records/a.md", format!("---\ntype: add\nentity: a\na0: &a0 x\n{laughs}---\n"));
        project.write(".decide/records/b.md", format!("---\ntype: add\nentity: a\nmetadata: {}\n---\n", deep("[")));
        assert_has(&project.ctl(&["doctor"]).stdout, &["a.md", "b.md"]);
    });
}
