//! A PostgreSQL URL, as the parameters that `libpq` connects with. Its password is never shown.

use std::collections::BTreeMap;
use std::path::Path;

use menba_model::{Code, Error, Result};

use super::libpq::Libpq;

/// Without these, a server that has gone would keep a command waiting for hours.
const DEFAULTS: [(&str, &str); 4] = [
    ("connect_timeout", "10"),
    ("keepalives_idle", "60"),
    ("tcp_user_timeout", "120000"),
    ("fallback_application_name", "menba"),
];

pub(super) struct Address {
    pub libpq: Libpq,
    pub parameters: BTreeMap<String, String>,
    /// Host, port and database, for messages.
    pub name: String,
}

impl Address {
    /// `libpq` also reads the process's own environment, for whatever is left open here.
    pub fn parse(url: &str, environment: &BTreeMap<String, String>) -> Result<Self> {
        let rest = ["postgresql://", "postgres://"].map(|scheme| url.strip_prefix(scheme));
        let rest = rest[0].or(rest[1]);
        let rest = rest.ok_or_else(|| bad("it does not start with `postgresql://`"))?;
        let libpq = Libpq::load()?;
        let known = libpq
            .parse(&with_plain_password(rest)?)
            .map_err(|complaint| {
                // Its other complaints quote the URL.
                match complaint.message.starts_with("invalid URI query parameter") {
                    true => bad(complaint.message),
                    false => bad("it is malformed"),
                }
            })?;
        let variable = |name: &str| environment.get(name).filter(|value| !value.is_empty());
        // A service file comes before the variables.
        let has_service = variable("PGSERVICE").is_some()
            || (known.iter()).any(|it| it.keyword == "service" && it.value.is_some());
        let mut parameters = BTreeMap::new();
        for parameter in known {
            let keyword = parameter.keyword.as_str();
            let set = parameter.variable.as_deref().and_then(variable);
            let set = set
                .filter(|_| !has_service || keyword == "service")
                .cloned();
            let default = DEFAULTS.iter().find(|it| it.0 == keyword && !has_service);
            let value = parameter.value.or(set).or(default.map(|it| it.1.into()));
            parameters.extend(value.map(|value| (parameter.keyword, value)));
        }
        parameters.insert("client_encoding".into(), "UTF8".into());
        use_system_roots(&mut parameters, libpq, variable("HOME"));
        let part = |keyword| parameters.get(keyword).map_or("", String::as_str);
        let port = Some(part("port")).filter(|it| !it.is_empty());
        let (host, port, database) = (part("host"), port.unwrap_or("5432"), part("dbname"));
        Ok(Self {
            name: format!("postgresql://{host}:{port}/{database}"),
            libpq,
            parameters,
        })
    }
}

/// A `/`, a `?` or an `@` in a password would make a part of it pass for the host, and be shown.
fn with_plain_password(rest: &str) -> Result<String> {
    let is_query = |user: &str| user.split_once('?').is_some_and(|it| it.1.contains('='));
    match rest.split_once('@').filter(|(user, _)| !is_query(user)) {
        Some((_, place)) if place.split('?').next().is_some_and(|it| it.contains('@')) => {
            Err(bad("it has more than one `@`"))
        }
        Some((user, place)) => {
            let user = user.replace('/', "%2F").replace('?', "%3F");
            Ok(format!("postgresql://{user}@{place}"))
        }
        None => Ok(format!("postgresql://{rest}")),
    }
}

/// `verify-full` with no roots of its own trusts the system's, and so does `system` before libpq 16.
fn use_system_roots(
    parameters: &mut BTreeMap<String, String>,
    libpq: Libpq,
    home: Option<&String>,
) {
    let part = |keyword| parameters.get(keyword).map(String::as_str);
    let has_own = home.is_some_and(|it| Path::new(it).join(".postgresql/root.crt").exists());
    let is_wanted = match (part("sslrootcert"), part("sslmode")) {
        (Some("system"), None | Some("verify-full")) => libpq.major_version() < 16,
        (None, Some("verify-full")) => !has_own && part("service").is_none(),
        _ => false,
    };
    if is_wanted {
        let roots = openssl_probe::probe().cert_file;
        let roots = roots.map_or("system".into(), |it| it.to_string_lossy().into_owned());
        parameters.insert("sslrootcert".into(), roots);
        parameters.insert("sslmode".into(), "verify-full".into());
    }
}

fn bad(cause: impl std::fmt::Display) -> Error {
    Error::input(
        Code::BadLedgerUrl,
        format!("the ledger's URL cannot be used: {cause}"),
    )
    .with_hint(
        "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with `@` in a password as `%40`",
    )
}
