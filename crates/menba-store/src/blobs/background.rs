//! Packs new blobs while the command goes on, which meanwhile reads their plain copies.
//!
//! A blob is durable before it comes here. If packing fails or is killed, it stays plain until `gc`.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::{self, JoinHandle};

use menba_model::{Digest, Result};

use super::objects::{Copies, Objects};
use super::packing::{Packing, Trust, drop_plain, is_compressible};
use super::stored::Object;

/// How many bytes of plain copies are kept for the command's own later steps.
const MOST_PLAIN: u64 = 4 << 30;

/// The large blobs of one batch.
#[derive(Default)]
pub(super) struct Work {
    /// Each with whether it is worth packing even if it does not compress.
    pub blobs: Vec<(Digest, bool)>,
    /// Blobs that may have chunks in common with them.
    pub like: Vec<Digest>,
}

impl Work {
    /// Gives the blobs that are now packed. Their plain copies stay.
    pub fn pack(&self, objects: &Objects, in_background: Arc<AtomicBool>) -> Result<Vec<Digest>> {
        let mut packing = Packing::new(objects);
        packing.in_background = in_background;
        (self.like.iter()).try_for_each(|digest| packing.share_with(*digest))?;
        for &(digest, always) in &self.blobs {
            if let Some(plain) = objects.open(Object::Plain(digest), Copies::Use)?
                && (always || is_compressible(&*plain)?)
            {
                packing.add(digest, &*plain, Trust::JustHashed)?;
            }
        }
        packing.commit()
    }
}

#[derive(Default)]
pub(super) struct Background(Mutex<State>);

#[derive(Default)]
struct State {
    holders: usize,
    worker: Option<(mpsc::Sender<Work>, Arc<AtomicBool>, JoinHandle<()>)>,
}

/// While this lives, packing does not hold up a commit. Dropping it waits for the packing.
#[must_use = "it waits when it is dropped"]
pub struct Deferral(Arc<Background>);

impl Background {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn defer(self: &Arc<Self>) -> Deferral {
        self.state().holders += 1;
        Deferral(self.clone())
    }

    /// Gives the work back if nobody would wait for it.
    pub fn take(&self, objects: &Objects, work: Work) -> Option<Work> {
        let mut state = self.state();
        if state.holders > 0 && state.worker.is_none() {
            let ((sender, queue), is_patient) = (mpsc::channel(), Arc::new(AtomicBool::new(true)));
            let (objects, flag) = (objects.clone(), is_patient.clone());
            let worker =
                thread::Builder::new().spawn(move || drop(pack_all(&objects, queue, flag)));
            state.worker = worker.ok().map(|worker| (sender, is_patient, worker));
        }
        match &state.worker {
            Some((sender, ..)) => sender.send(work).err().map(|refused| refused.0),
            None => Some(work),
        }
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        let worker = {
            let mut state = self.0.state();
            state.holders -= 1;
            state.worker.take()
        };
        if let Some((sender, is_patient, worker)) = worker {
            is_patient.store(false, Ordering::Relaxed);
            drop(sender);
            let _ = worker.join();
        }
    }
}

fn pack_all(objects: &Objects, queue: mpsc::Receiver<Work>, flag: Arc<AtomicBool>) -> Result<()> {
    let (mut plain, mut size) = (VecDeque::new(), 0);
    for work in queue {
        for digest in work.pack(objects, flag.clone()).unwrap_or_default() {
            let own = objects.size(Object::Plain(digest))?.unwrap_or(0);
            plain.push_back((digest, own));
            size += own;
        }
        while size > MOST_PLAIN
            && let Some((digest, own)) = plain.pop_front()
        {
            drop_plain(objects, &[digest])?;
            size -= own;
        }
    }
    drop_plain(objects, &Vec::from_iter(plain.iter().map(|it| it.0)))
}
