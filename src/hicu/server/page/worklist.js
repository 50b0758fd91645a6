// The notes to review, the least certain first. They live in this page alone, and in the database once saved.

import { json } from "./api.js";
import { byId, element, percent, say } from "./dom.js";

const AT_ONCE = 16;
const MOST_SHOWN = 300;

/** How far the most doubtful suggestion is from a plain yes or no. A note with no answer is the least certain. */
function certainty({ codes, suggestions }) {
  if (!codes.length) return 0;
  const doubt = suggestions.map(({ score }) => Math.min(score, 1 - score));
  return 1 - (2 * doubt.reduce((sum, own) => sum + own, 0)) / Math.max(codes.length + 1, 2 * doubt.filter((own) => own > 0.1).length, 2);
}

export class Worklist {
  /** By id: { id, text?, patient?, certainty?, version?, finished?, reviewer? } */
  notes = new Map();
  current = null;

  constructor(open) {
    this.open = open;
  }

  update(id, facts) {
    this.notes.set(id, { id, ...this.notes.get(id), ...facts });
  }

  async addSaved() {
    for (const { note_id, ...facts } of await json("reviews")) this.update(note_id, facts);
    this.render();
  }

  /** Returns the file's rows that could not be read. */
  async load(file) {
    const { notes, errors } = await json(`worklist?name=${encodeURIComponent(file.name)}`, file);
    for (let start = 0; start < notes.length; start += AT_ONCE) {
      say(`Scoring note ${start + 1} of ${notes.length}…`);
      const batch = notes.slice(start, start + AT_ONCE);
      const { predictions } = await json("suggest/batch", { notes: batch.map(({ text }) => ({ text })), top: 20 });
      batch.forEach((note, at) => {
        const id = (this.notes.get(note.id)?.text ?? note.text) === note.text ? note.id : note.spare_id;
        this.update(id, { ...note, id, certainty: certainty(predictions[at]) });
      });
      this.render();
    }
    return errors;
  }

  /** Another text has been saved under this note's id, so the note moves to its spare one. */
  displace(id) {
    const { text, patient, certainty, spare_id } = this.notes.get(id);
    this.notes.delete(id);
    this.update(spare_id, { text, patient, certainty, spare_id });
    return spare_id;
  }

  /** The least certain first, and then the finished ones, the latest first. */
  ordered() {
    const rank = (note) => (note.finished ? 3 : (note.certainty ?? 2));
    return [...this.notes.values()].sort((first, second) => rank(first) - rank(second) || (second.saved_at ?? "").localeCompare(first.saved_at ?? ""));
  }

  next() {
    return this.ordered().find((note) => !note.finished && note.text !== undefined);
  }

  render() {
    const notes = this.ordered();
    const finished = notes.filter((note) => note.finished).length;
    Object.assign(byId("progress"), { max: notes.length || 1, value: finished });
    byId("progress-words").textContent = notes.length
      ? `${finished} of ${notes.length} finished`
      : "Load a table with id and text columns to review many notes.";
    const firstFinished = notes.length - finished;
    const shown = notes.filter((note, at) => (note.finished ? at - firstFinished < MOST_SHOWN : at < MOST_SHOWN || note.version));
    const more = notes.length - shown.length;
    byId("worklist").replaceChildren(
      ...shown.map((note) => this.item(note)),
      ...(more > 0 ? [element("li", { className: "progress quiet" }, `and ${more} more`)] : []),
    );
  }

  item(note) {
    const state = note.finished ? "✓ Finished" : note.version ? "Draft" : `${percent(note.certainty)} sure`;
    const button = element(
      "button",
      { className: note.finished ? "finished" : "", ariaCurrent: note.id === this.current ? "true" : null, onclick: () => this.open(note.id) },
      element("span", {}, note.id),
      element("span", { className: "state" }, state),
      element("span", { className: "quiet" }, note.text?.slice(0, 80) ?? `${note.reviewer}, ${new Date(note.saved_at).toLocaleString()}`),
    );
    return element("li", {}, button);
  }
}
