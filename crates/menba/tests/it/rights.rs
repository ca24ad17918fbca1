//! Licences and attribution, through `check` and in the bundle.

use std::process::Command;

use serde_json::json;

use crate::gate_support::{ASSERTION, assert_mentions, assert_publishable, blocked_only_by};
use crate::support::Workspace;

pub const RIGHTS: &str = "rights_or_attribution_blockers";

pub fn source_under(license: &str) -> Workspace {
    let workspace = Workspace::small();
    workspace.edit(
        "menba.yaml",
        "    license: CC0-1.0\n    attribution",
        &format!("{license}\n    attribution"),
    );
    workspace
}

#[test]
fn an_unknown_licence_blocks() {
    let item = blocked_only_by(&source_under("").run_and_check(), RIGHTS, 1);
    assert_mentions(&item["cause"], "the source `gazetteer` is unknown");

    let workspace = Workspace::small();
    workspace.edit(
        "menba.yaml",
        "    license: CC0-1.0\n    outputs",
        "    outputs",
    );
    let item = blocked_only_by(&workspace.run_and_check(), RIGHTS, 1);
    assert_mentions(&item["cause"], "the release `regions` is unknown");
}

#[test]
fn a_licence_must_be_accepted_and_credited() {
    let workspace = source_under("    license: CC-BY-4.0");
    workspace.edit("menba.yaml", "    attribution: The gazetteer\n", "");
    assert_mentions(
        &blocked_only_by(&workspace.run_and_check(), RIGHTS, 1)["cure"],
        "accepts",
    );
    workspace.add_to_release("accepts: [CC-BY-4.0]");
    assert_mentions(
        &blocked_only_by(&workspace.run_and_check(), RIGHTS, 1)["cure"],
        "attribution",
    );

    let credit = "    attribution: \"Ünal & Co.\\n# <b>[x](y)</b>\"\n    url: https://example.org/g\n    \
                  version: '2026'\n    evidence";
    workspace.edit("menba.yaml", "    evidence", credit);
    workspace.run_and_publish();
    insta::assert_snapshot!(workspace.read("dist/ATTRIBUTION.md"), @r"
    # Attribution

    **regions** is released under CC0-1.0 (<https://spdx.org/licenses/CC0-1.0.html>).

    Its data is adapted from the sources below: records were selected and may have been changed.
    Records in `evidence/` are unchanged, and stay under the licence of their source.

    ## gazetteer

    - Credit: Ünal & Co. \# \<b\>\[x\](y)\</b\>
    - Licence: CC-BY-4.0 (<https://spdx.org/licenses/CC-BY-4.0.html>)
    - Version: 2026
    - Address: <https://example.org/g>
    ");
}

#[test]
fn share_alike_needs_the_same_terms_or_an_assertion() {
    let workspace = source_under("    license: CC-BY-SA-4.0");
    workspace.add_to_release("accepts: [CC-BY-SA-4.0]");
    blocked_only_by(&workspace.run_and_check(), RIGHTS, 1);
    insta::assert_snapshot!(workspace.menba(&["check", "regions"]).snapshot(), @r"
    status 1
    --- stdout
    regions is blocked
      candidate    [id]
      closure      12 of 13 blocking sets are empty
      lineage      filter: confirmed by a trial on 3 records

    rights_or_attribution_blockers: 1
      raw/regions.csv: the source `gazetteer` is under CC-BY-SA-4.0, whose share-alike term CC0-1.0 does not carry on
      fix: release `regions` under CC-BY-SA-4.0; or, if the term is met in another way, say how in an assertion and add `{ license: CC-BY-SA-4.0, assertion: NAME }` to `accepts`
    --- stderr
    ");
    workspace.edit(
        "menba.yaml",
        "[CC-BY-SA-4.0]",
        "[{ license: CC-BY-SA-4.0, assertion: why }]",
    );
    workspace.add_to_pipeline(ASSERTION);
    workspace.run_and_publish();
}

#[test]
fn an_input_is_judged_though_nothing_cites_it_until_it_is_withdrawn() {
    let workspace = Workspace::small();
    workspace.write("raw/hints.csv", "hint\nnorth\n");
    let source = "sources:\n  hints:\n    license: CC-BY-NC-4.0\n    attribution: Hinters\n    \
                  evidence: referenced\n    files:\n      raw/hints.csv: {}\n";
    workspace.edit("menba.yaml", "sources:\n", source);
    assert_publishable(&workspace.run_and_check());

    workspace.edit("menba.yaml", "inputs: [", "inputs: [raw/hints.csv, ");
    workspace.edit(
        "menba.yaml",
        "from:\n",
        "from:\n          raw/hints.csv: none\n",
    );
    let item = blocked_only_by(&workspace.run_and_check(), RIGHTS, 1);
    assert_mentions(&item["cause"], "non-commercial");

    workspace
        .menba(&["withdraw", "hints", "--reason", "not ours to use"])
        .expect(0);
    workspace.run_and_publish();
    assert!(!workspace.read("dist/ATTRIBUTION.md").contains("Hinters"));
}

#[test]
fn a_record_s_own_licence_counts_only_if_it_is_cited() {
    let workspace = source_under("");
    workspace.edit(
        "menba.yaml",
        "{ key: code }",
        "{ key: code, license_field: terms }",
    );
    let records = "code,name,terms,continent\nTR-34,İstanbul,CC0-1.0,EU\nAQ-01,Ice,,AN\n\
                   NA-KH,Khomas,CC-BY-4.0,AF\nTR-06,Ankara,,AS\n";
    workspace.write("raw/regions.csv", records);
    let answer = workspace.run_and_check();
    assert_eq!(blocked_only_by(&answer, RIGHTS, 2)["key"], json!(["NA-KH"]));
    assert_mentions(&answer["blocking"][RIGHTS]["items"][1]["cause"], "unknown");

    workspace.edit("raw/regions.csv", "Ankara,,", "Ankara,MIT OR CC0-1.0,");
    workspace.add_to_release("accepts: [CC-BY-4.0]");
    workspace.run_and_publish();
    assert!(
        workspace
            .read("dist/ATTRIBUTION.md")
            .contains("single records: CC-BY-4.0")
    );
}

pub fn release_under(workspace: &Workspace, license: &str) {
    let text = workspace.read("menba.yaml");
    let (before, release) = text.split_once("releases:").unwrap();
    let (_, rest) = release.split_once("    license: ").unwrap();
    let (_, rest) = rest.split_once('\n').unwrap();
    let release = format!("releases:\n  regions:\n    license: {license}\n{rest}");
    workspace.write("menba.yaml", format!("{before}{release}"));
}

#[test]
fn identifiers_are_read_in_any_case_and_with_a_plus() {
    source_under("    license: cc0-1.0").run_and_publish();
    let workspace = source_under("    license: GPL-2.0+");
    release_under(&workspace, "gpl-3.0-only");
    workspace.run_and_publish();
    let misspelt = source_under("    license: CC-BY-4");
    misspelt.menba(&["run"]).expect(2).says("CC-BY-4.0");
}

#[test]
fn share_alike_is_joined_only_with_what_adds_no_restriction() {
    let workspace = source_under("    license: CC-BY-SA-4.0");
    for other in ["CC-BY-NC-4.0", "ODbL-1.0"] {
        release_under(&workspace, &format!("CC-BY-SA-4.0 AND {other}"));
        let item = blocked_only_by(&workspace.run_and_check(), RIGHTS, 1);
        assert_mentions(&item["cause"], &format!("forbids adding {other}"));
    }
    release_under(&workspace, "CC-BY-SA-4.0 AND CC-BY-4.0");
    workspace.run_and_publish();
}

#[test]
fn no_derivatives_allows_a_copy_and_needs_an_assertion_for_more() {
    let workspace = source_under("    license: CC-BY-ND-4.0");
    release_under(&workspace, "CC-BY-ND-4.0");
    let item = blocked_only_by(&workspace.run_and_check(), RIGHTS, 1);
    assert_mentions(&item["cause"], "a step adapts it");

    // With nothing to leave out, the step writes its input unchanged.
    let regions = workspace.read("raw/regions.csv");
    workspace.edit("raw/regions.csv", "AQ-01,Ross Ice Shelf,AN\n", "");
    workspace.run_and_publish();

    workspace.write("raw/regions.csv", regions);
    workspace.add_to_release("accepts: [{ license: CC-BY-ND-4.0, assertion: why }]");
    workspace.add_to_pipeline(ASSERTION);
    assert_publishable(&workspace.run_and_check());
}

#[test]
fn a_restricted_source_s_licences_are_named_and_nothing_else_of_it() {
    let workspace = source_under("    license: CC-BY-4.0\n    url: https://example.org/g");
    workspace.edit("menba.yaml", "    evidence: bundled\n", "");
    workspace.add_to_release("accepts: [CC-BY-4.0, MIT]");
    workspace.run_and_publish();
    let restricted = |folder: &str| {
        let page = workspace.read(&format!("{folder}/ATTRIBUTION.md"));
        page.split_once("\n## ").unwrap().1.to_owned()
    };
    insta::assert_snapshot!(restricted("dist"), @r"
    Restricted sources

    - Credit: The gazetteer
      - Licence: CC-BY-4.0 (<https://spdx.org/licenses/CC-BY-4.0.html>)
    ");

    workspace.edit(
        "menba.yaml",
        "{ key: code }",
        "{ key: code, license_field: terms }",
    );
    let records = "code,name,terms,continent\nTR-06,Ankara,MIT,AS\nAQ-01,Ice,ISC,AN\n";
    workspace.write("raw/regions.csv", records);
    workspace.menba(&["run"]).expect(0);
    workspace.publish_as("regions@2", "second").expect(0);
    workspace.menba(&["verify", "second"]).expect(0);
    insta::assert_snapshot!(restricted("second"), @r"
    Restricted sources

    - Credit: The gazetteer
      - Licences of single records: MIT (<https://spdx.org/licenses/MIT.html>)
    ");
}

#[test]
fn publish_and_verify_say_each_limitation_in_plain_words() {
    let workspace = Workspace::small();
    workspace.add_to_release("limitations: [partial_coverage]");
    workspace.menba(&["run"]).expect(0);
    let meaning = "The sources cover only part of their subject.";
    let published = workspace.publish_as("regions@1", "dist");
    published.expect(0).says(meaning);
    workspace.menba(&["verify", "dist"]).expect(0).says(meaning);
    let verdict = workspace.menba(&["verify", "dist", "--json"]).json();
    let explained = json!({ "code": "partial_coverage", "meaning": meaning });
    assert!(
        verdict["limitations"]
            .as_array()
            .unwrap()
            .contains(&explained)
    );
}

#[test]
fn a_signer_s_validity_is_in_local_time() {
    let mut workspace = Workspace::small();
    workspace.run_and_publish();
    let key = workspace.menba(&["key"]).stdout;
    let date = Command::new("date").args(["-u", "+%Y%m%d%H%M"]).output();
    let now = String::from_utf8(date.unwrap().stdout).unwrap();
    for (zone, valid) in [("WEST+3", true), ("EAST-3", false)] {
        workspace.environment = vec![("TZ".into(), zone.into())];
        workspace.write(
            "signers",
            format!("m valid-before=\"{}\" {key}", now.trim()),
        );
        let outcome = workspace.menba(&["verify", "dist", "--trust", "signers"]);
        assert_eq!(outcome.status == 0, valid, "{zone}: {outcome:?}");
        assert_eq!(outcome.stderr.contains("line 1: the key expired"), !valid);
    }
}
