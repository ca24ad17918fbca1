use std::io::{self, Write};
use std::time::Duration;

use menba_core::TokenInfo;
use menba_model::{Result, TokenId};

use crate::context;
use crate::ui::{Ui, Verdict, printable};

/// Issue, list and revoke tokens of the HTTP API
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a new token; the ledger keeps only its hash
    Issue {
        /// The member that it acts for; only an admin may name another. Default: your own key
        name: Option<String>,
        /// How long it lasts
        #[arg(long, value_name = "N", default_value_t = 30)]
        days: u16,
    },
    /// List the tokens, without their secrets
    List,
    /// End a token at once
    Revoke { id: TokenId },
}

#[derive(serde::Serialize)]
struct Tokens {
    tokens: Vec<TokenInfo>,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let project = context::project()?;
    match args.action {
        Action::Issue { name, days } => {
            let lifetime = Duration::from_secs(u64::from(days) * 24 * 60 * 60);
            let issued = project.issue_token(name.as_deref(), lifetime)?;
            ui.answer(&issued, |issued, out| writeln!(out, "{}", issued.token))?;
        }
        Action::List => ui.answer(
            &Tokens {
                tokens: project.tokens()?,
            },
            |list, out| list.tokens.iter().try_for_each(|token| write(token, out)),
        )?,
        Action::Revoke { id } => ui.answer(&project.revoke_token(id)?, write)?,
    }
    Ok(Verdict::Yes)
}

fn write(token: &TokenInfo, out: &mut dyn Write) -> io::Result<()> {
    let (id, member) = (token.id, printable(&token.member, false));
    if token.revoked {
        writeln!(out, "{id}  {member}  revoked")
    } else {
        writeln!(out, "{id}  {member}  until {:.0}", token.expires)
    }
}
