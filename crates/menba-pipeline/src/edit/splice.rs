//! One change of a YAML text. Whether it means what it should is for the caller to check.

use std::ops::Range;

use super::outline::{Kind, Outline};
use super::value::{Value, scalar};

pub(super) struct Text<'a> {
    text: &'a str,
    root: Outline,
}

/// A key and its value, in the map that has them.
#[derive(Clone, Copy)]
struct Entry<'a> {
    map: &'a Outline,
    key: &'a Outline,
    value: &'a Outline,
}

/// `a.csv` and `./a.csv` are one key, as are `a` and `a/`.
pub(super) fn is_same_key(written: &str, wanted: &str) -> bool {
    let parts = |path| str::split(path, '/').filter(|part| !matches!(*part, "" | "."));
    parts(written).eq(parts(wanted))
}

impl<'a> Text<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        Outline::of(text).map(|root| Self { text, root })
    }

    /// The entries along `path`, as far as they are written out there.
    fn along(&self, path: &[&str]) -> Vec<Entry<'_>> {
        let mut map = &self.root;
        let entries = path.iter().map_while(|wanted| {
            let is_wanted = |[key, _]: &&[Outline; 2]| {
                matches!(&key.kind, Kind::Text(key) if is_same_key(key, wanted))
            };
            let [key, value] = map.entries().iter().find(is_wanted)?;
            let map = std::mem::replace(&mut map, value);
            Some(Entry { map, key, value })
        });
        entries.collect()
    }

    pub fn change(&self, path: &[&str], value: Option<&Value>) -> Option<String> {
        let along = self.along(path);
        let missing = &path[along.len()..];
        let Some(value) = value else {
            return missing.is_empty().then(|| self.remove(*along.last()?))?;
        };
        let nested = |keys: &[&str]| {
            let wrap = |inner, key| Value::map([(key, inner)]).on_lines();
            keys.iter().rev().fold(value.clone(), wrap)
        };
        let holder = along.last().map_or(&self.root, |entry| entry.value);
        match missing.split_first() {
            Some((key, rest)) if !holder.entries().is_empty() => {
                self.append(holder, key, &nested(rest))
            }
            _ => Some(self.replace(*along.last()?, &nested(missing))),
        }
    }

    fn append(&self, map: &Outline, key: &str, value: &Value) -> Option<String> {
        let ([first, _], [_, last]) = (map.entries().first()?, map.entries().last()?);
        if map.kind == Kind::FlowMap {
            let entry = format!(", {}: {}", scalar(key), value.inline());
            return Some(self.splice(last.span.end..last.span.end, &entry));
        }
        let (margin, end) = (" ".repeat(first.column), self.line_end(last.span.end));
        let value = value.after_key(key, first.column, self.root.indent());
        Some(self.splice(end..end, &format!("\n{margin}{}:{value}", scalar(key))))
    }

    /// The comment on the key's line stays there.
    fn replace(&self, Entry { map, key, value }: Entry<'_>, new: &Value) -> String {
        let old = key.span.end..value.span.end;
        if map.kind == Kind::FlowMap {
            return self.splice(old, &format!(": {}", new.inline()));
        }
        let new = new.after_key(&self.text[key.span.clone()], key.column, self.root.indent());
        let (first, rest) = new.split_at(new.find('\n').unwrap_or(new.len()));
        let line_end = self.line_end(key.span.end);
        let comment = match &self.text[key.after_colon(self.text)..line_end] {
            _ if old.end <= line_end => &self.text[old.end..line_end],
            alone if alone.trim_start().starts_with('#') => alone,
            _ => "",
        };
        let old = old.start..self.line_end(old.end);
        self.splice(old, &format!(":{first}{comment}{rest}"))
    }

    fn remove(&self, Entry { map, key, value }: Entry<'_>) -> Option<String> {
        if map.kind == Kind::BlockMap {
            let above = self.text[..key.span.start].rfind('\n')?;
            let above = self.text[..above].trim_end_matches('\r').len();
            return Some(self.splice(above..self.line_end(value.span.end), ""));
        }
        let entries = map.entries();
        let at = entries.iter().position(|[it, _]| it.span == key.span)?;
        Some(match (entries[..at].last(), entries.get(at + 1)) {
            (_, Some([next, _])) => self.splice(key.span.start..next.span.start, ""),
            (Some([_, before]), None) => self.splice(before.span.end..value.span.end, ""),
            (None, None) => self.splice(map.span.clone(), "{}"),
        })
    }

    pub fn remark(&self, path: &[&str], mark: &str, remark: Option<&str>) -> Option<String> {
        let entry = *self.along(path).get(path.len().checked_sub(1)?)?;
        let after = entry.value.span.end..self.line_end(entry.value.span.end);
        let comment = self.text[after.clone()].trim();
        let is_free = comment.is_empty() || comment.starts_with(&format!("# {mark}"));
        let remark = remark.map(|text| format!("  # {mark} {text}").replace(char::is_control, " "));
        let changes = remark.is_some() || !comment.is_empty();
        (entry.map.kind == Kind::BlockMap && is_free && changes)
            .then(|| self.splice(after, &remark.unwrap_or_default()))
    }

    /// A text of the same meaning, `whole`, in which less of `path` is shared with another place.
    pub fn unshare(&self, path: &[&str], whole: &Value) -> Option<String> {
        let along = self.along(path);
        let nodes = self.root.all();
        let alias_of = |node: &Outline| {
            let is_alias = |it: &&&Outline| it.kind == Kind::Alias(node.anchor);
            nodes.iter().find(is_alias).copied()
        };
        let above = &along[..along.len().min(path.len() - 1)];
        let is_shared = |entry: &&Entry<'_>| {
            matches!(entry.value.kind, Kind::Alias(_)) || alias_of(entry.value).is_some()
        };
        if let Some(shared) = above.iter().find(is_shared) {
            return Some(self.merge_in(*shared));
        }
        if let Some(key) = path.get(along.len()) {
            // The key comes through `<<`. A copy of its value hides that one.
            let inherited = path[..=along.len()].iter().try_fold(whole, |map, key| {
                let Value::Map(entries) = map else {
                    return None;
                };
                let entry = entries.iter().find(|entry| is_same_key(&entry.0, key));
                entry.map(|entry| &entry.1)
            })?;
            return self.append(
                along.last().map_or(&self.root, |it| it.value),
                key,
                inherited,
            );
        }
        // An anchor is about to go, so an alias of it is written out.
        let mut within = along.last()?.value.all().into_iter();
        let (anchored, alias) = within.find_map(|node| Some((node, alias_of(node)?)))?;
        let copy = match &anchored.kind {
            Kind::Text(text) => Value::text(text),
            _ => {
                let margin = " ".repeat(anchored.column);
                let alone = format!("{margin}{}", &self.text[anchored.span.clone()]);
                Value::of(&crate::yaml::parse(alone.as_bytes()).ok()?)
            }
        };
        Some(self.splice(alias.span.clone(), &copy.inline()))
    }

    /// Makes a shared map the `<<` of a new one, to which keys can be added.
    fn merge_in(&self, Entry { map, key, value }: Entry<'_>) -> String {
        let old = key.after_colon(self.text)..value.span.end;
        let written = &self.text[old.clone()];
        if map.kind == Kind::FlowMap {
            return self.splice(old, &format!(" {{ <<:{written} }}"));
        }
        let indent = " ".repeat(self.root.indent());
        let written = written
            .replace("\r\n", "\n")
            .replace('\n', &format!("\n{indent}"));
        let margin = " ".repeat(key.column);
        self.splice(old, &format!("\n{margin}{indent}<<:{written}"))
    }

    /// Before the line's break.
    fn line_end(&self, from: usize) -> usize {
        let rest = &self.text[from..];
        from + rest.find(['\r', '\n']).unwrap_or(rest.len())
    }

    /// New lines end as the file's first does.
    fn splice(&self, old: Range<usize>, new: &str) -> String {
        let is_crlf = self.text[self.line_end(0)..].starts_with("\r\n");
        let new = new.replace('\n', if is_crlf { "\r\n" } else { "\n" });
        [&self.text[..old.start], &new, &self.text[old.end..]].concat()
    }
}
