//! What the daemon makes of commits, with no git hook installed.

use serde_json::{Value, json};

use crate::support::{Heard, Project, assert_has};

fn head(project: &Project) -> Value {
    project.git(&["rev-parse", "HEAD"]).trim().into()
}

/// A repository whose last commit adds a column, a dependency and a file, and changes another.
fn attempted() -> Project {
    let project = Project::new();
    project.write("package.json", r#"{ "dependencies": { "express": "4" } }"#);
    project.write("src/app.js", "start(1)\n");
    project.commit("First");
    project.write("package.json", r#"{ "dependencies": { "express": "4", "redis": "5" } }"#);
    project.write("migrations/2.sql", "ALTER TABLE users ADD COLUMN auth_token TEXT;\n");
    project.write("src/app.js", "start(2)\n");
    project.commit("Keep tokens");
    project
}

fn revert(project: &Project) {
    project.git(&["revert", "--no-commit", "HEAD"]);
    project.commit("Revert \"Keep tokens\"\n\nRevoking needed a write.");
}

#[test]
fn a_commit_is_linked_to_the_records_of_its_worktree_that_it_touches() {
    let project = Project::new();
    let commit_of = |id: &str| project.json(&["show", id])["commit"].clone();
    let [symbol, folder, column, untouched] =
        ["src/a.py::f", "src", "users.email", "src/b.py"].map(|entity| project.log(entity, "add", "Because"));
    project.write("src/a.py", "def f(): pass\n");
    project.write("m.sql", "ALTER TABLE users ADD COLUMN email TEXT;");
    project.commit("The very first");
    assert_eq!([&symbol, &folder, &column].map(|id| commit_of(id)), [(); 3].map(|()| head(&project)));
    project.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    assert_eq!((commit_of(&symbol), commit_of(&untouched)), (head(&project), Value::Null));

    // Neither another worktree's commit, nor one that is merged in, is this worktree's work.
    project.git(&["worktree", "add", "-q", "../other"]);
    let other = project.folder("other");
    other.write("src/b.py", "b = 1\n");
    other.commit("Elsewhere");
    project.git(&["merge", "-q", "other"]);
    assert_eq!(commit_of(&untouched), Value::Null);

    let elsewhere = project.log("cache", "decision", "No file");
    assert_eq!(project.json(&["backfill-commit"]), json!({ "commit": head(&project), "linked": [untouched] }));
    assert_eq!(project.json(&["backfill-commit", "HEAD~1", "--all"])["linked"], json!([elsewhere]));
    project.ctl(&["backfill-commit", "--hash=--all"]).fails(1, "is not a commit");
}

#[test]
fn a_revert_commit_becomes_records_on_what_it_undid() {
    let project = attempted();
    project.log("users.auth_token", "add", "Keep users signed in");
    revert(&project);
    let standings =
        ["users.auth_token", "deps/redis", "migrations/2.sql", "src/app.js"].map(|name| project.standing(name));
    assert_eq!(standings, ["reverted", "reverted", "reverted", "live"]);
    assert_eq!(project.list(&["history", "--type", "revert"], "/agent"), ["git"; 4]);
    assert_has(&project.gate_on_auth_token().denial(), &["Revoking needed a write", "Keep users signed in"]);

    project.git(&["commit", "-q", "--amend", "-m", "Revert tokens\n\nThey cannot be revoked."]);
    assert_has(&project.gate_on_auth_token().denial(), &["They cannot be revoked"]);
    assert_eq!(project.list(&["history", "--type", "revert", "--status", "active"], "/id").len(), 4);

    project.git(&["revert", "--no-edit", "HEAD"]);
    project.git(&["commit", "-q", "--amend", "-m", "Reapply \"Keep tokens\""]);
    assert_eq!((project.standing("deps/redis"), project.gate_on_auth_token()), ("live".into(), Heard::Nothing));
}

#[test]
fn a_revert_that_someone_explained_keeps_their_reason() {
    let project = attempted();
    let id = project.log("users.auth_token", "revert", "The real reason");
    revert(&project);
    assert_eq!(project.list(&["diff", "users.auth_token"], "/id"), [id]);
}

#[test]
fn importing_history_is_repeatable_and_every_machine_agrees() {
    let project = attempted();
    revert(&project);
    project.git(&["tag", "v1"]);
    project.write("src/auth.js", "login()\n");
    project.commit(
        "Log in with sessions\n\nrejected(auth): tokens, since they\n  cannot be revoked\ndecision(auth): sessions\n\
         rejected(deps/auth0): lock-in\nconstraint(api): never block\nlearned(auth): cookies need SameSite",
    );
    project.commit("We decided to fix the revert button");
    assert_has(&project.ctl(&["init"]).stderr, &["import --from-git"]);
    assert_eq!(project.json(&["import", "--from-git", "--dry-run"])["imported"], 9);
    assert_eq!(project.json(&["import", "--from-git", "--since", "v1"])["imported"], 5);
    assert_eq!(project.json(&["import", "--from-git"]), json!({ "imported": 4, "skipped": 5, "failed": 0 }));
    assert_eq!(project.json(&["import", "--from-git", "--since", "1y"])["imported"], 0);
    project.ctl(&["import", "--from-git", "--since", "yesterday"]).fails(2, "neither a time nor a commit");

    assert_eq!(
        ["auth", "deps/auth0", "deps/redis"].map(|name| project.standing(name)),
        ["live", "rejected", "reverted"]
    );
    assert_eq!(
        project.list(&["prior-attempts", "auth"], "/verdict/reasoning"),
        ["tokens, since they cannot be revoked"]
    );
    let ids = |project: &Project| {
        project.json(&["import", "--from-git"]);
        std::collections::BTreeSet::from_iter(project.list(&["history"], "/id"))
    };
    assert_eq!(ids(&project.clone_elsewhere(&[])), ids(&project));
    assert_eq!(ids(&project.clone_elsewhere(&["--depth", "3"])).len(), 5);
    assert_eq!(Project::new().json(&["import", "--from-git"])["imported"], 0);
}

#[test]
fn a_mass_revert_takes_one_line_of_the_briefing() {
    let project = attempted();
    let own = project.log("deps/kafka", "reject", "Too much for us");
    for number in 0..300 {
        project.write(&format!("part{}/file{number}.py", number % 60), "x = 1\n");
    }
    project.commit("Everything");
    project.git(&["revert", "--no-edit", "HEAD"]);
    let briefing = project.ctl(&["briefing"]).ok();
    assert_eq!(briefing.lines().filter(|line| line.starts_with("- ")).count(), 2, "{briefing}");
    assert_has(&briefing, &[&own, "with more in the same commit"]);
}

#[test]
fn a_teammate_s_unmerged_revert_only_advises() {
    let ann = attempted();
    ann.ctl(&["init"]).ok();
    ann.commit("Settings");
    let bob = ann.clone_elsewhere(&[]);
    bob.git(&["checkout", "-q", "-b", "undo"]);
    bob.git(&["revert", "--no-edit", "HEAD~1"]);
    ann.git(&["fetch", "-q", bob.path.to_str().unwrap(), "undo:undo"]);
    ann.git(&["checkout", "-q", "undo"]);
    ann.gate_on_auth_token().denial();
    ann.git(&["checkout", "-q", "main"]);
    assert_has(&ann.gate_on_auth_token().context(), &["unmerged"]);
}

#[test]
fn a_reverted_bump_and_a_change_to_a_file_that_moved_are_found() {
    let project = Project::new();
    for (requirements, code) in
        [("flask==1.0\nrich==1\n", "x = 1\ny = 1\n"), ("flask==2.0\nrich==1\n", "x = 1\ny = 2\n")]
    {
        project.write("requirements.txt", requirements);
        project.write("old.py", code);
        project.commit("Upgrade");
    }
    project.git(&["revert", "--no-edit", "HEAD"]);
    project.git(&["mv", "old.py", "new.py"]);
    project.commit("Move");
    for subject in ["Revert button: move it to the toolbar", "feat(ui): revert changes dialog"] {
        project.write("new.py", subject);
        project.commit(subject);
    }
    project.commit(
        "Notes\n\nlearned(cache): nobody can operate it here, and it would\nneed a second rota\nSigned-off-by: T",
    );
    assert_eq!(project.json(&["import", "--from-git"])["imported"], 3);
    for entity in ["deps/flask", "new.py"] {
        assert_eq!(
            (project.standing(entity), project.list(&["prior-attempts", entity], "/outcome")),
            ("live".into(), vec!["reverted".into()])
        );
    }
    assert!(project.list(&["diff", "cache"], "/reasoning")[0].ends_with("would need a second rota"));
}

#[test]
fn a_revert_that_is_reset_away_is_forgotten_and_a_squashed_one_is_told_once() {
    let project = attempted();
    project.ctl(&["init"]).ok();
    revert(&project);
    assert_eq!(project.standing("deps/redis"), "reverted");
    project.git(&["reset", "-q", "--hard", "HEAD~"]);
    assert_eq!(project.list(&["history"], "/id"), [""; 0]);

    project.git(&["checkout", "-q", "-b", "undo"]);
    project.git(&["revert", "--no-edit", "HEAD"]);
    assert_eq!(project.standing("deps/redis"), "reverted");
    project.git(&["checkout", "-q", "main"]);
    project.git(&["merge", "-q", "--squash", "undo"]);
    project.commit("Revert \"Keep tokens\" (#12)");
    assert_eq!(project.list(&["diff", "deps/redis"], "/flags"), ["[]"]);
}

#[test]
fn a_commit_that_defies_a_verdict_is_not_linked_to_it_and_a_mass_deletion_takes_one_line() {
    let project = Project::new();
    let verdict = project.log("deps/moment", "reject", "Too large");
    project.write("package.json", r#"{ "dependencies": { "moment": "2" } }"#);
    for number in 0..25 {
        project.write(&format!("src/m{number}.py"), format!("x = {number}\n"));
        project.log(&format!("src/m{number}.py"), "decision", &format!("{number}"));
    }
    project.commit("First");
    assert_eq!(project.json(&["show", &verdict])["commit"], Value::Null);
    assert_eq!(project.list(&["stale"], "/id").len(), 0);
    project.git(&["rm", "-qr", "src"]);
    project.commit("Delete it all");
    let briefing = project.ctl(&["briefing"]).ok();
    assert_eq!(briefing.lines().filter(|line| line.starts_with("- ")).count(), 2, "{briefing}");
}

#[test]
fn commits_that_git_failed_to_list_are_read_later() {
    let project = attempted();
    project.log("cache", "decision", "In memory");
    project.home.daemon("stop");
    revert(&project);
    // The daemon finds the reverted commit damaged, so the history cannot be walked.
    let hash = project.git(&["rev-parse", "HEAD~1"]);
    let object = project.path.join(".git/objects").join(&hash[..2]).join(hash[2..].trim());
    let whole = std::fs::read(&object).unwrap();
    std::fs::remove_file(&object).unwrap();
    std::fs::write(&object, "damaged").unwrap();
    project.ctl(&["blame", "users.auth_token"]).fails(1, "nothing is recorded");

    std::fs::write(&object, whole).unwrap();
    project.commit("Later");
    assert_eq!(project.standing("users.auth_token"), "reverted");
}
