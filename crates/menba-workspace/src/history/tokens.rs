//! Tokens of the HTTP API.
//!
//! A token acts for one key, and only while that key is in the current authority epoch. The ledger
//! keeps its SHA-256, never the token. A token signs nothing: reviews still need the key.

#![warn(missing_docs)]

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use jiff::{SignedDuration, Timestamp};
use menba_model::rows::{AccessToken, AuthorityEpoch};
use menba_model::vocabulary::AuthorityRole;
use menba_model::{Code, Digest, Error, Id, Result, TokenId, canonical};
use menba_store::Select;
use serde::{Deserialize, Serialize};

use crate::history::authority::{Authority, Member};
use crate::{Workspace, signing_key};

const FORMAT: &str = "menba-token-v1";

/// A token, without its secret.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TokenInfo {
    /// The token's id.
    pub id: TokenId,
    /// The member's name when it was issued.
    pub member: String,
    /// The fingerprint of its holder's key.
    pub fingerprint: String,
    /// When it stops working.
    pub expires: Timestamp,
    /// Whether it has been revoked.
    pub revoked: bool,
}

/// A new token.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct IssuedToken {
    /// The secret. It cannot be had again.
    pub token: String,
    /// What the ledger keeps of it.
    #[serde(flatten)]
    pub info: TokenInfo,
}

#[derive(Serialize, Deserialize)]
struct TokenDetails {
    format: String,
    id: TokenId,
    member: String,
    expires: Timestamp,
}

fn read(row: &AccessToken) -> Result<TokenInfo> {
    let details: TokenDetails = canonical::parse(row.details.as_bytes()).map_err(|cause| {
        Error::integrity(format!("the ledger cannot read a token: {cause}")).caused_by(cause)
    })?;
    menba_model::require_format(&details.format, FORMAT)?;
    Ok(TokenInfo {
        id: details.id,
        member: details.member,
        fingerprint: row.fingerprint.clone(),
        expires: details.expires,
        revoked: row.revoked,
    })
}

fn by_secret(token: &str) -> Select<AccessToken> {
    Select::all().eq(AccessToken::SHA256, Digest::of(token.as_bytes()))
}

/// Issues a token for the user's own key or, if the user is an admin, for the member `name`.
pub fn issue_token(
    workspace: &Workspace,
    name: Option<&str>,
    lifetime: std::time::Duration,
) -> Result<IssuedToken> {
    let own = signing_key(workspace.settings())?.public_key();
    let now = Timestamp::now();
    let expires = SignedDuration::try_from(lifetime).and_then(|it| now.checked_add(it));
    let expires =
        expires.map_err(|_| Error::input(Code::BadLifetime, "no token can last that long"))?;
    // Two random UUIDs hold 244 bits from the operating system.
    let token = format!("menba_{}{}", Id::fresh(), Id::fresh()).replace('-', "");
    let row = workspace.ledger().write(|tx| {
        let authority = Authority::current(tx)?;
        let is_meant = |it: &&Member| name.map_or(it.key == own, |name| it.name == name);
        let member = authority.members.iter().find(is_meant).ok_or_else(|| {
            let who = name.map_or("your key".into(), |name| format!("`{name}`"));
            Error::refused(
                Code::NotAuthorized,
                format!("{who} is not a member of this ledger"),
            )
            .with_hint("an admin adds a key with `menba authority add`")
        })?;
        if member.key != own {
            authority.require(&own, AuthorityRole::Admin)?;
        }
        for old in tx.select(Select::<AccessToken>::all())? {
            if read(&old)?.expires <= now {
                tx.delete(Select::all().eq(AccessToken::SHA256, old.sha256))?;
            }
        }
        let row = AccessToken {
            sha256: Digest::of(token.as_bytes()),
            fingerprint: member.key.fingerprint(),
            revoked: false,
            details: canonical::to_string(&TokenDetails {
                format: FORMAT.into(),
                id: TokenId::fresh(),
                member: member.name.clone(),
                expires,
            }),
        };
        tx.insert(&row)?;
        Ok(row)
    })?;
    Ok(IssuedToken {
        token,
        info: read(&row)?,
    })
}

/// The tokens, the first to expire first.
pub fn tokens(workspace: &Workspace) -> Result<Vec<TokenInfo>> {
    let rows = workspace.ledger().select(Select::<AccessToken>::all())?;
    let mut tokens = rows.iter().map(read).collect::<Result<Vec<_>>>()?;
    tokens.sort_by_key(|token| token.expires);
    Ok(tokens)
}

/// Revokes a token of the user's own key or, if the user is an admin, of any.
pub fn revoke_token(workspace: &Workspace, id: TokenId) -> Result<TokenInfo> {
    let own = signing_key(workspace.settings())?.public_key();
    workspace.ledger().write(|tx| {
        for mut row in tx.select(Select::<AccessToken>::all())? {
            if read(&row)?.id == id {
                if row.fingerprint != own.fingerprint() {
                    Authority::current(tx)?.require(&own, AuthorityRole::Admin)?;
                }
                row.revoked = true;
                tx.put(&row)?;
                return read(&row);
            }
        }
        Err(Error::not_found(format!("no token has the id {id}"))
            .with_hint("`menba token list` names them"))
    })
}

/// Revokes a token on the word of whoever holds it.
pub fn surrender_token(workspace: &Workspace, token: &str) -> Result<()> {
    workspace
        .ledger()
        .write(|tx| match tx.first(by_secret(token))? {
            Some(row) => tx.put(&AccessToken {
                revoked: true,
                ..row
            }),
            None => Ok(()),
        })
}

/// Finds whom tokens act for. Each check reads the ledger, but the chain of authority is verified
/// only when its last epoch is new.
#[derive(Default)]
pub struct TokenChecker {
    /// The last epoch's root, and its members by fingerprint.
    verified: Mutex<(Option<Digest>, HashMap<String, Member>)>,
}

impl TokenChecker {
    /// The member whose token this is.
    pub fn holder(&self, workspace: &Workspace, token: &str) -> Result<Member> {
        let refusal = || {
            let message = "the token is unknown, expired or revoked, or its key has left";
            Error::refused(Code::BadToken, message)
                .with_hint("get another with `menba token issue`")
        };
        let ledger = workspace.ledger();
        let info = read(&ledger.first(by_secret(token))?.ok_or_else(refusal)?)?;
        if info.revoked || info.expires <= Timestamp::now() {
            return Err(refusal());
        }
        let last = ledger.first(Select::all().descending(AuthorityEpoch::EPOCH))?;
        let mut verified = self.verified.lock().unwrap_or_else(PoisonError::into_inner);
        let (root, members) = &mut *verified;
        if last.is_none_or(|last| Some(last.root) != *root) {
            let authority = Authority::load(workspace)?;
            *root = Some(authority.root());
            let named = authority.members.into_iter();
            *members = named.map(|it| (it.key.fingerprint(), it)).collect();
        }
        members.get(&info.fingerprint).cloned().ok_or_else(refusal)
    }
}
