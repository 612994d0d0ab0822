//! The sedimem profile.

use super::*;

const STORE: &str = "sedimem/items/repo+tillpoint.jsonl";

fn id(written: &Value) -> String {
    written["record"]["id"].as_str().unwrap().into()
}

/// Writes a value into one slot.
fn pool(profile: &mut Profile, size: &str) -> Value {
    let text = format!("The pool holds {size}");
    profile
        .structured("memory_write", json!({ "text": text, "subject": "db.pool", "predicate": "size", "value": size }))
}

fn found(profile: &mut Profile, arguments: Value, field: &str) -> Vec<String> {
    column(&profile.structured("memory_search", arguments)["items"], &format!("/record/{field}"))
}

#[test]
fn an_imported_record_comes_back_as_its_last_line() {
    let (_project, mut profile) = Profile::with_store("sedimem", STORE);
    let lines = std::fs::read_to_string(fixture(&format!("stores/{STORE}"))).unwrap();
    let lines: Vec<Value> = lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    // One of each: with a slot and a quote, superseded, free text, a state, a successor, and redacted.
    for start in ["01M6DQS9", "01M6DV75", "01M6DYN0", "01M77K6B", "01M7PY4S", "01M72AZ1"] {
        let theirs = lines.iter().rfind(|line| line["id"].as_str().unwrap().starts_with(start)).unwrap();
        let ours = profile.structured("memory_get", json!({ "id": theirs["id"] }));
        let same = "id v kind subject predicate value text validFrom createdAt expiredAt confidence source hits privacy tags title validTo";
        assert_eq!(pick(&ours, same), pick(theirs, same));
        assert!(keys(&ours).iter().all(|key| theirs.get(key).is_some()), "{ours}");
    }
    let planted = profile.structured("memory_get", json!({ "id": "01M6ZRJA" }));
    assert!(planted["tags"] == json!(["suspicious"]) && !planted.to_string().contains("passing"), "{planted}");
    profile.fails("memory_get", json!({ "id": "01NOPE" }), "E_NOT_FOUND");

    assert_eq!(found(&mut profile, json!({ "query": "database connections" }), "value")[0], "25");
    assert_eq!(
        found(&mut profile, json!({ "query": "database connections", "asOf": "2026-11-02T20:00:00+08:00" }), "value"),
        ["10"]
    );
    assert_eq!(found(&mut profile, json!({ "query": "refunds receipts", "kind": "gotcha" }), "kind"), ["gotcha"]);
    assert_eq!(
        found(&mut profile, json!({ "query": "refunds receipts", "kind": "fact", "limit": 1 }), "kind"),
        ["fact"]
    );
    assert_eq!(found(&mut profile, json!({ "query": "jobs queue" }), "status"), ["disputed", "disputed"]);
    assert_eq!(found(&mut profile, json!({ "query": "jobs queue", "includeDisputed": false }), "id"), [""; 0]);
    let result = profile.structured("memory_search", json!({ "query": "整数" }));
    assert_eq!(
        (keys(&result), keys(&result["items"][0])),
        (sorted("items total asOf degraded"), sorted("record score basis"))
    );
    profile.fails("memory_search", json!({ "query": "x", "asOf": "then" }), "is not a time");

    let stats = profile.structured("memory_stats", json!({}));
    assert_eq!(pick(&stats, "scope total active superseded disputed tombstoned"), json!(["repo:app", 14, 7, 3, 2, 2]));
    assert_eq!(pick(&stats, "dupRatio conflictRate"), json!([0.0, 2.0 / 9.0]));

    let brief = profile.result("memory_brief", json!({}));
    assert_eq!(keys(&brief), ["content", "isError"]);
    assert!(brief["content"][0]["text"].as_str().unwrap().lines().count() > 7, "{brief}");
    let short = profile.0.call("memory_brief", json!({ "lines": 7 }));
    assert!(short.lines().count() <= 7 && short.ends_with("</decide-memory>"), "{short}");
    assert_has(&profile.0.call("memory_brief", json!({ "lines": 1 })), &["no room"]);
}

#[test]
fn a_record_is_written_replaced_and_forgotten_but_never_erased() {
    let project = Project::new();
    let mut profile = Profile::open(&project, "sedimem");
    let given = json!({
        "text": "Use Redis", "title": "Cache", "kind": "decision", "confidence": 0.9, "tags": ["infra"], "privacy": "shared",
        "source": { "agent": "codex", "session": "s-1", "quote": "go with redis" },
    });
    let written = profile.structured("memory_write", given.clone());
    assert_eq!((keys(&written), &written["action"]), (sorted("action record warnings"), &json!("created")));
    given.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(written["record"][name], *value, "{name}"));
    assert_eq!(profile.structured("memory_write", given)["action"], "noop_duplicate");
    assert_eq!(
        profile.structured("memory_write", json!({ "text": "Do not use Redis", "kind": "decision" }))["action"],
        "created"
    );

    let state =
        profile.structured("memory_write", json!({ "text": "Half migrated", "kind": "state", "scope": "session:s-2" }));
    assert_eq!(
        pick(&state["record"], "kind privacy source"),
        json!(["state", "private", { "agent": "claude-code", "session": "s-2" }])
    );
    assert!(state["record"]["expiredAt"].as_str() > state["record"]["createdAt"].as_str());

    let custom = profile.structured("memory_write", json!({ "text": "Restart the worker first", "kind": "Runbook" }));
    assert_has(&custom["warnings"].to_string(), &["counts as a fact"]);
    assert_eq!(found(&mut profile, json!({ "query": "", "kind": "runbook", "limit": 1 }), "id"), [id(&custom)]);
    assert_eq!(found(&mut profile, json!({ "query": "", "kind": "state", "limit": 1 }), "id"), [id(&state)]);

    let old = id(&pool(&mut profile, "25"));
    let new = profile.structured(
        "memory_supersede",
        json!({ "oldId": old, "value": "10", "reason": "Fewer workers", "agent": "cursor" }),
    );
    assert_eq!(
        pick(&new["record"], "subject predicate value status supersedes"),
        json!(["db.pool", "size", "10", "active", old])
    );
    assert_eq!(project.json(&["show", &id(&new)])["metadata"]["reason"], "Fewer workers");
    let ended = profile.structured("memory_get", json!({ "id": old }));
    assert_eq!(pick(&ended, "status validTo"), json!(["superseded", new["record"]["createdAt"]]));
    profile.fails("memory_supersede", json!({ "oldId": old, "value": "5" }), "is superseded by");

    let (new, before) = (id(&new), project.ctl(&["export"]).ok());
    profile.fails("memory_forget", json!({ "id": new, "mode": "purge" }), &format!("decidectl forget {new} --purge"));
    let refused = [
        ("memory_forget", json!({ "id": new, "mode": "shred" }), "tombstone or purge"),
        ("memory_forget", json!({ "id": "nope" }), "E_NOT_FOUND"),
        ("memory_write", json!({ "text": " " }), "text"),
        ("memory_write", json!({ "text": "x", "colour": "red" }), "colour"),
        ("memory_write", json!({ "text": "x", "source": { "model": "m" } }), "model"),
        ("memory_write", json!({ "text": "x", "confidence": 1.5 }), "from 0 to 1"),
        ("memory_write", json!({ "text": "x", "privacy": "public" }), "private or shared"),
        ("memory_write", json!({ "text": "x", "scope": "repo:other" }), "memory_scope"),
    ];
    refused.into_iter().for_each(|(tool, arguments, saying)| profile.fails(tool, arguments, saying));
    assert_eq!(project.ctl(&["export"]).ok(), before);

    assert_eq!(
        profile.structured("memory_forget", json!({ "id": new, "reason": "A typo" })),
        json!({ "id": new, "status": "tombstoned" })
    );
    assert!(profile.structured("memory_get", json!({ "id": new }))["validTo"].is_string());
    profile.fails("memory_supersede", json!({ "oldId": new, "value": "5" }), "forgotten");
}

#[test]
fn a_dispute_is_settled_a_pair_at_a_time() {
    let project = Project::new();
    let mut profile = Profile::open(&project, "sedimem");
    let [ten, twenty, thirty] = ["10", "20", "30"].map(|size| pool(&mut profile, size));
    assert_eq!(twenty["action"], "disputed");
    let [ten, twenty, thirty] = [&ten, &twenty, &thirty].map(id);
    let batch = profile.structured("memory_curate", json!({ "action": "export" }));
    assert_eq!(
        (column(&batch["pairs"], "/a/value"), column(&batch["pairs"], "/b/value")),
        (vec!["10".into(); 2], vec!["20".into(), "30".into()])
    );

    let apply = |decisions: Value| json!({ "action": "apply", "batchId": batch["batchId"], "decisions": decisions });
    let first = json!({ "pairIndex": 0, "decision": "b_wins", "note": "Measured" });
    profile.fails(
        "memory_curate",
        apply(json!([first, { "pairIndex": 9, "decision": "merge" }])),
        "decisions[1]: the batch has no",
    );
    profile.fails("memory_curate", apply(json!([{ "ids": [ten], "decision": "merge" }])), "two ids");
    profile.fails("memory_curate", apply(json!([{ "pairIndex": 0, "decision": "toss" }])), "a_wins");
    profile.fails("memory_curate", json!({ "action": "apply", "decisions": [first] }), "batchId");
    profile.fails("memory_curate", json!({ "action": "auto" }), "export or apply");
    assert_eq!(project.status(&ten), "disputed");

    for changed in [true, false] {
        let applied = profile.structured("memory_curate", apply(json!([first])));
        assert_eq!(applied, json!({ "applied": [{ "ids": [ten, twenty], "decision": "b_wins", "changed": changed }] }));
    }
    assert_eq!([&ten, &twenty, &thirty].map(|id| project.status(id)), ["superseded", "disputed", "disputed"]);
    profile.fails("memory_curate", apply(json!([{ "pairIndex": 1, "decision": "a_wins" }])), "is superseded");
    profile.structured("memory_curate", apply(json!([{ "ids": [twenty, thirty], "decision": "keep_both" }])));
    assert_eq!([&twenty, &thirty].map(|id| project.status(id)), ["active", "active"]);
    assert_eq!(profile.structured("memory_curate", json!({ "action": "export" }))["pairs"], json!([]));
}

#[test]
fn near_copies_are_found_and_merged() {
    let project = Project::new();
    let mut profile = Profile::open(&project, "sedimem");
    let text = "Receipts are rendered by the print worker and never in the request handler of the shop";
    let [a, b, _] = [text, &format!("{text} front"), "Money is kept in cents"]
        .map(|text| id(&profile.structured("memory_write", json!({ "text": text }))));
    let scan = profile.result("memory_dedupe_scan", json!({ "threshold": 0.5 }));
    assert_has(scan["content"][1]["text"].as_str().unwrap(), &["own thresholds"]);
    let (scanned, cluster) = (&scan["structuredContent"]["scanned"], &scan["structuredContent"]["clusters"][0]);
    assert_eq!((scanned, keys(cluster)), (&json!(3), sorted("key size maxSimilarity items pairs")));
    assert_eq!(pick(&cluster["pairs"][0], "aId bId basis"), json!([a, b, "words"]));
    assert_eq!(profile.structured("memory_stats", json!({}))["dupRatio"], 1.0 / 3.0);

    profile.structured(
        "memory_curate",
        json!({ "action": "apply", "decisions": [{ "ids": [a, b], "decision": "merge" }] }),
    );
    assert_eq!(
        pick(&profile.structured("memory_get", json!({ "id": b })), "status tags"),
        json!(["superseded", ["merged"]])
    );
    assert_eq!(profile.structured("memory_dedupe_scan", json!({}))["clusters"], json!([]));
}

#[test]
fn a_scope_is_a_project_and_a_shared_name_is_none() {
    let project = Project::new();
    let [shop, _, _] = ["shop", "a/twin", "b/twin"].map(|path| {
        let other = project.repository(path);
        other.log("x", "fact", "Something");
        other
    });
    let mut profile = Profile::open(&project, "sedimem");
    let here = profile.structured("memory_scope", json!({ "action": "get" }));
    assert_eq!(
        here,
        json!({ "scope": "repo:app", "source": "cwd", "client": "claude-code", "memoHome": project.home.decide })
    );
    for (name, value, saying) in [
        ("scope", "repo:twin", "2 projects"),
        ("scope", "repo:none", "no project"),
        ("scope", "shop", "repo:NAME"),
        ("path", "missing", "missing"),
    ] {
        profile.fails("memory_scope", json!({ "action": "use", name: value }), saying);
    }
    assert_eq!(profile.structured("memory_scope", json!({ "action": "get" })), here);

    let mut write_in = |name: &str, value: &str| {
        let turned = profile.structured("memory_scope", json!({ "action": "use", name: value }));
        let written = profile.structured("memory_write", json!({ "text": format!("Written under {value}") }));
        assert_eq!(written["record"]["scope"], turned["scope"]);
        id(&written)
    };
    assert_eq!(shop.status(&write_in("scope", "repo:shop")), "active");
    assert_eq!(project.json(&["show", &write_in("scope", "user:me")])["global"], true);
    assert_eq!(project.json(&["show", &write_in("path", "../app")])["global"], false);
}
