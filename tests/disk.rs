//! A disk that is full, or read-only.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use crate::support::*;

/// A small file system under the store.
struct Disk(Project, PathBuf);

impl Disk {
    fn new() -> Disk {
        let project = Project::new();
        let folder = project.folder("state").path;
        run(project.command("mount").args(["-t", "tmpfs", "-o", "size=16m,mode=700", "none"]).arg(&folder)).ok();
        Disk(project, folder)
    }

    fn remount(&self, options: &str) {
        let remount = || run(self.0.command("mount").args(["-o", &format!("remount,{options}")]).arg(&self.1));
        wait_for("a stopped daemon to close its files", || (remount().code == Some(0)).then_some(()));
    }

    fn fill(&self) {
        let full = io::copy(&mut io::repeat(1), &mut File::create(self.1.join("ballast")).unwrap()).unwrap_err();
        assert_eq!(full.kind(), io::ErrorKind::StorageFull);
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        self.0.ctl(&["daemon", "stop"]);
        run(self.0.command("umount").arg("-l").arg(&self.1));
    }
}

#[test]
#[ignore = "needs the right to mount a file system"]
fn a_full_disk_refuses_what_it_cannot_keep_and_loses_nothing() {
    let disk = Disk::new();
    let project = &disk.0;
    let mut kept = vec![project.log("users.auth_token", "revert", "Revoking it needs a write")];
    disk.fill();
    let refusal = (0..2000).find_map(|number| match project.ctl(&["--json", "log", &format!("e{number}"), "add"]) {
        ran if ran.code == Some(0) => {
            kept.push(ran.json()["record"]["id"].as_str().unwrap().into());
            None
        }
        ran => Some(ran),
    });
    assert_eq!(refusal.unwrap().fails(1, "the disk is full").stdout, "");
    let record = serde_json::json!({ "entity": "x", "type": "add", "reasoning": "It is needed" });
    assert_has(&project.mcp("agent").try_call("record", record).unwrap_err(), &["the disk is full"]);
    project.ctl_with_stdin(&["import", "-"], r#"{"entity": "y", "type": "add"}"#).fails(1, "the disk is full");
    project.ctl(&["backup"]).fails(1, "the disk is full");
    project.gate_on_auth_token().denial();

    signal(project.home.pid(), rustix::process::Signal::KILL);
    assert_eq!(project.standing("users.auth_token"), "reverted");
    fs::remove_file(disk.1.join("ballast")).unwrap();
    kept.push(project.log("later", "add", "There is room again"));
    kept.reverse();
    assert_eq!(project.list(&["history", "-n", "0"], "/id"), kept);
    project.ctl(&["verify"]).ok();
}

#[test]
#[ignore = "needs the right to mount a file system"]
fn a_daemon_that_cannot_start_on_its_disk_says_why_and_starts_once_it_can() {
    let disk = Disk::new();
    let project = &disk.0;
    project.log("users.auth_token", "revert", "Revoking it needs a write");
    project.home.daemon("stop");
    disk.remount("ro");
    project.ctl(&["log", "x", "add"]).fails(1, "Read-only file system");
    assert_eq!(project.gate_on_auth_token(), Heard::Nothing);
    disk.remount("rw");
    disk.fill();
    project.ctl(&["log", "x", "add"]).fails(1, "space");

    fs::remove_file(disk.1.join("ballast")).unwrap();
    assert_eq!(project.list(&["history"], "/entity"), ["users.auth_token"]);
    project.ctl(&["verify"]).ok();
}
