//! Where a worktree's HEAD is, and how it got there. Every function here runs git, and blocks.

use std::collections::HashMap;
use std::path::Path;

use super::{Checkout, git, history};

/// How far back the reflog is read.
const MAX_MOVES: &str = "--max-count=500";

/// A remote's HEAD is merely the branch that happened to be checked out there, when that is a working copy.
const USUAL_DEFAULTS: [&str; 6] = ["develop", "development", "dev", "trunk", "next", "canary"];

#[derive(Clone, Default)]
pub struct Position {
    /// `None` before the first commit, and outside git.
    pub head: Option<String>,
    pub branch: Option<String>,
    /// The tips of the main lines, here and on `origin`.
    pub trunks: Vec<String>,
    /// Whether what is done here has yet to reach a main line.
    pub is_aside: bool,
    /// Whether HEAD has commits that no main line has.
    pub is_ahead: bool,
}

impl Position {
    pub fn of(checkout: &Checkout) -> Position {
        let (root, branch) = (&checkout.root, checkout.branch());
        let Some(head) = checkout.git.as_ref().and_then(|_| history::resolve(root, "HEAD")) else {
            return Position { branch, ..Position::default() };
        };
        let format = "--format=%(refname) %(objectname) %(symref)";
        let listed = git::run(root, &["for-each-ref", format, "refs/heads", "refs/remotes/origin"]).unwrap_or_default();
        let (mut tips, mut default): (HashMap<&str, Vec<&str>>, _) = (HashMap::new(), None);
        for line in listed.lines() {
            let mut fields = line.split(' ');
            let short =
                |name| ["refs/heads/", "refs/remotes/origin/"].iter().find_map(|at| str::strip_prefix(name, at));
            match (fields.next().and_then(short), fields.next(), fields.next().and_then(short)) {
                (Some("HEAD"), _, target) => default = target,
                (Some(name), Some(tip), _) => tips.entry(name).or_default().push(tip),
                _ => {}
            }
        }
        let mut names: Vec<&str> = ["main", "master"].into_iter().filter(|name| tips.contains_key(name)).collect();
        names.extend(default.filter(|default| names.is_empty() || USUAL_DEFAULTS.contains(default)));
        if names.is_empty() {
            names = tips.keys().copied().filter(|name| tips.len() == 1 || USUAL_DEFAULTS.contains(name)).collect();
        }
        let mut trunks: Vec<String> =
            names.iter().filter_map(|name| tips.get(name)).flatten().map(|&tip| tip.into()).collect();
        trunks.sort();
        trunks.dedup();
        let is_ahead = !trunks.contains(&head) && !history::outside(root, &[&head], &trunks).is_empty();
        let is_aside = branch.as_deref().map_or(is_ahead, |branch| !names.contains(&branch));
        Position { head: Some(head), branch, trunks, is_aside, is_ahead }
    }
}

/// A line of HEAD's reflog.
pub struct Move {
    /// Where HEAD went.
    pub commit: String,
    pub step: Step,
}

#[derive(PartialEq)]
pub enum Step {
    Commit,
    Amend,
    /// The end of a rebase, or a merge into the branch.
    Rework,
    /// To this branch, or to none.
    Switch(Option<String>),
    Rename {
        from: String,
        to: String,
    },
    Other,
}

impl Step {
    fn of(subject: &str, commit: &str) -> Step {
        let (action, rest) = subject.split_once(": ").unwrap_or((subject, ""));
        match (action, rest.rsplit_once(" to ")) {
            ("commit" | "commit (initial)" | "commit (cherry-pick)" | "revert" | "cherry-pick" | "am", _) => {
                Step::Commit
            }
            ("commit (amend)", _) => Step::Amend,
            ("checkout", Some((_, to))) => {
                Step::Switch(Some(to.into()).filter(|_| !commit.starts_with(to) || to.len() < 7))
            }
            ("Branch", Some((from, to))) => {
                let short = |name: &str| name.rsplit_once("refs/heads/").map_or(name, |(_, name)| name).to_owned();
                Step::Rename { from: short(from), to: short(to) }
            }
            _ if action.ends_with("(finish)") || action == "commit (merge)" || rest.starts_with("Merge made") => {
                Step::Rework
            }
            _ => Step::Other,
        }
    }
}

/// The moves after those in `seen`, oldest first, and what to pass as `seen` next time. That is two lines, since one
/// can repeat within a second.
pub fn moves_since(root: &Path, seen: &[String]) -> (Vec<Move>, Vec<String>) {
    let log = git::run(root, &["log", "-g", MAX_MOVES, "--date=unix", "--format=%gd %H %gs", "HEAD", "--"]);
    let lines: Vec<String> = log.iter().flat_map(|log| log.lines()).map(|line| line.trim_end().to_owned()).collect();
    let time = |line: &String| line.split(['{', '}']).nth(1).and_then(|seconds| seconds.parse::<i64>().ok());
    let new = match seen.first() {
        None => lines.len(),
        // The reflog may have been pruned.
        Some(last) => (0..lines.len())
            .find(|&at| lines[at..].starts_with(seen))
            .unwrap_or_else(|| lines.iter().take_while(|line| time(line) > time(last)).count()),
    };
    let moves = lines[..new].iter().rev().filter_map(|line| {
        let mut fields = line.splitn(3, ' ').skip(1);
        let commit = fields.next()?;
        Some(Move { commit: commit.into(), step: Step::of(fields.next().unwrap_or_default(), commit) })
    });
    (moves.collect(), lines.iter().take(2).cloned().collect())
}
