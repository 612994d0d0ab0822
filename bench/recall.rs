//! How often the right record comes up, how often a wrong one does, and how fast.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::corpus::{Large, entity, real, texts};
use crate::measure::{Report, time};
use crate::support::recall::{after_logs, shop, undecided};
use crate::support::{Project, mib};

const PROPOSALS: &str = include_str!("../tests/fixtures/recall/proposals.tsv");

const MODELS: [&str; 2] = ["english", "large"];

fn text<'a>(line: &'a Value, field: &str) -> &'a str {
    line[field].as_str().unwrap()
}

/// The percentage of `cases` that pass.
fn rate<T>(cases: impl IntoIterator<Item = T>, passes: impl FnMut(T) -> bool) -> f64 {
    let outcomes: Vec<bool> = cases.into_iter().map(passes).collect();
    100.0 * outcomes.iter().filter(|&&passed| passed).count() as f64 / outcomes.len() as f64
}

fn proposals(file: &str) -> Project {
    let project = Project::new();
    let record = |line: &Value| {
        let kind = if line["verdict"] == "reject" { "reject" } else { "decision" };
        json!({ "id": line["id"], "type": kind, "entity": line["entity"], "title": line["title"], "reasoning": line["reasoning"] })
    };
    project.import(&real(file).iter().map(record).collect::<Vec<_>>());
    project
}

/// The rejected ideas of Python's proposals, with queries in their own words and in others.
pub fn quality(_: &Large, report: &mut Report) {
    let project = proposals("records.jsonl");
    let queries = real("queries.jsonl");
    let of_kind = |kind: &'static str| queries.iter().filter(move |query| query["kind"] == kind);
    let names = |shown: &str, query: &Value| {
        query["expect"].as_array().unwrap().iter().any(|id| shown.contains(&format!("[{}]", id.as_str().unwrap())))
    };
    let search = |query: &str| project.ctl(&["search", "-n", "5", query]).ok();
    let hook = |query: &str| project.prompt(query);
    let hook_after_logs = |query: &str| project.prompt(&after_logs(query));

    println!("| {:40} | near        | far         | false alarms |\n|---|---|---|---|", "");
    let mut row = |what: &str, ask: &dyn Fn(&str) -> String, floors: Option<[f64; 2]>, is_unasked: bool| {
        let mut cell = |measured: f64, sign: char, target: Option<f64>| {
            let is_met = target.is_none_or(|target| if sign == '≥' { measured >= target } else { measured <= target });
            report.misses += usize::from(!is_met);
            let target = target.map(|target| format!(" ({sign} {target})")).unwrap_or_default();
            format!("{measured:.0}%{target}{}", if is_met { "" } else { " MISSED" })
        };
        let [near, far] = [("near", 0), ("far", 1)].map(|(kind, place)| {
            let found = rate(of_kind(kind), |query| names(&ask(text(query, "query")), query));
            cell(found, '≥', floors.map(|floors| floors[place]))
        });
        let alarms = is_unasked.then(|| {
            cell(rate(of_kind("none"), |query| !ask(text(query, "query")).is_empty()), '≤', floors.map(|_| 5.0))
        });
        println!("| {what:40} | {near:11} | {far:11} | {:12} |", alarms.unwrap_or_default());
    };
    row("search, recall@5, words only", &search, Some([95.0, 33.0]), false);
    row("prompt hook, words only", &hook, None, true);
    project.index("english");
    row("search, recall@5, with the model", &search, Some([95.0, 65.0]), false);
    row("prompt hook, with the model", &hook, Some([90.0, 25.0]), true);
    row("the same, after 20 kB of pasted logs", &hook_after_logs, None, true);
    project.index("large");
    row("search, recall@5, with `large`", &search, Some([95.0, 65.0]), false);
    row("prompt hook, with `large`", &hook, Some([90.0, 25.0]), true);
}

/// The queries that the methods and constants were chosen on. They have no targets.
pub fn development(_: &Large, _: &mut Report) {
    let rows = |table: &'static str| table.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    for (file, field) in [("keps.jsonl", "kep"), ("more-peps.jsonl", "pep")] {
        let project = proposals(file);
        let cases: Vec<_> = rows(PROPOSALS).filter(|case| case[0].starts_with(field)).collect();
        let found = |ask: &dyn Fn(&str) -> String| {
            let [near, middling, far] =
                [1, 2, 3].map(|kind| rate(&cases, |case| ask(case[kind]).contains(&format!("[{}]", case[0]))));
            format!("near {near:3.0}%, middling {middling:3.0}%, far {far:3.0}%")
        };
        let row = |how: &str| {
            let searched = found(&|query| project.ctl(&["search", "-n", "5", query]).ok());
            println!("{:44} {searched}", format!("{file}, search, {how}"));
            let alarms = rate(undecided(field), |prompt| !project.prompt(prompt).is_empty());
            let told = found(&|prompt| project.prompt(prompt));
            println!("{:44} {told}, false alarms {alarms:3.0}%", format!("{file}, hook, {how}"));
        };
        row("words only");
        for model in MODELS {
            project.index(model);
            row(model);
        }
    }
    for count in [20, 50] {
        let project = Project::new();
        project.import(&shop().into_iter().take(count).map(|case| case.record).collect::<Vec<_>>());
        shop_row(&project, count, &format!("shop of {count}, hook, words only"));
        for model in MODELS {
            project.index(model);
            shop_row(&project, count, &format!("shop of {count}, hook, {model}"));
        }
    }
}

fn shop_row(project: &Project, count: usize, what: &str) {
    let cases = &shop()[..count];
    let near = rate(cases, |case| project.prompt(case.near).contains(case.entity));
    let far = rate(cases, |case| project.prompt(case.far).contains(case.entity));
    let alarms = rate(undecided("shop"), |prompt| !project.prompt(prompt).is_empty());
    println!("{what:44} near {near:3.0}%, far {far:3.0}%, false alarms {alarms:3.0}%");
}

pub fn speed(large: &Large, report: &mut Report) {
    let (records, queries) = (real("records.jsonl"), real("queries.jsonl"));
    let sentence = |round: usize| text(&queries[round % queries.len()], "query");
    let mut mcp = large.project().mcp("bench");
    let near = queries.iter().filter(|query| query["kind"] == "near");
    // Each text is there dozens of times, so the best one fills the list.
    let found = rate(near, |query| {
        let target = records.iter().find(|record| record["id"] == query["expect"][0]).unwrap();
        let opening: Vec<&str> = text(target, "title").split_whitespace().take(8).collect();
        mcp.call("search", json!({ "query": query["query"] })).contains(&opening.join(" "))
    });
    report.line("near queries whose target's text is first", &format!("{found:.0}%"), "≥ 80%", found >= 80.0);
    report.within("sentence search on words, through the shim", Duration::from_millis(5), |round| {
        assert!(mcp.call("search", json!({ "query": sentence(round) })).contains("table_"));
    });

    let long: Vec<String> = (0..queries.len()).map(|round| after_logs(sentence(round))).collect();
    for model in MODELS {
        let project = embedded(large.records, model);
        report.within(&format!("prompt hook with `{model}`, whole process"), Duration::from_millis(15), |round| {
            project.prompt(sentence(round));
        });
        report.within("the same, after 20 kB of pasted logs", Duration::from_millis(15), |round| {
            project.prompt(&long[round % long.len()]);
        });
        shop_row(&project, 50, "the shop among those records");
        println!("The daemon holds {:.0} MiB.", mib(project.home.pid(), "status", "VmRSS"));
    }
}

/// Looking for duplicates by meaning takes the square of the count, so a larger project is marked as done.
const MOST_SCANNED: usize = 100_000;

/// The shop, and then many records of real text. The texts repeat, so each is embedded once and its vector is copied.
pub fn embedded(count: usize, model: &str) -> Project {
    let (project, shop) = (Project::new(), Vec::from_iter(shop().into_iter().map(|case| case.record)));
    let texts = texts();
    let record = |place: usize| {
        let (kind, text) = (["decision", "reject", "warning", "discovery"][place % 4], &texts[place % texts.len()]);
        json!({ "type": kind, "entity": entity(place / 5), "title": text["title"], "reasoning": text["reasoning"] })
    };
    let (records, distinct) = (Vec::from_iter((0..count).map(record)), texts.len().min(count));
    project.import(&shop);
    project.import(&records[..distinct]);
    let started = Instant::now();
    project.index(model);
    println!("Embedded {distinct} records in {:.0?}.", started.elapsed());

    project.ctl(&["index", "--off"]).ok();
    project.import(&records[distinct..]);
    project.home.daemon("stop");
    project.home.sql(&format!(
        "INSERT INTO vectors SELECT r.seq, r.project, v.model, v.vector FROM records r
         JOIN vectors v ON v.seq = (r.seq - {first}) % {distinct} + {first} WHERE r.seq >= {first} + {distinct};
         UPDATE embedded SET through = (SELECT max(seq) FROM records)",
        first = shop.len() + 1
    ));
    let is_scanned = count <= MOST_SCANNED;
    if !is_scanned {
        project.home.sql("REPLACE INTO state SELECT 'compared:' || model, through FROM embedded");
    }
    assert_eq!(project.index(model)["embedded"], count + shop.len());
    // The daemon would do this in the background, in the middle of what is being timed.
    let scan = time(|| drop(project.json(&["maintain", "--set", "backup_keep_last=0"])));
    let how = if is_scanned { "words and by meaning" } else { "words" };
    println!("Compared {count} records for duplicates, by {how}, in {scan:.0?}.");
    project
}
