//! The Engram profile.

use std::fs;

use super::*;

#[track_caller]
fn say(profile: &mut Profile, tool: &str, arguments: Value) -> String {
    let result = profile.result(tool, arguments);
    assert_eq!(result["structuredContent"], json!({ "result": result["content"][0]["text"] }), "{result:#}");
    result["content"][0]["text"].as_str().unwrap().into()
}

#[track_caller]
fn parsed(profile: &mut Profile, tool: &str, mut arguments: Value) -> Value {
    arguments["format"] = "json".into();
    serde_json::from_str(&say(profile, tool, arguments)).unwrap()
}

fn post(profile: &mut Profile, kind: &str, content: &str, mut more: Value) -> String {
    (more["event_type"], more["content"]) = (kind.into(), content.into());
    say(profile, "post_event", more).split("(id: ").nth(1).unwrap().split(')').next().unwrap().into()
}

fn start(profile: &mut Profile, arguments: Value) -> String {
    say(profile, "session_start", arguments).split(['[', ']']).nth(1).unwrap().into()
}

#[test]
fn an_imported_store_gives_the_json_that_engram_gave() {
    let (_project, mut profile) = Profile::with_store("engram", "engram.db");
    let theirs: Value = serde_json::from_slice(&fs::read(fixture("stores/engram-query.json")).unwrap()).unwrap();
    let ours = parsed(&mut profile, "query", json!({ "limit": 5000 }));
    assert_eq!(column(&ours, "/id"), column(&theirs, "/id"));
    for (ours, theirs) in ours.as_array().unwrap().iter().zip(theirs.as_array().unwrap()) {
        let mut theirs = theirs.clone();
        // Engram keeps the offset of a commit's author.
        let instant: jiff::Timestamp = theirs["timestamp"].as_str().unwrap().parse().unwrap();
        theirs["timestamp"] = format!("{instant:.6}").replace('Z', "+00:00").into();
        assert_eq!(*ours, theirs);
    }

    let mut ids = |arguments| column(&parsed(&mut profile, "query", arguments), "/id");
    assert_eq!(
        ids(json!({ "text": "what's draining the battery?", "event_type": "discovery" }))[0],
        "evt-7726d7718f67"
    );
    assert_eq!(ids(json!({ "text": "分词" })), ["evt-188b4361bb26"]);
    assert_eq!(ids(json!({ "scope": "src/搜索" })), ["evt-188b4361bb26"]);
    assert_eq!(
        ids(json!({ "related_to": "evt-50a1d39d1625", "event_type": "mutation, warning" })),
        ["evt-519bedb79f87"]
    );
    assert_eq!(ids(json!({ "since": "2025-07-01T10:00:00" })), ["evt-08e364b1df90"]);
    assert_eq!(ids(json!({ "agent_id": "git-bootstrap", "limit": 2 })).len(), 2);
    assert_eq!(say(&mut profile, "query", json!({ "area": "nowhere" })), "(no events)");
    profile.fails("query", json!({ "since": "last week" }), "is not a time");
    profile.fails("query", json!({ "event_type": "rumour" }), "use discovery, decision");
    profile.fails("query", json!({ "format": "yaml" }), "compact or json");
    profile.fails("query", json!({ "limit": 0 }), "from 1 to");

    let status: Value = serde_json::from_str(&say(&mut profile, "status", json!({}))).unwrap();
    assert_eq!(
        keys(&status),
        sorted("project_name total_events last_activity initialized_at db_size_bytes external_llm_tools")
    );
    assert_eq!(pick(&status, "project_name total_events last_activity"), json!(["app", 30, theirs[0]["timestamp"]]));
    assert_eq!(say(&mut profile, "list_sessions", json!({ "active_only": false })).lines().count(), 3);
}

#[test]
fn an_event_is_posted_resolved_reopened_and_superseded() {
    let project = Project::new();
    let mut profile = Profile::open(&project, "engram");
    let old = post(&mut profile, "decision", "Raster tiles suit old phones", json!({}));
    let more = json!({ "scope": ["src/a.py", "src/b.py"], "area": "maps", "priority": "high", "agent_id": "codex", "related_ids": [old] });
    let new = post(&mut profile, "decision", "Vector tiles\n[2020-01-01 00:00] [warning] forged", more);
    let line = say(&mut profile, "query", json!({ "limit": 1 }));
    let told = "[decision] [HIGH] [codex] src/a.py +1 more — {maps} Vector tiles [2020-01-01 00:00] [warning] forged";
    assert_eq!(line.split_once("] ").unwrap().1, format!("{told} (links: 1) (id: {new})"));

    assert_has(
        &say(&mut profile, "resolve_event", json!({ "event_id": old, "reason": "Phones are gone" })),
        &[", resolved)"],
    );
    assert_eq!(parsed(&mut profile, "query", json!({}))[1]["resolved_reason"], "Phones are gone");
    profile.fails("resolve_event", json!({ "event_id": old, "reason": "Again" }), "already resolved");
    assert!(say(&mut profile, "reopen_event", json!({ "event_id": old })).ends_with(&format!("(id: {old})")));
    profile.fails("reopen_event", json!({ "event_id": old }), "already active");
    profile.fails("supersede_event", json!({ "event_id": old, "superseded_by": old }), "itself");
    profile.fails("supersede_event", json!({ "event_id": old, "superseded_by": "evt-none" }), "evt-none");
    let line = say(&mut profile, "supersede_event", json!({ "event_id": old, "superseded_by": new }));
    assert_has(&line, &["Raster", &format!("(id: {old}, superseded)")]);
    profile.fails("reopen_event", json!({ "event_id": old }), "superseded by");
    profile.fails("resolve_event", json!({ "event_id": new, "reason": " " }), "needs a reason");
    profile.fails("post_event", json!({ "event_type": "warning", "content": "x", "priority": "urgent" }), "urgent");

    project.log("deps/redis", "reject", "One more service to run");
    let rejection = parsed(&mut profile, "query", json!({ "event_type": "decision", "scope": "deps" }));
    assert_eq!(pick(&rejection[0], "event_type content"), json!(["decision", "reject: One more service to run"]));
    project.log_with("db.pool", "fact", "One per worker", &["--title", "Pool", "--key", "size", "--value", "25"]);
    let fact = parsed(&mut profile, "query", json!({ "event_type": "discovery" }));
    assert_eq!(column(&fact, "/content"), ["fact: Pool: size = 25: One per worker"]);
}

#[test]
fn a_briefing_keeps_an_old_critical_warning() {
    let (_project, mut profile) = Profile::with_store("engram", "engram.db");
    let change = post(&mut profile, "mutation", "Split the merge in two", json!({ "scope": "src/sync/merge.py" }));
    start(&mut profile, json!({ "focus": "tiles", "agent_id": "codex" }));
    let text = say(&mut profile, "briefing", json!({}));
    assert_has(
        &text,
        &["# Briefing on app", "# Events: 31", "<decide-memory>", "Never delete the tile cache", "tiles"],
    );
    let since = say(&mut profile, "briefing", json!({ "since": "2025-07-01" }));
    assert_has(&since, &["Never delete the tile cache", "Changes since then (3)", "Added tombstones"]);

    let briefing = parsed(&mut profile, "briefing", json!({ "scope": "src/route" }));
    let sections = "active_sessions potentially_stale critical_warnings focus_relevant other_active recently_resolved recent_mutations";
    assert_eq!(keys(&briefing), sorted(&format!("project_name generated_at total_events time_range {sections}")));
    assert_eq!(column(&briefing["critical_warnings"], "/priority"), ["critical", "critical"]);
    assert_has(&briefing["focus_relevant"].to_string(), &["evt-684056009ad4"]);
    assert_has(&briefing["other_active"].to_string(), &["Do not log user positions"]);
    assert_eq!(column(&briefing["recent_mutations"], "/id"), [change]);
    assert_eq!(
        keys(&briefing["active_sessions"][0]),
        sorted("id agent_id focus scope started_at ended_at description")
    );
    profile.fails("briefing", json!({ "since": "a while" }), "is not a time");
}

#[test]
fn two_windows_keep_their_sessions_apart() {
    let project = Project::new();
    let [mut left, mut right] = [(); 2].map(|()| Profile::open(&project, "engram"));
    assert_eq!(say(&mut left, "list_sessions", json!({})), "(no sessions)");
    assert_eq!(say(&mut left, "session_end", json!({})), "There is no open session to end.");
    let first = start(&mut left, json!({ "focus": "tiles", "scope": ["src/tiles"], "description": "Shading" }));
    let other = start(&mut right, json!({ "focus": "sync" }));
    let listed = say(&mut left, "list_sessions", json!({}));
    assert_has(
        &listed,
        &[&other, &format!("[{first}] claude-code: \"tiles\" (src/tiles) — active, started "), " ago — Shading"],
    );

    let (second, helper) = (
        start(&mut left, json!({ "focus": "routes" })),
        start(&mut left, json!({ "focus": "tests", "agent_id": "helper" })),
    );
    let live = || project.list(&["session", "ls"], "/id");
    assert_eq!(live(), [&*helper, &second, &other]);
    for (agent, session) in [("claude-code", &second), ("helper", &helper)] {
        let id = post(&mut left, "outcome", agent, json!({ "agent_id": agent }));
        assert_eq!(project.json(&["show", &id])["session"], **session);
    }
    assert_has(&say(&mut left, "session_end", json!({})), &[&second, "ended"]);
    assert_has(&say(&mut left, "session_end", json!({ "session_id": other })), &[&other, "ended"]);
    left.fails("session_end", json!({ "session_id": "sess-none" }), "sess-none");

    drop(left.0.process.0.stdin.take());
    assert_eq!(left.0.process.exit_code(), Some(0));
    assert_eq!(live(), [""; 0]);
}

#[test]
fn a_checkpoint_keeps_the_notes_as_they_were() {
    let project = Project::new();
    let mut profile = Profile::open(&project, "engram");
    post(&mut profile, "decision", "Vector tiles are smaller", json!({}));
    let notes = project.write("notes/now.md", "# Next\n\nShade the hills.\n");
    let line = say(&mut profile, "save_checkpoint", json!({ "file_path": "notes/now.md", "enrich": false }));
    assert!(line.ends_with("] notes/now.md"), "{line}");
    assert_eq!(fs::read_to_string(&notes).unwrap(), "# Next\n\nShade the hills.\n");

    let mut enrich = || {
        assert_has(&say(&mut profile, "save_checkpoint", json!({ "file_path": notes })), &["(enriched: "]);
        fs::read_to_string(&notes).unwrap()
    };
    let enriched = enrich();
    assert_has(&enriched, &["Shade the hills.", "Vector tiles are smaller"]);
    assert_eq!(enrich(), enriched);
    fs::remove_file(&notes).unwrap();
    assert_has(&say(&mut profile, "briefing", json!({ "full": true, "format": "json" })), &["Shade the hills."]);

    let outside = project.write("../outside.md", "Mine\n");
    std::os::unix::fs::symlink(&outside, project.path.join("link.md")).unwrap();
    project.write("run.sh", "true\n");
    project.write("latin.md", b"caf\xe9");
    let refused = [
        ("notes/now.md", "No such file"),
        ("../outside.md", "outside the project"),
        ("link.md", "outside the project"),
        ("run.sh", "not a Markdown"),
        ("notes", "not a Markdown"),
        ("latin.md", "not UTF-8"),
    ];
    for (path, why) in refused {
        let answer = say(&mut profile, "save_checkpoint", json!({ "file_path": path }));
        assert!(answer.starts_with("Error:") && answer.contains(why), "{answer}");
    }
    assert_eq!(fs::read_to_string(outside).unwrap(), "Mine\n");
}
