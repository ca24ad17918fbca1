//! Each set tripped alone through `verify`, on a bad bundle that a trusted key has signed.

use menba_model::vocabulary::BlockingSet::{self, *};
use menba_model::vocabulary::EvidenceClass;
use menba_model::{Digest, Id};
use serde_json::{Value, json};

use crate::published::{Nodes, Published};
use crate::world::World;

#[track_caller]
fn trips(set: BlockingSet, fault: &str, edit: impl FnOnce(&Published, &mut Nodes)) {
    let published = World::plain().publish();
    published.forge(|nodes| edit(&published, nodes));
    published.assert_only(set, fault);
}

fn first_link(nodes: &mut Nodes) -> &mut Value {
    &mut nodes.nth("run", 0)["account"]["links"][0]
}

fn first_exclusions(nodes: &mut Nodes) -> &mut Vec<Value> {
    nodes.nth("run", 0)["account"]["partitions"][0]["excluded"]
        .as_array_mut()
        .unwrap()
}

#[test]
fn sealing_again_by_the_documented_rules_changes_no_verdict() {
    for class in EvidenceClass::ALL {
        let published = World::chain(*class).publish();
        published.forge(|_| {});
        assert_eq!(published.verify().problems, [""; 0]);
    }
}

#[test]
fn missing_support() {
    trips(MissingSupport, "`work/b.csv` row 3", |bundle, nodes| {
        first_link(nodes)["edges"] = bundle.add_table(&[(1, 1), (2, 2), (2, 3), (2, 4)]);
    });
}

#[test]
fn unused_bundled_evidence() {
    trips(
        UnusedBundledEvidence,
        "`raw/a.csv` row 6",
        |bundle, nodes| {
            let extra = json!({ "key": ["a-6"], "row": 6, "text": "a-6,value of a-6" });
            bundle.rewrite_excerpt(nodes.nth("excerpt", 0), |lines| lines.push(extra));
        },
    );
    trips(
        UnusedBundledEvidence,
        "`work/b.csv` row 4",
        |bundle, nodes| {
            first_link(nodes)["edges"] =
                bundle.add_table(&[(1, 1), (2, 2), (2, 3), (3, 4), (4, 5)]);
        },
    );
    trips(UnusedBundledEvidence, "`data/extra.csv`", |bundle, _| {
        bundle.write("data/extra.csv", b"x")
    });
    trips(UnusedBundledEvidence, "the assertion", |_, nodes| {
        nodes.0.push(
            json!({ "assertion": { "id": Id::fresh(), "kind": "editorial", "reason": "none" } }),
        );
    });
}

#[test]
fn dangling_or_incompatible_edges() {
    trips(DanglingOrIncompatibleEdges, "not an input", |_, nodes| {
        first_link(nodes)["input"] = json!(Id::fresh())
    });
    trips(DanglingOrIncompatibleEdges, "a role", |_, nodes| {
        first_link(nodes)["role"] = json!("rights_basis")
    });
    trips(
        DanglingOrIncompatibleEdges,
        "no evidence is restricted",
        |_, nodes| {
            nodes.nth("run", 0)["account"]["hidden"] =
                json!({ "sources": [], "runs": [], "outputs": true });
        },
    );
    trips(
        DanglingOrIncompatibleEdges,
        "does not depend",
        |bundle, nodes| {
            nodes.nth("excerpt", 0)["earlier"] =
                json!([{ "release": "atlas@0", "rows": bundle.add_set(&[1]) }]);
        },
    );
}

#[test]
fn lineage_cycles() {
    trips(LineageCycles, "`first`", |_, nodes| {
        let output = nodes.nth("release", 0)["outputs"][0].clone();
        nodes.nth("run", 0)["inputs"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "file": output }));
    });
}

#[test]
fn containment_cycles() {
    trips(ContainmentCycles, "contains itself", |_, nodes| {
        nodes.nth("source", 0)["system"] = nodes.nth("file", 0)["artifact"].clone();
    });
}

#[test]
fn incomplete_runs() {
    trips(IncompleteRuns, "`failed`", |_, nodes| {
        nodes.nth("run", 0)["status"] = json!("failed")
    });
    trips(IncompleteRuns, "no sandbox", |_, nodes| {
        nodes.nth("run", 0)["sandbox"] = json!("none")
    });
}

#[test]
fn count_or_root_disagreements() {
    trips(CountOrRootDisagreements, "is really", |_, nodes| {
        first_link(nodes)["edges"]["count"] = json!(9)
    });
    trips(
        CountOrRootDisagreements,
        "it has 4 records, not 3",
        |bundle, _| {
            bundle.write(
                "data/out/c.csv",
                &[&bundle.read("data/out/c.csv"), &b"c-4,smuggled\n"[..]].concat(),
            );
        },
    );
    trips(
        CountOrRootDisagreements,
        "not the file that its run wrote",
        |bundle, _| {
            bundle.write("data/out/c.csv", b"key,value\nc-1,x\nc-2,y\nc-3,z\n");
        },
    );
    trips(
        CountOrRootDisagreements,
        "`nondeterministic_run`",
        |_, nodes| {
            nodes.nth("run", 0)["deterministic"] = json!(false);
        },
    );
}

#[test]
fn the_report_and_the_manifest_must_say_what_the_files_give() {
    let digest = json!(Digest::of(b""));
    for (pointer, value, fault) in [
        ("/inventories/files/count", json!(9), "inventory"),
        ("/public_root", digest.clone(), "report's public root"),
        ("/policies/rights/sha256", digest.clone(), "policies"),
        ("/limitations", json!(["partial_coverage"]), "limitations"),
        ("/blocking/missing_support/count", json!(1), "verdict"),
    ] {
        let published = World::plain().publish();
        published.reseal(|report| *report.pointer_mut(pointer).unwrap() = value);
        published.assert_only(CountOrRootDisagreements, fault);
    }
    for (pointer, value, fault) in [
        ("/release", json!("other@1"), "release name"),
        ("/public_root", digest.clone(), "public root"),
        ("/report", digest.clone(), "report digest"),
        ("/attestation", digest.clone(), "attestation digest"),
        ("/historical_root", digest.clone(), "historical root"),
        (
            "/disclosure_policy/sha256",
            digest.clone(),
            "disclosure policy",
        ),
    ] {
        let published = World::plain().publish();
        published.forge_manifest(|manifest| *manifest.pointer_mut(pointer).unwrap() = value);
        published.assert_only(CountOrRootDisagreements, fault);
    }
}

#[test]
fn unverified_terminal_sources() {
    trips(UnverifiedTerminalSources, "not retained", |_, nodes| {
        nodes.nth("file", 0)["origin"]["source"]["retention"] = json!("unretained");
    });
    trips(
        UnverifiedTerminalSources,
        "`raw/a.csv` row 4",
        |bundle, nodes| {
            bundle.rewrite_excerpt(nodes.nth("excerpt", 0), |lines| drop(lines.pop()));
        },
    );
    trips(UnverifiedTerminalSources, "lacks its text", |_, nodes| {
        nodes.nth("file", 1)["origin"]["source"]["class"] = json!("bundled");
    });
}

#[test]
fn intake_partition_gaps() {
    trips(IntakePartitionGaps, "`raw/a.csv` row 6", |_, nodes| {
        first_exclusions(nodes).clear()
    });
}

#[test]
fn intake_partition_duplicates() {
    trips(
        IntakePartitionDuplicates,
        "`raw/a.csv` row 6",
        |bundle, nodes| {
            first_exclusions(nodes)
                .push(json!({ "reason": "stale", "rows": bundle.add_set(&[6]) }));
        },
    );
}

#[test]
fn intake_partition_overlaps() {
    trips(
        IntakePartitionOverlaps,
        "`raw/a.csv` row 2",
        |bundle, nodes| {
            first_exclusions(nodes)
                .push(json!({ "reason": "stale", "rows": bundle.add_set(&[2]) }));
        },
    );
}

#[test]
fn rights_or_attribution_blockers() {
    trips(RightsOrAttributionBlockers, "CC-BY-NC-4.0", |_, nodes| {
        nodes.nth("source", 0)["license"] = json!("CC-BY-NC-4.0");
    });
}

#[test]
fn public_metadata_leaks() {
    trips(PublicMetadataLeaks, "`note`", |_, nodes| {
        first_exclusions(nodes)[0]["note"] = json!("a note")
    });
    trips(PublicMetadataLeaks, "holds", |_, nodes| {
        nodes.nth("source", 0)["version"] = json!("/home/maintainer/data")
    });
    trips(PublicMetadataLeaks, "holds its text", |_, nodes| {
        nodes.nth("file", 0)["origin"]["source"]["class"] = json!("referenced");
    });
    trips(PublicMetadataLeaks, "lists the parts", |_, nodes| {
        nodes.nth("file", 0)["parts"] = nodes.nth("file", 3)["parts"].clone();
    });

    let published = World::chain(EvidenceClass::Restricted).publish();
    published.forge(|nodes| nodes.nth("source", 1)["name"] = json!("members"));
    published.assert_only(PublicMetadataLeaks, "`name` of a `restricted_source`");

    let published = World::plain().publish();
    published.reseal(|report| report["private_root"] = json!(published.sealed.private_root));
    published.assert_only(PublicMetadataLeaks, "private report");
}

#[test]
fn the_attribution_must_say_what_the_graph_does() {
    for class in EvidenceClass::ALL {
        for (from, to) in [
            ("The makers", "Others"),
            ("- Licence: CC0", "- Licence: CC1"),
        ] {
            let published = World::chain(*class).publish();
            let page = String::from_utf8(published.read("ATTRIBUTION.md")).unwrap();
            let (before, after) = page.rsplit_once(from).unwrap();
            published.write("ATTRIBUTION.md", [before, to, after].concat().as_bytes());
            published.forge(|_| {});
            published.assert_only(RightsOrAttributionBlockers, "`ATTRIBUTION.md`");
        }
    }
    trips(
        RightsOrAttributionBlockers,
        "leave out a licence",
        |_, nodes| {
            nodes.0.retain(|node| node.get("terms").is_none());
        },
    );
    trips(RightsOrAttributionBlockers, "non-commercial", |_, nodes| {
        nodes.nth("terms", 0)["records"] = json!(["CC-BY-NC-4.0"]);
    });
}
