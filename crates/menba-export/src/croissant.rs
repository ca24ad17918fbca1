//! Croissant 1.0: the outputs as a dataset that machine-learning tools can load.

use std::path::Path;

use jiff::Timestamp;
use menba_closure::graph::{File, Part, Source};
use menba_model::Result;
use menba_records::{Compression, Format, path_to_text};
use serde_json::{Value, json};

use crate::Export;
use crate::croissant_fields::Fields;
use crate::files::{is_single, license_url, path_iri, path_of, plain_media_type, segment};
use crate::json::write_document;
use crate::target::Target;

/// The terms that Croissant's standard context maps to its own namespace, each under its own name.
const TERMS: &str = "citeAs column equivalentProperty extract field fileObject fileProperty \
    fileSet format includes isLiveDataset jsonPath key md5 parentField path recordSet references \
    regex repeated replace samplingRate separator source subField transform";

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
        self.croissant_at(None, out)
    }

    /// The same, for a dataset that is published at `url`. With none, a URN names it.
    pub fn croissant_at(&self, url: Option<&str>, out: &Path) -> Result<()> {
        let target = Target::claim(out, self.readers())?;
        let bundle = self.bundle_folder().and_then(|it| it.canonicalize().ok());
        let below = bundle
            .as_ref()
            .and_then(|it| it.strip_prefix(target.folder()).ok());
        let data = path_to_text(&below.unwrap_or(Path::new("")).join("data"));
        target.write_file(|out| write_document(out, self.croissant_metadata(url, &data)?))
    }

    fn croissant_metadata(&self, url: Option<&str>, data: &str) -> Result<Value> {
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
            record_sets.extend(
                self.fields_of(file)?
                    .map(|it| record_set(file, it, kind, &id)),
            );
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
        let project = &self.graph().project;
        let urn = [project, self.name()].map(segment).join(":");
        let version = self
            .version()
            .map_or(String::new(), |it| format!("@{}", segment(&it)));
        Ok(json!({
            "url": url.map_or(format!("urn:menba:release:{urn}{version}"), String::from),
            "creator": { "@type": "sc:Organization", "name": project },
            "datePublished": Timestamp::now().strftime("%F").to_string(),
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

fn record_set(file: &File, fields: Fields, kind: &str, source: &str) -> Value {
    let id = path_iri(&file.name);
    let field_id =
        |path: &[String]| (path.iter()).fold(id.clone(), |id, it| format!("{id}/{}", segment(it)));
    let (paths, data) = match fields {
        Fields::InFile(paths) => (paths, None),
        Fields::Inline(columns, rows) => {
            let paths = Vec::from_iter(columns.into_iter().map(|column| vec![column]));
            let ids = Vec::from_iter(paths.iter().map(|path| field_id(path)));
            let record = |row| Value::from_iter(ids.iter().cloned().zip::<Vec<_>>(row));
            (paths, Some(Value::from_iter(rows.into_iter().map(record))))
        }
    };
    let field = |path: &Vec<String>| {
        let members = Vec::from_iter(path[1..].iter().map(|name| format!("['{name}']")));
        let within =
            (!members.is_empty()).then(|| json!({ "jsonPath": format!("${}", members.concat()) }));
        let source = json!({ kind: { "@id": source }, "extract": { "column": path[0] }, "transform": within });
        json!({
            "@type": "cr:Field",
            "@id": field_id(path),
            "name": path.join("/"),
            "dataType": "sc:Text",
            "source": data.is_none().then_some(source),
        })
    };
    let key = Vec::from_iter(file.profile.key.iter().map(|field| vec![field.clone()]));
    let key = key.iter().all(|path| paths.contains(path)).then(|| {
        let references = key.iter().map(|path| json!({ "@id": field_id(path) }));
        references.collect::<Value>()
    });
    json!({
        "@type": "cr:RecordSet",
        "@id": id,
        "name": file.name,
        "key": key,
        "field": paths.iter().map(field).collect::<Value>(),
        "data": data,
    })
}
