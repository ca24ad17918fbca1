//! How safe a connection must be: `libpq`'s parameters, from the URL or else from its variables.

use std::collections::BTreeMap;

/// Each parameter that menba applies itself, and the variable that gives its default.
const HONOURED: [(&str, &str); 5] = [
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("sslsni", "PGSSLSNI"),
];

/// The protections that menba cannot give, each with the values that do not ask for it.
const UNSUPPORTED: [(&str, &str, &[&str]); 7] = [
    ("sslcrl", "PGSSLCRL", &[]),
    ("sslcrldir", "PGSSLCRLDIR", &[]),
    ("require_auth", "PGREQUIREAUTH", &[]),
    ("requirepeer", "PGREQUIREPEER", &[]),
    ("gssencmode", "PGGSSENCMODE", &["disable", "prefer"]),
    ("sslcertmode", "PGSSLCERTMODE", &["disable", "allow"]),
    // A service file may set any of the others.
    ("service", "PGSERVICE", &[]),
];

pub(super) struct Safety {
    /// For each parameter that is set, its value and the name that it was set under.
    set: BTreeMap<&'static str, (String, &'static str)>,
}

impl Safety {
    /// Takes its parameters out of a URL's query, and gives the rest of the query too.
    pub fn read(
        query: &str,
        environment: &BTreeMap<String, String>,
    ) -> Result<(Self, String), String> {
        let unsupported = UNSUPPORTED.map(|(parameter, variable, _)| (parameter, variable));
        let known = || HONOURED.into_iter().chain(unsupported);
        let mut set = BTreeMap::new();
        if (environment.get("PGREQUIRESSL")).is_some_and(|value| value.starts_with('1')) {
            set.insert("sslmode", ("require".into(), "PGREQUIRESSL"));
        }
        for (parameter, variable) in known() {
            if let Some(value) = environment.get(variable).filter(|it| !it.is_empty()) {
                set.insert(parameter, (value.clone(), variable));
            }
        }
        let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy();
        let mut others = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            match known().find(|(parameter, _)| *parameter == decoded(name)) {
                Some((name, _)) => drop(set.insert(name, (decoded(value).into(), name))),
                None => others.push(pair),
            }
        }
        for (parameter, _, harmless) in UNSUPPORTED {
            if let Some((value, name)) = set.get(parameter)
                && !value.is_empty()
                && !harmless.contains(&value.as_str())
            {
                return Err(format!(
                    "`{name}` may ask for a protection that menba cannot give: unset it for menba"
                ));
            }
        }
        Ok((Self { set }, others.join("&")))
    }

    pub fn get(&self, parameter: &str) -> Option<&str> {
        self.set.get(parameter).map(|(value, _)| value.as_str())
    }

    /// The parameter's value, which must be one of `words`. The first of them is the default.
    pub fn word(&self, parameter: &str, words: &[&'static str]) -> Result<&'static str, String> {
        let Some((value, name)) = self.set.get(parameter) else {
            return Ok(words[0]);
        };
        let found = words.iter().find(|word| word.eq_ignore_ascii_case(value));
        let complaint = || format!("`{name}` is none of {}", words.join(", "));
        found.copied().ok_or_else(complaint)
    }
}
