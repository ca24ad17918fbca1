//! Keeps the process within its budget of memory, and turns a limit of the system into an error.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytesize::ByteSize;
use menba_model::Code;
use menba_system::{Budget, Shortage, Spilling};

// The server answers about a fifth more requests with mimalloc.
#[global_allocator]
static ALLOCATOR: Spilling<mimalloc::MiMalloc> = Spilling(mimalloc::MiMalloc);
static IN_JSON: AtomicBool = AtomicBool::new(false);

const LEAST: ByteSize = ByteSize::mb(16);

pub fn parse_budget(text: &str) -> Result<ByteSize, String> {
    let size = text.parse().ok().filter(|size| *size >= LEAST);
    size.ok_or_else(|| "give 16MB or more, such as `512MB` or `4GB`".into())
}

/// Call it in the project's folder.
pub fn impose(memory: ByteSize, in_json: bool) {
    IN_JSON.store(in_json, Ordering::Relaxed);
    Budget {
        bytes: usize::try_from(memory.as_u64()).unwrap_or(usize::MAX),
        // The folder for temporary files may itself be memory.
        folders: vec![".menba".into(), std::env::temp_dir()],
        give_up,
    }
    .install();
    // Handled, it makes the write fail. Ignored, it would stay so in the steps.
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
    // Their first use would allocate.
    let _ = (std::io::stdout(), std::io::stderr());
}

fn give_up(shortage: Shortage) -> ! {
    let (message, hint) = match shortage {
        Shortage::Memory => (
            "the system gives menba no more memory",
            "raise the limit, such as that of `ulimit -v`, which also counts what is spilled to disk",
        ),
        Shortage::Disk => (
            "cannot spill to disk what does not fit in memory",
            "free some disk space, raise the limit on the size of files, or raise `--memory`",
        ),
    };
    if IN_JSON.load(Ordering::Relaxed) {
        let code = Code::LimitExceeded.as_str();
        let _ = writeln!(
            std::io::stdout(),
            r#"{{"error": {{"code": "{code}", "message": "{message}", "hint": "{hint}"}}}}"#
        );
    }
    let _ = writeln!(std::io::stderr(), "error: {message}\nhint: {hint}");
    signal_hook::low_level::exit(2)
}
