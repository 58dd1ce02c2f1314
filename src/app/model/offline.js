// The service worker's copy of the app. Each version is a cache of its own, so a page never mixes two.

import { base64, concat, hash } from '../protocol/crypto.js';
import { APP_ADDRESS } from './store.js';

const PREFIX = `${APP_ADDRESS} `;

/** @param {string} address */
async function download(address) {
  const response = await fetch(address, { cache: 'no-cache', redirect: 'error' });
  if (!response.ok) throw new Error(`${address} answered with error ${response.status}`);
  return { address, response, digest: await hash(new Uint8Array(await response.clone().arrayBuffer())) };
}

/** Saves the page and all that it links, if any of it changed. The page goes in last, and marks the copy as whole. */
export async function saveCopy() {
  const page = await download(APP_ADDRESS);
  const links = (await page.response.clone().text()).matchAll(/(?:href|src)="(.+?)"/g);
  const addresses = new Set(Array.from(links, ([, path]) => APP_ADDRESS + path));
  const files = [...await Promise.all(Array.from(addresses, download)), page];
  const cache = await caches.open(PREFIX + base64(await hash(concat(...files.map(({ digest }) => digest)))));
  if (await cache.match(APP_ADDRESS)) return;
  for (const { address, response } of files) await cache.put(address, response);
}

/** Moves on to the newest whole copy. Only a page load may do that: later lookups find the oldest cache first. */
export async function newestPage() {
  let page;
  for (const cacheName of (await caches.keys()).filter((name) => name.startsWith(PREFIX)).reverse()) {
    if (page) await caches.delete(cacheName);
    else page = await caches.match(APP_ADDRESS, { cacheName });
  }
  return page;
}
