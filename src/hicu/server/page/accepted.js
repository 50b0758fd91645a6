// The accepted codes in their order, which can be dragged, and the problems that the checks find in them.

import { json, latestOnly } from "./api.js";
import { byId, element, fill } from "./dom.js";
import { session } from "./session.js";

const list = byId("accepted");
let dragged = null;

export const problemsOf = async (codes, signal) => (codes.length ? (await json("check", { codes }, { signal })).problems : []);

const showProblems = latestOnly(
  (signal, codes) => problemsOf(codes, signal).catch(() => [{ severity: "advice", codes: [], message: "The checks could not be run." }]),
  (problems) => {
    const [errors, advice] = ["error", "advice"].map((kind) => problems.filter(({ severity }) => severity === kind));
    fill(byId("errors"), ...errors.map(({ message }) => element("li", {}, element("b", {}, "Error "), message)));
    fill(byId("advice-items"), ...advice.map(({ message }) => element("li", {}, message)));
    byId("advice").hidden = !advice.length;
    byId("advice-words").textContent = `Advice on ${[...new Set(advice.flatMap(({ codes }) => codes.slice(0, 1)))].join(", ") || "the checks"}`;
  },
);

export function renderAccepted(review, choose) {
  const codes = review.content.accepted;
  const focused = list.contains(document.activeElement) ? document.activeElement.dataset.code : null;
  fill(list, ...codes.map((code, place) => chip(review, code, place, choose)));
  [...list.children].find((item) => item.dataset.code === focused)?.focus();
  showProblems(codes);
}

function chip(review, code, place, choose) {
  const isPrincipal = place === 0 && !session.model.phrases;
  const steps = { ArrowLeft: -1, ArrowRight: 1 };
  return element(
    "li",
    {
      dataset: { code },
      tabIndex: 0,
      draggable: !review.isSomeoneElses,
      title: "Drag it, or press ← or →, to change the order",
      onclick: () => choose(code),
      onkeydown: ({ key }) => {
        if (key in steps) review.move(code, place + steps[key]);
      },
      ondragstart: (event) => {
        dragged = code;
        event.dataTransfer.setData("application/x-code", code); // not text, which a text box would take
      },
      ondragend: () => (dragged = null),
      ondragover: (event) => {
        if (dragged !== null) event.preventDefault();
      },
      ondrop: (event) => {
        event.preventDefault();
        review.move(dragged, place);
        dragged = null;
      },
    },
    isPrincipal && element("small", {}, review.content.setting === "inpatient" ? "Principal" : "First-listed"),
    element("b", {}, code),
  );
}
