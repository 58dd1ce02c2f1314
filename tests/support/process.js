import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import { onCleanup } from './cleanup.js';
import { DEADLINE_MS, until } from './until.js';

/** A child process whose output is collected, and which is ended with the test. */
export class Process {
  stdout = '';
  stderr = '';
  /** `{code, signal, stdout, stderr}`, once it has exited and closed its output. */
  result;
  #closed;

  /** With `input`, standard input is that text and then ends. Without, it stays open for `write`. */
  constructor(t, program, args, { input, ...options } = {}) {
    this.name = [basename(program), ...args].join(' ');
    this.child = spawn(program, args, options);
    this.pid = this.child.pid;
    for (const stream of ['stdout', 'stderr']) {
      this.child[stream].setEncoding('utf8').on('data', (text) => (this[stream] += text));
    }
    this.child.on('error', (error) => (this.stderr += error.message));
    this.child.stdin.on('error', () => {}); // A program may exit without reading its input.
    this.#closed = new Promise((resolve) => {
      this.child.on('close', (code, signal) => {
        this.result = { code, signal, stdout: this.stdout, stderr: this.stderr };
        resolve(this.result);
      });
    });
    if (input !== undefined) this.child.stdin.end(input);
    onCleanup(t, () => this.stop());
  }

  get running() {
    return this.result === undefined;
  }

  write(text) {
    this.child.stdin.write(text);
  }

  kill(signal = 'SIGTERM') {
    this.child.kill(signal);
  }

  /** The first whole line of standard output that matches. */
  line(pattern, timeout) {
    return this.#awaitOutput(pattern, timeout, () =>
      this.stdout.split(/\r?\n/).slice(0, -1).find((line) => pattern.test(line)),
    );
  }

  /** The match of `pattern` anywhere in either output, such as a question that ends in no newline. */
  says(pattern, timeout) {
    return this.#awaitOutput(pattern, timeout, () => pattern.exec(this.stdout) ?? pattern.exec(this.stderr));
  }

  async #awaitOutput(pattern, timeout, find) {
    await until(() => find() || !this.running, () => `${pattern} from ${this}`, timeout);
    return find() ?? assert.fail(`exited without printing ${pattern}: ${this}`);
  }

  /** Waits for the exit, and returns `result`. */
  async exited(timeout = DEADLINE_MS) {
    let timer;
    const overdue = new Promise((_, reject) => {
      timer = setTimeout(() => reject(new Error(`gave up waiting for the exit of ${this}`)), timeout);
    });
    return Promise.race([this.#closed, overdue]).finally(() => clearTimeout(timer));
  }

  /** Waits for exit code 0, and returns standard output. */
  async succeeded(timeout) {
    const { code, signal } = await this.exited(timeout);
    assert.equal(code, 0, `exit ${code ?? signal} from ${this}`);
    return this.stdout;
  }

  /** Ends it, by force if it will not go. */
  async stop() {
    this.kill();
    await this.exited(2000).catch(() => {
      this.kill('SIGKILL');
      // A descendant may still hold the pipes.
      this.child.stdout.destroy();
      this.child.stderr.destroy();
      return this.exited();
    });
  }

  toString() {
    return `\`${this.name}\`\n--- stdout\n${this.stdout.slice(-4000)}\n--- stderr\n${this.stderr.slice(-4000)}`;
  }
}
