// The talk with the server. Changes go one at a time and in order, and figures are asked for after each.

/** @import {Answer, Message, Figures, Note, Problem, View} from "./types.js" */
import { byId } from "./dom.js";

/** How long a drag waits for its figures before the next move cancels them, and how long a full review waits. */
const GRACE = 150;
const IDLE = 400;

export const state = {
  view: /** @type {View} */ ({}),
  page: decodeURIComponent(location.hash.slice(1)),
  figures: /** @type {Figures | null} */ (null),
  /** Whether the figures are those of the text as it is. */
  current: false,
  working: false,
  /** The edits on their way that will move the keyboard to another row. */
  placing: 0,
  notes: /** @type {Note[]} */ ([]),
  problems: /** @type {Problem[]} */ ([]),
};

export const hooks = {
  /** @type {(typed: boolean, added: boolean) => void} */
  view() {},
  figures() {},
  placed() {},
  /** @type {() => object} */
  question: () => ({}),
};

/** @param {object} message */
export async function post(message) {
  const body = JSON.stringify({ page: state.page, revision: state.view.revision, ...message });
  const response = await fetch("api", { method: "POST", body }).catch(() => null);
  byId("offline").hidden = Boolean(response && response.status !== 403);
  return response?.ok ? response.json() : null;
}

/**
 * @typedef {object} Options
 * @property {string} [gesture] Of the changes of one gesture, only the latest is sent.
 * @property {boolean} [patient] Whether the next change waits a little for this one's figures.
 * @property {(view: View) => void} [answered] Gets the server's answer before it is drawn.
 */

/** @type {({build: () => Message | null, revision?: number} & Options)[]} */
const queue = [];
let sending = false;
let pending = Promise.resolve();

export const isBusy = () => sending;

/**
 * A message is built when its turn comes, since the changes before it may move its row.
 * @param {() => Message | null} build @param {Options} [options]
 */
export async function send(build, options = {}) {
  // What was typed into an older revision is not replaced by what is typed into the new one.
  const last = queue.at(-1);
  if (options.gesture && last?.gesture === options.gesture && last.revision === undefined) queue.pop();
  queue.push({ build, ...options });
  if (sending) return;
  sending = true;
  document.body.dataset.busy = "";
  try {
    for (let next; (next = queue.shift());) {
      const message = next.build();
      const revision = next.revision ?? state.view.revision;
      /** @type {View | null} */
      const view = message && (await post({ revision, ...message, gesture: next.gesture }));
      if (!view) continue;
      if (view.elsewhere) {
        // The rest of a refused gesture would be refused too, and its last change holds all that was typed.
        const { gesture, revision: seen } = next;
        while (view.refused && gesture && queue[0]?.gesture === gesture && queue[0].revision === seen)
          next = queue.shift() ?? next;
        // The changes that wait were made without sight of this view, and the server must know.
        if (view.revision !== state.view.revision) for (const waiting of queue) waiting.revision ??= revision;
      }
      next.answered?.(view);
      take(view, Boolean(next.gesture) && !view.elsewhere, message?.edit?.op === "insert");
      if (next.patient) await Promise.race([pending, new Promise((done) => setTimeout(done, GRACE))]);
    }
  } finally {
    sending = false;
    delete document.body.dataset.busy;
  }
}

/** Acts once the changes that are waiting have been answered. @param {() => void} act */
export function afterChanges(act) {
  send(() => {
    act();
    return null;
  });
}

/** Adds, moves or deletes a row. @param {() => Message["edit"] | null} build */
export function place(build) {
  state.placing++;
  send(() => {
    const edit = build();
    return edit ? { ask: "edit", edit } : null;
  });
  afterChanges(() => {
    if (--state.placing === 0) hooks.placed();
  });
}

/** @param {View} view @param {boolean} typed @param {boolean} added */
function take(view, typed, added) {
  const changed = view.revision !== state.view.revision;
  const turned = view.model.page.key !== state.view.model?.page.key;
  const moved = view.model.page.rows.length !== state.view.model?.page.rows.length || !typed;
  Object.assign(state, { view, page: view.model.page.key });
  history.replaceState(null, "", `#${encodeURIComponent(state.page)}`);
  // While a field is typed in, what is shown beside the rows stays until it is replaced, so nothing flickers.
  if (changed && (moved || view.problems.length)) Object.assign(state, { problems: view.problems, notes: [] });
  if (changed) state.current = false;
  hooks.view(typed, added);
  if (changed || turned) refresh();
}

let asked = 0;

export function refresh() {
  const turn = ++asked;
  const isLatest = (/** @type {Answer | null} */ answer) =>
    turn === asked && answer && !answer.cancelled && answer.revision === state.view.revision;
  state.working = true;
  hooks.figures();
  pending = post({ ask: "figures", question: hooks.question() }).then((/** @type {Answer} */ answer) => {
    if (!isLatest(answer)) return;
    const { problems, notes, figures } = answer;
    Object.assign(state, {
      problems,
      notes,
      figures: figures ?? state.figures,
      current: Boolean(figures),
      working: false,
    });
    hooks.figures();
    setTimeout(async () => {
      const review = figures && isLatest(answer) ? await post({ ask: "review" }) : null;
      if (!isLatest(review)) return;
      state.problems = review.problems;
      hooks.figures();
    }, IDLE);
  });
}

const WINDOW = crypto.randomUUID();
let gestures = 0;

/** A name for one spell of typing or dragging, which is undone as one. */
export const newGesture = () => `${WINDOW} ${++gestures}`;
