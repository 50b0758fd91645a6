// A view of one of the server's worklists, or of all reviewed notes. It holds nothing that the server does not.

import { json, latestOnly, query } from "./api.js";
import { byId, counted, element, fill, option, pause, percent, setText } from "./dom.js";
import { session } from "./session.js";

const PAGE = 50;
const SEARCH_AFTER = 250; // milliseconds
const REFRESH_EVERY = 15_000; // milliseconds; colleagues work on the same list

const [picker, filter, search, list] = ["lists", "filter", "list-search", "worklist"].map(byId);

export class Worklist {
  /** The list's id, or null for all reviews. */
  id = new URLSearchParams(location.search).get("list") || null;

  #current = null;
  #offset = 0;
  #drawn = "";

  constructor({ onOpen, onPick }) {
    this.onOpen = onOpen;
    picker.onchange = () => this.select(picker.value || null).then(onPick);
    filter.onchange = () => this.#goTo(0);
    search.oninput = () => this.#goTo(0, SEARCH_AFTER);
    byId("earlier").onclick = () => this.#goTo(this.#offset - PAGE);
    byId("later").onclick = () => this.#goTo(this.#offset + PAGE);
    list.onkeydown = (event) => this.#onKey(event);
    setInterval(() => document.hidden || this.refresh(), REFRESH_EVERY);
  }

  select(id) {
    this.id = id;
    filter.value = "all";
    search.value = "";
    history.replaceState(null, "", `${location.pathname}${id ? `?list=${id}` : ""}${location.hash}`);
    return this.#goTo(0);
  }

  /** Mark the note that is in hand. */
  showCurrent(noteId) {
    this.#current = noteId;
    for (const button of list.querySelectorAll("button")) button.ariaCurrent = button.dataset.id === noteId ? "true" : null;
  }

  #goTo(offset, delay = 0) {
    this.#offset = Math.max(offset, 0);
    return this.refresh(delay);
  }

  /** Never fails. A list that could not be fetched says that it is out of date. */
  refresh = latestOnly(
    async (signal, delay = 0) => {
      await pause(delay);
      const get = (route) => json(route, undefined, { signal });
      try {
        const lists = await get("worklists?counts=false");
        if (!lists.some(({ id }) => id === this.id)) this.id = null;
        const view = { worklist: this.id, show: filter.value, q: search.value, reviewer: session.name, offset: this.#offset, limit: PAGE };
        const [summary, page] = await Promise.all([this.id && get(`worklists/${this.id}`), get(query("notes", view))]);
        return { lists, summary, page, offset: this.#offset };
      } catch (failure) {
        return { failure };
      }
    },
    (view) => {
      setText(byId("list-problem"), view.failure ? `This list may be out of date. ${view.failure.message}` : "");
      const drawing = JSON.stringify(view);
      if (view.failure || drawing === this.#drawn) return;
      this.#drawn = drawing;
      this.#renderSummary(view);
      this.#renderPage(view);
    },
  );

  #renderSummary({ lists, summary }) {
    const hasTwin = ({ id, name }) => lists.some((other) => other.name === name && other.id !== id);
    const nameOf = (row) => (hasTwin(row) ? `${row.name} (${new Date(row.created_at).toLocaleString()})` : row.name);
    fill(picker, option("", "All reviews"), ...lists.map((row) => option(row.id, nameOf(row))));
    picker.value = this.id ?? "";
    byId("progress").hidden = byId("next").hidden = !summary;
    const remarks = [...(summary?.errors ?? []), ...(summary?.warnings ?? [])];
    byId("list-remarks").hidden = !remarks.length;
    if (!summary) return setText(byId("progress-words"), lists.length ? "Choose a list to work through." : "Load a file of notes to share them out.");
    const { notes, finished, drafts, auto, unranked, errors, warnings } = summary;
    Object.assign(byId("progress"), { max: notes - auto || 1, value: finished });
    const counts = [
      `${finished.toLocaleString("en")} of ${(notes - auto).toLocaleString("en")} finished`,
      drafts && counted(drafts, "draft"),
      auto && `${auto.toLocaleString("en")} more pass unreviewed`,
      unranked && `${unranked.toLocaleString("en")} still being ranked`,
    ];
    setText(byId("progress-words"), counts.filter(Boolean).join(" · "));
    const headline = [errors.length && "Some rows were not loaded", warnings.length && counted(warnings.length, "warning")];
    byId("list-remarks-words").textContent = headline.filter(Boolean).join(" · ");
    fill(byId("list-remarks-items"), ...remarks.map((words) => element("li", {}, words)));
  }

  #renderPage({ page, offset }) {
    const focused = list.contains(document.activeElement) ? document.activeElement.dataset.id : null;
    fill(list, ...page.notes.map((note) => this.#item(note)), !page.notes.length && element("li", { className: "empty" }, "No notes here."));
    const buttons = [...list.querySelectorAll("button")];
    if (buttons.length) buttons[0].tabIndex = 0;
    buttons.find((button) => button.dataset.id === focused)?.focus();
    byId("pages").hidden = offset === 0 && !page.more;
    byId("earlier").disabled = offset === 0;
    byId("later").disabled = !page.more;
    this.showCurrent(this.#current);
  }

  #item(note) {
    const button = element(
      "button",
      { className: note.state, dataset: { id: note.note_id }, tabIndex: -1, onclick: () => this.onOpen(note.note_id) },
      element("span", {}, note.note_id),
      element("span", { className: "state" }, stateOf(note)),
      element("span", { className: "quiet" }, note.preview),
    );
    return element("li", {}, button);
  }

  #onKey(event) {
    const item = event.target.closest("li");
    const neighbour = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[event.key];
    if (neighbour === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    neighbour?.querySelector("button").focus();
  }
}

function stateOf({ state, holder, same_as, left_out, auto, certainty }) {
  const whose = holder === session.name ? "yours" : holder;
  if (state === "finished") return "✓ Finished";
  if (state === "draft") return `Draft, ${whose}`;
  if (holder) return `Reserved, ${whose}`;
  if (left_out) return "Passes";
  if (same_as) return "Repeat";
  if (auto) return "Audit";
  return certainty === null || !session.model.calibrated ? "" : `${percent(certainty)} sure`;
}
