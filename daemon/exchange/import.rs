//! Streams a file into the log, a batch at a time.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::mem::take;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use tokio::sync::mpsc;

use super::jsonl::{Line, Parser};
use crate::fault::{Fault, Result};
use crate::memory::{ATTEMPT_WINDOW, Action, Entry, Id, Known, RecordType, Revision, Status};
use crate::service::Context;
use crate::store::{Anchor, Note, Pending, ProjectKey, Written};

const MAX_LINE_BYTES: usize = 16 << 20;

/// Other writers wait behind one batch, so it stays small.
const BATCH_LINES: usize = 512;
const BATCH_BYTES: usize = 2 << 20;

pub struct Options {
    pub dry_run: bool,
    pub global: bool,
}

#[derive(Clone, Default)]
pub struct Progress {
    pub imported: u64,
    pub skipped: u64,
    pub failed: u64,
    pub bytes: u64,
    /// Since the last report: the line, what is wrong with it, and whether that kept it out.
    pub problems: Vec<(u64, String, bool)>,
}

/// A line by its number: its id, a hash of what it says, and the entry ready for the store.
struct Item {
    number: u64,
    id: Id,
    gist: Id,
    pending: Pending,
    warnings: Vec<String>,
    claim: Option<Claim>,
    anchors: Vec<Anchor>,
}

/// What a record's line says that only another entry can make true.
struct Claim {
    id: Id,
    status: Status,
    superseded_by: Vec<Id>,
}

/// Some lines, and their length.
type Batch = (Vec<Result<Item, (u64, Fault)>>, usize);

/// Stores the good lines of `source`, and calls `report` after each batch and at the end.
pub async fn import<F: Future<Output = ()>>(
    context: Arc<Context>,
    source: impl Read + Send + 'static,
    options: Options,
    report: impl Fn(Progress) -> F,
) -> Result<()> {
    let project =
        if options.dry_run && !options.global { context.project() } else { context.log_for(options.global).await? };
    let (sender, mut batches) = mpsc::channel(1);
    let reading = context.clone();
    let reading = tokio::task::spawn_blocking(move || read(&reading, project, source, &sender));

    let mut progress = Progress::default();
    let (mut claims, mut missing, start) = (Vec::new(), Vec::new(), *context.daemon.store.head().borrow());
    // A dry run stores nothing, so it has to remember what it would have.
    let mut gists: HashMap<Id, Option<Id>> = HashMap::new();
    while let Some((batch, bytes)) = batches.recv().await {
        progress.bytes += bytes as u64;
        let ids: Vec<&Id> = batch.iter().flatten().map(|item| &item.id).collect();
        if !options.dry_run {
            gists.clear();
        }
        let stored = context.daemon.store.reader(project, None).stored(&ids).await?;
        gists.extend(stored.into_iter().map(|(id, entry)| (id, entry.map(|entry| entry.gist()))));

        let (mut fresh, mut anchors) = (Vec::new(), Vec::new());
        for item in batch {
            let item = item.and_then(|item| match gists.get(&item.id) {
                Some(Some(gist)) if *gist != item.gist => Err((
                    item.number,
                    Fault::refused(format!("a different entry has the id {}", item.id)).hint("give this one a new id"),
                )),
                _ => Ok(item),
            });
            match item {
                Err((number, fault)) => {
                    progress.failed += 1;
                    progress.problems.push((number, fault.line(), true));
                }
                Ok(item) => {
                    claims.extend(item.claim);
                    if gists.insert(item.id, Some(item.gist)).is_some() {
                        progress.skipped += 1;
                    } else {
                        progress
                            .problems
                            .extend(item.warnings.into_iter().map(|warning| (item.number, warning, false)));
                        fresh.push(item.pending);
                        anchors.extend(item.anchors);
                    }
                }
            }
        }
        let (count, mut raced) = (fresh.len() as u64, 0);
        if !options.dry_run && count > 0 {
            let written = context.daemon.store.append_with(fresh, vec![Note::anchors(project, &anchors)]).await?;
            missing.extend(context.missing_files(&anchors));
            raced = written.iter().filter(|written| matches!(written, Written::Existing { .. })).count() as u64;
        }
        progress.imported += count - raced;
        progress.skipped += raced;
        report(progress.clone()).await;
        progress.problems.clear();
    }
    reading.await.map_err(|_| Fault::failed("the import hit a bug in Decide"))??;
    for claims in claims.chunks(BATCH_LINES).filter(|_| !options.dry_run) {
        make_good(&context, project, claims).await?;
    }
    if !options.dry_run && !options.global {
        context.follow_renames(missing).await?;
        context.publish(start).await?;
    }
    report(progress).await;
    Ok(())
}

fn read(context: &Context, project: ProjectKey, source: impl Read, batches: &mpsc::Sender<Batch>) -> Result<()> {
    let mut parser = Parser::new(context, project == ProjectKey::GLOBAL);
    let mut source = BufReader::with_capacity(
        1 << 16,
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source),
    );
    let broken = |error| Fault::failed(format!("the file broke off: {error}")).hint("import it again");
    let (mut batch, mut batch_bytes, mut bytes) = (Vec::new(), 0, Vec::new());
    for number in 1.. {
        bytes.clear();
        let length = source.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes).map_err(broken)?;
        let line = if length > MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
            source.skip_until(b'\n').map_err(broken)?;
            Some(Err(Fault::invalid("the line is longer than 16 MiB")))
        } else {
            match str::from_utf8(&bytes) {
                // Files that were joined keep their byte order marks.
                Ok(text) => Some(text.trim_start_matches('\u{feff}').trim())
                    .filter(|text| !text.is_empty())
                    .map(|text| parser.parse(text)),
                Err(_) => Some(Err(Fault::invalid("the line is not UTF-8").hint("save the file as UTF-8"))),
            }
        };
        batch.extend(
            line.map(|line| {
                line.map(|line| Item::new(context, number, project, line)).map_err(|fault| (number, fault))
            }),
        );
        batch_bytes += length;
        let is_ready = length == 0 || batch.len() >= BATCH_LINES || batch_bytes >= BATCH_BYTES;
        let is_unwanted = is_ready && batches.blocking_send((take(&mut batch), take(&mut batch_bytes))).is_err();
        if is_unwanted || length == 0 {
            break;
        }
    }
    Ok(())
}

impl Item {
    fn new(context: &Context, number: u64, project: ProjectKey, line: Line) -> Item {
        let Line { entry, has_time, status, superseded_by, warnings } = line;
        let (id, gist) = (entry.id().clone(), entry.gist());
        let claims = matches!(&entry, Entry::Record(record)
            if !status.stands() || (record.kind == RecordType::Supersede && record.supersedes.is_empty()));
        let anchors = match &entry {
            Entry::Record(record) if project != ProjectKey::GLOBAL => {
                let view = context.view();
                context.anchor(record, view.position.head.as_ref().map(|head| record.commit.as_ref().unwrap_or(head)))
            }
            _ => Vec::new(),
        };
        Item {
            anchors,
            claim: claims.then(|| Claim { id: id.clone(), status, superseded_by }),
            pending: if has_time { Pending::dated(project, entry) } else { Pending::new(project, entry) },
            number,
            id,
            gist,
            warnings,
        }
    }
}

/// Writes the revisions that a hand-written or partial file leaves out. A whole export needs none.
async fn make_good(context: &Context, project: ProjectKey, claims: &[Claim]) -> Result<()> {
    let (store, global) = (&context.daemon.store, project == ProjectKey::GLOBAL);
    let ids: Vec<Id> = claims.iter().flat_map(|claim| claim.superseded_by.iter().chain([&claim.id])).cloned().collect();
    let excerpt = store.reader(project, None).excerpt_of(&ids).await?;
    for claim in claims {
        let untouched = |known: &&Arc<Known>| known.status == Status::Active && known.revisions.is_empty();
        let Some(Known { record, .. }) = excerpt.get(global, &claim.id).filter(untouched).map(Arc::as_ref) else {
            continue;
        };
        let id = Id::derived(&["import", record.id.as_str(), claim.status.as_str()]);
        let successor =
            claim.superseded_by.iter().filter(|id| **id != record.id).find_map(|id| excerpt.get(global, id));
        let revision = match (claim.status, successor) {
            (Status::Superseded, Some(by)) if by.record.supersedes.contains(&record.id) => continue,
            (Status::Superseded, Some(by)) => {
                Revision { supersedes: vec![record.id.clone()], ..Revision::of(&by.record, id, Action::Link) }
            }
            (Status::Superseded | Status::Resolved, _) => Revision {
                reasoning: Some(format!("Imported as {}.", claim.status)),
                ..Revision::of(record, id, Action::Resolve)
            },
            (Status::Forgotten, _) => Revision::of(record, id, Action::Forget),
            // A `supersede` that names nothing lifts the verdicts that stood on its entity then.
            (Status::Active | Status::Disputed, _) => {
                let (then, entity) =
                    (store.reader(project, Some(record.created_at)), std::slice::from_ref(&record.entity));
                let threads = then.threads(entity, &then.lineage(entity).await?, ATTEMPT_WINDOW).await?;
                let verdicts =
                    threads.iter().flat_map(|thread| thread.verdicts()).filter(|known| known.global == global);
                let supersedes: Vec<Id> = verdicts.map(|known| known.record.id.clone()).collect();
                if supersedes.is_empty() {
                    continue;
                }
                Revision { supersedes, ..Revision::of(record, id, Action::Link) }
            }
        };
        store.append(vec![Pending::dated(project, Entry::Revision(revision))]).await?;
    }
    Ok(())
}
