//! What this system can enforce, and the rules that it is given.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use menba_model::vocabulary::SandboxLevel;
use menba_model::{Code, Error, Result};

use crate::sandbox::grants::Grants;
use crate::sandbox::seal::seal;
use crate::sandbox::spawn::{Confinement, Namespaces};
use crate::sandbox::{Job, Mount, SHELL, spawn};

const SHARED_MEMORY: &str = "/dev/shm";

#[derive(Debug, Clone, Copy)]
pub(super) struct Support {
    pub landlock: bool,
    pub namespaces: Option<Namespaces>,
}

impl Support {
    pub const NONE: Self = Self {
        landlock: false,
        namespaces: None,
    };

    pub fn detect() -> Self {
        static SUPPORT: OnceLock<Support> = OnceLock::new();
        *SUPPORT.get_or_init(|| {
            if !matches!(ruleset(&[], &[]), Ok(Some(_))) {
                return Self::NONE;
            }
            let mut candidates = [Namespaces::Privileged, Namespaces::OfNewUser].into_iter();
            Self {
                landlock: true,
                namespaces: candidates.find(|&namespaces| can_enter(namespaces, None)),
            }
        })
    }

    pub fn can_mount(self) -> bool {
        let shell = Mount {
            file: SHELL.into(),
            at: SHELL.into(),
        };
        self.namespaces
            .is_some_and(|namespaces| can_enter(namespaces, Some(shell)))
    }

    pub fn level(self) -> SandboxLevel {
        match (self.landlock, self.namespaces) {
            (true, Some(_)) => SandboxLevel::Full,
            (true, None) => SandboxLevel::Files,
            (false, _) => SandboxLevel::None,
        }
    }

    pub fn require_full(self) -> Result<()> {
        let (lack, cure) = match self.level() {
            SandboxLevel::Full => return Ok(()),
            SandboxLevel::Files => (
                "lets menba make no network namespace",
                "allow unprivileged user namespaces",
            ),
            SandboxLevel::None => (
                "has no Landlock, or too old a one",
                "run it on Linux 5.19 or later with Landlock enabled",
            ),
        };
        let message = format!("the step has `sandbox: required`, and this system {lack}");
        Err(Error::refused(Code::SandboxUnavailable, message)
            .with_hint(format!("{cure}, or use `sandbox: best`")))
    }

    pub fn confinement(self, job: &Job<'_>, grants: &Grants) -> Result<Confinement> {
        if !self.landlock {
            return Ok(Confinement::default());
        }
        let mut writable = vec![job.scratch.to_owned(), job.tmp.to_owned()];
        writable.extend(["/dev/null", "/dev/zero", "/dev/full"].map(PathBuf::from));
        // Semaphores, and so Python's multiprocessing, need this folder.
        let shared = Path::new(SHARED_MEMORY);
        let shared = shared
            .canonicalize()
            .ok()
            .filter(|shared| !grants.hides_part_of(shared));
        let mut shared_memory = None;
        match (shared, self.namespaces) {
            (Some(_), Some(_)) => shared_memory = Some(job.tmp.to_owned()),
            (Some(shared), None) => writable.push(shared),
            (None, _) => {}
        }
        let failed = |cause: &dyn std::fmt::Display| {
            Error::io(format!("cannot set up the sandbox: {cause}"))
        };
        let ruleset = ruleset(&grants.readable(), &writable)
            .map_err(|cause| failed(&cause).caused_by(cause))?;
        let sealed = || seal(self.namespaces.is_some()).ok_or_else(|| failed(&"no seccomp filter"));
        Ok(Confinement {
            ruleset: Some(ruleset.ok_or_else(|| failed(&"Landlock has gone"))?),
            namespaces: self.namespaces,
            shared_memory,
            mounts: job.mounts.to_vec(),
            seal: job.is_sealed.then(sealed).transpose()?,
            tracee: None,
        })
    }
}

/// Some systems let a process into a namespace and then deny it the right to set that up, so the
/// only sure test is to do all of it once.
fn can_enter(namespaces: Namespaces, mount: Option<Mount>) -> bool {
    let mut command = Command::new(SHELL);
    command
        .args(["-c", ":"])
        .env_clear()
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let confinement = Confinement {
        namespaces: Some(namespaces),
        mounts: Vec::from_iter(mount),
        ..Confinement::default()
    };
    spawn::supervised(command, confinement).is_ok_and(|mut probe| probe.supervisor.wait().is_ok())
}

/// Fails or gives nothing where the kernel has no Landlock, or only its first version.
#[cfg(target_os = "linux")]
fn ruleset(
    readable: &[PathBuf],
    writable: &[PathBuf],
) -> Result<Option<OwnedFd>, landlock::RulesetError> {
    use landlock::{
        ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
        Scope, path_beneath_rules,
    };

    // An older kernel enforces the part of this that it knows.
    let abi = ABI::V9;
    let ruleset = Ruleset::default()
        // The first version denies every rename between two folders, which ordinary tools make.
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::Refer)?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(abi))?
        .scope(Scope::from_all(abi))?
        .create()?
        .add_rules(path_beneath_rules(
            readable,
            AccessFs::Execute | AccessFs::ReadFile | AccessFs::ReadDir,
        ))?
        .add_rules(path_beneath_rules(writable, AccessFs::from_all(abi)))?;
    Ok(ruleset.into())
}

#[cfg(not(target_os = "linux"))]
fn ruleset(_: &[PathBuf], _: &[PathBuf]) -> Result<Option<OwnedFd>, std::convert::Infallible> {
    Ok(None)
}
