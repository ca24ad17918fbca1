//! Whether a release may draw on something under a given licence.

use menba_model::Result;

use super::term::{ALWAYS_ACCEPTED, Condition, License, Term};
use crate::bundle::format::BundleFormat;

pub(super) struct Policy {
    /// The choices that the release's own licence gives. Each must honour each source.
    choices: Vec<Vec<Term>>,
    accepted: Vec<Term>,
    /// Accepted with an assertion, which answers for their conditions.
    asserted: Vec<Term>,
    format: BundleFormat,
}

/// How a release uses a source.
#[derive(Clone, Copy)]
pub(super) struct Manner {
    pub credited: bool,
    pub adapted: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Objection {
    NotAccepted(Term),
    Dropped(Term, Condition),
    /// A share-alike licence, and one that the release's licence adds to it with `AND`.
    Joined(Term, Term),
    Adapted(Term),
    NoCredit(Term),
}

impl Policy {
    pub fn new(own: &License, format: BundleFormat) -> Result<Self> {
        let always = License::parse(ALWAYS_ACCEPTED)?;
        Ok(Self {
            choices: own.alternatives()?,
            accepted: own.terms().chain(always.terms()).collect(),
            asserted: Vec::new(),
            format,
        })
    }

    pub fn accept(&mut self, license: &License, with_assertion: bool) {
        self.accepted.extend(license.terms());
        if with_assertion {
            self.asserted.extend(license.terms());
        }
    }

    /// The obstacle that is nearest to being cured, if there is any.
    pub fn objection(&self, source: &License, manner: Manner) -> Option<Objection> {
        self.choices.iter().find_map(|choice| {
            let against = |term: &Term| self.against(term, choice, manner);
            if source.holds(|term| against(term).is_none()) {
                return None;
            }
            let objections = source.terms().filter_map(|term| against(&term));
            objections.min_by_key(|objection| match objection {
                Objection::NoCredit(_) => 0,
                Objection::NotAccepted(_) => 1,
                Objection::Dropped(..) | Objection::Joined(..) | Objection::Adapted(_) => 2,
            })
        })
    }

    fn against(&self, term: &Term, choice: &[Term], manner: Manner) -> Option<Objection> {
        let among = |list: &[Term]| list.iter().any(|listed| listed.covers(term));
        // A broken condition comes first, since `accepts` alone would not cure it.
        if let Some(objection) = self.broken_condition(term, choice, manner)
            && !among(&self.asserted)
        {
            Some(objection)
        } else if !among(&self.accepted) {
            Some(Objection::NotAccepted(term.clone()))
        } else {
            (term.needs_credit() && !manner.credited).then(|| Objection::NoCredit(term.clone()))
        }
    }

    fn broken_condition(&self, term: &Term, choice: &[Term], manner: Manner) -> Option<Objection> {
        if manner.adapted && term.has(Condition::NoDerivatives, self.format) {
            Some(Objection::Adapted(term.clone()))
        } else if let Some(condition) = term.dropped_by(choice, self.format) {
            Some(Objection::Dropped(term.clone(), condition))
        } else {
            let other = term.spoilt_by(choice, self.format)?;
            Some(Objection::Joined(term.clone(), other.clone()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The release's licence, its `accepts` (`!` marks an assertion), the source's licence, and
    /// the verdict.
    const CASES: &str = "
        MIT | | CC0-1.0 | ok
        MIT | | unlicense | ok
        MIT | | PDDL-1.0 | ok
        MIT | | MIT | ok
        MIT | | CC-BY-4.0 | not accepted
        MIT | CC-BY-4.0 | cc-by-4.0 | ok
        MIT | CC-BY-4.0 | CC-BY-3.0 | not accepted
        MIT | CC-BY-4.0 | CC-BY-3.0+ | ok
        MIT | CC-BY-3.0+ | CC-BY-4.0 | ok
        MIT | CC-BY-3.0+ | CC-BY-2.0 | not accepted
        MIT | | GPL-3.0-only OR MIT | ok
        MIT | | Apache-2.0 AND MIT | not accepted
        MIT | Apache-2.0 | (Apache-2.0 AND MIT) OR ODbL-1.0 | ok
        MIT | Apache-2.0 | Apache-2.0 WITH LLVM-exception | ok
        MIT | Apache-2.0 WITH LLVM-exception | Apache-2.0 | not accepted
        MIT | Apache-2.0 | Apache-2.0 WITH AdditionRef-clause | not accepted
        MIT | | LicenseRef-ours | not accepted
        MIT | LicenseRef-ours | LicenseRef-ours | ok
        MIT | LicenseRef-ours-2+1 | LicenseRef-ours | bad
        LicenseRef-ours | | LicenseRef-ours | ok
        CC0-1.0 | CC-BY-SA-4.0 | CC-BY-SA-4.0 | share-alike
        CC0-1.0 | !CC-BY-SA-4.0 | CC-BY-SA-4.0 | ok
        CC0-1.0 | !CC-BY-SA-4.0 | CC-BY-SA-3.0 | share-alike
        CC-BY-SA-4.0 | | CC-BY-SA-3.0 | not accepted
        CC-BY-SA-4.0 | CC-BY-SA-3.0 | CC-BY-SA-3.0 | ok
        CC-BY-SA-4.0 | CC-BY-SA-3.0-DE | CC-BY-SA-3.0-DE | ok
        CC-BY-SA-3.0 | CC-BY-SA-4.0 | CC-BY-SA-4.0 | share-alike
        CC-BY-SA-4.0 | CC-BY-SA-1.0 | CC-BY-SA-1.0 | share-alike
        CC-BY-NC-SA-4.0 | CC-BY-SA-4.0 | CC-BY-SA-4.0 | share-alike
        GPL-3.0-only | CC-BY-SA-4.0 | CC-BY-SA-4.0 | ok
        CC-BY-SA-4.0 | GPL-3.0-only | GPL-3.0-only | share-alike
        CC-BY-SA-4.0 | ODbL-1.0 | ODbL-1.0 | share-alike
        ODbL-1.0 | | ODbL-1.0 | ok
        GPL-3.0-only | | GPL-2.0-or-later | ok
        GPL-3.0-only | | GPL-2.0+ | ok
        GPL-3.0-only | GPL-2.0-only | GPL-2.0-only | share-alike
        GPL-2.0-or-later | | GPL-2.0-only | share-alike
        GPL-2.0-only | LGPL-2.1-only | LGPL-2.1-only | ok
        GPL-2.0-only | LGPL-3.0-only | LGPL-3.0-only | share-alike
        CC-BY-SA-4.0 OR MIT | | CC-BY-SA-4.0 | share-alike
        CC-BY-SA-4.0 AND MIT | | CC-BY-SA-4.0 | ok
        CC-BY-SA-4.0 OR ODbL-1.0 | | ODbL-1.0 OR CC-BY-SA-4.0 | ok
        CC-BY-4.0 | CC-BY-NC-4.0 | CC-BY-NC-4.0 | non-commercial
        CC-BY-NC-SA-4.0 | CC-BY-NC-4.0 | CC-BY-NC-4.0 | ok
        CC-BY-NC-4.0 | CC-BY-NC-SA-4.0 | CC-BY-NC-SA-4.0 | share-alike
        CC-BY-4.0 | CC-BY-ND-4.0 | CC-BY-ND-4.0 | no-derivatives
        CC-BY-ND-4.0 | | CC-BY-ND-4.0 | ok
        CC-BY-SA-4.0 AND CC-BY-NC-4.0 | | CC-BY-SA-4.0 | joined
        CC-BY-SA-4.0 AND CC-BY-ND-4.0 | | CC-BY-SA-4.0 | joined
        CC-BY-SA-4.0 AND CC-BY-NC-SA-4.0 | | CC-BY-NC-SA-4.0 | joined
        CC-BY-SA-4.0 AND LicenseRef-ours | | CC-BY-SA-4.0 | joined
        CC-BY-SA-4.0 AND ODbL-1.0 | | ODbL-1.0 | joined
        GPL-2.0-only AND GPL-3.0-only | | GPL-2.0-only | joined
        CC-BY-SA-4.0 AND (MIT OR CC-BY-NC-4.0) | | CC-BY-SA-4.0 | joined
        CC-BY-SA-4.0 AND ODbL-1.0 | !ODbL-1.0 | ODbL-1.0 | ok
        CC-BY-SA-4.0 AND ODbL-1.0 | | ODbL-1.0 OR CC0-1.0 | ok
        CC-BY-SA-4.0 AND CC-BY-4.0 | | CC-BY-SA-4.0 | ok
        CC-BY-SA-4.0 AND CC-BY-SA-3.0 | | CC-BY-SA-4.0 AND CC-BY-SA-3.0 | ok
        CC-BY-NC-SA-4.0 AND CC-BY-NC-4.0 | | CC-BY-NC-SA-4.0 | ok
        GPL-3.0-only AND CC-BY-SA-4.0 AND LGPL-3.0-only | | CC-BY-SA-4.0 | ok
        MIT | CPAL-1.0 | CPAL-1.0 | share-alike
        CPAL-1.0 | | CPAL-1.0 | ok
        MIT | Apache-2.0 | apache-2.0 WITH llvm-EXCEPTION | ok
        MIT | | NOASSERTION | bad
        MIT | | MIT OR | bad
        MIT | | public domain | bad";

    fn verdict(own: &str, accepts: &str, source: &str, credited: bool) -> Result<String> {
        let mut policy = Policy::new(&License::parse(own)?, BundleFormat::CURRENT)?;
        let adapted = false;
        let manner = Manner { credited, adapted };
        if !accepts.is_empty() {
            let license = License::parse(accepts.trim_start_matches('!'))?;
            policy.accept(&license, accepts.starts_with('!'));
        }
        Ok(match policy.objection(&License::parse(source)?, manner) {
            None => "ok".into(),
            Some(Objection::NotAccepted(_)) => "not accepted".into(),
            Some(Objection::Dropped(_, condition)) => condition.to_string(),
            Some(Objection::Joined(..)) => "joined".into(),
            Some(Objection::Adapted(_)) => "adapted".into(),
            Some(Objection::NoCredit(_)) => "no credit".into(),
        })
    }

    #[test]
    fn licences_are_judged_as_their_texts_say() {
        for case in CASES.trim().lines() {
            let cells: Vec<&str> = case.split('|').map(str::trim).collect();
            let found = verdict(cells[0], cells[1], cells[2], true).unwrap_or("bad".into());
            assert_eq!(found, cells[3], "{case}");
        }
    }

    #[test]
    fn a_bundle_of_the_first_format_is_judged_as_it_was() {
        let manner = Manner {
            credited: true,
            adapted: false,
        };
        for (own, source) in [
            ("ODbL-1.0 AND CC-BY-SA-4.0", "ODbL-1.0"),
            ("MIT", "CPAL-1.0"),
        ] {
            let [own, source] = [own, source].map(|text| License::parse(text).unwrap());
            let objects = |format| {
                let mut policy = Policy::new(&own, format).unwrap();
                policy.accept(&source, false);
                policy.objection(&source, manner).is_some()
            };
            assert!(!objects(BundleFormat::V1) && objects(BundleFormat::V2));
        }
    }

    #[test]
    fn credit_is_due_unless_some_side_asks_for_none() {
        let uncredited = |source| verdict("CC-BY-4.0", "LicenseRef-ours", source, false).unwrap();
        assert_eq!(uncredited("CC-BY-4.0"), "no credit");
        assert_eq!(uncredited("CC-BY-4.0 AND CC0-1.0"), "no credit");
        assert_eq!(uncredited("CC-BY-4.0 OR CC0-1.0"), "ok");
        assert_eq!(uncredited("LicenseRef-ours"), "ok");
    }

    #[test]
    fn a_licence_with_too_many_choices_is_refused() {
        let own = ["(MIT OR ISC)"; 40].join(" AND ");
        let error = verdict(&own, "", "MIT", true).unwrap_err();
        assert!(error.message().contains("64 choices"));
    }
}
