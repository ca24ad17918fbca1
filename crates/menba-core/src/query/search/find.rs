//! Finds records by a part of any value, whatever its letter case and accents.

use menba_closure::graph::File;
use menba_model::vocabulary::EvidenceClass;
use menba_model::{Code, Error, Page, Result};
use menba_records::{RecordSet, folded, holds_folded};
use serde::Serialize;

use super::fields;
use crate::query::search_text::{Hits, LARGEST_KEPT, SearchText, Visit, scan};
use crate::query::{RecordInfo, ScopeInfo, View};

/// The records that hold some text.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Search {
    /// What was asked.
    pub scope: ScopeInfo,
    /// How many records hold it, on all pages.
    pub count: u64,
    /// Each file that was searched, the final outputs first.
    pub files: Vec<SearchedFile>,
    /// File by file. In each, those in which the text is a whole value come first.
    pub records: Vec<Found>,
}

/// One file of a search.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SearchedFile {
    /// Its name.
    pub file: String,
    /// How many of its records hold the text.
    pub count: u64,
}

/// One record of a search.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// The record.
    #[serde(flatten)]
    pub record: RecordInfo,
    /// The fields that hold the text.
    pub fields: Vec<String>,
}

fn sought(text: &str) -> Result<Vec<u8>> {
    let sought = Some(folded(text.trim())).filter(|it| !it.is_empty());
    sought.ok_or_else(|| {
        Error::input(Code::BadParameter, "there is no text to search for")
            .with_hint("give a word, or a part of a value")
    })
}

impl View {
    /// Searches the final outputs and the sources whose evidence is `bundled`. It finds no
    /// `private` field, and no record that the view [conceals](Self::withdrawn).
    pub fn search(&self, text: &str, mut page: Page) -> Result<Search> {
        let sought = sought(text)?;
        let outputs = self.roots.iter().filter_map(|id| self.graph().file(*id));
        let is_open = |file: &&File| {
            (file.as_source()).is_some_and(|it| it.class == EvidenceClass::Bundled)
                && (self.graph().file_named(&file.name)).is_some_and(|it| it.id == file.id)
        };
        let (mut files, mut records) = (Vec::new(), Vec::new());
        for file in outputs.chain(self.graph().files.iter().filter(is_open)) {
            let hits = self.hits(file, text)?;
            let rows = page.advance(hits.ranked(), hits.all.count());
            for record in self.describe(file, &rows)? {
                let values = record.values.iter().flat_map(|values| values.iter());
                let holding = values.filter(|(field, value)| {
                    self.is_searched(file, field)
                        && value.is_some_and(|it| holds_folded(&fields::decoded(it), &sought))
                });
                let fields = holding.map(|(field, _)| field.to_owned()).collect();
                records.push(Found { record, fields });
            }
            files.push(SearchedFile {
                file: file.name.clone(),
                count: hits.all.count(),
            });
        }
        Ok(Search {
            scope: self.scope.clone(),
            count: files.iter().map(|file| file.count).sum(),
            files,
            records,
        })
    }

    fn is_searched(&self, file: &File, field: &str) -> bool {
        !(self.graph().private_fields(file).iter()).any(|private| private == field)
    }

    pub(in crate::query) fn hits(&self, file: &File, text: &str) -> Result<Hits> {
        let sought = sought(text)?;
        let each_record = |visit: &mut Visit<'_>| {
            self.each_shown(file, &RecordSet::all(file.records), |row, fields| {
                visit(row, &|each| {
                    fields(&mut |field, value| {
                        if self.is_searched(file, field) {
                            each(value);
                        }
                    })
                })
            })
        };
        if file.size > LARGEST_KEPT {
            return scan(each_record, &sought);
        }
        let kept = (self.searched).get(file.id, || SearchText::lay_out(each_record))?;
        kept.find(&sought)
    }
}
