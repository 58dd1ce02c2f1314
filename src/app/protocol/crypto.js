// Bytes, key derivation and signatures.

const { subtle } = crypto;

/** @param {string} text */
export const utf8 = (text) => new TextEncoder().encode(text);

/** @param {Bytes} bytes */
export const fromUtf8 = (bytes) => new TextDecoder().decode(bytes);

/** @param {Bytes} bytes */
export const base64 = (bytes) =>
  btoa(String.fromCharCode(...bytes)).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');

/** @param {string} text */
export const fromBase64 = (text) =>
  Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (character) => character.charCodeAt(0));

/** @param {ArrayLike<number>[]} pieces */
export const concat = (...pieces) => Uint8Array.from(pieces.flatMap((piece) => Array.from(piece)));

/** @param {number} length */
export const random = (length) => crypto.getRandomValues(new Uint8Array(length));

/** @param {Bytes} bytes */
export const hash = async (bytes) => new Uint8Array(await subtle.digest('SHA-256', bytes));

/** @param {Bytes} bytes */
export const importSecret = (bytes) => subtle.importKey('raw', bytes, 'HKDF', false, ['deriveBits']);

/** @param {CryptoKey} key */
export const exportPublic = async (key) => base64(new Uint8Array(await subtle.exportKey('raw', key)));

/** @param {boolean} extractable */
export const newSigningKeys = (extractable) =>
  subtle.generateKey({ name: 'ECDSA', namedCurve: 'P-256' }, extractable, ['sign']);

/** @param {CryptoKey} secret @param {Bytes} salt @param {string} label @param {number} length */
export async function derive(secret, salt, label, length) {
  const parameters = { name: 'HKDF', hash: 'SHA-256', salt, info: utf8(`ccn v1 ${label}`) };
  return new Uint8Array(await subtle.deriveBits(parameters, secret, length * 8));
}

/** @param {Bytes} bytes A big-endian number of four bytes. */
export const sixDigits = (bytes) => String(new DataView(bytes.buffer).getUint32(0) % 1e6).padStart(6, '0');

/** @param {Bytes} secret @param {Bytes} salt @returns {Promise<Channel>} */
export async function deriveChannel(secret, salt = new Uint8Array()) {
  const root = await importSecret(secret);
  /** @param {string} label @param {number} length */
  const hex = async (label, length) =>
    Array.from(await derive(root, salt, label, length), (byte) => byte.toString(16).padStart(2, '0')).join('');
  /** @param {string} name */
  const key = async (name) => importSecret(await derive(root, salt, `${name} key`, 32));
  /** @param {string} name */
  const topic = async (name) => `ccn-${await hex(`${name} topic`, 16)}`;
  return {
    id: await hex('pair id', 8),
    check: sixDigits(await derive(root, salt, 'check', 4)),
    keys: { down: await key('down'), up: await key('up') },
    topics: {
      down: await topic('down'),
      up: await topic('up'),
      control: await topic('control'),
      meeting: await topic('meeting'),
    },
  };
}

/** @param {Bytes} ecdh @param {Bytes} meetingSecret @param {Bytes} hello @param {Bytes} offer */
export const derivePairing = async (ecdh, meetingSecret, hello, offer) =>
  deriveChannel(concat(ecdh, meetingSecret), concat(await hash(hello), await hash(offer)));

/** @param {CryptoKey} key @param {object} message */
export async function sign(key, message) {
  const json = JSON.stringify(message);
  const signature = await subtle.sign({ name: 'ECDSA', hash: 'SHA-256' }, key, utf8(`ccn v1 signed\n${json}`));
  return concat(new Uint8Array(signature), utf8(json));
}
