//! The lines that declare a class, a component, a participant, a state or a group.

use menba_model::Result;

use super::{Parser, squeezed};
use crate::notation::plantuml::ast::Declaration;
use crate::notation::plantuml::cursor::{Cursor, plain};
use crate::notation::plantuml::kinds;
use crate::notation::plantuml::link::{Form, Name, aliased, decorations};

impl Parser<'_, '_> {
    pub(super) fn declaration(&mut self, text: &str) -> Result<Option<Declaration>> {
        // A visibility may come first.
        let mut cursor = Cursor::new(text.trim_start_matches(['-', '#', '~', '+']));
        let keyword = cursor.attempt(|cursor| {
            let keyword = cursor.word().to_ascii_lowercase();
            if matches!(keyword.as_str(), "abstract" | "static") {
                cursor.keyword("class");
                return Some("class".to_owned());
            }
            cursor.eat("/");
            kinds::is_keyword(&keyword).then_some(keyword)
        });
        let mut declaration = Declaration {
            opens: keyword.as_deref() == Some("box"),
            keyword: keyword.unwrap_or_default(),
            name: None,
            label: String::new(),
            stereotypes: Vec::new(),
            description: String::new(),
            supertypes: Vec::new(),
            has_members: false,
            lists_members: false,
        };
        if let Some(mut first) = Name::parse(&mut cursor) {
            if first.form == Form::Bare {
                // A box's title needs no quotes, and the name of a package or a class may have dashes.
                let is_box = declaration.opens;
                first.text.push_str(
                    cursor
                        .take_while(|c| {
                            c.is_alphanumeric() || "_-./".contains(c) || (is_box && c == ' ')
                        })
                        .trim_end(),
                );
            }
            skip_generics(&mut cursor);
            declaration
                .stereotypes
                .extend(decorations(&mut cursor).into_iter().map(str::to_owned));
            let (name, label) = aliased(first, &mut cursor);
            skip_generics(&mut cursor);
            (declaration.name, declaration.label) = (Some(name), label);
        }
        loop {
            declaration
                .stereotypes
                .extend(decorations(&mut cursor).into_iter().map(str::to_owned));
            let implements = cursor.keyword("implements");
            if implements || cursor.keyword("extends") {
                while let Some(name) = Name::parse(&mut cursor) {
                    declaration.supertypes.push((name, implements));
                    skip_generics(&mut cursor);
                    if !cursor.skip_space().eat(",") {
                        break;
                    }
                }
            } else if cursor.keyword("order") {
                cursor
                    .skip_space()
                    .take_while(|c| c.is_ascii_digit() || c == '-');
            } else {
                break;
            }
        }
        let is_bare = declaration
            .name
            .as_ref()
            .is_none_or(|name| name.form == Form::Bare);
        if declaration.keyword.is_empty() && is_bare {
            return Ok(None);
        }
        self.body(declaration, cursor.rest.trim())
    }

    /// What follows the head of a declaration: members, a description, or other declarations.
    fn body(&mut self, mut declaration: Declaration, rest: &str) -> Result<Option<Declaration>> {
        let rest = if rest.is_empty() && self.brace_follows() {
            "{"
        } else {
            rest
        };
        match rest.chars().next() {
            None => {}
            Some('{') if kinds::has_members(&declaration.keyword) => {
                declaration.has_members = true;
                let body = self.skip_braces(rest)?;
                declaration.lists_members = body.contains(char::is_alphanumeric);
            }
            Some('{') if rest == "{" => declaration.opens = true,
            Some('{') if squeezed(rest) == "{}" => {}
            Some('b') if rest == "begin" => declaration.opens = true,
            Some(':') => declaration.description = plain(&rest[1..]),
            Some('[') => {
                declaration.description = match rest[1..].strip_suffix(']') {
                    Some(text) => plain(text),
                    None => self.text_until("]", |line| line == "]")?,
                };
            }
            // `usecase A as "several lines`
            Some('a') if rest.starts_with("as \"") => {
                let mut last = String::new();
                let lines = self.lines.by_ref().map(|line| line.text);
                let middle: Vec<_> = lines
                    .take_while(|line| {
                        !line.ends_with('"') || {
                            last.clone_from(line);
                            false
                        }
                    })
                    .collect();
                if last.is_empty() {
                    return Err(self.cx.error(self.place, "this quote is never closed"));
                }
                declaration.description = format!(
                    "{}\n{}\n{}",
                    &rest[4..],
                    middle.join("\n"),
                    last.trim_end_matches('"')
                );
            }
            Some(_) if rest.matches('"').count() % 2 == 1 => {
                return Err(self.cx.error(self.place, "this quote is never closed"));
            }
            Some(_) => return Ok(None),
        }
        Ok((declaration.name.is_some() || declaration.opens).then_some(declaration))
    }
}

/// Passes over `<T extends List<U>>`.
fn skip_generics(cursor: &mut Cursor<'_>) {
    let rest = cursor.rest.trim_start();
    if !rest.starts_with('<') || rest.starts_with("<<") {
        return;
    }
    let mut depth = 0;
    let end = rest.find(|c| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        depth == 0
    });
    cursor.rest = end.map_or(rest, |end| &rest[end + 1..]);
}
