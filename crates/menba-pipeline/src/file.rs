//! What sources and outputs have in common: a path and a profile.

use menba_model::Result;
use menba_records::{Compression, Format, Profile, Unit};
use serde_json::json;

use crate::keys::keys;
use crate::paths;
use crate::shapes::{list_of, text, words};
use crate::yaml::{Fields, Node};

keys! {
    PROFILE of "a file";
    "format": words(Format::ALL),
        "How the file is cut into records. By default, by its extension.";
    "key": list_of(text()),
        "The field or fields that name a record.";
    "columns": list_of(text()),
        "Field names for a CSV or TSV file, or a sheet, that has no header.";
    "delimiter": json!({ "type": "string", "minLength": 1, "maxLength": 1 }),
        "The ASCII character between fields. By default, the one that fits.";
    "encoding": text(),
        "A WHATWG encoding label. By default, UTF-8.";
    "skip": json!({ "type": "integer", "minimum": 0 }),
        "The number of title lines above the header. By default, those that look like it.";
    "records": words(Unit::ALL),
        "What a record of a CoNLL-U file is.";
}

#[derive(Debug, Clone)]
pub struct FileSpec {
    /// The path, perhaps with `#table`. `./` and a trailing `/` are gone.
    pub name: String,
    /// A file, a folder (the format is `files`) or a glob, from the project's root.
    pub path: String,
    pub is_glob: bool,
    pub profile: Profile,
    pub line: usize,
}

impl FileSpec {
    /// The file as its name alone describes it.
    pub(crate) fn named(name: &str, key: &Node) -> Self {
        let (path, _) = paths::split_name(name);
        Self {
            name: name.to_owned(),
            path: path.to_owned(),
            is_glob: paths::is_glob(path),
            profile: Profile::for_name(name),
            line: key.line(),
        }
    }

    pub(crate) fn read(name: &str, key: &Node, fields: &Fields<'_>) -> Result<Self> {
        let mut file = Self::named(name, key);
        let profile = &mut file.profile;
        if let Some(format) = fields.read("format", |node| node.word(Format::ALL))? {
            profile.format = format;
            profile.compression = compression(profile.member().unwrap_or(&file.path), format);
        } else if key.text()?.ends_with('/') {
            profile.format = Format::Files;
            profile.compression = None;
        } else if profile.format == Format::Opaque && fields.get("key").is_some() {
            // A key asks for rows, and so stands for the `#` of a file with one sheet or table.
            let tabled = Profile::for_name(&format!("{name}#"));
            profile.format = tabled.archive.map_or(tabled.format, |_| Format::Opaque);
        }
        let format = profile.format;
        let has_tables = matches!(
            format,
            Format::Sqlite | Format::Json | Format::Workbook | Format::Duckdb
        );
        if (profile.table().is_some() && !has_tables)
            || (profile.archive.is_some() && format == Format::Files)
        {
            return Err(key.error(
                format!(
                    "`#` names a table, a sheet, a member or an array, and `{}` is read as {format}",
                    file.path
                ),
                "give it `format: sqlite`, `workbook`, `duckdb` or `json`, or remove the part from `#` on",
            ));
        }
        if format == Format::Json
            && profile
                .table()
                .is_some_and(|within| !within.starts_with('/'))
        {
            return Err(key.error(
                "in JSON, `#` is followed by a JSON pointer",
                "write it like `data.json#/items`",
            ));
        }
        refuse_options_of_other_formats(format, fields)?;
        profile.key = fields.read("key", Node::field_names)?.unwrap_or_default();
        profile.columns = fields.read("columns", Node::field_names)?;
        profile.delimiter = fields.read("delimiter", read_delimiter)?;
        profile.encoding = fields.read("encoding", read_encoding)?;
        profile.records = fields.read("records", |node| node.word(Unit::ALL))?;
        profile.skip = fields.read("skip", |node| {
            node.text()?.parse().map_err(|_| {
                node.error(
                    "`skip` is not a number of lines",
                    "write a whole number, such as `skip: 2`",
                )
            })
        })?;
        Ok(file)
    }

    /// The glob, if the path is one: `*`, `?` and `[…]` stay within a folder, and `**` spans folders.
    pub fn glob(&self) -> Option<glob::Pattern> {
        glob::Pattern::new(&self.path).ok().filter(|_| self.is_glob)
    }
}

/// A declared format is compressed by the same extensions as one that the name suggests.
fn compression(path: &str, format: Format) -> Option<Compression> {
    let (_, extension) = path.rsplit_once('.')?;
    let suggested = Profile::for_path(&format!("file.csv.{extension}")).compression;
    suggested.filter(|_| !matches!(format, Format::Opaque | Format::Files))
}

fn refuse_options_of_other_formats(format: Format, fields: &Fields<'_>) -> Result<()> {
    let tabular = matches!(format, Format::Csv | Format::Tsv);
    let binary = matches!(
        format,
        Format::Sqlite
            | Format::Parquet
            | Format::Workbook
            | Format::Duckdb
            | Format::Files
            | Format::Opaque
    );
    let options = [
        ("key", format != Format::Opaque),
        ("columns", tabular || format == Format::Workbook),
        ("delimiter", tabular),
        ("encoding", !binary),
        ("skip", !binary || format == Format::Workbook),
        ("records", format == Format::Conllu),
    ];
    for (key, applies) in options {
        if let Some(node) = fields.get(key).filter(|_| !applies) {
            return Err(node.error(
                format!("`{key}` does not apply to a file that is read as {format}"),
                format!("give the file the right `format`, or remove `{key}`"),
            ));
        }
    }
    Ok(())
}

fn read_delimiter(node: &Node) -> Result<char> {
    match node.text()?.parse::<char>() {
        Ok(delimiter) if delimiter.is_ascii() && !matches!(delimiter, '"' | '\n' | '\r') => {
            Ok(delimiter)
        }
        _ => Err(node.error(
            "`delimiter` is not one ASCII character that can part fields",
            r#"write it in double quotes, such as ";" or "\t""#,
        )),
    }
}

fn read_encoding(node: &Node) -> Result<String> {
    let label = node.string()?;
    match encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()) {
        Some(_) => Ok(label),
        None => Err(node.error(
            format!("`{label}` is not a known encoding"),
            "use a WHATWG label, such as `utf-8`, `utf-16le`, `latin1` or `windows-1254`",
        )),
    }
}
