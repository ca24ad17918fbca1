//! Tells code from data. In doubt a file is data, since only a source's licence is judged.

use std::fs::File;
use std::io::Read;

use super::observed::Observed;

const EXTENSIONS: &str = "awk bash c cc cfg cjs cpp do go h hpp ini ipynb j2 java jinja jl jq js \
    lock lua m mjs mk php pl pm py qmd r rb rmd rs scala sed sh smk sql tcl toml ts xsl xslt yaml \
    yml zsh";
const NAMES: &str = "makefile gnumakefile snakefile justfile rakefile requirements.txt \
    package.json package-lock.json tsconfig.json";

pub(crate) fn is_code_name(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    name.starts_with('.')
        || NAMES.split(' ').any(|it| it == name)
        || EXTENSIONS.split(' ').any(|it| Some(it) == extension)
}

pub(super) fn is_code(seen: &Observed<'_>, path: &str) -> bool {
    let mut start = [0; 2];
    let read = File::open(seen.copy.join(path)).and_then(|mut file| file.read_exact(&mut start));
    // A dbt project describes its models in Markdown.
    let is_doc_block = path.ends_with(".md") && seen.read.contains("dbt_project.yml");
    is_code_name(path)
        || is_doc_block
        || seen.executed.contains(path)
        || (read.is_ok() && start == *b"#!")
}
