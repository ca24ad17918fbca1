//! Finds the shards that an earlier check of the same release has passed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use menba_model::{Digest, Result};
use menba_records::{RecordSet, Row};
use serde::{Deserialize, Serialize};

use crate::bundle::excerpt::ExcerptReader;
use crate::bundle::section::Section;
use crate::graph::{File, Graph, Part, release_of};
use crate::settled::Settled;
use crate::{Bundle, Evidence, PrivacyNotes};

/// What a check that passed leaves for the next, besides its graph and its bundle.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seen {
    /// The digest of the private values, if no search met a private or a withdrawn one.
    pub(crate) free_of: Option<Digest>,
    /// By source file: how many field names its evidence shows.
    pub(crate) names: BTreeMap<String, usize>,
}

/// A candidate that passed, under the code and the contract that judge now.
pub struct Precedent<'a> {
    /// Its private graph.
    pub graph: &'a Graph,
    pub bundle: &'a Bundle,
    pub privacy: &'a PrivacyNotes,
    pub seen: &'a Seen,
    /// Whether the withdrawals that stood then are those that stand now.
    pub has_same_withdrawals: bool,
}

/// Lines of evidence that the earlier bundle holds too.
pub(crate) struct SameLines {
    pub rows: RecordSet,
    /// Those that have kept their row numbers, so that their frames can be copied.
    pub unmoved: RecordSet,
    pub reader: Arc<ExcerptReader>,
}

fn identity(part: &Part) -> (&str, Digest, Row) {
    (&part.path, part.sha256, part.records)
}

fn identities<'a>(file: &'a File, section: &Section) -> Vec<(&'a str, Digest, Row)> {
    let parts = &file.parts[section.shards.clone()];
    parts.iter().map(identity).collect()
}

impl Precedent<'_> {
    /// Whether what it passed need not be searched for these private values and the withdrawn ones.
    pub(crate) fn is_free_of(&self, private: Digest) -> bool {
        self.has_same_withdrawals && self.seen.free_of == Some(private)
    }

    fn namesake(&self, file: &File) -> Option<&File> {
        let earlier = self.graph.file_named(&file.name);
        earlier.filter(|earlier| earlier.profile == file.profile)
    }

    /// All that is settled but the lines, which only the public graph tells.
    pub(crate) fn settle(&self, graph: &Graph, evidence: &dyn Evidence) -> Result<Settled> {
        let mut settled = Settled::default();
        for file in &graph.files {
            let names = self.seen.names.get(&file.name);
            settled.names.extend(names.map(|names| (file.id, *names)));
            if release_of(graph)?.outputs.contains(&file.id) {
                let parts = self.same_parts(file, evidence)?;
                settled.parts.extend(parts.map(|parts| (file.id, parts)));
            }
        }
        let dropped = self.privacy.dropped_fields.values().flatten();
        settled.absent = dropped.cloned().collect();
        Ok(settled)
    }

    /// None is settled where a new shard may repeat a key: reading them all names the records.
    fn same_parts(&self, output: &File, evidence: &dyn Evidence) -> Result<Option<Vec<bool>>> {
        let released = &release_of(self.graph)?.outputs;
        let Some(earlier) = self.namesake(output).filter(|it| released.contains(&it.id)) else {
            return Ok(None);
        };
        let earlier: HashSet<_> = earlier.parts.iter().map(identity).collect();
        let is_same = |part| earlier.contains(&identity(part));
        let same = Vec::from_iter(output.parts.iter().map(is_same));
        let records = Vec::from_iter(output.parts.iter().map(|part| part.records));
        let has_sound_keys = same.contains(&true)
            && (evidence.dataset(output)?).adds_only_new_keys(&same, &records)?;
        Ok(has_sound_keys.then_some(same))
    }

    /// Evidence that cannot be read costs only time.
    pub(crate) fn same_lines(
        &self,
        graph: &Graph,
        source: &File,
        (rows, columns): (&RecordSet, Option<&[String]>),
    ) -> Option<SameLines> {
        let earlier = self.namesake(source)?;
        let showing = |graph: &Graph, file: &File| {
            let class = file.as_source().map(|origin| origin.class);
            let public = graph.public_fields(file).to_vec();
            (class, graph.has_address(file), public)
        };
        let before = Section::all(earlier);
        let by_parts = before.iter().map(|it| (identities(earlier, it), it));
        let sections: HashMap<_, _> = by_parts.collect();
        let mut kept = Section::all(source)
            .into_iter()
            .filter_map(|section| {
                let before = *sections.get(&identities(source, &section))?;
                Some((section, before))
            })
            .peekable();
        if showing(graph, source) != showing(self.graph, earlier) || kept.peek().is_none() {
            return None;
        }
        let reader = self.bundle.reader(earlier).ok()??;
        if reader.columns() != columns {
            return None;
        }
        let (mut same, mut unmoved) = (RecordSet::new(), RecordSet::new());
        for (now, then) in kept {
            if now.places_of(rows) == then.places_of(reader.rows()) {
                let own = now.among(rows);
                if now.before == then.before {
                    unmoved |= &own;
                }
                same |= &own;
            }
        }
        Some(SameLines {
            rows: same,
            unmoved,
            reader,
        })
    }
}
