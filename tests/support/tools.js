import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ROOT } from './paths.js';

export const SYSTEM_PATH = '/usr/bin:/bin:/usr/sbin:/sbin';

function candidates(tool) {
  // Only ever the pinned client, never the one that the developer works with.
  if (tool === 'claude') {
    const build = `@anthropic-ai/claude-code-${process.platform}-${process.arch}`;
    return [build, `${build}-musl`].map((name) => join(ROOT, 'node_modules', name, 'claude'));
  }
  const folders = [join(ROOT, '.tools/bin'), ...process.env.PATH.split(delimiter), ...SYSTEM_PATH.split(':')];
  const names = tool === 'chromium' ? ['chromium', 'chromium-browser', 'google-chrome'] : [tool];
  return names.flatMap((name) => folders.map((folder) => join(folder, name)));
}

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The full path of a program, or undefined. */
export function which(tool) {
  return candidates(tool).find(isExecutable);
}

/** Test options that skip unless `available`. In CI nothing may be skipped, so there it throws. */
export function needsThat(available, what) {
  if (available) return {};
  if (process.env.CI === 'true') throw new Error(`CI may not skip a test, and this one needs ${what}`);
  return { skip: `needs ${what}` };
}

/** Test options that skip when a program is missing: `test('name', needs('tmux'), ...)`. */
export function needs(...tools) {
  const missing = tools.filter((tool) => !which(tool));
  return needsThat(missing.length === 0, missing.join(' and '));
}
