// The note in hand, and each thing that a coder can do with it.

import { problemsOf, renderAccepted } from "./accepted.js";
import { json } from "./api.js";
import { CodeList } from "./codes.js";
import { action, byId, choose, say } from "./dom.js";
import { showHistory } from "./history.js";
import { NotePanel } from "./note.js";
import { Review } from "./review.js";
import { Search } from "./search.js";
import { session } from "./session.js";
import { Suggestions } from "./suggestions.js";
import { Worklist } from "./worklist.js";

// In milliseconds.
const SUGGEST_AFTER_TYPING = 250;
/** A Finish this soon after a note has appeared, and with nothing decided, was meant for the note before it. */
const TIME_TO_SEE = 700;

export class Desk {
  review;
  suggestions;
  codes;

  #drawnContent = null;
  #shownAt = 0;
  #isBusy = false;
  #skipped = [];

  constructor() {
    this.panel = new NotePanel(this);
    this.search = new Search(() => this.#adder());
    this.worklist = session.model.reviews ? new Worklist({ onOpen: this.open, onPick: this.#onListPicked }) : null;
    this.#show({ text: byId("note").value }, { isTyped: true }); // it may have been typed before the page was ready
  }

  /** Actions that finish or change the note in hand run one at a time. One that comes meanwhile is dropped. */
  #alone(task) {
    const reporting = action(task);
    return async (...given) => {
      if (this.#isBusy) return;
      this.#isBusy = true;
      document.body.dataset.busy = "";
      await reporting(...given);
      this.#isBusy = false;
      delete document.body.dataset.busy;
    };
  }

  #show(note, { isTyped = false } = {}) {
    this.review?.close();
    const ifInHand = (task) => () => review === this.review && task();
    const review = new Review(isTyped ? {} : note, {
      onChange: ifInHand(() => this.#render()),
      onStored: ifInHand(() => this.#onStored()),
      shown: () => suggestions.shown(),
      renewSuggestions: () => suggestions.refresh(),
    });
    const confidence = () => byId("confidence").value / 100 || null;
    const suggestions = new Suggestions(review, confidence, ifInHand(() => this.#renderCodes()));
    Object.assign(this, { review, suggestions, codes: new CodeList(review, suggestions) });
    this.#drawnContent = null;
    this.#shownAt = performance.now();
    if (isTyped) review.edit(note);
    this.panel.show(review);
    this.search.clear();
    this.#render();
    byId(review.id === null ? "note" : "codes").focus();
  }

  #render() {
    const { content } = this.review;
    const before = this.#drawnContent;
    const hasChanged = (...fields) => fields.some((field) => content[field] !== before?.[field]);
    this.#drawnContent = content;
    this.panel.render();
    if (hasChanged("text", "setting", "sex", "age")) this.suggestions.refresh(before ? SUGGEST_AFTER_TYPING : 0);
    if (hasChanged("accepted", "setting")) renderAccepted(this.review, (code) => this.codes.choose(code));
    if (hasChanged("accepted", "rejected")) this.codes.render();
    else if (hasChanged("text")) this.codes.mark();
  }

  /** The first code is chosen for a coder who is waiting at the list. One who has gone elsewhere keeps the focus. */
  #renderCodes() {
    this.codes.render();
    if (document.activeElement === byId("codes") && !this.codes.chosen) this.codes.step(0);
  }

  #onStored() {
    this.#showLink();
    this.worklist.refresh();
  }

  #showLink() {
    const { id } = this.review;
    history.replaceState(null, "", `${location.pathname}${location.search}${id ? `#${encodeURIComponent(id)}` : ""}`);
    this.worklist?.showCurrent(id);
  }

  #adder() {
    const { review, codes } = this;
    return (code) => {
      codes.chosen = code;
      review.accept([code]);
      if (review === this.review) codes.render();
    };
  }

  /** Resolves with true once nothing would be lost by leaving the note, or its coder has chosen to lose it. */
  async mayLeave() {
    await this.search.adding;
    const { review } = this;
    if (!review.isSafe && review.failure?.status !== 409) await review.saveDraft().catch(() => {});
    if (review.isSafe || !review.content.text.trim()) return true;
    const why = review.stored.isFinished && !review.failure ? "Changes to a finished note are saved by Finish." : review.failure?.message;
    return (await choose("This note has changes that are not saved", why ? [why] : [], { "": "Stay", leave: "Discard them" })) === "leave";
  }

  /** Leave the note in hand for the one that `fetchNote` gives, unless that is an older copy of the same note. */
  async #goTo(fetchNote) {
    try {
      if (!(await this.mayLeave())) return false;
      const { review } = this;
      const { content, stored } = review;
      const note = await fetchNote();
      await this.search.adding;
      if (!note) return false;
      const hasChanged = content !== this.review.content;
      const isOutdated = note.note_id === review.id && (hasChanged || stored !== review.stored || review.unanswered);
      if (isOutdated || (hasChanged && !(await this.mayLeave()))) return false;
      this.#show(note);
      return true;
    } finally {
      this.#showLink();
      this.worklist?.refresh();
    }
  }

  #reserve(noteId) {
    return json("reservations", { note_id: noteId, reviewer: session.name });
  }

  #assign(to) {
    return json("assignments", { note_id: this.review.id, to, reviewer: session.name });
  }

  /** Whether there was another note. Those that were passed over come round again when no other is left. */
  async #openNext() {
    const { id, stored } = this.review;
    const take = (skip) => json(`worklists/${this.worklist.id}/next`, { reviewer: session.name, skip });
    const inHand = id === null || stored.isFinished ? [] : [id];
    let isAnyLeft = true;
    await this.#goTo(async () => {
      this.#skipped = [...this.#skipped, ...inHand];
      let next = await take(this.#skipped);
      if (!next && this.#skipped.length > inHand.length) next = await take((this.#skipped = inHand));
      isAnyLeft = next !== null;
      return next && this.#reserve(next.note_id);
    });
    return isAnyLeft;
  }

  open = this.#alone((noteId) => this.#goTo(() => this.#reserve(noteId)));

  openNew = this.#alone(() => this.#goTo(() => ({})));

  next = this.#alone(async () => {
    if (this.worklist.id && !(await this.#openNext())) say("No other note of this list is free.");
  });

  #onListPicked = () => {
    this.#skipped = [];
  };

  /** A text that replaces the whole note is another note. It inherits no id, patient or decision. */
  async startAnother(text) {
    const { review } = this;
    this.panel.isBetweenNotes = true;
    this.panel.render();
    const mayLeave = await this.mayLeave();
    this.panel.isBetweenNotes = false;
    if (!mayLeave) {
      this.panel.show(review);
      return this.panel.unlock();
    }
    this.#show({ text }, { isTyped: true });
    this.#showLink();
    say(review.stored.version ? `This is a new note. ${review.id} stays as it was saved.` : "This is a new note.");
  }

  acceptAll() {
    const undecided = (this.suggestions.prediction?.codes ?? []).filter((code) => !this.review.decisionOn(code));
    const inView = new Set(this.codes.rows.map((row) => row.code));
    if (!this.suggestions.isStale) this.review.accept(undecided.filter((code) => inView.has(code)));
    this.codes.step(0);
  }

  /** A finished note stays finished. A draft's save holds up no other action, so a Finish may follow it at once. */
  save = () => (this.review.stored.isFinished ? this.#finishAgain() : this.#saveDraft());

  #finishAgain = this.#alone(() => this.#finish());

  #saveDraft = action(async () => {
    const { review } = this;
    await this.search.adding;
    await review.saveDraft().catch(() => {}); // the notice says why
  });

  finish = this.#alone(async () => {
    const { review } = this;
    const isSoon = review.id !== null && performance.now() - this.#shownAt < TIME_TO_SEE;
    if (!(await this.search.adding)) return; // a code that is on its way is a decision too
    const isUnseen = isSoon && !review.undoCount;
    if (isUnseen || !(await this.#finish())) return;
    const done = `Finished ${review.id}.`;
    say(done);
    if (!review.isListed || !this.worklist.id) return;
    const isAnyLeft = await this.#openNext().catch((error) => Promise.reject(new Error(`${done} No other note was opened. ${error.message}`)));
    if (!isAnyLeft) say(`${done} No other note of this list is free.`);
  });

  /** Whether the note is now finished just as the page shows it. */
  async #finish() {
    const { review, suggestions } = this;
    if (review.isSomeoneElses || !review.content.text.trim() || !(await this.search.adding)) return false;
    if (review.stored.isFinished && review.status === "saved") return true;
    const { content } = review;
    if (suggestions.isStale) await suggestions.refresh();
    if (!(await this.#mayFinish(content))) return false;
    if (review !== this.review || content !== review.content) throw new Error("The note changed meanwhile, so it is not finished.");
    try {
      await review.finish(content);
    } catch {
      return false; // the notice says why
    }
    if (review !== this.review || review.status !== "saved") return false;
    this.panel.lock();
    this.panel.render();
    return true;
  }

  async #mayFinish({ accepted }) {
    const answers = { "": "Go back", finish: "Finish anyway" };
    if (!accepted.length) return (await choose("No code is accepted", ["The note will be stored as having none."], answers)) === "finish";
    const problems = await problemsOf(accepted).catch((error) => Promise.reject(new Error(`The note is not finished. ${error.message}`)));
    const errors = problems.filter(({ severity }) => severity === "error").map(({ message }) => message);
    return !errors.length || (await choose("The checks found an error", errors, answers)) === "finish";
  }

  tryAgain = () => (this.review.unanswered ? this.review.saveDraft().catch(() => {}) : this.save());

  openTheirs = this.#alone(async () => this.#show(await this.#reserve(this.review.id)));

  /** Theirs stays in the history. If it was finished, so is this. */
  saveMineAfterTheirs = this.#alone(async () => {
    const { review } = this;
    let theirs = await this.#reserve(review.id);
    const isHeld = theirs.holder !== null && theirs.holder !== session.name;
    if (isHeld && !session.isLead) throw new Error(`${theirs.holder} has this note now. A lead can reassign it.`);
    const facts = [
      theirs.reviewer && `${theirs.reviewer} accepted ${theirs.accepted.join(", ") || "no code"}. That stays in the history.`,
      (theirs.text !== review.content.text || theirs.patient !== review.content.patient) && "Its text or patient differs from yours.",
      theirs.state === "finished" && "It is finished, so yours will be finished and exported in its place.",
      isHeld && `You will take the note over from ${theirs.holder}.`,
    ];
    if ((await choose("Save yours after it?", facts.filter(Boolean), { "": "Cancel", save: "Save mine" })) !== "save") return;
    if (isHeld) theirs = await this.#assign(session.name);
    review.rebase(theirs);
    this.panel.render();
    await (review.stored.isFinished ? this.#finish() : review.saveDraft().catch(() => {}));
  });

  takeOver = this.#alone(() => this.#goTo(() => this.#assign(session.name)));

  giveBack = this.#alone(async () => {
    const { id, isListed } = this.review;
    const details = ["It leaves the list of reviews. What was saved stays in the database, and its link still opens it."];
    if (!isListed && (await choose("Discard this draft?", details, { "": "Keep it", discard: "Discard" })) !== "discard") return;
    if (await this.#goTo(() => this.#assign(null).then(() => ({})))) say(`${isListed ? "Gave back" : "Discarded"} ${id}.`);
    this.#skipped.push(id);
  });

  showHistory = this.#alone(async () => {
    const to = await showHistory(this.review);
    if (to !== undefined) await this.#goTo(() => this.#assign(to).then((note) => (to ? note : {})));
  });

  /** Keep the reservation of a note that is being read, which may hold the decisions of one who gave it back. */
  async renewReservation() {
    const { review } = this;
    const isOnlyRead = () => review === this.review && review.isSafe && !review.undoCount && !this.#isBusy;
    const { stored } = review;
    if (!review.isListed || stored.isFinished || !isOnlyRead()) return;
    const note = await this.#reserve(review.id).catch(() => null);
    const isTaken = note && (note.holder !== review.holder || note.base_version !== stored.version);
    if (isTaken && stored === review.stored && isOnlyRead()) this.#show(note);
  }
}
