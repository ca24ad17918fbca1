//! Downloads a source file, byte for byte as the server sends it.

use std::collections::BTreeMap;
use std::io;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use menba_model::{Code, Error, IoContext, Result};
use menba_pipeline::FetchUrl;
use percent_encoding::percent_decode_str;
use ureq::http::Response;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};
use url::Url;

#[derive(Debug, Clone)]
pub struct FetchLimits {
    pub bytes: u64,
    /// The longest wait for a connection, for an answer, or for the next bytes of one.
    pub silence: Duration,
    pub retries: usize,
    /// Doubles with each retry.
    pub first_pause: Duration,
}

impl Default for FetchLimits {
    fn default() -> Self {
        Self {
            bytes: 64 << 30,
            silence: Duration::from_secs(30),
            retries: 3,
            first_pause: Duration::from_millis(500),
        }
    }
}

const MOST_REDIRECTS: usize = 10;

#[derive(Debug)]
pub struct Body {
    pub size: u64,
    /// What the server calls it.
    pub media_type: Option<String>,
}

enum Failure {
    /// Another attempt may work.
    Passing(String),
    Lasting(Error),
}

/// Writes the body to `to`, whole or not at all. `environment` names the proxy.
pub fn download(
    url: &FetchUrl,
    to: &Path,
    limits: &FetchLimits,
    environment: &BTreeMap<String, String>,
) -> Result<Body> {
    let folder = to.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::new_in(folder).cannot("write in", folder)?;
    let pauses = ExponentialBuilder::new()
        .with_min_delay(limits.first_pause)
        .with_max_times(limits.retries);
    let body = (|| attempt(url.with_credentials(), &mut file, limits, environment))
        .retry(pauses)
        .when(|failure| matches!(failure, Failure::Passing(_)))
        .call()
        .map_err(|failure| match failure {
            Failure::Lasting(error) => error,
            Failure::Passing(cause) => {
                Error::io(format!("{cause}, after {} attempts", limits.retries + 1))
                    .with_hint("check the network and the address, and repeat the command")
            }
        })
        .map_err(|error| error.at(format_args!("cannot fetch `{url}`")))?;
    file.persist(to)
        .map_err(|failure| failure.error)
        .cannot("write", to)?;
    Ok(body)
}

fn agent(url: &Url, limits: &FetchLimits, environment: &BTreeMap<String, String>) -> Result<Agent> {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = roots
        .iter()
        .map(|root| Certificate::from_der(root).to_owned())
        .collect();
    // Deprecated for its lack of post-quantum key exchange; the alternative is a second C library.
    #[allow(deprecated)]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .root_certs(RootCerts::new_with_certs(&roots))
        .build();
    let silence = Some(limits.silence);
    let config = Agent::config_builder()
        .tls_config(tls)
        .proxy(proxy(url, environment)?)
        .user_agent(concat!("menba/", env!("CARGO_PKG_VERSION")))
        .max_redirects(0)
        .accept_encoding("identity")
        .timeout_resolve(silence)
        .timeout_connect(silence)
        .timeout_per_write(silence)
        .timeout_per_read(silence);
    Ok(config.build().new_agent())
}

/// ureq would read the process's own environment, which a library leaves to its caller.
fn proxy(url: &Url, environment: &BTreeMap<String, String>) -> Result<Option<Proxy>> {
    let variable = |name: &str| {
        let value = environment
            .get(name)
            .or_else(|| environment.get(&name.to_uppercase()));
        value.filter(|value| !value.is_empty())
    };
    let is_loopback = match url.host() {
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(url::Host::Domain("localhost")),
    };
    let name = format!("{}_proxy", url.scheme());
    let Some(address) = variable(&name).filter(|_| !is_loopback) else {
        return Ok(None);
    };
    let configured = Proxy::new(address).and_then(|parsed| {
        let mut proxy = Proxy::builder(parsed.protocol())
            .host(parsed.host())
            .port(parsed.port());
        if let Some(username) = parsed.username() {
            proxy = proxy
                .username(username)
                .password(parsed.password().unwrap_or_default());
        }
        let exempt = variable("no_proxy")
            .into_iter()
            .flat_map(|hosts| hosts.split(','));
        exempt
            .fold(proxy, |proxy, host| proxy.no_proxy(host.trim()))
            .build()
    });
    configured.map(Some).map_err(|_| {
        Error::input(
            Code::InvalidProxy,
            format!("`{name}` is not the address of a proxy"),
        )
        .with_hint("write it like `http://HOST:PORT`")
    })
}

/// Redirects are followed here, since ureq would let a chain that has reached https leave it again.
fn answer(
    url: &Url,
    limits: &FetchLimits,
    environment: &BTreeMap<String, String>,
) -> Result<Response<ureq::Body>, Failure> {
    let mut url = url.clone();
    for _ in 0..=MOST_REDIRECTS {
        let response = request(
            &agent(&url, limits, environment).map_err(Failure::Lasting)?,
            &url,
        )?;
        let location = response.headers().get("location");
        match location.filter(|_| response.status().is_redirection()) {
            Some(location) => {
                url = redirected(&url, &String::from_utf8_lossy(location.as_bytes()))?
            }
            None => return Ok(response),
        }
    }
    Err(explain(ureq::Error::TooManyRedirects))
}

/// The next address, with no credentials.
fn redirected(from: &Url, location: &str) -> Result<Url, Failure> {
    let refuse = |why: &str| {
        Failure::Lasting(
            Error::io(format!("the server redirects {why}"))
                .with_hint("give `fetch` the address of the file itself, or download it yourself"),
        )
    };
    let to = from
        .join(location)
        .map_err(|_| refuse("to something that is no address"))?;
    match (from.scheme(), to.scheme()) {
        (_, "https") | ("http", "http") => Ok(without_credentials(&to)),
        (_, "http") => Err(refuse(
            "from https to http, where anyone on the way could change the file",
        )),
        _ => Err(refuse("to an address that is neither https nor http")),
    }
}

fn without_credentials(url: &Url) -> Url {
    let mut bare = url.clone();
    // Both fail only for a URL with no host, which has no credentials either.
    let _ = (bare.set_username(""), bare.set_password(None));
    bare
}

fn request(agent: &Agent, url: &Url) -> Result<Response<ureq::Body>, Failure> {
    let bare = without_credentials(url);
    let mut request = agent.get(bare.as_str());
    if bare != *url {
        let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let pair: Vec<u8> = percent_decode_str(&pair).collect();
        request = request.header(
            "authorization",
            format!("Basic {}", BASE64_STANDARD.encode(pair)),
        );
    }
    request.call().map_err(explain)
}

fn attempt(
    url: &Url,
    file: &mut tempfile::NamedTempFile,
    limits: &FetchLimits,
    environment: &BTreeMap<String, String>,
) -> Result<Body, Failure> {
    let (response, most) = (answer(url, limits, environment)?, limits.bytes);
    let media_type = response.body().mime_type().map(String::from);
    if response.status() != 200 {
        return Err(explain(ureq::Error::StatusCode(response.status().as_u16())));
    }
    let too_large = || {
        let error = Error::input(
            Code::TooLarge,
            format!("it is over the limit of {most} bytes"),
        );
        Failure::Lasting(error.with_hint("download it yourself, and remove `fetch`"))
    };
    if response.body().content_length() > Some(most) {
        return Err(too_large());
    }
    let path = file.path().to_owned();
    let stored = |result: io::Result<()>| result.cannot("write", &path).map_err(Failure::Lasting);
    stored(file.rewind().and_then(|()| file.as_file().set_len(0)))?;
    let mut body = response.into_body().into_reader();
    let mut buffer = vec![0; 1 << 16];
    let mut size = 0;
    loop {
        let count = body
            .read(&mut buffer)
            .map_err(|cause| explain(cause.into()))?;
        size += count as u64;
        if size > most {
            return Err(too_large());
        } else if count == 0 {
            return Ok(Body { size, media_type });
        }
        stored(file.write_all(&buffer[..count]))?;
    }
}

/// Some of ureq's own messages quote a URL, and a redirect's may be signed.
fn explain(cause: ureq::Error) -> Failure {
    use ureq::Error as Cause;
    let lasting = |cause: String| {
        Failure::Lasting(
            Error::io(cause)
                .with_hint("check the address in `fetch`, and that you may download it"),
        )
    };
    match cause {
        Cause::StatusCode(status @ (408 | 429 | 500..)) => {
            Failure::Passing(format!("the server answered {status}"))
        }
        Cause::StatusCode(status) => lasting(format!("the server answered {status}")),
        Cause::Timeout(_) => Failure::Passing("the server fell silent".into()),
        Cause::Io(cause) if cause.kind() == io::ErrorKind::InvalidData => {
            lasting(cause.to_string())
        }
        Cause::Io(cause) => Failure::Passing(cause.to_string()),
        Cause::HostNotFound | Cause::ConnectionFailed => Failure::Passing(cause.to_string()),
        Cause::TooManyRedirects | Cause::Tls(_) | Cause::Rustls(_) => lasting(cause.to_string()),
        Cause::ConnectProxyFailed(_) => lasting("the proxy refused the connection".into()),
        _ => lasting("the server's answer is not valid HTTP".into()),
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;
    use std::sync::Mutex;

    use super::*;

    const WHOLE: &str = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nwhole";
    const BUSY: &str = "HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n";
    /// Ends an answer after which the server neither writes nor closes.
    const STALL: char = '…';

    /// Gives the body or the error, and the requests that the server saw.
    fn fetch(answers: &'static [&'static str]) -> (Result<String>, Vec<String>) {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!(
            "http://me:hunter%402@{}/data?token=hunter2",
            server.local_addr().unwrap()
        );
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = requests.clone();
        std::thread::spawn(move || {
            for answer in answers {
                let (mut stream, _) = server.accept().unwrap();
                let head = BufReader::new(&stream)
                    .lines()
                    .map(Result::unwrap)
                    .take_while(|line| !line.is_empty());
                seen.lock()
                    .unwrap()
                    .push(head.collect::<Vec<_>>().join("\n"));
                let closing =
                    answer
                        .trim_end_matches(STALL)
                        .replacen("\r\n", "\r\nConnection: close\r\n", 1);
                stream.write_all(closing.as_bytes()).unwrap();
                if answer.ends_with(STALL) {
                    let _ = stream.read(&mut [0]);
                }
            }
        });
        let stalls = answers.iter().any(|answer| answer.ends_with(STALL));
        let silence = Duration::from_millis(if stalls { 300 } else { 30_000 });
        let limits = FetchLimits {
            bytes: 20,
            silence,
            retries: 3,
            first_pause: Duration::from_millis(1),
        };
        let folder = tempfile::tempdir().unwrap();
        let to = folder.path().join("data");
        let result = download(
            &FetchUrl::parse(&url).unwrap(),
            &to,
            &limits,
            &BTreeMap::new(),
        );
        assert_eq!(
            folder.path().read_dir().unwrap().count(),
            usize::from(result.is_ok())
        );
        assert!(!format!("{result:?}").contains("hunter"));
        let requests = requests.lock().unwrap().clone();
        (
            result.map(|_| std::fs::read_to_string(to).unwrap()),
            requests,
        )
    }

    #[test]
    fn retries_a_busy_server_and_a_broken_connection() {
        let (body, requests) = fetch(&[
            BUSY,
            "",
            "HTTP/1.1 200 OK\r\nContent-Length: 20\r\n\r\nthe first part",
            WHOLE,
        ]);
        assert_eq!((body.unwrap().as_str(), requests.len()), ("whole", 4));
    }

    #[test]
    fn gives_up_in_the_end_and_at_once_on_a_refusal() {
        let (error, requests) = fetch(&[BUSY; 5]);
        assert!(
            error
                .unwrap_err()
                .message()
                .ends_with("/data`: the server answered 503, after 4 attempts")
        );
        assert_eq!(requests.len(), 4);
        let (error, requests) = fetch(&["HTTP/1.1 404 Gone\r\n\r\n", WHOLE]);
        assert!(
            error
                .unwrap_err()
                .message()
                .ends_with("the server answered 404")
        );
        assert_eq!(requests.len(), 1);
        assert!(fetch(&["HTTP/1.1 206 Part\r\n\r\npart"]).0.is_err());
    }

    #[test]
    fn a_silent_server_times_out() {
        const HALF: &str = "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf…";
        let (error, _) = fetch(&["…", HALF, "…", HALF]);
        assert!(error.unwrap_err().message().contains("fell silent"));
    }

    #[test]
    fn refuses_a_body_over_the_limit_whether_declared_or_not() {
        let declared = fetch(&["HTTP/1.1 200 OK\r\nContent-Length: 21\r\n\r\n"]);
        let endless = fetch(&["HTTP/1.1 200 OK\r\n\r\n012345678901234567890"]);
        assert_eq!(
            [declared.0, endless.0].map(|result| result.unwrap_err().code()),
            [Code::TooLarge; 2]
        );
    }

    #[test]
    fn keeps_the_bytes_as_sent_and_credentials_from_a_redirect() {
        let (body, requests) = fetch(&[
            "HTTP/1.1 302 Found\r\nLocation: /moved\r\nContent-Length: 0\r\n\r\n",
            "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 6\r\n\r\npacked",
        ]);
        assert_eq!(body.unwrap(), "packed");
        assert!(requests[0].starts_with("GET /data?token=hunter2 "));
        assert!(requests[0].contains(&BASE64_STANDARD.encode("me:hunter@2")));
        assert!(!requests[1].contains("Basic"));
    }

    #[test]
    fn a_redirect_never_leaves_https() {
        let next = |from: &str, location| {
            redirected(&from.parse().unwrap(), location)
                .ok()
                .map(String::from)
        };
        assert_eq!(next("https://a.invalid/b", "http://a.invalid/b"), None);
        assert_eq!(next("http://a.invalid/b", "file:///b"), None);
        assert_eq!(
            next("https://a.invalid/b", "//c.invalid/d").unwrap(),
            "https://c.invalid/d"
        );
        assert_eq!(
            next("http://a.invalid/b", "https://a.invalid/b").unwrap(),
            "https://a.invalid/b"
        );
        const AGAIN: &str = "HTTP/1.1 302 Found\r\nLocation: /again\r\nContent-Length: 0\r\n\r\n";
        let (error, requests) = fetch(&[AGAIN; 12]);
        assert_eq!((error.is_err(), requests.len()), (true, 11));
    }

    #[test]
    fn the_proxy_comes_from_the_given_environment() {
        let chosen = |url: &str, address: &str| {
            let variables = [
                ("HTTPS_PROXY", address),
                ("no_proxy", "a.invalid, b.invalid"),
            ];
            proxy(
                &url.parse().unwrap(),
                &variables
                    .map(|(name, value)| (name.into(), value.into()))
                    .into(),
            )
        };
        let proxy = chosen("https://c.invalid", "http://localhost:3128")
            .unwrap()
            .unwrap();
        assert_eq!(proxy.port(), 3128);
        assert!(proxy.is_no_proxy(&"https://b.invalid".parse().unwrap()));
        assert!(
            chosen("https://127.0.0.1", "http://localhost:3128")
                .unwrap()
                .is_none()
        );
        assert_eq!(
            chosen("https://c.invalid", "not a proxy")
                .unwrap_err()
                .code(),
            Code::InvalidProxy
        );
    }
}
