// The shapes that the app's modules share. Messages follow docs/protocol.md. This file is not served.

type Bytes = Uint8Array<ArrayBuffer>;
type Direction = 'down' | 'up';
type Child = Node | string | false | null | undefined;

interface Relay {
  /** Without a final slash. */
  url: string;
  token: string;
}

interface RelayEvent {
  id: string;
  time: number;
  event: string;
  topic: string;
  message?: string;
}

interface Channel {
  id: string;
  check: string;
  keys: Record<Direction, CryptoKey>;
  topics: Record<Direction | 'control' | 'meeting', string>;
}

interface Follower {
  topics: string[];
  since(): string;
  onEvent(event: RelayEvent): Promise<void>;
  onCaughtUp?(): void;
  onTrouble(error: unknown): void;
}

interface Invitation {
  secret: Bytes;
  relay: Relay;
  /** The six digits, when the meeting is not from a link. */
  code?: string;
  computerName?: string;
}

interface PairingGuide {
  phoneName: string;
  signal: AbortSignal;
  onCommitted(): void;
  /** Resolves when the user says that the terminal accepted the digits. */
  confirm(check: string, computerName: string): Promise<void>;
  /** The push subscription, if there is one soon. */
  subscription(): Promise<Subscription | undefined>;
}

interface Block {
  style: string;
  label: string;
  text: string;
  cut: number;
}

interface Question {
  header: string;
  question: string;
  multi: boolean;
  options: { label: string; description: string; preview: string }[];
}

interface Card {
  kind: string;
  title: string;
  computer: string;
  project: string;
  branch: string;
  agent: string;
  session: string;
  blocks: Block[];
  questions: Question[];
  actions: string[];
  always: string[];
  text_limit: number;
}

interface Choice {
  action: string;
  text?: string;
  answers?: { picks: number[]; text: string }[];
}

interface Closed {
  outcome: string;
  nonce: string;
  by: string;
  summary: string;
}

interface Setting {
  key: string;
  label: string;
  help: string;
  kind: string;
  value: string;
  source: string;
  min?: number | null;
  max?: number | null;
  choices?: string[] | null;
}

interface ComputerState {
  seq: number;
  at: number;
  computer: string;
  push: string;
  doorbell: boolean;
  settings: Setting[];
}

interface Subscription {
  endpoint: string;
  p256dh: string;
  auth: string;
  vapid_public: string;
  vapid_private: string;
  app: string;
}

interface SealedAlert {
  id: string;
  card: string;
  title: string;
  body: string;
  buttons: (Choice & { label: string })[];
}

/** What it takes to send to a computer. */
interface Peer extends Channel {
  relay: Relay;
  signingKey: CryptoKey;
}

interface Computer extends Peer {
  phoneName: string;
  state: ComputerState;
  /** The number of the last change made. */
  seq: number;
  /** Settings that no state has confirmed yet. `at` is the phone's time in milliseconds. */
  pending: { key: string; value: string | null; seq: number; at: number }[];
  /** The subscription last handed over, and the change that first carried it. */
  push?: { subscription: Subscription; seq: number };
  /** Cards sent before this time of the relay's may not know of a silence that was set here. */
  hushedUntil?: number;
  /** The relay's id for the last change, once it has taken it. */
  changeEvent?: string;
  /** Seconds by which the relay's clock is ahead of the phone's. */
  skew: number;
  /** The relay's time up to which everything has been read. */
  readUntil: number;
}

/** All that is known of one prompt. Its messages can come in any order. Times are the relay's, in seconds. */
interface Entry {
  key: string;
  pair: string;
  id: string;
  /** The phone's time in milliseconds, to order cards of the same second. */
  received: number;
  card?: Card;
  hash?: string;
  time?: number;
  deadline?: number;
  /** When the computer first allowed a sound. */
  soundAt?: number;
  draft?: Record<string, string>;
  /** `published` is set once the relay has taken it and every try is spent. */
  answer?: { choice: Choice; nonce: string; trouble?: string; published?: boolean };
  closed?: Closed & { time: number };
  dismissed?: boolean;
}

interface Status {
  state: 'open' | 'sending' | 'unconfirmed' | 'taken' | 'unsure' | 'late' | 'withdrawn' | 'expired';
  text: string;
}

/** What belongs to the phone as a whole. */
interface Phone {
  vapid?: { publicKey: string; privateKey: string };
  subscription?: Subscription;
  /** A computer that knows the VAPID key has been dropped, or the push service gave up on it. */
  vapidIsStale?: boolean;
  name?: string;
  muted?: boolean;
  /** Shown until it is dismissed. */
  news?: string;
}

interface AlertHealth {
  working: boolean;
  text: string;
  /** The label of a button that may mend it. */
  remedy?: string;
}

interface View {
  element: HTMLElement;
  update?(): void;
  leave?(): void;
}
