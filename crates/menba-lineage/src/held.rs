//! An evaluation whose sets and tables stay in memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use menba_closure::graph::{Account, Members};
use menba_model::{Digest, Result};
use menba_records::{Bytes, LineageTable, RecordSet};

use crate::evaluate::evaluate;
use crate::job::Job;

pub(crate) struct Held {
    pub account: Account,
    blobs: HashMap<Digest, Bytes>,
}

impl Held {
    /// The job's `store` is not called.
    pub fn of(job: &Job<'_>) -> Result<Self> {
        let blobs: Mutex<HashMap<Digest, Bytes>> = Mutex::default();
        let store = |blob: &[u8]| {
            let digest = Digest::of(blob);
            let mut blobs = blobs.lock().expect("no holder panics");
            blobs.insert(digest, Arc::new(blob.to_vec()));
            Ok(digest)
        };
        let account = evaluate(&Job {
            store: &store,
            ..*job
        })?
        .account;
        let blobs = blobs.into_inner().expect("no holder panics");
        Ok(Self { account, blobs })
    }

    pub fn table(&self, members: &Members) -> Result<LineageTable> {
        LineageTable::open(self.blob(members))
    }

    pub fn set(&self, members: &Members) -> Result<RecordSet> {
        RecordSet::from_blob(self.blob(members))
    }

    fn blob(&self, members: &Members) -> Bytes {
        self.blobs[&members.blob.expect("it was stored")].clone()
    }
}
