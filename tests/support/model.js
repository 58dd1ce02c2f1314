// A scripted stand-in for the Messages API. A reply is a list of content blocks.
import { randomUUID } from 'node:crypto';
import { text as readText } from 'node:stream/consumers';
import { serve } from './http.js';
import { until } from './until.js';

/** A conversation whose first message holds this word is served from the subagent's script. */
export const SUBAGENT_TASK = 'SUBAGENT-TASK';

const newId = (prefix) => `${prefix}_${randomUUID().replaceAll('-', '')}`;

/** The model ends its turn with this text. */
export const say = (text) => [{ type: 'text', text }];

/** The model calls a tool. */
export const call = (name, input = {}) => [{ type: 'tool_use', id: newId('toolu'), name, input }];

export const bash = (command) => call('Bash', { command, description: 'Run a step' });

export function ask(question, ...labels) {
  const options = labels.map((label) => ({ label, description: `Use ${label}` }));
  return call('AskUserQuestion', { questions: [{ question, header: 'Choice', options, multiSelect: false }] });
}

/** The API refuses the request, which ends the turn. */
export const refuse = (message) => ({ type: 'error', error: { type: 'invalid_request_error', message } });

export class Model {
  /** For each turn so far, the text that followed the model's previous message. */
  inputs = [];
  #replies = [];
  #subagentReplies = [];

  static async start(t) {
    const model = new Model();
    model.url = await serve(t, (request, response) => model.#respond(request, response));
    return model;
  }

  /** Queues replies. A function, which may be async, is called when its turn comes. After the last: "Done." */
  script(...replies) {
    this.#replies.push(...replies);
  }

  scriptSubagent(...replies) {
    this.#subagentReplies.push(...replies);
  }

  /** Waits until the model has been told `text`, and returns that turn's whole input. */
  reads(text) {
    const describe = () => `the model to read "${text}"; last it read:\n${this.inputs.at(-1)?.slice(-600)}`;
    return until(() => this.inputs.find((input) => input.includes(text)), describe);
  }

  async #respond(request, response) {
    const path = request.url.split('?')[0];
    const body = await readText(request).catch(() => '');
    if (path.endsWith('/count_tokens')) return sendJson(response, 200, { input_tokens: 10 });
    if (!path.endsWith('/v1/messages') || !body) return sendJson(response, 404, {});

    const turn = JSON.parse(body);
    const reply = await this.#nextReply(turn);
    if (reply.error) return sendJson(response, 400, reply);
    const message = messageOf(reply, turn.model);
    if (!turn.stream) return sendJson(response, 200, message);
    const events = eventsOf(message).map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.join(''));
  }

  #nextReply({ tools, messages }) {
    if (!tools?.length) return say('ok'); // A side request, such as for the session's title.
    this.inputs.push(textOf(messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)));
    const queue = textOf(messages[0]).includes(SUBAGENT_TASK) ? this.#subagentReplies : this.#replies;
    const reply = queue.shift() ?? say('Done.');
    return typeof reply === 'function' ? reply() : reply;
  }
}

function textOf(content) {
  if (Array.isArray(content)) return content.map(textOf).join('\n');
  return typeof content === 'string' ? content : textOf(content.text ?? content.content ?? '');
}

function sendJson(response, status, value) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

function messageOf(content, model) {
  return {
    id: newId('msg'),
    type: 'message',
    role: 'assistant',
    model,
    content,
    stop_reason: content.some(({ type }) => type === 'tool_use') ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    usage: { input_tokens: 10, output_tokens: 1 },
  };
}

function eventsOf(message) {
  const { content, stop_reason, usage } = message;
  return [
    { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
    ...content.flatMap(blockEvents),
    { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage },
    { type: 'message_stop' },
  ];
}

function blockEvents(block, index) {
  const [empty, delta] =
    block.type === 'text'
      ? [{ text: '' }, { type: 'text_delta', text: block.text }]
      : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...empty } },
    { type: 'content_block_delta', index, delta },
    { type: 'content_block_stop', index },
  ];
}
