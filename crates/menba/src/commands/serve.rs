use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use menba_core::query::View;
use menba_model::Result;
use menba_server::{Options, Served, Server};
use serde::Serialize;

use crate::context;
use crate::ui::{Ui, Verdict};

const SIGN_IN_LASTS: Duration = Duration::from_secs(24 * 60 * 60);

/// Serve the HTTP API and the web pages
#[derive(clap::Args)]
pub struct Args {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7878")]
    listen: String,
    /// Serve one bundle, with no project or ledger
    #[arg(long, value_name = "DIR")]
    bundle: Option<PathBuf>,
    /// Also answer to this host name, as behind a proxy; may be repeated
    #[arg(long = "host", value_name = "NAME")]
    hosts: Vec<String>,
    /// Give up on a request after this many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    timeout: u16,
    /// Issue no token and print no sign-in link, as where the output is logged
    #[arg(long)]
    no_sign_in: bool,
}

#[derive(Serialize)]
struct Listening {
    url: String,
    sign_in: Option<String>,
    token: Option<String>,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let served = match &args.bundle {
        Some(folder) => Served::Bundle(Arc::new(View::open_bundle(folder)?)),
        None => Served::Project(Box::new(context::project()?)),
    };
    let server = Server::bind(&args.listen)?;
    let mut address = server.address();
    if !address.ip().is_loopback() {
        ui.warn("the server speaks plain HTTP: put a proxy with TLS in front of it");
    }
    if address.ip().is_unspecified() {
        address = SocketAddr::from((Ipv4Addr::LOCALHOST, address.port()));
    }
    let token = match &served {
        Served::Project(project) if !args.no_sign_in => project
            .issue_token(None, SIGN_IN_LASTS)
            .inspect_err(|error| ui.warn(format_args!("there is no sign-in link: {error}")))
            .ok(),
        _ => None,
    };
    let (url, token) = (format!("http://{address}/"), token.map(|it| it.token));
    // A browser does not send the fragment, so the token reaches no log.
    let sign_in = token
        .as_ref()
        .map(|token| format!("{url}#/sign-in?token={token}"));
    ui.answer(
        &Listening {
            url,
            sign_in,
            token,
        },
        |listening, out| {
            writeln!(out, "Serving published releases at {}", listening.url)?;
            match &listening.sign_in {
                Some(link) => writeln!(out, "Sign in for the audit view, within 24 hours: {link}"),
                None => Ok(()),
            }
        },
    )?;

    let mut options = Options::default();
    options.hosts = args.hosts;
    options.timeout = Duration::from_secs(args.timeout.into());
    options.on_fault = Box::new(|error| Ui::new(false, false).warn(error));
    server.run(served, options)?;
    Ok(Verdict::Yes)
}
