import { get, post } from "./api.js";
import { action, checkbox, labelled, switcher, ticked, writing } from "./controls.js";
import { counted, el, text } from "./dom.js";
import { marker } from "./marks.js";
import { badge, form, muted, pager, table } from "./parts.js";
import { href, offsetOf, refresh, withParams } from "./route.js";
import { forgetTyped } from "./typed.js";

const PAGE = 200;
const STATUSES = ["open", "proposed", "refused"];

/** @param {Route} route */
function filterForm(route) {
  const generator = el("input", { value: route.params.get("generator") });
  const score = el("input", { type: "number", step: "any", value: route.params.get("min_score") });
  const submit = () => {
    const chosen = { generator: generator.value.trim() || null, min_score: score.value || null };
    location.hash = withParams(route, chosen);
  };
  const boxes = [labelled("Generator", generator), labelled("Least score", score)];
  return form(submit, boxes, el("button", {}, "Filter"));
}

/** @param {{id: string, box: HTMLInputElement}[]} choices */
function verdictForm(choices) {
  const [faults, reason, all] = [el("div"), writing("suggestions"), checkbox()];
  all.addEventListener("change", () => choices.forEach(({ box }) => (box.checked = all.checked)));
  /** @param {string} name @returns {Promise<{id: string}>} */
  const send = async (name) => {
    const ids = choices.filter(({ box }) => box.checked).map(({ id }) => id);
    if (!ids.length) throw new Error("Choose at least one suggestion.");
    const made = await post(`curation/${name}`, { ids, reason: reason.value });
    forgetTyped("suggestions");
    return made;
  };
  const accept = async () => {
    location.hash = href("review", { proposal: (await send("promote")).id });
  };
  return el(
    "section",
    { class: "card stack pager" },
    ticked("Choose all on this page", all),
    labelled("Reason", reason),
    el(
      "div",
      { class: "row" },
      action("Accept into a proposal", accept, faults, "primary"),
      action("Refuse", () => send("refuse").then(refresh), faults),
    ),
    faults,
  );
}

/** @param {Route} route */
export async function suggestionsPage(route) {
  const { params } = route;
  const status = params.get("status") ?? "open";
  const chosen = { status, generator: params.get("generator"), min_score: params.get("min_score") };
  const query = { ...chosen, marks: "true", limit: PAGE, offset: offsetOf(route) };
  /** @type {{count: number, suggestions: Suggestion[], marks: Piece[][]}} */
  const { count, suggestions, marks } = await get("curation/suggestions", query);
  const beforeAndAfter = marker(marks);
  const choices = suggestions.map((it) => ({ ...it, box: checkbox() }));
  const rows = choices.map((it) => [
    ticked(el("b", {}, text(it.key.join(", ") || "new")), it.box),
    el("code", {}, text(it.file)),
    [
      it.field === null
        ? [badge(it.kind), " ", text(it.after)]
        : [muted(text(it.field), " "), beforeAndAfter(it)],
      it.refusal && el("div", {}, muted("Refused: ", text(it.refusal))),
    ],
    [text(it.score), " ", muted(text(it.generator))],
  ]);
  return [
    el("p", { class: "eyebrow" }, "A machine's suggestion changes nothing until it is reviewed"),
    el("h1", {}, "Suggestions"),
    switcher(
      "Status",
      STATUSES.map((each) => [each, withParams(route, { status: each }), each === status]),
    ),
    filterForm(route),
    el("p", { class: "muted" }, counted(count, "suggestion")),
    rows.length > 0 && table(["Record", "File", "Before and after", "Score"], rows),
    pager(route, count, PAGE),
    rows.length > 0 && status !== "proposed" && verdictForm(choices),
  ];
}
