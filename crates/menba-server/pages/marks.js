// Shows a value before and after, with each character that differs marked.

import { counted, el, text } from "./dom.js";

/** Unchanged text that is longer than this is folded, but for its ends. */
const LONGEST_UNFOLDED = 240;
const END = 80;

/** @type {Record<string, string>} */
const SIGNS = { " ": "·", "\t": "⇥", "\n": "↵", "\r": "␍" };

/** Gives each white or invisible character a sign. @param {string} piece */
function visible(piece) {
  return piece.split(/([\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}])/u).map((part, at) => {
    const code = part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    return at % 2 ? el("span", { "data-sign": SIGNS[part] ?? `U+${code}` }, part) : part;
  });
}

/** @param {string} piece @returns {Child} */
function folded(piece) {
  const characters = [...piece];
  if (characters.length <= LONGEST_UNFOLDED) return piece;
  const middle = characters.slice(END, -END);
  const label = `… ${counted(middle.length, "character")} …`;
  const more = el("button", { type: "button", class: "more" }, label);
  more.addEventListener("click", () => more.replaceWith(middle.join("")));
  return [characters.slice(0, END).join(""), more, characters.slice(-END).join("")];
}

/** @param {Piece[]} pieces @param {string} side */
const own = (pieces, side) => pieces.filter(([where]) => where === side || where === "both");

/** @param {Piece[][]} marks Those of one answer. */
export function marker(marks) {
  const known = new Map(
    marks.map((pieces) => {
      const sides = ["before", "after"].map((side) => own(pieces, side).map(([, it]) => it));
      return [JSON.stringify(sides.map((side) => side.join(""))), pieces];
    }),
  );
  return (/** @type {{before: string | null, after: string | null}} */ { before, after }) => {
    const pieces = known.get(JSON.stringify([before, after]));
    const side = (/** @type {string} */ name, /** @type {string | null} */ value) => {
      if (!value) return el("i", {}, value === null ? "no value" : "empty");
      if (!pieces) return text(value);
      const shown = own(pieces, name).map(([where, piece]) =>
        where === "both" ? folded(piece) : el("mark", {}, visible(piece)),
      );
      return el("bdi", {}, shown);
    };
    return [el("del", {}, side("before", before)), " → ", el("ins", {}, side("after", after))];
  };
}
