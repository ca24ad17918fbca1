//! What members say beside the protocol: comments, and refusals of suggestions.
//!
//! Each is an assertion whose reason is its text, so an erasure reaches it as it does any other.

use menba_closure::signature::PublicKey;
use menba_model::rows::ProvenanceAssertion;
use menba_model::vocabulary::Channel;
use menba_model::{AssertionId, Code, Error, Id, ProposalId, Result};
use menba_store::Tx;
use menba_workspace::history::assertions::{acts, declared_row};
use menba_workspace::history::recording::{now, parse_column};
use serde::{Deserialize, Serialize};

use crate::Curation;

const FORMAT: &str = "menba-curation-remark-v1";
const KIND: &str = "curation_remark";
const TEXT_LIMIT: usize = 8 << 10;

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum About {
    Revision(ProposalId, u64),
    Refused(Vec<Id>),
}

#[derive(Serialize, Deserialize)]
struct Payload {
    format: String,
    about: About,
    made: String,
}

pub(crate) struct Remark {
    pub about: About,
    /// The fingerprint of a key.
    pub author: String,
    pub text: String,
    pub time: String,
}

impl Curation<'_> {
    pub(crate) fn remark(
        &self,
        tx: &mut Tx<'_>,
        about: About,
        text: &str,
        author: &PublicKey,
    ) -> Result<AssertionId> {
        if text.trim().is_empty() {
            return Err(Error::input(Code::EmptyReason, "the text is empty").with_hint("say why"));
        }
        if text.len() > TEXT_LIMIT {
            return Err(
                Error::input(Code::TooLarge, "the text is over the limit of 8 KiB")
                    .with_hint("shorten it, or send it in parts"),
            );
        }
        let (format, made) = (FORMAT.into(), now());
        let row = ProvenanceAssertion {
            id: AssertionId::fresh(),
            author: Some(author.fingerprint()),
            channel: Channel::Interactive,
            ..declared_row(
                &self.name,
                KIND,
                text,
                &Payload {
                    format,
                    about,
                    made,
                },
            )
        };
        tx.insert(&row).map(|()| row.id)
    }

    pub(crate) fn remarks(&self) -> Result<Vec<Remark>> {
        let read = |row: ProvenanceAssertion| {
            let payload: Payload = parse_column(row.id.into(), &row.payload)?;
            menba_model::require_format(&payload.format, FORMAT)?;
            Ok(Remark {
                about: payload.about,
                author: row.author.unwrap_or_default(),
                text: row.reason,
                time: payload.made,
            })
        };
        acts(self.ledger(), &self.name, KIND)?
            .into_iter()
            .map(read)
            .collect()
    }
}
