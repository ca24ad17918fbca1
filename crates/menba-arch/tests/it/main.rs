#![allow(clippy::unwrap_used, clippy::print_stderr)]

mod archimate;
mod backstage;
mod bad_input;
mod bpmn;
mod corpus;
mod formats;
mod git;
mod mutation;
mod plantuml;
mod provenance;
mod structurizr;
mod support;
mod validate;
