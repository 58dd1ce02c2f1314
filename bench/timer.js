import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onCleanup, scratchFolder } from '../tests/support/cleanup.js';
import { ROOT } from '../tests/support/paths.js';

/** Runs one program at a time through timer.rs, and gives its times on the clock of `performance.now()`. */
export class Timer {
  #inputs = new Map();
  #offset = 0;

  static async start(t) {
    const program = join(ROOT, 'target/bench-timer');
    mkdirSync(join(ROOT, 'target'), { recursive: true });
    execFileSync('rustc', ['--edition=2024', '-O', '-o', program, join(ROOT, 'bench/timer.rs')], { cwd: ROOT });
    const timer = new Timer(t, program);
    await timer.#matchClocks();
    return timer;
  }

  constructor(t, program) {
    this.folder = scratchFolder(t);
    this.child = spawn(program, { cwd: this.folder, stdio: ['pipe', 'pipe', 'inherit'] });
    this.replies = createInterface({ input: this.child.stdout })[Symbol.asyncIterator]();
    onCleanup(t, () => this.child.kill());
  }

  async #ask(fields) {
    this.child.stdin.write(`${fields.join('\t')}\n`);
    return (await this.replies.next()).value.split(' ').map(Number);
  }

  /** The quickest exchange leaves the least doubt about when the other clock was read. */
  async #matchClocks() {
    let quickest = Infinity;
    for (let round = 0; round < 500; round++) {
      const before = performance.now();
      const [theirs] = await this.#ask([]);
      const took = performance.now() - before;
      if (took < quickest) [quickest, this.#offset] = [took, before + took / 2 - theirs / 1e6];
    }
  }

  /** Runs `words` on a test's `Computer`: `{start, end, took, stdout}`, in milliseconds. */
  async run(computer, words, { input = '', env, codes = [0] } = {}) {
    if (!this.#inputs.has(input)) {
      this.#inputs.set(input, join(this.folder, `input-${this.#inputs.size}`));
      writeFileSync(this.#inputs.get(input), input);
    }
    const output = join(this.folder, 'output');
    const variables = Object.entries({ ...computer.env, ...env }).map((pair) => pair.join('='));
    const [start, end, code] = await this.#ask([this.#inputs.get(input), output, ...variables, ...words]);
    assert.ok(codes.includes(code), `exit ${code} from ${words.join(' ')}`);
    const [from, to] = [start, end].map((time) => time / 1e6 + this.#offset);
    return { start: from, end: to, took: to - from, stdout: readFileSync(output, 'utf8') };
  }

  hook(computer, input, env) {
    return this.run(computer, [computer.binary, 'hook'], { input, env });
  }
}
