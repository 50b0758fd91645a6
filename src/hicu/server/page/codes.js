// The list of codes to decide on, one of which is chosen.

import { details } from "./api.js";
import { byId, element, fill, percent } from "./dom.js";
import { highlight } from "./evidence.js";
import { session } from "./session.js";
import { contextOf } from "./suggestions.js";

const NUMBER_KEYS = 9;
const FLAGS = {
  several_events: "This names several events. Give each its code.",
  denied: "The event seems to be denied.",
  no_event: "This seems to be said of someone else, or only feared or prevented.",
  weak_answer: "No code fits well, so the answer may mean nothing.",
  unlike_audit: "This text is unlike those that the model was audited on.",
};
const PICKED_BY = { memory: "Always coded so", synonym: "Synonym list" };

const list = byId("codes");

export class CodeList {
  chosen = null;
  rows = [];

  constructor(review, suggestions) {
    Object.assign(this, { review, suggestions });
  }

  choose(code) {
    this.chosen = code;
    this.render({ focus: true });
  }

  /** With 0, go to the chosen row, or else the first. */
  step(by) {
    const place = this.rows.findIndex((row) => row.code === this.chosen);
    const next = this.rows[place < 0 ? 0 : Math.min(Math.max(place + by, 0), this.rows.length - 1)];
    if (next) this.choose(next.code);
  }

  /** Accept the code with this number beneath the chosen row, in its place. */
  refine(number) {
    const row = this.rows.find(({ code }) => code === this.chosen);
    const child = row && this.suggestions.beneath(row, true)[number - 1];
    if (child) this.#replace(row, child);
  }

  #replace(row, child) {
    this.review.accept([child.code], row.code);
    this.choose(child.code);
  }

  render({ focus = false } = {}) {
    const sections = this.suggestions.sections();
    this.rows = sections.flatMap(({ rows }) => rows);
    if (!this.rows.some((row) => row.code === this.chosen)) this.chosen = null;
    const hadFocus = list.contains(document.activeElement) && document.activeElement !== list;
    fill(
      list,
      ...sections.flatMap(({ heading, rows }) => [element("li", { className: "heading" }, heading), ...rows.map((row) => this.#row(row))]),
    );
    this.#renderRemarks();
    if (focus || hadFocus) (list.querySelector(".chosen") ?? list).focus({ preventScroll: !focus });
    this.mark(focus);
    const unscored = this.rows.filter((row) => row.score === undefined || row.code === this.chosen);
    this.suggestions.describe(unscored.map((row) => row.code));
  }

  #renderRemarks() {
    const { prediction, failure } = this.suggestions;
    const remark = (className, ...children) => element("li", { className }, ...children);
    const retry = element("button", { onclick: () => this.suggestions.refresh(), ariaKeyShortcuts: "Alt+Y" }, "Try again");
    fill(
      byId("remarks"),
      failure && remark("problem", `No suggestions. ${failure.message} `, retry),
      ...(prediction?.flags ?? []).map((flag) => remark("flag", FLAGS[flag] ?? flag)),
      ...(prediction?.warnings ?? []).map((words) => remark("flag", words)),
      prediction?.auto && remark("quiet", "The model's certificate would let this answer pass unreviewed."),
      prediction && !prediction.codes.length && remark("quiet", "No code is sure enough to suggest."),
    );
  }

  mark(reveal = false) {
    const { isStale } = this.suggestions;
    list.classList.toggle("stale", isStale && !this.suggestions.failure);
    const rows = isStale ? [] : this.rows;
    const counts = ({ code }) => (this.review.decisionOn(code) ?? (this.suggestions.isInAnswer(code) && "accepted")) === "accepted";
    const chosen = rows.find((row) => row.code === this.chosen);
    highlight(rows.filter(counts).flatMap((row) => row.evidence), chosen?.evidence ?? [], reveal);
  }

  #row(row) {
    const decision = this.review.decisionOn(row.code);
    const isChosen = row.code === this.chosen;
    const reasons = isChosen ? row.reasons : row.reasons.filter((reason, place) => place === 0 || contextOf(reason));
    const ancestry = isChosen && details.get(row.code)?.path.map((step) => step.title || step.code).join(" › ");
    const beneath = this.suggestions.beneath(row, isChosen).map((child, place) => this.#child(row, child, isChosen ? place + 1 : null));
    const canLead = isChosen && this.review.content.accepted.indexOf(row.code) > 0;
    return element(
      "li",
      {
        className: `row ${decision ?? ""} ${isChosen ? "chosen" : ""}`,
        dataset: { code: row.code },
        tabIndex: isChosen || (!this.chosen && row === this.rows[0]) ? 0 : -1,
        onclick: () => this.choose(row.code),
      },
      element("div", { className: "name" }, element("b", {}, row.code), " ", row.title),
      element("div", { className: "decide" }, this.#decider(row, "Accept", "accepted", "✓"), this.#decider(row, "Reject", "rejected", "✕")),
      element(
        "div",
        { className: "facts" },
        row.score !== undefined && element("progress", { value: row.score, ariaHidden: "true" }),
        row.score !== undefined && element("span", {}, scoreOf(row)),
        ...this.#tags(row).map((tag) => element("span", { className: "tag" }, tag)),
        element("span", {}, row.path.join(" › ")),
      ),
      ...reasons.map((reason) => element("div", { className: contextOf(reason) ? "reason context" : "reason" }, reason)),
      ancestry && element("div", { className: "reason ancestry", title: ancestry }, ancestry),
      canLead && this.#button({ className: "lead", tabIndex: -1 }, () => this.review.move(row.code, 0), "Put first"),
      beneath.length > 0 && element("div", { className: "beneath" }, ...beneath),
    );
  }

  #tags(row) {
    return [
      row.inPlaceOf && `In place of ${row.inPlaceOf}`,
      row.backed_off && "Backed off",
      row.assignable === false && "Not assignable",
      row.isUnknown && "Not a code of this model",
      PICKED_BY[row.picked_by],
      this.review.decisionOn(row.code) === "accepted" && this.suggestions.hasLostEvidence(row.code) && "Its evidence was edited away",
    ].filter(Boolean);
  }

  #decider(row, verb, decision, sign) {
    const ariaPressed = String(this.review.decisionOn(row.code) === decision);
    const properties = { className: verb.toLowerCase(), ariaLabel: `${verb} ${row.code}`, title: verb, ariaPressed, tabIndex: -1 };
    const decide = () => {
      this.review.decide(row.code, decision);
      this.choose(row.code);
    };
    return this.#button(properties, decide, sign);
  }

  #child(row, child, number) {
    return this.#button(
      { tabIndex: number > NUMBER_KEYS ? 0 : -1 },
      () => this.#replace(row, child),
      number && number <= NUMBER_KEYS && element("kbd", {}, String(number)),
      element("b", {}, child.code),
      element("span", { className: "title" }, child.title),
      element("span", { className: "quiet" }, scoreOf(child)),
    );
  }

  #button(properties, act, ...children) {
    const onclick = (event) => {
      event.stopPropagation();
      act();
    };
    return element("button", { ...properties, onclick, disabled: this.review.isSomeoneElses }, ...children);
  }
}

function scoreOf({ score }) {
  if (score === undefined) return "";
  return session.model.calibrated ? percent(score) : score.toFixed(2);
}
