//! A draft from a folder's data files.

use std::path::Path;
use std::sync::LazyLock;

use indexmap::IndexMap;
use menba_records::{Format, Profile};
use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use crate::init::draft::Draft;
use crate::naming::without_digits;

const DEPTH: usize = 6;
const MOST_SOURCES: usize = 100;
/// Fewer numbered siblings than this are more likely editions than shards.
const FEWEST_SHARDS: usize = 3;
const TOOL_FOLDERS: &[&str] = &["node_modules", "target", "__pycache__", "tests", "docs"];
/// Entries that mark a folder as an environment or a published bundle.
const FOLDER_MARKS: &[&str] = &["pyvenv.cfg", "conda-meta", "manifest.json.sig"];
const OUTPUT_FOLDERS: &[&str] = &[
    "out",
    "output",
    "outputs",
    "build",
    "results",
    "processed",
    "interim",
    "work",
];

static NOT_DATA: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)(^|/)((readme|licen[cs]e|notice|changelog|requirements|constraints|cmakelists)[^/]*\.txt|(package|package-lock|tsconfig|composer)\.json|[^/]*\.schema\.json|pom\.xml)$",
    )
    .expect("the pattern is fixed and valid")
});

fn is_data(path: &str) -> bool {
    !matches!(
        Profile::for_name(&format!("{}#", path.replace('#', "_"))).format,
        Format::Opaque | Format::Yaml
    ) && !NOT_DATA.is_match(path)
}

fn is_in_output_folder(path: &str) -> bool {
    path.split('/')
        .any(|folder| OUTPUT_FOLDERS.contains(&folder))
}

fn is_worth_a_look(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_tools = || {
        TOOL_FOLDERS.contains(&&*name)
            || FOLDER_MARKS
                .iter()
                .any(|mark| entry.path().join(mark).exists())
    };
    entry.depth() == 0 || !(name.starts_with('.') || (entry.file_type().is_dir() && is_tools()))
}

pub(super) fn draft(root: &Path) -> Draft {
    let mut draft = Draft::default();
    let mut data = Vec::new();
    let entries = WalkDir::new(root)
        .max_depth(DEPTH)
        .sort_by_file_name()
        .into_iter();
    for entry in entries
        .filter_entry(is_worth_a_look)
        .flatten()
        .filter(|entry| entry.path().is_file())
    {
        let path = entry
            .path()
            .strip_prefix(root)
            .unwrap_or(entry.path())
            .to_string_lossy();
        if is_data(&path) && path.contains(['#', '*', '?', '[', char::REPLACEMENT_CHARACTER]) {
            draft.notes.push(format!(
                "`{path}` is left out: rename it, or name it with a glob"
            ));
        } else if is_data(&path) {
            data.push(path.into_owned());
        }
    }
    data.retain(|path| !is_in_output_folder(path));
    let others = with_shards_joined(data);
    if others.len() > MOST_SOURCES {
        let more = others.len() - MOST_SOURCES;
        draft.notes.push(format!("{more} more data files are left out: name them with a glob, or their folder with `format: files`"));
    }
    draft.sources.extend(others.into_iter().take(MOST_SOURCES));
    draft
}

/// Turns siblings whose names differ only in their digits into one glob.
fn with_shards_joined(paths: Vec<String>) -> Vec<String> {
    let mut families: IndexMap<String, Vec<String>> = IndexMap::new();
    for path in paths {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let (stem, extensions) = name.split_at(name.find('.').unwrap_or(name.len()));
        let glob = format!("{folder}{}{extensions}", without_digits(stem));
        families.entry(glob).or_default().push(path);
    }
    let joined = |(glob, shards): (String, Vec<String>)| {
        if shards.len() >= FEWEST_SHARDS {
            vec![glob]
        } else {
            shards
        }
    };
    families.into_iter().flat_map(joined).collect()
}
