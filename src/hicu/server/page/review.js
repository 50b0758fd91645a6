// One note's review. This is the only place that knows what the page holds, what the server holds, and what is on its
// way. Everything that the page says about saving is read from `status`.

import { json } from "./api.js";
import { session } from "./session.js";

// In milliseconds.
const SAVE_AFTER_A_DECISION = 400;
const SAVE_AFTER_TYPING = 1500;
const FIRST_RETRY = 1000;
const SLOWEST_RETRY = 15_000;
const LONGEST_SAVE = 60_000;

const BLANK = { text: "", patient: "", setting: null, sex: null, age: null, accepted: [], rejected: [] };
const FIELDS = Object.keys(BLANK);

/** Line ends are those of a text box, or the evidence's offsets would not fit the text that it shows. */
function contentOf(note) {
  const content = Object.fromEntries(FIELDS.map((field) => [field, note[field] ?? BLANK[field]]));
  return { ...content, text: content.text.replace(/\r\n?/g, "\n") };
}

const isEqual = (first, second) =>
  Array.isArray(first) ? first.length === second.length && first.every((code, place) => code === second[place]) : first === second;
const isSameContent = (first, second) => FIELDS.every((field) => isEqual(first[field], second[field]));
const randomId = () => Array.from(crypto.getRandomValues(new Uint32Array(2)), (number) => number.toString(36)).join("");

export class Review {
  /** What the page holds. A change replaces the object, so a reference to it is a snapshot. */
  content;
  /** What the server holds: { content, version, isFinished, reviewer, copyOf }. Version 0 is no review yet. */
  stored;
  /** The save that has been sent and has had no answer. It is sent again, unchanged, until it has one. */
  unanswered = null;
  /** Why the last save failed. */
  failure = null;

  #undoable = [];
  #redoable = [];
  #queue = Promise.resolve();
  #timer = null;
  #retryAfter = FIRST_RETRY;
  #isClosed = false;

  /**
   * `note` is the server's description of it, or {} for a new one. `page` has `onChange()`, `onStored()`,
   * `shown()` for the suggestions to record, and `renewSuggestions()` for when the model has changed.
   */
  constructor(note, page) {
    this.page = page;
    this.id = note.note_id ?? null;
    this.isListed = note.listed ?? false;
    this.repeats = note.repeats ?? 0;
    this.content = contentOf(note);
    this.rebase(note);
  }

  /** Take the server's latest version as the one that the next save follows. */
  rebase(note) {
    const { base_version: version = 0, state, reviewer, copy_of: copyOf, holder = null } = note;
    this.stored = { content: contentOf(note), version, isFinished: state === "finished", reviewer, copyOf };
    this.holder = holder;
    this.failure = null;
  }

  /** "saving", "retrying", "refused", "changed", "saved", or "untouched" where there is nothing to save. */
  get status() {
    if (this.unanswered) return this.failure ? "retrying" : "saving";
    if (this.failure) return "refused";
    if (!isSameContent(this.content, this.stored.content)) return "changed";
    return this.stored.version ? "saved" : "untouched";
  }

  get isSafe() {
    return !session.model.reviews || this.status === "saved" || this.status === "untouched";
  }

  get isSomeoneElses() {
    return this.holder !== null && this.holder !== session.name;
  }

  decisionOn(code) {
    return ["accepted", "rejected"].find((decision) => this.content[decision].includes(code));
  }

  /** Change the text, the patient or the encounter. */
  edit(fields) {
    this.#change(fields, SAVE_AFTER_TYPING);
  }

  /** Deciding the same again takes the decision back. */
  decide(code, decision) {
    const decisions = this.#without([code]);
    if (this.decisionOn(code) !== decision) decisions[decision].push(code);
    this.#decide(decisions);
  }

  /** Accept codes. If they make a broader code specific, they take its place in the order. */
  accept(codes, broader) {
    const { accepted, rejected } = this.content;
    const ordered = [...accepted.flatMap((code) => (code === broader ? codes : [code])), ...codes];
    this.#decide({ accepted: [...new Set(ordered)], rejected: rejected.filter((code) => !codes.includes(code)) });
  }

  /** Put an accepted code at a place in the order, where 0 is the principal diagnosis. */
  move(code, place) {
    if (this.decisionOn(code) !== "accepted") return;
    const decisions = this.#without([code]);
    decisions.accepted.splice(Math.max(place, 0), 0, code);
    this.#decide(decisions);
  }

  get undoCount() {
    return this.#undoable.length;
  }

  get redoCount() {
    return this.#redoable.length;
  }

  undo() {
    this.#travel(this.#undoable, this.#redoable);
  }

  redo() {
    this.#travel(this.#redoable, this.#undoable);
  }

  #travel(from, to) {
    if (!from.length || this.isSomeoneElses) return;
    to.push(this.#without([]));
    this.#change(from.pop(), SAVE_AFTER_A_DECISION);
  }

  #without(codes) {
    const kept = (decision) => this.content[decision].filter((code) => !codes.includes(code));
    return { accepted: kept("accepted"), rejected: kept("rejected") };
  }

  #decide(decisions) {
    if (this.isSomeoneElses || isSameContent(this.content, { ...this.content, ...decisions })) return;
    this.#undoable.push(this.#without([]));
    this.#redoable = [];
    this.#change(decisions, SAVE_AFTER_A_DECISION);
  }

  #change(fields, saveAfter) {
    this.content = { ...this.content, ...fields };
    const isConflict = this.failure?.status === 409;
    if (!this.unanswered && !isConflict) {
      this.failure = null; // the change may have mended what was refused
      this.#saveLater(saveAfter);
    }
    this.page.onChange();
  }

  /** A draft saves itself. A change to a finished review waits to be finished, so half of one is never exported. */
  #saveLater(delay) {
    clearTimeout(this.#timer);
    if (session.model.reviews && !this.#isClosed) this.#timer = setTimeout(() => this.saveDraft().catch(() => {}), delay);
  }

  /** Resolves when the server has all that it should have by now. A failure is also kept in `failure`. */
  saveDraft() {
    return this.#inTurn(async () => {
      if (this.status === "changed" && !this.stored.isFinished && this.content.text.trim()) await this.#store(this.content, false);
    });
  }

  /** Store this snapshot of the content as finished. */
  finish(content) {
    return this.#inTurn(async () => {
      if (!this.stored.isFinished || !isSameContent(content, this.stored.content)) await this.#store(content, true);
    });
  }

  /** Nothing more is sent. */
  close() {
    this.#isClosed = true;
    clearTimeout(this.#timer);
  }

  /** Saves go one at a time, and each first settles the one that had no answer. */
  #inTurn(save) {
    const turn = this.#queue.then(async () => {
      if (this.#isClosed) return;
      if (this.unanswered) await this.#deliver();
      if (this.failure?.status !== 409) this.failure = null;
      await save();
      this.page.onChange();
    });
    this.#queue = turn.catch(() => {});
    return turn;
  }

  async #store(content, finished) {
    this.id ??= `note-${new Date().toISOString().slice(0, 10)}-${randomId()}`;
    const versioning = { note_id: this.id, base_version: this.stored.version, save_id: randomId() };
    this.unanswered = { ...content, ...versioning, ...this.page.shown(), reviewer: session.name, finished };
    await this.#deliver();
  }

  /** If the model has changed, the same save goes again with the new one's suggestions. So a Finish stays one. */
  async #deliver() {
    const save = this.unanswered;
    try {
      await this.#send();
    } catch (error) {
      if (error.reason !== "model_changed") throw error;
      await this.page.renewSuggestions();
      if (this.#isClosed) return;
      this.failure = null;
      this.unanswered = { ...save, ...this.page.shown() };
      await this.#send();
    }
  }

  async #send() {
    const save = this.unanswered;
    this.page.onChange();
    try {
      const { version } = await json("reviews", save, { signal: AbortSignal.timeout(LONGEST_SAVE) });
      this.stored = { content: contentOf(save), version, isFinished: save.finished, reviewer: session.name };
      this.holder = save.finished ? null : session.name;
      this.unanswered = this.failure = null;
      this.#retryAfter = FIRST_RETRY;
      this.#saveLater(SAVE_AFTER_A_DECISION); // whatever has changed meanwhile
      this.page.onStored();
    } catch (error) {
      this.failure = error;
      if (error.isPassing) {
        this.#saveLater(this.#retryAfter);
        this.#retryAfter = Math.min(2 * this.#retryAfter, SLOWEST_RETRY);
      } else {
        this.unanswered = null;
      }
      throw error;
    } finally {
      this.page.onChange();
    }
  }
}
