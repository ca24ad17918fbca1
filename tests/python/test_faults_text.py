"""Slips of hand-edited files are named."""

import pytest
from faults import PIPELINE, Site


@pytest.mark.parametrize(("key", "line"), [("menba:", 1), ("license:", 5)])
def test_a_no_break_space_in_the_pipeline(tmp_path, key, line):
    site = Site.lay_out(tmp_path)
    site.write("menba.yaml", PIPELINE.replace(f"{key} ", f"{key}\N{NO-BREAK SPACE}", 1))
    said = site.attempt("run").stderr
    assert f"line {line}:" in said and "no-break space" in said


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", "code:\N{NO-BREAK SPACE}W1\nname: Upper\n", "no-break space"),
        ("a.json", '[{"code": "W1"},]', "trailing comma"),
        ("a.json", '// wells\n[{"code": "W1"}]', "comments"),
    ],
)
def test_a_slip_in_a_source(tmp_path, name, text, cause):
    site = Site.lay_out(tmp_path)
    site.write(name, text)
    site.write("menba.yaml", f"menba: 1\nproject: p\nsources: {{s: {{files: {{{name}: {{}}}}}}}}\n")
    done = site.attempt("run")
    assert done.returncode == 2 and cause in done.stderr
