use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use base64::prelude::*;

use super::*;

const WHOLE: &str = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nwhole";
const BUSY: &str = "HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n";
/// Ends an answer after which the server neither writes nor closes.
const STALL: char = '…';

/// Gives the body or the error, and the requests that the server saw.
fn fetch(answers: &'static [&'static str]) -> (Result<String>, Vec<String>) {
    fetch_with(answers, &[])
}

/// In the variables, `SERVER` stands for the server's address.
fn fetch_with(
    answers: &'static [&'static str],
    variables: &[(&str, &str)],
) -> (Result<String>, Vec<String>) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "http://me:hunter%402@{}/data?token=hunter2",
        server.local_addr().unwrap()
    );
    let address = server.local_addr().unwrap();
    let variables = variables
        .iter()
        .map(|it| (it.0.into(), it.1.replace("SERVER", &address.to_string())));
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
            let closing = closing.replace("PORT", &address.port().to_string());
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
        &variables.collect(),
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
fn keeps_the_bytes_as_sent_and_credentials_within_their_origin() {
    let (body, requests) = fetch(&[
        "HTTP/1.1 302 Found\r\nLocation: /göl 1.csv\r\nContent-Length: 0\r\n\r\n",
        "HTTP/1.1 302 Found\r\nLocation: http://localhost:PORT/\r\nContent-Length: 0\r\n\r\n",
        "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 6\r\n\r\npacked",
    ]);
    assert_eq!(body.unwrap(), "packed");
    assert!(requests[0].starts_with("GET /data?token=hunter2 "));
    assert!(requests[0].contains(&BASE64_STANDARD.encode("me:hunter@2")));
    assert!(requests[1].starts_with("GET /g%C3%B6l%201.csv "));
    assert!(requests[1].contains(&BASE64_STANDARD.encode("me:hunter@2")));
    assert!(!requests[2].contains("Basic"));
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
fn a_pause_that_the_server_asks_for_is_kept_up_to_a_limit() {
    let (error, requests) = fetch(&["HTTP/1.1 429 Slow\r\nRetry-After: 301\r\n\r\n", WHOLE]);
    assert!(error.unwrap_err().message().ends_with("a pause of 301 s") && requests.len() == 1);
    let started = std::time::Instant::now();
    let (body, _) = fetch(&["HTTP/1.1 503 Busy\r\nRetry-After: 1\r\n\r\n", WHOLE]);
    assert!(body.is_ok() && started.elapsed() >= Duration::from_secs(1));
    assert!(pause("Fri, 31 Dec 2100 23:59:59 GMT").unwrap() > LONGEST_PAUSE);
    assert_eq!(pause("Fri, 31 Dec 1999 23:59:59 GMT"), None);
}

#[test]
fn proxies_are_chosen_as_curl_chooses_them() {
    let proxy = ("http_proxy", "http://SERVER");
    for (variables, is_used) in [
        (&[proxy][..], true),
        (&[("ALL_PROXY", "SERVER")], true),
        (
            &[
                ("HTTP_PROXY", "http://SERVER"),
                ("https_proxy", "http://SERVER"),
            ],
            false,
        ),
        (&[proxy, ("no_proxy", "*")], false),
        (&[proxy, ("NO_PROXY", "a.invalid, 127.0.0.0/8")], false),
        (&[proxy, ("no_proxy", "localhost,127.0.0.2")], true),
    ] {
        let (body, requests) = fetch_with(&[WHOLE], variables);
        assert_eq!(body.unwrap(), "whole");
        // A proxy is sent the whole address, and no CONNECT.
        assert_eq!(
            requests[0].starts_with("GET http://"),
            is_used,
            "{variables:?}"
        );
    }
    let (error, _) = fetch_with(&[], &[("http_proxy", "not a proxy")]);
    assert_eq!(error.unwrap_err().code(), Code::InvalidProxy);
}
