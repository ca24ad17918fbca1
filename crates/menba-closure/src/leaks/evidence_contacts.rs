//! The search of a bundle's evidence for e-mail addresses and phone numbers that nobody declared.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use menba_model::Result;
use menba_records::{Bytes, Format, Held, Record, RecordSet, visit_contents};
use serde_json::Value;

use super::contact::{Contact, each_contact, is_phone_field, may_hold_contact};
use super::finding::leak;
use super::secrets::PrivateValues;
use super::shipped::holds_files;
use super::spelling::unescaped;
use crate::graph::{EVERY_FIELD, File, Graph};
use crate::settled::Settled;
use crate::{Bundle, Finding};

/// Longer than any address.
const SPAN: usize = 512;

/// The records at fault, by field and kind. No field is the text outside them.
type Hits = BTreeMap<(Option<String>, Contact), RecordSet>;

pub(crate) fn search(
    private: &Graph,
    values: &PrivateValues,
    (bundle, settled): (&Bundle, &Settled),
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for excerpt in bundle.graph().excerpts() {
        let Some(file) = bundle.graph().file(excerpt.file) else {
            continue;
        };
        let public = private.public_fields(file);
        let reader = bundle.reader(file)?;
        let Some(reader) = reader.filter(|_| !public.iter().any(|it| it == EVERY_FIELD)) else {
            continue;
        };
        let mut named = excerpt.columns.iter().flatten().chain(&file.profile.key);
        let needs_all =
            holds_files(file) || named.any(|it| is_phone_field(it) && !public.contains(it));
        let is_wanted = |text: &str| needs_all || may_hold_contact(text);
        let mut hits = Hits::new();
        for folded in reader.fold_where(
            settled.lines_of(file),
            is_wanted,
            |hits: &mut Hits, line| in_record(file, public, reader.to_record(line)?, hits),
        )? {
            for (place, rows) in folded {
                *hits.entry(place).or_default() |= &rows;
            }
        }
        for ((field, contact), rows) in hits {
            let field = field.map(|field| match may_hold_contact(&field) {
                true => "(a private value)".to_owned(),
                false => values.shown(&field).to_owned(),
            });
            let finding = finding(field.as_deref(), contact);
            findings.push(finding.in_file(values.shown(&file.name)).with_rows(rows));
        }
    }
    Ok(findings)
}

fn finding(field: Option<&str>, contact: Contact) -> Finding {
    let what = contact.as_str();
    match field {
        Some(field) => leak(
            format!(
                "the bundle's evidence would show `{field}`, which holds what looks like {what}"
            ),
            format!(
                "give this file `private: [{field}]`, which keeps its records out of the bundle; \
                 or `public: [{field}]`, if anyone may read that field"
            ),
        ),
        None => leak(
            format!("the bundle's evidence would show what looks like {what}, outside any field"),
            "make this file's source `evidence: restricted`; or give the file `public: '*'`, if \
             anyone may read all of it",
        ),
    }
}

fn in_text(text: &str, in_phone_field: bool, visit: &mut dyn FnMut(Contact, &str)) {
    each_contact(text, in_phone_field, visit);
    if let Some(plain) = unescaped(text.as_bytes()) {
        each_contact(&String::from_utf8_lossy(&plain), in_phone_field, visit);
    }
}

/// `pointer` leads to `value`, and `name` is its last member's.
fn in_json(
    value: &Value,
    (name, pointer): (&str, &str),
    public: &[String],
    visit: &mut dyn FnMut(Contact, &str),
) {
    if public.iter().any(|it| it == pointer) {
        return;
    }
    match value {
        Value::String(text) => in_text(text, is_phone_field(name), visit),
        Value::Number(number) => each_contact(&number.to_string(), is_phone_field(name), visit),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                in_json(item, (name, &format!("{pointer}/{index}")), public, visit);
            }
        }
        Value::Object(members) => {
            for (name, member) in members {
                each_contact(name, false, visit);
                in_json(member, (name, &child(pointer, name)), public, visit);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

fn child(pointer: &str, name: &str) -> String {
    format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"))
}

fn in_field(name: &str, text: &str, public: &[String], visit: &mut dyn FnMut(Contact, &str)) {
    let nested = text.starts_with(['[', '{']);
    match nested.then(|| serde_json::from_str(text)) {
        Some(Ok(value)) => in_json(&value, (name, &child("", name)), public, visit),
        _ => in_text(text, is_phone_field(name), visit),
    }
}

fn in_record(file: &File, public: &[String], record: Record, hits: &mut Hits) -> Result<()> {
    let mut add = |field: Option<&str>, contact| {
        let place = (field.map(str::to_owned), contact);
        hits.entry(place).or_default().insert(record.row);
    };
    let key_names = file.profile.key.iter().map(String::as_str).chain(["path"]);
    let key = key_names.zip(record.key.iter().map(String::as_str));
    let fields = record.content.iter().flat_map(|content| &content.fields);
    let fields = fields.filter_map(|(name, text)| Some((name.as_str(), text.as_deref()?)));
    let fields: Vec<_> = fields.collect();
    for (name, text) in key.chain(fields.iter().copied()) {
        if !public.iter().any(|it| it == name) {
            in_field(name, text, public, &mut |contact, _| {
                add(Some(name), contact)
            });
        }
        if name.contains('@') {
            each_contact(name, false, &mut |contact, _| add(None, contact));
        }
    }
    // Comments, an element's text and a whole file lie in no field.
    let has_more = matches!(
        file.profile.format,
        Format::Xml | Format::Yaml | Format::Conllu
    );
    let Some(content) = record
        .content
        .as_ref()
        .filter(|_| has_more || holds_files(file))
    else {
        return Ok(());
    };
    let mut in_fields = HashSet::new();
    for (name, text) in fields {
        in_field(name, text, &[], &mut |_, text| {
            _ = in_fields.insert(text.to_owned())
        });
    }
    let bytes: Bytes = Arc::new(content.bytes.clone());
    let profile = menba_records::Profile::new(Format::Opaque);
    visit_contents(&bytes, &profile, SPAN, &mut |_, held| {
        // Binary data holds such patterns by chance.
        if let Held::Text(text) = held
            && let Ok(text) = str::from_utf8(text)
            && may_hold_contact(text)
        {
            in_text(text, false, &mut |contact, text| {
                if !in_fields.contains(text) {
                    add(None, contact);
                }
            });
        }
    })
}
