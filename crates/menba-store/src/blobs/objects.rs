//! The objects of a store, in a folder or on a server.

use std::collections::BTreeSet;
use std::sync::Arc;

use menba_model::{ErrorKind, Result};
use menba_records::{Bytes, FileBytes};

use super::cache::Cache;
use super::directory::Directory;
use super::remote::{Remote, RemoteBytes};
use super::stored::Object;

#[derive(Clone)]
pub(super) struct Objects {
    pub place: Place,
    pub cache: Arc<Cache>,
}

#[derive(Clone)]
pub(super) enum Place {
    Folder(Directory),
    #[cfg_attr(not(feature = "s3"), allow(dead_code))]
    Remote(Arc<dyn Remote>),
}

/// Whether a copy in the cache may stand for an object on a server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Copies {
    Use,
    PassOver,
}

impl Objects {
    /// Where objects are written: the store itself, or the cache of a remote one.
    pub fn local(&self) -> Result<&Directory> {
        match &self.place {
            Place::Folder(folder) => Ok(folder),
            Place::Remote(_) => self.cache.folder(),
        }
    }

    pub fn remote(&self) -> Option<&dyn Remote> {
        match &self.place {
            Place::Folder(_) => None,
            Place::Remote(remote) => Some(&**remote),
        }
    }

    /// Asks the store itself, and not its cache.
    pub fn size(&self, object: Object) -> Result<Option<u64>> {
        match &self.place {
            Place::Folder(folder) => folder.size(object),
            Place::Remote(remote) => remote.size(object),
        }
    }

    pub fn open(&self, object: Object, copies: Copies) -> Result<Option<Bytes>> {
        let remote = match &self.place {
            Place::Folder(folder) => return open_file(folder, object),
            Place::Remote(remote) => remote,
        };
        // A recipe changes when its chunks move, so no copy of it is kept.
        if let Object::Recipe(_) = object {
            let mut bytes = Vec::new();
            return match remote.download(object, &mut bytes, "memory".as_ref()) {
                Err(error) if error.kind() == ErrorKind::Integrity => Ok(None),
                downloaded => downloaded.map(|_| Some(Arc::new(bytes) as Bytes)),
            };
        }
        if copies == Copies::Use
            && let Some(copy) = open_file(self.cache.folder()?, object)?
        {
            return Ok(Some(copy));
        }
        let cache = (copies == Copies::Use).then(|| self.cache.clone());
        let open = |size| RemoteBytes::open(remote, cache, object, size);
        Ok(remote.size(object)?.map(open))
    }

    /// Makes objects durable that are installed in [`Self::local`].
    pub fn commit(&self, objects: &BTreeSet<Object>) -> Result<()> {
        match &self.place {
            _ if objects.is_empty() => Ok(()),
            Place::Folder(folder) => folder.sync(objects),
            Place::Remote(remote) => remote.upload(objects, self.local()?),
        }
    }

    pub fn list(&self) -> Result<Vec<(Object, u64)>> {
        match &self.place {
            Place::Folder(folder) => folder.list(),
            Place::Remote(remote) => remote.list(),
        }
    }

    /// Leaves the cache as it is.
    pub fn remove(&self, objects: &[Object]) -> Result<()> {
        match &self.place {
            _ if objects.is_empty() => Ok(()),
            Place::Folder(folder) => folder.remove(objects),
            Place::Remote(remote) => remote.remove(objects),
        }
    }
}

fn open_file(folder: &Directory, object: Object) -> Result<Option<Bytes>> {
    let open = |size| FileBytes::of_size(folder.path(object), size);
    Ok(folder.size(object)?.map(open))
}
