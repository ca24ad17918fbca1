//! Writing text so that it reads back as that text.

/// Other readers take these for a null or a boolean.
const WORDS: [&str; 7] = ["null", "true", "false", "yes", "no", "on", "off"];

/// The text as a key or a value on one line, in quotes unless it is a simple name or path.
pub fn quote(text: &str) -> String {
    let is_simple = |letter: char| letter.is_alphanumeric() || "_-./".contains(letter);
    if text.starts_with(char::is_alphabetic)
        && text.chars().all(is_simple)
        && !WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
    {
        return text.to_owned();
    }
    // A JSON string is a YAML string, but for these, which YAML refuses or takes for line breaks.
    let mut quoted = String::new();
    for letter in serde_json::Value::from(text).to_string().chars() {
        match letter {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                quoted += &format!("\\u{:04x}", u32::from(letter));
            }
            _ => quoted.push(letter),
        }
    }
    quoted
}
