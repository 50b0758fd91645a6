// Elements are only ever built from text, so nothing in a note or a title can become markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child != null && child !== false));
  return made;
}

export function say(words, isProblem = false) {
  Object.assign(byId("message"), { textContent: words, className: isProblem ? "problem" : "" });
}

/** Show a dialog, and resolve with the value of the button that closed it. */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

export const percent = (share) => `${Math.min(Math.round(100 * share), 99)}%`;
