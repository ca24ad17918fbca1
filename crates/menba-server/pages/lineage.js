import { get } from "./api.js";
import { counted, el, number, text, words } from "./dom.js";
import { badge, heading, muted, notice, pager, recordLink, recordName, table } from "./parts.js";
import { href, offsetOf } from "./route.js";

const PAGE = 25;

/** @param {Child} card @param {Child[]} cited */
const twig = (card, cited = []) =>
  el(
    "div",
    { class: "twig" },
    el("div", { class: "card" }, card),
    cited.length > 0 && el("div", { class: "twigs" }, cited),
  );

/** A record's fields. @param {RecordInfo} record @param {Set<string>} copied */
export function values(record, copied = new Set()) {
  if (!record.values) return muted("This view does not hold its values.");
  const filled = Object.entries(record.values).filter(([, value]) => value);
  const pairs = filled.map(([field, value]) => [
    el("dt", {}, text(field)),
    copied.has(field)
      ? el("dd", { class: "copied", title: "Checked to be an exact copy" }, text(value), " ✓")
      : el("dd", {}, text(value)),
  ]);
  return el("dl", { class: "fields" }, pairs);
}

/** @param {Branch} branch */
const citation = (branch) => [
  badge(`by ${branch.basis}`, branch.basis === "undeclared" ? "bad" : "good"),
  branch.class && badge([text(branch.source), ` · ${branch.class}`]),
];

/**
 * @param {Lineage} record
 * @param {Query | null} scope Absent beyond an import, where records belong to another project.
 * @param {Branch} [branch] How the record before it cites it.
 * @returns {Child}
 */
function node(record, scope, branch) {
  const branches = record.from ?? [];
  const copied = new Set([
    ...(branch?.copies ?? []).map(([, input]) => input),
    ...branches.flatMap(({ copies }) => copies.map(([output]) => output)),
  ]);
  const next = record.continues;
  return twig(
    [
      el(
        "h3",
        {},
        branch && scope ? recordLink(scope, record) : recordName(record),
        " ",
        muted(el("code", {}, text(record.file), ` row ${record.row}`)),
      ),
      el(
        "div",
        { class: "row" },
        branch && citation(branch),
        record.run && badge(["written by ", text(record.run.step)]),
        record.repeated && badge("traced above"),
      ),
      values(record, copied),
    ],
    [
      ...branches.flatMap((each) => cited(each, scope)),
      ...(record.restricted ?? []).map(() =>
        twig([
          el("h3", {}, "Restricted evidence"),
          muted("Only an auditor can see which records these are."),
        ]),
      ),
      ...(record.asserted ?? []).map(({ kind, reason, statement }) =>
        twig([
          el("h3", {}, "Assertion ", badge(text(kind), "warn")),
          statement && el("p", {}, text(statement)),
          muted(text(reason)),
        ]),
      ),
      ...(next
        ? [
            twig(
              [
                el("h3", {}, "Imported from ", text(next.release)),
                !next.record && muted("Its history continues in that bundle."),
              ],
              next.record ? [node(next.record, null)] : [],
            ),
          ]
        : []),
    ],
  );
}

/** @param {Branch} branch @param {Query | null} scope @returns {Child[]} */
function cited(branch, scope) {
  const name = el("code", {}, text(branch.file));
  const file = scope
    ? el("a", { href: href("records", { ...scope, file: branch.file }) }, name)
    : name;
  if (branch.whole) {
    return [
      twig([
        el("h3", {}, "All of ", file),
        el("div", { class: "row" }, citation(branch)),
        muted(counted(branch.count, "record")),
      ]),
    ];
  }
  const rest = branch.count - branch.records.length;
  const nodes = branch.records.map((record) => node(record, scope, branch));
  return rest ? [...nodes, twig([`and ${number(rest)} more of `, file])] : nodes;
}

/** @param {Route} route @param {Explained} why */
function fate(route, { used_by, used_by_count, excluded, unaccounted }) {
  const { scope } = route;
  const uses = used_by.filter(({ path }) => path.length > 1);
  const rows = uses.map((use) => [
    recordLink(scope, use),
    el("code", {}, text(use.file)),
    use.path.slice(1).map(({ step }, at) => [at > 0 && " → ", text(step)]),
  ]);
  return {
    notices: [
      unaccounted.map(({ step }) =>
        notice(
          "bad",
          el("b", {}, "Unaccounted for in ", text(step), ". "),
          "No output cites it, and no rule excludes it.",
        ),
      ),
      excluded.map((drop) =>
        notice(
          "warn",
          el(
            "b",
            {},
            recordLink(scope, drop),
            " of ",
            text(drop.file),
            ` is excluded as ${words(drop.reason)} in `,
            text(drop.step),
            ". ",
          ),
          drop.note && [text(drop.note), " "],
          drop.representative && [
            recordLink(scope, drop.representative),
            ` (row ${drop.representative.row}) stands for it.`,
          ],
        ),
      ),
    ],
    uses: rows.length > 0 && [
      el("h2", {}, `Used by ${counted(used_by_count, "final record")}`),
      table(["Record", "File", "Through"], rows),
      pager(route, used_by_count, PAGE),
    ],
  };
}

/** @param {Route} route */
export async function recordPage(route) {
  const { scope, params } = route;
  const query = {
    ...scope,
    file: params.get("file"),
    row: params.get("row"),
    key: params.getAll("key"),
    limit: PAGE,
  };
  /** @type {[Trace, {records: Explained[]}]} */
  const [trace, why] = await Promise.all([
    get("trace", query),
    get("why", { ...query, offset: offsetOf(route) }),
  ]);
  const [record, explained] = [trace.records[0], why.records[0]];
  if (!record || !explained) throw new Error("There is no such record.");
  const { notices, uses } = fate(route, explained);
  return [
    heading(trace.scope, recordName(record)),
    notices,
    record.run &&
      el(
        "p",
        { class: "muted" },
        "The record, beside the records that it came from. A ✓ marks a field that was checked to be a copy.",
      ),
    el("div", { class: "lineage scroll" }, node(record, scope)),
    uses,
  ];
}
