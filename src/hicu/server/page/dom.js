// Elements are only ever built from text, so nothing in a note or a title can become markup.

export const byId = (id) => document.getElementById(id);

const isPresent = (child) => child != null && child !== false && child !== "";

export function element(tag, { dataset, ...properties } = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  Object.assign(made.dataset, dataset);
  made.append(...children.filter(isPresent));
  return made;
}

export const fill = (parent, ...children) => parent.replaceChildren(...children.filter(isPresent));

export const option = (value, words = value) => element("option", { value }, words);

/** A live region is read out whenever it is written to, so it is written only when it changes. */
export function setText(target, words) {
  if (target.textContent !== words) target.textContent = words;
}

export function say(words, isProblem = false) {
  setText(byId("message"), words);
  byId("message").className = isProblem ? "problem" : "";
}

/** An action whose failure is shown. What an earlier action said goes when it starts. */
export function action(task) {
  return async (...given) => {
    say("");
    try {
      return await task(...given);
    } catch (error) {
      say(error.message, true);
    }
  };
}

/** Show a dialog, and resolve with the value of the button that closed it. */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

/** Ask a question. `answers` maps values to the words of their buttons; "" is the safe one, which Esc also gives. */
export function choose(question, details, answers) {
  byId("question").textContent = question;
  fill(byId("question-details"), ...details.map((words) => element("li", {}, words)));
  const buttons = Object.entries(answers).map(([value, words]) => element("button", { value, autofocus: !value }, words));
  fill(byId("answers"), ...buttons);
  return ask(byId("question-dialog"));
}

/** The second click of a double click lands on whatever the first one put there, so it does nothing. */
export function ignoreDoubleClicks() {
  const ignore = (event) => {
    if (event.detail < 2 || event.target.closest("input, textarea, select, label")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("click", ignore, { capture: true });
}

export const percent = (share) => `${Math.min(Math.round(100 * share), 99)}%`;
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
