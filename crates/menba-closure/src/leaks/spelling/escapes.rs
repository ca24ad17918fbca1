//! Undoes escapes and drops markup, in text of any format or none.

/// The text with one layer of percent, backslash and character-reference escapes undone, and a tab
/// for each tag and each name of a JSON member. `None` if it has none of these.
pub(in crate::leaks) fn unescaped(text: &[u8]) -> Option<Vec<u8>> {
    let (mut out, mut copied, mut position) = (Vec::new(), 0, 0);
    let is_special = |byte: &u8| matches!(byte, b'%' | b'\\' | b'&' | b'<' | b'"');
    while let Some(offset) = text[position..].iter().position(is_special) {
        position += offset;
        let rest = &text[position + 1..];
        let decoded = match text[position] {
            b'<' => tag(rest),
            b'"' => member_name(rest),
            first => escape(first, rest),
        };
        let Some((decoded, length)) = decoded else {
            position += 1;
            continue;
        };
        out.extend_from_slice(&text[copied..position]);
        match decoded {
            Decoded::Byte(byte) => out.push(byte),
            Decoded::Character(it) => out.extend(it.encode_utf8(&mut [0; 4]).bytes()),
            Decoded::Markup => {
                // Indentation parts neighbours no more than the markup does.
                out.truncate(out.trim_ascii_end().len());
                out.push(b'\t');
            }
        }
        position += 1 + length;
        copied = position;
    }
    (copied > 0).then(|| {
        out.extend_from_slice(&text[copied..]);
        out
    })
}

enum Decoded {
    Byte(u8),
    Character(char),
    Markup,
}

/// What an escape stands for, and its length after its first byte.
type Escape = Option<(Decoded, usize)>;

fn hex(text: &[u8], digits: usize) -> Option<u32> {
    let digit = |number, &byte| Some(number << 4 | char::from(byte).to_digit(16)?);
    text.get(..digits)?.iter().try_fold(0_u32, digit)
}

fn character(code: u32, length: usize) -> Escape {
    Some((Decoded::Character(char::from_u32(code)?), length))
}

fn backslash(text: &[u8]) -> Escape {
    let byte = match text.first()? {
        b'u' => {
            let unit = hex(&text[1..], 4)?;
            return match text[5..].strip_prefix(b"\\u").and_then(|rest| hex(rest, 4)) {
                Some(low @ 0xdc00..0xe000) if (0xd800..0xdc00).contains(&unit) => {
                    character(0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00), 11)
                }
                _ => character(unit, 5),
            };
        }
        b'U' => return character(hex(&text[1..], 8)?, 9),
        b'x' => return Some((Decoded::Byte(hex(&text[1..], 2)? as u8), 3)),
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        byte @ (b'\\' | b'/' | b'"' | b'\'') => *byte,
        _ => return None,
    };
    Some((Decoded::Byte(byte), 1))
}

fn reference(text: &[u8]) -> Escape {
    const ACCENTS: [&str; 8] = [
        "acute", "breve", "caron", "cedil", "circ", "grave", "tilde", "uml",
    ];
    let end = text.iter().take(12).position(|&byte| byte == b';')?;
    let name = str::from_utf8(&text[..end]).ok()?;
    let code = match name.as_bytes() {
        [b'#', b'x' | b'X', ..] => u32::from_str_radix(&name[2..], 16).ok()?,
        [b'#', ..] => name[1..].parse().ok()?,
        b"amp" => '&'.into(),
        b"lt" => '<'.into(),
        b"gt" => '>'.into(),
        b"quot" => '"'.into(),
        b"apos" => '\''.into(),
        b"commat" => '@'.into(),
        b"nbsp" | b"period" | b"rsquo" | b"ndash" => ' '.into(),
        b"szlig" => 'ß'.into(),
        // The search disregards accents, so the bare letter will do.
        [letter, b'r', b'i', b'n', b'g'] => (*letter).into(),
        [letter, ..] if ACCENTS.contains(&name.get(1..)?) => (*letter).into(),
        _ => return None,
    };
    character(code, end + 1)
}

/// Markup with an escape in it is kept for the next layer, so that it is searched once decoded.
fn has_escape(markup: &[u8]) -> bool {
    (0..markup.len()).any(|position| escape(markup[position], &markup[position + 1..]).is_some())
}

fn escape(first: u8, rest: &[u8]) -> Escape {
    match first {
        b'%' => hex(rest, 2).map(|byte| (Decoded::Byte(byte as u8), 2)),
        b'\\' => backslash(rest),
        b'&' => reference(rest),
        _ => None,
    }
}

fn tag(text: &[u8]) -> Escape {
    text.first()
        .filter(|byte| byte.is_ascii_alphabetic() || **byte == b'/')?;
    let end = text.iter().position(|byte| matches!(byte, b'<' | b'>'))?;
    (text[end] == b'>' && !has_escape(&text[..end])).then_some((Decoded::Markup, end + 1))
}

fn member_name(text: &[u8]) -> Escape {
    let end = text.iter().position(|byte| matches!(byte, b'"' | b'\\'))?;
    let is_name = text[end..].starts_with(b"\":") && !has_escape(&text[..end]);
    is_name.then_some((Decoded::Markup, end + 2))
}
