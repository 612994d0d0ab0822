//! One pass over the text finds the words that a secret stands near, and only there does a rule run.
//!
//! Time stays linear: a rule says no within a bounded stretch or by its next anchor, and never rereads what it took.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::{Secret, assignment, http, keys, name, shell};

#[derive(Clone, Copy)]
enum Rule {
    Vendor(&'static keys::Vendor),
    Jwt,
    PemBegin,
    PemEnd,
    Url,
    Webhook,
    Scheme,
    Cookie,
    Assignment,
    Program(usize),
}

impl Rule {
    const COUNT: usize = 9 + shell::PROGRAMS.len();

    fn place(self) -> usize {
        match self {
            Rule::Vendor(_) => 0,
            Rule::Jwt => 1,
            Rule::PemBegin => 2,
            Rule::PemEnd => 3,
            Rule::Url => 4,
            Rule::Webhook => 5,
            Rule::Scheme => 6,
            Rule::Cookie => 7,
            Rule::Assignment => 8,
            Rule::Program(place) => 9 + place,
        }
    }
}

static ANCHORS: LazyLock<(AhoCorasick, Vec<Rule>)> = LazyLock::new(|| {
    let mut lists = vec![
        ("eyJ", Rule::Jwt),
        ("-----BEGIN", Rule::PemBegin),
        ("-----END", Rule::PemEnd),
        ("://", Rule::Url),
        (http::WEBHOOKS, Rule::Webhook),
        ("bearer basic token", Rule::Scheme),
        ("cookie:", Rule::Cookie),
        (name::STEMS, Rule::Assignment),
    ];
    lists.extend(keys::VENDORS.iter().map(|vendor| (vendor.prefixes, Rule::Vendor(vendor))));
    lists.extend(shell::PROGRAMS.iter().enumerate().map(|(place, (words, _))| (*words, Rule::Program(place))));
    let (words, rules): (Vec<&str>, Vec<Rule>) =
        lists.into_iter().flat_map(|(words, rule)| words.split_whitespace().map(move |word| (word, rule))).unzip();
    let automaton = AhoCorasick::builder().ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).build(words);
    (automaton.expect("the anchors are few"), rules)
});

/// What the built-in rules find. The spans may overlap.
pub fn secrets(text: &str) -> Vec<Secret> {
    let (automaton, rules) = &*ANCHORS;
    let (mut secrets, mut read) = (Vec::new(), [0; Rule::COUNT]);
    for anchor in automaton.find_overlapping_iter(text) {
        let (rule, at) = (rules[anchor.pattern()], anchor.range());
        let read = &mut read[rule.place()];
        if at.start < *read {
            continue;
        }
        let found = match rule {
            Rule::Vendor(vendor) => vendor.key(text, at),
            Rule::Jwt => keys::jwt(text, at.start),
            Rule::PemBegin => keys::pem(text, at),
            Rule::PemEnd => keys::pem_tail(text, at),
            Rule::Url => http::url(text, at.end),
            Rule::Webhook => http::webhook(text, at.end),
            Rule::Scheme => http::scheme(text, at),
            Rule::Cookie => http::cookie(text, at.end),
            Rule::Assignment => assignment::secret(text, at),
            Rule::Program(place) => {
                *read = text.len();
                secrets.extend(shell::quoted(text, place));
                continue;
            }
        };
        if let Some(secret) = found {
            *read = secret.span.end;
            secrets.push(secret);
        }
    }
    secrets
}
