// `ccn hook` on each event, at its usual size and at ten times that.
import { payload } from '../tests/support/payloads.js';
import { openPty } from '../tests/support/pty.js';
import { budget, count, delivered, interleave, median, ms, table } from './report.js';
import { Scene } from './scene.js';

/** A captured event, and the path of the text that grows in real use. */
const EVENTS = {
  'permission_request.question_single': 'tool_input.questions.0.question',
  'pre_tool_use.question_single': 'tool_input.questions.0.question',
  'permission_request.bash': 'tool_input.command',
  'permission_request.edit': 'tool_input.new_string',
  'permission_request.exit_plan_mode': 'tool_input.plan',
  stop: 'last_assistant_message',
  stop_failure: 'last_assistant_message',
  elicitation: 'message',
  'notification.permission_prompt': 'message',
  'notification.idle_prompt': 'message',
  'post_tool_use.bash': 'tool_response.stdout',
  user_prompt_submit: 'prompt',
  session_start: 'cwd',
  session_end: 'cwd',
};
const WAITS = /^(permission_request|pre_tool_use|stop$)/;
const FILLER = 'let total = count("items") + 1;\n';

/** With no transcript to watch, a finished turn's card goes at once, so that the work is timed and not the wait. */
const captured = (name) => payload(name, name === 'stop' ? { transcript_path: '' } : {});

function grown(name, bytes) {
  const event = captured(name);
  const path = EVENTS[name].split('.');
  const holder = path.slice(0, -1).reduce((object, key) => object[key], event);
  holder[path.at(-1)] += FILLER.repeat((bytes - JSON.stringify(event).length) / (JSON.stringify(FILLER).length - 2));
  return JSON.stringify(event);
}

function bothSizes(name, probe) {
  const usual = JSON.stringify(captured(name));
  const tenfold = grown(name, usual.length * 10);
  return { usual: () => probe(usual), tenfold: () => probe(tenfold) };
}

/** A paired computer, and a way to time a hook there while someone is typing. */
async function atTheKeyboard(t, timer) {
  const [scene, pty] = [await Scene.start(t, timer), await openPty(t)];
  const hook = async (input) => {
    pty.age(0);
    return (await timer.hook(scene.computer, input, { ...pty.env, CCN_DESKTOP_NOTIFICATIONS: 'off' })).took;
  };
  return { computer: scene.computer, hook };
}

export async function nothingToDo(t, timer) {
  const { computer, hook } = await atTheKeyboard(t, timer);
  const [toolUse, prompt] = ['post_tool_use.bash', 'user_prompt_submit'].map((name) => JSON.stringify(payload(name)));
  const { baseline, ...ours } = await interleave(1000, {
    baseline: async () => (await timer.run(computer, ['/bin/true'], { input: toolUse })).took,
    'A hook with nothing to do: `PostToolUse`': () => hook(toolUse),
    'A hook with nothing to do: `UserPromptSubmit`': () => hook(prompt),
    '`ccn config show`': async () => (await timer.run(computer, [computer.binary, 'config', 'show'])).took,
  });
  const limit = median(baseline);
  return Object.entries(ours).map(([what, times]) =>
    budget(what, ms(median(times)), `\`/bin/true\`'s ${ms(limit)}`, median(times) <= limit));
}

export async function everyEvent(t, timer) {
  const [{ computer, hook }, away] = [await atTheKeyboard(t, timer), await Scene.start(t, timer)];
  const toCard = async (input) => (await away.prompt({ input, choice: { action: 'terminal' }, thinkMs: 0 })).toCard;
  async function alone(name, input) {
    const took = await hook(input);
    // Some events leave a reminder waiting, and hundreds of those would slow all that follows.
    await hook(JSON.stringify(payload('session_end', { session_id: payload(name).session_id })));
    return took;
  }
  const [rows, cards] = [[], []];
  for (const name of Object.keys(EVENTS)) {
    const present = await interleave(100, bothSizes(name, (input) => alone(name, input)));
    const sent = WAITS.test(name) && (await interleave(30, bothSizes(name, toCard)));
    if (sent) cards.push(...sent.usual, ...sent.tenfold);
    const columns = [present.usual, present.tenfold, sent.usual, sent.tenfold];
    const cells = columns.map((times) => (times ? ms(median(times)) : ''));
    rows.push([`\`${name}\``, count(JSON.stringify(captured(name)).length), ...cells]);
  }

  const input = grown('post_tool_use.bash', 10_000_000);
  const { ours, baseline } = await interleave(20, {
    ours: () => hook(input),
    baseline: async () => (await timer.run(computer, ['/usr/bin/wc', '-c'], { input })).took,
  });
  return [
    table(['Event', 'Bytes', 'Present: to exit', 'Ten times', 'Away: to card', 'Ten times'], rows),
    `Cards delivered: ${delivered(cards)}. A \`PostToolUse\` of 10 MB takes ${ms(median(ours))}, and \`wc -c\` takes ` +
      `${ms(median(baseline))} on the same pipe.`,
  ].join('\n\n');
}
