import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { onCleanup } from '../support/cleanup.js';
import { until } from '../support/until.js';

const CONFIG = `<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen><auth>EXTERNAL</auth>
  <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>`;

/** A real, private bus that starts no services: `{path, address, env, process}`. */
export async function startBus(computer, name = 'session-bus') {
  const path = join(computer.tmp, name);
  const address = `unix:path=${path}`;
  writeFileSync(`${path}.conf`, CONFIG);
  const args = [`--config-file=${path}.conf`, `--address=${address}`, '--nofork', '--print-address'];
  const process = computer.spawn('dbus-daemon', args);
  await process.line(/^unix:/);
  return { path, address, env: { DBUS_SESSION_BUS_ADDRESS: address }, process };
}

const [METHOD_CALL, METHOD_RETURN, SIGNAL] = [1, 2, 4];
const FIELD = { path: 1, interface: 2, member: 3, replySerial: 5, destination: 6, sender: 7, signature: 8 };
const SIZE = { y: 1, g: 1, b: 4, i: 4, o: 4, s: 4, u: 4, t: 8 };
const isText = (type) => 'gos'.includes(type);
const aligned = (offset, boundary) => Math.ceil(offset / boundary) * boundary;

function append(bytes, type, value) {
  const number = Buffer.alloc(8);
  number.writeBigUInt64LE(BigInt(isText(type) ? Buffer.byteLength(value) : value));
  const padding = Buffer.alloc(aligned(bytes.length, SIZE[type]) - bytes.length);
  return Buffer.concat([bytes, padding, number.subarray(0, SIZE[type]), Buffer.from(isText(type) ? `${value}\0` : '')]);
}

function encode(kind, serial, fields, values) {
  const padded = (bytes) => Buffer.concat([bytes], aligned(bytes.length, 8));
  const body = values.reduce((bytes, [type, value]) => append(bytes, type, value), Buffer.alloc(0));
  const signature = values.map(([type]) => type).join('');
  let header = Buffer.alloc(16);
  for (const [name, value] of Object.entries({ ...fields, signature })) {
    const type = { path: 'o', replySerial: 'u', signature: 'g' }[name] ?? 's';
    header = append(append(append(padded(header), 'y', FIELD[name]), 'g', type), type, value);
  }
  header.set([0x6c, kind, 0, 1]);
  [body.length, serial, header.length - 16].forEach((number, index) => header.writeUInt32LE(number, 4 + 4 * index));
  return Buffer.concat([padded(header), body]);
}

/** The first whole message in `bytes`, if there is one. Only strings and 32-bit numbers are read. */
function decode(bytes) {
  if (bytes.length < 16) return undefined;
  const fieldsEnd = 16 + bytes.readUInt32LE(12);
  const size = aligned(fieldsEnd, 8) + bytes.readUInt32LE(4);
  const message = { kind: bytes[1], serial: bytes.readUInt32LE(8), size };
  if (bytes.length < message.size) return undefined;
  let at = 16;
  const read = (type) => {
    at = aligned(at, SIZE[type]) + SIZE[type];
    const number = bytes.readUIntLE(at - SIZE[type], SIZE[type]);
    if (!isText(type)) return number;
    at += number + 1;
    return bytes.toString('utf8', at - number - 1, at - 1);
  };
  for (; at < fieldsEnd; at = aligned(at, 8)) {
    const code = read('y');
    message[Object.keys(FIELD).find((name) => FIELD[name] === code)] = read(read('g'));
  }
  return { ...message, args: [...(message.signature ?? '')].map(read) };
}

/**
 * Stands in for a desktop service that cannot run here. `answer(call)` gives the reply's `[type, value]` pairs, or
 * nothing to stay silent. Returns `{calls, signal(fields, ...values), isConnected(sender)}`.
 */
export async function standIn(t, bus, name, answer) {
  const socket = createConnection(bus.path).on('error', () => {});
  onCleanup(t, () => socket.destroy());
  socket.write(`\0AUTH EXTERNAL ${Buffer.from(String(process.getuid())).toString('hex')}\r\n`);
  await once(socket, 'data');
  socket.write('BEGIN\r\n');

  const calls = [];
  const replies = new Map();
  let serial = 0;
  let unread = Buffer.alloc(0);
  socket.on('data', (bytes) => {
    unread = Buffer.concat([unread, bytes]);
    for (let message; (message = decode(unread)); unread = unread.subarray(message.size)) {
      if (message.kind !== METHOD_CALL) {
        replies.set(message.replySerial, message);
        continue;
      }
      calls.push(message);
      const values = answer(message);
      const fields = { replySerial: message.serial, destination: message.sender };
      if (values) socket.write(encode(METHOD_RETURN, ++serial, fields, values));
    }
  });
  const askBus = async (member, ...values) => {
    const call = ++serial;
    socket.write(encode(METHOD_CALL, call, { path: '/', destination: 'org.freedesktop.DBus', member }, values));
    return (await until(() => replies.get(call), `the bus to answer ${member}`)).args[0];
  };
  await askBus('Hello');
  await askBus('RequestName', ['s', name], ['u', 0]);
  return {
    calls,
    signal: (fields, ...values) => socket.write(encode(SIGNAL, ++serial, fields, values)),
    isConnected: async (sender) => (await askBus('NameHasOwner', ['s', sender])) === 1,
  };
}

/** GNOME's idle monitor: `{env, calls, touch(), silent}`. It starts out idle for an hour. */
export async function startMutter(computer, bus) {
  const [name, path] = ['org.gnome.Mutter.IdleMonitor', '/org/gnome/Mutter/IdleMonitor/Core'];
  const watchers = [];
  let lastInput = Date.now() - 3_600_000;
  const methods = {
    GetIdletime: () => [['t', Date.now() - lastInput]],
    AddUserActiveWatch: ({ sender }) => [['u', watchers.push(sender)]],
  };
  const answer = (call) => (call.path === path && !mutter.silent ? methods[call.member]?.(call) : undefined);
  const mutter = {
    ...(await standIn(computer.t, bus, name, answer)),
    env: { ...bus.env, XDG_CURRENT_DESKTOP: 'ubuntu:GNOME', WAYLAND_DISPLAY: 'wayland-0' },
    silent: false,
    touch() {
      lastInput = Date.now();
      for (const destination of watchers.splice(0)) {
        mutter.signal({ path, interface: name, member: 'WatchFired', destination }, ['u', 1]);
      }
    },
  };
  return mutter;
}
