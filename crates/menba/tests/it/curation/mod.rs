//! `menba curate` and the `curate` step.

mod damage;
mod drafts;
mod evidence;
mod lexicon;
mod protocol;
mod step;

use serde_json::Value;

use crate::support::{Outcome, Workspace};

const RENAME: &str = "set: { file: out/regions.csv, key: TR-06, field: name, value: Angora }";

impl Workspace {
    /// [`Workspace::small`], after a run.
    fn curable() -> Self {
        let workspace = Self::small();
        workspace.menba(&["run"]).expect(0);
        workspace
    }

    fn curate(&self, arguments: &[&str]) -> Outcome {
        self.menba(&[&["--json", "curate"], arguments].concat())
    }

    /// Proposes actions, given a line each. What follows an empty line is added as it is.
    fn try_propose(&self, actions: &str) -> Outcome {
        let (actions, rest) = actions.split_once("\n\n").unwrap_or((actions, ""));
        let actions = actions.lines().map(|line| format!("  - {}\n", line.trim()));
        let actions: String = actions.collect();
        self.write(
            "fix.yaml",
            format!(
                "reason: A private remark\nactions:\n{actions}{}\n",
                rest.trim()
            ),
        );
        self.curate(&["propose", "fix.yaml"])
    }

    #[track_caller]
    fn propose(&self, actions: &str) -> String {
        id_of(self.try_propose(actions))
    }

    #[track_caller]
    fn accept(&self, proposal: &str) {
        self.curate(&["review", proposal, "--approve"]).expect(0);
        self.curate(&["decide", proposal]).expect(0);
    }

    /// Takes a proposal into `fixes@VERSION`, and makes the step `correct` apply that.
    #[track_caller]
    fn carry(&self, proposal: &str, version: u32) {
        self.accept(proposal);
        self.curate(&["apply", proposal]).expect(0);
        self.curate(&["release", &format!("fixes@{version}")])
            .expect(0);
        if version > 1 {
            self.edit(
                "menba.yaml",
                &format!("fixes@{}", version - 1),
                &format!("fixes@{version}"),
            );
        } else if !self.read("menba.yaml").contains("curate:") {
            self.add_curate_step(
                "out/regions.csv",
                "out/fixed.csv",
                "key: code, editorial: true",
            );
        }
    }

    /// Releases `output` in place of `input`.
    fn add_curate_step(&self, input: &str, output: &str, keys: &str) {
        let step = format!(
            "  correct:\n    curate: {{ input: {input}, release: fixes@1 }}\n    outputs:\n      {output}: {{ {keys} }}\nreleases:"
        );
        self.edit("menba.yaml", "releases:", &step);
        self.edit(
            "menba.yaml",
            &format!("outputs: [{input}]"),
            &format!("outputs: [{output}]"),
        );
    }

    /// Oldest first.
    fn event_kinds(&self) -> Vec<String> {
        let log = self.curate(&["log"]).expect(0).json();
        let events = log["events"].as_array().unwrap().iter().rev();
        events
            .map(|event| event["kind"].as_str().unwrap().into())
            .collect()
    }

    fn live_state(&self) -> Value {
        self.curate(&["state"]).expect(0).json()
    }
}

#[track_caller]
fn id_of(outcome: Outcome) -> String {
    outcome.expect(0).json()["id"].as_str().unwrap().into()
}

#[track_caller]
fn refused(outcome: Outcome, status: i32, code: &str) -> Outcome {
    let outcome = outcome.expect(status);
    assert_eq!(outcome.json()["error"]["code"], code, "{}", outcome.stderr);
    outcome
}
