// Signs with an OpenSSH Ed25519 key, as `ssh-keygen -Y sign` does. The key stays in this tab.

const encoder = new TextEncoder();

/** What PKCS #8 puts before an Ed25519 seed (RFC 8410). */
const PKCS8_PREFIX = [48, 46, 2, 1, 0, 48, 5, 6, 3, 43, 101, 112, 4, 34, 4, 32];

/** @typedef {{secret: CryptoKey, blob: Uint8Array}} SigningKey */

/** @param {Uint8Array} bytes */
const toBase64 = (bytes) => btoa(String.fromCharCode(...bytes));

/** @param {ArrayLike<number>[]} parts */
const join = (...parts) => Uint8Array.from(parts.flatMap((part) => Array.from(part)));

/** SSH's strings, each after its length. @param {(string | Uint8Array)[]} values */
function strings(...values) {
  const all = values.map((value) => (typeof value === "string" ? encoder.encode(value) : value));
  return join(
    ...all.map((bytes) =>
      join(
        [24, 16, 8, 0].map((shift) => bytes.length >> shift),
        bytes,
      ),
    ),
  );
}

/** Reads `count` SSH strings from `at` on. @param {Uint8Array} bytes @param {number} at @param {number} count */
function read(bytes, at, count) {
  const values = [];
  while (values.length < count) {
    const end = at + 4 + new DataView(bytes.buffer, bytes.byteOffset, bytes.length).getUint32(at);
    values.push(bytes.subarray(at + 4, end));
    at = end;
  }
  return { values, at };
}

/** The public blob and the seed of an `OPENSSH PRIVATE KEY` with no passphrase. @param {string} pem */
function unpack(pem) {
  const body = /-----BEGIN OPENSSH PRIVATE KEY-----([^-]+)-----END/.exec(pem)?.[1] ?? "";
  const bytes = Uint8Array.from(atob(body), (character) => character.charCodeAt(0));
  const header = read(bytes, "openssh-key-v1\0".length, 3);
  const [blob, secrets] = read(bytes, header.at + 4, 2).values;
  const pair = secrets && read(secrets, 8, 3).values[2];
  if (!blob || pair?.length !== 64) throw new RangeError();
  return { blob, seed: pair.subarray(0, 32) };
}

/**
 * @param {string} pem The text of the key's file.
 * @param {string} expected The public key of whoever is signed in.
 * @returns {Promise<SigningKey>}
 */
export async function importKey(pem, expected) {
  if (!isSecureContext) throw new Error("A browser signs only over HTTPS or on localhost.");
  let key;
  try {
    key = unpack(pem);
  } catch (cause) {
    throw new Error("This is not an OpenSSH Ed25519 private key with no passphrase.", { cause });
  }
  if (`ssh-ed25519 ${toBase64(key.blob)}` !== expected) {
    throw new Error("This is not the key that your token acts for.");
  }
  const secret = await crypto.subtle.importKey(
    "pkcs8",
    join(PKCS8_PREFIX, key.seed),
    "Ed25519",
    false,
    ["sign"],
  );
  return { secret, blob: key.blob };
}

/** The armoured SSHSIG. @param {SigningKey} key @param {string} namespace @param {string} message */
export async function sign({ secret, blob }, namespace, message) {
  const magic = encoder.encode("SSHSIG");
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-512", encoder.encode(message)));
  const signed = join(magic, strings(namespace, "", "sha512", digest));
  const signature = new Uint8Array(await crypto.subtle.sign("Ed25519", secret, signed));
  const whole = join(
    magic,
    [0, 0, 0, 1],
    strings(blob, namespace, "", "sha512", strings("ssh-ed25519", signature)),
  );
  const lines = toBase64(whole).match(/.{1,70}/g) ?? [];
  return ["-----BEGIN SSH SIGNATURE-----", ...lines, "-----END SSH SIGNATURE-----", ""].join("\n");
}
