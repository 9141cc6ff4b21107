// Builds the page: the blocks of lib/score/render/page.h, with the charts among them.

const factsNode = (facts, kind) =>
  html("dl", { class: kind }, facts.map(([name, text]) => [html("dt", {}, name), html("dd", {}, text)]));
const warningsNode = (warnings) => html("ul", { class: "warnings" }, warnings.map((text) => html("li", {}, String(text))));

const BLOCKS = {
  title: (text) => html("h1", {}, text),
  heading: (text) => html("h2", {}, text),
  text: (text) => html("p", {}, text),
  origin: (text) => html("p", { class: "hint" }, text),
  code: (text) => html("pre", {}, text),
  facts: (facts) => factsNode(facts, "facts"),
  roles: (facts) => factsNode(facts, "roles"),
  warnings: warningsNode,
  table: (sheet) => tableNode(sheet),
  runs: tableNode,
};

function tilesNode(run) {
  const tiles = [
    [run.cost_per_hour, "an hour"],
    [run.mean_ttft_ms, "ms to the first token"],
    [run.mean_tpot_ms, "ms per output token"],
    [run.output_throughput_tok_s, "output tokens/s"],
    [run.output_tok_s_per_gpu, "tokens/s per GPU"],
    [run.output_tok_s_per_user, "tokens/s per user"],
    [run.bottleneck, "is the bottleneck"],
  ].filter(([value]) => value != null);
  return html("div", { class: "tiles" }, tiles.map(([value, words]) =>
    html("div", {}, html("b", {}, known(value) ? figure(value) : value), html("span", {}, words))));
}

function overview(view) {
  return [html("h2", {}, "Trade-offs"), overviewCharts(view)];
}

function detail(view) {
  const run = view.selected;
  if (view.runs.length === 1) return [html("h2", {}, "In detail"), detailCharts(view)];

  const failure = run.status === "failed" && "no request completed";
  const facts = [["Group", run.group], ["Failed", failure], ["Misses", run.reason],
    ["Why it lost", run.status === "feasible" && run.why], ["Settings", run.settings], ["Bottleneck", run.limit]];
  return [
    html("h2", {}, `In detail: ${nameOf(run)}`),
    html("p", { class: "hint" }, "Click a row or a point to see another run."),
    factsNode(facts.filter(([, text]) => text)),
    run.warnings?.length > 0 && warningsNode(run.warnings),
    detailCharts(view),
  ];
}

// A section that is built anew whenever the selection changes.
function liveSection(view, build) {
  const section = html("section");
  view.listeners.push(() => {
    section.replaceChildren();
    drawCharts(fill(section, {}, build(view)));
  });
  return section;
}

function buildPage({ page, runs, stages, statistics, target }) {
  const isComparison = runs.length > 1 && runs[0].group != null;
  const view = {
    runs, stages, statistics, target, isComparison,
    families: nameFamilies(runs),
    listeners: [],
    select(run) {
      view.selected = run;
      for (const listener of view.listeners) listener();
    },
  };
  const parts = [html("header")];

  for (const { kind, body } of page) {
    if (kind === "heading") parts.push(html("section"));
    parts.at(-1).append(BLOCKS[kind](body, view));
  }
  const main = fill(document.querySelector("main"), {}, parts);
  document.title = page[0].body;
  if (!runs.some(completed)) return;

  const listings = parts.filter((part) => part.querySelector(".runs"));
  if (!isComparison) parts[1].querySelector(".facts")?.before(tilesNode(runs[0]));
  if (runs.length > 1) listings[0].before(liveSection(view, overview));
  (listings.at(-1) ?? parts[1]).after(liveSection(view, detail));
  view.select(runs.find(completed));
  addEventListener("resize", () => drawCharts(main));
}

buildPage(JSON.parse(document.getElementById("data").textContent));
