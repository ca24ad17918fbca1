//! The keys of every map in `menba.yaml`.

pub(crate) struct Keys {
    /// What the map describes, as an error names it.
    pub of: &'static str,
    groups: &'static [&'static [&'static str]],
}

impl Keys {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.groups.iter().flat_map(|group| group.iter().copied())
    }
}

pub(crate) const fn keys(of: &'static str, groups: &'static [&'static [&'static str]]) -> Keys {
    Keys { of, groups }
}

pub(super) const PROFILE: &[&str] = &[
    "format",
    "key",
    "columns",
    "delimiter",
    "encoding",
    "skip",
    "records",
];

pub(super) static TOP: Keys = keys(
    "a pipeline",
    &[&[
        "menba",
        "project",
        "ledger",
        "sources",
        "steps",
        "releases",
        "assertions",
    ]],
);
pub(super) static ASSERTION: Keys = keys(
    "an assertion",
    &[&["kind", "author", "statement", "reason"]],
);
pub(super) static SOURCE: Keys = keys(
    "a source",
    &[&[
        "url",
        "version",
        "license",
        "attribution",
        "evidence",
        "files",
        "bundle",
        "trust",
    ]],
);
pub(super) static SOURCE_FILE: Keys = keys(
    "a source file",
    &[PROFILE, &["license_field", "private", "fetch", "retain"]],
);
pub(super) static STEP: Keys = keys(
    "a step",
    &[
        &[
            "run", "curate", "kind", "code", "inputs", "outputs", "excluded",
        ],
        &["env", "tools", "limits", "deterministic", "sandbox"],
    ],
);
pub(super) static CURATE: Keys = keys("`curate`", &[&["input", "release"]]);
pub(super) static LIMITS: Keys = keys("`limits`", &[&["time", "memory"]]);
pub(super) static OUTPUT: Keys = keys("an output", &[PROFILE, &["from", "entity", "editorial"]]);
pub(super) static FROM_RULE: Keys = keys(
    "a `from` rule",
    &[&["match", "by", "many", "optional", "copies", "role", "as"]],
);
pub(super) static EXCLUSION: Keys = keys(
    "an `excluded` rule",
    &[&["reason", "where", "same", "rest", "note"]],
);
pub(super) static TEST: Keys = keys("a test", &[&["not", "lt", "gt", "empty", "regex"]]);
pub(super) static RELEASE: Keys = keys(
    "a release",
    &[
        &[
            "license", "outputs", "accepts", "require", "checks", "fixtures",
        ],
        &[
            "depends",
            "cleared",
            "limitations",
            "profile",
            "members",
            "crosswalk",
        ],
    ],
);
pub(super) static ACCEPTED: Keys = keys("an accepted licence", &[&["license", "assertion"]]);
pub(super) static FIXTURE: Keys = keys("a fixture", &[&["file", "key", "purpose", "expect"]]);
pub(super) static CLEARED: Keys = keys("a cleared field", &[&["file", "field", "assertion"]]);
