//! Signs with a key that has a passphrase: by way of the SSH agent, or else of a prompt.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use menba_closure::signature::{PublicKey, Signer, SigningKey};
use menba_model::{Code, Error};

use crate::Settings;

// From the agent's protocol, draft-ietf-sshm-ssh-agent.
const SIGN_REQUEST: u8 = 13;
const SIGN_RESPONSE: u8 = 14;
const LONGEST_ANSWER: u32 = 1024;

/// `file` is the key's file: an encrypted private key, or only the public half.
pub(crate) fn signer(settings: &Settings, path: &Path, file: Vec<u8>, key: PublicKey) -> Signer {
    let socket = settings.environment.get("SSH_AUTH_SOCK").map(PathBuf::from);
    let (ask, path) = (settings.passphrase, path.to_owned());
    Box::new(move |message| {
        let from_agent = socket.as_ref().map(|it| ask_agent(it, key, message));
        if let Some(Ok(Some(signature))) = from_agent {
            return Ok(signature);
        }
        let is_private = !file.starts_with(b"ssh-");
        let passphrase = ask.filter(|_| is_private).and_then(|ask| ask(&path));
        let passphrase = passphrase.ok_or_else(|| {
            let message = format!("no SSH agent signs with the key `{}`", path.display());
            Error::input(Code::BadKey, message).with_hint(
                "add it with `ssh-add`, or repeat the command in a terminal to type its passphrase",
            )
        })?;
        let unlocked = SigningKey::unlock(&file, &passphrase);
        let unlocked = unlocked.map_err(|error| error.at(format_args!("`{}`", path.display())))?;
        unlocked.sign_bytes(message)
    })
}

/// Gives nothing if the agent lacks the key, or refuses.
fn ask_agent(socket: &Path, key: PublicKey, message: &[u8]) -> io::Result<Option<[u8; 64]>> {
    let framed = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
    let flags = [0; 4].to_vec();
    let request = [
        vec![SIGN_REQUEST],
        framed(&key.to_wire()),
        framed(message),
        flags,
    ];
    let mut agent = UnixStream::connect(socket)?;
    agent.write_all(&framed(&request.concat()))?;
    let mut length = [0; 4];
    agent.read_exact(&mut length)?;
    let mut answer = vec![0; u32::from_be_bytes(length).min(LONGEST_ANSWER) as usize];
    agent.read_exact(&mut answer)?;
    let signed = answer.strip_prefix(&[SIGN_RESPONSE]);
    Ok(signed.and_then(|it| it.last_chunk().copied()))
}
