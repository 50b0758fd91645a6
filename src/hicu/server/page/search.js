// The box that adds a code by its number or its words. The focus stays in it, so what is typed next is no shortcut.

import { json, latestOnly, query } from "./api.js";
import { byId, element, fill, pause, say } from "./dom.js";

const SEARCH_AFTER = 120; // milliseconds
const box = byId("search");
const list = byId("found");

export class Search {
  /** Resolves, once the code that Enter asked for is known, with whether it was added. */
  adding = Promise.resolve(true);

  #found = [];
  #foundFor = "";
  #place = 0;

  /** `adder()` gives the function that adds a code to the note that is in hand at that moment. */
  constructor(adder) {
    this.adder = adder;
    box.addEventListener("input", () => this.#search(SEARCH_AFTER).catch((error) => say(error.message, true)));
    box.addEventListener("blur", () => this.#show());
    box.addEventListener("keydown", (event) => this.#onKey(event));
    list.addEventListener("mousedown", (event) => event.preventDefault()); // which would take the focus
    json(query("codes", { q: "pain", limit: 1 })).catch(() => {}); // the server's first search builds its index
  }

  clear() {
    box.value = "";
    this.#search(0).catch(() => {}); // it asks the server only if words that were not added have been put back
    this.#show();
  }

  #search = latestOnly(
    async (signal, delay) => {
      await pause(delay);
      const words = box.value.trim();
      return [words, words && !signal.aborted ? await json(query("codes", { q: words }), undefined, { signal }) : []];
    },
    ([words, codes]) => {
      this.#foundFor = words;
      this.#found = codes;
      this.#place = 0;
      this.#show();
    },
  );

  #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      this.#place = Math.max(Math.min(this.#place + step, this.#found.length - 1), 0);
      this.#show();
    } else if (event.key === "Enter" && !event.ctrlKey && !event.metaKey && !event.isComposing && box.value.trim()) {
      const adding = (this.adding = this.#addTyped(box.value.trim(), this.adder(), this.adding));
      adding.then(() => adding === this.adding && (this.adding = Promise.resolve(true)));
    }
  }

  /** A quick Enter never takes the match for what was typed before, and codes are added in the order typed. */
  async #addTyped(words, add, earlier) {
    const known = words === this.#foundFor ? [this.#found[this.#place]] : null;
    this.clear();
    try {
      const [match] = known ?? (await json(query("codes", { q: words })));
      if (!match) throw new Error("No code matches that.");
      const wereAdded = await earlier;
      add(match.code);
      return wereAdded;
    } catch (error) {
      box.value ||= words;
      say(`No code was added. ${error.message}`, true);
      return false;
    }
  }

  #show() {
    const options = this.#found.map(({ code, title, assignable }, place) => {
      const onclick = () => {
        this.clear();
        this.adder()(code);
      };
      return element(
        "li",
        { id: `found-${place}`, role: "option", ariaSelected: String(place === this.#place), onclick },
        element("b", {}, code),
        ` ${title} `,
        !assignable && element("span", { className: "quiet" }, "(not assignable)"),
      );
    });
    fill(list, ...options, !options.length && element("li", { className: "quiet", role: "option", ariaDisabled: "true" }, "No code matches."));
    list.hidden = !box.value.trim() || document.activeElement !== box;
    box.ariaExpanded = String(!list.hidden);
    box.setAttribute("aria-activedescendant", list.hidden ? "" : (options[this.#place]?.id ?? ""));
    options[this.#place]?.scrollIntoView({ block: "nearest" });
  }
}
