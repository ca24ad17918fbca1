import { get, post } from "./api.js";
import { action, labelled, switcher } from "./controls.js";
import { counted, el, replace, text } from "./dom.js";
import { notice, pager, prose, statusBadge, table } from "./parts.js";
import { href, offsetOf } from "./route.js";
import { forgetTyped, kept } from "./typed.js";

const PAGE = 50;
const STATUSES = ["open", "accepted", "applied", "rejected", "withdrawn"];

function releaseForm() {
  const outcome = el("div");
  const name = kept("release", el("input", { placeholder: "fixes@1" }));
  const send = async () => {
    const release = name.value.trim();
    await post("curation/release", { release });
    forgetTyped("release");
    const next = `Released. A \`curate\` step applies it once it names \`${release}\`.`;
    replace(outcome, notice("good", prose(next)));
  };
  return [
    el("h2", {}, "Release the applied corrections"),
    el(
      "section",
      { class: "card stack" },
      labelled("Name and version", name),
      el("div", {}, action("Release", send, outcome, "primary")),
      outcome,
    ),
  ];
}

/** @param {Route} route */
export async function queuePage(route) {
  const status = route.params.get("status") ?? "open";
  const query = { status, limit: PAGE, offset: offsetOf(route) };
  /** @type {{count: number, proposals: Proposal[]}} */
  const { count, proposals } = await get("curation/proposals", query);
  const rows = proposals.map(({ id, revision, ...proposal }) => [
    el("a", { href: href("review", { proposal: id, revision }) }, text(proposal.reason)),
    text(proposal.author),
    [
      `${counted(proposal.actions, "change")} in `,
      proposal.files.map((file) => [el("code", {}, text(file)), " "]),
    ],
    [`${proposal.approvals} of ${proposal.quorum} `, statusBadge(proposal.status)],
  ]);
  return [
    el("p", { class: "eyebrow" }, "Corrections that survive a refresh of the source"),
    el("h1", {}, "Review queue"),
    switcher(
      "Status",
      STATUSES.map((each) => [each, href("reviews", { status: each }), each === status]),
    ),
    rows.length
      ? table(["Reason", "Author", "Changes", "Approvals"], rows)
      : el("p", { class: "card muted" }, `No proposal is ${status}.`),
    pager(route, count, PAGE),
    route.session.member?.roles.includes("approver") && releaseForm(),
  ];
}
