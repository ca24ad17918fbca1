//! The name of the pipeline file, and the version of its format.

pub const FILE_NAME: &str = "menba.yaml";

pub const FORMAT_VERSION: u64 = 1;
