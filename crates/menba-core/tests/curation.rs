//! What a command line cannot stage: signatures made elsewhere, and long random histories.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::fs;

use menba_closure::signature::SigningKey;
use menba_core::{Project, RunOptions};
use menba_curation::{Ballot, Curation, Draft, REVIEW_NAMESPACE};
use menba_model::vocabulary::ReviewVerdict;
use menba_model::{Code, ErrorKind, Page, ProposalId, ReleaseName};
use menba_workspace::{Settings, signing_key};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tempfile::TempDir;

const PIPELINE: &str = "
menba: 1
project: words
sources:
  list: { license: CC0-1.0, files: { in.csv: { key: id } } }
";
const UPSTREAM: u32 = 6;

fn project() -> (TempDir, Project, SigningKey) {
    let folder = TempDir::new().unwrap();
    let rows = (0..UPSTREAM).map(|id| format!("{id},v0,v0\n"));
    fs::write(folder.path().join("menba.yaml"), PIPELINE).unwrap();
    fs::write(
        folder.path().join("in.csv"),
        "id,a,b\n".to_owned() + &rows.collect::<String>(),
    )
    .unwrap();
    let mut settings = Settings::default();
    settings.home = Some(folder.path().join("home"));

    let key = signing_key(&settings).unwrap();
    let project = Project::open_or_create(folder.path(), settings).unwrap();
    project.run(&RunOptions::default(), &()).unwrap();
    (folder, project, key)
}

fn draft(actions: &[String]) -> Draft {
    let text = format!("{{ reason: why, actions: [{}] }}", actions.join(", "));
    Draft::parse(text.as_bytes()).unwrap()
}

fn approval(proposal: ProposalId, key: &SigningKey) -> Ballot {
    Ballot {
        proposal,
        revision: None,
        reviewer: key.public_key(),
        verdict: ReviewVerdict::Approved,
        comment: String::new(),
    }
}

#[test]
fn a_signature_holds_for_one_key_verdict_revision_and_epoch() {
    let (_folder, project, key) = project();
    let (curation, me) = (project.curation().unwrap(), key.public_key());
    let id = curation
        .propose(&draft(&[Step::Retire(1).yaml()]), &me)
        .unwrap()
        .id;
    let ballot = approval(id, &key);
    let text = || curation.text_to_sign(&ballot).unwrap();
    let refuses = |ballot: &Ballot, signature: &str| {
        let error = curation.review(ballot, signature.as_bytes()).unwrap_err();
        assert_eq!(error.code(), Code::BadSignature);
    };
    refuses(&ballot, "no signature");
    refuses(&ballot, &key.sign("menba", &text()).unwrap());
    refuses(
        &ballot,
        &SigningKey::generate()
            .unwrap()
            .sign(REVIEW_NAMESPACE, &text())
            .unwrap(),
    );
    let signed = key.sign(REVIEW_NAMESPACE, &text()).unwrap();
    let verdict = ReviewVerdict::Rejected;
    refuses(
        &Ballot {
            verdict,
            ..ballot.clone()
        },
        &signed,
    );
    let comment = "Not said".into();
    refuses(
        &Ballot {
            comment,
            ..ballot.clone()
        },
        &signed,
    );
    curation.revise(id, None, &me).unwrap();
    refuses(&ballot, &signed);
    let signed = key.sign(REVIEW_NAMESPACE, &text()).unwrap();
    project.set_quorum(2).unwrap();
    refuses(&ballot, &signed);
    let signed = key.sign(REVIEW_NAMESPACE, &text()).unwrap();
    assert_eq!(
        curation
            .review(&ballot, signed.as_bytes())
            .unwrap()
            .revision,
        2
    );
}

#[derive(Clone, Copy)]
enum Step {
    Set(u32, usize, u32),
    Add(u32, u32),
    Retire(u32),
    Restore(u32),
    Merge(u32, u32),
}

/// The slow and obvious state: each record's two values, and whether it is in the file.
type Model = BTreeMap<u32, ([u32; 2], bool)>;

impl Step {
    /// One that the model allows, more often than not.
    fn random(random: &mut StdRng, model: &Model) -> Self {
        let (id, value) = (
            random.random_range(0..UPSTREAM + 3),
            random.random_range(0..4),
        );
        match (model.get(&id), random.random_range(0..6)) {
            (None, _) => Self::Add(id, value),
            (Some((_, false)), 1..) => Self::Restore(id),
            (_, 4) => Self::Retire(id),
            (_, 5) => Self::Merge(id, random.random_range(0..UPSTREAM)),
            _ => Self::Set(id, random.random_range(0..2), value),
        }
    }

    fn yaml(self) -> String {
        let (kind, id, rest) = match self {
            Self::Set(id, field, value) => (
                "set",
                id,
                format!("field: {}, value: v{value}", ["a", "b"][field]),
            ),
            Self::Add(id, value) => ("add", id, format!("values: {{ a: v{value}, b: v0 }}")),
            Self::Retire(id) => ("retire", id, String::new()),
            Self::Restore(id) => ("restore", id, String::new()),
            Self::Merge(id, into) => ("merge", id, format!("into: {into}")),
        };
        format!("{{ {kind}: {{ file: in.csv, key: {id}, {rest} }} }}")
    }

    fn apply(self, model: &mut Model) {
        match self {
            Self::Set(id, field, value) => model.get_mut(&id).unwrap().0[field] = value,
            Self::Add(id, value) => _ = model.insert(id, ([value, 0], true)),
            Self::Retire(id) | Self::Merge(id, _) => model.get_mut(&id).unwrap().1 = false,
            Self::Restore(id) => model.get_mut(&id).unwrap().1 = true,
        }
    }
}

/// Proposes and accepts some random steps, unless they are impossible.
fn accept_some(
    curation: &Curation<'_>,
    key: &SigningKey,
    random: &mut StdRng,
    model: &Model,
) -> Option<(ProposalId, Vec<Step>)> {
    let steps = (0..random.random_range(1..4)).map(|_| Step::random(random, model));
    let mut steps: Vec<Step> = steps.collect();
    // A step that changes nothing is left out of its proposal, so it cannot go stale.
    steps.retain(
        |step| !matches!(*step, Step::Set(id, field, value) if model[&id].0[field] == value),
    );
    let actions: Vec<String> = steps.iter().map(|step| step.yaml()).collect();
    let id = match curation.propose(&draft(&actions), &key.public_key()) {
        Err(error) if error.kind() == ErrorKind::Input => return None,
        proposed => proposed.unwrap().id,
    };
    let ballot = approval(id, key);
    let signature = key
        .sign(REVIEW_NAMESPACE, &curation.text_to_sign(&ballot).unwrap())
        .unwrap();
    curation.review(&ballot, signature.as_bytes()).unwrap();
    curation.decide(id, &key.public_key()).unwrap();
    Some((id, steps))
}

#[test]
fn state_rebuilt_from_the_releases_equals_the_live_state() {
    let (mut applied, mut failed) = (0, 0);
    for seed in 0..3 {
        let (folder, project, key) = project();
        let (curation, me) = (project.curation().unwrap(), key.public_key());
        let random = &mut StdRng::seed_from_u64(seed);
        let mut model: Model = (0..UPSTREAM).map(|id| (id, ([0, 0], true))).collect();
        let state_of = |release: Option<&ReleaseName>| {
            let state = curation.state(release, Page::ALL).unwrap();
            (state.root, serde_json::to_value(state.records).unwrap())
        };
        let live = || state_of(None);
        let mut released = Vec::new();
        for version in 1..=4 {
            let before = applied;
            while applied < before + 3 {
                // Proposals made on one state compete.
                let rivals: Vec<_> = (0..3)
                    .filter_map(|_| accept_some(&curation, &key, random, &model))
                    .collect();
                for (id, steps) in rivals {
                    let state = live();
                    if let Err(error) = curation.apply(id, &me) {
                        assert_eq!(
                            (error.code(), live()),
                            (Code::StaleState, state),
                            "seed {seed}"
                        );
                        failed += 1;
                        continue;
                    }
                    steps.into_iter().for_each(|step| step.apply(&mut model));
                    applied += 1;
                }
            }
            let name = format!("fixes@{version}").parse().unwrap();
            let root = curation.release(&name, &me).unwrap().state_root;
            assert_eq!(root, curation.state(None, Page::ALL).unwrap().root);
            released.push((name, live(), model.clone()));
        }
        for (name, live, model) in released {
            curation.rebuild_state(&name).unwrap();
            assert_eq!(state_of(Some(&name)), live, "seed {seed}, {name}");
            let step = format!(
                "steps:\n  fix: {{ curate: {{ input: in.csv, release: {name} }}, outputs: {{ out.csv: {{ editorial: true }} }} }}"
            );
            fs::write(
                folder.path().join("menba.yaml"),
                format!("{PIPELINE}{step}"),
            )
            .unwrap();
            assert!(
                project
                    .run(&RunOptions::default(), &())
                    .unwrap()
                    .succeeded()
            );
            let kept = model.iter().filter(|(_, (_, kept))| *kept);
            let rows: String = kept
                .map(|(id, ([a, b], _))| format!("{id},v{a},v{b}\n"))
                .collect();
            let written = fs::read_to_string(folder.path().join("out.csv")).unwrap();
            assert_eq!(written, format!("id,a,b\n{rows}"), "seed {seed}, {name}");
        }
    }
    assert!(failed > 0, "no transaction went stale in {applied}");
}
