import { get, post } from "./api.js";
import { action } from "./controls.js";
import { el, text } from "./dom.js";
import { marker } from "./marks.js";
import { muted, pager, prose } from "./parts.js";
import { href, offsetOf } from "./route.js";

const PAGE = 25;

/** Either way is a proposal, which goes through review. @param {Conflict} conflict */
function waysOut({ proposal, file, key, field, before }) {
  const faults = el("div");
  const open = (/** @type {Proposal} */ { id }) => {
    location.hash = href("review", { proposal: id });
  };
  const keep = () => post("curation/revise", { proposal }).then(open);
  const actions = [{ set: { file, key, field, value: before } }];
  const take = () =>
    post("curation/propose", { reason: "Upstream has changed this value", actions }).then(open);
  return [
    el(
      "div",
      { class: "row pager" },
      proposal && action("Keep the correction", keep, faults, "primary"),
      field !== null && action("Take upstream's value", take, faults),
      proposal && el("a", { href: href("review", { proposal }) }, "The proposal"),
    ),
    faults,
  ];
}

/** @param {Route} route */
export async function conflictsPage(route) {
  const query = { marks: "true", limit: PAGE, offset: offsetOf(route) };
  /** @type {{count: number, conflicts: Conflict[], marks: Piece[][]}} */
  const { count, conflicts, marks } = await get("curation/conflicts", query);
  const beforeAndAfter = marker(marks);
  const cards = conflicts.map((it) =>
    el(
      "section",
      { class: "card blocker" },
      el("h2", {}, text(it.key.join(", ")), " ", muted(el("code", {}, text(it.file)))),
      el("p", {}, prose(it.cause)),
      it.field !== null && [muted("Upstream, then the correction: "), beforeAndAfter(it)],
      waysOut(it),
    ),
  );
  return [
    el("p", { class: "eyebrow" }, "Corrections whose records upstream has changed since review"),
    el("h1", {}, "Conflicts"),
    count ? el("div", { class: "stack" }, cards) : el("p", { class: "card muted" }, "None."),
    pager(route, count, PAGE),
  ];
}
