//! Finding and scoring records by their words: BM25, with each project's own frequencies.

use std::collections::BTreeMap;

use super::sieve::Sieve;
use super::synonyms;
use super::terms::{self, Matcher};
use crate::fault::Result;
use crate::memory::Record;
use crate::store::{Field, Lexicon, Totals};

const MAX_TERMS: usize = 64;

/// BM25's `k1` and `b`. In a text as short as a record, a word's repeats say little, so `k1` is half the usual.
const SATURATION: f64 = 0.6;
const LENGTH_PENALTY: f64 = 0.75;

/// What an occurrence counts for, against one in the reasoning.
const IN_HEADING: f64 = 2.0;
const IN_PASSING: f64 = 0.5;

/// What a synonym counts for, against the word itself.
const IN_OTHER_WORDS: f64 = 0.75;

/// A query of fewer terms is a name or a keyword, and is meant as it is typed.
const SENTENCE_TERMS: usize = 3;

/// A smaller project would make each of its words look common.
const MIN_RECORDS: u64 = 20;

/// How many of a term's records are read to tell how common it is.
const SAMPLE: usize = 500;

/// How many postings a query reads beyond the samples: this many, or this share of the project's size.
const BUDGET: usize = 5000;
const BUDGET_SHARE: usize = 20;

/// How many of the rarest terms are looked up in headings too. Each look-up costs as much as 500 postings.
const HEADED_TERMS: usize = 3;

/// How many of the best rough scores each get a candidate, however many records tie above them.
const ROUGH_SCORES: usize = 8;

/// A scope of so few records is scored whole.
const FEW: usize = 200;

struct Term {
    /// The term, and then the words of entity names that contain it.
    forms: Vec<String>,
    /// Its inverse document frequency.
    weight: f64,
    /// The records that have it, unless it is too common to read them all.
    anywhere: Option<Vec<u64>>,
    /// The records that have any of its forms in their heading, where those were read.
    in_heading: Vec<u64>,
}

/// A term together with its synonyms, as if they were one word.
struct Group {
    term: usize,
    /// The term comes first.
    words: Vec<String>,
    weight: f64,
    /// The records that have any of them, if those are few.
    anywhere: Vec<u64>,
}

/// A record's BM25 score, as a share of the most that any record could score.
#[derive(Clone, Copy)]
pub struct Score {
    pub literal: f64,
    pub with_synonyms: f64,
}

/// A query's terms, and what the index says of them.
pub struct Words<'a> {
    lexicon: Lexicon<'a>,
    /// Finds the terms, and after them each group's synonyms.
    matcher: Matcher,
    terms: Vec<Term>,
    groups: Vec<Group>,
    /// The place in `groups` of each synonym.
    group_of: Vec<usize>,
}

impl<'a> Words<'a> {
    pub async fn look_up(lexicon: Lexicon<'a>, text: &str) -> Result<Words<'a>> {
        let wanted = terms::of_query(text, MAX_TERMS);
        // In a sentence, a word of three letters is inside too many others: `use`, `house`, `because`.
        let is_sentence = wanted.len() >= SENTENCE_TERMS;
        let shortest = if is_sentence { terms::MIN_TAIL + 1 } else { terms::MIN_TAIL };
        let parts: Vec<&str> =
            wanted.iter().map(String::as_str).filter(|term| term.chars().count() >= shortest).collect();
        let hosts = lexicon.hosts(&parts).await?;
        let term = |term: &String| {
            let hosts = hosts.iter().filter(|(part, _)| part == term).map(|(_, host)| host);
            Term {
                forms: [term].into_iter().chain(hosts).cloned().collect(),
                weight: 0.0,
                anywhere: None,
                in_heading: Vec::new(),
            }
        };
        let terms = wanted.iter().map(term).collect();
        let (mut groups, mut group_of, mut sought) = (Vec::new(), Vec::new(), wanted.clone());
        let others = if is_sentence { synonyms::of(&wanted) } else { Vec::new() };
        for (term, others) in others.into_iter().enumerate().filter(|(_, others)| !others.is_empty()) {
            group_of.resize(group_of.len() + others.len(), groups.len());
            let words = [&wanted[term..=term], &others].concat();
            groups.push(Group { term, words, weight: 0.0, anywhere: Vec::new() });
            sought.extend(others);
        }
        let mut words = Words { lexicon, matcher: Matcher::new(sought), terms, groups, group_of };
        words.read_postings().await?;
        Ok(words)
    }

    /// Samples each term, and then reads the rarest in full. The common ones say little, and cost the most.
    async fn read_postings(&mut self) -> Result<()> {
        let totals = self.lexicon.totals;
        let list = |term: usize, field| {
            let forms = &self.terms[term].forms;
            (field, if field == Field::Any { &forms[..1] } else { &forms[..] })
        };
        let mut order: Vec<usize> = (0..self.terms.len()).collect();
        let (samples, group_samples) = tokio::try_join!(
            self.lexicon.postings(order.iter().map(|&term| list(term, Field::Any)), SAMPLE),
            self.lexicon.postings(self.groups.iter().map(|group| (Field::Any, &group.words[..])), SAMPLE)
        )?;
        let counts: Vec<usize> = samples.iter().map(|sample| extrapolate(sample, totals)).collect();
        order.sort_by_key(|&term| counts[term]);

        let (budget, mut spent) = (BUDGET.max(totals.records as usize / BUDGET_SHARE), 0);
        let is_affordable = |&term: &usize| {
            spent += counts[term];
            spent <= budget
        };
        let unread = order.iter().copied().filter(|&term| samples[term].len() == SAMPLE).take_while(is_affordable);
        let mut more: Vec<(usize, Field)> = unread.map(|term| (term, Field::Any)).collect();
        let rarest: Vec<_> = order.iter().filter(|&&term| counts[term] > 0).take(HEADED_TERMS).collect();
        let headed = order.iter().filter(|term| rarest.contains(term) || self.terms[**term].forms.len() > 1);
        let headed: Vec<usize> =
            headed.copied().filter(|&term| counts[term] <= budget || order.len() <= HEADED_TERMS).collect();
        more.extend(headed.into_iter().map(|term| (term, Field::Heading)));
        let read = self.lexicon.postings(more.iter().map(|&(term, field)| list(term, field)), budget).await?;

        for (term, sample) in self.terms.iter_mut().zip(samples) {
            term.anywhere = Some(sample).filter(|sample| sample.len() < SAMPLE);
        }
        for ((term, field), seqs) in more.into_iter().zip(read).filter(|(_, seqs)| seqs.len() < budget) {
            match field {
                Field::Any => self.terms[term].anywhere = Some(seqs),
                Field::Heading => self.terms[term].in_heading = seqs,
            }
        }
        let records = self.records() as f64;
        let weight = |count: f64| ((records + 1.0) / (count.min(records) + 0.5)).ln();
        // Between what is known and what is guessed, since the sample may be a burst on one subject.
        let hedged = |estimate: usize| (estimate.min(SAMPLE) as f64 * estimate as f64).sqrt();
        for (term, estimate) in self.terms.iter_mut().zip(counts) {
            term.weight = weight(match &term.anywhere {
                // A term that is only ever inside other words is as common as they are.
                Some(seqs) if seqs.is_empty() => term.in_heading.len() as f64,
                Some(seqs) => seqs.len() as f64,
                None => hedged(estimate),
            });
        }
        for (group, sample) in self.groups.iter_mut().zip(group_samples) {
            group.weight =
                IN_OTHER_WORDS * weight(hedged(extrapolate(&sample, totals))).min(self.terms[group.term].weight);
            group.anywhere = Some(sample).filter(|sample| sample.len() < SAMPLE).unwrap_or_default();
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.terms.len()
    }

    /// How many records the query competes for.
    pub fn records(&self) -> u64 {
        self.lexicon.totals.records.max(MIN_RECORDS)
    }

    /// About `wanted` records that are likely to score best.
    pub async fn candidates(&self, sieve: &mut Sieve<'_>, wanted: usize) -> Result<Vec<u64>> {
        let mut gains: Vec<(u64, f64)> = Vec::new();
        for term in &self.terms {
            let (once, headed) = (saturate(1.0) * term.weight, saturate(IN_HEADING + 1.0) * term.weight);
            gains.extend(term.anywhere.iter().flatten().map(|&seq| (seq, once)));
            let extra = if term.anywhere.is_some() { headed - once } else { headed };
            gains.extend(term.in_heading.iter().map(|&seq| (seq, extra)));
        }
        for group in &self.groups {
            let own = self.terms[group.term].anywhere.as_deref().unwrap_or_default();
            let others = group.anywhere.iter().filter(|seq| own.binary_search(seq).is_err());
            gains.extend(others.map(|&seq| (seq, saturate(1.0) * group.weight)));
        }
        // The stable sort merges runs that are in order already.
        gains.sort_by_key(|&(seq, _)| seq);
        let rough = gains.chunk_by(|a, b| a.0 == b.0).map(|own| (own[0].0, own.iter().map(|gain| gain.1).sum()));
        let rough: Vec<(u64, f64)> = rough.collect();
        let mut others = one_of_each_score(&rough);
        let mut found = sieve.best(rough, wanted).await?;
        let is_full = found.len() == wanted;
        // Records that have the same rare terms tie, and many of them would crowd out one that is better on all terms.
        others.retain(|(seq, _)| is_full && !found.contains(seq));
        found.extend(sieve.best(others, ROUGH_SCORES).await?);

        // The common terms count after all when the rare ones leave room, or when there are no rare ones.
        let mut common: Vec<&Term> = self.terms.iter().filter(|term| term.anywhere.is_none()).collect();
        let has_rare = self.terms.iter().any(|term| term.anywhere.as_ref().is_some_and(|seqs| !seqs.is_empty()));
        if common.is_empty() || (has_rare && is_full) {
            return Ok(found);
        }
        if let Some(members) = sieve.narrow().await?.filter(|members| members.len() <= FEW) {
            return Ok(members.to_vec());
        }
        common.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let (mut terms, before): (Vec<&str>, _) =
            (common.iter().map(|term| term.forms[0].as_str()).collect(), found.len());
        // Those with all of them, then with the rarer half, and so on.
        while !terms.is_empty() && found.len() < before + wanted {
            found.extend(self.lexicon.having(&terms, true, sieve.scope, wanted).await?);
            terms.truncate(terms.len() / 2);
        }
        if found.len() < wanted && common.len() > 1 {
            let terms: Vec<&str> = common.iter().map(|term| term.forms[0].as_str()).collect();
            found.extend(self.lexicon.having(&terms, false, sieve.scope, wanted).await?);
        }
        Ok(found)
    }

    /// Calls `emit` with the place of each term that occurs, or for a synonym with its group's place after the terms.
    fn find(&self, text: &str, mut emit: impl FnMut(usize)) -> usize {
        let terms = self.terms.len();
        self.matcher.find(text, |found| emit(found.checked_sub(terms).map_or(found, |at| terms + self.group_of[at])))
    }

    pub fn score(&self, record: &Record) -> Score {
        let mut counts = vec![0.0; self.terms.len() + self.groups.len()];
        let mut tally = |text, worth| self.find(text, |term| counts[term] += worth);
        let length = terms::heading(record).map(|text| tally(text, IN_HEADING)).sum::<usize>()
            + terms::body(record).map(|text| tally(text, 1.0)).sum::<usize>();
        // A diff repeats its names on every line, and its length says nothing about the reasoning's.
        let mut in_passing = vec![false; counts.len()];
        record.diff.as_deref().map(|diff| self.find(diff, |term| in_passing[term] = true));
        for name in terms::names(record).filter(|_| self.terms.iter().any(|term| term.forms.len() > 1)) {
            terms::parts(name, |part| {
                let is_host = |term: &Term| term.forms[1..].iter().any(|host| host == part);
                in_passing.iter_mut().zip(&self.terms).for_each(|(found, term)| *found |= is_host(term));
            });
        }

        let totals = self.lexicon.totals;
        let usual = (totals.terms as f64 / totals.records.max(1) as f64).max(1.0);
        let stretch = 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length as f64 / usual;
        let count = |place: usize| (counts[place] + IN_PASSING * f64::from(in_passing[place])) / stretch;
        let own = |term: usize| saturate(count(term)) * self.terms[term].weight;
        let more = |(group, place): (&Group, usize)| {
            (saturate(count(group.term) + count(place)) * group.weight - own(group.term)).max(0.0)
        };
        let most = self.terms.iter().map(|term| term.weight).sum::<f64>().max(f64::EPSILON);
        let literal = (0..self.terms.len()).map(own).sum::<f64>() / most;
        let more: f64 = self.groups.iter().zip(self.terms.len()..).map(more).sum();
        Score { literal, with_synonyms: literal + more / most }
    }

    /// The weight of the distinct terms that a piece of text has.
    pub fn weight_in(&self, text: &str) -> f64 {
        let mut weights = vec![0.0; self.terms.len()];
        self.find(text, |place| match place.checked_sub(self.terms.len()).map(|group| &self.groups[group]) {
            Some(group) => weights[group.term] = group.weight.max(weights[group.term]),
            None => weights[place] = self.terms[place].weight,
        });
        weights.iter().sum()
    }
}

/// The newest record with each of the best scores. `rough` is in the log's order.
fn one_of_each_score(rough: &[(u64, f64)]) -> Vec<(u64, f64)> {
    // Positive floats are in the order of their bits.
    let mut best = BTreeMap::new();
    for &(seq, score) in rough {
        if best.len() < ROUGH_SCORES || best.keys().next() <= Some(&score.to_bits()) {
            best.insert(score.to_bits(), (seq, score));
        }
        if best.len() > ROUGH_SCORES {
            best.pop_first();
        }
    }
    best.into_values().collect()
}

/// How many records have a term, if it stays as frequent as it is in its oldest ones.
fn extrapolate(sample: &[u64], totals: Totals) -> usize {
    match sample {
        [first, .., last] if sample.len() == SAMPLE => {
            let count = SAMPLE as u64 * (totals.last.max(*last) - first + 1) / (last - first + 1);
            count.min(totals.records) as usize
        }
        _ => sample.len(),
    }
}

fn saturate(count: f64) -> f64 {
    count / (count + SATURATION)
}
