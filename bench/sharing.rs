//! What following repositories costs.

use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::corpus::{Large, real};
use crate::measure::{ROUNDS, Report, median, time};
use crate::support::{DECIDECTL, Heard, Process, Project};

const FILES: usize = 10_000;
const REPOSITORIES: usize = 200;

pub fn run(_: &Large, report: &mut Report) {
    let (team, texts) = (Project::new(), real("records.jsonl"));
    (0..FILES / 10)
        .for_each(|number| drop(team.write(&format!("src/m{number}.py"), format!("def f():\n    return {number}\n"))));
    team.write("src/edited.py", "x = 0\n");
    team.commit("The code");
    let record = |number: usize| {
        let (entity, text) = (format!("src/m{}.py::f", number / 10), &texts[number % texts.len()]);
        json!({ "type": "decision", "entity": entity, "title": text["title"], "reasoning": text["reasoning"] })
    };
    let records: Vec<_> = (0..FILES).map(record).collect();
    team.import(&records);
    assert_eq!(team.json(&["share", "on", "--yes"])["published"], FILES);
    team.commit("The records");

    let clone = team.clone_elsewhere(&[]);
    let loading = time(|| assert_eq!(clone.json(&["status"])["project"]["records"], FILES));
    report.took("loading 10,000 shared files", loading, Duration::from_secs(5));

    // The same records, in a project that has no files of them.
    let bare = Project::new();
    bare.write("src/edited.py", "x = 0\n");
    bare.import(&records);
    [&team, &clone, &bare].iter().for_each(|project| drop(project.json(&["maintain"])));
    let agents = [clone.agent("s"), bare.agent("s")];
    let hooks = |round: usize| {
        let edit = json!({ "file_path": "src/edited.py", "old_string": "x = 0", "new_string": format!("x = {round}") });
        agents.each_ref().map(|agent| time(|| assert_eq!(agent.before("Edit", edit.clone()), Heard::Nothing))).into()
    };
    let (with, without): (Vec<_>, Vec<_>) = (1..=ROUNDS).map(hooks).unzip();
    let ratio = median(with).as_secs_f64() / median(without).as_secs_f64();
    report.line("a hook with those files, against none", &format!("{ratio:.2} ×"), "< 1.05 ×", ratio < 1.05);

    let mut watch =
        Process::spawn(clone.command(DECIDECTL).args(["watch", "--json", "--from", &(FILES - 1).to_string()]));
    let lines = watch.lines();
    lines.json();
    let pulled = |round: usize| {
        let id = team.log(&format!("deps/p{round}"), "reject", "Not for us");
        team.commit("One more");
        clone.git(&["pull", "-q"]);
        time(|| assert_eq!(lines.json()["id"], id))
    };
    report.took("from the end of a pull to watch", median((0..21).map(pulled).collect()), Duration::from_millis(200));
    idle(report);
}

fn idle(report: &mut Report) {
    let project = Project::new();
    for number in 0..REPOSITORIES {
        let repository = project.repository(&format!("r{number}"));
        repository.ctl(&["share", "on"]).ok();
        repository.log("cache", "decision", "In memory");
        repository.commit("First");
    }
    let pid = project.home.pid();
    // Nanoseconds on a CPU, by thread. Only Linux tells.
    let used = || {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
        let stats = threads
            .filter_map(|thread| Some((thread.file_name(), fs::read_to_string(thread.path().join("schedstat")).ok()?)));
        stats
            .map(|(id, stat)| (id, stat.split(' ').next().unwrap().parse().unwrap()))
            .collect::<std::collections::HashMap<_, u64>>()
    };
    // Long enough for the background work to end, and for the threads that did it to exit.
    project.json(&["maintain"]);
    thread::sleep(Duration::from_secs(25));
    let before = used();
    thread::sleep(Duration::from_secs(10));
    let spent = used().iter().map(|(id, now)| now - before.get(id).unwrap_or(&0)).sum();
    report.took("CPU in 10 idle seconds, 200 repositories", Duration::from_nanos(spent), Duration::from_millis(1));
}
