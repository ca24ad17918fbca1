//! `menba.yaml`, validated and resolved: every name in a [`Pipeline`] refers to something in it.
//!
//! Loading reads that one file. Whether the paths that it names exist is for capture to find out.

mod add;
mod claims;
mod comparison;
mod declared;
pub mod edit;
mod file;
mod file_name;
mod filter;
pub mod foreach;
mod in_place;
mod init;
pub mod keys;
mod locator;
mod naming;
mod paths;
mod pipeline;
mod real_places;
mod release;
mod resolve;
mod rule;
mod rule_words;
mod schema;
mod shapes;
mod source;
mod step;
mod terms;
#[cfg(test)]
mod tests;
pub mod yaml;

pub use add::{AddOptions, Added, Observed, add_step, empty_pipeline};
pub use file::FileSpec;
pub use file_name::FILE_NAME;
pub use filter::Filter;
pub use init::{Drafted, init};
pub use locator::FetchUrl;
pub use menba_records::Comparison;
pub use naming::shell_word;
pub use paths::plain_name;
pub use pipeline::{AssertionSpec, Pipeline, reads_source};
pub use release::{FixtureSpec, ReleaseSpec};
pub use rule::{
    Excluded, ExclusionRule, FromRule, Many, NEAR_PERCENT, RecordRule, Rest, Selector, Test,
};
pub use schema::pipeline_schema;
pub use source::{BundleSource, Source, SourceFile};
pub use step::{
    Action, Binding, Command, Execution, Input, Limits, Output, Provider, SandboxMode, Step,
    TrialMode,
};
pub use yaml::require_name;
