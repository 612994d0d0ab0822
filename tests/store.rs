//! The store's file, when it is old, new, foreign, damaged or out of reach.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileExt, PermissionsExt};

use crate::support::*;

/// A project with three records and no daemon.
fn stopped() -> Project {
    let project = Project::new();
    for entity in ["a", "b", "c"] {
        project.log(entity, "reject", "A reason to keep");
    }
    project.home.daemon("stop");
    project
}

fn failed_checks(project: &Project) -> String {
    let report: serde_json::Value =
        serde_json::from_str(&project.ctl(&["doctor", "--json"]).fails(1, "").stdout).unwrap();
    let failed = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "fail");
    failed.map(|check| format!("{}: {}\n", check["label"], check["detail"])).collect()
}

#[track_caller]
fn assert_refused_untouched(project: &Project, cause: &str) {
    let before = fs::read(project.home.file("decide.db")).unwrap();
    project.ctl(&["log", "x", "add"]).fails(1, cause).fails(1, "decide.db");
    assert_has(&failed_checks(project), &[cause]);
    assert!(fs::read(project.home.file("decide.db")).unwrap() == before);
}

#[test]
fn a_newer_store_is_refused_untouched() {
    for change in ["PRAGMA user_version = 999", "UPDATE _sqlx_migrations SET version = 999 WHERE version = 1"] {
        let project = stopped();
        project.home.sql(change);
        assert_refused_untouched(&project, "newer version of Decide");
    }
}

#[test]
fn a_damaged_or_foreign_store_is_refused_untouched() {
    let project = stopped();
    let store = project.home.file("decide.db");
    let whole = fs::read(&store).unwrap();
    for damaged in [&whole[..whole.len() / 2], &[], &b"not a database, ".repeat(100)] {
        fs::write(&store, damaged).unwrap();
        assert_refused_untouched(&project, "the store is damaged");
    }
    fs::remove_file(&store).unwrap();
    project.home.sql("CREATE TABLE theirs (x)");
    assert_refused_untouched(&project, "another program's database");
}

#[test]
fn doctor_finds_a_damaged_page() {
    let project = stopped();
    let page: u64 = project.home.sql("SELECT rootpage FROM sqlite_schema WHERE name = 'mentions'")[0].parse().unwrap();
    fs::File::options()
        .write(true)
        .open(project.home.file("decide.db"))
        .unwrap()
        .write_all_at(&[0xff; 4096], (page - 1) * 4096)
        .unwrap();
    project.ctl(&["blame", "a"]).fails(1, "the store is damaged");
    project.ctl(&["log", "x", "add"]).fails(1, "the store is damaged");
    assert_has(&failed_checks(&project), &["integrity"]);
    assert_eq!(project.ctl(&["export"]).ok().lines().count(), 3, "the log can still be saved");
}

#[test]
fn a_read_only_store_takes_no_write_and_loses_nothing() {
    let project = stopped();
    let set_mode = |mode| fs::set_permissions(project.home.file("decide.db"), Permissions::from_mode(mode)).unwrap();
    project.home.daemon("start");
    set_mode(0o400);
    project.ctl(&["log", "x", "add"]).fails(1, "is read-only");
    assert_has(&failed_checks(&project), &["\"store\"", "is read-only"]);
    assert_eq!(project.standing("a"), "rejected");

    project.home.daemon("stop");
    assert_refused_untouched(&project, "is read-only");
    set_mode(0o600);
    project.log("d", "add", "Writable again");
    assert_eq!(project.list(&["history"], "/entity"), ["d", "c", "b", "a"]);
}

#[test]
fn a_store_deleted_under_the_daemon_acknowledges_nothing() {
    let project = Project::new();
    project.log("a", "add", "Soon gone");
    fs::remove_file(project.home.file("decide.db")).unwrap();
    project.ctl(&["log", "x", "add"]).fails(1, "removed or replaced");
}

#[test]
fn an_older_store_is_backed_up_and_migrated() {
    let project = stopped();
    let tables = project
        .home
        .sql("SELECT name FROM pragma_table_list WHERE schema = 'main' AND type != 'shadow' AND name NOT LIKE '%sql%'");
    let later = tables.iter().filter(|table| !["projects", "entries", "state"].contains(&table.as_str()));
    let drops: String = later.map(|table| format!("DROP TABLE {table};")).collect();
    project.home.sql(&format!(
        "{drops} DELETE FROM state; DELETE FROM _sqlx_migrations WHERE version > 1; PRAGMA user_version = 1"
    ));

    assert_eq!(project.list(&["project", "ls"], "/records"), ["3"]);
    let backup = project.home.file("backups/before-migration-2.db");
    assert_eq!(
        sql(&backup, "SELECT count(*) FROM entries UNION ALL SELECT user_version FROM pragma_user_version"),
        ["3", "1"]
    );
}

#[test]
fn derived_tables_are_rebuilt_to_the_same_answers() {
    let project = stopped();
    let id = project.log("d", "warning", "To be refiled");
    project.json(&["amend", &id, "--title", "Refiled", "--area", "here"]);
    project.json(&["supersede", "a", "-r", "Times change"]);
    let questions = [
        &["history", "--status", "superseded"][..],
        &["search", "refiled", "--area", "here"],
        &["prior-attempts", "."],
    ];
    let before = questions.map(|question| project.json(question));
    project.home.daemon("stop");
    project
        .home
        .sql("DELETE FROM records; DELETE FROM links; UPDATE state SET value = 'older rules' WHERE key = 'derived'");
    assert_eq!(questions.map(|question| project.json(question)), before);
}

#[test]
fn the_chain_survives_erasure_and_nothing_else() {
    for (change, finding) in [
        ("UPDATE entries SET body = NULL, salt = NULL WHERE seq = 2", None),
        ("UPDATE entries SET body = replace(body, 'keep', 'drop') WHERE seq = 2", Some("entry 2 (")),
        ("UPDATE entries SET created_at = 0 WHERE seq = 3", Some("entry 3 (")),
        ("DELETE FROM entries WHERE seq = 2", Some("entry 2 was deleted")),
    ] {
        let project = stopped();
        project.home.sql(change);
        project.log("d", "add", "The chain goes on");
        match finding {
            Some(finding) => assert_has(&failed_checks(&project), &["chain", finding]),
            None => {
                assert_has(&project.ctl(&["doctor"]).ok(), &["intact, of length 4"]);
                assert_eq!(project.list(&["history"], "/entity"), ["d", "c", "a"]);
            }
        }
    }
}

#[test]
fn times_increase_though_the_clock_went_back() {
    let project = stopped();
    // As if the last entry had been stored in the year 2100.
    project.home.sql("UPDATE entries SET stored_at = 4102444800000000 WHERE seq = 3");
    project.log("x", "add", "After the clock was corrected");
    project.log("x", "revert", "And undone");
    assert_eq!(
        project.list(&["history", "-n", "2"], "/created_at"),
        ["2100-01-01T00:00:00.000002Z", "2100-01-01T00:00:00.000001Z"]
    );
    assert_eq!(project.standing("x"), "reverted");
}
