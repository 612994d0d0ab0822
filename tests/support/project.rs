//! The folders that a user works in.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::rc::Rc;

use serde_json::Value;

use super::{DECIDE_MCP, DECIDECTL, Home, Mcp, Ran, column, run, run_with_stdin};

/// A folder that commands are run in.
#[derive(Clone)]
pub struct Project {
    pub home: Rc<Home>,
    pub path: PathBuf,
}

impl Project {
    /// A git repository in a new home.
    pub fn new() -> Project {
        Project::in_home(Home::new(Some("state")))
    }

    pub fn in_home(home: Rc<Home>) -> Project {
        Project { path: home.path.clone(), home }.repository("app")
    }

    /// A folder of the same home, by its path from there.
    pub fn folder(&self, path: &str) -> Project {
        let path = self.home.path.join(path);
        fs::create_dir_all(&path).unwrap();
        Project { home: self.home.clone(), path }
    }

    pub fn repository(&self, path: &str) -> Project {
        let project = self.folder(path);
        project.git(&["init", "-q", "-b", "main"]);
        project
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.home.command(program);
        command.current_dir(&self.path);
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        let settings =
            ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"];
        run(self.command("git").args(settings).args(args)).ok()
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    /// A clone of this repository, on a machine of its own.
    pub fn clone_elsewhere(&self, options: &[&str]) -> Project {
        let home = Home::new(Some("state"));
        let (machine, url) = (Project { path: home.path.clone(), home }, format!("file://{}", self.path.display()));
        machine.git(&[&["clone", "-q"], options, &[&url, "app"]].concat());
        machine.folder("app")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn script(&self, path: &str, commands: &str) {
        let path = self.write(path, format!("#!/bin/sh\n{commands}\n"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn ctl(&self, args: &[&str]) -> Ran {
        run(self.command(DECIDECTL).args(args))
    }

    pub fn ctl_with_stdin(&self, args: &[&str], stdin: impl Into<Vec<u8>>) -> Ran {
        run_with_stdin(self.command(DECIDECTL).args(args), stdin)
    }

    pub fn json(&self, args: &[&str]) -> Value {
        run(self.command(DECIDECTL).arg("--json").args(args)).json()
    }

    /// Records something, and returns its id.
    pub fn log(&self, entity: &str, kind: &str, reasoning: &str) -> String {
        self.log_with(entity, kind, reasoning, &[])
    }

    pub fn log_with(&self, entity: &str, kind: &str, reasoning: &str, more: &[&str]) -> String {
        self.json(&[&["log", entity, kind, "-r", reasoning], more].concat())["record"]["id"].as_str().unwrap().into()
    }

    pub fn standing(&self, entity: &str) -> String {
        self.json(&["blame", entity])["standing"].as_str().unwrap().into()
    }

    pub fn flags(&self, id: &str) -> Vec<String> {
        column(&self.json(&["show", id])["flags"], "")
    }

    pub fn status(&self, id: &str) -> String {
        self.json(&["show", id])["status"].as_str().unwrap().into()
    }

    /// One field of each item of a list, such as `/entity` or `/verdict/id`.
    pub fn list(&self, args: &[&str], field: &str) -> Vec<String> {
        column(&self.json(args), field)
    }

    pub fn import(&self, lines: &[Value]) -> Value {
        self.ctl_with_stdin(
            &["import", "-", "--json"],
            lines.iter().map(|line| format!("{line}\n")).collect::<String>(),
        )
        .json()
    }

    /// Each record as its type and its entity, in the order of the log.
    pub fn told(&self) -> Vec<String> {
        let lines = self.ctl(&["export"]).ok();
        let entries = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let tell = |entry: Value| format!("{} {}", entry["type"].as_str().unwrap(), entry["entity"].as_str().unwrap());
        entries.filter(|entry| entry["type"] != "revision").map(tell).collect()
    }

    pub fn mcp(&self, client: &str) -> Mcp {
        Mcp::open(&mut self.command(DECIDE_MCP), client)
    }
}
