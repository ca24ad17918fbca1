//! Keeps sources, code and outputs apart.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexMap;
use menba_model::Result;

use crate::real_places::RealPlaces;
use crate::yaml::error_at;
use crate::{FILE_NAME, Source, Step, paths};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Source,
    Code,
    Output,
}

/// A path that a source or a step uses.
pub(crate) struct Claim<'a> {
    pub path: &'a str,
    /// What is compared: the path, or where it really leads.
    place: Cow<'a, str>,
    pub role: Use,
    owner: &'a str,
    line: usize,
}

impl std::fmt::Display for Claim<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let role = match self.role {
            Use::Source => "in the source",
            Use::Code => "code of the step",
            Use::Output => "an output of the step",
        };
        write!(f, "`{}` ({role} `{}`)", self.path, self.owner)
    }
}

pub(crate) fn claims<'a>(
    sources: &'a IndexMap<String, Source>,
    steps: impl IntoIterator<Item = &'a Step>,
) -> Vec<Claim<'a>> {
    let mut claims = Vec::new();
    let mut claim = |path: &'a str, role, owner, line| {
        claims.push(Claim {
            path,
            place: path.into(),
            role,
            owner,
            line,
        })
    };
    for source in sources.values() {
        match &source.bundle {
            Some(bundle) => claim(&bundle.dir, Use::Source, &source.name, bundle.line),
            None => {
                for file in source.files.values() {
                    claim(&file.file.path, Use::Source, &source.name, file.file.line);
                }
            }
        }
    }
    for step in steps {
        for path in &step.code {
            claim(path, Use::Code, &step.name, step.line);
        }
        for output in step.outputs.values().filter(|it| !it.is_superseded) {
            claim(&output.file.path, Use::Output, &step.name, output.file.line);
        }
    }
    claims
}

/// Refuses paths that overlap as they are written.
pub(crate) fn check_claims(claims: &[Claim<'_>]) -> Result<()> {
    let mut outputs = claims.iter().filter(|claim| claim.role == Use::Output);
    if let Some(claim) = outputs.find(|claim| paths::overlap(claim.path, FILE_NAME)) {
        let message = format!("{claim} would replace {FILE_NAME}");
        return Err(error_at(claim.line, message, "write to another path"));
    }
    match first_overlap(claims, cure_for) {
        Some((first, second, cure)) => {
            let message = format!("{second} overlaps {first}, on line {}", first.line);
            Err(error_at(second.line, message, cure))
        }
        None => Ok(()),
    }
}

/// Refuses an output that links or mounts lead to anything else that the project uses.
pub(crate) fn check_real_places(mut claims: Vec<Claim<'_>>, root: &Path) -> Result<()> {
    const CURE: &str = "remove the link, or write the output to a folder of its own";
    let mut places = RealPlaces::new(root);
    for claim in &mut claims {
        claim.place = places.of(claim.path)?.into();
    }
    for own in [FILE_NAME, ".menba", ".git"] {
        let place = places.of(own)?;
        let mut outputs = claims.iter().filter(|claim| claim.role == Use::Output);
        // No wildcard matches a hidden name, so only a fixed path leads into such a folder.
        let reaches = |claim: &&Claim<'_>| {
            let is_hidden = own.starts_with('.') && paths::is_glob(claim.path);
            paths::covers(&place, &claim.place) || !is_hidden && paths::covers(&claim.place, &place)
        };
        if let Some(claim) = outputs.find(reaches) {
            let message = format!("{claim} really leads to `{own}`");
            return Err(error_at(claim.line, message, CURE));
        }
    }
    let with_output = |left: &Claim<'_>, right: &Claim<'_>| {
        let is_written = left.role == Use::Output || right.role == Use::Output;
        cure_for(left, right).filter(|_| is_written)
    };
    match first_overlap(&claims, with_output) {
        Some((first, second, _)) => {
            let message = format!(
                "{second} overlaps {first}, on line {}, by way of a link or a mount",
                first.line
            );
            Err(error_at(second.line, message, CURE))
        }
        None => Ok(()),
    }
}

/// Claims can overlap only if one's folders before any wildcard lead to the other's, so each is
/// compared with those filed under its own ancestors.
fn first_overlap<'a>(
    claims: &'a [Claim<'a>],
    forbidden: impl Fn(&Claim<'_>, &Claim<'_>) -> Option<&'static str>,
) -> Option<(&'a Claim<'a>, &'a Claim<'a>, &'static str)> {
    let fixed = |claim: &'a Claim<'a>| Path::new(paths::split_at_wildcard(&claim.place).0);
    let mut filed: HashMap<&Path, Vec<&Claim<'_>>> = HashMap::new();
    for claim in claims {
        let here = filed.entry(fixed(claim)).or_default();
        let shared_code = |other: &&Claim<'_>| other.role == Use::Code && other.path == claim.path;
        if claim.role != Use::Code || !here.iter().any(shared_code) {
            here.push(claim);
        }
    }
    claims.iter().find_map(|claim| {
        let near = fixed(claim).ancestors().filter_map(|it| filed.get(it));
        near.flatten().find_map(|&other| {
            let cure = forbidden(claim, other)?;
            let (first, second) = match claim.line < other.line {
                true => (claim, other),
                false => (other, claim),
            };
            paths::overlap(&claim.place, &other.place).then_some((first, second, cure))
        })
    })
}

/// The cure, if these two may not overlap.
fn cure_for(left: &Claim<'_>, right: &Claim<'_>) -> Option<&'static str> {
    let same_owner = left.owner == right.owner;
    let cure = match (left.role, right.role) {
        (Use::Code, Use::Code) => return None,
        (Use::Source, Use::Source) if same_owner => return None,
        // Several tables of one database.
        (Use::Output, Use::Output) if same_owner && left.path == right.path => return None,
        (Use::Output, _) | (_, Use::Output) => {
            "give each output a path of its own, outside sources, code and other outputs"
        }
        (Use::Source, Use::Source) => "give each file one source, so that it has one licence",
        (Use::Source, Use::Code) | (Use::Code, Use::Source) => {
            "list data under `inputs`, and only scripts and lock files under `code`"
        }
    };
    Some(cure)
}
