//! Accepting connections, within limits.

use std::net::{SocketAddr, TcpListener};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use http_body_util::BodyExt;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use menba_model::{IoContext, Result};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::backend::{Backend, Served};
use crate::options::Options;
use crate::{api, guard, pages};

/// Further connections wait in the kernel's queue.
const MOST_CONNECTIONS: usize = 512;
/// In time-outs.
const CONNECTION_LASTS: u32 = 4;
const LONGEST_HEAD: usize = 64 << 10;

/// A server that has its port, and does not answer yet.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
}

impl Server {
    pub fn bind(address: &str) -> Result<Self> {
        let bind = || {
            let listener = TcpListener::bind(address)?;
            listener.set_nonblocking(true)?;
            let address = listener.local_addr()?;
            Ok(Self { listener, address })
        };
        let bound = bind().cannot("listen on", address);
        bound.map_err(|error| error.with_hint("give a free HOST:PORT; port 0 picks one"))
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Answers requests until the process ends.
    pub fn run(self, served: Served, options: Options) -> Result<()> {
        let address = self.address.to_string();
        let timeout = options.timeout;
        let backend = Arc::new(Backend::new(served, options));
        let router = guard::around(api::routes().merge(pages::routes()), backend);
        let serve = || {
            let runtime = tokio::runtime::Builder::new_multi_thread()
                // Few enough to keep busy: waking a thread for each request costs as much as a trace.
                .max_blocking_threads(std::thread::available_parallelism()?.get() + 1)
                .enable_all()
                .build()?;
            runtime.block_on(accept(self.listener, router, timeout))
        };
        serve().cannot("serve on", address)
    }
}

async fn accept(listener: TcpListener, router: Router, limit: Duration) -> std::io::Result<()> {
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let slots = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Such as too many open files, which passes as other connections end.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (routes, has_moved) = (
            TowerToHyperService::new(router.clone()),
            Arc::new(AtomicBool::new(false)),
        );
        let noted = has_moved.clone();
        let service = service_fn(move |request| {
            let (answer, noted) = (routes.call(request), noted.clone());
            let note = move |frame| {
                noted.store(true, Ordering::Relaxed);
                frame
            };
            async move { answer.await.map(|it| it.map(|body| body.map_frame(note))) }
        });
        tokio::spawn(async move {
            let _ = stream.set_nodelay(true);
            let mut connection = pin!(
                http1::Builder::new()
                    .timer(TokioTimer::new())
                    .header_read_timeout(limit)
                    .max_buf_size(LONGEST_HEAD)
                    .serve_connection(TokioIo::new(stream), service)
            );
            // A client that never reads its answer must not keep its slot for good. Any other
            // finishes its request and connects again.
            if timeout(limit * CONNECTION_LASTS, &mut connection)
                .await
                .is_err()
            {
                connection.as_mut().graceful_shutdown();
                // A download goes on for as long as it moves.
                while (timeout(limit * CONNECTION_LASTS, &mut connection).await).is_err()
                    && has_moved.swap(false, Ordering::Relaxed)
                {}
            }
            drop(slot);
        });
    }
    Ok(())
}
