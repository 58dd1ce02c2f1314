// Seals payloads into relay messages, and opens them again.

import { base64, concat, derive, fromBase64, fromUtf8, random, utf8 } from './crypto.js';

const VERSION = 1;
const HEADER_BYTES = 39;
const PART_BYTES = 3000;
const MOST_PARTS = 48;

/**
 * @param {'encrypt' | 'decrypt'} operation @param {CryptoKey} key @param {Direction} direction
 * @param {Bytes} header @param {Bytes} body
 */
async function cipher(operation, key, direction, header, body) {
  const material = await derive(key, header.slice(15), 'envelope', 44);
  const aes = await crypto.subtle.importKey('raw', material.slice(0, 32), 'AES-GCM', false, [operation]);
  const parameters = { name: 'AES-GCM', iv: material.slice(32), additionalData: concat(header, utf8(direction[0])) };
  return new Uint8Array(await crypto.subtle[operation](parameters, aes, body));
}

/** @param {CryptoKey} key @param {Direction} direction @param {Bytes} payload */
export function seal(key, direction, payload) {
  const id = random(12);
  const count = Math.ceil(payload.length / PART_BYTES);
  if (count > MOST_PARTS) throw new Error('That is too long to send.');
  return Promise.all(Array.from({ length: count }, async (_, number) => {
    const header = concat([VERSION], id, [number, count], random(24));
    const part = payload.slice(number * PART_BYTES, (number + 1) * PART_BYTES);
    return base64(concat(header, await cipher('encrypt', key, direction, header, part)));
  }));
}

/**
 * Makes a function that takes envelopes in any order, and returns each payload once, when it is whole.
 * @param {CryptoKey} key @param {Direction} direction
 */
export function opener(key, direction) {
  /** @type {Map<string, Bytes[] | null>} Null once a message has been returned. */
  const messages = new Map();
  return async (envelope = '') => {
    let header, part;
    try {
      const bytes = fromBase64(envelope);
      header = bytes.slice(0, HEADER_BYTES);
      part = await cipher('decrypt', key, direction, header, bytes.slice(HEADER_BYTES));
    } catch {
      return undefined;
    }
    const [number, count] = header.slice(13);
    const id = `${header.slice(1, 13)} ${count}`;
    if (header[0] !== VERSION || number >= count || count > MOST_PARTS || messages.get(id) === null) return undefined;
    const parts = messages.get(id) ?? [];
    parts[number] = part;
    const whole = parts.filter(Boolean).length === count;
    messages.set(id, whole ? null : parts);
    return whole ? concat(...parts) : undefined;
  };
}

/** @param {Bytes | string | undefined} json @returns {any} An empty object for anything but a JSON object. */
export function parse(json = '') {
  try {
    return { ...JSON.parse(typeof json === 'string' ? json : fromUtf8(json)) };
  } catch {
    return {};
  }
}
