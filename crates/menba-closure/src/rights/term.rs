//! One licence of an SPDX expression, and the conditions that it puts on a release.

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use menba_model::{Code, Error, Result};
use spdx::expression::{ExprNode, Operator};
use spdx::{AdditionItem, Expression, LicenseItem, LicenseReq, ParseMode};

use super::copyleft::is_share_alike;
use crate::bundle::format::BundleFormat;

/// Licences that ask for no credit. A `LicenseRef` is not known to ask for any either.
const WITHOUT_CREDIT: &[&str] = &[
    "0BSD",
    "CC-PDDC",
    "CC-PDM-1.0",
    "CC0-1.0",
    "DL-DE-ZERO-2.0",
    "MIT-0",
    "PDDL-1.0",
    "Unlicense",
    "WTFPL",
];

/// Licences that every release accepts.
pub(super) const ALWAYS_ACCEPTED: &str = "CC0-1.0 OR Unlicense OR PDDL-1.0";

/// The listed spelling of each identifier and exception, by its lower case.
static LISTED: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
    let licenses = spdx::identifiers::LICENSES.iter().map(|it| it.name);
    let names = licenses.chain(spdx::identifiers::EXCEPTIONS.iter().map(|it| it.name));
    names.map(|it| (it.to_ascii_lowercase(), it)).collect()
});

const MOST_ALTERNATIVES: usize = 64;

/// A parsed SPDX expression.
pub(super) struct License(Expression);

impl License {
    pub fn parse(text: &str) -> Result<Self> {
        let mode = ParseMode {
            allow_deprecated: true,
            allow_postfix_plus_on_gpl: true,
            ..ParseMode::STRICT
        };
        // SPDX identifiers compare without regard to case, but the parser wants the listed case.
        let is_separator = |c: char| c.is_whitespace() || "()+".contains(c);
        let mut listed = String::new();
        for piece in text.trim().split_inclusive(is_separator) {
            let word = piece.trim_end_matches(is_separator);
            let name = LISTED.get(&word.to_ascii_lowercase()).copied();
            listed.extend([name.unwrap_or(word), &piece[word.len()..]]);
        }
        let expression = Expression::parse_mode(&listed, mode)
            .map_err(|cause| bad_license(cause.reason.to_string()))?;
        let license = Self(expression);
        if license.terms().any(|term| term.name == "NOASSERTION") {
            return Err(bad_license("it states that the licence is not known"));
        }
        Ok(license)
    }

    pub fn terms(&self) -> impl Iterator<Item = Term> {
        self.0.requirements().map(|item| Term::from(&item.req))
    }

    /// `OR` needs one side and `AND` both.
    pub fn holds(&self, mut test: impl FnMut(&Term) -> bool) -> bool {
        self.0.evaluate(|requirement| test(&requirement.into()))
    }

    /// The choices that a recipient has, each a list of licences that apply together.
    pub fn alternatives(&self) -> Result<Vec<Vec<Term>>> {
        let mut stack: Vec<Vec<Vec<Term>>> = Vec::new();
        for node in self.0.iter() {
            let mut pop = || stack.pop().expect("a parsed expression is balanced");
            let choices = match node {
                ExprNode::Req(item) => vec![vec![Term::from(&item.req)]],
                ExprNode::Op(Operator::Or) => [pop(), pop()].concat(),
                ExprNode::Op(Operator::And) => {
                    let (left, right) = (pop(), pop());
                    let with = |one: &Vec<Term>| -> Vec<Vec<Term>> {
                        let joined = |other: &Vec<Term>| [one.clone(), other.clone()].concat();
                        right.iter().map(joined).collect()
                    };
                    left.iter().flat_map(with).collect()
                }
            };
            if choices.len() > MOST_ALTERNATIVES {
                return Err(bad_license(format!(
                    "it offers more than {MOST_ALTERNATIVES} choices"
                )));
            }
            stack.push(choices);
        }
        Ok(stack.concat())
    }
}

fn bad_license(cause: impl Into<String>) -> Error {
    Error::input(Code::BadLicense, cause)
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Term {
    /// The identifier, less any `-only`, `-or-later` or `+`.
    name: String,
    or_later: bool,
    /// What follows `WITH`.
    addition: Option<AdditionItem>,
    /// Its entry in the SPDX list. A `LicenseRef` has none.
    pub listed: Option<spdx::LicenseId>,
    text: String,
}

impl From<&LicenseReq> for Term {
    fn from(requirement: &LicenseReq) -> Self {
        let (name, or_later) = match &requirement.license {
            LicenseItem::Spdx { id, or_later } => match id.name.strip_suffix("-or-later") {
                Some(name) => (name.to_owned(), true),
                None => (id.name.trim_end_matches("-only").to_owned(), *or_later),
            },
            LicenseItem::Other(reference) => (reference.to_string(), false),
        };
        Self {
            name,
            or_later,
            addition: requirement.addition.clone(),
            listed: requirement.license.id(),
            text: requirement.to_string(),
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A condition that outlives the source: the release's own licence must carry it on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Condition {
    NoDerivatives,
    NonCommercial,
    ShareAlike,
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoDerivatives => "no-derivatives",
            Self::NonCommercial => "non-commercial",
            Self::ShareAlike => "share-alike",
        })
    }
}

impl Term {
    /// `CC-BY-SA-3.0-DE` is of the family `CC-BY-SA`, at version 3.0.
    fn family_and_version(&self) -> (&str, Vec<u32>) {
        let version = self.listed.and_then(spdx::LicenseId::version);
        let split = version.and_then(|version| {
            let family = &self.name[..self.name.find(&format!("-{version}"))?];
            let numbers = version.split('.').filter_map(|part| part.parse().ok());
            Some((family, numbers.collect()))
        });
        split.unwrap_or((&self.name, Vec::new()))
    }

    /// Whether `other` is this licence, or a later version of it that this one offers.
    fn offers(&self, other: &Self) -> bool {
        let (family, version) = self.family_and_version();
        let (other_family, other_version) = other.family_and_version();
        self.name == other.name
            || self.or_later && family == other_family && other_version > version
    }

    /// Whether a release that lists this licence thereby lists `source`.
    pub fn covers(&self, source: &Self) -> bool {
        (self.offers(source) || source.offers(self)) && source.may_become(self.addition.as_ref())
    }

    /// Whether whoever has something under this licence may pass it on under `other`.
    pub fn allows(&self, other: &Self) -> bool {
        self.offers(other)
            && (self.or_later || !other.or_later)
            && self.may_become(other.addition.as_ref())
    }

    /// A listed exception only adds permissions, so it may be dropped. Nothing may be added.
    fn may_become(&self, addition: Option<&AdditionItem>) -> bool {
        self.addition.as_ref() == addition
            || matches!(
                (&self.addition, addition),
                (Some(AdditionItem::Spdx(_)), None)
            )
    }

    pub fn needs_credit(&self) -> bool {
        self.listed.is_some() && !WITHOUT_CREDIT.contains(&self.name.as_str())
    }

    pub fn has(&self, condition: Condition, format: BundleFormat) -> bool {
        let Some(listed) = self.listed else {
            return false;
        };
        let family = self.family_and_version().0;
        let element = |code| family.starts_with("CC-") && family.split('-').any(|it| it == code);
        match condition {
            Condition::NoDerivatives => element("ND"),
            Condition::NonCommercial => {
                element("NC") || matches!(family, "NCGL-UK" | "PolyForm-Noncommercial")
            }
            Condition::ShareAlike => is_share_alike(listed, format),
        }
    }

    /// The first of its conditions that none of the licences in `release` carries on.
    pub fn dropped_by(&self, release: &[Self], format: BundleFormat) -> Option<Condition> {
        use Condition::{NoDerivatives, NonCommercial, ShareAlike};
        let carried = |condition| {
            release.iter().any(|ours| match condition {
                NoDerivatives | NonCommercial => ours.has(condition, format),
                ShareAlike => self.may_be_shared_as(ours),
            })
        };
        [NoDerivatives, NonCommercial, ShareAlike]
            .into_iter()
            .find(|&condition| self.has(condition, format) && !carried(condition))
    }

    /// The licence in `release` that adds what this share-alike licence forbids, if one does.
    pub fn spoilt_by<'a>(&self, release: &'a [Self], format: BundleFormat) -> Option<&'a Self> {
        use Condition::{NoDerivatives, NonCommercial, ShareAlike};
        if format < BundleFormat::V2 || !self.has(ShareAlike, format) {
            return None;
        }
        let spoils = |carrier: &Self, other: &Self| {
            let adds = |condition| other.has(condition, format) && !carrier.has(condition, format);
            let fits = other.may_be_shared_as(carrier) || carrier.may_be_shared_as(other);
            // Nothing is known of a `LicenseRef`, so it may restrict anything.
            other.listed.is_none()
                || adds(NoDerivatives)
                || adds(NonCommercial)
                || other.has(ShareAlike, format) && !fits
        };
        let carriers = release.iter().filter(|ours| self.may_be_shared_as(ours));
        let spoilers = carriers.map(|it| release.iter().find(|other| spoils(it, other)));
        spoilers.collect::<Option<Vec<_>>>()?.first().copied()
    }

    /// Whether this share-alike licence lets an adaptation go out under `ours`.
    fn may_be_shared_as(&self, ours: &Self) -> bool {
        if !self.may_become(ours.addition.as_ref()) {
            return false;
        }
        let (family, version) = self.family_and_version();
        let (our_family, our_version) = ours.family_and_version();
        let (version, our_version) = (version.as_slice(), our_version.as_slice());
        match (family, our_family) {
            // From 2.0 on, these allow any later version and any port.
            ("CC-BY-SA", "CC-BY-SA") | ("CC-BY-NC-SA", "CC-BY-NC-SA") if version >= &[2, 0][..] => {
                our_version >= version
            }
            // The two licences that Creative Commons has declared compatible with BY-SA 4.0.
            ("CC-BY-SA", "GPL") => version == [4, 0] && our_version == [3, 0] && !ours.or_later,
            ("CC-BY-SA", "LAL") => version == [4, 0] && our_version == [1, 3],
            ("LGPL", "GPL") if version < &[3, 0][..] => our_version >= &[2, 0][..],
            ("LGPL", "GPL") => our_version == [3, 0] && (self.or_later || !ours.or_later),
            _ => self.offers(ours) && (self.or_later || !ours.or_later),
        }
    }
}
