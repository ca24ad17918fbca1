//! What each step's lineage rests on, as `check` and `verify` tell it.

use menba_model::vocabulary::{Basis, ExclusionReason};
use serde::Serialize;

use crate::graph::{Assurance, Graph, Link, Tested, Trial};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StepAssurance {
    pub step: String,
    /// The weakest of its rules, those about opaque files included.
    #[serde(flatten)]
    pub tested: Tested,
    /// The same in words.
    pub summary: String,
    /// Those between files that are shown.
    pub rules: Vec<RuleAssurance>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RuleAssurance {
    pub output: String,
    pub input: String,
    pub rule: Basis,
    pub assurance: Assurance,
    pub trial: Option<Trial>,
    pub context: Vec<String>,
}

fn in_words(tested: &Tested) -> String {
    let mut words = tested.assurance.describe(tested.trial);
    if tested.context {
        words.push_str("; some fields depend on whole inputs");
    }
    if !tested.unchecked_exclusions.is_empty() {
        let reasons = tested.unchecked_exclusions.iter();
        let reasons: Vec<_> = reasons.copied().map(ExclusionReason::as_str).collect();
        words.push_str(&format!("; no rule tests {}", reasons.join(", ")));
    }
    words
}

/// For each step behind a candidate's release, in dependency order. A bundle of format 1 has none.
pub fn assurances(graph: &Graph) -> Vec<StepAssurance> {
    let claimed = graph.claimed_files();
    let rule = |link: &Link| {
        Some(RuleAssurance {
            output: graph.file(link.output)?.name.clone(),
            input: graph.file(link.input)?.name.clone(),
            rule: link.basis,
            assurance: link.assurance(),
            trial: link.trial,
            context: link.context.clone(),
        })
    };
    let steps = graph.runs.iter().filter_map(|run| {
        let links = run.account.links.iter();
        let links = links.filter(|link| link.via.is_none() && claimed.contains(&link.output));
        Some(StepAssurance {
            step: run.step.clone(),
            summary: in_words(run.account.tested.as_ref()?),
            tested: run.account.tested.clone()?,
            rules: links.filter_map(rule).collect(),
        })
    });
    steps.collect()
}
