// The keyboard. A letter or digit decides only while a code's row has the focus, and never as part of a word.
// Each control names its own Alt key, in `aria-keyshortcuts`.

import { ask, byId, counted, element, fill, say } from "./dom.js";
import { session } from "./session.js";

/** Keys that follow each other within this many milliseconds may be the letters of a word. */
const WITHIN_A_WORD = 1000;

export function setUpKeys(desk) {
  /** The present run of shortcuts: its review, how many decisions came before it, and the time of its last key. */
  let run = null;

  function decide(decision) {
    desk.review.decide(desk.codes.chosen, decision);
    desk.codes.step(1);
  }

  function reorder(by) {
    const { chosen } = desk.codes;
    desk.review.move(chosen, desk.review.content.accepted.indexOf(chosen) + by);
  }

  const withControl = {
    s: () => session.model.reviews && desk.save(),
    enter: () => session.model.reviews && desk.finish(),
  };
  const withControlOutsideFields = { z: (event) => (event.shiftKey ? desk.review.redo() : desk.review.undo()), y: () => desk.review.redo() };
  const outsideFields = {
    arrowdown: (event) => (event.shiftKey ? reorder(1) : desk.codes.step(1)),
    arrowup: (event) => (event.shiftKey ? reorder(-1) : desk.codes.step(-1)),
  };
  const onARow = { a: () => decide("accepted"), r: () => decide("rejected") };
  for (let number = 1; number <= 9; number++) onARow[number] = () => desk.codes.refine(number);
  const inTheList = { "/": () => byId("search").focus(), "?": showKeys };

  /** Any other character means that someone is typing, so the shortcuts just before it were letters of their word. */
  function onCharacter(event, key) {
    const { review } = desk;
    const isInARun = run?.review === review && event.timeStamp - run.time < WITHIN_A_WORD;
    const row = event.target.closest(".row");
    if (key === " " && event.target.matches("button")) return;
    event.preventDefault();
    if (event.repeat) return;
    if (inTheList[key]) return inTheList[key]();
    if (row && onARow[key]) {
      run = { review, decisionsBefore: isInARun ? run.decisionsBefore : review.undoCount, time: event.timeStamp };
      desk.codes.chosen = row.dataset.code;
      return onARow[key]();
    }
    const takenBack = isInARun ? review.undoCount - run.decisionsBefore : 0;
    for (let count = 0; count < takenBack; count++) review.undo();
    const redoing = takenBack > 0 ? `, so the page took back the last ${counted(takenBack, "decision")}, which Redo restores` : "";
    say(`Typing here changes nothing${redoing}. Press Esc to go back to the codes.`);
    byId("message").focus();
  }

  document.addEventListener("keydown", (event) => {
    if (document.querySelector("dialog[open]") || event.isComposing || !event.key) return;
    const key = event.key.toLowerCase();
    const isInField = event.target.matches("select, input, textarea:not([readonly])");
    const isInText = event.target.matches("textarea");
    let act;
    if (event.altKey) act = !event.ctrlKey && !event.metaKey && withAlt(event, isInField);
    else if (event.ctrlKey || event.metaKey) act = withControl[key] ?? (!isInField && withControlOutsideFields[key]);
    else if (key === "escape") act = () => (byId("codes").focus(), desk.codes.step(0));
    else if (key.length === 1 && byId("codes").contains(event.target)) return onCharacter(event, key);
    else if (!isInField && !isInText) act = outsideFields[key] ?? (event.target !== byId("message") && inTheList[key]);
    if (!act) return;
    run = null;
    event.preventDefault();
    if (!(event.repeat && (event.altKey || key in withControl))) act(event);
  });
  document.addEventListener("pointerdown", () => (run = null));
  byId("help").onclick = showKeys;
}

const controlsWithKeys = () => [...document.querySelectorAll("[aria-keyshortcuts]")];

/** On a Mac, Alt with a letter types another character, so there the key's place counts, and only outside fields. */
function withAlt({ key, code }, isInField) {
  const letter = /^[ -~]$/.test(key) || isInField ? key.toUpperCase() : code.replace("Key", "");
  const control = controlsWithKeys().find((one) => one.ariaKeyShortcuts === `Alt+${letter}` && one.offsetParent && !one.disabled);
  return control && (() => (control.matches("button, a, summary") ? control.click() : control.focus()));
}

function showKeys() {
  const nameOf = (control) => control.ariaLabel ?? control.dataset.name ?? control.textContent;
  const row = (control) => element("div", {}, element("dt", {}, element("kbd", {}, control.ariaKeyShortcuts)), element("dd", {}, nameOf(control)));
  fill(byId("control-keys"), ...controlsWithKeys().map(row));
  ask(byId("keys-dialog"));
}
