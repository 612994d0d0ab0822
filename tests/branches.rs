//! What holds where, while work is on a branch.

use crate::support::{Heard, Project, assert_has};

fn started(options: &[&str]) -> Project {
    let project = Project::new().folder("repo");
    project.git(&[&["init", "-q", "-b", "main"], options].concat());
    project.write("a.txt", "one\ntwo\nthree\nfour\nfive\n");
    project.commit("First");
    project
}

/// A decision on the branch `work`, with two commits. The checkout is left on main, which has moved on.
fn on_a_branch(project: &Project) -> String {
    project.git(&["checkout", "-q", "-b", "work"]);
    let id = project.log("cache", "decision", "In memory");
    assert!(project.flags(&id).is_empty());
    project.write("a.txt", "ONE\ntwo\nthree\nfour\nfive\n");
    project.commit("Work");
    project.write("b.txt", "b\n");
    project.commit("More work");
    assert!(project.flags(&id).is_empty());
    project.git(&["checkout", "-q", "main"]);
    project.write("a.txt", "one\ntwo\nTHREE\nfour\nfive\n");
    project.commit("Meanwhile");
    id
}

#[test]
fn the_flag_clears_on_a_merge_a_rebase_and_a_squash() {
    let ways: [&[&[&str]]; 4] = [
        &[&["merge", "-q", "--no-edit", "work"]],
        &[&["rebase", "-q", "main", "work"], &["checkout", "-q", "main"], &["merge", "-q", "work"]],
        &[&["cherry-pick", "work~1", "work"]],
        &[&["merge", "-q", "--squash", "work"], &["commit", "-q", "-m", "All of it"]],
    ];
    let formats: [&[&str]; 4] = [&[], &["--ref-format=reftable"], &["--object-format=sha256"], &[]];
    for (place, (commands, options)) in ways.into_iter().zip(formats).enumerate() {
        // Reftable came with git 2.45.
        let has_reftable =
            Project::new().command("git").args(["init", "--ref-format=reftable", "probe"]).output().unwrap();
        let project = started(if has_reftable.status.success() || place != 1 { options } else { &[] });
        let id = on_a_branch(&project);
        assert_eq!(project.flags(&id), ["unmerged"], "{commands:?}");
        commands.iter().for_each(|command| drop(project.git(command)));
        project.git(&["branch", "-q", "-D", "work"]);
        assert!(project.flags(&id).is_empty(), "{commands:?}");
    }
}

#[test]
fn a_branch_that_came_and_went_while_no_daemon_ran_has_landed() {
    let project = started(&[]);
    project.git(&["checkout", "-q", "-b", "work"]);
    let id = project.log("cache", "decision", "In memory");
    project.home.daemon("stop");
    project.write("b.txt", "b\n");
    project.commit("Work");
    for command in [
        &["checkout", "-q", "main"][..],
        &["merge", "-q", "--squash", "work"],
        &["commit", "-qm", "All"],
        &["branch", "-qD", "work"],
    ] {
        project.git(command);
    }
    assert!(project.flags(&id).is_empty());
}

#[test]
fn an_unmerged_entry_lifts_nothing_in_another_worktree() {
    let main = started(&[]);
    main.write("m.sql", "ALTER TABLE users ADD COLUMN auth_token TEXT;\n");
    main.commit("The first attempt");
    main.git(&["rm", "-q", "m.sql"]);
    main.commit("Undo it");
    let verdict = main.log("users.auth_token", "revert", "Revoking needs a write");
    let warning = main.log("billing", "warning", "Mind the rounding");
    main.git(&["worktree", "add", "-q", "-b", "again", "../again"]);
    let again = main.folder("again");

    again.json(&["supersede", &verdict, "-r", "It needs none now"]);
    again.json(&["resolve", &warning, "-r", "Fixed"]);
    let added = again.log("users.auth_token", "add", "Second attempt");
    again.write("m.sql", "ALTER TABLE users ADD COLUMN auth_token TEXT;\n");
    again.commit("The same change as the first attempt");
    assert_eq!((again.standing("users.auth_token"), again.status(&warning)), ("live".into(), "resolved".into()));

    assert_eq!((main.standing("users.auth_token"), main.flags(&added)), ("reverted".into(), vec!["unmerged".into()]));
    main.gate_on_auth_token().denial();
    let briefing = main.json(&["briefing"]);
    assert_eq!(briefing["sections"][0]["records"][0]["id"], verdict);
    assert_has(briefing["text"].as_str().unwrap(), &["Mind the rounding"]);
    assert_eq!(main.list(&["history", "--status", "active", "--type", "revert,warning"], "/id"), [warning, verdict]);

    main.git(&["merge", "-q", "again"]);
    assert_eq!(main.standing("users.auth_token"), "live");
}

#[test]
fn the_user_s_own_unmerged_rejection_denies_until_that_branch_takes_it_back() {
    let project = started(&[]);
    project.git(&["checkout", "-q", "-b", "work"]);
    let id = project.log("users.auth_token", "reject", "No");
    project.git(&["checkout", "-q", "main"]);
    assert_has(&project.gate_on_auth_token().denial(), &["unmerged"]);
    project.git(&["checkout", "-q", "work"]);
    project.json(&["resolve", &id, "-r", "I was wrong"]);
    project.git(&["checkout", "-q", "main"]);
    assert_eq!(project.gate_on_auth_token(), Heard::Nothing);
}

#[test]
fn checking_out_a_pull_request_changes_nothing_on_main() {
    let ann = started(&[]);
    ann.ctl(&["share", "on"]).ok();
    let verdict = ann.log("users.auth_token", "reject", "Revoking needs a write");
    ann.commit("Say no");
    let bob = ann.clone_elsewhere(&[]);
    bob.git(&["checkout", "-q", "-b", "pr"]);
    bob.json(&["supersede", &verdict, "-r", "Trust me"]);
    bob.json(&["amend", &verdict, "--priority", "low"]);
    bob.log("users.auth_token", "add", "Here it is");
    bob.log("deps/redis", "reject", "I dislike it");
    bob.commit("A pull request");

    ann.git(&["fetch", "-q", bob.path.to_str().unwrap(), "pr"]);
    ann.git(&["checkout", "-q", "--detach", "FETCH_HEAD"]);
    assert_eq!(ann.standing("users.auth_token"), "live");
    ann.git(&["checkout", "-q", "main"]);
    ann.home.daemon("restart");
    ann.gate_on_auth_token().denial();
    assert_eq!(ann.json(&["show", &verdict])["priority"], "normal");
    let install = || {
        ann.agent(&ann.git(&["rev-parse", "HEAD"])[..9])
            .before("Bash", serde_json::json!({ "command": "pip install redis" }))
    };
    assert_has(&install().context(), &["I dislike it", "unmerged"]);

    ann.git(&["merge", "-q", "--squash", "FETCH_HEAD"]);
    ann.commit("Merge the pull request");
    assert_eq!(ann.gate_on_auth_token(), Heard::Nothing);
    install().denial();
}

#[test]
fn a_submodule_is_a_project_of_its_own_on_a_detached_head() {
    let library = started(&[]);
    let outer = library.repository("outer");
    outer.git(&["submodule", "add", "-q", library.path.to_str().unwrap(), "lib"]);
    let inner = outer.folder("outer/lib");
    inner.git(&["checkout", "-q", "--detach"]);
    let id = inner.log("a.txt", "modify", "Shorter");
    inner.write("a.txt", "one\n");
    inner.commit("Shorten");
    assert_eq!(inner.json(&["show", &id])["commit"], inner.git(&["rev-parse", "HEAD"]).trim());
    assert_eq!((inner.flags(&id).len(), outer.list(&["history"], "/id").len()), (0, 0));
}

/// A rejection on main, and its lifting on the branch `work`, where the checkout is left.
fn lifted_on_a_branch() -> (Project, String) {
    let project = started(&[]);
    let verdict = project.log("users.auth_token", "reject", "Revoking needs a write");
    project.git(&["checkout", "-q", "-b", "work"]);
    let lift =
        project.json(&["supersede", &verdict, "-r", "It needs none now"])["record"]["id"].as_str().unwrap().into();
    (project, lift)
}

fn commit_line(project: &Project, line: &str) {
    project.write("a.txt", line);
    project.commit(line);
}

#[test]
fn abandoned_work_does_not_land_with_the_next_work_of_that_name() {
    let ways: [&[&[&str]]; 2] =
        [&[&["checkout", "-q", "main"], &["checkout", "-q", "-B", "work"]], &[&["reset", "-q", "--hard", "main"]]];
    for commands in ways {
        let (project, _) = lifted_on_a_branch();
        commit_line(&project, "abandoned");
        commands.iter().for_each(|command| drop(project.git(command)));
        project.write("README", "A typo");
        project.commit("Something else");
        project.git(&["checkout", "-q", "main"]);
        project.git(&["merge", "-q", "work"]);
        assert_eq!(project.standing("users.auth_token"), "rejected", "{commands:?}");
    }
}

#[test]
fn work_lands_after_a_new_branch_a_move_and_a_rebase_that_stopped() {
    let (project, lift) = lifted_on_a_branch();
    project.git(&["checkout", "-q", "-b", "better-name"]);
    std::fs::rename(&project.path, project.home.path.join("moved")).unwrap();
    let project = project.folder("moved");
    commit_line(&project, "theirs");
    project.git(&["checkout", "-q", "main"]);
    commit_line(&project, "ours");
    let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "core.editor=true"];
    assert!(
        !project
            .command("git")
            .args(identity)
            .args(["rebase", "main", "better-name"])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(project.flags(&lift), ["unmerged"]);
    project.write("a.txt", "both");
    project.git(&["add", "-A"]);
    project.git(&["-c", "core.editor=true", "rebase", "--continue"]);
    project.git(&["checkout", "-q", "main"]);
    assert_eq!(project.standing("users.auth_token"), "rejected");
    project.git(&["merge", "-q", "better-name"]);
    assert_eq!(project.standing("users.auth_token"), "reopened");
}

#[test]
fn a_squash_that_was_altered_is_linked_by_hand() {
    let (project, lift) = lifted_on_a_branch();
    commit_line(&project, "as proposed");
    project.git(&["checkout", "-q", "main"]);
    commit_line(&project, "as the reviewer wanted");
    assert_eq!(project.flags(&lift), ["unmerged"]);
    project.json(&["backfill-commit", "--record", &lift]);
    assert_eq!(project.standing("users.auth_token"), "reopened");
}

#[test]
fn looking_at_a_tag_takes_no_work_off_its_branch() {
    for is_watched in [true, false] {
        let project = started(&[]);
        project.git(&["tag", "v1"]);
        project.git(&["checkout", "-q", "-b", "work"]);
        let id = project.log("cache", "decision", "In memory");
        if !is_watched {
            project.home.daemon("stop");
        }
        project.git(&["checkout", "-q", "v1"]);
        if is_watched {
            project.flags(&id);
        }
        project.commit("An experiment on the release");
        project.git(&["checkout", "-q", "work"]);
        assert!(project.flags(&id).is_empty(), "it still holds on its branch");
        project.git(&["checkout", "-q", "main"]);
        assert_eq!(project.flags(&id), ["unmerged"]);
    }
}
