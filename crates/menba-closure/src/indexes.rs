//! The ledger's packed copies, which let a query read a large bundle in place.
//!
//! Each says only what the rest of the bundle does, and `verify` holds it to that.

use menba_model::vocabulary::BlockingSet::CountOrRootDisagreements;
use menba_model::{ErrorKind, Result};
use menba_records::{Bytes, RecordSet};
use rayon::prelude::*;

use crate::bundle::layout::{self, Entry, LARGE_FILE};
use crate::bundle::write::Draft;
use crate::graph::{Bulk, File, Graph, Members, release_of};
use crate::{Bundle, Evidence, Finding};

/// Fewer members are as soon expanded.
const MANY_MEMBERS: u64 = 1 << 15;
/// A smaller part is as soon read whole.
const LARGE_PART: u64 = 32 << 10;

/// What an index is made from.
enum Subject<'a> {
    Members(Bulk, Members),
    Part(&'a File, usize),
}

/// Every index that a bundle of this graph may have, by its path.
fn subjects(graph: &Graph) -> Result<Vec<(String, Subject<'_>)>> {
    let mut subjects = Vec::new();
    for (bulk, members) in graph.bulk() {
        let path = layout::packed_path(bulk, &members);
        subjects.push((path, Subject::Members(bulk, members)));
    }
    let released = &release_of(graph)?.outputs;
    for file in graph.files.iter().filter(|it| released.contains(&it.id)) {
        let part = |part| (layout::index_path(file.id, part), Subject::Part(file, part));
        subjects.extend((0..file.parts.len()).map(part));
    }
    Ok(subjects)
}

pub(crate) fn allowed_paths(graph: &Graph) -> Result<impl Iterator<Item = String>> {
    Ok(subjects(graph)?.into_iter().map(|(path, _)| path))
}

/// Packs the large sets and tables of a public graph.
pub(crate) fn add_members(
    draft: &mut Draft,
    public: &Graph,
    evidence: &dyn Evidence,
) -> Result<()> {
    for (bulk, members) in public.bulk() {
        let blob = match bulk {
            _ if members.count < MANY_MEMBERS => continue,
            Bulk::Set => evidence.set(&members)?.to_blob(),
            Bulk::Table => match evidence.table(&members)? {
                // The numbers of its groups could tell of records that are not shown.
                table if table.is_grouped() => continue,
                table => table.to_blob()?,
            },
        };
        draft.add(&layout::packed_path(bulk, &members), blob);
    }
    Ok(())
}

/// The record indexes of a private graph's large released outputs, which the ledger holds already.
pub(crate) fn of_outputs(graph: &Graph, evidence: &dyn Evidence) -> Result<Vec<(Entry, Bytes)>> {
    let (released, mut indexes) = (&release_of(graph)?.outputs, Vec::new());
    let is_wanted = |file: &&File| released.contains(&file.id) && file.size >= LARGE_FILE;
    for file in graph.files.iter().filter(is_wanted) {
        let dataset = evidence.dataset(file)?;
        for (number, part) in file.parts.iter().enumerate() {
            if let Some(sha256) = part.index.filter(|_| part.size >= LARGE_PART)
                && let Some(bytes) = dataset.portable_index(number)?
            {
                let entry = Entry {
                    path: layout::index_path(file.id, number),
                    size: bytes.size(),
                    sha256,
                    expanded: None,
                };
                indexes.push((entry, bytes.clone()));
            }
        }
    }
    Ok(indexes)
}

/// Makes each index of a bundle again.
pub(crate) fn check(bundle: &Bundle) -> Result<Vec<Finding>> {
    let agrees = |path: &str, subject: &Subject<'_>| {
        let given = bundle.part(path)?;
        match subject {
            Subject::Members(Bulk::Set, it) => Ok(RecordSet::from_blob(given)? == *bundle.set(it)?),
            Subject::Members(Bulk::Table, it) => given.equals(&bundle.table(it)?.to_blob()?),
            Subject::Part(file, part) => bundle.dataset(file)?.is_index_of(*part, &given),
        }
    };
    let disagreement = |(path, subject): (String, Subject<'_>)| match agrees(&path, &subject) {
        Ok(true) => None,
        Err(error) if error.kind() == ErrorKind::Io => Some(Err(error)),
        Ok(false) | Err(_) => {
            let cause = format!("`{path}` is not what the bundle's other files give");
            let cure = "run `menba fsck`, and check the release again";
            Some(Ok(Finding::new(CountOrRootDisagreements, cause, cure)))
        }
    };
    let mut held = subjects(bundle.graph())?;
    held.retain(|(path, _)| bundle.parts.has(path));
    held.into_par_iter().filter_map(disagreement).collect()
}
