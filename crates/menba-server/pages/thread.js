// All that has been said about a proposal, and the form that adds to it.

import { post } from "./api.js";
import { action, labelled, writing } from "./controls.js";
import { el, moment, text } from "./dom.js";
import { muted, prose, statusBadge } from "./parts.js";
import { refresh } from "./route.js";
import { forgetTyped } from "./typed.js";

/** @param {ProposalDetail} proposal @param {ThreadEntry} entry */
function entry(proposal, { act, revision, who, text: said, time }) {
  const isVerdict = act === "approved" || act === "rejected";
  const counts = proposal.reviews.some((it) => it.time === time && it.counts);
  return el(
    "li",
    { class: "card" },
    el(
      "div",
      { class: "row" },
      who && el("b", {}, text(who)),
      statusBadge(act),
      muted(`revision ${revision} · ${moment(time)}`, isVerdict && !counts && " · does not count"),
    ),
    said && el("p", { class: "said" }, act === "conflict" ? prose(said) : text(said)),
  );
}

/** @param {ProposalDetail} proposal */
export function thread(proposal) {
  const { id, revision } = proposal;
  const [faults, said] = [el("div"), writing(`say ${id}`)];
  const send = async () => {
    await post("curation/comment", { proposal: id, revision, text: said.value });
    forgetTyped(`say ${id}`);
    refresh();
  };
  return [
    el("h2", {}, "Thread"),
    el(
      "ol",
      { class: "stack thread" },
      proposal.thread.map((each) => entry(proposal, each)),
    ),
    el(
      "section",
      { class: "card stack" },
      labelled("Add to the thread", said),
      el("div", {}, action("Send", send, faults)),
      faults,
    ),
  ];
}
