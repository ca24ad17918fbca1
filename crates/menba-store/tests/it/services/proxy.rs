//! A relay to one of these servers that counts bytes and, on request, drops its connections.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

pub struct Proxy {
    pub port: u16,
    counts: Arc<Counts>,
}

#[derive(Default)]
struct Counts {
    /// Reads from either side, each of which is a point where a connection can drop.
    steps: AtomicU64,
    bytes: AtomicU64,
    step_limit: AtomicU64,
    byte_limit: AtomicU64,
}

impl Proxy {
    pub fn to(server_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            port: listener.local_addr().unwrap().port(),
            counts: Arc::default(),
        };
        proxy.mend();
        let counts = proxy.counts.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = TcpStream::connect(("127.0.0.1", server_port)).unwrap();
                for (from, to) in [(&client, &server), (&server, &client)] {
                    let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    let counts = counts.clone();
                    std::thread::spawn(move || relay(from, to, &counts));
                }
            }
        });
        proxy
    }

    /// Lets this many more steps through, and drops every connection from then on.
    pub fn fail_after_steps(&self, steps: u64) {
        self.counts.step_limit.store(self.steps() + steps, SeqCst);
    }

    pub fn fail_after_bytes(&self, bytes: u64) {
        self.counts.byte_limit.store(self.bytes() + bytes, SeqCst);
    }

    pub fn mend(&self) {
        self.counts.step_limit.store(u64::MAX, SeqCst);
        self.counts.byte_limit.store(u64::MAX, SeqCst);
    }

    pub fn steps(&self) -> u64 {
        self.counts.steps.load(SeqCst)
    }

    pub fn bytes(&self) -> u64 {
        self.counts.bytes.load(SeqCst)
    }
}

fn relay(mut from: TcpStream, mut to: TcpStream, counts: &Counts) {
    let _ = to.set_nodelay(true);
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        let dropped = counts.steps.fetch_add(1, SeqCst) >= counts.step_limit.load(SeqCst)
            || counts.bytes.fetch_add(length as u64, SeqCst) >= counts.byte_limit.load(SeqCst);
        if dropped || to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
}
