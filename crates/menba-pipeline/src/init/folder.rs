//! A draft from a folder's data files, and from the paths that its scripts spell out.

use std::path::Path;
use std::sync::LazyLock;

use indexmap::{IndexMap, IndexSet};
use menba_records::{Format, Profile};
use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use crate::init::draft::{Draft, DraftStep};

const DEPTH: usize = 6;
const MOST_SOURCES: usize = 100;
const SCRIPT_BYTES: u64 = 1 << 20;
/// Fewer numbered siblings than this are more likely editions than shards.
const FEWEST_SHARDS: usize = 3;
const INTERPRETERS: &[(&str, &str)] = &[
    ("py", "python3"),
    ("sh", "sh"),
    ("r", "Rscript"),
    ("js", "node"),
    ("mjs", "node"),
    ("jl", "julia"),
    ("pl", "perl"),
    ("rb", "ruby"),
];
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

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is fixed and valid")
}

static NOT_DATA: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(^|/)((readme|licen[cs]e|notice|changelog|requirements|constraints|cmakelists)[^/]*\.txt|(package|package-lock|tsconfig|composer)\.json|[^/]*\.schema\.json|pom\.xml)$",
    )
});
static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w.$/{}*:-]+\.\w+"));
/// Text that, in front of a path or behind it, says that the script writes there.
static WRITES_NEXT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(>|-o|--out\w*|\bto\b|(\bto_\w+|write[\w.]*|save\w*|sink_\w+)\(([\w.]+,)?)[\s='"]*$"#,
    )
});
static WRITES_PREVIOUS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^['"](\s*,\s*(mode\s*=\s*)?['"][wax]|\)\.(write|open\(['"][wax]))"#)
});
static DIGITS: LazyLock<Regex> = LazyLock::new(|| pattern("[0-9]+"));

pub(super) fn interpreter(path: &str) -> Option<&'static str> {
    let (_, extension) = path.rsplit_once('.')?;
    INTERPRETERS
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(extension))
        .map(|(_, program)| *program)
}

fn is_data(path: &str) -> bool {
    !matches!(
        Profile::for_path(path).format,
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
    let (mut data, mut scripts) = (Vec::new(), Vec::new());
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
        } else if interpreter(&path).is_some()
            && entry
                .metadata()
                .is_ok_and(|file| file.len() <= SCRIPT_BYTES)
        {
            scripts.push(path.into_owned());
        }
    }
    add_steps(&mut draft, root, &scripts);

    let made: IndexSet<&String> = draft.steps.iter().flat_map(|step| &step.outputs).collect();
    let read = draft.steps.iter().flat_map(|step| &step.inputs);
    draft.sources = read
        .filter(|input| !made.contains(input))
        .cloned()
        .collect();
    let named: Vec<_> = made
        .into_iter()
        .chain(&draft.sources)
        .filter_map(|name| glob::Pattern::new(name).ok())
        .collect();
    data.retain(|path| !is_in_output_folder(path) && !named.iter().any(|name| name.matches(path)));
    let others = with_shards_joined(data);
    if others.len() > MOST_SOURCES {
        let more = others.len() - MOST_SOURCES;
        draft.notes.push(format!("{more} more data files are left out: name them with a glob, or their folder with `format: files`"));
    }
    draft.sources.extend(others.into_iter().take(MOST_SOURCES));
    draft
}

/// The data files that a script names, each with whether it is seen to write it.
fn mentions(script: &str) -> IndexMap<String, bool> {
    let mut paths = IndexMap::new();
    for line in script
        .lines()
        .filter(|line| !line.trim_start().starts_with('#') && line.len() < 1000)
    {
        for found in PATH.find_iter(line) {
            let (before, after) = (&line[..found.start()], &line[found.end()..]);
            let path = found.as_str().trim_start_matches("./");
            // `response.json()` is a call and `self.db` a field; neither is quoted or has a folder.
            let is_literal =
                before.ends_with(['"', '\'']) || path.contains('/') || !line.contains(['(', '=']);
            let is_in_project =
                !path.starts_with(['/', '.']) && !path.contains(['$', '{', '}', ':']);
            if is_literal && is_in_project && is_data(path) {
                *paths.entry(path.to_owned()).or_default() |=
                    WRITES_NEXT.is_match(before) || WRITES_PREVIOUS.is_match(after);
            }
        }
    }
    paths
}

fn add_steps(draft: &mut Draft, root: &Path, scripts: &[String]) {
    let read = |script: &String| {
        mentions(&String::from_utf8_lossy(
            &std::fs::read(root.join(script)).unwrap_or_default(),
        ))
    };
    let mentioned: Vec<_> = scripts.iter().map(read).collect();
    let mut makers: IndexMap<&str, usize> = IndexMap::new();
    for is_evident in [true, false] {
        for (script, paths) in mentioned.iter().enumerate() {
            for (path, &writes) in paths {
                if writes || (!is_evident && is_in_output_folder(path)) {
                    makers.entry(path).or_insert(script);
                }
            }
        }
    }
    for (number, (script, paths)) in scripts.iter().zip(&mentioned).enumerate() {
        let (outputs, mut inputs): (IndexSet<_>, IndexSet<_>) = paths
            .keys()
            .cloned()
            .partition(|path| makers.get(path.as_str()) == Some(&number));
        inputs.retain(|path| {
            makers.contains_key(path.as_str()) || super::guess::first_file(root, path).is_some()
        });
        let (Some(program), Some(stem)) = (interpreter(script), Path::new(script).file_stem())
        else {
            continue;
        };
        if outputs.is_empty() {
            if !inputs.is_empty() {
                draft.notes.push(format!(
                    "`{script}` is not a step, since it names no file that it writes"
                ));
            }
            continue;
        }
        draft.add_step(DraftStep {
            name: stem.to_string_lossy().into_owned(),
            run: format!("{program} {}", super::render::shell_word(script)),
            code: IndexSet::from([script.clone()]),
            inputs,
            outputs,
        });
    }
}

/// Turns siblings whose names differ only in their digits into one glob.
fn with_shards_joined(paths: Vec<String>) -> Vec<String> {
    let mut families: IndexMap<String, Vec<String>> = IndexMap::new();
    for path in paths {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let (stem, extensions) = name.split_at(name.find('.').unwrap_or(name.len()));
        let glob = format!("{folder}{}{extensions}", DIGITS.replace_all(stem, "[0-9]*"));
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
