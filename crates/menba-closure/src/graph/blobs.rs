//! The blobs that a private graph names.
//!
//! Each type is taken apart with no `..`, so a new field does not compile until it is judged here.

use menba_model::Digest;

use super::members::Members;
use super::{
    Account, Exclusion, Fault, File, Fixture, Graph, Import, Link, Part, Partition, Release,
    Representatives, Retention, Run, RunInput, RunSeal, Source, Support,
};

/// What a blob holds, which decides how an erasure treats it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BlobKind {
    /// One part of a source or an output.
    Data,
    /// The record index of a part.
    Index,
    /// A record set or a lineage table: row numbers and nothing else.
    Members,
    /// A file of a step's code.
    Code,
    /// What a step, or a trial of it, said of its records. It may quote keys and values.
    Report,
    /// A file of a bundle, published here or imported.
    Bundled,
    /// What menba wrote of its own work, such as a graph. It quotes no record's fields.
    Document,
}

/// A blob, with what it holds and whose it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlobRef<'a> {
    /// Its name in the store.
    pub digest: Digest,
    /// What it holds.
    pub kind: BlobKind,
    /// The path, step or release that it belongs to.
    pub of: &'a str,
}

impl BlobKind {
    /// These blobs, as of this kind and this owner.
    pub fn of<'a>(
        self,
        of: &'a str,
        digests: impl IntoIterator<Item = Digest>,
    ) -> impl Iterator<Item = BlobRef<'a>> {
        let kind = self;
        (digests.into_iter()).map(move |digest| BlobRef { digest, kind, of })
    }
}

impl Graph {
    /// Every blob that the graph names. One may come more than once.
    pub fn blobs(&self) -> Vec<BlobRef<'_>> {
        let Self {
            project: _,
            sources,
            files,
            runs,
            assertions: _,
            release,
            disclosure: _,
            beside: _,
        } = self;
        let files = files.iter().flat_map(File::blobs);
        files
            .chain(runs.iter().flat_map(Run::blobs))
            .chain(sources.iter().flat_map(Source::blobs))
            .chain(release.iter().flat_map(Release::blobs))
            .collect()
    }

    /// A run's own blobs, and those of its outputs.
    pub fn blobs_made_by<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = BlobRef<'a>> {
        let outputs = run.outputs.iter().filter_map(|output| self.file(*output));
        outputs.flat_map(File::blobs).chain(run.blobs())
    }
}

impl Source {
    fn blobs(&self) -> impl Iterator<Item = BlobRef<'_>> {
        let Self {
            id: _,
            class: _,
            system: _,
            name: _,
            url: _,
            version: _,
            license: _,
            attribution: _,
            commit: _,
            import,
            inherits: _,
        } = self;
        import.iter().flat_map(Import::blobs)
    }
}

impl Import {
    /// The files of the bundle.
    pub fn blobs(&self) -> impl Iterator<Item = BlobRef<'_>> {
        let Self {
            release,
            manifest: _,
            run: _,
            files,
        } = self;
        BlobKind::Bundled.of(release, files.values().copied())
    }
}

impl File {
    /// The bytes of its parts, unless it is a source that is not retained, and their indexes.
    pub fn blobs(&self) -> impl Iterator<Item = BlobRef<'_>> {
        let Self {
            id: _,
            artifact: _,
            name: _,
            origin: _,
            profile: _,
            sha256: _,
            size: _,
            records: _,
            parts,
        } = self;
        let source = self.as_source();
        let retained = source.is_none_or(|source| source.retention == Retention::Retained);
        let blobs = parts.iter().flat_map(Part::blobs);
        blobs.filter(move |blob| retained || blob.kind != BlobKind::Data)
    }
}

impl Part {
    /// Its bytes and its index.
    pub fn blobs(&self) -> impl Iterator<Item = BlobRef<'_>> {
        let Self {
            path,
            sha256,
            size: _,
            records: _,
            index,
            executable: _,
        } = self;
        (BlobKind::Data.of(path, [*sha256])).chain(BlobKind::Index.of(path, *index))
    }
}

impl Run {
    /// Its code, its reports and its account.
    pub fn blobs(&self) -> Vec<BlobRef<'_>> {
        let Self {
            id: _,
            step,
            kind: _,
            status: _,
            executor: _,
            reuses: _,
            sandbox: _,
            deterministic: _,
            inputs,
            outputs: _,
            seal,
            account,
        } = self;
        let mut blobs = Vec::new();
        if let Some(RunSeal {
            contract: _,
            recipe: _,
            environment: _,
            execution: _,
            rules: _,
            input_root: _,
            output_root: _,
            code,
            reports,
        }) = seal
        {
            blobs.extend(BlobKind::Code.of(step, code.iter().copied()));
            blobs.extend(BlobKind::Report.of(step, reports.iter().copied()));
        }
        for RunInput { file: _, withheld } in inputs {
            blobs.extend(packed(step, *withheld));
        }
        blobs.extend(packed(step, account.members()));
        blobs
    }
}

impl Account {
    fn members(&self) -> Vec<Members> {
        // Only a projection has `restricted`, `hidden` or a link's `via`, and it names no blob.
        let Self {
            evaluation: _,
            links,
            supports,
            partitions,
            faults,
            restricted: _,
            hidden: _,
            tested: _,
        } = self;
        let mut members = Vec::new();
        for Link {
            output: _,
            input: _,
            role: _,
            basis: _,
            edges,
            copies: _,
            spans,
            compares: _,
            via: _,
            context: _,
            trial: _,
        } in links
        {
            members.extend(edges);
            members.extend(spans.iter().flat_map(|spans| spans.tables()));
        }
        for Support {
            output: _,
            assertion: _,
            rows,
            fields: _,
            through: _,
        } in supports
        {
            members.push(*rows);
        }
        for Partition {
            input: _,
            included,
            excluded,
        } in partitions
        {
            members.push(*included);
            members.extend(excluded.iter().flat_map(Exclusion::members));
        }
        members.extend(faults.iter().map(Fault::members));
        members
    }
}

impl Exclusion {
    fn members(&self) -> impl Iterator<Item = Members> {
        let Self {
            reason: _,
            rows,
            of,
            assertion: _,
            note: _,
            rule: _,
            unchecked: _,
        } = self;
        let edges = of
            .as_ref()
            .map(|Representatives { input: _, edges }| *edges);
        [*rows].into_iter().chain(edges)
    }
}

impl Fault {
    fn members(&self) -> Members {
        let Self {
            set: _,
            file: _,
            rows,
            cause: _,
            cure: _,
        } = self;
        *rows
    }
}

impl Release {
    fn blobs(&self) -> impl Iterator<Item = BlobRef<'_>> {
        let Self {
            name,
            license: _,
            outputs: _,
            accepts: _,
            require_records: _,
            checks: _,
            fixtures,
            depends: _,
            cleared: _,
            privacy: _,
            limitations: _,
            profile: _,
            members: _,
            crosswalk: _,
        } = self;
        let rows = fixtures.iter().map(|fixture| {
            let Fixture {
                file: _,
                rows,
                purpose: _,
                expect: _,
            } = fixture;
            *rows
        });
        packed(name, rows)
    }
}

fn packed(
    of: &str,
    members: impl IntoIterator<Item = Members>,
) -> impl Iterator<Item = BlobRef<'_>> {
    BlobKind::Members.of(of, members.into_iter().filter_map(|members| members.blob))
}
