//! Restricted evidence, private values and leaking metadata, through `check` and in the bundle.

use menba_model::Digest;
use serde_json::{Value, json};

use crate::gate_support::{ASSERTION, assert_mentions, assert_publishable, blocked_only_by};
use crate::support::Workspace;

const LEAKS: &str = "public_metadata_leaks";
const SECRET: &str = "şule@example.org";
const RECORDS: &str = "\
code,name,contact,continent
TR-34,İstanbul,şule@example.org,EU
AQ-01,Ross Ice Shelf,polar@example.org,AN
NA-KH,Khomas,none,AF
";

/// The source has a private column, which the script drops before it does `more`.
fn with_contacts(more: &str) -> Workspace {
    let workspace = Workspace::small();
    workspace.write("raw/regions.csv", RECORDS);
    workspace.edit(
        "menba.yaml",
        "{ key: code }",
        "{ key: code, private: [contact] }",
    );
    workspace.edit("filter.sh", " >", &format!(" | cut -d, -f1,2,4 {more} >"));
    workspace
}

/// Adds a released output that `command` writes, and that rests on the whole source.
fn also_releases(workspace: &Workspace, file: &str, command: &str) {
    workspace.write("more.sh", format!("{command} > {file}"));
    let step = format!(
        "  more:\n    run: sh more.sh\n    code: [more.sh]\n    inputs: [raw/regions.csv]\n    \
         outputs:\n      {file}: {{ from: {{ raw/regions.csv: whole }} }}\nreleases:"
    );
    workspace.edit("menba.yaml", "releases:", &step);
    workspace.edit("menba.yaml", "outputs: [", &format!("outputs: [{file}, "));
}

/// The one leak, whose report does not repeat `secret`.
#[track_caller]
fn the_leak(workspace: &Workspace, secret: &str) -> Value {
    let answer = workspace.run_and_check();
    let text = workspace.menba(&["check", "regions"]).expect(1);
    assert!(!format!("{answer}{}{}", text.stdout, text.stderr).contains(secret));
    blocked_only_by(&answer, LEAKS, 1)
}

#[test]
fn a_restricted_source_shows_only_its_credit_and_an_auditor_checks_the_rest() {
    let workspace = with_contacts("");
    let answer = workspace.run_and_check();
    assert_eq!(answer["unsearched_private_values"], 1);
    assert_mentions(&answer["limitations"], "unsearched_private_values");
    workspace.run_and_publish();
    let bundle = workspace.text_of_bundle("dist");
    let digest = Digest::of(RECORDS.as_bytes()).to_string();
    for hidden in [
        SECRET,
        "raw/regions.csv",
        "contact",
        "\"gazetteer\"",
        "filter.sh",
        &digest,
    ] {
        assert!(!bundle.contains(hidden), "{hidden}");
    }
    assert!(
        workspace
            .read("dist/ATTRIBUTION.md")
            .contains("The gazetteer")
    );

    let export = [
        "export",
        "audit",
        "--release",
        "regions@1",
        "--out",
        "audit",
    ];
    workspace.menba(&export).expect(0);
    workspace.menba(&export).expect(1).says("is already there");
    let id = answer["candidate"].as_str().unwrap();
    let by_candidate = |out| workspace.menba(&["export", "audit", "--candidate", id, "--out", out]);
    by_candidate("same").expect(0);
    workspace.publish_as("regions@2", "two").expect(0);
    by_candidate("either").expect(2).says("2 versions");
    workspace
        .menba(&["export", "audit", "--out", "none"])
        .expect(2)
        .says("--release");
    std::fs::remove_dir_all(workspace.path(".menba")).unwrap();
    let audit = |bundle| workspace.menba(&["verify", bundle, "--audit", "audit"]);
    audit("dist").expect(0).says("restricted evidence");
    audit("two").expect(1);
    assert!(workspace.text_of_bundle("audit").contains("Khomas,none"));
    workspace.edit("audit/graph.json", "contact", "comment");
    audit("dist").expect(1);
}

#[test]
fn a_private_value_in_an_output_blocks_until_its_field_is_cleared() {
    // The value is of a record that no output cites, and is only part of the field.
    let workspace = with_contacts("| sed 's/,AF$/,ask polar@example.org!/'");
    assert_eq!(the_leak(&workspace, "polar@")["row"], 2);
    insta::assert_snapshot!(workspace.menba(&["check", "regions"]).snapshot(), @r"
    status 1
    --- stdout
    regions is blocked
      candidate    [id]
      closure      12 of 13 blocking sets are empty
      lineage      filter: confirmed by a trial on 2 records
      limitations  restricted_evidence, unsearched_private_values
      private values too short to search for: 1

    public_metadata_leaks: 1
      out/regions.csv: `continent` holds a value of the private field `contact` of `raw/regions.csv`
        row 2
      fix: keep it out of the output; or, if it may be public, say why in an assertion and add `{ file: out/regions.csv, field: continent, assertion: NAME }` to `cleared`
    --- stderr
    ");

    workspace.add_to_pipeline(ASSERTION);
    workspace.add_to_release("cleared: [{ file: out/regions.csv, field: name, assertion: why }]");
    the_leak(&workspace, "polar@");
    workspace.edit("menba.yaml", "field: name", "field: continent");
    workspace.run_and_publish();
}

#[test]
fn escapes_and_compression_hide_no_private_value() {
    for (file, command) in [
        (
            "out/a.jsonl",
            r#"printf '%s\n' '{"a": [{"b": "\u015fule@example.org"}]}'"#,
        ),
        (
            "out/a.jsonl",
            r#"printf '%s\n' '{"\u015fule@example.org": 1}'"#,
        ),
        (
            "out/a.csv",
            r#"printf '%s\n' a '"[""\u015fule@example.org""]"'"#,
        ),
        ("out/a.csv", "echo şule@example.org"),
        ("out/a.txt.gz", "echo şule@example.org | gzip"),
        ("out/a.bin", "yes şule@example.org | head -99 | gzip"),
    ] {
        let workspace = with_contacts("");
        also_releases(&workspace, file, command);
        assert_eq!(
            the_leak(&workspace, "ule@example")["file"],
            file,
            "{command}"
        );
    }
}

#[test]
fn a_cleared_pointer_exempts_only_what_lies_under_it() {
    let workspace = with_contacts("");
    let record = json!({ "a": { "public": SECRET, "note": "" } });
    also_releases(&workspace, "out/a.jsonl", &format!("echo '{record}'"));
    workspace.add_to_pipeline(ASSERTION);
    workspace.add_to_release("cleared: [{ file: out/a.jsonl, field: /a/public, assertion: why }]");
    assert_publishable(&workspace.run_and_check());
    workspace.edit("more.sh", "\"\"", &format!("\"{SECRET}\""));
    the_leak(&workspace, SECRET);
}

#[test]
fn a_private_value_in_another_source_s_evidence_blocks() {
    let workspace = with_contacts("");
    workspace.write(
        "raw/notes.csv",
        format!("code,note\nTR-34,by {SECRET}\nNA-KH,none\n"),
    );
    let source = "sources:\n  notes:\n    license: CC0-1.0\n    evidence: bundled\n    \
                  files:\n      raw/notes.csv: { key: code }\n";
    workspace.edit("menba.yaml", "sources:\n", source);
    workspace.edit("menba.yaml", "inputs: [", "inputs: [raw/notes.csv, ");
    let rule = "from:\n          raw/notes.csv: { match: { code: code } }\n";
    workspace.edit("menba.yaml", "from:\n", rule);
    assert_eq!(the_leak(&workspace, SECRET)["file"], "raw/notes.csv");
    workspace.edit("menba.yaml", "evidence: bundled", "evidence: referenced");
    workspace.run_and_publish();
}

#[test]
fn metadata_is_searched_too() {
    let digest = Digest::of(RECORDS.as_bytes()).to_string();
    for (secret, kind) in [
        (SECRET, "the private field `contact`"),
        ("/home/maintainer/raw", "an absolute path"),
        ("https://wiki.corp.internal/a", "a private host"),
        ("https://example.org/a?X-Amz-Signature=ab12", "a signed URL"),
        ("password=hunter2", "a credential"),
        ("container 4f2a9c1be07d", "a container id"),
        (&digest, "a restricted file"),
    ] {
        let workspace = with_contacts("");
        workspace.edit("menba.yaml", "The gazetteer", &format!("See {secret}"));
        assert_mentions(&the_leak(&workspace, secret)["cause"], kind);
    }
}

#[test]
fn a_referenced_record_s_key_is_metadata() {
    let workspace = Workspace::small();
    workspace.edit("menba.yaml", "evidence: bundled", "evidence: referenced");
    workspace.edit("menba.yaml", "{ key: code }", "{ key: continent }");
    workspace.edit("filter.sh", " >", " | cut -d, -f1,2 >");
    workspace.edit("raw/regions.csv", ",AF", ",https://example.org/a?sig=ab12");
    assert_eq!(the_leak(&workspace, "sig=ab12")["row"], 3);
}

#[test]
fn values_that_metadata_holds_by_chance_raise_no_alarm() {
    let workspace = with_contacts("");
    workspace.menba(&["run"]).expect(0);
    let output = Digest::of(workspace.read("out/regions.csv").as_bytes()).to_string();
    let values = [
        &output[20..28],
        "restricted",
        "succeeded",
        "sources",
        "Attribution",
        "closure",
        "transformation",
    ];
    let rows: String = values
        .map(|value| format!("AQ-02,Ice,{value},AN\n"))
        .concat();
    workspace.write("raw/regions.csv", format!("{RECORDS}{rows}"));
    assert_publishable(&workspace.run_and_check());
}

#[test]
fn a_private_field_that_no_record_has_blocks() {
    let workspace = Workspace::small();
    workspace.write("raw/people.jsonl", "{\"email\": \"a@example.org\"}\n");
    let files = "files:\n      raw/people.jsonl: { private: [emial] }\n";
    workspace.edit("menba.yaml", "files:\n", files);
    workspace.edit("menba.yaml", "inputs: [", "inputs: [raw/people.jsonl, ");
    workspace.edit(
        "menba.yaml",
        "from:\n",
        "from:\n          raw/people.jsonl: whole\n",
    );
    assert_mentions(&the_leak(&workspace, "a@example")["cause"], "`emial`");
}

#[test]
fn a_password_in_a_url_is_stored_nowhere() {
    let workspace = Workspace::small();
    let url = "    url: https://reader:hunter2@example.org/g\n    evidence";
    workspace.edit("menba.yaml", "    evidence", url);
    workspace.run_and_publish();
    assert!(
        workspace
            .read("dist/ATTRIBUTION.md")
            .contains("https://example.org/g")
    );
    assert!(!workspace.text_of_bundle("dist").contains("hunter2"));
    assert!(!workspace.text_of_bundle(".menba").contains("hunter2"));
}

#[test]
fn a_respelled_value_blocks_and_its_near_miss_does_not() {
    let hash = "tr -d '\\n' | sha256sum | cut -c1-64";
    for (file, spell) in [
        ("out/a.txt", "tr a-z A-Z"),
        ("out/a.txt", "tr -d .@"),
        ("out/a.txt", "sed s/@/%40/"),
        ("out/a.txt", "base64"),
        ("out/a.txt", "od -An -tx1 | tr -d ' \\n'"),
        ("out/a.txt", "md5sum"),
        ("out/a.txt", hash),
        ("out/a.csv", "sed 's/@/,/; s/^/user,host\\n/'"),
        (
            "out/a.jsonl",
            r#"sed 's/\(.*\)@\(.*\)/{"a":"\1","b":"\2"}/'"#,
        ),
    ] {
        let workspace = with_contacts("");
        also_releases(
            &workspace,
            file,
            &format!("echo polar@example.org | {spell}"),
        );
        let leak = the_leak(&workspace, "polar");
        assert_eq!(
            (&leak["file"], &leak["row"]),
            (&json!(file), &json!(1)),
            "{spell}"
        );
        workspace.edit("more.sh", "polar", "solar");
        assert_publishable(&workspace.run_and_check());
    }
}

#[test]
fn a_value_split_over_fields_names_the_first_and_clearing_it_is_enough() {
    let workspace = with_contacts("");
    also_releases(
        &workspace,
        "out/a.csv",
        "printf 'a,b,c,d\\n1,polar,example.org,2\\n'",
    );
    assert_mentions(
        &the_leak(&workspace, "polar")["cause"],
        "`b` and what follows",
    );
    workspace.add_to_pipeline(ASSERTION);
    workspace.add_to_release("cleared: [{ file: out/a.csv, field: b, assertion: why }]");
    assert_publishable(&workspace.run_and_check());
}

#[test]
fn a_file_with_no_fields_is_cleared_as_a_whole() {
    let workspace = with_contacts("");
    also_releases(&workspace, "out/a.md", "echo polar@example.org");
    assert_mentions(&the_leak(&workspace, "polar")["cure"], "field: '*'");
    workspace.add_to_pipeline(ASSERTION);
    workspace.add_to_release("cleared: [{ file: out/a.md, field: '*', assertion: why }]");
    assert_publishable(&workspace.run_and_check());
}

#[test]
fn numbers_that_match_by_chance_do_not_block_and_a_column_of_them_does() {
    let workspace = with_contacts("");
    let private = |n: u32| 2_000_000 + 1999 * n;
    let rows = (0..4000).map(|n| {
        format!(
            "AQ-{n},Ice,{}-{:04},AN\n",
            private(n) / 10_000,
            private(n) % 10_000
        )
    });
    workspace.write(
        "raw/regions.csv",
        RECORDS.to_owned() + &String::from_iter(rows),
    );
    // One of these, 2000000, is a private number without its hyphen.
    also_releases(&workspace, "out/a.txt", "seq 2000000 2001900");
    assert_publishable(&workspace.run_and_check());
    workspace.edit("more.sh", "2001900", "1999 2199000");
    blocked_only_by(&workspace.run_and_check(), LEAKS, 100);
}

/// Declares a source that no step reads.
fn with_staff(workspace: &Workspace, records: &str, declared: &str) {
    workspace.write("raw/staff.csv", records);
    let source = format!("sources:\n  staff:\n    files:\n      raw/staff.csv: {declared}\n");
    workspace.edit("menba.yaml", "sources:\n", &source);
}

#[test]
fn a_source_that_the_release_does_not_read_is_searched_for_too() {
    let workspace = Workspace::small();
    workspace.edit("menba.yaml", "evidence: bundled", "evidence: restricted");
    with_staff(&workspace, "home\nWindhoek\n", "{ private: [home] }");
    let answer = workspace.run_and_check();
    assert_publishable(&answer);
    assert_eq!(answer["limitations"], json!(["restricted_evidence"]));

    // Nothing of the release has changed, and its earlier verdict does not stand.
    workspace.write("raw/staff.csv", "home\nKHOMAS\n");
    let leak = blocked_only_by(&workspace.check_json(), LEAKS, 1);
    assert_mentions(&leak["cause"], "`home` of `raw/staff.csv`");

    std::fs::remove_file(workspace.path("raw/staff.csv")).unwrap();
    // The ledger still has what the run captured.
    assert_eq!(workspace.check_json()["privacy"]["unsearched"], json!([]));
    workspace.edit("menba.yaml", "raw/staff.csv", "raw/staff-2.csv");
    let answer = workspace.check_json();
    assert_mentions(&answer["limitations"], "unsearched_content");
    assert_eq!(
        answer["privacy"]["unsearched"][0]["file"],
        "raw/staff-2.csv"
    );
    workspace.publish_as("regions@1", "dist").expect(0);
    workspace.menba(&["verify", "dist"]).expect(0);
    assert!(!workspace.text_of_bundle("dist").contains("staff"));
}

#[test]
fn a_placeholder_or_a_public_value_is_no_leak_and_a_copied_column_is() {
    let workspace = Workspace::small();
    workspace.edit("raw/regions.csv", ",AF", ",Unknown");
    let contacts = "contact\na@example.org\nb@example.org\nunknown\nAnkara\n";
    with_staff(&workspace, contacts, "{ private: [contact] }");
    assert_publishable(&workspace.run_and_check());

    // Among words, a word stands in for nothing.
    workspace.write("raw/staff.csv", "contact\nWindhoek\nunknown\nAnkara\n");
    blocked_only_by(&workspace.check_json(), LEAKS, 2);
    workspace.edit(
        "menba.yaml",
        "{ key: code }",
        "{ key: code, public: [name] }",
    );
    assert_publishable(&workspace.check_json());

    workspace.write("raw/staff.csv", contacts);
    workspace.edit("raw/regions.csv", "Ankara", "a@example.org");
    blocked_only_by(&workspace.run_and_check(), LEAKS, 2);
}

#[test]
fn an_output_s_private_field_is_searched_for_and_the_file_is_not_shown() {
    let workspace = Workspace::small();
    workspace.write(
        "mint.sh",
        "printf 'token\\nk3y-%s\\n' 7431 > work/tokens.csv",
    );
    workspace.write("use.sh", "wc -l < work/tokens.csv > out/a.txt");
    let steps = "  mint:\n    run: sh mint.sh\n    code: [mint.sh]\n    inputs: [raw/regions.csv]\n    \
                 outputs:\n      work/tokens.csv: { private: [token], from: { raw/regions.csv: whole } }\n  \
                 use:\n    run: sh use.sh\n    code: [use.sh]\n    inputs: [work/tokens.csv]\n    \
                 outputs:\n      out/a.txt: { from: { work/tokens.csv: whole } }\nreleases:";
    workspace.edit("menba.yaml", "releases:", steps);
    workspace.edit("menba.yaml", "outputs: [", "outputs: [out/a.txt, ");
    workspace.run_and_publish();
    let digest = Digest::of(workspace.read("work/tokens.csv").as_bytes()).to_string();
    let bundle = workspace.text_of_bundle("dist");
    assert!(!bundle.contains("tokens.csv") && !bundle.contains(&digest));
    workspace
        .menba(&[
            "export",
            "audit",
            "--release",
            "regions@1",
            "--out",
            "audit",
        ])
        .expect(0);
    workspace
        .menba(&["verify", "dist", "--audit", "audit"])
        .expect(0);

    workspace.edit("use.sh", "wc -l", "tr a-z A-Z");
    let leak = the_leak(&workspace, "7431");
    assert_mentions(&leak["cause"], "`token` of `work/tokens.csv`");

    // It is searched for in a release that has nothing else to do with its step.
    workspace.edit("menba.yaml", "out/a.txt, ", "");
    workspace.edit("filter.sh", " >", " | sed s/AF$/k3y7431/ >");
    assert_eq!(the_leak(&workspace, "7431")["file"], "out/regions.csv");
}
