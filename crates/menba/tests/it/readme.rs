//! The README's pipeline and commands work as they are written, and every link in the docs leads somewhere.

use std::path::Path;

use regex::Regex;

use crate::support::Workspace;

fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

#[test]
#[cfg(target_os = "linux")]
fn the_readme_runs() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let workspace = Workspace::new();
    let script = readme.split("`filter.sh` is `").nth(1).unwrap();
    workspace.write("filter.sh", script.split_once('`').unwrap().0);
    workspace.write(
        "raw/springs.csv",
        include_str!("../../demo/raw/springs.csv"),
    );
    let commands = readme.lines().filter_map(|line| {
        line.strip_prefix("cargo run --release -- ").or(line
            .strip_prefix("menba ")
            .filter(|line| line.contains('#')))
    });
    let commands: Vec<Vec<&str>> = commands
        .map(|line| line.split('#').next().unwrap().split_whitespace().collect())
        .collect();
    assert_eq!(commands.len(), 10);
    for command in commands {
        workspace.menba(&command).expect(0);
    }
    let learned = readme.split("```yaml\n").nth(1).unwrap();
    let (learned, _) = learned.split_once("```").unwrap();
    assert!(workspace.read("menba.yaml").contains(learned));
}

#[test]
fn links_between_pages_resolve() {
    let link = Regex::new(r"\]\(([^):#]+)[)#]").unwrap();
    let pages = repository()
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for page in pages
        .chain([repository().join("README.md")])
        .filter(|page| page.extension().is_some_and(|it| it == "md"))
    {
        for target in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            assert!(
                page.with_file_name(&target[1]).exists(),
                "{} links to {}",
                page.display(),
                &target[1]
            );
        }
    }
}
