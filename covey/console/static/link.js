// The connection to the console's process.

const RETRY_MS = 1000;
const SILENCE_MS = 4000; // views come five times a second
const GIVE_UP_MS = 20000;
const LARGEST_FILE_MB = 50;
const UNSENT = "The console cannot be reached, so that was not sent.";
const UNSURE = "The connection to the console broke, so that may not have arrived.";

function open(path) {
  return new WebSocket(`${location.origin.replace("http", "ws")}${path}`);
}

/** Calls onView, onClick (with a point on the floor), and onLost. It reconnects by itself. */
export class Link {
  #socket;
  #waiting = new Map();
  #asked = 0;
  #timers = [];

  constructor(tab, listeners) {
    this.tab = tab;
    this.listeners = listeners;
    this.#connect();
  }

  /** The reply, which has an `error` if it failed. Nothing is kept to be sent later. */
  ask(request) {
    if (this.#socket.readyState !== WebSocket.OPEN) return Promise.resolve({ error: UNSENT });
    this.#socket.send(JSON.stringify([++this.#asked, request]));
    return new Promise((resolve) => this.#waiting.set(this.#asked, resolve));
  }

  #connect() {
    this.#socket = open(`/panels/${this.tab}`);
    this.#socket.onclose = () => this.#drop();
    this.#socket.onmessage = (event) => {
      const { view, clicked, number, ...reply } = JSON.parse(event.data);
      if (view) this.#expectMore(), this.listeners.onView(view);
      if (clicked) this.listeners.onClick(clicked);
      this.#waiting.get(number)?.(reply);
      this.#waiting.delete(number);
    };
    this.#expectMore();
  }

  // A frozen process or a dead network closes nothing.
  #expectMore() {
    this.#timers.forEach(clearTimeout);
    this.#timers = [
      setTimeout(this.listeners.onLost, SILENCE_MS),
      setTimeout(() => this.#drop(), GIVE_UP_MS),
    ];
  }

  #drop() {
    this.#timers.forEach(clearTimeout);
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    for (const resolve of this.#waiting.values()) resolve({ error: UNSURE });
    this.#waiting.clear();
    this.listeners.onLost();
    setTimeout(() => this.#connect(), RETRY_MS);
  }
}

/** On a connection of its own, so that a stop need not queue behind it. */
export async function upload(file, robot) {
  if (file.size > LARGEST_FILE_MB * 1e6) {
    return { error: `${file.name} is over ${LARGEST_FILE_MB} MB. Choose a smaller file.` };
  }
  const socket = open(`/file?${new URLSearchParams({ name: file.name, robot })}`);
  return new Promise((resolve) => {
    socket.onopen = () => socket.send(file);
    socket.onmessage = (event) => resolve(JSON.parse(event.data));
    socket.onclose = () => resolve({ error: UNSURE });
  });
}
