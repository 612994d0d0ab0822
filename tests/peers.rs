//! Other people's clients.

use serde_json::json;

use crate::support::*;

#[test]
#[ignore = "needs grpcurl"]
fn grpcurl_finds_the_api_by_reflection() {
    let project = Project::new();
    let socket = format!("unix://{}", project.home.daemon("start")["socket"].as_str().unwrap());
    let grpcurl = |method: &str, request: serde_json::Value| {
        run(project.command("grpcurl").args(["-plaintext", "-d", &request.to_string(), &socket, method]))
    };
    assert_has(&grpcurl("list", json!({})).ok(), &["decide.v1.Memory", "decide.v1.Admin", "grpc.health.v1.Health"]);
    for service in ["", "decide.v1.Memory"] {
        assert_eq!(grpcurl("grpc.health.v1.Health/Check", json!({ "service": service })).json()["status"], "SERVING");
    }

    let caller = json!({ "folder": project.path, "agent": "grpcurl" });
    grpcurl("decide.v1.Memory/Log", json!({ "caller": caller, "draft": { "type": "reject", "entity": "deps/x" } }))
        .ok();
    assert_eq!(
        grpcurl("decide.v1.Memory/Blame", json!({ "caller": caller, "entity": "deps/x" })).json()["standing"],
        "rejected"
    );
    assert_eq!(
        grpcurl("decide.v1.Memory/History", json!({ "caller": caller })).json()["records"][0]["agent"],
        "grpcurl"
    );
    assert_has(&grpcurl("decide.v1.Memory/Blame", json!({ "caller": caller, "entity": "y" })).stderr, &["NotFound"]);
}

#[test]
#[ignore = "needs Node and `npm ci` in tests/agents"]
fn the_official_sdk_uses_every_tool() {
    let project = Project::new();
    let rooted = project.repository("rooted");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agents/sdk.js");
    let report = run(project.command("node").args([script, DECIDE_MCP]).arg(&rooted.path)).ok();
    assert_has(&report, &["deps/x: rejected", "Standing: reopened"]);
    assert_eq!(rooted.list(&["history"], "/agent"), ["sdk-client", "sdk-client"]);
}
