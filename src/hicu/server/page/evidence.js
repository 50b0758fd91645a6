// Highlights lie in a copy of the note behind the text box.

import { byId, element } from "./dom.js";

const note = byId("note");
const marks = byId("marks");
note.addEventListener("scroll", () => (marks.scrollTop = note.scrollTop));

/** Offsets count Unicode characters, where a JavaScript string counts an emoji as two. */
export function highlight(faint, chosen, reveal) {
  const characters = Array.from(note.value);
  const strength = new Uint8Array(characters.length);
  faint.forEach(({ start, end }) => strength.fill(1, start, end));
  chosen.forEach(({ start, end }) => strength.fill(2, start, end));
  marks.replaceChildren();
  let first = null;
  for (let start = 0, end = 1; start < characters.length; end++) {
    if (end < characters.length && strength[end] === strength[start]) continue;
    const text = characters.slice(start, end).join("");
    const piece = strength[start] ? element("mark", { className: strength[start] === 2 ? "chosen" : "" }, text) : text;
    if (chosen.length && start <= chosen[0].start && chosen[0].start < end) first = piece;
    marks.append(piece);
    start = end;
  }
  marks.append("\n");
  const top = first?.offsetTop;
  if (reveal && first && (top < note.scrollTop || top > note.scrollTop + note.clientHeight - 40)) {
    note.scrollTop = top - note.clientHeight / 3;
  }
  marks.scrollTop = note.scrollTop;
}
