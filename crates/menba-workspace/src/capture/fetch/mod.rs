//! Downloads a source file, byte for byte as the server sends it.

use std::collections::BTreeMap;
use std::io;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::time::Duration;

use menba_model::{Code, Error, IoContext, Result};
use menba_pipeline::FetchUrl;
use reqwest::blocking::{Client, Response};
use reqwest::header::{ACCEPT_ENCODING, CONTENT_TYPE, HeaderName, LOCATION, RETRY_AFTER};
use reqwest::{NoProxy, Proxy, redirect};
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
/// The longest pause that a server may ask for.
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub struct Body {
    pub size: u64,
    /// What the server calls it.
    pub media_type: Option<String>,
}

enum Failure {
    /// Another attempt may work, after the pause that the server asks for.
    Passing(String, Duration),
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
    let mut retries = 0;
    let body = loop {
        match attempt(url.with_credentials(), &mut file, limits, environment) {
            Ok(body) => break Ok(body),
            Err(Failure::Lasting(error)) => break Err(error),
            Err(Failure::Passing(cause, asked)) if asked > LONGEST_PAUSE => {
                let message = format!("{cause}, and asks for a pause of {} s", asked.as_secs());
                break Err(Error::io(message).with_hint("repeat the command after that"));
            }
            Err(Failure::Passing(cause, _)) if retries == limits.retries => {
                break Err(
                    Error::io(format!("{cause}, after {} attempts", retries + 1))
                        .with_hint("check the network and the address, and repeat the command"),
                );
            }
            Err(Failure::Passing(_, asked)) => {
                std::thread::sleep(asked.max(limits.first_pause * (1 << retries)));
                retries += 1;
            }
        }
    };
    let body = body.map_err(|error| error.at(format_args!("cannot fetch `{url}`")))?;
    file.persist(to)
        .map_err(|failure| failure.error)
        .cannot("write", to)?;
    Ok(body)
}

fn client(
    url: &Url,
    limits: &FetchLimits,
    environment: &BTreeMap<String, String>,
) -> Result<Client> {
    // Deprecated for its lack of post-quantum key exchange; the alternative is a second C library.
    #[allow(deprecated)]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = Client::builder()
        .user_agent(concat!("menba/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(limits.silence)
        .timeout(limits.silence)
        .no_proxy();
    let client = proxy(url, environment)?
        .into_iter()
        .fold(client, |it, proxy| it.proxy(proxy));
    client.build().map_err(|cause| {
        Error::io(deepest(&cause)).with_hint("install the system's certificates, `ca-certificates`")
    })
}

/// As curl chooses it. reqwest would read the process's own environment, and by other rules.
fn proxy(url: &Url, environment: &BTreeMap<String, String>) -> Result<Option<Proxy>> {
    let first = |names: &[&'static str]| {
        let set = |name: &&'static str| {
            Some((*name, environment.get(*name).filter(|it| !it.is_empty())?))
        };
        names.iter().find_map(set)
    };
    // A web server puts a request's `Proxy` header into `HTTP_PROXY`, so that one never counts.
    let named = match url.scheme() {
        "https" => first(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]),
        _ => first(&["http_proxy", "all_proxy", "ALL_PROXY"]),
    };
    let exempt = first(&["no_proxy", "NO_PROXY"]).map_or("", |it| it.1);
    let Some((name, address)) = named.filter(|_| exempt.trim() != "*") else {
        return Ok(None);
    };
    let proxy = Proxy::all(address).map_err(|_| {
        Error::input(
            Code::InvalidProxy,
            format!("`{name}` is not the address of a proxy"),
        )
        .with_hint("write it like `http://HOST:PORT`")
    })?;
    Ok(Some(proxy.no_proxy(NoProxy::from_string(exempt))))
}

fn header(response: &Response, name: HeaderName) -> Option<String> {
    let value = response.headers().get(name)?;
    Some(String::from_utf8_lossy(value.as_bytes()).trim().to_owned())
}

/// Redirects are followed here, since reqwest would let a chain that has reached https leave it again.
fn answer(
    first: &Url,
    limits: &FetchLimits,
    environment: &BTreeMap<String, String>,
) -> Result<Response, Failure> {
    let mut url = first.clone();
    for _ in 0..=MOST_REDIRECTS {
        let client = client(&url, limits, environment).map_err(Failure::Lasting)?;
        let request = client.get(url.clone()).header(ACCEPT_ENCODING, "identity");
        let response = request.send().map_err(|cause| explain(&cause))?;
        let location = header(&response, LOCATION).filter(|_| response.status().is_redirection());
        let Some(location) = location else {
            return Ok(response);
        };
        url = redirected(&url, &location)?;
        if url.origin() == first.origin() {
            let _ = (
                url.set_username(first.username()),
                url.set_password(first.password()),
            );
        }
    }
    Err(lasting("too many redirects".into()))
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

fn attempt(
    url: &Url,
    file: &mut tempfile::NamedTempFile,
    limits: &FetchLimits,
    environment: &BTreeMap<String, String>,
) -> Result<Body, Failure> {
    let (response, most) = (answer(url, limits, environment)?, limits.bytes);
    let media_type = header(&response, CONTENT_TYPE);
    let media_type = media_type.and_then(|it| Some(it.split(';').next()?.trim().to_owned()));
    let answered = format!("the server answered {}", response.status().as_u16());
    match response.status().as_u16() {
        200 => {}
        408 | 429 | 500.. => {
            let asked = header(&response, RETRY_AFTER).and_then(|it| pause(&it));
            return Err(Failure::Passing(answered, asked.unwrap_or_default()));
        }
        _ => return Err(lasting(answered)),
    }
    let too_large = || {
        let error = Error::input(
            Code::TooLarge,
            format!("it is over the limit of {most} bytes"),
        );
        Failure::Lasting(error.with_hint("download it yourself, and remove `fetch`"))
    };
    if response.content_length() > Some(most) {
        return Err(too_large());
    }
    let path = file.path().to_owned();
    let stored = |result: io::Result<()>| result.cannot("write", &path).map_err(Failure::Lasting);
    stored(file.rewind().and_then(|()| file.as_file().set_len(0)))?;
    let mut body = response;
    let mut buffer = vec![0; 1 << 16];
    let mut size = 0;
    loop {
        let count = body.read(&mut buffer).map_err(|cause| explain(&cause))?;
        size += count as u64;
        if size > most {
            return Err(too_large());
        } else if count == 0 {
            return Ok(Body { size, media_type });
        }
        stored(file.write_all(&buffer[..count]))?;
    }
}

/// A `Retry-After` is seconds, or a date.
fn pause(text: &str) -> Option<Duration> {
    let until = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text);
        date.ok()?
            .duration_since(jiff::Timestamp::now())
            .try_into()
            .ok()
    };
    text.parse().ok().map(Duration::from_secs).or_else(until)
}

fn lasting(cause: String) -> Failure {
    let error = Error::io(cause);
    Failure::Lasting(error.with_hint("check the address in `fetch`, and that you may download it"))
}

type Cause = dyn std::error::Error + 'static;

fn causes(error: &Cause) -> impl Iterator<Item = &Cause> {
    // An `io::Error` passes over the error that it wraps.
    std::iter::successors(Some(error), |&error| {
        match error.downcast_ref::<io::Error>() {
            Some(error) => error.get_ref().map(|inner| inner as &Cause),
            None => error.source(),
        }
    })
}

/// The outer messages quote the URL, and a redirect's may be signed.
fn deepest(error: &Cause) -> String {
    match causes(error).last().filter(|it| !it.is::<reqwest::Error>()) {
        Some(cause) => cause.to_string(),
        None => "the request failed".into(),
    }
}

fn explain(error: &Cause) -> Failure {
    let is_timeout = |it: &Cause| it.downcast_ref().is_some_and(reqwest::Error::is_timeout);
    if causes(error).any(is_timeout) {
        Failure::Passing("the server fell silent".into(), Duration::ZERO)
    } else if causes(error).any(|it| it.is::<rustls::Error>()) {
        lasting(deepest(error))
    } else {
        Failure::Passing(deepest(error), Duration::ZERO)
    }
}

#[cfg(test)]
mod tests;
