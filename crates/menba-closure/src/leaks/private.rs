//! The search of every public file for the values of `private` fields.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{BufRead, BufReader, Read};
use std::sync::Mutex;

use menba_model::{Digest, ErrorKind, Id, IoContext, Result};
use menba_records::{Bytes, Record, RecordSet};

use super::metadata::{self, Nested, visit_nested};
use super::values::{SHORTEST, Searcher, ValueId, Values};
use super::{leak, restricted};
use crate::bundle::layout::{ATTRIBUTION, data_path};
use crate::graph::{File, Graph};
use crate::{Bundle, Evidence, Finding, rights};

const GZIP: &[u8] = &[0x1f, 0x8b, 0x08];
const ZSTD: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

/// The number of a private field among those of all sources.
type Origin = usize;

pub(crate) struct PrivateValues {
    searcher: Searcher,
    /// Where each value was first seen.
    origins: Vec<u32>,
    /// "`FIELD` of `FILE`".
    fields: Vec<String>,
    unsearched: u64,
    /// Private fields whose values could not be had.
    unread: Vec<(String, String)>,
}

impl PrivateValues {
    /// Reads the private fields of every source, cited or not. With none, it reads nothing.
    pub fn collect(graph: &Graph, evidence: &dyn Evidence) -> Result<Self> {
        let mut values = Values::default();
        let (mut origins, mut fields, mut unread) = (Vec::new(), Vec::new(), Vec::new());
        let mut unsearched = 0;
        for file in &graph.files {
            let private = file.as_source().map_or(&[][..], |origin| &origin.private);
            if private.is_empty() {
                continue;
            }
            let dataset = match evidence.dataset(file) {
                Err(error) if error.kind() == ErrorKind::Unavailable => {
                    let cause = "its private values cannot be searched for: it is not retained";
                    unread.push((file.name.clone(), cause.into()));
                    continue;
                }
                dataset => dataset?,
            };
            let first = fields.len();
            fields.extend(
                private
                    .iter()
                    .map(|it| format!("`{it}` of `{}`", file.name)),
            );
            let mut present = vec![file.records == 0; private.len()];
            let mut add = |field: usize, value: &str| {
                // A script that trims a value leaks it all the same.
                let value = value.trim();
                if value.chars().nth(SHORTEST - 1).is_none() {
                    unsearched += u64::from(!value.is_empty());
                } else if values.insert(value.as_bytes()) {
                    origins.push((first + field) as u32);
                }
            };
            dataset.scan(private, |record| {
                for (field, present) in present.iter_mut().enumerate() {
                    *present |= record.value(field).is_some();
                    for value in record.elements(field) {
                        add(field, value);
                        visit_nested(value, &mut |text, what| {
                            if what == Nested::Value {
                                add(field, text);
                            }
                        });
                    }
                }
                Ok(())
            })?;
            // A misspelt field would otherwise protect nothing, in silence.
            for (field, _) in private.iter().zip(present).filter(|(_, present)| !present) {
                let cause = format!("`private` names `{field}`, for which no record has a value");
                unread.push((file.name.clone(), cause));
            }
        }
        Ok(Self {
            searcher: Searcher::new(values),
            origins,
            fields,
            unsearched,
            unread,
        })
    }

    /// How many values are too short to search for.
    pub fn unsearched(&self) -> u64 {
        self.unsearched
    }

    /// Searches a bundle for these values, and its metadata for digests of restricted files.
    pub fn search(&self, private: &Graph, bundle: &Bundle) -> Result<Vec<Finding>> {
        let mut findings = restricted::search(private, bundle)?;
        findings.extend(self.unread.iter().map(|(file, cause)| {
            let cure = "retain the file, and list under `private` only fields that it has";
            leak(cause.clone(), cure).in_file(file)
        }));
        if self.searcher.is_empty() {
            return Ok(findings);
        }
        let public = bundle.graph();
        let outputs = public.release.iter().flat_map(|release| &release.outputs);
        for file in outputs.filter_map(|&id| public.file(id)) {
            findings.extend(self.in_output(file, &cleared(private, file), bundle)?);
        }
        for file in public
            .excerpts()
            .iter()
            .filter_map(|excerpt| public.file(excerpt.file))
        {
            findings.extend(self.in_excerpt(file, bundle)?);
        }
        findings.extend(self.in_metadata(bundle)?);
        Ok(findings)
    }

    fn origin(&self, value: ValueId) -> Origin {
        self.origins[value] as Origin
    }

    fn what(&self, origin: Origin) -> String {
        format!("a value of the private field {}", self.fields[origin])
    }

    /// A name as a finding may show it.
    fn shown<'a>(&self, name: &'a str) -> &'a str {
        if self.searcher.finds_any(name) {
            "(a private value)"
        } else {
            name
        }
    }

    /// Searches a decoded value, and any JSON that it holds, whose escapes would hide a match.
    fn in_value(&self, text: &str, found: &mut impl FnMut(ValueId)) {
        self.searcher.search(text.as_bytes(), found);
        if text.contains('\\') {
            visit_nested(text, &mut |inner, _| self.in_value(inner, found));
        }
    }

    fn in_output(&self, file: &File, cleared: &[String], bundle: &Bundle) -> Result<Vec<Finding>> {
        let (in_fields, in_bytes) = rayon::join(
            || self.in_fields(file, cleared, bundle),
            || self.in_bytes(file, bundle),
        );
        let FieldHits { rows, values } = in_fields?;
        let name = self.shown(&file.name);
        let by_field = rows.into_iter().map(|((field, origin), rows)| {
            let cure = format!(
                "keep it out of the output; or, if it may be public, say why in an assertion and \
                 add `{{ file: {name}, field: {field}, assertion: NAME }}` to `cleared`"
            );
            let finding = leak(format!("`{field}` holds {}", self.what(origin)), cure);
            finding.in_file(name).with_rows(rows)
        });
        // A value that a field holds is in the bytes as well, and is reported or cleared there.
        let in_bytes = in_bytes?;
        let elsewhere = in_bytes
            .difference(&values)
            .map(|&value| self.origin(value));
        let elsewhere = BTreeSet::from_iter(elsewhere).into_iter().map(|origin| {
            let cause = format!(
                "its bytes hold {}, outside any one field",
                self.what(origin)
            );
            leak(cause, "keep it out of the output").in_file(name)
        });
        Ok(by_field.chain(elsewhere).collect())
    }

    fn in_fields(&self, file: &File, cleared: &[String], bundle: &Bundle) -> Result<FieldHits> {
        let mut hits = FieldHits::default();
        let is_pointer = |field: &&String| field.starts_with('/');
        let pointers: Vec<String> = cleared.iter().filter(is_pointer).cloned().collect();
        bundle.dataset(file)?.scan(&pointers, |record| {
            let mut found = Vec::new();
            record.each_value(|field, text| {
                let note = &mut |value| found.push((field.to_owned(), value));
                self.in_value(field, note);
                self.in_value(text, note);
            })?;
            hits.values.extend(found.iter().map(|&(_, value)| value));
            found.retain(|(field, _)| !cleared.contains(field));
            // A cleared pointer answers for as many occurrences as lie under it.
            for (index, pointer) in pointers.iter().enumerate() {
                let top = pointer.split('/').nth(1).unwrap_or_default();
                let top = top.replace("~1", "/").replace("~0", "~");
                for text in record.elements(index) {
                    self.searcher.search(text.as_bytes(), &mut |value| {
                        let position = found.iter().position(|it| (&it.0, it.1) == (&top, value));
                        position.map(|position| found.swap_remove(position));
                    });
                }
            }
            for (field, value) in found {
                let place = (self.shown(&field).to_owned(), self.origin(value));
                hits.rows.entry(place).or_default().insert(record.row());
            }
            Ok(())
        })?;
        Ok(hits)
    }

    fn in_bytes(&self, file: &File, bundle: &Bundle) -> Result<HashSet<ValueId>> {
        let mut values = HashSet::new();
        for part in &file.parts {
            let path = data_path(part);
            let bytes = bundle.part(&path)?;
            let shown = self.shown(&path);
            let reader = decompressed(&bytes, shown)?;
            self.searcher
                .search_stream(reader, &mut |value| _ = values.insert(value))
                .cannot("search", shown)?;
        }
        Ok(values)
    }

    fn in_excerpt(&self, file: &File, bundle: &Bundle) -> Result<Vec<Finding>> {
        let hits = Mutex::new(BTreeMap::<Origin, RecordSet>::new());
        bundle.visit(file, |record: &Record| {
            let found = &mut |value| {
                let mut hits = hits.lock().expect("no holder of the lock panics");
                hits.entry(self.origin(value))
                    .or_default()
                    .insert(record.row);
            };
            record.key.iter().for_each(|key| self.in_value(key, found));
            if let Some(content) = &record.content {
                self.searcher.search(&content.bytes, found);
                for (field, text) in &content.fields {
                    self.in_value(field, found);
                    self.in_value(text.as_deref().unwrap_or_default(), found);
                }
            }
            Ok(())
        })?;
        let finding = |(origin, rows)| {
            let cause = format!("the bundle's evidence would show {}", self.what(origin));
            let cure = "make this file's source `evidence: restricted`, or `referenced` if its \
                        key holds no private value";
            leak(cause, cure)
                .in_file(self.shown(&file.name))
                .with_rows(rows)
        };
        let hits = hits.into_inner().expect("no holder of the lock panics");
        Ok(hits.into_iter().map(finding).collect())
    }

    fn in_metadata(&self, bundle: &Bundle) -> Result<Vec<Finding>> {
        let mut places = BTreeSet::new();
        metadata::visit(bundle, &mut |place, text| {
            let found = &mut |value| {
                let place = place.describe(|name| self.searcher.finds_any(name));
                places.insert((place, self.origin(value)));
            };
            // Any six digits turn up in some digest or id, by chance.
            if is_digest_or_id(text) {
                self.searcher.exactly(text.as_bytes()).map(found);
            } else if !place.is_fixed() {
                self.in_value(text, found);
            }
        })?;
        let mut wording = HashSet::new();
        for words in rights::WORDING {
            self.in_value(words, &mut |value| _ = wording.insert(value));
        }
        if places.is_empty() {
            let credits = bundle.expanded(ATTRIBUTION)?;
            self.searcher.search(&credits, &mut |value| {
                if !wording.contains(&value) {
                    places.insert((format!("`{ATTRIBUTION}`"), self.origin(value)));
                }
            });
        }
        let finding = |(place, origin)| {
            let cause = format!("{place} holds {}", self.what(origin));
            leak(
                cause,
                "take it out of `menba.yaml`, or rename what bears it",
            )
        };
        Ok(places.into_iter().map(finding).collect())
    }
}

#[derive(Default)]
struct FieldHits {
    /// The records at fault, by the output's field and the private field.
    rows: BTreeMap<(String, Origin), RecordSet>,
    /// Every value found, in a cleared field too.
    values: HashSet<ValueId>,
}

fn cleared(private: &Graph, output: &File) -> Vec<String> {
    let all = private.release.iter().flat_map(|release| &release.cleared);
    let of_output = all.filter(|it| {
        private
            .file(it.file)
            .is_some_and(|it| it.name == output.name)
    });
    of_output.map(|cleared| cleared.field.clone()).collect()
}

fn is_digest_or_id(text: &str) -> bool {
    match text.len() {
        64 => text.parse::<Digest>().is_ok(),
        36 => text.parse::<Id>().is_ok(),
        _ => false,
    }
}

/// Goes by the first bytes and not by the profile, since an opaque file may be compressed too.
fn decompressed<'a>(bytes: &'a Bytes, path: &str) -> Result<Box<dyn Read + 'a>> {
    let mut reader = BufReader::new(bytes.reader()?);
    let start = reader.fill_buf().cannot("search", path)?;
    Ok(if start.starts_with(GZIP) {
        Box::new(flate2::bufread::MultiGzDecoder::new(reader))
    } else if start.starts_with(ZSTD) {
        Box::new(zstd::Decoder::with_buffer(reader).cannot("search", path)?)
    } else {
        Box::new(reader)
    })
}
