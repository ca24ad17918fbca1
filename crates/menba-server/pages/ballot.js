// The form in which a reviewer signs a verdict.

import { post } from "./api.js";
import { action, writing } from "./controls.js";
import { el, replace, save } from "./dom.js";
import { badge, muted, problem, prose } from "./parts.js";
import { refresh } from "./route.js";
import { importKey, sign } from "./signing.js";
import { forgetTyped } from "./typed.js";

/** Lasts until sign-out, or until the tab is closed or reloaded. @type {Map<string, import("./signing.js").SigningKey>} */
const keys = new Map();

export const forgetKeys = () => keys.clear();

/** @param {Proposal} proposal @param {Member} member */
export function ballot(proposal, member) {
  const faults = el("div");
  const comment = writing(`review ${proposal.id}`);
  comment.id = "comment";
  const done = () => {
    forgetTyped(`review ${proposal.id}`);
    refresh();
  };
  const file = el("input", { id: "key-file", type: "file" });
  const state = el("span", { role: "status" }, keys.has(member.key) && badge("key loaded", "good"));
  file.addEventListener("change", async () => {
    try {
      keys.set(member.key, await importKey((await file.files?.[0]?.text()) ?? "", member.key));
      replace(state, badge("key loaded", "good"));
      replace(faults);
    } catch (error) {
      replace(faults, problem(error));
    }
  });

  /** @param {string} verdict */
  const prepare = async (verdict) => {
    const vote = {
      proposal: proposal.id,
      revision: proposal.revision,
      verdict,
      comment: comment.value,
    };
    /** @type {{namespace: string, text: string}} */
    const { namespace, text } = await post("curation/text-to-sign", vote);
    return { vote, namespace, text };
  };
  /** @param {string} verdict */
  const signHere = async (verdict) => {
    const key = keys.get(member.key);
    if (!key) throw new Error("Choose your key file first, or sign elsewhere.");
    const { vote, namespace, text } = await prepare(verdict);
    await post("curation/review", { ...vote, signature: await sign(key, namespace, text) });
    done();
  };

  const pasting = el("div");
  /** @param {string} verdict */
  const signElsewhere = async (verdict) => {
    const { vote, namespace, text } = await prepare(verdict);
    save(new Blob([text]), "review.json");
    const signature = el("textarea", { id: "signature", rows: 4, class: "mono" });
    const send = async () => {
      await post("curation/review", { ...vote, signature: `${signature.value.trim()}\n` });
      done();
    };
    replace(
      pasting,
      el(
        "p",
        {},
        prose(
          `Run \`ssh-keygen -Y sign -n ${namespace} -f KEY review.json\`, and paste \`review.json.sig\`.`,
        ),
      ),
      el("label", { for: "signature" }, "Signature"),
      signature,
      action(`Send the review: ${verdict}`, send, faults, "primary"),
    );
  };

  return el(
    "section",
    { class: "card ballot" },
    el("h3", {}, `Your review of revision ${proposal.revision}`),
    el("label", { for: "comment" }, "Comment"),
    comment,
    el("div", { class: "row" }, el("label", { for: "key-file" }, "Your key file"), file, state),
    el("p", {}, muted("The key signs in this tab. It is never sent to the server.")),
    el(
      "div",
      { class: "row" },
      action("Sign and approve", () => signHere("approved"), faults, "primary"),
      action("Sign and reject", () => signHere("rejected"), faults),
    ),
    el(
      "details",
      {},
      el("summary", {}, "Sign elsewhere"),
      el(
        "div",
        { class: "row pager" },
        action("Save an approval to sign", () => signElsewhere("approved"), faults),
        action("Save a rejection to sign", () => signElsewhere("rejected"), faults),
      ),
      pasting,
    ),
    faults,
  );
}
