//! A person at a real terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Command, Stdio};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};

use super::{DECIDECTL, Process, Project};

/// Runs a command on a terminal where `keys` have been typed, and returns all that the terminal showed.
pub fn on_a_terminal(command: &mut Command, keys: &str) -> String {
    let mut screen = File::from(pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
    rustix::io::fcntl_setfd(&screen, rustix::io::FdFlags::CLOEXEC).unwrap();
    pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
    let name = pty::ptsname(&screen, Vec::new()).unwrap();
    let end = || rustix::fs::open(&name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).unwrap();
    let mut process = Process(command.env("NO_COLOR", "1").stdin(end()).stdout(end()).stderr(end()).spawn().unwrap());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // A question that was not expected gets the end of the input, and does not hang.
    screen.write_all(format!("{keys}\u{4}\u{4}\u{4}").as_bytes()).unwrap();
    let mut shown = Vec::new();
    // Linux ends it with an error, once the other side has closed.
    screen.read_to_end(&mut shown).ok();
    process.exit_code();
    String::from_utf8(shown).unwrap().replace("\r\n", "\n")
}

impl Project {
    pub fn at_a_terminal(&self, args: &[&str], keys: &str) -> String {
        on_a_terminal(self.command(DECIDECTL).args(args), keys)
    }
}
