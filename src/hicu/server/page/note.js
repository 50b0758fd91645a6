// The note's panel: its text and fields, whether it is locked, and what is saved.

import { byId, counted, element, fill, say, setText } from "./dom.js";
import { session } from "./session.js";

/** Replacing this much of a saved text at once is taken for the start of another note. */
const MOST_OF_IT = 0.8;
const STATUS_WORDS = { untouched: "", changed: "Changed", saving: "Saving…", saved: "Saved", retrying: "Not saved", refused: "Not saved" };

const [text, patient, setting, sex, age] = ["note", "patient", "setting", "sex", "age"].map(byId);

export class NotePanel {
  /** While this is set the box shows another note's text, so nothing may be typed into the one in hand. */
  isBetweenNotes = false;

  #isUnlocked = false;
  #notice = "";

  /** `desk` holds the `review` in hand, and has the actions that the panel offers. */
  constructor(desk) {
    this.desk = desk;
    let replacesMost = false;
    text.addEventListener("beforeinput", () => {
      replacesMost = text.value !== "" && text.selectionEnd - text.selectionStart >= MOST_OF_IT * text.value.length;
    });
    text.addEventListener("input", () => {
      const { id, content } = desk.review;
      const isInUse = id !== null || content.patient !== "" || content.accepted.length + content.rejected.length > 0;
      const isAnother = isInUse && content.text.trim() !== "" && (replacesMost || !text.value.trim());
      replacesMost = false;
      if (isAnother) desk.startAnother(text.value);
      else desk.review.edit({ text: text.value });
    });
    patient.oninput = () => desk.review.edit({ patient: patient.value.trim() });
    setting.onchange = () => desk.review.edit({ setting: setting.value || null });
    sex.onchange = () => desk.review.edit({ sex: sex.value || null });
    age.oninput = () => desk.review.edit({ age: age.value !== "" && age.validity.valid ? age.valueAsNumber : null });
    for (const box of [text, patient]) {
      box.addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
        if (box.readOnly && key.length === 1 && !ctrlKey && !metaKey && !altKey) say(this.#whyLocked());
      });
    }
    byId("edit").onclick = () => this.unlock();
  }

  /** Put a review's content in the fields. A stored or listed text is locked, so that nothing is pasted over it. */
  show({ id, content }) {
    if (text.value !== content.text) {
      text.value = content.text;
      text.setSelectionRange(0, 0);
      text.scrollTop = 0;
    }
    patient.value = content.patient;
    setting.value = content.setting ?? "";
    sex.value = content.sex ?? "";
    age.value = content.age ?? "";
    this.#isUnlocked = id === null;
  }

  lock() {
    this.#isUnlocked = false;
  }

  unlock() {
    this.#isUnlocked = true;
    say("");
    this.render();
    text.focus();
  }

  #whyLocked() {
    const { review } = this.desk;
    if (review.isSomeoneElses) return `This note is locked, because ${review.holder} has it.`;
    return review.isListed ? "This text is locked, because it belongs to a worklist." : "This text is locked. Choose Edit text to change it.";
  }

  render() {
    const { review } = this.desk;
    const { isSomeoneElses, stored, status } = review;
    const isLocked = !this.#isUnlocked || isSomeoneElses;
    text.readOnly = patient.readOnly = isLocked || this.isBetweenNotes;
    byId("note-panel").classList.toggle("locked", isLocked);
    byId("lock").hidden = !isLocked;
    byId("edit").hidden = !isLocked || review.isListed || isSomeoneElses;
    for (const id of ["setting", "sex", "age", "search", "accept-all", "save", "finish"]) byId(id).disabled = isSomeoneElses;
    byId("undo").disabled = !review.undoCount;
    byId("redo").disabled = !review.redoCount;
    byId("history").hidden = !review.isListed && !stored.version;
    byId("give-back").hidden = review.holder !== session.name;
    setText(byId("give-back"), review.isListed ? "Give back" : "Discard");
    setText(byId("save"), stored.isFinished ? "Save" : "Save draft");
    setText(byId("note-name"), review.id ?? "New note");
    setText(byId("note-state"), this.#stateWords());
    byId("status").dataset.status = status;
    setText(byId("status"), STATUS_WORDS[status]);
    this.#renderNotice();
  }

  #stateWords() {
    const { stored, repeats } = this.desk.review;
    const state = stored.version && `${stored.isFinished ? "Finished" : "Draft"} by ${stored.reviewer}`;
    const repeated = stored.copyOf ? `as a repeat of ${stored.copyOf}` : repeats && `also codes ${counted(repeats, "repeat")}`;
    return [state, repeated].filter(Boolean).join(" · ");
  }

  /** What stands between the page and the server, with the ways on. It takes no focus, so no typing can answer it. */
  #renderNotice() {
    const [words, ...actions] = this.#whatIsInTheWay();
    if (words === this.#notice) return;
    this.#notice = words;
    const buttons = actions.filter(Boolean).map(([label, key, onclick]) => element("button", { ariaKeyShortcuts: key, title: key, onclick }, label));
    fill(byId("notice"), words && element("span", {}, words), ...buttons);
  }

  #whatIsInTheWay() {
    const { desk } = this;
    const { failure, status, stored, holder, isSomeoneElses } = desk.review;
    if (failure?.status === 409) {
      const canGoOn = failure.reason === "version" || (failure.reason === "held" && session.isLead);
      const mine = canGoOn && ["Save mine after it", "Alt+M", desk.saveMineAfterTheirs];
      return [`Your changes are not saved. ${failure.message}`, ["Open the saved one", "Alt+U", desk.openTheirs], mine];
    }
    if (status === "retrying") return [`${failure.message} Your work is on this page, which keeps trying to save it.`, ["Try now", "Alt+M", desk.tryAgain]];
    if (status === "refused") return [`Your changes are not saved. ${failure.message}`, ["Try again", "Alt+M", desk.tryAgain]];
    if (isSomeoneElses) return [`${holder} has this note, so it is locked.`, session.isLead && ["Take it over", "Alt+M", desk.takeOver]];
    if (stored.isFinished && status === "changed") return ["The export keeps the finished review until you finish these changes."];
    return [""];
  }
}
