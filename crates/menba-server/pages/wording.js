// menba's vocabularies in a reader's words.

import { el, text, words } from "./dom.js";
import { muted, prose, recordLink } from "./parts.js";

/** @type {Record<string, string>} */
export const BASES = {
  match: "matched by their values",
  position: "in the same position",
  reported: "reported by the step",
  experiment: "found by rerunning the step",
  curation: "by a reviewed correction",
  whole: "read as a whole",
  undeclared: "has no rule",
};

/** @type {Record<string, string>} */
const REASONS = {
  out_of_scope: "It is outside what this data covers.",
  unused: "Nothing needed it.",
  duplicate: "Another record stands for it.",
  stale: "It is out of date.",
  unsafe: "It is not safe to publish.",
  unverifiable: "It could not be verified.",
  rights_blocked: "It is withdrawn, or its rights do not allow it.",
  negative_test: "It is a test that must fail.",
};

/** Why a record, or a later one that was made from it, is left out. @param {Query} scope @param {Place} record @param {Dropped} drop */
export function exclusion(scope, record, drop) {
  const isLater = drop.file !== record.file;
  return [
    el(
      "b",
      {},
      isLater ? ["Later, ", recordLink(scope, drop), " of ", text(drop.file), " is e"] : "E",
      `xcluded as ${words(drop.reason)} in `,
      text(drop.step),
      ". ",
    ),
    REASONS[drop.reason],
    drop.rule && [" The rule: ", prose(drop.rule), "."],
    drop.note && [" ", text(drop.note)],
    drop.representative && [" See ", recordLink(scope, drop.representative), "."],
    drop.unchecked && muted(" No rule tests this reason."),
  ];
}
