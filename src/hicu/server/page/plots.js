// Bar plots made of plain elements. Every figure is also there as text.

import { counted, element } from "./dom.js";

const DAYS_SHOWN = 21;
const A_DAY = 24 * 60 * 60 * 1000; // milliseconds
const COLOURS = 7; // in the style sheet; coders past the sixth share the last

const nothingYet = () => element("p", { className: "quiet" }, "Nothing to plot yet.");

function sized(className, side, share, properties = {}) {
  const made = element("span", { className, ...properties });
  made.style[side] = `${100 * share}%`;
  return made;
}

/** Each bar has a `label`, a `size` from 0 to 1, and its figure in `words`. */
export function barPlot(bars) {
  if (!bars.length) return nothingYet();
  const row = ({ label, size, words }) =>
    element(
      "li",
      {},
      element("span", { className: "label", title: label }, label),
      element("span", { className: "track" }, sized("fill", "width", size)),
      element("span", { className: "figure" }, words),
    );
  return element("ul", { className: "bars" }, ...bars.map(row));
}

/** A column for each day up to the last that has work, with a part for each coder. */
export function dayPlot(rows) {
  if (!rows.length) return nothingYet();
  const sum = (some) => some.reduce((total, { notes }) => total + notes, 0);
  const last = Date.parse(rows.at(-1).day);
  const days = Array.from({ length: DAYS_SHOWN }, (_, place) => new Date(last - (DAYS_SHOWN - 1 - place) * A_DAY).toISOString().slice(0, 10));
  const shown = rows.filter(({ day }) => day >= days[0]);
  const workOf = (coder) => sum(shown.filter(({ reviewer }) => reviewer === coder));
  const coders = [...new Set(shown.map(({ reviewer }) => reviewer))].sort((first, second) => workOf(second) - workOf(first));
  const colourOf = (coder) => `series-${Math.min(coders.indexOf(coder), COLOURS - 1)}`;
  const byDay = days.map((day) => shown.filter((row) => row.day === day).sort((first, second) => workOf(first.reviewer) - workOf(second.reviewer)));
  const busiest = Math.max(...byDay.map(sum));
  const column = (day, place) => {
    const work = byDay[place];
    const words = ({ reviewer, notes }) => `${reviewer}: ${counted(notes, "note")}`;
    const parts = work.map((row) => sized(colourOf(row.reviewer), "height", row.notes / busiest, { role: "img", title: words(row) }));
    const date = new Date(day).toLocaleDateString("en", { timeZone: "UTC", day: "numeric", month: "short" });
    const total = work.length > 0 && element("span", { className: "figure" }, String(sum(work)));
    return element("li", {}, element("div", { className: "stack" }, total, ...parts), element("time", { dateTime: day }, date));
  };
  const key = (coder) => element("li", {}, element("span", { className: `swatch ${colourOf(coder)}` }), `${coder}: ${workOf(coder).toLocaleString("en")}`);
  return element("div", {}, element("ol", { className: "days" }, ...days.map(column)), element("ul", { className: "legend" }, ...coders.map(key)));
}
