use std::fs;

use crate::support::*;

/// A setting as `value from source`.
fn setting(config: &serde_json::Value, key: &str) -> String {
    let setting = config["settings"].as_array().unwrap().iter().find(|setting| setting["key"] == key).unwrap();
    format!("{} from {}", setting["value"], setting["source"].as_str().unwrap())
}

#[test]
fn flag_then_variable_then_project_then_user() {
    let project = Project::new();
    // The daemon's own environment counts for nothing.
    run(project.command(DECIDECTL).args(["daemon", "start"]).env("DECIDE_DIFF_BYTES", "9")).ok();
    let effective = |variable: &str, flags: &[&str]| {
        setting(
            &run(project.command(DECIDECTL).args(["config", "--json"]).args(flags).env("DECIDE_DIFF_BYTES", variable))
                .json(),
            "diff_bytes",
        )
    };
    assert_eq!(effective("", &[]), "65536 from default");
    fs::write(project.home.file("config.toml"), "diff_bytes = 100").unwrap();
    assert_eq!(effective("", &[]), "100 from user");
    project.write(".decide/config.toml", "\u{feff}# Ours\r\ndiff_bytes = 200\r\n");
    assert_eq!(effective("", &[]), "200 from project");
    assert_eq!(effective("300", &[]), "300 from env");
    assert_eq!(effective("300", &["--set", "diff_bytes=400"]), "400 from flag");
    assert_has(&project.ctl(&["doctor"]).ok(), &["200 (project: ", ".decide/config.toml:2)"]);

    let written = project.json(&["log", "x", "add", "--diff", &"é".repeat(500)]);
    let diff = written["record"]["diff"].as_str().unwrap();
    assert!(diff.len() <= 200 && diff.ends_with("…[truncated from 1000 bytes]"), "{diff}");
    assert_eq!(written["record"]["flags"][0], "truncated");
    assert_has(&written["warnings"].to_string(), &["diff_bytes"]);
}

#[test]
fn the_watcher_reloads_a_changed_file_unasked() {
    let project = Project::new();
    project.write(".decide/config.toml", "[areas]\nsrc = 'code'\n'src/auth/' = 'auth'");
    let area = |entity: &str| project.json(&["log", entity, "add"])["record"]["area"].clone();
    assert_eq!([area("src/auth/a.py"), area("src/authors.py")], ["auth", "code"]);
    assert!(area("docs").is_null());

    project.write(".decide/config.toml", "areas = { src = 'new' }\nnonsense = 1");
    wait_for("the reload", || {
        fs::read_to_string(project.home.file("decided.log")).unwrap().contains("nonsense").then_some(())
    });
    assert_eq!(area("src/auth/a.py"), "new");
}

#[test]
fn a_bad_setting_is_named_with_its_line_and_the_rest_hold() {
    let project = Project::new();
    project.write(".decide/config.toml", "diff_bytes = 500\nreasoning_byte = 1\ngate = 'loose'\nsecrets = 'warn'\nbackup_keep_last = 0\nredaction_patterns = ['(']");
    let ran = project
        .ctl(&["config", "--json"])
        .fails(1, "config.toml:2: \"reasoning_byte\" is not a setting (did you mean reasoning_bytes?)");
    assert_has(
        &ran.stderr,
        &[
            ":3: gate must be one of",
            ":4: a repository cannot set secrets",
            ":5: a repository cannot",
            ":6: redaction_patterns",
        ],
    );
    let config = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(
        [setting(&config, "diff_bytes"), setting(&config, "secrets")],
        ["500 from project", "\"redact\" from default"]
    );
    assert_has(&project.ctl(&["log", "x", "add"]).fails(0, "a setting is ignored").stdout, &["Recorded"]);
    assert_has(&project.ctl(&["doctor"]).fails(1, "").stdout, &["fail  settings"]);

    project.write(".decide/config.toml", "diff_bytes = 500\n\ngate = ");
    project.ctl(&["config"]).fails(1, "config.toml:3: this is not TOML");
    fs::remove_file(project.path.join(".decide/config.toml")).unwrap();
    std::os::unix::fs::symlink("/dev/zero", project.path.join(".decide/config.toml")).unwrap();
    project.ctl(&["config"]).fails(1, "not a regular file");
    project.ctl(&["--set", "gate=loose", "status"]).fails(2, "gate must be one of");
    run(project.command(DECIDECTL).arg("config").env("DECIDE_STALE_DAYS", "-1"))
        .fails(1, "DECIDE_STALE_DAYS: stale_days must be");
}
