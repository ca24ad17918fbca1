import { get } from "./api.js";
import { el, number, text } from "./dom.js";
import { marker } from "./marks.js";
import { badge, form, heading, muted, pager, recordLink, stats, table, values } from "./parts.js";
import { href, offsetOf } from "./route.js";

const PAGE = 50;
const UNFOLDED_FIELDS = 4;

/** @param {Diff["steps"][number]} step */
function stepBadge({ step, change, code, rules, environment, curation }) {
  const parts = [code && "code", rules && "rules", environment?.length && "software"];
  const what = curation ? "corrections" : parts.filter(Boolean).join(" and ");
  return badge([text(step), change === "changed" ? `: ${what} changed` : `: ${change}`], "warn");
}

/** @param {Diff} diff @param {string} from @param {string} release */
function rows(diff, from, release) {
  const beforeAndAfter = marker(diff.marks);
  const shown = (/** @type {Change} */ change) =>
    change.fields.map((it) => el("div", {}, muted(text(it.field), " "), beforeAndAfter(it)));
  /** @param {Change[]} changes @param {string} word @param {string} tone */
  const list = (changes, word, tone) =>
    changes.map((change) => [
      badge(word, tone),
      recordLink({ release: word === "removed" ? from : release }, change),
      el("code", {}, text(change.file)),
      word !== "changed" || change.withdrawn
        ? values(change, new Set(), UNFOLDED_FIELDS)
        : change.fields.length
          ? shown(change)
          : muted("Only its spelling in the file differs."),
      change.causes.join(", "),
    ]);
  return [
    ...list(diff.changed, "changed", "warn"),
    ...list(diff.added, "added", "good"),
    ...list(diff.removed, "removed", "bad"),
  ];
}

/** @param {Route} route */
export async function changesPage(route) {
  const release = route.params.get("release") ?? "";
  /** @type {Catalog} */
  const { releases } = await get("releases", { limit: 1000 });
  const name = release.slice(0, release.lastIndexOf("@") + 1);
  const place = releases.indexOf(release);
  const earlier = releases.slice(place + 1).find((other) => other.startsWith(name));
  const from = route.params.get("from") ?? earlier ?? release;
  const offset = offsetOf(route);
  /** @type {Diff} */
  const diff = await get("diff", { from, to: release, marks: "true", limit: PAGE, offset });

  const options = releases.map((it) => el("option", { value: it, selected: it === from }, it));
  const choice = el("select", { id: "from" }, options);
  const compare = () => (location.hash = href("changes", { release, from: choice.value }));
  const all = rows(diff, from, release);
  const isLater = releases.slice(0, place).includes(from);
  const same = earlier ? "It is compared with itself." : "This release has no earlier version.";
  return [
    heading(
      diff.to,
      from === release && "Changes",
      from !== release && isLater && ["Going back from the later ", text(from)],
      from !== release && !isLater && ["Changes since ", text(from)],
    ),
    form(
      compare,
      el("label", { for: "from" }, "Compare with"),
      choice,
      el("button", {}, "Compare"),
      diff.steps.map(stepBadge),
    ),
    stats([
      ["Changed", number(diff.changed_count)],
      ["Added", number(diff.added_count)],
      ["Removed", number(diff.removed_count)],
      ["Unchanged", number(diff.files.reduce((sum, { unchanged }) => sum + unchanged, 0))],
    ]),
    all.length
      ? table(["Change", "Record", "File", "Values", "Cause"], all)
      : el("p", { class: "card muted" }, from === release ? same : "No record differs."),
    pager(route, Math.max(diff.added_count, diff.removed_count, diff.changed_count), PAGE),
  ];
}
