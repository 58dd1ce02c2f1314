import { join } from 'node:path';
import { onCleanup } from '../support/cleanup.js';
import { ageTerminal, startAtTerminal } from '../support/pty.js';
import { until } from '../support/until.js';

/** Like Claude Code, it asks to be told of changes of focus. It shows what it reads, such a report as `^[[O`. */
const READER = String.raw`stty raw -echo && printf '\033[?1004hready' && exec cat -v`;

/** A real tmux server. Its first pane stands in for Claude Code, and `env` is what a hook there would get. */
export class Tmux {
  static async start(computer) {
    const tmux = new Tmux(computer);
    tmux.pane = await tmux.#openPane('new-session', '-s', 'claude');
    tmux.pid = Number(await tmux.run('display-message', '-p', '#{pid}'));
    onCleanup(computer.t, () => process.kill(tmux.pid, 'SIGKILL'));
    await tmux.run('set-option', '-s', 'focus-events', 'on');
    // Keys that come all at once would be taken for a paste, and not for the prefix.
    await tmux.run('set-option', '-g', 'assume-paste-time', '0');
    tmux.env = { CLAUDE_PID: tmux.pane.pid, CLAUDE_CODE_ENTRYPOINT: 'cli', TMUX: `${tmux.socket},${tmux.pid},0` };
    return tmux;
  }

  constructor(computer) {
    this.computer = computer;
    this.socket = join(computer.tmp, 'tmux');
  }

  async run(...args) {
    const command = this.computer.spawn('tmux', ['-f', '/dev/null', '-S', this.socket, ...args], { input: '' });
    return (await command.succeeded()).trim();
  }

  async #openPane(...command) {
    const opened = await this.run(...command, '-d', '-P', '-F', '#{pane_id} #{pane_pid} #{pane_tty}', READER);
    const [id, pid, path] = opened.split(' ');
    const shows = (text) => until(async () => (await this.run('capture-pane', '-p', '-t', id)).includes(text), text);
    await shows('ready');
    return { id, pid, path, shows, age: () => ageTerminal(path) };
  }

  /** Opens a second pane, to which clients' keys then go. */
  async selectOtherPane() {
    const pane = await this.#openPane('split-window', '-t', this.pane.id);
    await this.run('select-pane', '-t', pane.id);
    return pane;
  }

  openSession(name) {
    return this.#openPane('new-session', '-s', name);
  }

  /** Attaches a client at a terminal of its own, and returns its process: `write` types there. */
  async attach(session = 'claude') {
    const words = ['tmux', '-S', this.socket, 'attach-session', '-t', session];
    const client = startAtTerminal(this.computer, words, { env: { TERM: 'xterm' } });
    onCleanup(this.computer.t, () => client.kill('SIGKILL'));
    await client.says(/ready/);
    return client;
  }

  /** Types as a script would, with no client. */
  async sendKeys(text) {
    await this.run('send-keys', '-t', this.pane.id, text);
    await this.pane.shows(text);
  }

  /** tmux's record of activity cannot be set back, so this takes real time. */
  clientsIdleFor(seconds) {
    return until(async () => {
      const stamps = (await this.run('list-clients', '-F', '#{client_activity}')).split('\n');
      return stamps.every((stamp) => Date.now() / 1000 - Number(stamp) > seconds);
    }, 'the tmux clients to be idle');
  }
}
