import { get } from "./api.js";
import { counted, el, number, text, words } from "./dom.js";
import {
  badge,
  heading,
  muted,
  notice,
  pager,
  recordLink,
  recordName,
  table,
  values,
} from "./parts.js";
import { proposalForm } from "./propose.js";
import { href, offsetOf } from "./route.js";
import { BASES, exclusion } from "./wording.js";

const PAGE = 25;
const UNFOLDED_FIELDS = 4;

/** @param {Child} card @param {Child[]} cited */
const twig = (card, cited = []) =>
  el(
    "div",
    { class: "twig" },
    el("div", { class: "card" }, card),
    cited.length > 0 && el("div", { class: "twigs" }, cited),
  );

/**
 * The pairs of fields that a link declares to be copies, and that are equal in these two records.
 * @param {RecordInfo} output @param {Branch} branch @param {RecordInfo} input
 */
function equalCopies(output, { copies }, input) {
  return copies.filter(
    ([to, from]) => output.values?.get(to) && output.values.get(to) === input.values?.get(from),
  );
}

/** @param {Branch} branch */
function assurance({ assurance, trial }) {
  if (assurance === "confirmed") {
    const sample = trial?.records ? ` on ${counted(trial.records, "record")}` : "";
    return badge(`confirmed by a trial${sample}`, "good");
  }
  const level = assurance === "checked" ? "checked against the bytes" : "declared";
  return trial?.why ? badge(`${level}; untested: ${words(trial.why)}`, "warn") : badge(level);
}

/** @param {TextRange} span */
const range = ({ field, start, end }) => [text(field), `, characters ${start} to ${end}`];

/** @param {Passage} cited */
const passage = (cited) =>
  el(
    "p",
    { class: "passage" },
    el("span", { class: "muted" }, range(cited), ": "),
    text(cited.before),
    el("mark", {}, text(cited.text)),
    text(cited.after),
  );

/** @param {Branch} branch */
const citation = (branch) => [
  badge(BASES[branch.basis], branch.basis === "undeclared" ? "bad" : "good"),
  !branch.whole && assurance(branch),
  branch.class && badge([text(branch.source), ` · ${branch.class}`]),
];

/**
 * @param {Lineage} record
 * @param {Query | null} scope Absent beyond an import, where records belong to another project.
 * @param {[RecordInfo, Branch]} [citer] The record that cites it, and how.
 * @returns {Child}
 */
function node(record, scope, citer) {
  const branch = citer?.[1];
  const branches = record.from ?? [];
  const copied = new Set([
    ...(citer ? equalCopies(...citer, record) : []).map(([, from]) => from),
    ...branches
      .flatMap((each) => each.records.flatMap((input) => equalCopies(record, each, input)))
      .map(([to]) => to),
  ]);
  const next = record.continues;
  return twig(
    [
      el("h3", {}, branch && scope ? recordLink(scope, record) : recordName(record)),
      el("p", { class: "mono muted place" }, text(record.file), ` row ${record.row}`),
      record.shard &&
        muted(["in ", text(record.shard), record.line ? `, line ${record.line}` : ""]),
      el(
        "div",
        { class: "row" },
        branch && citation(branch),
        record.run && badge(["written by ", text(record.run.step)]),
        record.repeated && badge("traced above"),
      ),
      record.passages?.map(passage) ?? record.spans?.map((span) => muted(range(span))),
      values(record, copied, citer ? UNFOLDED_FIELDS : Infinity),
    ],
    [
      ...branches.flatMap((each) => cited(record, each, scope)),
      ...(record.context ?? []).map(({ fields, file }) =>
        twig([
          el("h3", {}, "Context: all of ", el("code", {}, text(file))),
          muted(["It bears on ", text(fields.join(", ")), "."]),
        ]),
      ),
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

/** @param {RecordInfo} citer @param {Branch} branch @param {Query | null} scope @returns {Child[]} */
function cited(citer, branch, scope) {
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
  const nodes = branch.records.map((record) => node(record, scope, [citer, branch]));
  const query = { ...scope, file: branch.file, cited_by: citer.file, row: citer.row };
  const all = scope && el("a", { href: href("records", query) }, `See all ${number(branch.count)}`);
  return rest ? [...nodes, twig([`and ${number(rest)} more of `, name, ". ", all])] : nodes;
}

/** @param {Route} route @param {Explained} why */
function fate(route, why) {
  const { used_by, used_by_count, excluded, unaccounted } = why;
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
      excluded.map((drop) => notice("warn", exclusion(scope, why, drop))),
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
  /** @type {Summary | null} */
  const summary = route.session.member && (await get("summary", { ...scope, limit: 1 }));
  return [
    heading(trace.scope, recordName(record)),
    notices,
    record.run &&
      el(
        "p",
        { class: "muted" },
        "The record, beside the records that it came from. Fields marked ✓ are exact copies.",
      ),
    el("div", { class: "lineage scroll", tabindex: 0 }, node(record, scope)),
    proposalForm(
      record,
      summary?.files.find(({ name }) => name === record.file),
    ),
    uses,
    explained.uncited && [el("h2", {}, "Text that nothing cites"), explained.uncited.map(passage)],
  ];
}
