//! Tests of rule evaluation.
