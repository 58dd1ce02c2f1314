// What the phone keeps. IndexedDB holds the truth, and each tab and the service worker mirror it in memory.

export const APP_ADDRESS = new URL('..', import.meta.url).href;

// Apps under different paths of one origin have their own workers and subscriptions, so their own data too.
const NAME = `ccn ${new URL(APP_ADDRESS).pathname}`;
const VERSION = 1;

const otherCopies = new BroadcastChannel(NAME);
/** @type {Set<() => void>} */
export const listeners = new Set();
export const changed = () => listeners.forEach((listener) => listener());

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const result = (request) => new Promise((resolve, reject) => {
  request.addEventListener('success', () => resolve(request.result));
  request.addEventListener('error', () => reject(request.error));
});

/** @type {Promise<IDBDatabase> | undefined} */
let database;

/** @param {string} name @param {IDBTransactionMode} [mode] */
async function objectStore(name, mode) {
  const connect = () => {
    const request = indexedDB.open(NAME, VERSION);
    request.onupgradeneeded = () => tables.forEach((table) => request.result.createObjectStore(table.name));
    return result(request).then((opened) => Object.assign(opened, { onversionchange: () => opened.close() }));
  };
  const begin = async () => (await (database ??= connect())).transaction(name, mode).objectStore(name);
  return begin().catch(() => {
    // Safari drops the connection while an app is in the background.
    database = undefined;
    return begin();
  });
}

/** @template Row */
class Table {
  /** @type {Map<IDBValidKey, Row>} */
  rows = new Map();

  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }

  all = () => [...this.rows.values()];

  /** @param {string} key */
  get = (key) => this.rows.get(key);

  async load() {
    const store = await objectStore(this.name);
    const [keys, rows] = await Promise.all([result(store.getAllKeys()), result(store.getAll())]);
    this.rows = new Map(keys.map((key, index) => [key, rows[index]]));
  }

  /**
   * Reads and writes in one transaction, so that copies never undo each other. Returning nothing deletes the row.
   * @template {Row | undefined} Next @param {string} key @param {(row: Row | undefined) => Next} change
   */
  async put(key, change) {
    const store = await objectStore(this.name, 'readwrite');
    const row = change(await result(store.get(key)));
    if (row) store.put(row, key);
    else store.delete(key);
    await new Promise((resolve, reject) => {
      store.transaction.oncomplete = resolve;
      store.transaction.onabort = () => reject(new Error('This phone could not save. Is its storage full?'));
    });
    if (row) this.rows.set(key, row);
    else this.rows.delete(key);
    otherCopies.postMessage(this.name);
    changed();
    return row;
  }

  /** Changes a row only if it still exists. @param {string} key @param {(row: Row) => Partial<Row>} change */
  amend = (key, change) => this.put(key, (row) => row && { ...row, ...change(row) });

  /** @param {string} key */
  remove = (key) => this.put(key, () => undefined);
}

/** @type {Table<Computer>} */
export const computers = new Table('computers');
/** @type {Table<Entry>} */
export const entries = new Table('entries');
/** @type {Table<Phone>} */
const own = new Table('phone');
const tables = [computers, entries, own];

export const phone = () => own.get('phone') ?? {};

/** @param {Phone} change */
export const amendPhone = (change) => own.put('phone', (row) => ({ ...row, ...change }));

export const load = () => Promise.all(tables.map((table) => table.load())).then(changed);

otherCopies.onmessage = ({ data }) => tables.find(({ name }) => name === data)?.load().then(changed);
