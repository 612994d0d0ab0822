//! A temporary home with a daemon of its own, and the folders that a user works in.
//! The benchmarks compile this too.

mod agent;
#[allow(dead_code, reason = "the unit tests use the rest")]
pub mod chance;
mod mcp;
pub mod recall;
mod terminal;

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

pub use agent::{Agent, Heard};
pub use mcp::Mcp;
use rustix::process::{Pid, Signal};
use serde_json::Value;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Row};
pub use terminal::on_a_terminal;

pub const DECIDECTL: &str = env!("CARGO_BIN_EXE_decidectl");
pub const DECIDED: &str = env!("CARGO_BIN_EXE_decided");
pub const DECIDE_MCP: &str = env!("CARGO_BIN_EXE_decide-mcp");

/// How long a test waits for what must happen, before it fails instead of hanging.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Home {
    /// The user's home folder.
    pub path: PathBuf,
    /// `DECIDE_HOME`, unless the test is about the default places.
    pub decide: Option<PathBuf>,
    _folder: tempfile::TempDir,
}

impl Home {
    /// With `DECIDE_HOME` at this path below the home folder.
    pub fn new(decide: Option<&str>) -> Rc<Home> {
        // Under `/tmp`, since `TMPDIR` can be long enough to move the socket.
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        let path = folder.path().canonicalize().unwrap();
        Rc::new(Home { decide: decide.map(|name| path.join(name)), path, _folder: folder })
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", env::var_os("PATH").unwrap()).env("HOME", &self.path).current_dir(&self.path);
        command.envs(self.decide.iter().map(|folder| ("DECIDE_HOME", folder))).stdin(Stdio::null());
        // A busy machine must not turn a hook's answer into silence.
        command.env("DECIDE_HOOK_TIMEOUT_MS", PATIENCE.as_millis().to_string());
        command
    }

    /// A file beside the socket.
    pub fn file(&self, name: &str) -> PathBuf {
        self.decide.clone().unwrap_or_else(|| self.path.join(".decide")).join(name)
    }

    pub fn daemon(&self, action: &str) -> Value {
        run(self.command(DECIDECTL).args(["daemon", action, "--json"])).json()
    }

    /// The running daemon's process id.
    pub fn pid(&self) -> i32 {
        self.daemon("status")["pid"].as_i64().expect("no daemon is running") as i32
    }

    /// The files anywhere in the home folder that have these bytes.
    pub fn files_with(&self, text: &str) -> Vec<PathBuf> {
        let (mut folders, mut found) = (vec![self.path.clone()], Vec::new());
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()) {
                if path.is_dir() {
                    folders.push(path);
                } else if fs::read(&path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text)) {
                    found.push(path);
                }
            }
        }
        found
    }

    /// Runs SQL on the store behind the daemon's back, and returns the first column of each row.
    pub fn sql(&self, statements: &str) -> Vec<String> {
        sql(&self.file("decide.db"), statements)
    }

    /// Takes the store back to what its first migration made, and leaves the log as it is.
    pub fn make_first_version(&self) {
        self.daemon("stop");
        let tables = self.sql(
            "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type != 'shadow' AND name NOT LIKE '%sql%'",
        );
        let later = tables.iter().filter(|table| !["projects", "entries", "state"].contains(&table.as_str()));
        let drops: String = later.map(|table| format!("DROP TABLE {table};")).collect();
        self.sql(&format!(
            "{drops} DELETE FROM state; DELETE FROM _sqlx_migrations WHERE version > 1; PRAGMA user_version = 1"
        ));
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        self.command(DECIDECTL).args(["daemon", "stop"]).output().ok();
    }
}

pub fn sql(database: &Path, statements: &str) -> Vec<String> {
    block_on(async {
        let mut connection =
            SqliteConnectOptions::new().filename(database).create_if_missing(true).connect().await.unwrap();
        let rows = sqlx::raw_sql(AssertSqlSafe(statements)).fetch_all(&mut connection).await.unwrap();
        connection.close().await.unwrap();
        rows.iter().map(|row| row.get_unchecked(0)).collect()
    })
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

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

/// The lines of one of the files of real decisions.
pub fn real(file: &str) -> Vec<Value> {
    let folder = env::var_os("RECALL_DATA")
        .map_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/data/recall").into(), PathBuf::from);
    let text = fs::read_to_string(folder.join(file))
        .unwrap_or_else(|error| panic!("{}: {error}", folder.join(file).display()));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// What `import --json` prints.
pub fn counts(imported: u32, skipped: u32, failed: u32) -> Value {
    serde_json::json!({ "imported": imported, "skipped": skipped, "failed": failed })
}

/// A path below `tests/fixtures`.
pub fn fixture(path: &str) -> String {
    format!("{}/tests/fixtures/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub fn column(list: &Value, field: &str) -> Vec<String> {
    let text = |item: &Value| {
        item.pointer(field).map_or("null".into(), |value| value.as_str().map_or(value.to_string(), Into::into))
    };
    list.as_array().unwrap().iter().map(text).collect()
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn fails(self, code: i32, saying: &str) -> Ran {
        assert!(
            self.code == Some(code) && self.stderr.contains(saying),
            "expected exit {code} and {saying:?}: {self:#?}"
        );
        self
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Ran {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

pub fn run(command: &mut Command) -> Ran {
    command.output().unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program())).into()
}

pub fn run_with_stdin(command: &mut Command, stdin: impl Into<Vec<u8>>) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut pipe, bytes) = (child.stdin.take().unwrap(), stdin.into());
    // What fits in a pipe needs no thread, which the benchmarks would otherwise time.
    let fits = bytes.len() <= 4096;
    let mut feed = move || drop(pipe.write_all(&bytes));
    if fits {
        feed();
        drop(feed);
    } else {
        thread::spawn(feed);
    }
    child.wait_with_output().unwrap().into()
}

/// A process that ends with the test.
pub struct Process(pub Child);

impl Process {
    pub fn spawn(command: &mut Command) -> Process {
        Process(command.stdout(Stdio::piped()).spawn().unwrap())
    }

    /// Starts reading its stdout.
    pub fn lines(&mut self) -> Lines {
        let (sender, lines) = mpsc::channel();
        let stdout = BufReader::new(self.0.stdout.take().unwrap());
        thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Lines(lines)
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        wait_for("the process to exit", || self.0.try_wait().unwrap()).code()
    }
}

impl Deref for Process {
    type Target = Child;

    fn deref(&self) -> &Child {
        &self.0
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

pub struct Lines(Receiver<String>);

impl Lines {
    pub fn line(&self) -> String {
        self.within(PATIENCE).expect("no more lines")
    }

    pub fn within(&self, patience: Duration) -> Option<String> {
        self.0.recv_timeout(patience).ok()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }
}

/// One of the figures in kilobytes that Linux has of a process, in MiB.
pub fn mib(pid: i32, file: &str, name: &str) -> f64 {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap();
    let line = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}

pub fn signal(pid: i32, signal: Signal) {
    rustix::process::kill_process(Pid::from_raw(pid).unwrap(), signal).unwrap();
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
