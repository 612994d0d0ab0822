//! The calls to outside models, which the daemon never makes. It says what to send, and keeps what comes back.

mod call;
pub mod extract;
mod failure;
mod keys;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use decide::v1::answer_request::Outcome;
use decide::{message, v1};
use futures_util::future::join_all;

pub use keys::Keys;

use crate::context::Context;
use crate::output;

/// More than the daemon keeps, so that it is the one to cut, and less than a request may have.
const MAX_ANSWER_BYTES: usize = 1 << 20;

/// UTF-8, or whatever a byte order mark says.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    let (mut bytes, mut text) = (Vec::new(), String::new());
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "it is larger than {} KiB", limit >> 10);
    let read =
        encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(&bytes[..]).read_to_string(&mut text);
    ensure!(read.is_ok() && !text.contains('\0'), "it is not text in UTF-8");
    Ok(text)
}

/// The models that have a name, and the keys that are at hand.
pub async fn models(
    caller: Option<v1::Caller>,
    env_file: Option<&Path>,
    context: &Context,
) -> Result<(Vec<v1::OutsideModel>, Keys)> {
    let listed = context.call(message!(v1::ListModelsRequest { caller })).await?;
    Ok((listed.models, Keys::load(&listed.env_keys, env_file.map(|file| context.path(file)).as_deref())?))
}

/// A question on its way to the models.
pub struct Round<'a> {
    context: &'a Context,
    caller: Option<v1::Caller>,
    keys: Keys,
    pub asked: v1::AskResponse,
}

impl<'a> Round<'a> {
    /// Stores the question, unless it is a dry run or none of its models has its key.
    pub async fn open(mut request: v1::AskRequest, env_file: Option<&Path>, context: &'a Context) -> Result<Round<'a>> {
        let caller = request.caller.clone();
        let (_, keys) = models(caller.clone(), env_file, context).await?;
        let texts = [&mut request.message, &mut request.topic, &mut request.system_prompt].into_iter().flatten();
        texts.chain(request.file.iter_mut().map(|file| &mut file.content)).for_each(|text| keys.scrub(text));

        let mut rehearsal = request.clone();
        rehearsal.dry_run = true;
        let mut asked = context.call_patiently(rehearsal).await?;
        let models = asked.prompts.iter().filter_map(|prompt| prompt.model.as_ref());
        let lacking: Vec<String> = models
            .filter_map(|model| Some(format!("{} cannot be asked: {}", model.name, keys.of(model).err()?)))
            .collect();
        if request.dry_run {
            asked.warnings.extend(lacking);
        } else if !lacking.is_empty() && lacking.len() == asked.prompts.len() {
            bail!("{}\nhint: set it in the environment, or in a file named by --env-file", lacking.join("; "));
        } else {
            asked = context.call_patiently(request).await?;
        }
        Ok(Round { context, caller, keys, asked })
    }

    /// Asks all the models at once. Each answer is stored as it comes and then given to `heard`, so that neither a slow
    /// model nor an interrupt costs another's.
    pub async fn run(&self, heard: impl Fn(&v1::AnswerResponse)) -> Result<()> {
        let each = self.asked.prompts.iter().map(async |prompt| self.hear(prompt).await.map(|answer| heard(&answer)));
        join_all(each).await.into_iter().collect()
    }

    async fn hear(&self, prompt: &v1::Prompt) -> Result<v1::AnswerResponse> {
        let model = prompt.model.as_ref().context("the daemon's prompt has no model")?;
        let patience = Duration::from_secs(self.asked.timeout_seconds.into());
        let said = match self.keys.of(model) {
            Ok(key) => call::ask(model, prompt, key, patience).await,
            Err(why) => Err(anyhow::anyhow!(why)),
        };
        let (truncated, has_answered) = (said.as_ref().is_ok_and(|said| said.truncated), said.is_ok());
        let mut text = said.map_or_else(|error| format!("{error:#}"), |said| said.content);
        self.keys.scrub(&mut text);
        text.truncate(text.floor_char_boundary(MAX_ANSWER_BYTES));
        let request = message!(v1::AnswerRequest {
            caller: self.caller.clone(),
            consultation: self.asked.consultation.clone(),
            question: self.asked.question.clone().unwrap_or_default(),
            model: model.name.clone(),
            outcome: Some(if has_answered { Outcome::Content(text.clone()) } else { Outcome::Error(text.clone()) }),
            truncated,
        });
        let is_for_agent = self.caller.as_ref().is_some_and(|caller| caller.render() == v1::Render::Agent);
        let stored = self.context.call_patiently(request).await;
        // It has been paid for. An agent gets only what the daemon has vetted.
        if stored.is_err() && !is_for_agent {
            output::note(&format!("{}:\n{text}", model.name));
        }
        stored.with_context(|| format!("cannot store the answer of {}", model.name))
    }

    /// The consultation, with this round's answers alone.
    pub async fn answers(&self, uncut: bool) -> Result<v1::ConsultationResponse> {
        let (caller, id, question) =
            (self.caller.clone(), self.asked.consultation.clone(), self.asked.question.clone());
        self.context.call(message!(v1::ShowConsultationRequest { caller, id, question, uncut })).await
    }
}
