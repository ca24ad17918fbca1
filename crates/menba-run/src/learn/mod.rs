//! `learn`: finds the rules and keys that steps lack, and writes them into `menba.yaml`.

mod command;
mod lab;
mod report;
mod written;

pub use command::{LearnOptions, Unwarned, learn};
pub use report::{LearnReport, LearnedKey, LearnedRule, LearnedStep};
