use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use menba_closure::signature::{PublicKey, Trust};
use menba_core::Authority;
use menba_model::vocabulary::AuthorityRole;
use menba_model::{Code, Error, Result};

use crate::context;
use crate::ui::{Ui, Verdict, printable};

/// Manage the keys that may administer, approve and review
///
/// Only an admin changes them. Each change starts a new epoch, which voids the approvals that are
/// not published yet.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Give a key one or more roles
    Add {
        /// What to call the key's holder
        name: String,
        /// A file with the public key, as `menba key` prints it
        keyfile: PathBuf,
        /// Repeat it for several roles
        #[arg(long, required = true, value_delimiter = ',', value_parser = role())]
        role: Vec<AuthorityRole>,
    },
    /// Revoke a key, or some of its roles
    Remove {
        /// The holder, as `menba authority list` names them
        name: String,
        /// Take only this role
        #[arg(long, value_delimiter = ',', value_parser = role())]
        role: Vec<AuthorityRole>,
    },
    /// Set how many reviewers must approve a correction
    Quorum {
        #[arg(value_name = "N")]
        reviewers: u32,
    },
    /// Print the ledger's id, the epoch, the quorum and the keys
    List,
}

fn role() -> impl TypedValueParser<Value = AuthorityRole> {
    let words = AuthorityRole::ALL.iter().map(|role| role.as_str());
    PossibleValuesParser::new(words).try_map(|word| word.parse::<AuthorityRole>())
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let project = context::project_or_new()?;
    let authority = match args.action {
        Action::Add {
            name,
            keyfile,
            role,
        } => project.grant(&name, only_key(&keyfile)?, &role)?,
        Action::Remove { name, role } if role.is_empty() => {
            project.revoke(&name, AuthorityRole::ALL)?
        }
        Action::Remove { name, role } => project.revoke(&name, &role)?,
        Action::Quorum { reviewers } => project.set_quorum(reviewers)?,
        Action::List => project.authority()?,
    };
    let reviewers = authority.holders(AuthorityRole::Reviewer).count() as u64;
    if reviewers < authority.quorum {
        ui.warn(format_args!(
            "no correction can be accepted: the quorum is {}, and the reviewers number {reviewers}",
            authority.quorum
        ));
    }
    ui.answer(&authority, render)?;
    Ok(Verdict::Yes)
}

fn only_key(path: &Path) -> Result<PublicKey> {
    match Trust::read(path)?.keys() {
        [key] => Ok(*key),
        keys => {
            let message = format!("`{}` holds {} keys", path.display(), keys.len());
            Err(Error::input(Code::BadKey, message).with_hint("give a file with one key"))
        }
    }
}

fn render(authority: &Authority, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "ledger  {}", authority.ledger)?;
    writeln!(out, "epoch   {}", authority.epoch)?;
    writeln!(out, "quorum  {}\n", authority.quorum)?;
    let names = authority.members.iter().map(|member| &member.name);
    let width = names.map(|name| name.chars().count()).max().unwrap_or(0);
    for member in &authority.members {
        let roles: Vec<&str> = member.roles.iter().map(|role| role.as_str()).collect();
        let (name, key) = (printable(&member.name, false), member.key.fingerprint());
        writeln!(out, "{name:width$}  {key}  {}", roles.join(", "))?;
    }
    Ok(())
}
