//! The maps of `menba.yaml`, each under its name in the schema.

use menba_closure::graph::{Expectation, ReleaseProfile};
use menba_model::vocabulary::{EvidenceClass, ExclusionReason, Limitation};
use menba_records::{Format, Unit};
use serde_json::{Value, json};

use super::{Property, defined, flag, list_of, map_of, object, text, words};
use crate::pipeline::{Comparison, Many, SandboxMode};

fn profile() -> Vec<Property> {
    vec![
        (
            "format",
            "How the file is cut into records. By default, by its extension.",
            words(Format::ALL),
        ),
        (
            "key",
            "The field or fields that name a record.",
            list_of(text()),
        ),
        (
            "columns",
            "Field names for a CSV or TSV file that has no header.",
            list_of(text()),
        ),
        (
            "delimiter",
            "The ASCII character between fields.",
            json!({ "type": "string", "minLength": 1, "maxLength": 1 }),
        ),
        (
            "encoding",
            "A WHATWG encoding label. By default, UTF-8.",
            text(),
        ),
        (
            "skip",
            "The number of title lines above the header.",
            json!({ "type": "integer", "minimum": 0 }),
        ),
        (
            "records",
            "What a record of a CoNLL-U file is.",
            words(Unit::ALL),
        ),
    ]
}

pub(super) fn sources() -> Vec<(&'static str, Value)> {
    let source = object(
        &[],
        [
            (
                "url",
                "Where the source is found. Credentials are stripped.",
                text(),
            ),
            ("version", "Upstream's immutable version.", text()),
            ("license", "An SPDX expression. Absent is unknown.", text()),
            ("attribution", "Whom to credit.", text()),
            (
                "evidence",
                "What a bundle shows of the source. By default, `restricted`.",
                words(EvidenceClass::ALL),
            ),
            (
                "files",
                "Files, folders or globs, by path.",
                map_of(defined("source_file")),
            ),
            ("bundle", "The folder of another menba release.", text()),
            (
                "trust",
                "The file with the public key of the bundle's signer.",
                text(),
            ),
        ],
    );
    let file = object(
        &[],
        profile().into_iter().chain([
            (
                "license_field",
                "The field that holds each record's own licence.",
                text(),
            ),
            (
                "private",
                "Fields whose values may not become public.",
                list_of(text()),
            ),
            (
                "fetch",
                "An HTTP or HTTPS URL to download the file from.",
                text(),
            ),
            (
                "retain",
                "With `false`, the ledger keeps only the file's digest.",
                flag(),
            ),
        ]),
    );
    vec![("source", source), ("source_file", file)]
}

pub(super) fn steps() -> Vec<(&'static str, Value)> {
    let step = object(
        &[],
        [
            (
                "run",
                "A string for `sh -c`, or a program and its arguments.",
                list_of(text()),
            ),
            (
                "curate",
                "Applies a curation release, in place of `run`.",
                defined("curate"),
            ),
            (
                "kind",
                "By default, `transformation`.",
                words(&["transformation", "extraction", "validation"]),
            ),
            ("code", "Scripts and lock files.", list_of(text())),
            (
                "inputs",
                "Source files and outputs of other steps.",
                list_of(text()),
            ),
            (
                "outputs",
                "What the step writes, by path.",
                map_of(defined("output")),
            ),
            (
                "excluded",
                "By input, why records are in no output.",
                map_of(list_of(defined("exclusion"))),
            ),
            ("env", "Environment variables.", map_of(text())),
            (
                "tools",
                "More paths that the step may read, such as a virtual environment.",
                list_of(text()),
            ),
            ("limits", "Limits on time and memory.", defined("limits")),
            (
                "deterministic",
                "Whether the same inputs give the same bytes. By default, true.",
                flag(),
            ),
            ("sandbox", "By default, `best`.", words(SandboxMode::ALL)),
        ],
    );
    let curate = object(
        &["input", "release"],
        [
            ("input", "The file to correct.", text()),
            ("release", "The curation release, as NAME@VERSION.", text()),
        ],
    );
    let limits = object(
        &[],
        [
            ("time", "Such as `90s` or `2h 30m`.", text()),
            ("memory", "Such as `512MB` or `2GiB`.", text()),
        ],
    );
    let rule = json!({ "anyOf": [words(&["whole", "none"]), defined("from_rule")] });
    let output = object(
        &[],
        profile().into_iter().chain([
            (
                "from",
                "By input, how each record depends on it.",
                map_of(rule),
            ),
            (
                "entity",
                "The namespace of its records' ids. By default, its path.",
                text(),
            ),
            (
                "editorial",
                "`true`, or the fields in which an assertion may stand in for a source.",
                list_of(text()),
            ),
        ]),
    );
    vec![
        ("step", step),
        ("curate", curate),
        ("limits", limits),
        ("output", output),
    ]
}

pub(super) fn rules() -> Vec<(&'static str, Value)> {
    let from = object(
        &[],
        [
            (
                "match",
                "Output fields, each with the input field that it equals.",
                map_of(text()),
            ),
            (
                "by",
                "Record n from record n, or as the step reports.",
                words(&["position", "reported"]),
            ),
            (
                "many",
                "Which of several hits a record cites.",
                words(Many::ALL),
            ),
            ("optional", "Whether a record may have no hit.", flag()),
            (
                "copies",
                "Output fields, each with the field of a cited record that it must equal.",
                map_of(text()),
            ),
            (
                "role",
                "By default, `direct_source`.",
                words(&["direct_source", "boundary_basis"]),
            ),
            (
                "as",
                "How to compare an output field. By default, as exact text.",
                map_of(words(Comparison::ALL)),
            ),
        ],
    );
    let test =
        || json!({ "anyOf": [text(), { "type": "array", "items": text() }, defined("test")] });
    let exclusion = object(
        &["reason"],
        [
            (
                "reason",
                "Why the records are left out.",
                words(ExclusionReason::ALL),
            ),
            (
                "where",
                "By field, the tests that the records pass.",
                map_of(test()),
            ),
            (
                "same",
                "The fields in which a duplicate equals a cited record.",
                list_of(text()),
            ),
            (
                "rest",
                "All that is left, up to a count or a share such as `20%`.",
                text(),
            ),
            ("note", "A private remark.", text()),
        ],
    );
    let tests = object(
        &[],
        [
            ("not", "A test that the value fails.", test()),
            ("lt", "The value is less than this.", text()),
            ("gt", "The value is greater than this.", text()),
            ("empty", "Whether the value is empty.", flag()),
            ("regex", "A regular expression, not anchored.", text()),
        ],
    );
    vec![
        ("from_rule", from),
        ("exclusion", exclusion),
        ("test", tests),
    ]
}

pub(super) fn releases() -> Vec<(&'static str, Value)> {
    let release = object(
        &["outputs"],
        [
            (
                "license",
                "The SPDX expression that it is published under.",
                text(),
            ),
            ("outputs", "The outputs that it publishes.", list_of(text())),
            (
                "accepts",
                "More source licences that it may draw on.",
                list_of(json!({ "anyOf": [text(), defined("accepted")] })),
            ),
            (
                "require",
                "Refuses `whole` support too.",
                words(&["records"]),
            ),
            (
                "checks",
                "Validation steps that must have passed.",
                list_of(text()),
            ),
            (
                "fixtures",
                "Records that it keeps as test cases.",
                list_of(defined("fixture")),
            ),
            (
                "depends",
                "Earlier releases that it cites, as NAME@VERSION.",
                list_of(text()),
            ),
            (
                "cleared",
                "Output fields exempt from the search for private values.",
                list_of(defined("cleared")),
            ),
            (
                "limitations",
                "What it is known not to prove.",
                list_of(words(Limitation::ALL)),
            ),
            (
                "profile",
                "A narrower public projection.",
                words(ReleaseProfile::ALL),
            ),
            (
                "members",
                "In a corpus, the output that holds each kind of member.",
                map_of(text()),
            ),
            (
                "crosswalk",
                "In a corpus, the output that maps old ids to new.",
                text(),
            ),
        ],
    );
    let accepted = object(
        &["license"],
        [
            ("license", "An SPDX expression.", text()),
            (
                "assertion",
                "The assertion that says why its terms are met.",
                text(),
            ),
        ],
    );
    let fixture = object(
        &["file", "key", "purpose", "expect"],
        [
            ("file", "A source file or an output.", text()),
            ("key", "The record's key.", list_of(text())),
            ("purpose", "What it tests.", text()),
            ("expect", "Whether it should pass.", words(Expectation::ALL)),
        ],
    );
    let cleared = object(
        &["file", "field", "assertion"],
        [
            ("file", "A released output.", text()),
            ("field", "Its field.", text()),
            (
                "assertion",
                "The assertion that says why it may be public.",
                text(),
            ),
        ],
    );
    let assertion = object(
        &["kind", "author", "statement", "reason"],
        [
            ("kind", "What sort of statement it is. Public.", text()),
            ("author", "Who makes it. Private.", text()),
            ("statement", "What is stated. Private.", text()),
            ("reason", "Why it is needed. Public.", text()),
        ],
    );
    vec![
        ("release", release),
        ("accepted", accepted),
        ("fixture", fixture),
        ("cleared", cleared),
        ("assertion", assertion),
    ]
}
