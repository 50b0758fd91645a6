// The box that adds a code by its number or its words.

import { json, latestOnly, pause } from "./api.js";
import { byId, element, say } from "./dom.js";

export function setUpSearch(add) {
  const box = byId("search");
  const list = byId("found");
  let found = [];
  let at = 0;
  let searching = Promise.resolve();

  function show() {
    const options = found.map(({ code, title, assignable }, place) =>
      element(
        "li",
        { id: `found-${place}`, role: "option", ariaSelected: String(place === at), onmousedown: (event) => (event.preventDefault(), pick(place)) },
        element("b", {}, code),
        ` ${title} `,
        !assignable && element("span", { className: "quiet" }, "(not assignable)"),
      ),
    );
    list.replaceChildren(...(options.length ? options : [element("li", { className: "quiet" }, "No code matches.")]));
    list.hidden = !box.value.trim() || document.activeElement !== box;
    box.ariaExpanded = String(!list.hidden);
    box.setAttribute("aria-activedescendant", options[at]?.id ?? "");
    options[at]?.scrollIntoView({ block: "nearest" });
  }

  function pick(place) {
    if (!found[place]) return;
    const { code } = found[place];
    box.value = "";
    found = [];
    add(code);
    show();
  }

  const search = latestOnly(
    async (isLatest) => {
      await pause(120);
      return isLatest() && box.value.trim() ? json(`codes?q=${encodeURIComponent(box.value.trim())}`) : [];
    },
    (codes) => {
      [found, at] = [codes, 0];
      show();
    },
  );

  box.addEventListener("input", () => {
    searching = search().catch((error) => {
      found = [];
      say(error.message, true);
    });
  });
  box.addEventListener("blur", show);
  box.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      at = Math.min(Math.max(at + step, 0), found.length - 1);
      show();
    } else if (event.key === "Enter" && !event.ctrlKey && !event.metaKey) {
      await searching; // so that a quick Enter never takes the match for what was typed before
      pick(at);
    }
  });
}
