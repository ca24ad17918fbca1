//! Who may administer a ledger, approve its releases and review its corrections.
//!
//! Every change starts a new epoch. Each epoch's root binds the one before it and is signed by an
//! admin of that one, and the whole chain is checked whenever it is read.

#![warn(missing_docs)]

use std::collections::BTreeSet;

use menba_closure::signature;
use menba_closure::signature::{PublicKey, SigningKey};
use menba_model::rows::AuthorityEpoch;
use menba_model::vocabulary::AuthorityRole;
use menba_model::{Code, Digest, Error, LedgerId, Result, canonical};
use menba_store::{Select, Tx};
use serde::{Deserialize, Serialize};

use crate::{Workspace, signing_key};

const FORMAT: &str = "menba-authority-v1";
const NAMESPACE: &str = "menba-authority";
/// The name of the key that creates a ledger.
const FOUNDER: &str = "founder";

/// The keys of one epoch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Authority {
    /// The ledger that it governs.
    pub ledger: LedgerId,
    /// From 1.
    pub epoch: u64,
    /// The root of the epoch before.
    pub previous: Option<Digest>,
    /// How many reviewers must approve a correction.
    pub quorum: u64,
    /// No two share a name or a key.
    pub members: Vec<Member>,
}

/// Someone who holds a role.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Member {
    /// A name for people to read.
    pub name: String,
    /// The key that they sign with.
    pub key: PublicKey,
    /// What they may do.
    pub roles: BTreeSet<AuthorityRole>,
}

#[derive(Serialize, Deserialize)]
struct Seal {
    format: String,
    signature: String,
    time: String,
}

/// Every epoch, each checked against the one before it.
pub struct Epochs {
    earlier: Vec<Authority>,
    current: Authority,
}

impl Epochs {
    /// As the ledger has them now.
    pub fn load(workspace: &Workspace) -> Result<Self> {
        Self::of(workspace.ledger().select(Select::all())?)
    }

    /// As they stay until the transaction ends.
    pub fn current_in(tx: &mut Tx<'_>) -> Result<Self> {
        Self::of(tx.select(Select::all())?)
    }

    /// The last.
    pub fn current(&self) -> &Authority {
        &self.current
    }

    /// The one with this number, or else the last.
    pub fn at(&self, epoch: u64) -> &Authority {
        let mut earlier = self.earlier.iter();
        earlier
            .find(|it| it.epoch == epoch)
            .unwrap_or(&self.current)
    }

    fn of(rows: Vec<AuthorityEpoch>) -> Result<Self> {
        let mut earlier = Vec::new();
        for row in rows {
            let epoch = Authority::following(earlier.last(), &row);
            earlier.push(epoch.map_err(|it| it.at(format!("authority epoch {}", row.epoch)))?);
        }
        let current = earlier.pop().ok_or_else(|| {
            Error::refused(Code::NoAuthority, "this ledger has no admin yet")
                .with_hint("`menba run` makes your key its first")
        })?;
        Ok(Self { earlier, current })
    }
}

impl Authority {
    /// The current epoch.
    pub fn load(workspace: &Workspace) -> Result<Self> {
        Ok(Epochs::load(workspace)?.current)
    }

    /// The current epoch, which cannot change before the transaction ends.
    pub fn current(tx: &mut Tx<'_>) -> Result<Self> {
        Ok(Epochs::current_in(tx)?.current)
    }

    /// The root of this epoch.
    pub fn root(&self) -> Digest {
        canonical::root(FORMAT, self)
    }

    /// The members that hold a role.
    pub fn holders(&self, role: AuthorityRole) -> impl Iterator<Item = &Member> {
        let members = self.members.iter();
        members.filter(move |member| member.roles.contains(&role))
    }

    /// The member with this key, who must hold the role.
    pub fn require(&self, key: &PublicKey, role: AuthorityRole) -> Result<&Member> {
        let holder = self.holders(role).find(|member| member.key == *key);
        holder.ok_or_else(|| {
            let (key, epoch) = (key.fingerprint(), self.epoch);
            let message = format!("the key {key} lacks the role `{role}` in epoch {epoch}");
            Error::refused(Code::NotAuthorized, message).with_hint(format!(
                "an admin grants it with `menba authority add NAME KEYFILE --role {role}`"
            ))
        })
    }

    fn following(before: Option<&Self>, row: &AuthorityEpoch) -> Result<Self> {
        let broken = || Error::integrity("it is not what an admin of the epoch before it signed");
        let seal: Seal = canonical::parse(row.details.as_bytes()).map_err(|_| broken())?;
        menba_model::require_format(&seal.format, FORMAT)?;
        let this: Self = canonical::parse(row.snapshot.as_bytes()).map_err(|_| broken())?;
        let signed = canonical::envelope(FORMAT, &this);
        let signer = signature::verify(NAMESPACE, &signed, seal.signature.as_bytes());
        let admins = before.unwrap_or(&this);
        let intact = signer.is_ok_and(|key| admins.require(&key, AuthorityRole::Admin).is_ok())
            && this.previous == before.map(Self::root)
            && (this.epoch, this.root()) == (row.epoch, row.root);
        intact.then_some(this).ok_or_else(broken)
    }

    fn insert(&self, tx: &mut Tx<'_>, admin: &SigningKey) -> Result<()> {
        let seal = Seal {
            format: FORMAT.into(),
            signature: admin.sign(NAMESPACE, &canonical::envelope(FORMAT, self))?,
            time: jiff::Timestamp::now().to_string(),
        };
        tx.insert(&AuthorityEpoch {
            epoch: self.epoch,
            quorum: self.quorum,
            snapshot: canonical::to_string(self),
            root: self.root(),
            details: canonical::to_string(&seal),
        })
    }
}

/// Makes the user's key the first admin, approver and reviewer of a ledger that has none.
pub fn found(workspace: &Workspace) -> Result<()> {
    let ledger = workspace.ledger();
    if ledger.count(Select::<AuthorityEpoch>::all())? > 0 {
        return Ok(());
    }
    let key = signing_key(workspace.settings())?;
    let first = Authority {
        ledger: ledger.id(),
        epoch: 1,
        previous: None,
        quorum: 1,
        members: vec![Member {
            name: FOUNDER.into(),
            key: key.public_key(),
            roles: AuthorityRole::ALL.iter().copied().collect(),
        }],
    };
    ledger.write(|tx| match tx.count(Select::<AuthorityEpoch>::all())? {
        0 => first.insert(tx, &key),
        _ => Ok(()),
    })
}

/// Gives roles to a new member, or more roles to a known one. Only an admin may.
pub fn grant(
    workspace: &Workspace,
    name: &str,
    key: PublicKey,
    roles: &[AuthorityRole],
) -> Result<Authority> {
    if name.trim().is_empty() || name.contains(char::is_control) {
        return Err(
            Error::input(Code::BadName, format!("{name:?} is not a name"))
                .with_hint("give printable text, such as `reviewer-a`"),
        );
    }
    amend(workspace, |authority| {
        let members = &mut authority.members;
        // One key under two names would count twice towards a quorum.
        if let Some(other) = members
            .iter()
            .find(|it| (it.name == name) != (it.key == key))
        {
            let message = if other.key == key {
                format!("this key is already known as `{}`", other.name)
            } else {
                format!("`{name}` already has another key")
            };
            return Err(
                Error::refused(Code::MemberExists, message).with_hint(format!(
                    "give each member one name and one key; `menba authority remove {}` frees both",
                    other.name
                )),
            );
        }
        match members.iter_mut().find(|member| member.key == key) {
            Some(member) => member.roles.extend(roles),
            None => members.push(Member {
                name: name.into(),
                key,
                roles: roles.iter().copied().collect(),
            }),
        }
        Ok(())
    })
}

/// Takes roles from a member, who leaves with the last one. Only an admin may.
pub fn revoke(workspace: &Workspace, name: &str, roles: &[AuthorityRole]) -> Result<Authority> {
    amend(workspace, |authority| {
        let member = authority.members.iter_mut().find(|it| it.name == name);
        let member = member.ok_or_else(|| {
            Error::not_found(format!("no member is named `{name}`"))
                .with_hint("`menba authority list` names them")
        })?;
        member.roles.retain(|role| !roles.contains(role));
        Ok(())
    })
}

/// Sets how many reviewers must approve a correction. Only an admin may.
pub fn set_quorum(workspace: &Workspace, quorum: u32) -> Result<Authority> {
    if quorum == 0 {
        return Err(
            Error::input(Code::BadQuorum, "a quorum of 0 would need no review")
                .with_hint("give 1 or more"),
        );
    }
    amend(workspace, |authority| {
        authority.quorum = quorum.into();
        Ok(())
    })
}

/// A change that changes nothing starts no epoch, so it voids no approval.
fn amend(
    workspace: &Workspace,
    change: impl FnOnce(&mut Authority) -> Result<()>,
) -> Result<Authority> {
    let key = signing_key(workspace.settings())?;
    workspace.ledger().write(|tx| {
        let current = Authority::current(tx)?;
        current.require(&key.public_key(), AuthorityRole::Admin)?;
        let mut next = current.clone();
        change(&mut next)?;
        next.members.retain(|member| !member.roles.is_empty());
        if next == current {
            return Ok(current);
        }
        if next.holders(AuthorityRole::Admin).next().is_none() {
            return Err(
                Error::refused(Code::LastAdmin, "the ledger would have no admin")
                    .with_hint("first add another with `--role admin`"),
            );
        }
        next.epoch += 1;
        next.previous = Some(current.root());
        next.insert(tx, &key)?;
        Ok(next)
    })
}
