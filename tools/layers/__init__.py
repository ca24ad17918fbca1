"""Checks that dependencies between crates, and imports inside each, run one way."""
