import { get } from "./api.js";
import { counted, el, number, text, words } from "./dom.js";
import { badge, fields, heading, muted, notice, prose, recordLink } from "./parts.js";

/** One card for each cause, with its cure and its records. @param {string} set @param {Blocker[]} items @param {Query} scope */
function blockers(set, items, scope) {
  const groups = Map.groupBy(items, ({ file, cause, cure }) => JSON.stringify([file, cause, cure]));
  return [...groups.values()].map((group) => {
    const { file, cause, cure } = /** @type {Blocker} */ (group[0]);
    const links = group.map(
      ({ row, key }) =>
        file !== null && row !== null && badge(recordLink(scope, { file, row, key })),
    );
    return el(
      "section",
      { class: "card blocker" },
      el(
        "div",
        { class: "row" },
        file && el("h2", {}, el("code", {}, text(file))),
        badge(set, "bad"),
      ),
      el("p", {}, prose(cause)),
      el("p", { class: "cure" }, el("b", {}, "What to change: "), prose(cure)),
      links.some(Boolean) && el("div", { class: "row" }, links),
    );
  });
}

/** @param {Route} route */
export async function closurePage({ scope }) {
  /** @type {Summary} */
  const summary = await get("summary", { ...scope, limit: 1000 });
  const title = heading(summary.scope, "Closure report");
  if (!summary.blocking)
    return [
      title,
      notice(
        "warn",
        prose("A workspace has no report. `menba check NAME` freezes a candidate, which does."),
      ),
    ];
  const sets = Object.entries(summary.blocking);
  const blocked = sets.filter(([, { count }]) => count > 0);
  const total = blocked.reduce((sum, [, { count }]) => sum + count, 0);
  const limitations = summary.limitation_meanings;
  const root = (/** @type {string | undefined} */ digest) => digest && el("code", {}, digest);
  return [
    title,
    summary.publishable
      ? notice("good", el("b", {}, "The account closes. "), "Every blocking set is empty.")
      : notice(
          "bad",
          el("b", {}, `Blocked by ${counted(total, "item")}. `),
          "Nothing is published until every blocking set is empty.",
        ),
    el(
      "div",
      { class: "stack" },
      blocked.map(([set, { count, items }]) => [
        blockers(set, items, scope),
        count > items.length &&
          muted(
            prose(
              `${number(count - items.length)} more of these causes in ${set}: \`menba check --limit 0\` lists all.`,
            ),
          ),
      ]),
    ),
    el("h2", {}, "Blocking sets"),
    el(
      "ul",
      { class: "card sets" },
      sets.map(([set, { count }]) =>
        el("li", {}, words(set), badge(number(count), count ? "bad" : "good")),
      ),
    ),
    el("h2", {}, "What this report rests on"),
    el(
      "div",
      { class: "card" },
      fields([
        [
          "Limitations",
          limitations.length
            ? limitations.map(({ code, meaning }) =>
                el("p", {}, badge(words(code), "warn"), " ", prose(meaning)),
              )
            : "None",
        ],
        [
          "Lineage",
          summary.lineage.length > 0 &&
            summary.lineage.map((it) => el("p", {}, text(it.step), ": ", prose(it.summary))),
        ],
        ["Validator", text(summary.validator)],
        ["Candidate", root(summary.scope.candidate)],
        ["Private root", root(summary.private_root)],
        ["Public root", root(summary.public_root)],
      ]),
    ),
  ];
}
