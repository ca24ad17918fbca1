//! Finds the places in a shell script where `set -e` overlooks a failure.

use std::ops::Range;

use super::words::{Scanned, Token, Words};

/// Commands whose failure is an answer.
const QUESTIONS: [&str; 11] = [
    "test", "[", "[[", "grep", "egrep", "fgrep", "cmp", "diff", "command", "which", "type",
];
const LIST_ENDS: [&str; 12] = [
    "", ")", "}", ";;", ";&", "then", "elif", "else", "fi", "do", "done", "esac",
];

pub(super) enum Found {
    Pipe {
        commands: Vec<Range<usize>>,
        /// One of them is `tail -f`.
        follows: bool,
    },
    /// `! a` or `a && b`, standing alone.
    Unchecked { end: usize },
}

/// Inner places come before the ones around them.
pub(super) fn scan(script: &str) -> Scanned<Vec<Found>> {
    let mut found = Vec::new();
    scan_until(&mut Words::of(script), "", &mut found)?;
    Ok(found)
}

fn scan_until(words: &mut Words<'_>, closing: &str, found: &mut Vec<Found>) -> Scanned<()> {
    let mut scanner = Scanner {
        words,
        found,
        ahead: None,
        end: 0,
    };
    scanner.list()?;
    scanner.expect(closing)
}

struct Scanner<'a, 's> {
    words: &'s mut Words<'a>,
    found: &'s mut Vec<Found>,
    ahead: Option<Token<'a>>,
    /// Of the last token that was taken.
    end: usize,
}

impl<'a> Scanner<'a, '_> {
    fn peek(&mut self) -> Scanned<Token<'a>> {
        let token = match self.ahead.take() {
            Some(token) => token,
            None => self
                .words
                .next(&mut |words, closing| scan_until(words, closing, self.found))?,
        };
        Ok(self.ahead.insert(token).clone())
    }

    fn take(&mut self) -> Scanned<Token<'a>> {
        let token = self.peek()?;
        (self.ahead, self.end) = (None, token.span.end);
        Ok(token)
    }

    fn accept(&mut self, text: &str) -> Scanned<bool> {
        Ok(self.peek()?.text == text && self.take().is_ok())
    }

    fn expect(&mut self, text: &str) -> Scanned<()> {
        let token = self.take()?;
        (token.text == text).then_some(()).ok_or(token.span.start)
    }

    fn word(&mut self) -> Scanned<&'a str> {
        let token = self.take()?;
        token.is_word.then_some(token.text).ok_or(token.span.start)
    }

    fn newlines(&mut self) -> Scanned<()> {
        while self.accept("\n")? {}
        Ok(())
    }

    fn list(&mut self) -> Scanned<()> {
        self.words.descend()?;
        self.newlines()?;
        while !LIST_ENDS.contains(&self.peek()?.text) {
            self.statement()?;
            self.newlines()?;
        }
        self.words.ascend();
        Ok(())
    }

    fn statement(&mut self) -> Scanned<()> {
        let is_negated = self.peek()?.text == "!";
        let (mut pipes, mut asks, mut has_remedy) = (Vec::new(), Vec::new(), false);
        loop {
            asks.push(self.pipeline(&mut pipes)?);
            if self.accept("||")? {
                has_remedy = true;
            } else if !self.accept("&&")? {
                break;
            }
            self.newlines()?;
        }
        // `$!` must stay the command itself, so that the script can wait for it or end it.
        if self.accept("&")? {
            return Ok(());
        }
        self.found.append(&mut pipes);
        let is_conditional = asks[0] && asks.contains(&false);
        if (is_negated || asks.len() > 1) && !has_remedy && !is_conditional {
            self.found.push(Found::Unchecked { end: self.end });
        }
        self.accept(";").map(drop)
    }

    /// Says whether it is a question.
    fn pipeline(&mut self, pipes: &mut Vec<Found>) -> Scanned<bool> {
        let is_negated = self.accept("!")?;
        let (mut commands, mut follows) = (Vec::new(), false);
        loop {
            let start = self.peek()?.span.start;
            let words = self.command()?;
            commands.push(start..self.end);
            let follow = |word: &&str| word.starts_with('-') && word.contains(['f', 'F']);
            follows |= words.contains(&"tail") && words.iter().any(follow);
            if !self.accept("|")? {
                if commands.len() > 1 {
                    pipes.push(Found::Pipe { commands, follows });
                }
                let name = words.iter().find(|word| !word.contains('='));
                return Ok(is_negated || name.is_some_and(|name| QUESTIONS.contains(name)));
            }
            self.newlines()?;
        }
    }

    /// Gives the words of a simple command.
    fn command(&mut self) -> Scanned<Vec<&'a str>> {
        let first = self.peek()?;
        let mut words = Vec::new();
        let is_compound = self.compound(first.text)?;
        if first.text == "[[" {
            words.push(first.text);
        }
        loop {
            let token = self.peek()?;
            let is_descriptor = token.text.bytes().all(|it| it.is_ascii_digit());
            if token.is_word && (!is_compound || is_descriptor) {
                words.push(self.word()?);
            } else if !token.is_word && token.text.contains(['<', '>']) {
                self.take()?;
                let target = self.word()?;
                if matches!(token.text, "<<" | "<<-") {
                    self.words.expect_document(target, token.text == "<<-");
                }
            } else if token.text == "(" && words.len() == 1 {
                self.take()?;
                self.expect(")")?;
                self.function_body()?;
            } else if token.span.start == first.span.start || token.text == "(" {
                return Err(token.span.start);
            } else {
                return Ok(words);
            }
        }
    }

    fn function_body(&mut self) -> Scanned<()> {
        self.words.descend()?;
        self.newlines()?;
        self.command()?;
        self.words.ascend();
        Ok(())
    }

    /// Reads the compound command that `opening` begins, if it begins one.
    fn compound(&mut self, opening: &str) -> Scanned<bool> {
        let read: fn(&mut Self) -> Scanned<()> = match opening {
            "(" => Self::subshell,
            "{" => |this| this.list_until("}"),
            "if" => Self::branches,
            "while" | "until" => {
                |this| this.list_until("do").and_then(|()| this.list_until("done"))
            }
            "for" => |this| this.skip_past("do").and_then(|()| this.list_until("done")),
            "case" => Self::cases,
            "[[" => |this| this.skip_past("]]"),
            _ => return Ok(false),
        };
        self.take()?;
        read(self).map(|()| true)
    }

    fn list_until(&mut self, closing: &str) -> Scanned<()> {
        self.list()?;
        self.expect(closing)
    }

    fn skip_past(&mut self, closing: &str) -> Scanned<()> {
        while !self.accept(closing)? {
            if self.take()?.text.is_empty() {
                return Err(self.end);
            }
        }
        Ok(())
    }

    fn subshell(&mut self) -> Scanned<()> {
        let (known, next) = (self.found.len(), self.peek()?);
        let opens_twice = next.text == "(" && next.span.start == self.end;
        self.list()?;
        // Where the shell is bash, `((...))` is arithmetic.
        if opens_twice && self.peek()?.span.start == self.end {
            self.found.truncate(known);
        }
        self.expect(")")
    }

    fn branches(&mut self) -> Scanned<()> {
        self.list()?;
        while self.accept("then")? || self.accept("elif")? || self.accept("else")? {
            self.list()?;
        }
        self.expect("fi")
    }

    fn cases(&mut self) -> Scanned<()> {
        self.word()?;
        self.newlines()?;
        self.expect("in")?;
        self.newlines()?;
        while !self.accept("esac")? {
            self.skip_past(")")?;
            self.list()?;
            let _ = self.accept(";;")? || self.accept(";&")?;
            self.newlines()?;
        }
        Ok(())
    }
}
