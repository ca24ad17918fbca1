//! One module per command: its arguments, and a function that calls the library and renders.

mod args;

use menba_model::Result;

use crate::ui::{Ui, Verdict};

/// Declares each command's module, which has `Args` and `execute(Args, &Ui) -> Result<Verdict>`.
macro_rules! commands {
    ($($(#[$gate:meta])? $module:ident: $variant:ident,)*) => {
        $($(#[$gate])? mod $module;)*

        #[derive(clap::Subcommand)]
        pub enum Command {
            $($(#[$gate])? $variant($module::Args),)*
        }

        impl Command {
            pub fn execute(self, ui: &Ui) -> Result<Verdict> {
                match self {
                    $($(#[$gate])? Self::$variant(args) => $module::execute(args, ui),)*
                }
            }
        }
    };
}

commands! {
    demo: Demo,
    init: Init,
    run: Run,
    status: Status,
    trace: Trace,
    why: Why,
    impact: Impact,
    show: Show,
    summary: Summary,
    diff: Diff,
    log: Log,
    check: Check,
    approve: Approve,
    publish: Publish,
    verify: Verify,
    export: Export,
    replay: Replay,
    withdraw: Withdraw,
    assert: Assert,
    #[cfg(feature = "server")]
    serve: Serve,
    #[cfg(feature = "server")]
    report: Report,
    #[cfg(feature = "server")]
    graph: Graph,
    curate: Curate,
    key: Key,
    authority: Authority,
    #[cfg(feature = "server")]
    token: Token,
    fsck: Fsck,
    gc: Gc,
    backup: Backup,
    restore: Restore,
    migrate: Migrate,
    contract: Contract,
    arch: Arch,
    schema: Schema,
    completions: Completions,
}
