use menba_closure::signature::PublicKey;
use menba_model::Result;
use serde::Serialize;

use crate::context;
use crate::ui::{Ui, Verdict};

/// Print your public key, for `verify --trust` and `authority add`
///
/// The private key is the one that MENBA_KEY names, or else the one in MENBA_HOME, which is made
/// on first need.
#[derive(clap::Args)]
pub struct Args {}

#[derive(Serialize)]
struct Answer {
    key: PublicKey,
    fingerprint: String,
}

pub fn execute(_: Args, ui: &Ui) -> Result<Verdict> {
    let key = menba_core::signing_key(&context::settings())?.public_key();
    let fingerprint = key.fingerprint();
    ui.answer(&Answer { key, fingerprint }, |answer, out| {
        writeln!(out, "{}", answer.key)
    })?;
    Ok(Verdict::Yes)
}
