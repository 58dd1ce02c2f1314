import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const stacks = new WeakMap();

/** Like `t.after`, but the newest step runs first, and one that fails does not stop the rest. */
export function onCleanup(t, step) {
  if (!stacks.has(t)) {
    const stack = [];
    stacks.set(t, stack);
    t.after(() => unwind(stack));
  }
  stacks.get(t).push(step);
}

async function unwind(stack) {
  try {
    await stack.pop()?.();
  } finally {
    if (stack.length > 0) await unwind(stack);
  }
}

/** An empty folder that goes when the test ends. */
export function scratchFolder(t) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'ccn-')));
  onCleanup(t, () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}
