//! Makes a `run` stop at its first failure, in any POSIX shell.
//!
//! `set -e` sees only the last command of a pipe. `pipefail` is missing from older dash, and where
//! it exists it fails `yes | head`. So each command of a pipe is wrapped to report its status, and
//! a last one judges them. Nothing adds a line, so the shell's messages keep their line numbers.

mod scan;
#[cfg(test)]
mod tests;
mod words;

use std::ops::Range;

use scan::Found;

/// `REPORT` stands for a free descriptor.
///
/// What a reader leaves unread is taken for 64 more reads. A writer that ends by then met no closed
/// pipe, so its status is its own. One that does not is cut off, and its status says nothing:
/// Python, for one, then exits with 1.
const PRELUDE: &str = r#"
__menba_status() { return "$1"; };
__menba_enter() { trap "__menba_leave \$? $1 $2" EXIT; return "$3"; };
__menba_leave() {
  set +ex; echo "$2 $1" >&REPORT; [ "$3" = drain ] || return 0;
  exec >/dev/null; reads=$(LC_ALL=C command -p dd bs=65536 count=64 2>&1 >/dev/null);
  reads=${reads%% records in*}; reads=${reads##*[!0-9+]};
  [ $((${reads:-0})) -lt 64 ] || echo "$(($2 - 1))_cut 1" >&REPORT;
};
__menba_judge() {
  set +x; while IFS=' ' read -r at code; do eval "__menba_$at=$code"; done;
  eval "code=\${__menba_$1-1}"; at=$1;
  case $- in *e*) ;; *) return "$code";; esac;
  while [ "$code" = 0 ] && [ $((at -= 1)) -gt 0 ]; do
    eval "code=\${__menba_$at-1} cut=\${__menba_${at}_cut-}";
    if [ "$code" = 141 ] || [ -n "$cut" ]; then code=0; fi;
  done;
  return "$code";
};
"#;

/// The script that `/bin/sh -c` is given for `script`.
pub(super) fn stopping_at_failure(script: &str) -> String {
    let found = match scan::scan(script) {
        Ok(found) if found.is_empty() => return format!("set -e; {script}"),
        Ok(found) => found,
        Err(at) => {
            let line = script.bytes().take(at).filter(|it| *it == b'\n').count() + 1;
            return with_pipefail(script, &format!("line {line} of `run` is not POSIX sh"));
        }
    };
    let is_free = |number: &u8| {
        let uses = [
            format!("{number}>"),
            format!("{number}<"),
            format!("&{number}"),
        ];
        !uses.iter().any(|text| script.contains(text))
    };
    let mut free = (3..=9).rev().filter(is_free);
    let (Some(report), Some(out)) = (free.next(), free.next()) else {
        return with_pipefail(script, "`run` leaves no two descriptors free");
    };
    let mut insertions = Vec::new();
    for found in found {
        match found {
            Found::Pipe { commands, follows } => {
                wrap_pipe(&commands, follows, (report, out), &mut insertions);
            }
            Found::Unchecked { end } => insertions.push((end, "; { __menba_status $?; }".into())),
        }
    }
    insertions.sort_by_key(|(at, _)| *at);
    let mut text = PRELUDE
        .replace("REPORT", &report.to_string())
        .replace('\n', " ");
    text += "set -e; ";
    let mut copied = 0;
    for (at, insertion) in insertions {
        text.extend([&script[copied..at], &insertion]);
        copied = at;
    }
    text + &script[copied..]
}

fn wrap_pipe(
    commands: &[Range<usize>],
    follows: bool,
    (report, out): (u8, u8),
    insertions: &mut Vec<(usize, String)>,
) {
    for (number, command) in (1..).zip(commands) {
        let open = if number == 1 { "{ { { " } else { "" };
        // `tail -f` ends only when its pipe is closed.
        let rest = if number == 1 || follows {
            "leave"
        } else {
            "drain"
        };
        let enter = format!("{open}( __menba_enter {number} {rest} $? && :; ( ");
        let mut close = format!(" ) {report}>&- {out}>&- )");
        if number == commands.len() {
            close += &format!(" >&{out}; }} {report}>&1 | __menba_judge {number}; }} {out}>&1; }}");
        }
        insertions.extend([(command.start, enter), (command.end, close)]);
    }
}

/// For a script that only a richer shell can read. No other may run it with its pipes unchecked.
fn with_pipefail(script: &str, why: &str) -> String {
    format!(
        "(set -o pipefail) 2>/dev/null || {{ echo 'menba: {why}: mend it, or move it to a script' >&2; exit 2; }}; \
         set -e -o pipefail; {script}"
    )
}
