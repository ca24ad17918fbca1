//! A PostgreSQL URL, read as `libpq` reads it. Its password is never shown.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use menba_model::{Code, Error, Result};
use postgres::Config;
use postgres::config::{ChannelBinding, Host, SslMode};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::safety::Safety;

pub(super) struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    /// Host, port and database, for messages.
    pub name: String,
}

impl Address {
    pub fn parse(url: &str, environment: &BTreeMap<String, String>) -> Result<Self> {
        if !url.starts_with("postgresql://") && !url.starts_with("postgres://") {
            return Err(bad("it does not start with `postgresql://`"));
        }
        // With a second `@`, a part of the password would be taken for the host, and shown.
        if url.matches('@').count() > 1 {
            return Err(bad("it has more than one `@`"));
        }
        let host = url.find('@').unwrap_or(0);
        let (base, query) = match url[host..].find('?') {
            Some(mark) => (&url[..host + mark], &url[host + mark + 1..]),
            None => (url, ""),
        };
        // The driver knows few of these parameters, and none of the variables.
        let (safety, others) = Safety::read(query, environment).map_err(unsafe_setting)?;
        let word = |parameter, words: &[_]| safety.word(parameter, words).map_err(unsafe_setting);
        let mut config: Config = format!("{base}?{others}")
            .parse()
            .map_err(|cause: postgres::Error| bad(crate::with_sources(&cause)))?;
        let modes = [
            "prefer",
            "disable",
            "allow",
            "require",
            "verify-ca",
            "verify-full",
        ];
        let (mode, root_file) = (word("sslmode", &modes)?, safety.get("sslrootcert"));
        // A server offers no TLS on a local socket, and `libpq` asks for none.
        let is_local = config.get_hostaddrs().is_empty()
            && (config.get_hosts().iter()).all(|host| matches!(host, Host::Unix(_)));
        let mode = if is_local { "disable" } else { mode };
        let (ssl_mode, checks_issuer, checks_name) = match (mode, root_file) {
            ("disable", _) => (SslMode::Disable, false, false),
            ("verify-full", _) | (_, Some("system")) => (SslMode::Require, true, true),
            ("allow" | "prefer", _) => (SslMode::Prefer, false, false),
            ("require", None) => (SslMode::Require, false, false),
            (_, Some(_)) => (SslMode::Require, true, false),
            // Any public authority would vouch for some name.
            (_, None) => return Err(unsafe_setting("`verify-ca` needs `sslrootcert`")),
        };
        config.channel_binding(
            match word("channel_binding", &["prefer", "disable", "require"])? {
                "require" => ChannelBinding::Require,
                "disable" => ChannelBinding::Disable,
                _ => ChannelBinding::Prefer,
            },
        );
        let protocols = ["TLSv1.2", "TLSv1", "TLSv1.1", "TLSv1.3"];
        let only_tls13 = word("ssl_min_protocol_version", &protocols)? == "TLSv1.3";
        let roots = checks_issuer.then(|| roots(root_file)).transpose()?;
        config
            .ssl_mode(ssl_mode)
            .keepalives_idle(Duration::from_secs(60));
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(Duration::from_secs(10));
        }
        if config.get_tcp_user_timeout().is_none() {
            config.tcp_user_timeout(Duration::from_secs(120));
        }
        if config.get_application_name().is_none() {
            config.application_name("menba");
        }
        let mut tls = tls(roots, checks_name, only_tls13);
        tls.enable_sni = word("sslsni", &["1", "0"])? == "1";
        Ok(Self {
            name: name(&config),
            tls: MakeRustlsConnect::new(tls),
            config,
        })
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

fn unsafe_setting(cause: impl std::fmt::Display) -> Error {
    bad(cause).with_hint(
        "correct it in the URL, or in the variable (PGSSLMODE, PGSSLROOTCERT...) that gives its default",
    )
}

fn name(config: &Config) -> String {
    let host = match config.get_hosts().first() {
        Some(Host::Tcp(host)) => host.clone(),
        Some(Host::Unix(path)) => path.display().to_string(),
        None => String::new(),
    };
    let port = config.get_ports().first().unwrap_or(&5432);
    format!(
        "postgresql://{host}:{port}/{}",
        config.get_dbname().unwrap_or_default()
    )
}

fn roots(file: Option<&str>) -> Result<RootCertStore> {
    let certificates = match file {
        None | Some("system") => rustls_native_certs::load_native_certs().certs,
        Some(file) => CertificateDer::pem_file_iter(file)
            .and_then(Iterator::collect)
            .map_err(|cause| {
                unsafe_setting(format!("cannot read `sslrootcert` at `{file}`: {cause}"))
                    .caused_by(cause)
            })?,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    match roots.is_empty() {
        true => Err(unsafe_setting("`sslrootcert` holds no certificate")),
        false => Ok(roots),
    }
}

fn tls(roots: Option<RootCertStore>, checks_name: bool, only_tls13: bool) -> ClientConfig {
    let provider = crate::tls_provider();
    let algorithms = provider.signature_verification_algorithms;
    let versions = match only_tls13 {
        true => &[&rustls::version::TLS13],
        false => rustls::DEFAULT_VERSIONS,
    };
    ClientConfig::builder_with_provider(provider.into())
        .with_protocol_versions(versions)
        .expect("ring supports both versions")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier {
            roots,
            checks_name,
            algorithms,
        }))
        .with_no_client_auth()
}

/// Checks as much of the server's certificate as `sslmode` asks for.
#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            rustls::client::verify_server_cert_signed_by_trust_anchor(
                &parsed,
                roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
            if self.checks_name {
                rustls::client::verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
