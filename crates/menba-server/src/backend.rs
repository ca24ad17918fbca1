//! Who is asking, and the views that they may see.
//!
//! A caller with no token is only ever handed a view of a bundle, so no handler can leak more
//! than the bundle holds.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use menba_core::query::{Scope, View};
use menba_core::{Member, Project, ReleaseName, TokenChecker};
use menba_model::{Code, Error, ErrorKind, Result};
use tokio::sync::Semaphore;

use crate::Options;

/// How many scopes stay open, with their indexes in memory.
const OPEN_VIEWS: usize = 6;

/// What a server answers from.
#[non_exhaustive]
pub enum Served {
    Project(Box<Project>),
    /// One bundle, with no ledger and no tokens.
    Bundle(Arc<View>),
}

pub(crate) struct Backend {
    served: Served,
    pub options: Options,
    /// The most recently used is last.
    views: Mutex<Vec<(ViewKey, Slot)>>,
    tokens: TokenChecker,
    /// The one turn for requests that may read whole files, so that they cannot starve the rest.
    pub heavy: Arc<Semaphore>,
}

#[derive(PartialEq, Eq)]
struct ViewKey {
    scope: Scope,
    is_audit: bool,
    /// How many takedowns it knows of.
    takedowns: u64,
}

/// Locked while its view is being opened, so that one request does the work for all.
type Slot = Arc<Mutex<Option<Arc<View>>>>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Backend {
    pub fn new(served: Served, options: Options) -> Self {
        Self {
            served,
            options,
            views: Mutex::default(),
            tokens: TokenChecker::default(),
            heavy: Arc::new(Semaphore::new(1)),
        }
    }

    /// Runs `work` for whoever holds `token`. It blocks on the ledger.
    pub fn act<T>(
        &self,
        token: Option<String>,
        work: impl FnOnce(&Caller) -> Result<T>,
    ) -> Result<T> {
        let member = match (&token, &self.served) {
            (None, _) => None,
            (Some(token), Served::Project(project)) => Some(
                project
                    .token_holder(&self.tokens, token)
                    .map_err(|error| self.for_public(error))?,
            ),
            (Some(_), Served::Bundle(_)) => {
                return Err(
                    Error::refused(Code::BadToken, "a bundle's server takes no tokens")
                        .with_hint("leave out the Authorization header"),
                );
            }
        };
        let caller = Caller {
            backend: self,
            signed_in: token.zip(member),
        };
        work(&caller).map_err(|error| match caller.signed_in {
            Some(_) => error,
            None => self.for_public(error),
        })
    }

    /// Faults name paths, hosts and private digests.
    fn for_public(&self, error: Error) -> Error {
        let public = match error.kind() {
            ErrorKind::Integrity => {
                Error::integrity("evidence that was promised is missing or damaged")
            }
            ErrorKind::Io => Error::io("the server cannot read its data"),
            _ => return error,
        };
        (self.options.on_fault)(&error);
        public.with_hint("the server's log has the details")
    }

    fn open(&self, key: ViewKey, open: impl FnOnce() -> Result<View>) -> Result<Arc<View>> {
        let slot = {
            let mut views = lock(&self.views);
            let known = views.iter().position(|(known, _)| *known == key);
            let entry = known.map_or_else(|| (key, Slot::default()), |at| views.remove(at));
            let slot = entry.1.clone();
            // A view from before a takedown may hold erased files open.
            views.retain(|(other, _)| other.takedowns >= entry.0.takedowns);
            views.push(entry);
            slot
        };
        let mut view = lock(&slot);
        if let Some(view) = &*view {
            return Ok(view.clone());
        }
        let opened = open().map(Arc::new);
        *view = opened.as_ref().ok().cloned();
        // Only a view that opens may push another out.
        let mut views = lock(&self.views);
        if opened.is_err() {
            views.retain(|(_, other)| !Arc::ptr_eq(other, &slot));
        } else {
            let surplus = views.len().saturating_sub(OPEN_VIEWS);
            views.drain(..surplus);
        }
        opened
    }
}

pub(crate) struct Caller<'a> {
    backend: &'a Backend,
    /// The token, and the member that it acts for.
    signed_in: Option<(String, Member)>,
}

impl Caller<'_> {
    pub fn served(&self) -> &Served {
        &self.backend.served
    }

    pub fn member(&self) -> Option<&Member> {
        self.signed_in.as_ref().map(|(_, member)| member)
    }

    /// The ledger, the member and their token. Nothing else hands out the ledger for writing.
    pub fn signed_in(&self) -> Result<(&Project, &Member, &str)> {
        match (self.served(), &self.signed_in) {
            (Served::Project(project), Some((token, member))) => Ok((project, member, token)),
            _ => Err(Error::refused(
                Code::TokenRequired,
                "only published releases are open to all",
            )
            .with_hint(
                "open the sign-in link of `menba serve`, or send a token from `menba token issue`",
            )),
        }
    }

    /// The audit view with a token, and the public projection without.
    pub fn view(&self, scope: Scope) -> Result<Arc<View>> {
        match scope {
            Scope::Release(release) if self.signed_in.is_none() => self.public_view(release),
            scope => {
                let (project, ..) = self.signed_in()?;
                let key = ViewKey {
                    scope: scope.clone(),
                    is_audit: true,
                    takedowns: project.takedown_count()?,
                };
                self.backend.open(key, || project.served_view(&scope))
            }
        }
    }

    pub fn public_view(&self, release: ReleaseName) -> Result<Arc<View>> {
        match self.served() {
            Served::Bundle(view) if view.scope().release == Some(release.to_string()) => {
                Ok(view.clone())
            }
            Served::Bundle(view) => Err(Error::not_found(format!(
                "this server has only {}",
                view.scope()
            ))),
            Served::Project(project) => {
                let key = ViewKey {
                    scope: Scope::Release(release.clone()),
                    is_audit: false,
                    takedowns: from_ledger(project.takedown_count())?,
                };
                self.backend
                    .open(key, || from_ledger(project.public_view(&release)))
            }
        }
    }
}

/// A fault in the project's own files, such as its pipeline, is none of an anonymous caller's.
pub(crate) fn from_ledger<T>(result: Result<T>) -> Result<T> {
    result.map_err(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::Integrity => error,
        _ => Error::io(error.message()),
    })
}
