use std::process::Command;

use super::stopping_at_failure;

/// The status and the standard output.
fn run(shell: &str, script: &str) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(shell);
    if shell == "bash" {
        command.arg("--posix");
    }
    let output = command
        .args(["-c", script])
        .current_dir(&folder)
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
    )
}

/// `/bin/sh` is one or the other on most systems.
const SHELLS: [&str; 2] = ["/bin/sh", "bash"];

#[test]
fn a_script_stops_at_a_failure_that_sh_overlooks() {
    for (script, status) in [
        ("false", 1),
        ("(exit 3) | cat", 3),
        ("echo a | (exit 4) | cat", 4),
        ("(exit 5) | true", 5),
        ("(seq 20; exit 6) | head -1 >/dev/null", 6),
        (
            "(echo a; sleep 0.1; echo b; exit 7) | head -1 >/dev/null",
            7,
        ),
        ("for a in 1 2; do test $a = 2; done | cat", 1),
        ("exec sh -c 'exit 8' | cat", 8),
        ("no-such-program | cat", 127),
        ("a=$(false | cat)", 1),
        ("a=\"`false | cat`\"", 1),
        ("f() {\n  false | cat\n}\nf", 1),
        ("case a in (b|c) ;; a) false | cat;; esac", 1),
        ("if true; then false |\n cat # why\nfi", 1),
        ("sh <<E | cat\nexit 9\nE", 9),
        ("exec 9>a 8>b; false | cat", 1),
        ("! echo a | grep -q a", 1),
        ("sh -c 'exit 10' && echo fine", 10),
        ("test a = b && test a = a", 1),
    ] {
        let script = format!("{script}\necho reached");
        for shell in SHELLS {
            assert_eq!(run(shell, &script).0, 0, "{shell}: {script}");
            let strict = run(shell, &stopping_at_failure(&script));
            assert_eq!(strict, (status, String::new()), "{shell}: {script}");
        }
    }
}

#[test]
fn a_script_that_does_not_fail_does_what_sh_does() {
    for script in [
        "yes | head -2",
        "yes | tr y n | head -1 | cat",
        "while :; do echo a; done | head -1",
        "tr '\\0' a </dev/zero | head -c 3",
        // As Python does, this writer meets the closed pipe as an error of its own.
        "(trap '' PIPE; while echo a; do :; done; exit 1) 2>/dev/null | head -1",
        "false | cat || true",
        "echo a | { grep b || true; } | wc -l",
        "if echo a | grep -q b; then echo yes; elif ! true; then :; else echo no; fi",
        "[ -f none ] && echo there",
        "echo a | grep -q bad && exit 1",
        "! echo a | grep -q b",
        "set +e; false | cat; echo $?; false; echo $? | cat",
        "set -u; IFS=,; echo 'a|b' \"c|d\" e\\|f ${none:-g|h} $((1|2)) | cat # i | j",
        "cat <<'E' | sort; cat <<-F\nb | $(\na'\nE\n\tc | d\n\tF",
        "echo \"$(echo \"a)\" | tr a b)\" `echo c | cat` é|cat",
        "for a in 1 2; do echo $a; done | while read -r b; do echo \"<$b>\"; done 2>&1 | cat",
        "a=$(case b in a|b) echo c | cat;; esac); echo $a",
        "{ (echo a) | (cat) }; { true && (echo b) }",
        "exec 9>a; echo b | cat >&9; echo c >|d; cat a d",
        "echo a | cat & wait $!",
        "trap 'echo end' EXIT; echo a \\\n | cat",
        "echo 'a\\tb' {c,d} done | cat",
    ] {
        let script = format!("{script}\necho reached");
        for shell in SHELLS {
            let plain = run(shell, &script);
            assert!(plain.1.contains("reached"), "{shell}: {script}");
            assert_eq!(
                run(shell, &stopping_at_failure(&script)),
                plain,
                "{shell}: {script}"
            );
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_reader_does_not_wait_for_a_writer_that_follows_a_file() {
    let script = stopping_at_failure("echo ready > log; tail -f log | grep -m1 ready");
    assert_eq!(run("/bin/sh", &script), (0, "ready\n".into()));
}

#[test]
fn what_only_bash_reads_is_checked_by_bash() {
    let run = |script| run("bash", &stopping_at_failure(script));
    assert_eq!(run("a=(1 2); echo ${a[1]} | cat"), (0, "2\n".into()));
    assert_eq!(
        run("a=(1 2); false | cat; echo reached"),
        (1, String::new())
    );
    assert_eq!(
        run("[[ a =~ a|b ]] && ((1 | 2)) && echo c &>/dev/null | cat").0,
        0
    );
}

#[test]
fn no_piece_of_a_script_makes_the_scan_panic() {
    let script =
        "f() { é=\"$(a | `b \\é`)${c:-'}'}\" $((1)); }\ncase a in b) <<E;; esac\né\nE\n! d && e\\";
    let ends = || {
        script
            .char_indices()
            .map(|(at, _)| at)
            .chain([script.len()])
    };
    for start in ends() {
        for end in ends().filter(|end| *end >= start) {
            assert!(stopping_at_failure(&script[start..end]).contains("set -e"));
        }
    }
    assert!(stopping_at_failure(&"$(".repeat(10_000)).contains("line 1 of `run`"));
}
