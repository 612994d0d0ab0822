//! Architecture decision records, in MADR's style and in Nygard's.

mod options;
mod outline;
mod status;
mod wording;

use serde_json::{Value, json};

use self::options::Weighed;
use self::outline::{Outline, plain, uncommented, words};
use self::status::{Stage, Status, Target};
use super::dates::{self, Order};
use super::row::{Document, Ending, Found, Row, Sink, object, tidy};
use crate::fault::{Fault, Quoted};
use crate::memory::Id;

const OUTCOME: [&str; 5] = ["decision outcome", "decision", "the decision", "decisions", "outcome"];
const CONTEXT: [&str; 4] = ["context and problem statement", "context", "problem statement", "problem"];
const AUTHORS: [&str; 6] = ["decision makers", "deciders", "decision maker s", "authors", "author", "author s"];

struct Adr<'a> {
    document: &'a Document,
    outline: Outline<'a>,
    title: String,
    status: Status,
    weighed: Weighed,
    /// What it says that it chooses.
    choice: Option<String>,
}

/// A template has the sections too, but placeholders for a title.
pub fn is_adr(document: &Document) -> bool {
    let text = tidy(&String::from_utf8_lossy(&document.bytes));
    let outline = Outline::of(&text);
    let is_template = words(document.stem()).last().is_some_and(|word| word == "template")
        && number(document).is_none_or(|number| number == 0)
        || outline.sections.first().is_some_and(|title| title.heading.starts_with('{'));
    outline.section(&OUTCOME).is_some() && !is_template
}

fn number(document: &Document) -> Option<u64> {
    words(document.stem()).iter().take(2).find_map(|word| word.trim_start_matches("adr").parse().ok())
}

/// Ids come from the file's name, so that an edited ADR is the same ADR.
fn id(stem: &str, option: Option<&str>) -> Id {
    Id::derived(&["adr", &stem.to_lowercase(), &option.map(slug).unwrap_or_default()])
}

fn slug(name: &str) -> String {
    clip(&words(name).join("-"), 120).into()
}

fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

pub fn read(documents: &[Document], sink: &mut Sink) {
    let mut texts = Vec::new();
    for document in documents {
        match document.text() {
            Ok(text) => texts.push((document, text)),
            Err((line, fault)) => sink(document, line, Row::Fault(fault)),
        }
    }
    let adrs: Vec<Adr> = texts.iter().map(|(document, text)| Adr::new(document, text)).collect();
    let dates: Vec<String> = adrs.iter().filter_map(Adr::date).map(|(_, date)| date).collect();
    let order = Order::of(dates.iter().map(String::as_str));
    for adr in &adrs {
        adr.tell(&adrs, order, &mut |line, row| sink(adr.document, line, row));
    }
}

impl<'a> Adr<'a> {
    fn new(document: &'a Document, text: &'a str) -> Adr<'a> {
        let outline = Outline::of(
            text.trim_start_matches(['\n', ' ']).starts_with("---").then(|| text.trim_start()).unwrap_or(text),
        );
        let heading = outline.sections.first().map_or(document.stem(), |title| &title.heading);
        // `3. Use Postgres` and `ADR-0003: Use Postgres`, but not `3 replicas`.
        let numbered = heading.split_once(['.', ':']).filter(|(start, title)| {
            title.starts_with(' ')
                && words(start)
                    .iter()
                    .all(|word| word.trim_start_matches("adr").bytes().all(|byte| byte.is_ascii_digit()))
        });
        let title = numbered.map_or(heading, |(_, title)| title.trim()).into();
        let choice = outline.section(&OUTCOME).and_then(|outcome| options::named_in(outcome.whole));
        Adr { document, title, status: Status::of(&outline), weighed: options::weighed(&outline), choice, outline }
    }

    fn date(&self) -> Option<(u64, String)> {
        self.outline.stated(&["date"]).map(|(line, date)| (line, plain(&date).trim_matches(['[', ']']).into()))
    }

    fn text_of(&self, names: &[&str]) -> String {
        self.outline.section(names).map(|section| uncommented(section.whole)).unwrap_or_default()
    }

    fn is(&self, target: &Target, from: &Adr) -> bool {
        let folder = |adr: &Adr| adr.document.name.rsplit_once('/').map(|(folder, _)| folder.to_owned());
        match target {
            Target::Stem(stem) => stem.eq_ignore_ascii_case(self.document.stem()),
            Target::Number(wanted) => number(self.document) == Some(*wanted) && folder(self) == folder(from),
        }
    }

    /// The ids of the decisions that `targets` name. A link gives one even to an ADR that is not in this import.
    fn resolve(&self, targets: &[Target], all: &[Adr], tell: &mut dyn FnMut(u64, Row)) -> Vec<Id> {
        let resolve = |target: &Target| match (all.iter().find(|adr| adr.is(target, self)), target) {
            (Some(adr), _) => Some(id(adr.document.stem(), None)),
            (None, Target::Stem(stem)) => Some(id(stem, None)),
            (None, Target::Number(number)) => {
                tell(self.status.line, Row::Notice(format!("ADR {number} is not in this import, so it is not linked")));
                None
            }
        };
        targets.iter().filter_map(resolve).filter(|other| *other != id(self.document.stem(), None)).collect()
    }

    /// The options that won, if the ADR is clear about that.
    fn winners(&self) -> Option<Vec<usize>> {
        let Weighed { options, has_winner, .. } = &self.weighed;
        if !has_winner || options.is_empty() {
            return Some(self.choice.as_ref().and_then(|choice| options::same(options, choice)).into_iter().collect());
        }
        let opening = || plain(self.text_of(&OUTCOME).split("\n\n").next().unwrap_or_default());
        Some(options::chosen(options, &self.choice.clone().unwrap_or_else(opening)))
            .filter(|winners| !winners.is_empty())
    }

    fn tell(&self, all: &[Adr], order: Option<Order>, tell: &mut dyn FnMut(u64, Row)) {
        let Some(outcome) = self.outline.section(&OUTCOME) else {
            let fault = Fault::invalid("it has no section Decision or Decision Outcome").hint("is it an ADR?");
            return tell(0, Row::Fault(fault));
        };
        if self.status.stage == Stage::Proposed {
            return tell(self.status.line, Row::Notice("skipped: it is only proposed".into()));
        }
        let created_at = match self.date().map(|(line, date)| (line, dates::time(&date, order))) {
            Some((line, Err(fault))) => return tell(line, Row::Fault(fault.at("date"))),
            Some((_, Ok(time))) => Some(time),
            None => self.document.added_at,
        };
        let stem = self.document.stem();
        let claims_it = |adr: &&Adr| {
            adr.status.stage != Stage::Proposed && adr.status.predecessors.iter().any(|target| self.is(target, adr))
        };
        let mut successors = self.resolve(&self.status.successors, all, tell);
        successors.extend(all.iter().filter(claims_it).map(|adr| id(adr.document.stem(), None)));
        let status = match self.status.stage {
            Stage::Deprecated if successors.is_empty() => "resolved",
            stage if stage == Stage::Superseded || !successors.is_empty() => "superseded",
            _ => "active",
        };
        let authors = self.outline.stated(&AUTHORS).map(|(_, authors)| plain(&authors));
        let shared = object(json!({
            "created_at": created_at, "agent": authors.as_deref().map_or("adr", |authors| clip(authors, 200)),
            "changeset": format!("adr/{stem}"), "tags": ["adr"], "entity_type": "other", "metadata": self.metadata(),
        }));
        let found = |own: Value, lifts: Vec<Id>| {
            let ending =
                Ending { reason: self.status.text.as_ref().map(|text| format!("The ADR's status: {text}")), at: None };
            Row::Entry(Found {
                fields: shared.clone().into_iter().chain(object(own)).collect(),
                ending,
                is_editable: true,
                lifts,
            })
        };

        let (winners, options) = (self.winners(), &self.weighed.options);
        let kept = winners.iter().flatten().map(|&place| &options[place]);
        let is_rejected = self.status.stage == Stage::Rejected;
        let decision = json!({
            "id": id(stem, None), "type": if is_rejected { "reject" } else { "decision" }, "entity": format!("adr/{stem}"),
            "title": clip(&self.title, 1000), "reasoning": self.reasoning(kept.clone()), "status": status, "superseded_by": successors,
            "supersedes": if is_rejected { Vec::new() } else { self.resolve(&self.status.predecessors, all, tell) },
        });
        tell(outcome.line, found(decision, kept.map(|option| id(stem, Some(&option.name))).collect()));
        // Turning a proposal down says nothing against its alternatives.
        if is_rejected {
            return;
        }
        let Some(winners) = winners else {
            let said = self.choice.as_deref().map_or("the decision".into(), |choice| Quoted(choice).to_string());
            let fault = Fault::invalid(format!("cannot tell which option {said} is, so none is imported as rejected"));
            return tell(
                self.weighed.line,
                Row::Fault(fault.hint(r#"write Chosen option: "NAME", as the list has it"#)),
            );
        };
        let later = all.iter().filter(|adr| successors.contains(&id(adr.document.stem(), None)));
        let mut seen: Vec<String> = winners.iter().map(|&place| slug(&options[place].name)).collect();
        for (place, option) in options.iter().enumerate() {
            if seen.contains(&slug(&option.name)) {
                continue;
            }
            seen.push(slug(&option.name));
            // A rejection outlives its ADR, unless the successor chooses that very option.
            let chooses_it =
                |adr: &&Adr| options::chosen(options, adr.choice.as_ref().unwrap_or(&adr.title)).contains(&place);
            let lifted_by = later.clone().find(chooses_it).map(|adr| id(adr.document.stem(), None));
            let rejection = json!({
                "id": id(stem, Some(&option.name)), "type": "reject", "entity": format!("adr/{stem}/{}", slug(&option.name)),
                "title": clip(&option.name, 1000), "reasoning": self.against(option, &winners), "related": [id(stem, None)],
                "status": if lifted_by.is_some() { "superseded" } else if status == "resolved" { status } else { "active" },
                "superseded_by": lifted_by,
            });
            tell(self.weighed.line, found(rejection, Vec::new()));
        }
    }
}
