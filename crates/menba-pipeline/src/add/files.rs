//! Names the files that a command read or wrote: alone, by their tables, as shards or as a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use menba_model::{Code, Error, Result};
use menba_records::{Dataset, FileBytes, Format, Profile, Shard};

use super::code::is_code_name;
use super::observed::Observed;
use crate::edit::Value;
use crate::naming::without_digits;

/// An archive with more members than this is one record.
const MOST_TABLES: usize = 50;
/// Fewer siblings that were each named by the command are more likely editions than shards.
const FEWEST_SHARDS: usize = 3;

/// A source file or an output, as `menba.yaml` has it.
pub(super) struct Entry {
    pub name: String,
    pub options: Value,
}

impl Entry {
    fn plain(name: String) -> Self {
        let options = Value::Map(Vec::new());
        Self { name, options }
    }

    fn with_format(name: String, format: Format) -> Self {
        let options = Value::map([("format", Value::text(format))]);
        Self { name, options }
    }
}

/// Of all that it wrote, what is not a log, a cache or a copy of code.
pub(super) fn outputs(seen: &Observed<'_>, notes: &mut Vec<String>) -> Result<BTreeSet<String>> {
    let is_dbt = seen.read.contains("dbt_project.yml");
    let is_by_product = |path: &&String| {
        let is_cache = |name: &str| name.starts_with('.') || name == "logs";
        path.split('/').any(is_cache)
            || [".log", ".tmp", ".ipynb"]
                .iter()
                .any(|it| path.ends_with(it))
            || (is_dbt && (path.starts_with("target/") || is_code_name(path)))
    };
    let (others, outputs): (Vec<_>, Vec<_>) = seen.written.iter().partition(is_by_product);
    match others.as_slice() {
        [] => {}
        [path] => notes.push(format!(
            "`{path}` is no output: it looks like a log or a cache"
        )),
        [path, more @ ..] => notes.push(format!(
            "`{path}` and {} more are no outputs: they look like logs or caches",
            more.len()
        )),
    }
    if outputs.is_empty() {
        let error = Error::input(Code::MissingOutput, "the command wrote no data file");
        return Err(error.with_hint(
            "if it skips what is there already, remove its outputs first; \
             if it prints its result, put the whole command in quotes, with `> FILE`",
        ));
    }
    Ok(outputs.into_iter().cloned().collect())
}

pub(super) fn entries(
    seen: &Observed<'_>,
    paths: BTreeSet<String>,
    notes: &mut Vec<String>,
) -> Vec<Entry> {
    let mut families: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for path in paths {
        families
            .entry(family_of(seen, &path))
            .or_default()
            .push(path);
    }
    let mut entries = Vec::new();
    for (glob, paths) in families {
        match together(seen, &glob, &paths) {
            Some(entry) => entries.push(entry),
            None => entries.extend(paths.iter().flat_map(|path| alone(seen.copy, path, notes))),
        }
    }
    entries
}

/// The glob that would name a file with its siblings.
fn family_of(seen: &Observed<'_>, path: &str) -> String {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let (stem, extensions) = name.split_at(name.find('.').unwrap_or(name.len()));
    let part = |name: &str| match name.split_once('=') {
        Some((field, _)) => format!("{}=*/", glob::Pattern::escape(field)),
        None => format!("{}/", glob::Pattern::escape(name)),
    };
    let folders: String = folder.split_terminator('/').map(part).collect();
    let is_any = folders.contains("=*") || (!folder.is_empty() && seen.listed.contains(folder));
    let is_document = is_document(path) && !folder.is_empty();
    let stem = match is_any || (is_document && seen.written.contains(path)) {
        true => "*".into(),
        false => without_digits(&glob::Pattern::escape(stem)),
    };
    format!("{folders}{stem}{}", glob::Pattern::escape(extensions))
}

fn is_document(path: &str) -> bool {
    matches!(
        Profile::for_path(path).format,
        Format::Opaque | Format::Lines
    ) && Profile::for_name(&format!("{path}#")).format != Format::Workbook
}

fn shard(root: &Path, path: &str) -> Result<Shard> {
    Ok(Shard {
        path: path.into(),
        bytes: FileBytes::open(root.join(path))?,
        index: None,
    })
}

/// One entry for all that the glob matches, if those are just these files and they are of a kind.
fn together(seen: &Observed<'_>, glob: &str, paths: &[String]) -> Option<Entry> {
    let folder = Path::new(&paths[0]).parent()?.to_str()?;
    let is_found = seen.listed.contains(folder) || glob.contains("=*");
    let root = glob::Pattern::escape(&seen.copy.to_string_lossy());
    let count = |glob: &str| Some(glob::glob(&format!("{root}/{glob}")).ok()?.count());
    if paths.len() < if is_found { 2 } else { FEWEST_SHARDS } || count(glob)? != paths.len() {
        return None;
    }
    if is_document(&paths[0]) {
        let is_all = !folder.is_empty() && count(&format!("{folder}/*"))? == paths.len();
        return Some(match is_all && !folder.contains('=') {
            true => Entry::plain(format!("{folder}/")),
            false => Entry::with_format(glob.into(), Format::Files),
        });
    }
    let shards = paths.iter().map(|path| shard(seen.copy, path).ok());
    let shards: Vec<Shard> = shards.collect::<Option<_>>()?;
    let profile = Profile::for_path(glob).settled(shards[0].clone()).ok()?;
    let is_table = !matches!(profile.format, Format::Sqlite | Format::Opaque);
    let is_one = is_table && Dataset::new(glob, profile, shards).check_headers().is_ok();
    is_one.then(|| Entry::plain(glob.into()))
}

/// A file that cannot be read as records is one record.
fn alone(root: &Path, path: &str, notes: &mut Vec<String>) -> Vec<Entry> {
    let name = glob::Pattern::escape(path).replace('#', "?");
    tables(root, path, &name).unwrap_or_else(|error| {
        let cure = error.hint().map(|hint| format!(" ({hint})"));
        notes.push(format!(
            "`{path}` is taken as one record: {error}{}",
            cure.unwrap_or_default()
        ));
        vec![Entry::with_format(name, Format::Opaque)]
    })
}

fn tables(root: &Path, path: &str, name: &str) -> Result<Vec<Entry>> {
    let shard = shard(root, path)?;
    let mut tables = Profile::tables_in(path, &shard.bytes)?;
    tables.retain(|member| !member.starts_with("__MACOSX/"));
    let mut names = Vec::from_iter(tables.iter().map(|table| format!("{name}#{table}")));
    if !(1..=MOST_TABLES).contains(&names.len()) {
        names = vec![name.to_owned()];
    }
    let entry = |name: String| {
        let declared = Profile::for_name(&name);
        let drafted = declared.drafted(shard.clone())?;
        Dataset::new(&name, drafted.clone(), vec![shard.clone()]).index_shard(0)?;
        if drafted == declared.settled(shard.clone())? {
            return Ok(Entry::plain(name));
        }
        let delimiter = drafted.delimiter.map(|it| ("delimiter", Value::text(it)));
        let skip = drafted.skip.map(|it| ("skip", Value::text(it)));
        let options = Value::map(delimiter.into_iter().chain(skip));
        Ok(Entry { name, options })
    };
    names.into_iter().map(entry).collect()
}
