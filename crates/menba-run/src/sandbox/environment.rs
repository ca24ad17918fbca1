//! The environment variables of a command.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use menba_model::vocabulary::SandboxLevel;
use menba_model::{Code, Error, Result};
use menba_pipeline::SandboxMode;

use crate::sandbox::Job;
use crate::sandbox::grants::Grants;

const LOCALE: &str = if cfg!(target_os = "macos") {
    "en_US.UTF-8"
} else {
    "C.UTF-8"
};

const FIXED: &[(&str, &str)] = &[
    ("LANG", LOCALE),
    ("LC_ALL", LOCALE),
    ("TZ", "UTC"),
    ("PYTHONHASHSEED", "0"),
    ("PERL_HASH_SEED", "0"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("USER", "menba"),
    ("LOGNAME", "menba"),
];

/// These say which interpreter to run and where its parts are.
const PASSED_ON: &[&str] = &[
    "CONDA_PREFIX",
    "JAVA_HOME",
    "LD_LIBRARY_PATH",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "SPARK_HOME",
    "VIRTUAL_ENV",
];

pub(super) fn for_job(
    job: &Job<'_>,
    grants: &Grants,
    bin: &Path,
    level: SandboxLevel,
) -> Result<BTreeMap<String, OsString>> {
    let mut variables = BTreeMap::new();
    let mut set = |name: &str, value: &dyn AsRef<std::ffi::OsStr>| {
        variables.insert(name.to_owned(), value.as_ref().to_owned());
    };
    for (name, value) in FIXED {
        set(name, value);
    }
    for name in PASSED_ON {
        job.environment
            .get(*name)
            .into_iter()
            .for_each(|value| set(name, value));
    }
    let path = std::env::join_paths(
        [bin]
            .into_iter()
            .chain(grants.path.iter().map(AsRef::as_ref)),
    );
    let path = path.map_err(|_| {
        Error::input(
            Code::InvalidPath,
            "the path of the project or of a tool holds `:`, which `PATH` cannot",
        )
        .with_hint("rename that folder")
    })?;
    set("PATH", &path);
    set("HOME", &job.home);
    set("TMPDIR", &job.tmp);
    if let Some(home) = job.environment.get("HOME") {
        set("PYTHONUSERBASE", &Path::new(home).join(".local"));
        // A step that leaves the sandbox for a cluster finds its credentials where they are kept.
        if job.execution.sandbox == SandboxMode::Off {
            set("HOME", home);
        }
    }
    if level != SandboxLevel::None {
        // Java reads neither `HOME` nor `TMPDIR`.
        let (home, tmp) = (job.home.display(), job.tmp.display());
        set(
            "JAVA_TOOL_OPTIONS",
            &format!(r#"-Duser.home="{home}" -Djava.io.tmpdir="{tmp}""#),
        );
    }
    if level == SandboxLevel::Full {
        // The host's name stands for an address that the network namespace does not have.
        set("SPARK_LOCAL_IP", &"127.0.0.1");
    }
    for (name, value) in &job.execution.env {
        set(name, value);
    }
    set("MENBA_LINEAGE", &job.lineage);
    Ok(variables)
}
