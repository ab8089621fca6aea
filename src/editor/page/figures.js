// The figures beside the form, and the list of problems. Every number comes formatted from the server.

/** @import {Bar, Figures, Problem, Scenario} from "./types.js" */
import { all, byId, control, div, make, span } from "./dom.js";
import { refresh, state } from "./session.js";

let tab = sessionStorage.getItem("tab") ?? "usage";
/** The ranks of the scenarios that are unfolded. */
const unfolded = new Set([0]);

const openFlow = () => state.view.model.flows.find(({ key }) => key === state.page);

export function question() {
  const flow = openFlow();
  const [profile, product, reliability, confidence] = ["profile", "product", "reliability", "confidence"].map(
    (id) => control(id).value,
  );
  const graph = tab === "graph" ? (flow?.session ? "session" : (flow?.name ?? "")) : null;
  return { profile: profile || null, product: product || state.view.product, reliability, confidence, graph };
}

/** @param {string} text */
const remark = (text) => make("p", { className: "remark" }, text[0].toUpperCase() + text.slice(1));

/** @param {number} part */
function fill(part) {
  const bar = span("fill");
  bar.style.width = `${100 * part}%`;
  return bar;
}

/** The interval of an estimate, on a track that ends at `most`. @param {[number, number]} interval @param {number} most */
function whisker([low, high], most) {
  const line = span("whisker");
  line.style.left = `${(100 * low) / most}%`;
  line.style.width = `${(100 * (high - low)) / most}%`;
  return line;
}

/** @param {string} title @param {Bar[]} rows */
function bars(title, rows) {
  const most = Math.max(...rows.map(({ part, interval }) => interval?.[1] ?? part ?? 0)) || 1;
  const bar = (/** @type {Bar} */ { label, detail, part, interval, text, visits }) => {
    const own = (detail || label) === (openFlow()?.session ? "session" : openFlow()?.name);
    const element = div(
      own ? "bar own" : "bar",
      span("label", label),
      span("track", fill((part ?? 0) / most), ...(interval ? [whisker(interval, most)] : [])),
      span("value", text),
    );
    element.title = `${label}${detail ? ` (${detail})` : ""}: ${visits} visits in a use`;
    return element;
  };
  return rows.length ? [make("h3", {}, title), ...rows.map(bar)] : [];
}

/** @param {Scenario} scenario @param {number} rank @param {Scenario[]} others */
function scenario({ part, text, length, steps, hidden }, rank, others) {
  const gist =
    rank === 0 ? "the likeliest use" : (steps.find(({ usual }) => !usual)?.text ?? "the same steps, repeated or fewer");
  const summary = make(
    "summary",
    { className: "bar" },
    span("label", `${length} · ${gist}`),
    span("track", fill(part / others[0].part)),
    span("value", text),
  );
  const list = steps.map(({ text, system, usual }) =>
    make("li", { className: `${system ? "system" : ""} ${usual ? "" : "unusual"}` }, text),
  );
  const details = make(
    "details",
    { open: unfolded.has(rank) },
    summary,
    make("ol", {}, ...list),
    ...(hidden ? [remark(`and ${hidden} more`)] : []),
  );
  details.ontoggle = () => (details.open ? unfolded.add(rank) : unfolded.delete(rank));
  return details;
}

/** @type {Record<string, (figures: Figures) => Node[]>} */
const PANELS = {
  usage: ({ use_cases, severities, steps, hidden, states }) => [
    ...bars("Use cases, by their share of all steps", use_cases),
    ...bars("Uses with a step of this severity or worse", severities),
    ...bars("Steps, by their share", steps),
    remark(
      `${hidden ? `${hidden} rarer steps are not shown. ` : ""}The chain ${states ? `has ${states}` : "does not fit"}.`,
    ),
  ],
  graph({ graph }) {
    if (!graph || graph.why) return graph?.why ? [remark(graph.why)] : [];
    const picture = make("img", {
      src: `data:image/svg+xml,${encodeURIComponent(graph.svg)}`,
      alt: `The flow graph of ${graph.name}`,
      title: "Click to zoom",
    });
    picture.onclick = () => byId("panel").classList.toggle("zoomed");
    const legend = "A box gives its visits in one use, and an edge its probability unless that is 100%.";
    return [picture, ...[legend, ...graph.notes].map(remark)];
  },
  scenarios: ({ scenarios: { why, all, mass, proven } }) =>
    why
      ? [remark(why)]
      : [
          make(
            "h3",
            {},
            `The ${all.length} most likely make up ${mass} of all use${proven ? "" : "; their order is unproven"}`,
          ),
          ...all.map(scenario),
        ],
  plan({ plan: { why, claim, reach } }) {
    if (why) return [remark(why)];
    /** @param {"th" | "td"} tag @param {string[]} texts */
    const row = (tag, texts) =>
      make(
        "tr",
        {},
        ...texts.map((text, at) => make(tag, { className: reach.columns[at].numeric ? "value" : "" }, text)),
      );
    const table = make(
      "table",
      {},
      row(
        "th",
        reach.columns.map(({ name }) => name),
      ),
      ...reach.rows.map((cells) =>
        row(
          "td",
          cells.map(({ text }) => text),
        ),
      ),
    );
    return [make("p", {}, claim), ...(reach.rows.length ? [make("h3", {}, reach.title), table] : [])];
  },
};

/** @param {string} id @param {string[][]} options @param {string | null} asked */
function fillBinding(id, options, asked) {
  const select = control(id);
  const wanted = select.children.length ? select.value : asked;
  if (select.dataset.options === String(options)) return;
  select.dataset.options = String(options);
  select.replaceChildren(
    ...options.map(([value, label]) => make("option", { value, selected: value === wanted }, label)),
  );
  /** @type {HTMLElement} */ (select.parentElement).hidden = !options.some(([value]) => value);
}

/** @type {Figures | null} */
let drawn = null;
let listed = "";

/** @param {(problem: Problem) => void} visit */
export function showFigures(visit) {
  const { figures, view, problems } = state;
  const named = (/** @type {string} */ name) => [name, name];
  fillBinding("profile", [["", "All users"], ...view.model.profiles.map(named)], view.profile);
  fillBinding(
    "product",
    [...new Set([...view.model.products, ...(view.product ? [view.product] : [])])].map(named),
    view.product,
  );
  Object.assign(document.body.dataset, {
    tab,
    figures: state.working ? "working" : state.current ? "current" : "stale",
  });
  for (const button of all(document, "[role=tab]")) button.ariaSelected = String(button.dataset.tab === tab);
  byId("panel").hidden = tab === "source";
  byId("source").hidden = tab !== "source";
  const listedNow = JSON.stringify(problems);
  if (listed !== listedNow) {
    listed = listedNow;
    const item = (/** @type {Problem} */ problem) =>
      make(
        "button",
        {
          className: problem.error ? "error" : "warning",
          title: [problem.message, ...problem.notes].join("\n"),
          onclick: () => visit(problem),
        },
        problem.message,
      );
    byId("problems").replaceChildren(
      ...problems.toSorted((one, other) => Number(other.error) - Number(one.error)).map(item),
    );
  }
  if (!figures)
    byId("panel").replaceChildren(remark(state.working ? "Working…" : "The figures come once the errors are fixed."));
  if (!figures || figures === drawn) return;
  drawn = figures;
  for (const [id, text] of [
    ["length", figures.length],
    ["tests", figures.plan.tests],
    ["steps", figures.plan.steps],
    ["time", figures.time ?? "–"],
    ["cost", figures.plan.time],
  ])
    byId(id).textContent = text ?? "–";
  byId("tiles").classList.toggle("timed", figures.time !== null);
  byId("estimated").textContent = figures.estimated;
  document.body.classList.toggle("estimated", Boolean(figures.estimated));
  byId("target").title = figures.plan.why ?? "";
  byId("target").classList.toggle("wrong", Boolean(figures.plan.why));
  byId("panel").replaceChildren(...(PANELS[tab]?.(figures) ?? []));
}

/** @param {() => void} turned */
export function listenToFigures(turned) {
  for (const id of ["profile", "product", "reliability", "confidence"]) byId(id).oninput = refresh;
  for (const button of all(document, "[role=tab]")) {
    button.onclick = () => {
      tab = button.dataset.tab ?? tab;
      sessionStorage.setItem("tab", tab);
      drawn = null;
      if (tab === "graph") refresh();
      turned();
    };
  }
}
