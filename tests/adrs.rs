//! Importing architecture decision records.

use std::{env, fs};

use serde_json::json;

use crate::support::*;

#[test]
fn the_chosen_option_is_a_decision_and_the_others_are_rejections() {
    let project = Project::new();
    let ran = project.ctl(&["import", &fixture("adr")]);
    assert_has(&ran.stderr, &["0005-rewrite-the-shop.md:3: skipped: it is only proposed"]);
    assert_eq!(
        project.told(),
        [
            "decision adr/0001-keep-carts-in-postgres",
            "reject adr/0001-keep-carts-in-postgres/redis",
            "reject adr/0001-keep-carts-in-postgres/a-cookie",
            "decision adr/0002-send-mail-at-once",
            "reject adr/0002-send-mail-at-once/a-queue",
            "decision adr/0003-move-carts-to-redis",
            "reject adr/0004-use-graphql",
        ]
    );
    let latest = |entity: &str| project.json(&["blame", &format!("adr/{entity}")])["latest"].clone();
    let (old, new) = (latest("0001-keep-carts-in-postgres"), latest("0003-move-carts-to-redis"));
    assert_eq!([&old["status"], &old["agent"], &old["created_at"]], ["superseded", "Ana, Bo", "2025-02-11T00:00:00Z"]);
    assert_eq!(old["superseded_by"], json!([new["id"]]));
    assert_eq!(latest("0002-send-mail-at-once")["created_at"], "2025-03-03T00:00:00Z");

    let cookie = latest("0001-keep-carts-in-postgres/a-cookie");
    assert!(cookie["reasoning"].as_str().unwrap().starts_with("* Bad, because it holds 4 KB"), "{cookie}");
    let standing = |option: &str| project.standing(&format!("adr/0001-keep-carts-in-postgres/{option}"));
    assert_eq!(["a-cookie", "redis"].map(standing), ["rejected", "reopened"], "the successor chooses Redis");
}

#[test]
fn an_edited_adr_is_the_same_adr() {
    let project = Project::new();
    let text = fs::read_to_string(fixture("adr/0001-keep-carts-in-postgres.md"))
        .unwrap()
        .replace("superseded by ADR-0003", "accepted");
    let import = |text: &str| {
        project.write("0001-carts.md", text);
        project.json(&["import", "0001-carts.md"])
    };
    assert_eq!(import(&text), counts(3, 0, 0));
    assert_eq!(import(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), counts(0, 3, 0));

    let text =
        text.replace("\"A Postgres table\", because it is one service less to run", "\"Redis\", because it is fast");
    assert_eq!(import(&text), counts(3, 0, 0));
    assert_eq!(import(&text), counts(0, 3, 0));
    let standings = || {
        ["a-postgres-table", "redis", "a-cookie"].map(|option| project.standing(&format!("adr/0001-carts/{option}")))
    };
    assert_eq!(standings(), ["rejected", "reopened", "rejected"]);
    assert_eq!(project.list(&["history", "--status", "active"], "/id").len(), 3);

    import(&text.replace("accepted", "deprecated"));
    assert_eq!(project.list(&["history", "--status", "active"], "/id"), [""; 0]);
}

#[test]
fn nygard_s_links_work_from_either_side() {
    let project = Project::new();
    let adr = |status: &str| format!("# 1. Title\n\n## Status\n\n{status}\n\n## Decision\n\nWe will.\n");
    project.write("adr/0001-a.md", adr("Superceded by [2. B](0002-b.md)"));
    project.write("adr/0002-b.md", adr("Accepted"));
    project.write("adr/0003-c.md", adr("Accepted\n\nSupersedes [2. B](0002-b.md)"));
    project.write("adr/template.md", adr("STATUS"));
    project.ctl(&["import", "adr"]).ok();
    assert_eq!(project.list(&["history", "--status", "active"], "/entity"), ["adr/0003-c"]);
    assert_eq!(project.list(&["history", "--status", "superseded"], "/entity").len(), 2);

    project.write("adr/web/0002-b.md", adr("Deprecated"));
    project.ctl(&["import", "adr"]).fails(1, "adr/web/0002-b.md: adr/0002-b.md has the same name");
}

#[test]
fn an_unclear_choice_rejects_nothing() {
    let project = Project::new();
    let adr = "# Pick a store\n\n## Considered Options\n\n* Postgres\n* MySQL\n\n## Decision Outcome\n\n";
    project.write("0001-store.md", format!("{adr}Chosen option: Postgres rather than MySQL, because we know it.\n"));
    project.ctl(&["import", "0001-store.md"]).fails(1, "0001-store.md:3: cannot tell which option");
    assert_eq!(project.told(), ["decision adr/0001-store"]);

    project.write("0002-store.md", format!("{adr}Chosen option: Option 2, because the host has it.\n"));
    project.ctl(&["import", "0002-store.md"]).ok();
    assert_eq!(project.told()[2..], ["reject adr/0002-store/postgres"]);
}

#[test]
#[ignore = "reads the MADR project's own records, which are not ours to copy, from ADR_DATA"]
fn real_adrs_answer_a_question_in_other_words() {
    let folder = env::var("ADR_DATA").unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/data/adr").into());
    let project = Project::new();
    assert_eq!(project.json(&["import", &folder]), counts(69, 0, 0));
    assert_eq!(project.told().iter().filter(|record| record.starts_with("decision")).count(), 19);
    let found = project.list(&["prior-attempts", "-d", "name decision files by date"], "/verdict/title");
    assert_eq!(found[0], "YYYY-MM-DD Title");
}

#[test]
fn prose_that_names_the_loser_chooses_nothing_and_odd_statuses_are_read() {
    let import = |status: &str, decision: &str| {
        let project = Project::new();
        let options = "## Considered Options\n* MongoDB\n* PostgreSQL";
        project.write("0001-db.md", format!("# DB\n## Status\n{status}\n{options}\n## Decision\n{decision}\n"));
        let code = project.ctl(&["import", "0001-db.md"]).code.unwrap();
        (code, project.list(&["history", "--type", "reject"], "/entity").join(" "))
    };
    for unclear in
        ["MongoDB lacks transactions, so we pick the relational one.", "We will not use MongoDB. We stay on Postgres."]
    {
        assert_eq!(import("Accepted", unclear), (1, String::new()));
    }
    let clear = "We will use PostgreSQL rather than MongoDB.";
    assert_eq!(import("~~Proposed~~ Accepted", clear), (0, "adr/0001-db/mongodb".into()));
    assert_eq!(import("Not accepted", clear), (0, "adr/0001-db".into()));
    assert_eq!(import("Under review", clear), (0, String::new()));
}
