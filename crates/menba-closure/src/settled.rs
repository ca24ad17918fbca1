//! The stretches of a bundle that an earlier check has passed, and that are not read again.
//!
//! For `verify` nothing is settled.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use menba_model::FileId;
use menba_records::RecordSet;

use crate::graph::{File, Graph};

#[derive(Default)]
pub(crate) struct Settled {
    /// By source file: rows of its evidence, in whole frames.
    pub lines: HashMap<FileId, RecordSet>,
    /// By released output, for each part. The keys of such a file are known to be sound.
    pub parts: HashMap<FileId, Vec<bool>>,
    /// By source file: how many field names its evidence showed then.
    pub names: HashMap<FileId, usize>,
    /// Field names that no settled part has.
    pub absent: BTreeSet<String>,
}

impl Settled {
    pub fn lines_of(&self, source: &File) -> &RecordSet {
        static NONE: LazyLock<RecordSet> = LazyLock::new(RecordSet::new);
        self.lines.get(&source.id).unwrap_or(&NONE)
    }

    /// How many records of the graph's files it covers.
    pub fn records(&self, graph: &Graph) -> u64 {
        let of_file = |file: &File| {
            let parts = file.parts.iter().enumerate();
            let parts = parts.filter(|(part, _)| self.has_part(file, *part));
            self.lines_of(file).count() + parts.map(|it| u64::from(it.1.records)).sum::<u64>()
        };
        graph.files.iter().map(of_file).sum()
    }

    pub fn has_part(&self, output: &File, part: usize) -> bool {
        self.parts.get(&output.id).is_some_and(|parts| parts[part])
    }
}
