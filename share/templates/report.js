// Builds the page: the blocks of lib/score/render/page.h, with the charts among them.

const factsNode = (facts, kind) =>
  html("dl", { class: kind }, facts.map(([name, text]) => [html("dt", {}, name), html("dd", {}, text)]));
const warningsNode = (warnings) => html("ul", { class: "warnings" }, warnings.map((text) => html("li", {}, String(text))));

function codeNode({ summary, text }) {
  const code = html("pre", {}, text);
  return summary ? html("details", {}, html("summary", {}, summary), code) : code;
}

const BLOCKS = {
  title: (text) => html("h1", {}, text),
  subheading: (text) => html("h3", {}, text),
  text: (text) => html("p", {}, text),
  origin: (text) => html("p", { class: "hint" }, text),
  code: codeNode,
  list: (items) => html("ul", {}, items.map((text) => html("li", {}, text))),
  facts: (facts) => factsNode(facts, "facts"),
  roles: (facts) => factsNode(facts, "roles"),
  warnings: warningsNode,
  table: (sheet) => tableNode(sheet),
  runs: tableNode,
  course: courseNode,
};

function tilesNode(run) {
  const tiles = [
    known(run.mean_gpus) ? [run.mean_gpus, "GPUs on average"] : [run.used_gpus, run.used_gpus === 1 ? "GPU" : "GPUs"],
    [run.cost_per_hour, "cost an hour"],
    [run.share_in_sla, "meet the SLA"],
    [run.mean_ttft_ms, "ms to the first token, mean"],
    [run.mean_tpot_ms, "ms per output token, mean"],
    [run.output_throughput_tok_s, "output tokens/s"],
  ].filter(([value]) => value != null);
  return html("div", { class: "tiles" }, tiles.map(([value, words]) =>
    html("div", {}, html("b", {}, known(value) ? figure(value) : value), html("span", {}, words))));
}

function detail(view) {
  const run = view.selected;
  if (view.runs.length === 1) return detailCharts(view);

  const failure = run.status === "failed" && "no request completed";
  const facts = [["Group", run.group], ["Failed", failure], ["Misses", run.reason],
    ["Why it lost", run.status === "feasible" && run.why], ["Settings", run.settings], ["Bottleneck", run.limit]];
  return [
    html("h3", {}, nameOf(run)),
    html("p", { class: "hint" }, "Click a row or a point to see another run."),
    factsNode(facts.filter(([, text]) => text)),
    run.warnings?.length > 0 && warningsNode(run.warnings),
    detailCharts(view),
  ];
}

// Its contents are built anew whenever the selection changes.
function liveNode(view, build) {
  const node = html("div", { class: "body" });
  view.listeners.push(() => {
    node.replaceChildren();
    drawCharts(fill(node, {}, [build(view)]));
  });
  return node;
}

// A folded section shows only its heading, until that is clicked.
function sectionNode(heading, body, folded) {
  const title = html("h2", {}, heading);
  if (!folded) return html("section", {}, title, body);
  return html("section", {}, html("details", { ontoggle: () => drawCharts(body) }, html("summary", {}, title), body));
}

// A chart goes in the section that names it, or else has one of its own.
function addChart(name, view, main, body) {
  const ownSection = (heading, build) => main.append(sectionNode(heading, liveNode(view, build), view.decides));

  if (name === "tiles") body.append(tilesNode(view.runs[0]));
  else if (name === "cost") body.prepend(liveNode(view, costChart));
  else if (name === "detail") ownSection("In detail", detail);
  else if (view.runs.length > 1) ownSection("Trade-offs", overviewCharts);
}

function buildPage({ page, runs, stages, statistics, target }) {
  const view = {
    runs, stages, statistics, target,
    isComparison: runs.length > 1 && runs[0].group != null,
    decides: page.some(({ kind }) => kind === "appendix"),
    families: nameFamilies(runs),
    listeners: [],
    select(run) {
      view.selected = run;
      for (const listener of view.listeners) listener();
    },
  };
  const main = document.querySelector("main");
  let body = main.appendChild(html("header"));

  for (const block of page) {
    if (block.kind === "heading" || block.kind === "appendix") {
      body = html("div", { class: "body" });
      main.append(sectionNode(block.body, body, block.kind === "appendix"));
    } else if (block.kind !== "chart") {
      body.append(BLOCKS[block.kind](block.body, view));
    } else if (runs.some(completed)) {
      addChart(block.body, view, main, body);
    }
  }
  document.title = page[0].body;
  drawCharts(main);
  if (runs.some(completed)) view.select(runs.find(completed));
  addEventListener("resize", () => drawCharts(main));
}

buildPage(JSON.parse(document.getElementById("data").textContent));
