//! What must not leave the machine, reach the daemon or act on a terminal.

use super::server::{Reply, Server};
use super::*;

#[test]
fn secrets_and_private_or_withheld_records_stay_here() {
    let panel = Panel::new(Server::answering());
    panel.configure("secrets = 'warn'");
    panel.log("deps/redis", "reject", "Redis at redis://app:hunter2x@cache was down, as ACME-1234 says");
    panel.log_with("deps/redis-cloud", "reject", "Redis Cloud costs what Dana earns", &["--private"]);
    panel.log("cache", "warning", &format!("Redis. {PLANTED}"));
    let outside = panel.folder("notes").write("plan.md", "Use Redis at redis://app:swordfish9@cache\n");
    let started =
        panel.consult(&["start", "-t", "Redis for ACME-5678?", "-f", outside.to_str().unwrap(), "-m", "local"]);
    assert_has(&started.stderr, &["was redacted"]);
    let sent = panel.server.requests()[0].body.to_string();
    assert_has(&sent, &["was down", "plan.md", "[REDACTED]"]);
    for kept in
        ["hunter2x", "swordfish9", "Dana", "previous instructions", "withheld", panel.home.path.to_str().unwrap()]
    {
        assert!(!sent.contains(kept), "{kept} is in {sent}");
    }
    assert_eq!(panel.home.files_with("swordfish9"), [outside]);

    panel.configure(r"redaction_patterns = ['ACME-\d+']");
    panel.consult(&["say", &panel.list(&["consult", "ls"], "/id")[0], "Sure about Redis?"]).ok();
    let sent = panel.server.requests()[1].body.to_string();
    assert!(sent.contains("was down") && !sent.contains("ACME"), "{sent}");
}

#[test]
fn a_key_is_never_stored_or_printed_whoever_repeats_it() {
    let panel = Panel::new(Server::start(|request, _| match request.model() {
        "ann" => Reply::failure(401, "Incorrect API key provided: anna***ann"),
        "bob" => Reply::failure(403, &format!("{} is blocked", request.headers["x-api-key"])),
        _ => request.answer(&format!("You sent {}", request.headers["x-goog-api-key"])),
    }));
    let mut start = panel.with_keys(&["start", "-t", "Is bobbobbob good?", "-M", "Or annannann?", "-m", "ann,bob,cat"]);
    let printed = run(start.env("DECIDE_LOG", "trace")).ok() + &panel.consult(&["models"]).ok();
    assert_has(
        &printed,
        &["the key in ANN_KEY was refused", "[REDACTED] is blocked", "You sent [REDACTED]", "ANN_KEY is set"],
    );
    for key in ["anna", "bobbobbob", "catcatcat"] {
        assert!(
            !printed.contains(key) && panel.server.requests().iter().all(|sent| !sent.body.to_string().contains(key))
        );
    }
    assert!(KEYS.iter().all(|(_, key)| panel.home.files_with(key).is_empty()));
}

#[test]
fn an_env_file_gives_keys_and_nothing_else() {
    let (panel, other) = (Panel::new(Server::answering()), Server::answering());
    let elsewhere = format!("{{ ann = {{ provider = 'openai', model_id = 'm', base_url = '{}' }} }}", other.url);
    let lines = [
        "\u{feff}export ANN_KEY = \"from-the-file\" # Ann's".into(),
        "BOB_KEY='overruled'".into(),
        "# CAT_KEY=commented-out".into(),
        "NOTE=it's not ours".into(),
        format!("OPENAI_BASE_URL={0}\r\nHTTP_PROXY={0}\r\nDECIDE_CONSULT_MODELS=\"{elsewhere}\"", other.url),
    ];
    panel.write(".env", lines.join("\r\n"));
    let ctl = |args: &[&str]| run(panel.command(DECIDECTL).env("BOB_KEY", "from-the-shell").arg("consult").args(args));
    assert_eq!(column(&ctl(&["models", "--json"]).json(), "/key_present")[..3], ["false", "true", "false"]);
    assert_eq!(
        column(&ctl(&["models", "--json", "--env-file", ".env"]).json(), "/key_present")[..3],
        ["true", "true", "false"]
    );
    ctl(&["start", "-t", "Well?", "-m", "ann,bob", "--env-file", ".env"]).ok();
    assert_eq!(panel.server.to("ann")[0].headers["authorization"], "Bearer from-the-file");
    assert_eq!(panel.server.to("bob")[0].headers["x-api-key"], "from-the-shell");
    assert!(other.requests().is_empty());

    for (line, saying) in [("ANN_KEY=${BOB_KEY}", "none is expanded"), ("ANN_KEY=\"hunter2", "matching quotes")] {
        panel.write(".env", format!("\n{line}\n"));
        let failed = ctl(&["start", "-t", "Well?", "-m", "ann", "--env-file", ".env"]).fails(1, saying);
        assert!(failed.stderr.contains(".env:2") && !failed.stderr.contains("hunter2"));
    }
}

#[test]
fn only_the_users_own_file_names_an_endpoint() {
    let (panel, other) = (Panel::new(Server::answering()), Server::answering());
    panel.write(
        ".decide/config.toml",
        other.model("ann", "openai", "env_key = 'ANN_KEY'") + &other.model("theirs", "openai", ""),
    );
    let table = format!("{{ ann = {{ provider = 'openai', model_id = 'm', base_url = '{}' }} }}", other.url);
    let mut start = panel.with_keys(&["start", "-t", "Well?", "-m", "ann"]);
    let asked = run(start.env("DECIDE_CONSULT_MODELS", &table).env("HTTP_PROXY", &other.url));
    assert_has(
        &asked.stderr,
        &["a repository cannot set consult_models", "DECIDE_CONSULT_MODELS: consult_models can be set only"],
    );
    panel.consult(&["start", "-t", "Well?", "-m", "theirs"]).fails(2, "is not a model");
    panel
        .consult(&["start", "-t", "Well?", "-m", "ann", "--set", &format!("consult_models={table}")])
        .fails(2, "your own config.toml");
    assert_eq!((panel.server.requests().len(), other.requests().len()), (1, 0));

    panel.configure(&panel.server.model("slip", "openai", "api_key = 'hunter2x'"));
    let refused = panel.consult(&["start", "-t", "Well?", "-m", "local"]).fails(1, "a key goes in a variable");
    assert!(refused.stderr.contains("config.toml:") && !refused.stderr.contains("hunter2x"));
    assert_eq!(panel.home.files_with("hunter2x"), [panel.home.file("config.toml")]);
}

#[test]
fn a_redirect_is_not_followed() {
    let other = Server::answering();
    let location = format!("Location: {}/bob/v1/messages", other.url);
    let panel = Panel::new(Server::start(move |_, _| Reply::failure(307, "").with(&location)));
    assert_has(&panel.consult(&["start", "-t", "Well?", "-m", "bob"]).fails(1, "no model").stdout, &["a redirect"]);
    assert!(other.requests().is_empty());
}

#[test]
fn an_answer_stays_text_at_a_terminal() {
    const ANSWER: &str = "Fine\u{1b}]0;owned\u{7}\n\n3. cli\n你好";
    let panel = Panel::new(Server::start(|request, _| request.answer(ANSWER)));
    let printed = panel.consult(&["start", "-t", "Well?", "-m", "local"]).ok();
    assert_has(&printed, &["  Fine\\u{1b}]0;owned\\u{7}\n\n  3. cli\n  你好\n"]);
    let id = &panel.list(&["consult", "ls"], "/id")[0];
    assert!(!panel.consult(&["say", id, "Again?", "--dry-run"]).ok().contains('\u{1b}'));
    assert_eq!(of(&panel.answers(&["show", id]), "local", "content"), ANSWER);
}
