//! Cuts a shell script into words and operators.

use std::ops::Range;

/// The offset at which a script stops being POSIX sh.
pub(super) type Scanned<T> = Result<T, usize>;

/// Longer ones first.
const OPERATORS: [&str; 21] = [
    "<<<", "<<-", "&>>", "&&", "||", ";;", ";&", "<<", ">>", "<&", ">&", "<>", ">|", "&>", "<",
    ">", "|", "&", ";", "(", ")",
];
const DEEPEST: usize = 100;

#[derive(Clone)]
pub(super) struct Token<'a> {
    /// As written, with its quotes. Empty at the end of the script.
    pub text: &'a str,
    pub is_word: bool,
    pub span: Range<usize>,
}

pub(super) struct Words<'a> {
    script: &'a str,
    at: usize,
    /// The here-documents that begin on the next line: delimiter, and whether tabs may precede it.
    documents: Vec<(String, bool)>,
    depth: usize,
}

/// Reads the commands of a substitution, up to and with the operator that closes it.
pub(super) type Nested<'a, 'n> = &'n mut dyn FnMut(&mut Words<'a>, &str) -> Scanned<()>;

impl<'a> Words<'a> {
    pub fn of(script: &'a str) -> Self {
        Self {
            script,
            at: 0,
            documents: Vec::new(),
            depth: 0,
        }
    }

    fn rest(&self) -> &'a [u8] {
        self.script.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// Bounds the recursion of whoever reads nested syntax. [`Self::ascend`] undoes it.
    pub fn descend(&mut self) -> Scanned<()> {
        self.depth += 1;
        if self.depth > DEEPEST {
            Err(self.at)
        } else {
            Ok(())
        }
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    pub fn expect_document(&mut self, delimiter: &str, strips_tabs: bool) {
        self.documents
            .push((delimiter.replace(['\'', '"', '\\'], ""), strips_tabs));
    }

    pub fn next(&mut self, nested: Nested<'a, '_>) -> Scanned<Token<'a>> {
        loop {
            match self.rest() {
                [b' ' | b'\t', ..] => self.at += 1,
                [b'\\', b'\n', ..] => self.at += 2,
                rest @ [b'#', ..] => self.at += rest.iter().take_while(|it| **it != b'\n').count(),
                _ => break,
            }
        }
        let start = self.at;
        let mut operators = OPERATORS.iter().chain(&["\n"]);
        let operator = operators.find(|it| self.rest().starts_with(it.as_bytes()));
        match operator {
            Some(operator) => self.at += operator.len(),
            None => {
                while self
                    .rest()
                    .first()
                    .is_some_and(|it| !b" \t\n|&;<>()".contains(it))
                {
                    self.piece(false, nested)?;
                }
            }
        }
        let (span, text) = (start..self.at, &self.script[start..self.at]);
        if text == "\n" {
            self.skip_documents();
        }
        Ok(Token {
            text,
            is_word: operator.is_none() && !text.is_empty(),
            span,
        })
    }

    fn skip_documents(&mut self) {
        for (delimiter, strips_tabs) in std::mem::take(&mut self.documents) {
            for line in self.script[self.at..].split_inclusive('\n') {
                self.at += line.len();
                let line = line.trim_end_matches('\n');
                if line.trim_start_matches(|it| strips_tabs && it == '\t') == delimiter {
                    break;
                }
            }
        }
    }

    /// Passes one byte of a word, or one whole quotation or expansion.
    fn piece(&mut self, quoted: bool, nested: Nested<'a, '_>) -> Scanned<()> {
        let start = self.at;
        self.descend()?;
        match self.rest() {
            [] => return Err(start),
            [b'\\', _, ..] => self.at += 2,
            [b'\'', rest @ ..] if !quoted => {
                self.at += rest.iter().position(|it| *it == b'\'').ok_or(start)? + 2;
            }
            [b'"', ..] => self.enclosed(1, b'"', true, nested)?,
            [b'`', ..] => self.backquoted(nested)?,
            [b'$', b'{', ..] => self.enclosed(2, b'}', quoted, nested)?,
            [b'$', b'(', b'(', ..] => self.arithmetic(nested)?,
            [b'$', b'(', ..] => {
                self.at += 2;
                let outer = std::mem::take(&mut self.documents);
                nested(self, ")")?;
                self.documents.splice(..0, outer);
            }
            _ => self.at += 1,
        }
        self.ascend();
        Ok(())
    }

    fn enclosed(
        &mut self,
        opening: usize,
        closing: u8,
        quoted: bool,
        nested: Nested<'a, '_>,
    ) -> Scanned<()> {
        self.at += opening;
        while self.rest().first() != Some(&closing) {
            self.piece(quoted, nested)?;
        }
        self.at += 1;
        Ok(())
    }

    fn arithmetic(&mut self, nested: Nested<'a, '_>) -> Scanned<()> {
        self.at += 3;
        let mut open = 2;
        while open > 0 {
            match self.rest() {
                [b'(', ..] => open += 1,
                [b')', ..] => open -= 1,
                _ => {}
            }
            self.piece(true, nested)?;
        }
        Ok(())
    }

    fn backquoted(&mut self, nested: Nested<'a, '_>) -> Scanned<()> {
        let start = self.at + 1;
        self.at = start;
        loop {
            match self.rest() {
                [] => return Err(start),
                [b'`', ..] => break,
                [b'\\', _, ..] => self.at += 2,
                _ => self.at += 1,
            }
        }
        let end = self.at;
        self.at += 1;
        // The shell removes these escapes before it reads the commands, so they are not as written.
        if ["\\`", "\\\\", "\\$", "\\\""]
            .iter()
            .any(|it| self.script[start..end].contains(it))
        {
            return Ok(());
        }
        nested(
            &mut Self {
                at: start,
                depth: self.depth,
                ..Self::of(&self.script[..end])
            },
            "",
        )
    }
}
