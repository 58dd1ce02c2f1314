// The real Claude Code client, in a private tmux server, talking to a scripted model.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onCleanup } from './cleanup.js';
import { Model } from './model.js';
import { ageTerminal } from './pty.js';
import { needs, needsThat, which } from './tools.js';
import { until } from './until.js';

const API_KEY = 'sk-ant-made-up-key-for-the-scripted-model';
const START_MS = 90_000;

/** Test options for the client, and for any further tools. */
export function needsClient(...tools) {
  return { ...needs('claude', 'tmux', ...tools), ...needsThat(process.platform === 'linux', 'Linux') };
}

/** Prepares an onboarded client that trusts its project: `{model, project, env}`. Nothing is started but the model. */
export async function prepareClient(computer) {
  const model = await Model.start(computer.t);
  const project = join(computer.home, 'project');
  mkdirSync(project, { recursive: true });
  const state = {
    hasCompletedOnboarding: true,
    theme: 'dark',
    customApiKeyResponses: { approved: [API_KEY.slice(-20)], rejected: [] },
    projects: { [project]: { hasTrustDialogAccepted: true } },
  };
  writeFileSync(join(computer.claudeDir, '.claude.json'), JSON.stringify(state));
  const env = {
    SHELL: '/bin/bash',
    TERM: 'xterm-256color',
    CLAUDE_CODE_TMPDIR: computer.tmp,
    ANTHROPIC_API_KEY: API_KEY,
    ANTHROPIC_BASE_URL: model.url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
  };
  return { model, project, env };
}

export class Client {
  #socket;
  #env;

  /**
   * Starts the client with the computer's settings.json, and waits for its prompt.
   * The client does not know of tmux, so its terminal alone decides presence: see `leave`. With `inTmux` it does,
   * and since no tmux client is attached, the person is away throughout.
   */
  static async start(computer, { mode = 'default', args = [], env, inTmux = false } = {}) {
    const prepared = await prepareClient(computer);
    const client = Object.assign(new Client(), { model: prepared.model, project: prepared.project });
    client.#socket = join(computer.root, 'tmux');
    client.#env = { ...computer.env, ...prepared.env, ...env };

    const hideTmux = inTmux ? [] : ['-u', 'TMUX', '-u', 'TMUX_PANE', 'TERM=xterm-256color'];
    const command = ['env', ...hideTmux, which('claude'), '--permission-mode', mode, ...args];
    const keepPane = ['set-option', '-g', 'remain-on-exit', 'on', ';'];
    const session = ['new-session', '-dP', '-F', '#{pane_pid} #{pane_tty}', '-x', '120', '-y', '50'];
    const [pid, terminal] = client.tmux(...keepPane, ...session, '-c', client.project, ...command).trim().split(' ');
    Object.assign(client, { pid: Number(pid), terminal });
    onCleanup(computer.t, () => client.#close());
    await client.shows('❯', START_MS);
    return client;
  }

  tmux(...args) {
    const options = { env: this.#env, encoding: 'utf8' };
    return execFileSync(which('tmux'), ['-u', '-f', '/dev/null', '-S', this.#socket, ...args], options);
  }

  screen() {
    return this.tmux('capture-pane', '-p', '-J').replace(/\s*\n/g, '\n');
  }

  shows(text, timeout) {
    return until(() => this.screen().includes(text), () => `"${text}" on the screen:\n${this.screen()}`, timeout);
  }

  /** Presses keys by their tmux names: Enter, Escape, Down, C-c. */
  press(...keys) {
    this.tmux('send-keys', ...keys);
  }

  /** Types a line, and presses Enter once it shows. Keys that come together would count as a paste. */
  async submit(text) {
    const times = () => this.screen().split(text).length;
    const before = times();
    this.press('-l', text);
    await until(() => times() > before, () => `"${text}" in the prompt box:\n${this.screen()}`);
    this.press('Enter');
  }

  /** The person walks away: the last key was an hour ago. */
  leave() {
    ageTerminal(this.terminal);
  }

  get running() {
    return this.tmux('display-message', '-p', '#{pane_dead}').trim() === '0';
  }

  async #close() {
    if (this.running) process.kill(this.pid, 'SIGTERM');
    await until(() => !this.running, 'the client to exit').finally(() => this.tmux('kill-server'));
  }
}
