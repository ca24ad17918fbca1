//! The name that a slip most likely stands for.

/// Edit distance takes time by the product of the lengths, and a name may come from a request.
const COMPARED_CHARACTERS: usize = 128;

/// From 0 to 1, for names that differ only in letter case and in the spaces around them.
pub fn likeness(one: &str, other: &str) -> f64 {
    let fold = |name: &str| {
        let start = name.trim().chars().take(COMPARED_CHARACTERS);
        start.collect::<String>().to_lowercase()
    };
    strsim::normalized_damerau_levenshtein(&fold(one), &fold(other))
}

/// The first of the names that are most like `wanted`.
pub fn nearest<T: AsRef<str>>(wanted: &str, known: impl IntoIterator<Item = T>) -> Option<T> {
    let scored = known
        .into_iter()
        .map(|name| (likeness(wanted, name.as_ref()), name));
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best });
    best.map(|(_, name)| name)
}
