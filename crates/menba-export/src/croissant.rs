//! Croissant 1.0: the outputs as a dataset that machine-learning tools can load.

use std::collections::HashMap;
use std::path::Path;

use menba_closure::graph::{File, Part, Source};
use menba_model::Result;
use menba_records::{Compression, Format, Profile, path_to_text};
use serde_json::{Value, json};

use crate::Export;
use crate::files::{is_single, license_url, path_iri, path_of, plain_media_type, segment};
use crate::json::write_document;
use crate::target::Target;

/// The terms that Croissant's standard context maps to its own namespace, each under its own name.
const TERMS: &str = "citeAs column equivalentProperty extract field fileObject fileProperty \
    fileSet format includes isLiveDataset jsonPath key md5 parentField path recordSet references \
    regex repeated replace samplingRate separator source subField transform";

/// More than this many member names are data, not the columns of a table.
const FIELD_LIMIT: usize = 1000;

fn context() -> Value {
    let mut context = json!({
        "@language": "en",
        "@vocab": "https://schema.org/",
        "sc": "https://schema.org/",
        "cr": "http://mlcommons.org/croissant/",
        "rai": "http://mlcommons.org/croissant/RAI/",
        "dct": "http://purl.org/dc/terms/",
        "conformsTo": "dct:conformsTo",
        "data": { "@id": "cr:data", "@type": "@json" },
        "examples": { "@id": "cr:examples", "@type": "@json" },
        "dataType": { "@id": "cr:dataType", "@type": "@vocab" },
    });
    for term in TERMS.split_whitespace() {
        context[term] = format!("cr:{term}").into();
    }
    context
}

impl Export {
    /// Writes the metadata alone. It names each output from the folder of `out`: by way of the
    /// bundle's folder if that lies there or below, else as `data/PATH`.
    pub fn croissant(&self, out: &Path) -> Result<()> {
        let target = Target::claim(out, self.readers())?;
        let bundle = self.bundle_folder().and_then(|it| it.canonicalize().ok());
        let below = bundle
            .as_ref()
            .and_then(|it| it.strip_prefix(target.folder()).ok());
        let data = path_to_text(&below.unwrap_or(Path::new("")).join("data"));
        target.write_file(|out| write_document(out, self.croissant_metadata(&data)?))
    }

    fn croissant_metadata(&self, data: &str) -> Result<Value> {
        let parts = self.output_parts()?.into_iter();
        let mut distribution: Vec<Value> = parts
            .map(|(file, _, part)| file_object(file, part, data))
            .collect();
        let mut record_sets = Vec::new();
        for file in self.outputs()? {
            let (kind, id) = match file.parts.as_slice() {
                [part] if is_single(file) => ("fileObject", file_object_id(part)),
                _ => {
                    distribution.push(file_set(file, data));
                    ("fileSet", file_set_id(file))
                }
            };
            let fields = self.fields_of(file)?;
            if !fields.is_empty() {
                record_sets.push(record_set(file, &fields, kind, &id));
            }
        }
        let license = |it: &str| license_url(it).unwrap_or_else(|| it.into());
        let source = |source: &Source| {
            json!({
                "@type": "sc:CreativeWork",
                "identifier": source.id,
                "name": source.name,
                "url": source.url,
                "version": source.version,
                "license": source.license.as_deref().map(license),
                "creditText": source.attribution,
                "conditionsOfAccess": source.class,
            })
        };
        Ok(json!({
            "@context": context(),
            "@type": "sc:Dataset",
            "conformsTo": "http://mlcommons.org/croissant/1.0",
            "name": self.name(),
            "description": self.description(),
            "version": self.version(),
            "license": self.license().map(license),
            "isBasedOn": self.graph().sources.iter().map(source).collect::<Value>(),
            "distribution": distribution,
            "recordSet": record_sets,
        }))
    }

    /// None unless Croissant can say how to read the file: it has no word for a delimiter, a title
    /// line or zstd.
    fn fields_of(&self, file: &File) -> Result<Vec<String>> {
        let Profile { format, .. } = file.profile;
        let usual = Profile {
            key: file.profile.key.clone(),
            compression: (file.profile.compression).filter(|it| *it == Compression::Gzip),
            ..Profile::new(format)
        };
        match format {
            _ if file.profile != usual => Ok(Vec::new()),
            Format::Csv | Format::Tsv | Format::Parquet => {
                Ok(self.columns(file)?.unwrap_or_default())
            }
            Format::Jsonl => self.member_names(file),
            _ => Ok(Vec::new()),
        }
    }

    /// In order of first appearance.
    fn member_names(&self, file: &File) -> Result<Vec<String>> {
        let mut places = HashMap::new();
        self.evidence().dataset(file)?.scan(&[], |record| {
            if places.len() <= FIELD_LIMIT {
                for (name, _) in record.fields()? {
                    let place = places.len();
                    places.entry(name).or_insert(place);
                }
            }
            Ok(())
        })?;
        if places.len() > FIELD_LIMIT {
            places.clear();
        }
        let mut names: Vec<_> = places.into_iter().collect();
        names.sort_unstable_by_key(|(_, place)| *place);
        Ok(names.into_iter().map(|(name, _)| name).collect())
    }
}

/// Croissant's readers know Parquet by its older media type, and find gzip by themselves.
fn encoding_format(file: &File) -> &'static str {
    match file.profile.format {
        _ if file.profile.compression == Some(Compression::Zstd) => "application/zstd",
        Format::Parquet => "application/x-parquet",
        _ => plain_media_type(file),
    }
}

fn file_object_id(part: &Part) -> String {
    format!("file/{}", path_iri(&part.path))
}

fn file_set_id(file: &File) -> String {
    format!("files/{}", path_iri(&file.name))
}

fn file_object(file: &File, part: &Part, data: &str) -> Value {
    json!({
        "@type": "cr:FileObject",
        "@id": file_object_id(part),
        "name": part.path,
        "contentUrl": format!("{data}/{}", part.path),
        "contentSize": format!("{} B", part.size),
        "encodingFormat": encoding_format(file),
        "sha256": part.sha256,
    })
}

fn file_set(file: &File, data: &str) -> Value {
    let within = if file.profile.format == Format::Files {
        "/**"
    } else {
        ""
    };
    json!({
        "@type": "cr:FileSet",
        "@id": file_set_id(file),
        "name": file.name,
        "includes": format!("{data}/{}{within}", path_of(file)),
        "encodingFormat": encoding_format(file),
    })
}

fn record_set(file: &File, columns: &[String], kind: &str, source: &str) -> Value {
    let id = path_iri(&file.name);
    let field_id = |column: &str| format!("{id}/{}", segment(column));
    let field = |column: &String| {
        json!({
            "@type": "cr:Field",
            "@id": field_id(column),
            "name": column,
            "dataType": "sc:Text",
            "source": { kind: { "@id": source }, "extract": { "column": column } },
        })
    };
    let key = &file.profile.key;
    let key = key.iter().all(|field| columns.contains(field)).then(|| {
        let references = key.iter().map(|field| json!({ "@id": field_id(field) }));
        references.collect::<Value>()
    });
    json!({
        "@type": "cr:RecordSet",
        "@id": id,
        "name": file.name,
        "key": key,
        "field": columns.iter().map(field).collect::<Value>(),
    })
}
