//! Each of the thirteen sets, tripped alone on a private graph.

use menba_closure::graph::*;
use menba_model::vocabulary::BlockingSet::*;
use menba_model::vocabulary::*;
use menba_model::{ArtifactId, AssertionId, Digest, FileId, SourceId};
use menba_records::Row;

use crate::world::{Rule, World, edges};

/// `out/c.csv` has `records` records, of which the first two cite `raw/a.csv`.
fn partly_cited(records: Row) -> World {
    let mut world = World::new();
    world.source("raw/a.csv", EvidenceClass::Bundled, 4);
    world.step(
        "copy",
        "out/c.csv",
        records,
        &[("raw/a.csv", edges(&[(1, 1), (2, 2)]))],
    );
    world.release_file("out/c.csv");
    world
}

fn excluding(exclusions: impl Fn(&World) -> Vec<Exclusion>) -> World {
    let mut world = partly_cited(2);
    world.run("copy").account.partitions[0].excluded = exclusions(&world);
    world
}

fn fault(world: &mut World, step: &str, set: BlockingSet, file: &str, rows: &[Row]) {
    let (file, rows) = (world.id(file), world.set(rows.iter().copied()));
    let fault = Fault {
        set,
        file,
        rows,
        cause: "a rule is broken".into(),
        cure: "mend it".into(),
    };
    world.run(step).account.faults.push(fault);
}

#[test]
fn a_record_that_cites_nothing_lacks_support() {
    let world = partly_cited(3);
    assert_eq!(world.blocked(MissingSupport, 1), [3]);
    let item = &world.report().blocking[&MissingSupport].items[0];
    assert_eq!(
        (item.file.as_deref(), &*item.key),
        (Some("out/c.csv"), &["c-3".to_owned()][..])
    );
    assert!(item.cause.contains("`copy`") && item.cure.contains("`from`"));
}

#[test]
fn counts_are_complete_and_a_record_counts_once() {
    let mut world = partly_cited(50);
    fault(&mut world, "copy", MissingSupport, "out/c.csv", &[2, 3]);
    let report = world.try_check(&[], 3).unwrap().report;
    let blocking = &report.blocking[&MissingSupport];
    let listed: Vec<_> = blocking
        .items
        .iter()
        .map(|item| (item.row.unwrap(), item.cure == "mend it"))
        .collect();
    assert_eq!(
        (blocking.count, listed),
        (49, vec![(2, true), (3, true), (4, false)])
    );
}

#[test]
fn a_fault_blocks_only_a_release_that_it_reaches() {
    let mut world = World::plain();
    fault(&mut world, "first", MissingSupport, "work/b.csv", &[4]);
    world.publish();
    fault(&mut world, "first", MissingSupport, "work/b.csv", &[3, 4]);
    assert_eq!(world.blocked(MissingSupport, 1), [3]);
}

#[test]
fn one_cited_input_does_not_excuse_an_undeclared_one() {
    let mut world = World::plain();
    let account = &mut world.run("second").account;
    (account.links[1].basis, account.links[1].edges) = (Basis::Undeclared, None);
    let codes = account.links[1].input;
    account
        .partitions
        .retain(|partition| partition.input != codes);
    assert_eq!(world.blocked(MissingSupport, 3), [1, 2, 3]);
}

#[test]
fn whole_support_is_a_limitation_or_is_refused() {
    let mut world = World::new();
    world.source("raw/a.csv", EvidenceClass::Bundled, 4);
    world.step("sum", "out/c.csv", 2, &[("raw/a.csv", Rule::Whole)]);
    world.release_file("out/c.csv");
    assert_eq!(
        world.publish().open().report().unwrap().limitations,
        [Limitation::WholeFileLineage]
    );
    world.release().require_records = true;
    world.blocked(MissingSupport, 2);
}

#[test]
fn an_assertion_stands_in_only_where_the_output_is_editorial() {
    let mut world = partly_cited(3);
    world.support("copy", &[3], &[]);
    assert_eq!(world.blocked(MissingSupport, 1), [3]);
    world.editorial("out/c.csv", Editorial::Fields(vec!["value".into()]));
    assert_eq!(world.blocked(MissingSupport, 1), [3]);
    world.editorial("out/c.csv", Editorial::Records);
    assert_eq!(
        world.publish().open().report().unwrap().limitations,
        [Limitation::EditorialContent]
    );
}

#[test]
fn an_assertion_sets_only_editorial_fields() {
    let mut world = partly_cited(2);
    world.support("copy", &[1], &["value"]);
    assert_eq!(world.blocked(MissingSupport, 1), [1]);
    world.editorial("out/c.csv", Editorial::Fields(vec!["value".into()]));
    world.publish();
    world.support("copy", &[2], &["key"]);
    assert_eq!(world.blocked(MissingSupport, 1), [2]);
}

#[test]
fn a_curators_evidence_is_not_support() {
    let mut world = partly_cited(2);
    let run = world.run("copy");
    (run.kind, run.account.links[0].role) = (RunKind::Curation, Role::CurationBasis);
    run.account.partitions.clear();
    world.blocked(MissingSupport, 2);
}

#[test]
fn a_table_cannot_ride_inside_a_released_file() {
    let mut world = partly_cited(2);
    let mut twin = world.file("out/c.csv").clone();
    twin.profile.key.clear();
    (twin.id, twin.name) = (
        File::id_of(twin.artifact, &twin.profile),
        "out/c.csv#other".into(),
    );
    let run = world.run("copy");
    run.outputs.push(twin.id);
    run.account.links.push(Link {
        output: twin.id,
        ..run.account.links[0].clone()
    });
    world.graph.files.push(twin);
    world.blocked(MissingSupport, 2);
}

#[test]
fn nodes_that_no_root_uses_block_until_they_are_cut() {
    let mut world = World::plain();
    world.source("raw/idle.csv", EvidenceClass::Bundled, 1);
    world.step("idle", "work/idle.csv", 1, &[("raw/idle.csv", Rule::Whole)]);
    world.assertion();
    world.blocked(UnusedBundledEvidence, 5);
    let release = world.release().clone();
    world.graph = world.graph.cut(release);
    assert!(!world.publish().everything().contains("idle"));
}

#[test]
fn edges_dangle_or_do_not_fit() {
    let changes: [fn(&mut World); 11] = [
        |world| world.run("first").account.links[0].input = FileId::fresh(),
        |world| world.run("first").account.links[0].output = world.id("out/c.csv"),
        |world| world.run("first").account.links[0].role = Role::RightsBasis,
        |world| world.run("first").account.links[0].role = Role::CurationBasis,
        |world| world.run("first").account.links[0].edges = None,
        |world| {
            world.run("first").account.partitions[0].excluded[0].assertion =
                Some(AssertionId::fresh())
        },
        |world| world.run("first").account.partitions[0].excluded[0].rows = world.set([6, 7]),
        |world| world.origin("raw/a.csv").source = SourceId::fresh(),
        |world| world.file("raw/a.csv").artifact = ArtifactId::fresh(),
        |world| world.graph.sources.push(world.graph.sources[0].clone()),
        |world| world.release_file("raw/a.csv"),
    ];
    for change in changes {
        let mut world = World::plain();
        change(&mut world);
        world.blocked(DanglingOrIncompatibleEdges, 1);
    }
}

#[test]
fn runs_that_read_each_other_are_a_cycle() {
    let mut world = World::plain();
    let file = world.id("out/c.csv");
    world.run("first").inputs.push(RunInput {
        file,
        withheld: None,
    });
    world.blocked(LineageCycles, 2);
}

#[test]
fn a_source_inside_its_own_artifact_is_a_cycle() {
    let mut world = World::plain();
    world.graph.sources[0].system = Some(world.file("raw/a.csv").artifact.into());
    world.blocked(ContainmentCycles, 1);
}

#[test]
fn runs_are_incomplete() {
    let changes: [fn(&mut Run); 6] = [
        |run| run.status = TerminalStatus::Failed,
        |run| run.seal = None,
        |run| run.sandbox = None,
        |run| run.sandbox = Some(SandboxLevel::None),
        |run| run.executor = ExecutorClass::Reused,
        |run| {
            let codes = run.account.links.pop().unwrap().input;
            run.account
                .partitions
                .retain(|partition| partition.input != codes);
        },
    ];
    for change in changes {
        let mut world = World::plain();
        change(world.run("second"));
        world.blocked(IncompleteRuns, 1);
    }
}

#[test]
fn limitations_are_listed_or_seen() {
    let mut world = World::plain();
    assert_eq!(world.report().limitations, []);
    world.run("first").sandbox = Some(SandboxLevel::None);
    world.release().limitations.push(Limitation::UnconfinedRun);
    world.origin("raw/a.csv").retention = Retention::Reacquirable;
    let run = world.run("second");
    (run.sandbox, run.deterministic) = (Some(SandboxLevel::Files), false);
    run.account.links[0].basis = Basis::Reported;
    use Limitation::*;
    let expected = [
        UncheckedLineage,
        UnconfinedRun,
        NetworkNotConfined,
        NondeterministicRun,
        UnretainedSource,
    ];
    assert_eq!(
        world.publish().open().report().unwrap().limitations,
        expected
    );
}

#[test]
fn a_check_must_pass_on_these_outputs() {
    let checked = |kind, input| {
        let mut world = World::plain();
        let check = world.add_run("lint", kind, &[input]);
        world.release().checks.push(check);
        world
    };
    let mut world = checked(RunKind::Validation, "out/c.csv");
    assert_eq!(world.publish().open().graph().runs[2].step, "lint");
    world.run("lint").status = TerminalStatus::Failed;
    world.blocked(IncompleteRuns, 1);
    checked(RunKind::Validation, "work/b.csv").blocked(IncompleteRuns, 1);
    checked(RunKind::Transformation, "out/c.csv").blocked(IncompleteRuns, 1);
}

#[test]
fn counts_and_roots_disagree() {
    let changes: [fn(&mut World); 6] = [
        |world| {
            world.run("first").account.links[0]
                .edges
                .as_mut()
                .unwrap()
                .count += 1
        },
        |world| world.run("first").account.partitions[0].included.root = Digest::of(b""),
        |world| world.run("first").seal.as_mut().unwrap().input_root = Digest::of(b""),
        |world| world.run("first").seal.as_mut().unwrap().output_root = Digest::of(b""),
        |world| world.file("raw/a.csv").size += 1,
        |world| {
            world.run("first").account.partitions[0].included = world.set(1..=6);
            world.run("first").account.partitions[0].excluded.clear();
        },
    ];
    for change in changes {
        let mut world = World::plain();
        change(&mut world);
        world.blocked(CountOrRootDisagreements, 1);
    }
}

#[test]
fn released_keys_may_not_repeat() {
    let mut world = World::new();
    world.source("raw/a.csv", EvidenceClass::Bundled, 1);
    world.step_of(
        "copy",
        &[(
            "out/c.csv",
            "key\nx\ny\nx\n".into(),
            vec![("raw/a.csv", Rule::Whole)],
        )],
    );
    world.release_file("out/c.csv");
    assert_eq!(world.blocked(CountOrRootDisagreements, 2), [1, 3]);
}

#[test]
fn a_source_that_cannot_be_had_again_is_unverified() {
    let mut world = World::plain();
    world.origin("raw/codes.csv").retention = Retention::Unretained;
    world.blocked(UnverifiedTerminalSources, 1);
}

#[test]
fn a_record_with_no_disposition_is_a_gap() {
    let mut world = excluding(|world| vec![world.exclusion(ExclusionReason::Stale, [3])]);
    assert_eq!(world.blocked(IntakePartitionGaps, 1), [4]);
    world.run("copy").account.partitions.clear();
    assert_eq!(world.blocked(IntakePartitionGaps, 2), [3, 4]);
}

#[test]
fn the_intake_of_an_earlier_run_must_close_too() {
    let mut world = World::plain();
    world.run("first").account.partitions[0].excluded.clear();
    assert_eq!(world.blocked(IntakePartitionGaps, 1), [6]);
}

#[test]
fn a_record_has_one_disposition() {
    let world = excluding(|world| {
        vec![
            world.exclusion(ExclusionReason::Stale, [3, 4]),
            world.exclusion(ExclusionReason::Unsafe, [4]),
        ]
    });
    assert_eq!(world.blocked(IntakePartitionDuplicates, 1), [4]);
}

#[test]
fn a_duplicate_has_one_cited_representative() {
    let duplicates = |pairs: &[(Row, Row)]| {
        excluding(|world| {
            let of = Representatives {
                input: world.id("raw/a.csv"),
                edges: world.table(pairs),
            };
            let of = (!pairs.is_empty()).then_some(of);
            vec![Exclusion {
                of,
                ..world.exclusion(ExclusionReason::Duplicate, [3, 4])
            }]
        })
    };
    duplicates(&[(3, 1), (4, 1)]).publish();
    duplicates(&[]).blocked(IntakePartitionDuplicates, 2);
    for pairs in [&[(3, 1)][..], &[(3, 1), (4, 3)], &[(3, 1), (4, 1), (4, 2)]] {
        assert_eq!(duplicates(pairs).blocked(IntakePartitionDuplicates, 1), [4]);
    }
    assert_eq!(
        duplicates(&[(2, 1), (3, 1), (4, 1)]).blocked(IntakePartitionDuplicates, 1),
        [2]
    );
}

#[test]
fn a_cited_record_is_neither_excluded_nor_withheld() {
    let world = excluding(|world| vec![world.exclusion(ExclusionReason::Stale, [2, 3, 4])]);
    assert_eq!(world.blocked(IntakePartitionOverlaps, 1), [2]);
    let mut world = partly_cited(2);
    world.run("copy").inputs[0].withheld = Some(world.set([1, 4]));
    assert_eq!(world.blocked(IntakePartitionOverlaps, 1), [1]);
}

#[test]
fn an_unknown_licence_blocks() {
    let mut world = World::plain();
    world.graph.sources[1].license = None;
    world.blocked(RightsOrAttributionBlockers, 1);
}

#[test]
fn a_leak_blocks_and_nothing_is_stored() {
    let mut world = World::plain();
    world.graph.sources[0].version = Some("/home/maintainer/data".into());
    let blobs = world.store.0.lock().unwrap().len();
    world.blocked(PublicMetadataLeaks, 1);
    assert_eq!(world.store.0.lock().unwrap().len(), blobs);
}

#[test]
fn a_report_does_not_show_a_private_key() {
    let mut world = World::chain(EvidenceClass::Restricted);
    world.origin("raw/a.csv").private = vec!["key".into()];
    world.run("first").account.partitions[0].excluded.clear();
    let item = &world.report().blocking[&IntakePartitionGaps].items[0];
    assert_eq!((item.row, item.key.len()), (Some(6), 0));
}
