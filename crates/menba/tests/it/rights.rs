//! Licences and attribution, through `check` and in the bundle.

use serde_json::json;

use crate::gate_support::{ASSERTION, assert_mentions, assert_publishable, blocked_only_by};
use crate::support::Workspace;

const RIGHTS: &str = "rights_or_attribution_blockers";

fn source_under(license: &str) -> Workspace {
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
