//! One module per command: its arguments, and a function that calls the library and renders.

mod add;
mod approve;
#[cfg(feature = "arch")]
mod arch;
mod args;
mod assert;
mod assurance;
mod authority;
mod backup;
mod check;
mod completions;
mod contract;
mod curate;
mod demo;
mod diff;
mod erase;
mod export;
mod fsck;
mod gc;
#[cfg(feature = "server")]
mod graph;
mod impact;
mod init;
mod key;
mod learn;
mod log;
mod migrate;
mod notices;
mod publish;
mod replay;
#[cfg(feature = "server")]
mod report;
mod restore;
mod retract;
mod run;
mod schema;
mod search;
#[cfg(feature = "server")]
mod serve;
mod show;
mod status;
mod summary;
#[cfg(feature = "server")]
mod token;
mod trace;
mod verify;
mod why;
mod withdraw;
mod work;

use menba_model::Result;

use crate::ui::{Ui, Verdict};

/// Lists the commands in the order of `--help`. Each module has `Args` and `execute(Args, &Ui) -> Result<Verdict>`.
macro_rules! commands {
    ($($(#[$gate:meta])? $module:ident: $variant:ident,)*) => {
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
    add: Add,
    learn: Learn,
    init: Init,
    run: Run,
    work: Work,
    status: Status,
    search: Search,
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
    erase: Erase,
    retract: Retract,
    notices: Notices,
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
    #[cfg(feature = "arch")]
    arch: Arch,
    schema: Schema,
    completions: Completions,
}
