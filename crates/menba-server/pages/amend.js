// The edits that make a proposal's next revision. They are kept from page to page of its changes.

import { post } from "./api.js";
import { action, checkbox, labelled, ticked, writing } from "./controls.js";
import { el } from "./dom.js";
import { muted } from "./parts.js";
import { href } from "./route.js";
import { forgetTyped, setTyped, typedUnder } from "./typed.js";

/** @param {Proposal} proposal */
const place = ({ id, revision }) => `amend ${id} ${revision} `;

/** @param {Proposal} proposal @param {ProposedChange} change */
export function changeEditor(proposal, { ordinal, field, after }) {
  const drops = `${place(proposal)}drop `;
  const drop = checkbox(typedUnder(drops).has(String(ordinal)));
  drop.addEventListener("change", () => setTyped(drops + ordinal, drop.checked ? "" : null));
  const value = writing(`${place(proposal)}value ${ordinal}`, after ?? "");
  return [field !== null && labelled("New value", value), ticked("Leave out", drop)];
}

/** @param {Proposal} proposal */
export function revisionForm(proposal) {
  const [faults, start] = [el("div"), place(proposal)];
  const reason = writing(`${start}reason`, proposal.reason);
  const send = async () => {
    const amend = {
      reason: reason.value,
      drop: [...typedUnder(`${start}drop `).keys()].map(Number),
      values: Object.fromEntries(typedUnder(`${start}value `)),
    };
    const about = { proposal: proposal.id, revision: proposal.revision };
    /** @type {Proposal} */
    const { revision } = await post("curation/revise", { ...about, amend });
    forgetTyped(start);
    location.hash = href("review", { ...about, revision });
  };
  return el(
    "section",
    { class: "card stack" },
    labelled("Reason", reason),
    muted("A new revision starts from the values that the files have now, and needs new reviews."),
    el("div", {}, action("Save the revision", send, faults, "primary")),
    faults,
  );
}
