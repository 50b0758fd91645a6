// The list of suggestions, and the reviewer's decisions about them.

import { details, lookUp } from "./api.js";
import { byId, element, percent } from "./dom.js";
import { highlight } from "./evidence.js";

const ALSO_SHOWN = 6;
const list = byId("codes");

export class Codes {
  /** Each code's decision: "accepted" or "rejected". */
  decisions = new Map();
  prediction = null;
  chosen = null;
  rows = [];

  constructor(calibrated, onDecision) {
    Object.assign(this, { calibrated, onDecision });
  }

  decided(decision) {
    return [...this.decisions].filter(([, own]) => own === decision).map(([code]) => code);
  }

  /** Whether the note has changed since the suggestions were made. */
  isStale() {
    return this.text !== byId("note").value;
  }

  /** The suggestions in view, as a review records them. */
  shown() {
    return (this.isStale() ? [] : this.rows)
      .filter((row) => row.score !== undefined)
      .map(({ code, score, backed_off }) => ({ code, score, backed_off, in_answer: this.prediction.codes.includes(code) }));
  }

  reset(review) {
    const marked = (decision) => (review?.[decision] ?? []).map((code) => [code, decision]);
    Object.assign(this, { decisions: new Map([...marked("accepted"), ...marked("rejected")]), chosen: null });
    this.show(null, "");
  }

  /** `text` is the note that the prediction was made for. Its evidence fits no other. */
  show(prediction, text) {
    Object.assign(this, { prediction, text });
    this.render();
  }

  choose(code) {
    this.chosen = code;
    this.render(true);
  }

  move(by) {
    const at = this.rows.findIndex((row) => row.code === this.chosen);
    const next = this.rows[at < 0 ? 0 : Math.min(Math.max(at + by, 0), this.rows.length - 1)];
    if (next) this.choose(next.code);
  }

  /** Deciding the same again takes the decision back. */
  decide(code, decision) {
    if (this.decisions.get(code) === decision) this.decisions.delete(code);
    else this.decisions.set(code, decision);
    this.onDecision();
    this.choose(code);
  }

  /** Accept a code, in place of the broader one that it makes specific, if any. */
  add(code, broader) {
    this.decisions.delete(broader);
    this.decisions.delete(code);
    this.decide(code, "accepted");
  }

  refine(number) {
    const row = this.rows.find((own) => own.code === this.chosen);
    const child = row && this.beneath(row)[number - 1];
    if (child) this.add(child.code, row.code);
  }

  /** For a back-off or a heading: the suggestions beneath it, best first, then its other children. */
  beneath(row) {
    if (!row.backed_off && !row.collapsed && row.assignable !== false) return [];
    const scored = (this.prediction?.suggestions ?? []).filter((own) => own.path.includes(row.code)).slice(0, 5);
    const children = row.code === this.chosen ? (details.get(row.code)?.children ?? []) : [];
    const ranked = row.code === this.chosen ? scored : row.backed_off ? scored.slice(0, 3) : [];
    return [...ranked, ...children.filter((child) => !scored.some((own) => own.code === child.code))];
  }

  render(focus = false) {
    const { codes = [], suggestions = [] } = this.prediction ?? {};
    const answer = suggestions.filter((own) => codes.includes(own.code));
    const others = suggestions.filter((own) => !codes.includes(own.code));
    const also = others.filter((own, at) => (at < ALSO_SHOWN && own.score >= 0.01) || this.decisions.has(own.code));
    const added = [...this.decisions.keys()]
      .filter((code) => !suggestions.some((own) => own.code === code))
      .map((code) => ({ code, title: "", ...details.get(code), path: details.get(code)?.path.map((up) => up.code) ?? [] }));
    this.rows = [...answer, ...added, ...also];
    if (!this.rows.some((row) => row.code === this.chosen)) this.chosen = null;
    const hadFocus = focus || list.contains(document.activeElement);
    const sections = { Suggested: answer, "Your own": added, "Less likely": also };
    list.replaceChildren(
      ...(this.prediction && !answer.length ? [element("li", { className: "empty" }, "No code is sure enough to suggest.")] : []),
      ...Object.entries(sections).flatMap(([name, rows]) =>
        rows.length ? [element("li", { className: "heading" }, name), ...rows.map((row) => this.row(row))] : [],
      ),
    );
    if (hadFocus) list.querySelector(".chosen")?.focus();
    byId("accepted").replaceChildren(...this.decided("accepted").map((code) => element("li", {}, code)));
    this.mark(focus);
    const unknown = [...added.map((row) => row.code), this.chosen].filter((code) => code && !details.has(code));
    // A code that the hierarchy lacks keeps its empty title.
    if (unknown.length) Promise.all(unknown.map(lookUp)).then(() => this.render(), () => {});
  }

  mark(reveal = false) {
    list.classList.toggle("stale", this.isStale());
    const rows = this.isStale() ? [] : this.rows;
    const counts = (row) => (this.decisions.get(row.code) ?? (this.prediction?.codes.includes(row.code) && "accepted")) === "accepted";
    const chosen = rows.find((row) => row.code === this.chosen);
    highlight(rows.filter(counts).flatMap((row) => row.evidence ?? []), chosen?.evidence ?? [], reveal);
  }

  row(row) {
    const decision = this.decisions.get(row.code);
    const isChosen = row.code === this.chosen;
    const score = (own) => (own.score === undefined ? "" : this.calibrated ? percent(own.score) : own.score.toFixed(2));
    const button = (properties, act, ...children) =>
      element("button", { ...properties, onclick: (event) => (event.stopPropagation(), act()) }, ...children);
    const decider = (verb, own, sign) =>
      button(
        { className: verb.toLowerCase(), ariaLabel: `${verb} ${row.code}`, title: verb, ariaPressed: String(decision === own), tabIndex: -1 },
        () => this.decide(row.code, own),
        sign,
      );
    const tags = [
      row.backed_off && "Backed off",
      row.assignable === false && "Not assignable",
      row.picked_by === "memory" && "Always coded so",
    ].filter(Boolean);
    const beneath = this.beneath(row).map((child, at) =>
      button(
        { tabIndex: isChosen ? 0 : -1 },
        () => this.add(child.code, row.code),
        isChosen && at < 9 && element("kbd", {}, String(at + 1)),
        element("b", {}, child.code),
        element("span", {}, child.title),
        element("span", { className: "quiet" }, score(child)),
      ),
    );
    const place = isChosen && details.get(row.code)?.path.map((up) => up.title || up.code).join(" › ");
    const made = element(
      "li",
      {
        className: `row ${decision ?? ""} ${isChosen ? "chosen" : ""}`,
        tabIndex: isChosen || (!this.chosen && row === this.rows[0]) ? 0 : -1,
        onclick: () => this.choose(row.code),
      },
      element("div", { className: "name" }, element("b", {}, row.code), " ", row.title),
      element("div", { className: "decide" }, decider("Accept", "accepted", "✓"), decider("Reject", "rejected", "✕")),
      element(
        "div",
        { className: "facts" },
        row.score !== undefined && element("progress", { value: row.score, ariaHidden: "true" }),
        row.score !== undefined && element("span", {}, score(row)),
        ...tags.map((tag) => element("span", { className: "tag" }, tag)),
        element("span", {}, row.path.join(" › ")),
      ),
      place ? element("div", { className: "place" }, place) : null,
      beneath.length > 0 && element("div", { className: "beneath" }, ...beneath),
    );
    made.dataset.code = row.code;
    return made;
  }
}
