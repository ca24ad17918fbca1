//! A release's files and its whole bundle, streamed. They are the public ones, whoever asks.

use std::io::{self, BufWriter, Write};

use axum::body::{Body, Bytes};
use axum::http::HeaderValue;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH};
use axum::response::Response;
use http_body_util::channel::{Channel, Sender};
use menba_core::ReleaseName;
use menba_model::{IoContext, Result};
use menba_records::path_from_text;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::runtime::Handle;

use super::call::Call;
use crate::backend::Caller;
use crate::reply::typed;

const PIECE: usize = 64 << 10;
const PIECES_AHEAD: usize = 4;

pub(super) fn file(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let (release, path) = (
        params.required("release")?,
        params.required::<String>("path")?,
    );
    params.finish()?;
    let bytes = caller.public_view(release)?.released_file(&path)?;
    let (name, size) = (path.rsplit('/').next().unwrap_or_default(), bytes.size());
    let mut response = attachment("application/octet-stream", name, move |out| {
        io::copy(&mut bytes.reader().map_err(io::Error::other)?, out).map(drop)
    })?;
    response.headers_mut().insert(CONTENT_LENGTH, size.into());
    Ok(response)
}

pub(super) fn bundle(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let release: ReleaseName = params.required("release")?;
    params.finish()?;
    let (folder, view) = (release.to_string(), caller.public_view(release)?);
    view.whole_bundle()?;
    attachment("application/x-tar", &format!("{folder}.tar"), move |out| {
        let mut archive = tar::Builder::new(out);
        for file in view.whole_bundle().map_err(io::Error::other)?.files() {
            let (path, bytes) = file.map_err(io::Error::other)?;
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.size());
            header.set_mode(0o644);
            let content = bytes.reader().map_err(io::Error::other)?;
            archive.append_data(
                &mut header,
                path_from_text(&format!("{folder}/{path}")),
                content,
            )?;
        }
        archive.finish()
    })
}

/// A failure breaks the connection, so that no one takes a part for the whole.
fn attachment(
    media_type: &'static str,
    name: &str,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
) -> Result<Response> {
    let (sender, body) = Channel::new(PIECES_AHEAD);
    let mut out = BufWriter::with_capacity(PIECE, Outlet(sender, Handle::current()));
    // A slow reader must not hold one of the few threads that answer questions.
    let sending = std::thread::Builder::new().spawn(move || {
        if let Err(cause) = write(&mut out).and_then(|()| out.flush()) {
            out.into_parts().0.0.abort(cause);
        }
    });
    sending.cannot("send", name)?;
    let mut response = typed(media_type, Body::new(body));
    let name = utf8_percent_encode(name, NON_ALPHANUMERIC);
    let disposition = HeaderValue::try_from(format!("attachment; filename*=UTF-8''{name}"));
    (response.headers_mut()).insert(CONTENT_DISPOSITION, disposition.expect("it is ASCII"));
    Ok(response)
}

struct Outlet(Sender<Bytes, io::Error>, Handle);

impl Write for Outlet {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        let sent = self
            .1
            .block_on(self.0.send_data(Bytes::copy_from_slice(piece)));
        sent.map(|()| piece.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
