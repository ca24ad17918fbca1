import { get, post } from "./api.js";
import { ballot } from "./ballot.js";
import { counted, el, text } from "./dom.js";
import {
  action,
  badge,
  beforeAndAfter,
  muted,
  notice,
  pager,
  prose,
  recordName,
  table,
  values,
} from "./parts.js";
import { href, offsetOf, refresh } from "./route.js";

const PAGE = 50;

/** @type {Record<string, string>} */
const TONES = {
  open: "warn",
  accepted: "good",
  applied: "good",
  approved: "good",
  rejected: "bad",
  withdrawn: "",
};

/** @param {string} status */
const statusBadge = (status) => badge(status, TONES[status]);

/** @param {Route} route */
export async function queuePage(route) {
  const status = route.params.get("status") ?? "open";
  /** @type {{count: number, proposals: Proposal[]}} */
  const { count, proposals } = await get("curation/proposals", {
    status,
    limit: PAGE,
    offset: offsetOf(route),
  });
  const filters = ["open", "accepted", "applied", "rejected", "withdrawn"].map((each) =>
    el(
      "a",
      {
        class: each === status ? "button primary" : "button",
        href: href("reviews", { status: each }),
        "aria-current": each === status && "true",
      },
      each,
    ),
  );
  const rows = proposals.map((proposal) => [
    el("a", { href: href("review", { proposal: proposal.id }) }, text(proposal.reason, 160)),
    text(proposal.author),
    [
      `${counted(proposal.actions, "change")} in `,
      proposal.files.map((file) => [el("code", {}, text(file)), " "]),
    ],
    `${proposal.approvals} of ${proposal.quorum}`,
  ]);
  return [
    el("p", { class: "eyebrow" }, "Corrections that survive a refresh of the source"),
    el("h1", {}, "Review queue"),
    el("nav", { class: "row", "aria-label": "Status" }, filters),
    rows.length
      ? table(["Reason", "Author", "Changes", "Approvals"], rows)
      : el("p", { class: "card muted" }, `No proposal is ${status}.`),
    pager(route, count, PAGE),
  ];
}

/** @param {ProposedChange} change */
function effect(change) {
  if (change.field !== null) return [muted(text(change.field), " "), beforeAndAfter(change)];
  const into = change.into && el("p", {}, "into ", el("b", {}, text(change.into.join(", "))));
  return [into, change.values && values(change, new Set(), Infinity)];
}

/** What can be done next. @param {Proposal} proposal */
function nextStep({ id, status, reviews, approvals, quorum }) {
  const faults = el("div");
  const step = (/** @type {string} */ label, /** @type {string} */ route) =>
    action(
      label,
      () => post(`curation/${route}`, { proposal: id }).then(refresh),
      faults,
      "primary",
    );
  if (status === "applied") {
    return notice(
      "good",
      prose("Applied. `menba curate release` puts it into the next curation release."),
    );
  }
  const rejections = reviews.filter(
    ({ verdict, counts }) => counts && verdict === "rejected",
  ).length;
  const isDue = status === "open" && Math.max(approvals, rejections) >= quorum;
  const button = isDue
    ? step("Record the decision", "decide")
    : status === "accepted" && step("Apply the changes", "apply");
  return button && [el("div", { class: "row" }, button), faults];
}

/** @param {Route} route */
export async function proposalPage(route) {
  /** @type {ProposalDetail} */
  const proposal = await get("curation/proposal", {
    proposal: route.params.get("proposal"),
    limit: PAGE,
    offset: offsetOf(route),
  });
  const { member } = route.session;
  const changes = proposal.changes.map((change) => [
    badge(change.kind),
    el("b", {}, text(change.key.join(", "))),
    el("code", {}, text(change.file)),
    effect(change),
  ]);
  const evidence = proposal.evidence.map((record) =>
    el(
      "div",
      { class: "card" },
      el("h3", {}, recordName(record)),
      el("p", { class: "mono muted place" }, text(record.file), ` row ${record.row}`),
      values(record, new Set(), Infinity),
    ),
  );
  const reviews = proposal.reviews.map(({ reviewer, verdict, counts, comment }) => [
    text(reviewer),
    [statusBadge(verdict), !counts && muted(" does not count")],
    text(comment),
  ]);
  return [
    el(
      "p",
      { class: "eyebrow" },
      "Proposed by ",
      text(proposal.author),
      ` · revision ${proposal.revision} `,
      statusBadge(proposal.status),
    ),
    el("h1", {}, text(proposal.reason)),
    nextStep(proposal),
    el("h2", {}, counted(proposal.actions, "change")),
    table(["Action", "Record", "File", "Before and after"], changes),
    pager(route, proposal.actions, PAGE),
    el("h2", {}, "Evidence"),
    evidence.length
      ? el("div", { class: "cards" }, evidence)
      : el("p", { class: "muted" }, "It cites none."),
    el("h2", {}, `Approvals: ${proposal.approvals} of the ${proposal.quorum} needed`),
    el(
      "div",
      { class: "stack" },
      reviews.length > 0 && table(["Reviewer", "Verdict", "Comment"], reviews),
      proposal.status === "open" && member?.roles.includes("reviewer") && ballot(proposal, member),
    ),
  ];
}
