import { get } from "./api.js";
import { counted, el, number, text } from "./dom.js";
import {
  badge,
  beforeAndAfter,
  fields,
  form,
  heading,
  muted,
  pager,
  recordLink,
  stats,
  table,
} from "./parts.js";
import { href, offsetOf } from "./route.js";

const PAGE = 50;

/** @type {Record<string, string>} */
const CLASSES = {
  bundled: "The bundle holds each cited record.",
  referenced: "The bundle names each cited record by its place, without its values.",
  restricted: "The bundle gives only the credit. An auditor can check the rest.",
};

/** A link only if it leads to the web. @param {string} url */
const address = (url) =>
  /^https?:\/\//i.test(url) ? el("a", { href: url, rel: "noreferrer" }, text(url)) : text(url);

/** @param {Route} route */
export async function sourcesPage({ scope }) {
  /** @type {Summary} */
  const summary = await get("summary", { ...scope, limit: 1 });
  const file = (/** @type {string} */ name) => {
    const records = summary.files.find((file) => file.name === name)?.records ?? 0;
    return el(
      "div",
      {},
      el("a", { class: "mono", href: href("records", { ...scope, file: name }) }, text(name)),
      muted(` ${counted(records, "record")}`),
    );
  };
  const cards = summary.sources.map((source) =>
    el(
      "section",
      { class: "card" },
      el(
        "div",
        { class: "row" },
        el("h3", {}, source.name ? text(source.name) : "Not disclosed"),
        badge(source.class, source.class === "restricted" ? "warn" : "good"),
      ),
      fields([
        [
          "Licence",
          source.license
            ? el("b", {}, text(source.license))
            : source.name && badge("not declared", "warn"),
        ],
        ["Credit", source.attribution && text(source.attribution)],
        ["Version", source.version && text(source.version)],
        ["Imports", source.import && text(source.import)],
        ["Address", source.url && address(source.url)],
        ["Files", source.files.length > 0 && source.files.map(file)],
        ["Evidence", CLASSES[source.class]],
      ]),
    ),
  );
  return [
    heading(summary.scope, "Sources and licences"),
    summary.name &&
      el(
        "div",
        { class: "card" },
        fields([
          [
            "Released under",
            summary.license ? el("b", {}, text(summary.license)) : badge("not declared", "bad"),
          ],
          ["Outputs", summary.files.filter(({ final }) => final).map(({ name }) => file(name))],
        ]),
      ),
    el("h2", {}, counted(cards.length, "source")),
    el("div", { class: "cards" }, cards),
  ];
}

/** @param {Route} route */
export async function changesPage(route) {
  const release = route.params.get("release") ?? "";
  /** @type {Catalog} */
  const { releases } = await get("releases", { limit: 1000 });
  const name = release.slice(0, release.lastIndexOf("@") + 1);
  const earlier = releases
    .slice(releases.indexOf(release) + 1)
    .find((other) => other.startsWith(name));
  const from = route.params.get("from") ?? earlier ?? release;
  /** @type {Diff} */
  const diff = await get("diff", { from, to: release, limit: PAGE, offset: offsetOf(route) });

  const choice = el(
    "select",
    { id: "from" },
    releases.map((other) => el("option", { value: other, selected: other === from }, other)),
  );
  const compare = () => (location.hash = href("changes", { release, from: choice.value }));
  /** @param {Change[]} changes @param {string} word @param {string} tone */
  const rows = (changes, word, tone) =>
    changes.map((change) => [
      badge(word, tone),
      recordLink({ release: word === "removed" ? from : release }, change),
      el("code", {}, text(change.file)),
      change.fields.map((field) =>
        el("div", {}, muted(text(field.field), " "), beforeAndAfter(field)),
      ),
      change.causes.join(", "),
    ]);
  const all = [
    ...rows(diff.changed, "changed", "warn"),
    ...rows(diff.added, "added", "good"),
    ...rows(diff.removed, "removed", "bad"),
  ];
  const steps = diff.steps.map(({ step, change, code, rules }) => {
    const what =
      change === "changed"
        ? `${[code && "code", rules && "rules"].filter(Boolean).join(" and ")} changed`
        : change;
    return badge([text(step), `: ${what}`], "warn");
  });
  return [
    heading(diff.to, "Changes since ", text(from)),
    form(
      compare,
      el("label", { for: "from" }, "Compare with"),
      choice,
      el("button", {}, "Compare"),
      steps,
    ),
    stats([
      ["Changed", number(diff.changed_count)],
      ["Added", number(diff.added_count)],
      ["Removed", number(diff.removed_count)],
      ["Unchanged", number(diff.files.reduce((sum, { unchanged }) => sum + unchanged, 0))],
    ]),
    all.length
      ? table(["Change", "Record", "File", "Before and after", "Cause"], all)
      : el(
          "p",
          { class: "card muted" },
          from === release ? "This release has no earlier version." : "No record differs.",
        ),
    pager(route, Math.max(diff.added_count, diff.removed_count, diff.changed_count), PAGE),
  ];
}
