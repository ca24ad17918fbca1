import { get } from "./api.js";
import { counted, el, number, svg, text, words } from "./dom.js";
import { badge, heading, muted, notice, stats } from "./parts.js";
import { href } from "./route.js";

const FLOW_HEIGHT = 72;
const LABEL_HEIGHT = 38;

/** @param {Diagram} diagram @param {Query} scope */
function picture({ width, height, nodes, edges }, scope) {
  const shapes = nodes.map(({ kind, name, label, detail, x, y, width, height }) => {
    const isStep = kind === "step" || kind === "blocked";
    const to = isStep
      ? href("pipeline", { ...scope, step: name })
      : kind === "restricted"
        ? href("sources", scope)
        : href("records", { ...scope, file: name });
    return svg(
      "a",
      { href: to, class: `node ${kind}` },
      svg("rect", {
        x: x - width / 2,
        y: y - height / 2,
        width,
        height,
        rx: isStep ? height / 2 : 8,
      }),
      svg("text", { class: "label", x, y: y - 3 }, label),
      svg("text", { class: "detail", x, y: y + 15 }, detail),
    );
  });
  const lines = edges.map(({ whole, path }) =>
    svg("path", { class: whole ? "edge whole" : "edge", d: path }),
  );
  return svg(
    "svg",
    {
      class: "diagram",
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      "aria-label": "The pipeline",
    },
    lines,
    shapes,
  );
}

/** The records of one input, parting into bands. @param {Step} step @param {Intake} input @param {Query} scope */
function flow({ step }, input, scope) {
  const bands = [
    { reason: "kept", count: input.kept, notes: [] },
    ...input.excluded,
    { reason: "unaccounted", count: input.unaccounted, notes: ["no rule takes these"] },
  ].filter(({ count }) => count > 0);
  const sized = bands.map((band) => {
    const thickness = Math.max(2, (FLOW_HEIGHT * band.count) / input.records);
    return { ...band, thickness, room: Math.max(LABEL_HEIGHT, thickness + 10) };
  });
  const height = sized.reduce((sum, { room }) => sum + room, 0);
  let from = (height - sized.reduce((sum, { thickness }) => sum + thickness, 0)) / 2;
  let above = 0;
  const ribbons = [];
  const labels = [];
  for (const { reason, count, notes, thickness, room } of sized) {
    const to = above + (room - thickness) / 2;
    const link = href("records", { ...scope, file: input.file, step, band: reason });
    const [start, end] = [from + thickness, to + thickness];
    ribbons.push(
      svg(
        "a",
        { href: link, class: `band-${reason}`, tabindex: -1 },
        svg("path", {
          d: `M0 ${from}C150 ${from} 150 ${to} 300 ${to}V${end}C150 ${end} 150 ${start} 0 ${start}Z`,
        }),
        svg("rect", { x: 0, y: from, width: 5, height: thickness }),
        svg("rect", { x: 295, y: to, width: 5, height: thickness }),
      ),
    );
    const share = (count / input.records).toLocaleString("en", {
      style: "percent",
      maximumSignificantDigits: 3,
    });
    const name = reason === "kept" && !input.by_record ? "read as a whole" : words(reason);
    const label = el(
      "li",
      { class: `band-${reason}` },
      el("a", { href: link }, el("b", {}, number(count)), ` ${name}`),
      el(
        "small",
        { title: notes.join("; ") },
        share,
        notes.map((note) => [" · ", text(note)]),
      ),
    );
    label.style.height = `${room}px`;
    labels.push(label);
    from += thickness;
    above += room;
  }
  return [
    el(
      "p",
      { class: "flow-title" },
      el(
        "a",
        { class: "mono", href: href("records", { ...scope, file: input.file }) },
        text(input.file),
      ),
      muted(` ${counted(input.records, "record")} in`),
    ),
    el(
      "div",
      { class: "flow" },
      svg(
        "svg",
        {
          height,
          viewBox: `0 0 300 ${height}`,
          preserveAspectRatio: "none",
          "aria-hidden": "true",
        },
        ribbons,
      ),
      el("ul", {}, labels),
    ),
  ];
}

/** @param {Route} route */
export async function pipelinePage({ scope, params }) {
  /** @type {[Summary, Diagram]} */
  const [summary, diagram] = await Promise.all([
    get("summary", { ...scope, limit: 1 }),
    get("diagram", scope),
  ]);
  const steps = summary.steps.map((step) =>
    el(
      "section",
      { class: "card", "data-target": params.get("step") === step.step },
      el(
        "div",
        { class: "row" },
        el("h2", {}, text(step.step)),
        badge(step.kind),
        step.restricted.length > 0 && badge("reads restricted evidence", "warn"),
      ),
      step.inputs.map((input) => flow(step, input, scope)),
    ),
  );
  const { totals } = summary;
  const shown = totals.undisclosed_sources ? ", where disclosed" : "";
  return [
    heading(summary.scope, "Pipeline"),
    summary.publishable === false &&
      notice(
        "bad",
        "This candidate is blocked. ",
        el("a", { href: href("closure", scope) }, "See what to change"),
      ),
    stats([
      [`Source records${shown}`, number(totals.source_records)],
      ["Final records", number(totals.final_records)],
      [`Excluded${shown}`, number(totals.excluded)],
      [`Unaccounted for${shown}`, number(totals.unaccounted)],
    ]),
    shown &&
      el(
        "p",
        { class: "muted" },
        `The figures leave out ${counted(totals.undisclosed_sources, "restricted source")}, which only an auditor can count.`,
      ),
    el(
      "div",
      { class: "pipeline" },
      el("div", { class: "card scroll centre" }, picture(diagram, scope)),
      el("div", { class: "stack" }, steps),
    ),
  ];
}
