import { changeEditor, revisionForm } from "./amend.js";
import { ApiError, get, post } from "./api.js";
import { ballot } from "./ballot.js";
import { action, searchForm, switcher } from "./controls.js";
import { counted, el, text } from "./dom.js";
import { marker } from "./marks.js";
import { badge, muted, notice, pager, recordName, statusBadge, table, values } from "./parts.js";
import { href, offsetOf, refresh, withParams } from "./route.js";
import { thread } from "./thread.js";

const PAGE = 50;

/** @param {ProposalDetail} proposal @param {boolean} isEdited */
function changeTable(proposal, isEdited) {
  const beforeAndAfter = marker(proposal.marks);
  const effect = (/** @type {ProposedChange} */ change) =>
    change.field !== null
      ? [muted(text(change.field), " "), beforeAndAfter(change)]
      : [
          change.into && el("p", {}, "into ", el("b", {}, text(change.into.join(", ")))),
          change.values && values(change, new Set(), Infinity),
        ];
  const rows = proposal.changes.map((change) => [
    badge(change.kind),
    el("b", {}, text(change.key.join(", "))),
    el("code", {}, text(change.file)),
    [effect(change), isEdited && changeEditor(proposal, change)],
  ]);
  return table(["Action", "Record", "File", "Before and after"], rows);
}

/** What can be done next. @param {Route} route @param {Proposal} proposal */
function nextSteps(route, { id, revision, status, reviews, approvals, quorum }) {
  const faults = el("div");
  const step = (/** @type {string} */ label, /** @type {string} */ name, style = "primary") => {
    const send = () => post(`curation/${name}`, { proposal: id, revision }).then(refresh);
    return action(label, send, faults, style);
  };
  const rejections = reviews.filter((it) => it.counts && it.verdict === "rejected").length;
  const isDue = status === "open" && Math.max(approvals, rejections) >= quorum;
  const release = el("a", { href: href("reviews", { status }) }, "the next curation release");
  const withdrawal = step("Withdraw it for good", "withdraw", "");
  return [
    status === "applied" && notice("good", "Applied. It goes into ", release, "."),
    status !== "withdrawn" &&
      el(
        "div",
        { class: "row" },
        isDue && step("Record the decision", "decide"),
        status === "accepted" && step("Apply the changes", "apply"),
        el("a", { class: "button", href: withParams(route, { edit: "true" }) }, "Revise"),
        status !== "applied" && el("details", {}, el("summary", {}, "Withdraw"), withdrawal),
      ),
    faults,
  ];
}

/** @param {Route} route @param {Proposal} proposal */
function kindFilter(route, { counts }) {
  const chosen = route.params.get("kind");
  const kinds = [null, ...Object.keys(counts)];
  return (
    kinds.length > 2 &&
    switcher(
      "Actions",
      kinds.map((kind) => [kind ?? "all", withParams(route, { kind }), kind === chosen]),
    )
  );
}

/** @param {RecordInfo[]} records */
function evidence(records) {
  const cards = records.map((record) =>
    el(
      "div",
      { class: "card" },
      el("h3", {}, recordName(record)),
      el("p", { class: "mono muted place" }, text(record.file), ` row ${record.row}`),
      values(record, new Set(), Infinity),
    ),
  );
  return cards.length ? el("div", { class: "cards" }, cards) : muted("These changes cite none.");
}

/** @param {Route} route */
export async function proposalPage(route) {
  const { params } = route;
  const asked = ["proposal", "revision", "q", "kind"].map((name) => [name, params.get(name)]);
  const paging = { marks: "true", limit: PAGE, offset: offsetOf(route) };
  /** @type {ProposalDetail} */
  let proposal;
  try {
    proposal = await get("curation/proposal", { ...Object.fromEntries(asked), ...paging });
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "stale_revision")) throw error;
    const latest = href("review", { proposal: params.get("proposal") });
    return [
      el("h1", {}, "This proposal has been revised"),
      notice("warn", `You were reading revision ${params.get("revision")}, which is replaced.`),
      el("a", { class: "button primary", href: latest }, "Read the latest from its start"),
    ];
  }
  // Every link from here names the revision, so no later page can be of another.
  params.set("revision", String(proposal.revision));
  if (route.isCurrent()) history.replaceState(null, "", `#/review?${params}`);
  const [{ member }, isEdited] = [route.session, params.has("edit")];
  const mayReview = proposal.status === "open" && !isEdited && member?.roles.includes("reviewer");
  return [
    el(
      "p",
      { class: "eyebrow" },
      ["Proposed by ", text(proposal.author), ` · revision ${proposal.revision} `],
      statusBadge(proposal.status),
    ),
    el("h1", {}, text(proposal.reason)),
    isEdited ? revisionForm(proposal) : nextSteps(route, proposal),
    el("h2", {}, counted(proposal.actions, "change")),
    searchForm(
      route,
      "Any key, field or value",
      proposal.matching < proposal.actions &&
        badge(`${proposal.matching} fit. A review is of all ${proposal.actions}.`, "warn"),
    ),
    kindFilter(route, proposal),
    changeTable(proposal, isEdited),
    pager(route, proposal.matching, PAGE),
    el("h2", {}, "Evidence"),
    evidence(proposal.evidence),
    thread(proposal),
    el("h2", {}, `Approvals: ${proposal.approvals} of the ${proposal.quorum} needed`),
    mayReview && member && ballot(proposal, member),
  ];
}
