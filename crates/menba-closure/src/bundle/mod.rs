//! A bundle, read from wherever its files are kept.
//!
//! Opening one reads the manifest and the graph. Any other file is hashed when it is first used,
//! unless it is [read in place](Bundle::read_in_place).
//! Only [`verify`](crate::verify) checks the signature and the closure.

#![warn(missing_docs)]

pub(crate) mod contents;
pub(crate) mod excerpt;
pub(crate) mod format;
pub(crate) mod layout;
pub(crate) mod nodes;
pub(crate) mod parts;
pub(crate) mod section;
mod spool;
pub(crate) mod write;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use menba_model::{Code, Digest, Error, FileId, Result};
use menba_records::{Bytes, Dataset, LineageTable, Record, RecordSet, Row, Shard};

use self::excerpt::ExcerptReader;
use self::format::BundleFormat;
use self::layout::{Entry, MANIFEST, Manifest};
use self::parts::{Cache, Parts};
use crate::graph::{Excerpt, File, Graph, Members};
use crate::report::REPORT_FORMAT;
use crate::{Evidence, Report};

/// A release, as its readers get it.
pub struct Bundle {
    /// With its digest. A candidate has none yet.
    manifest: Option<(Manifest, Digest)>,
    /// The manifest and its signature, which no entry lists.
    unlisted: Vec<(&'static str, Bytes)>,
    graph: Graph,
    pub(crate) parts: Parts,
    /// By file, and by whether it is read in place.
    datasets: Cache<(FileId, bool), Arc<Dataset>>,
    readers: Cache<FileId, Arc<ExcerptReader>>,
}

impl std::fmt::Debug for Bundle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Bundle").field(&self.release()).finish()
    }
}

/// The files of a folder that holds `manifest`, without walking a folder that does not.
pub(crate) fn files_beside(folder: &Path, manifest: &str) -> Result<BTreeMap<String, Bytes>> {
    require_folder(folder)?;
    if folder.join(manifest).symlink_metadata().is_err() {
        return Err(missing(manifest).at(folder.display()));
    }
    parts::read_folder(folder)
}

pub(crate) fn require_folder(folder: &Path) -> Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    Err(Error::input(
        Code::NotAFolder,
        format!("`{}` is not a folder", folder.display()),
    )
    .with_hint("name the folder that menba wrote"))
}

pub(crate) fn missing(path: &str) -> Error {
    Error::integrity(format!("`{path}` is missing"))
}

impl Bundle {
    /// Opens a folder that `publish` wrote.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::from_parts(files_beside(folder.as_ref(), MANIFEST)?)
    }

    /// Takes the files by their paths, `manifest.json` among them.
    pub fn from_parts(files: BTreeMap<String, Bytes>) -> Result<Self> {
        let bytes = files.get(MANIFEST).ok_or_else(|| missing(MANIFEST))?;
        let bytes = parts::read_document(MANIFEST, bytes)?;
        let manifest = Manifest::parse(&bytes)?;
        let parts = Parts::new(manifest.files.clone(), &files)?;
        let unlisted = [MANIFEST, layout::SIGNATURE].into_iter();
        Ok(Self {
            unlisted: Vec::from_iter(unlisted.filter_map(|it| Some((it, files.get(it)?.clone())))),
            ..Self::new(parts, Some((manifest, Digest::of(&bytes))))?
        })
    }

    pub(crate) fn new(parts: Parts, manifest: Option<(Manifest, Digest)>) -> Result<Self> {
        Ok(Self {
            manifest,
            unlisted: Vec::new(),
            graph: nodes::read(&parts.document(layout::GRAPH)?)?,
            parts,
            datasets: Cache::default(),
            readers: Cache::default(),
        })
    }

    /// Lets a look-up read only what it needs of a large file. What it reads is held to checksums,
    /// which show damage as SHA-256 would, but not a forgery.
    #[must_use]
    pub fn read_in_place(mut self) -> Self {
        self.parts.in_place = true;
        self
    }

    /// A candidate, which has no manifest yet, is taken to be of the current format.
    pub fn format(&self) -> BundleFormat {
        (self.manifest.as_ref()).map_or(BundleFormat::CURRENT, |(manifest, _)| manifest.format)
    }

    /// The public projection.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// `NAME@VERSION`. A candidate has no version yet.
    pub fn release(&self) -> Option<&str> {
        Some(&self.manifest.as_ref()?.0.release)
    }

    /// The digest of `manifest.json`. A candidate has none yet.
    pub fn manifest_digest(&self) -> Option<Digest> {
        Some(self.manifest.as_ref()?.1)
    }

    /// The public closure report.
    pub fn report(&self) -> Result<Report> {
        layout::parse_document(
            layout::REPORT,
            REPORT_FORMAT,
            &self.expanded(layout::REPORT)?,
        )
    }

    /// Every file but the manifest and its signature, in the order of their paths.
    pub fn entries(&self) -> &[Entry] {
        self.parts.entries()
    }

    /// Every file with its path. Each is held to the manifest when it is reached.
    pub fn files(&self) -> impl Iterator<Item = Result<(&str, Bytes)>> {
        let listed = self.entries().iter();
        let unlisted = self.unlisted.iter().map(|it| Ok((it.0, it.1.clone())));
        unlisted.chain(listed.map(|it| Ok((it.path.as_str(), self.part(&it.path)?))))
    }

    /// A file as it is stored.
    pub fn part(&self, path: &str) -> Result<Bytes> {
        self.parts.get(path)
    }

    /// The plain bytes of a file of at most 256 MiB.
    pub fn expanded(&self, path: &str) -> Result<Vec<u8>> {
        self.parts.document(path)
    }

    /// Visits, in no order, each record of a source file that this bundle holds.
    pub fn visit(&self, file: &File, visit: impl Fn(&Record) -> Result<()> + Sync) -> Result<()> {
        if let Some(reader) = self.reader(file)? {
            reader.fold(|(), line| visit(&reader.to_record(line)?))?;
        }
        Ok(())
    }

    fn excerpt(&self, file: &File) -> Option<&Excerpt> {
        self.graph
            .excerpts()
            .iter()
            .find(|excerpt| excerpt.file == file.id)
    }

    pub(crate) fn reader(&self, file: &File) -> Result<Option<Arc<ExcerptReader>>> {
        let Some(excerpt) = self.excerpt(file).filter(|excerpt| excerpt.rows.count > 0) else {
            return Ok(None);
        };
        let open = || ExcerptReader::open(&self.parts, excerpt, &file.profile).map(Arc::new);
        self.readers.get(file.id, open).map(Some)
    }

    /// A released output, for finding records but not for a scan, which no index checks.
    fn looked_into(&self, file: &File) -> Result<Arc<Dataset>> {
        self.open_output(file, self.parts.in_place && file.size >= layout::LARGE_FILE)
    }

    fn open_output(&self, file: &File, in_place: bool) -> Result<Arc<Dataset>> {
        self.datasets.get((file.id, in_place), || {
            if !(self.graph.release.iter()).any(|release| release.outputs.contains(&file.id)) {
                return Err(Error::unavailable(format!(
                    "`{}` is not released, so the bundle does not hold the file",
                    file.name
                ))
                .with_hint("ask the ledger that published it"));
            }
            let shard = |(number, part)| {
                let index =
                    in_place.then(|| self.parts.index(&layout::index_path(file.id, number)));
                let (path, index) = (layout::data_path(part), index.transpose()?.flatten());
                Ok(Shard {
                    path: part.path.clone(),
                    bytes: match index {
                        Some(_) => self.parts.unhashed(&path)?,
                        None => self.parts.get(&path)?,
                    },
                    index,
                })
            };
            let shards = file.parts.iter().enumerate().map(shard);
            let shards = shards.collect::<Result<_>>()?;
            Ok(Arc::new(Dataset::new(
                &file.name,
                file.profile.clone(),
                shards,
            )))
        })
    }

    fn not_held(&self, file: &File, row: Row) -> Result<Error> {
        let record = format!("`{}` row {row}", file.name);
        for earlier in self
            .excerpt(file)
            .iter()
            .flat_map(|excerpt| &excerpt.earlier)
        {
            if self.set(&earlier.rows)?.contains(row) {
                let release = &earlier.release;
                return Ok(Error::unavailable(format!(
                    "{record} is held by the bundle of {release}"
                ))
                .with_hint("ask that bundle, or the ledger that published both"));
            }
        }
        Ok(Error::unavailable(format!(
            "{record} reaches no released record, so the bundle does not hold it"
        ))
        .with_hint("ask the ledger that published it"))
    }
}

impl Evidence for Bundle {
    fn set(&self, members: &Members) -> Result<Arc<RecordSet>> {
        self.parts.set(members)
    }

    fn table(&self, members: &Members) -> Result<Arc<LineageTable>> {
        self.parts.table(members)
    }

    fn records(&self, file: &File, rows: &[Row]) -> Result<Vec<Record>> {
        if file.as_output().is_some() {
            return self.looked_into(file)?.records(rows);
        }
        let reader = self.reader(file)?;
        let is_held = |row: Row| reader.as_ref().is_some_and(|reader| reader.holds(row));
        if let Some(row) = rows.iter().find(|row| !is_held(**row)) {
            return Err(self.not_held(file, *row)?);
        }
        reader.map_or(Ok(Vec::new()), |reader| reader.records(rows))
    }

    /// In a source file it finds only the records that this bundle holds.
    fn find(&self, file: &File, key: &[String]) -> Result<Vec<Row>> {
        if file.as_output().is_some() {
            return self.looked_into(file)?.find(key);
        }
        let rows = self
            .reader(file)?
            .map_or(Ok(Vec::new()), |reader| reader.find(key))?;
        match self.excerpt(file).and_then(|excerpt| excerpt.earlier.first()) {
            Some(earlier) if rows.is_empty() => Err(Error::unavailable(format!(
                "this bundle holds no record of `{}` with that key, but cites records that {} holds",
                file.name, earlier.release
            ))
            .with_hint("ask that bundle, or the ledger that published both")),
            _ => Ok(rows),
        }
    }

    fn dataset(&self, file: &File) -> Result<Arc<Dataset>> {
        self.open_output(file, false)
    }

    fn line(&self, file: &File, row: Row) -> Result<Option<u64>> {
        Ok(self.looked_into(file)?.place(row)?.1)
    }
}
