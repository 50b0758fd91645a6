// What the model says of the note in hand, arranged as the rows that a coder decides on.

import { details, json, latestOnly, lookUp } from "./api.js";
import { pause } from "./dom.js";
import { refreshModel, session } from "./session.js";

const ASKED_FOR = 30;
const LESS_LIKELY_SHOWN = 6;
const LEAST_SCORE_SHOWN = 0.01;
const SCORED_BENEATH = 5;
const SCORED_BENEATH_UNCHOSEN = 3;
const LONGEST_PHRASE = 200; // characters, as on the server
/** A reason that starts so says that the note does not assert the finding, and quotes the cue. */
const CONTEXT = /^(Denied|Uncertain|Hypothetical|Past|Resolved|Family history|Family|Another person|Not assessed|Left out):/;

export const contextOf = (reason) => CONTEXT.exec(reason)?.[1];
const isBroad = (row) => row.backed_off || row.collapsed || row.assignable === false;

export class Suggestions {
  prediction = null;
  /** How the same phrase was last finished: { codes, reviewer }. */
  lastCoding = null;
  /** Why there is no prediction for the present text. */
  failure = null;

  #content = null; // that the prediction was made for
  #quotes = new Map(); // the words that each code of an answer rested on

  constructor(review, confidence, onChange) {
    Object.assign(this, { review, confidence, onChange });
  }

  /** Evidence fits only the text that it was found in. */
  get isStale() {
    return ["text", "setting", "sex", "age"].some((field) => this.#content?.[field] !== this.review.content[field]);
  }

  /** Never fails: a note can be coded by search alone. */
  refresh = latestOnly(
    async (signal, delay = 0) => {
      await pause(delay);
      const content = this.review.content;
      if (signal.aborted || !content.text.trim()) return { content };
      try {
        const [prediction, lastCoding] = await Promise.all([this.#predict(content, signal), this.#lastCoding(content, signal)]);
        return { content, prediction, lastCoding };
      } catch (failure) {
        return { content: null, failure };
      }
    },
    ({ content, prediction = null, lastCoding = null, failure = null }) => {
      Object.assign(this, { prediction, lastCoding, failure });
      this.#content = content;
      this.#keepQuotes();
      this.onChange();
    },
  );

  async #predict({ text, setting, sex, age }, signal) {
    const options = { top: ASKED_FOR, min_confidence: this.confidence(), split: session.model.phrases };
    const prediction = await json("suggest", { text, setting, sex, age, ...options }, { signal });
    if (prediction.error) throw new Error(prediction.error);
    if (prediction.model !== session.model.id) await refreshModel();
    return prediction;
  }

  async #lastCoding({ text }, signal) {
    if (!session.model.reviews || text.length > LONGEST_PHRASE) return null;
    return json("phrases/last-coding", { text, note_id: this.review.id ?? "" }, { signal });
  }

  #keepQuotes() {
    const characters = this.prediction && Array.from(this.#content.text);
    for (const { code, evidence } of this.prediction?.suggestions ?? []) {
      const [best] = evidence;
      if (best && this.isInAnswer(code)) this.#quotes.set(code, characters.slice(best.start, best.end).join(""));
    }
  }

  isInAnswer(code) {
    return this.prediction?.codes.includes(code) ?? false;
  }

  hasLostEvidence(code) {
    const isBacked = !this.isStale && this.isInAnswer(code);
    return !isBacked && this.#quotes.has(code) && !this.review.content.text.includes(this.#quotes.get(code));
  }

  /** The suggestions in view, as a review records them. */
  shown() {
    const inView = new Set(this.sections().flatMap(({ rows }) => rows.map((row) => row.code)));
    const suggested = (this.isStale ? [] : (this.prediction?.suggestions ?? []))
      .filter(({ code }) => inView.has(code) || this.isInAnswer(code))
      .map(({ code, score, backed_off }) => ({ code, score, backed_off, in_answer: this.isInAnswer(code) }));
    return { model: suggested.length ? this.prediction.model : null, suggested };
  }

  /** The rows under their headings. A code has one row, in the first section that has it. */
  sections() {
    const { codes = [], suggestions = [] } = this.prediction ?? {};
    const { accepted, rejected } = this.review.content;
    const isDecided = (row) => this.review.decisionOn(row.code);
    const others = suggestions.filter((row) => !codes.includes(row.code));
    const wanted = {
      [`Finished before by ${this.lastCoding?.reviewer}`]: (this.lastCoding?.codes ?? []).map((code) => this.#row(code)),
      Suggested: codes.flatMap((code) => this.#inPlaceOf(this.#row(code))),
      "Your own": [...accepted, ...rejected].map((code) => this.#row(code)).filter((row) => row.score === undefined),
      "Mentioned, but left out": others.filter((row) => row.reasons.some(contextOf)),
      "Less likely": others.filter((row, rank) => (rank < LESS_LIKELY_SHOWN && row.score >= LEAST_SCORE_SHOWN) || isDecided(row)),
    };
    const listed = new Set();
    const isFirst = ({ code }) => !listed.has(code) && listed.add(code);
    return Object.entries(wanted)
      .map(([heading, rows]) => ({ heading, rows: rows.filter(isFirst) }))
      .filter(({ rows }) => rows.length);
  }

  #row(code) {
    const { title = "", path = [], assignable, isUnknown } = details.get(code) ?? {};
    const looked = { code, title, path: path.map((step) => step.code), assignable, isUnknown, reasons: [], evidence: [] };
    return this.prediction?.suggestions.find((suggestion) => suggestion.code === code) ?? looked;
  }

  /** A back-off or a heading gives way to the codes that were accepted beneath it. */
  #inPlaceOf(row) {
    if (!isBroad(row) || this.review.decisionOn(row.code)) return [row];
    const picks = this.review.content.accepted
      .map((code) => this.#row(code))
      .filter((pick) => pick.path.includes(row.code) && !this.isInAnswer(pick.code))
      .map((pick) => ({ ...pick, inPlaceOf: row.code, evidence: pick.evidence.length ? pick.evidence : row.evidence }));
    return picks.length ? picks : [row];
  }

  /** For a back-off or a heading: the suggestions beneath it, best first, then once it is chosen its other children. */
  beneath(row, isChosen) {
    if (!isBroad(row)) return [];
    const scored = (this.prediction?.suggestions ?? []).filter(({ path }) => path.includes(row.code)).slice(0, SCORED_BENEATH);
    if (!isChosen) return row.backed_off ? scored.slice(0, SCORED_BENEATH_UNCHOSEN) : [];
    const children = details.get(row.code)?.children ?? [];
    return [...scored, ...children.filter((child) => !scored.some(({ code }) => code === child.code))];
  }

  /** Fetch the titles, paths and children of any of these codes that are not yet known. */
  describe(codes) {
    const unknown = codes.filter((code) => !details.has(code));
    if (unknown.length) Promise.all(unknown.map(lookUp)).then(this.onChange, () => {}); // a row can do without
  }
}
