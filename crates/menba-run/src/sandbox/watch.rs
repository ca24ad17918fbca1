//! Relays a command's output, and holds it to its limits.

use std::collections::VecDeque;
use std::io::{PipeReader, Read};
use std::net::Shutdown;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::sync::mpsc::{RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::sandbox::spawn::Supervised;
use crate::sandbox::{Job, memory};

const CHECK_EVERY: Duration = Duration::from_millis(100);
/// How long output may stay open and silent after the end, where a process can escape its supervisor.
const LINGER: Duration = Duration::from_secs(2);
/// A longer line is relayed in pieces.
pub(super) const LINE_BYTES: usize = 4096;
pub(super) const TAIL_LINES: usize = 40;
const QUEUED_CHUNKS: usize = 4;

pub(super) enum Ending {
    Exited(ExitStatus),
    /// The supervisor was killed.
    Lost,
    Cancelled,
    OverTime(Duration),
    OverMemory(u64),
}

enum Event {
    Printed(Vec<u8>),
    Ended(Ending),
}

/// Gives how the command ended, and its last lines.
pub(super) fn until_end(
    supervised: Supervised,
    output: PipeReader,
    job: &Job<'_>,
) -> io::Result<(Ending, String)> {
    let Supervised {
        mut supervisor,
        lifeline,
    } = supervised;
    // The queue is short, so a command that floods its output waits for the listener.
    let (sender, events) = mpsc::sync_channel(QUEUED_CHUNKS);
    let (mut report, reporter) = (lifeline.try_clone()?, sender.clone());
    thread::Builder::new().spawn(move || {
        let mut status = [0; 4];
        let ending = match report.read_exact(&mut status) {
            Ok(()) => Ending::Exited(ExitStatus::from_raw(i32::from_ne_bytes(status))),
            Err(_) => Ending::Lost,
        };
        reporter.send(Event::Ended(ending)).is_ok()
    })?;
    let relay = thread::Builder::new().spawn(move || relay(output, &sender));
    if let Err(cause) = relay {
        lifeline.shutdown(Shutdown::Both)?;
        return Err(cause);
    }

    if job.execution.limits.memory_bytes.is_some() && memory::held_below(supervisor.id()).is_none()
    {
        (job.on_output)("menba: this system cannot enforce `limits.memory`");
    }
    let started = Instant::now();
    let mut checked = started;
    let mut lines = Lines::default();
    let mut stopped = None;
    let ended = loop {
        match events.recv_timeout(CHECK_EVERY) {
            Ok(Event::Printed(bytes)) => lines.take(&bytes, job),
            Ok(Event::Ended(ending)) => break ending,
            Err(RecvTimeoutError::Disconnected) => break Ending::Lost,
            Err(RecvTimeoutError::Timeout) => {}
        }
        if stopped.is_none() && checked.elapsed() >= CHECK_EVERY {
            stopped = reason_to_stop(job, started, supervisor.id());
            checked = Instant::now();
            if stopped.is_some() {
                // This fails only if the supervisor has ended already.
                let _ = lifeline.shutdown(Shutdown::Write);
            }
        }
    };
    supervisor.wait()?;
    let deadline = Instant::now() + LINGER;
    let mut late_chunks = 0;
    while let Ok(Event::Printed(bytes)) = events.recv_timeout(LINGER) {
        lines.take(&bytes, job);
        late_chunks += 1;
        if late_chunks > 2 * QUEUED_CHUNKS && Instant::now() > deadline {
            break;
        }
    }
    Ok((stopped.unwrap_or(ended), lines.finish(job)))
}

fn relay(mut output: PipeReader, sender: &SyncSender<Event>) {
    let mut buffer = vec![0; 1 << 16];
    loop {
        match output.read(&mut buffer) {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Ok(count @ 1..)
                if sender
                    .send(Event::Printed(buffer[..count].to_vec()))
                    .is_ok() => {}
            _ => return,
        }
    }
}

fn reason_to_stop(job: &Job<'_>, started: Instant, supervisor: u32) -> Option<Ending> {
    let limits = job.execution.limits;
    let over_time = || {
        limits
            .time_ms
            .map(Duration::from_millis)
            .filter(|&limit| started.elapsed() > limit)
    };
    let over_memory = || {
        limits
            .memory_bytes
            .filter(|&limit| memory::held_below(supervisor) > Some(limit))
    };
    let cancelled = job
        .cancel
        .load(Ordering::Relaxed)
        .then_some(Ending::Cancelled);
    cancelled
        .or_else(|| over_time().map(Ending::OverTime))
        .or_else(|| over_memory().map(Ending::OverMemory))
}

#[derive(Default)]
struct Lines {
    partial: Vec<u8>,
    tail: VecDeque<String>,
}

impl Lines {
    fn take(&mut self, bytes: &[u8], job: &Job<'_>) {
        for &byte in bytes {
            if byte == b'\n' || self.partial.len() == LINE_BYTES {
                self.end_line(job);
            }
            if byte != b'\n' {
                self.partial.push(byte);
            }
        }
    }

    fn end_line(&mut self, job: &Job<'_>) {
        let text = String::from_utf8_lossy(&self.partial);
        let text = console::strip_ansi_codes(&text);
        // A progress bar redraws itself after each carriage return; its last state is the line.
        let line = text
            .trim_end_matches('\r')
            .rsplit('\r')
            .next()
            .unwrap_or_default();
        (job.on_output)(line);
        if self.tail.len() == TAIL_LINES {
            self.tail.pop_front();
        }
        self.tail.push_back(line.to_owned());
        self.partial.clear();
    }

    fn finish(mut self, job: &Job<'_>) -> String {
        if !self.partial.is_empty() {
            self.end_line(job);
        }
        Vec::from(self.tail).join("\n")
    }
}
