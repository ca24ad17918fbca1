//! How the server is set up.

use std::time::Duration;

use menba_model::Error;

#[non_exhaustive]
pub struct Options {
    /// Names that the server answers to, besides `localhost` and IP addresses.
    pub hosts: Vec<String>,
    /// How long a client may take to send a request, and the server to answer it.
    pub timeout: Duration,
    /// Is told of faults whose details an anonymous client does not get.
    pub on_fault: Box<dyn Fn(&Error) + Send + Sync>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            hosts: Vec::new(),
            timeout: Duration::from_secs(30),
            on_fault: Box::new(|_| {}),
        }
    }
}
