import { Computer } from './computer.js';

/** Starts `ccn pair` for a relay from relay.js, or with `args` alone: `{link, pairing}`, the second its process. */
export async function startPairing(computer, { relay, args = [], env } = {}) {
  const relayArgs = relay ? ['--relay', relay.url] : [];
  if (relay?.fingerprint) relayArgs.push('--fingerprint', relay.fingerprint);
  const pairing = computer.start(['pair', ...relayArgs, ...args], { env: { CCN_RELAY_TOKEN: relay?.token, ...env } });
  return { link: await pairing.line(/^http\S+#v=1\S+$/), pairing };
}

/** Pairs a second computer as the phone, and returns it. It answers with `phone.ok(['answer', CHOICE])`. */
export async function pairTerminalPhone(computer, { name, phone = new Computer(computer.t), ...options } = {}) {
  const { link, pairing } = await startPairing(computer, options);
  const env = { CCN_RELAY_TOKEN: options.relay?.token };
  await phone.ok(['answer', '--pair', link, ...(name ? ['--name', name] : [])], { env });
  await pairing.succeeded();
  return phone;
}
