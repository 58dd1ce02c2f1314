import { statSync, utimesSync } from 'node:fs';
import { onCleanup } from './cleanup.js';
import { Process } from './process.js';
import { needsThat, SYSTEM_PATH, which } from './tools.js';
import { until } from './until.js';

/** Test options for anything in this file. Other systems' `script` takes other arguments. */
export const needsPty = () => needsThat(process.platform === 'linux' && which('script'), "util-linux's script");

/** Makes a terminal look as if nobody has typed in it for this long. */
export function ageTerminal(path, seconds = 3600) {
  utimesSync(path, new Date(Date.now() - seconds * 1000), statSync(path).mtime);
}

export function shellWords(words) {
  return words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ');
}

/** Starts a program at a terminal of its own. `write` types, and `stdout` is all that the terminal showed. */
export function startAtTerminal(computer, words, options) {
  return computer.spawn(which('script'), ['-qec', shellWords(words), '/dev/null'], options);
}

/** A real pty with a program reading it in raw mode, as the client does. A new one counts as just typed in. */
export async function openPty(t) {
  const reader = 'stty raw -echo && echo "$$ $(tty)" && exec cat';
  const script = new Process(t, which('script'), ['-qec', reader, '/dev/null'], { env: { PATH: SYSTEM_PATH } });
  onCleanup(t, () => script.kill('SIGKILL')); // It dawdles for two seconds over SIGTERM.
  const [pid, path] = (await script.line(/^\d+ \/dev\//)).split(' ');
  return {
    pid: Number(pid),
    path,
    /** What the client would put in a hook's environment. */
    env: { CLAUDE_PID: pid, CLAUDE_CODE_ENTRYPOINT: 'cli', CLAUDE_CODE_SESSION_ATTENDED: '1' },
    age: (seconds) => ageTerminal(path, seconds),
    /** Resolves once the reader has the keys, which is when the access time moves. */
    async type(keys = 'x') {
      const echoed = script.stdout.length;
      script.write(keys);
      await until(() => script.stdout.length > echoed, 'the keys to be read');
    },
    /** Ends the reader, like a client that was killed. */
    async close() {
      process.kill(Number(pid), 'SIGKILL');
      await script.exited();
    },
  };
}
