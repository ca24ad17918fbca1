//! A source system and its files.

use indexmap::IndexMap;
use menba_model::Result;
use menba_model::vocabulary::EvidenceClass;
use menba_records::Format;
use serde_json::json;

use crate::file::PROFILE;
use crate::keys::keys;
use crate::shapes::{defined, either, flag, list_of, map_of, text, words};
use crate::yaml::Node;
use crate::{FetchUrl, FileSpec, locator, paths, terms};

keys! {
    SOURCE of "a source";
    "url": text(),
        "Where the source is found. Credentials are stripped.";
    "version": text(),
        "Upstream's immutable version.";
    "license": text(),
        "An SPDX expression. Absent is unknown.";
    "attribution": text(),
        "Whom to credit.";
    "evidence": words(EvidenceClass::ALL),
        "What a bundle shows of the source. By default, `restricted`.";
    "files": map_of(defined("source_file")),
        "Files, folders or globs, by path.";
    "bundle": text(),
        "The folder of another menba release.";
    "trust": text(),
        "The file with the public key of the bundle's signer.";
    "notices": text(),
        "The file of that signer's notices. The records that they name are withdrawn here too.";
}

keys! {
    SOURCE_FILE of "a source file", after PROFILE;
    "license_field": either(text(), json!({ "const": false })),
        "The field that holds each record's own licence, or `false` if no field does.";
    "private": list_of(text()),
        "Fields whose values may not become public.";
    "public": list_of(text()),
        "Fields that evidence may show, though they hold contacts. `*` is all of the file.";
    "fetch": text(),
        "An HTTP or HTTPS URL to download the file from.";
    "retain": flag(),
        "With `false`, the ledger keeps only the file's digest.";
}

pub(crate) const DEFAULT_EVIDENCE: EvidenceClass = EvidenceClass::Restricted;

#[derive(Debug, Clone)]
pub struct Source {
    pub name: String,
    /// With no credentials in it.
    pub url: Option<String>,
    pub version: Option<String>,
    /// A valid SPDX expression.
    pub license: Option<String>,
    pub attribution: Option<String>,
    pub evidence: EvidenceClass,
    pub bundle: Option<BundleSource>,
    /// For a bundle, also each of its files that a step reads.
    pub files: IndexMap<String, SourceFile>,
}

/// Another menba release, read as a source.
#[derive(Debug, Clone)]
pub struct BundleSource {
    /// From the project's root. Its files are under `DIR/data/`.
    pub dir: String,
    /// The signer's public key file: absolute, or from the project's root.
    pub trust: String,
    /// The file of the signer's notices: absolute, or from the project's root.
    pub notices: Option<String>,
    pub line: usize,
}

#[derive(Debug, Clone)]
pub struct SourceFile {
    pub file: FileSpec,
    /// The importer replaces `file.profile`, a guess from the extension, with the bundle's own.
    pub profile_from_bundle: bool,
    pub license_field: Option<String>,
    /// `license_field: false`: any SPDX ids in it are its subject, not its terms.
    pub has_no_license_field: bool,
    pub private: Vec<String>,
    pub public: Vec<String>,
    /// Never on a glob or a folder.
    pub fetch: Option<FetchUrl>,
    pub retain: bool,
}

impl Source {
    pub(crate) fn read(name: &str, node: &Node, warnings: &mut Vec<String>) -> Result<Self> {
        let fields = node.fields(&SOURCE)?;
        let bundle = fields.read("bundle", |dir| {
            Ok(BundleSource {
                dir: paths::project_path(dir)?,
                trust: fields.require("trust")?.string()?,
                notices: fields.read("notices", Node::string)?,
                line: dir.line(),
            })
        })?;
        if bundle.is_none() {
            fields.refuse(
                &["trust", "notices"],
                "belongs to a source that has `bundle`",
            )?;
        }
        let files = fields.by_file("files", paths::file_name, |name, key, node| {
            SourceFile::read(name, key, node, bundle.as_ref(), warnings)
        })?;
        if files.is_empty() && bundle.is_none() {
            return Err(node.error(
                format!("the source `{name}` has no files"),
                "list them under `files`, such as `raw/data.csv: { key: id }`",
            ));
        }
        Ok(Self {
            name: name.to_owned(),
            url: fields.read("url", |node| locator::read_locator(node, warnings))?,
            version: fields.read("version", Node::string)?,
            license: fields.read("license", terms::license)?,
            attribution: fields.read("attribution", Node::string)?,
            evidence: fields
                .read("evidence", |node| node.word(EvidenceClass::ALL))?
                .unwrap_or(DEFAULT_EVIDENCE),
            bundle,
            files,
        })
    }
}

impl BundleSource {
    /// The name that the bundle itself gives to one of this project's files.
    pub fn name_inside<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(&self.dir)?.strip_prefix("/data/")
    }
}

impl SourceFile {
    pub(crate) fn of_bundle(file: FileSpec) -> Self {
        Self {
            file,
            profile_from_bundle: true,
            license_field: None,
            has_no_license_field: false,
            private: Vec::new(),
            public: Vec::new(),
            fetch: None,
            retain: true,
        }
    }

    fn read(
        name: &str,
        key: &Node,
        node: &Node,
        bundle: Option<&BundleSource>,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let fields = node.fields(&SOURCE_FILE)?;
        if let Some(bundle) = bundle {
            if bundle.name_inside(name).is_none() {
                return Err(key.error(
                    format!("`{name}` is not in the source's bundle"),
                    format!("name a file under `{}/data/`", bundle.dir),
                ));
            }
            fields.refuse(&Vec::from_iter(PROFILE.names()), "is fixed by the bundle")?;
            fields.refuse(&["fetch"], "does not apply to a file of a bundle")?;
        }
        let file = FileSpec::read(name, key, &fields)?;
        if file.is_glob || file.profile.format == Format::Files {
            fields.refuse(&["fetch"], "acquires one file, not a glob or a folder")?;
        }
        if file.profile.format == Format::Opaque && bundle.is_none() {
            fields.refuse(
                &["private", "license_field"],
                "needs a `format` that has fields",
            )?;
        }
        let private = fields
            .read("private", Node::field_names)?
            .unwrap_or_default();
        let public = fields.read("public", |node| {
            let public = node.field_names()?;
            match public.iter().find(|field| private.contains(field)) {
                Some(field) => Err(node.error(
                    format!("`{field}` is both `private` and `public`"),
                    "take it out of one",
                )),
                None => Ok(public),
            }
        })?;
        let license_field = fields.read("license_field", Node::string)?;
        let has_no_license_field = license_field.as_deref() == Some("false");
        Ok(Self {
            file,
            profile_from_bundle: bundle.is_some(),
            license_field: license_field.filter(|_| !has_no_license_field),
            has_no_license_field,
            private,
            public: public.unwrap_or_default(),
            fetch: fields.read("fetch", |node| FetchUrl::read(node, warnings))?,
            retain: fields.read("retain", Node::flag)?.unwrap_or(true),
        })
    }
}
