//! What provenance metadata may never hold, whoever wrote it.

use std::sync::LazyLock;

use regex::bytes::{RegexSet, RegexSetBuilder};

/// What a piece of metadata is, which decides what would be strange in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Text {
    /// A field's name or a record's key, which may well look like a path or an address.
    Selector,
    /// A name, a path or a version, which may well end in `.local` or read `10.0.1.2`.
    Name,
    /// A URL, a credit or a reason.
    Prose,
}

const CREDENTIAL: &str = "a credential";
const SIGNED_URL: &str = "a signed URL or a secret in a URL's query";
const ABSOLUTE_PATH: &str = "an absolute path";
const PRIVATE_HOST: &str = "a private host";
const CONTAINER_ID: &str = "a container id";

/// What is found, the least kind of text in which it is looked for, and its pattern.
/// `IP` and `HOST` stand for a private address and a private name.
const PATTERNS: &[(&str, Text, &str)] = &[
    (CREDENTIAL, Text::Selector, r"://[^/\s@:]*:[^/\s@]*@"),
    (CREDENTIAL, Text::Selector, r"(?i)https?://[^/\s@?#]+@"),
    (CREDENTIAL, Text::Selector, r"BEGIN [A-Z ]*PRIVATE KEY"),
    (CREDENTIAL, Text::Selector, r"\b(AKIA|ASIA)[0-9A-Z]{16}\b"),
    (CREDENTIAL, Text::Selector, r"\bAIza[\w-]{35}"),
    (
        CREDENTIAL,
        Text::Selector,
        r"\b(gh[pousr]_|hf_|sk-|[sr]k_live_)[A-Za-z0-9]{24}|\b(github_pat_|glpat-|xox[abprs]-)[\w-]{16}",
    ),
    (
        CREDENTIAL,
        Text::Selector,
        r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.",
    ),
    (
        SIGNED_URL,
        Text::Selector,
        r"(?i)[?&;#]([\w-]*[_-])?(signature|sig|credential|token|secret|password|passwd|pwd|auth|api[_-]?key|(aws)?access[_-]?key(_?id)?)=[^&\s]",
    ),
    (SIGNED_URL, Text::Selector, r"(?i)[?&]key=[\w-]{20}"),
    (CREDENTIAL, Text::Name, r"\bBearer [\w.~+/-]{16}"),
    (
        CREDENTIAL,
        Text::Name,
        r"(?i)(password|passwd|secret|token|api[_-]?key)=\S{4}|(password|passwd|api[_-]?key): ?\S{6}",
    ),
    (
        CONTAINER_ID,
        Text::Name,
        r"(?i)\b(docker|containerd?|cri-o|podman)([ _-]?id|/containers|/volumes)?[ :=/_-]{1,3}[0-9a-f]{12,64}\b",
    ),
    (
        ABSOLUTE_PATH,
        Text::Name,
        r#"(^|[\s"'`(=])(~/|/[\w.-]{3,}/)[\w.-]"#,
    ),
    (ABSOLUTE_PATH, Text::Name, r"(?i)\bfile:/"),
    (
        ABSOLUTE_PATH,
        Text::Name,
        r#"(^|[\s"'`(=])([A-Za-z]:[\\/]\w|\\\\[\w.-]+\\)"#,
    ),
    (
        PRIVATE_HOST,
        Text::Name,
        r"(?i)://([^/\s@]*@)?(IP|HOST|\[(::1|f[cde][0-9a-f]{2}:[0-9a-f:]*)\])\.?($|[^\w.-])",
    ),
    (
        PRIVATE_HOST,
        Text::Name,
        r"(?i)\b(https?|s?ftp|ssh|smb|postgres(ql)?|mysql)://([^/\s@]*@)?[\w-]+(:\d+)?($|[/\s?#])",
    ),
    (
        PRIVATE_HOST,
        Text::Prose,
        r#"(^|[\s"'`(=@])(IP|HOST)\.?($|[^\w.-])"#,
    ),
];

const IP: &str = r"((10|127)\.\d+|192\.168|169\.254|172\.(1[6-9]|2\d|3[01]))\.\d+\.\d+";
const HOST: &str =
    r"localhost|[\w.-]+\.(internal|intranet|local|localdomain|localhost|lan|corp|svc|home\.arpa)";

static SET: LazyLock<RegexSet> = LazyLock::new(|| {
    let patterns = PATTERNS
        .iter()
        .map(|(_, _, pattern)| pattern.replace("IP", IP).replace("HOST", HOST));
    let set = RegexSetBuilder::new(patterns).unicode(false).build();
    set.expect("the patterns are valid")
});

/// Names the forbidden thing in `text`, if it holds one.
pub(super) fn forbidden_in(text: &str, kind: Text) -> Option<&'static str> {
    if !SET.is_match(text.as_bytes()) {
        return None;
    }
    let matched = SET.matches(text.as_bytes()).into_iter();
    let mut found = matched.map(|index| PATTERNS[index]);
    found.find(|&(_, least, _)| kind >= least).map(|it| it.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_leak_is_named() {
        let long = "a1B2".repeat(9);
        let cases = [
            ("https://reader:hunter2@example.org/a", CREDENTIAL),
            ("https://t0ken@example.org/a", CREDENTIAL),
            (&format!("key ghp_{long}"), CREDENTIAL),
            (&format!("AKIA{}", "Q7".repeat(8)), CREDENTIAL),
            (&format!("Authorization: Bearer {long}"), CREDENTIAL),
            ("log in with password=hunter2", CREDENTIAL),
            ("https://example.org/a?X-Amz-Signature=ab12", SIGNED_URL),
            ("https://example.org/a?sv=2020&sig=ab12", SIGNED_URL),
            ("https://example.org/a?access_token=ab12", SIGNED_URL),
            ("/home/maintainer/raw.csv", ABSOLUTE_PATH),
            ("copied from ~/raw.csv", ABSOLUTE_PATH),
            (r"see C:\Users\maintainer", ABSOLUTE_PATH),
            ("file:///srv/raw.csv", ABSOLUTE_PATH),
            ("https://wiki.corp.internal/a", PRIVATE_HOST),
            ("http://10.2.3.4:8080/a", PRIVATE_HOST),
            ("http://[::1]/a", PRIVATE_HOST),
            ("http://fileserver/a", PRIVATE_HOST),
            ("dumped from db1.lan.", PRIVATE_HOST),
            ("dumped from 192.168.0.7", PRIVATE_HOST),
            ("built in container 4f2a9c1be07d", CONTAINER_ID),
            ("docker://4f2a9c1be07d", CONTAINER_ID),
        ];
        for (text, expected) in cases {
            assert_eq!(forbidden_in(text, Text::Prose), Some(expected), "{text}");
        }
    }

    #[test]
    fn ordinary_metadata_raises_no_alarm() {
        let prose = [
            "https://example.org/home/data/a.csv?format=csv&key=TR&design=2",
            "https://www.local.gov.uk/data",
            "https://example.org/@maintainer/data",
            "https://172.32.0.1/a",
            "ssh://git@example.org/data.git",
            "s3://open-data/a.csv",
            "Example Corp. and/or the readers of /r/datasets, 2020/21",
            "one token: a word or a mark",
            "9fceb02d0ae598e95dc970b74767f19372d61af8",
            "sk-language-corpus-of-the-national-library",
        ];
        for text in prose {
            assert_eq!(forbidden_in(text, Text::Prose), None, "{text}");
        }
        for name in ["10.0.1.2", "raw/a.local", "data.json#/home/items"] {
            assert_eq!(forbidden_in(name, Text::Name), None, "{name}");
        }
        assert_eq!(forbidden_in("/home/address", Text::Selector), None);
    }
}
