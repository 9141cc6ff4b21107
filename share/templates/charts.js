// What is plotted. Each function gives figures, or null for lack of data.

const LATENCIES = {
  ttft: "TTFT",
  tpot: "TPOT",
  itl: "ITL",
  longest_itl: "Longest ITL",
  e2e_latency: "End to end",
  trajectory: "Whole task",
};
const SLA_KEYS = { ttft: "ttft_ms", tpot: "itl_ms", longest_itl: "max_itl_ms", e2e_latency: "e2e_ms" };
const LOADS = {
  concurrency: "Concurrent clients",
  requests_per_second: "Offered requests/s",
  sessions_per_second: "Offered sessions/s",
  speedup: "Speed-up of the trace",
  fraction: "Share of the KV cache",
};
const LOAD_WORD = new RegExp(`^(\\w+\\.)*(${Object.keys(LOADS).join("|")}|requests|sessions)=`);
const LOAD_PHRASE = /, [\d.e+-]+ (clients?|requests\/s|sessions\/s|x the trace's speed|of the KV cache)/;
const LEADERS = 4;

const completed = (run) => run.status !== "failed";
const nameOf = (run) => `#${run.rank} ${run.label}` + (run.group ? ` (${run.source})` : "");

function slaOf(run, latency) {
  const y = run.sla?.[SLA_KEYS[latency]];
  return { y, name: `SLA: ${figure(y)} ms` };
}

function runTip(run) {
  return [
    nameOf(run),
    run.group,
    `${figure(run.output_tok_s_per_gpu)} tokens/s per GPU, ${figure(run.output_tok_s_per_user)} per user`,
    `Mean TTFT ${figure(run.mean_ttft_ms)} ms, TPOT ${figure(run.mean_tpot_ms)} ms`,
    known(run.cost_per_hour) && `${figure(run.cost_per_hour)} an hour`,
    run.reason ? `Misses: ${run.reason}` : run.why,
  ];
}

// The runs of a family differ only in their load, which labels spell out. Files
// that have no labels and never share a group are taken for one sweep.
function nameFamilies(runs) {
  const unnamed = new Set(runs.filter((run) => run.file?.endsWith(run.label)));
  const oneSweep = groupBy(unnamed, (run) => run.group).size === unnamed.size;
  for (const run of runs) {
    const label = oneSweep && unnamed.has(run) ? run.client : run.label?.replace(LOAD_PHRASE, "");
    const name = (label ?? "").split(" ").filter((word) => !LOAD_WORD.test(word)).join(" ");
    run.family = run.group ? `${name} (${run.source})`.trim() : name || "All runs";
  }
  return groupBy(runs.filter(completed), (run) => run.family);
}

// The best few that a chart can tell apart: a search's leaders are often twins.
function leadersOf(runs) {
  const near = (a, b) => Math.abs(a - b) <= 0.05 * a;
  const twins = (a, b) =>
    a.used_gpus === b.used_gpus && near(a.mean_ttft_ms, b.mean_ttft_ms) && near(a.mean_tpot_ms, b.mean_tpot_ms);
  const leaders = [];
  for (const run of runs)
    if (leaders.length < LEADERS && !leaders.some((leader) => twins(leader, run))) leaders.push(run);
  return leaders;
}

// The selected run, beside the rest of its group or else beside the leaders.
function peersOf({ runs, selected, isComparison }) {
  const others = isComparison ? runs.filter((run) => run.group === selected.group) : leadersOf(runs);
  return [...new Set([...others, ...runs.filter((run) => run.compared && !isComparison), selected])];
}

// In a comparison, simulated runs are hollow and dashed.
function styleOf(run, name, index) {
  const hollow = run.group != null && run.source !== "measured";
  return { name, color: COLORS[index % COLORS.length], hollow, dashed: hollow, line: true };
}

// A line for each family. If colors are too few, only the peers' have one.
function familySeries(view, pointOf) {
  const families = view.families;
  const names = families.size <= COLORS.length ? [...families.keys()] : [...new Set(peersOf(view).filter(completed).map((run) => run.family))];
  const others = [...families].flatMap(([name, members]) => (names.includes(name) ? [] : members));
  const lineOf = (name, i) =>
    ({ ...styleOf(families.get(name)[0], name, i), points: families.get(name).map(pointOf).sort((a, b) => a.x - b.x) });
  return [{ name: "Others", color: GREY, radius: 2.5, opacity: 0.6, points: others.map(pointOf) }, ...names.map(lineOf)];
}

function runPoint(view, run, x, y) {
  return { x, y, tip: () => runTip(run), choose: () => view.select(run), flag: run === view.selected && `#${run.rank}` };
}

// The points that none beats on both axes, from left to right.
function paretoFront(points) {
  const front = [];
  for (const point of points.filter((p) => known(p.x) && known(p.y)).sort((a, b) => b.x - a.x || b.y - a.y))
    if (!front.length || point.y > front[0].y) front.unshift(point);
  return front;
}

function tradeOffChart(view) {
  const { runs } = view;
  const perGpu = runs.some((run) => known(run.output_tok_s_per_gpu));
  const rateOf = (run) => (perGpu ? run.output_tok_s_per_gpu : run.output_throughput_tok_s);
  const pointOf = (run) => runPoint(view, run, run.output_tok_s_per_user, rateOf(run));
  const withStatus = (status) => runs.filter((run) => run.status === status).map(pointOf);
  const front = paretoFront(withStatus("feasible")).map((point) => ({ ...point, flag: null }));
  const dots = runs.length > 500 ? { radius: 2.2, opacity: 0.45 } : { opacity: 0.7 };
  const lacking = runs.filter((run) => !known(rateOf(run)) || !known(run.output_tok_s_per_user)).length;
  const series = view.isComparison
    ? [{ name: "Pareto front", color: GREY, line: true, radius: 0, points: front },
       ...familySeries(view, pointOf).map((each) => ({ ...each, line: false, radius: 5 }))]
    : [{ name: "Misses a limit", color: GREY, ...dots, points: withStatus("infeasible") },
       { name: "Qualifies", color: COLORS[0], ...dots, points: withStatus("feasible") },
       { name: "Pareto front", color: COLORS[1], line: true, points: front }];

  return xyChart({
    id: "trade-off",
    title: `Throughput${perGpu ? " per GPU" : ""} against speed per user`,
    note: lacking > 0 && `Not shown, for lack of figures: ${lacking}`,
    size: "broad",
    height: 310,
    x: { title: "Output tokens/s per user" },
    y: { title: `Output tokens/s${perGpu ? " per GPU" : ""}` },
    series,
  });
}

// What each fleet costs, in money or else in GPUs, against how it serves.
function costChart(view) {
  const { runs } = view;
  const priced = view.target !== "min_gpus" && runs.some((run) => known(run.cost_per_hour));
  const seeksLeast = ["cost", "min_gpus"].includes(view.target);
  if (view.isComparison || runs.length < 2 || !(priced || seeksLeast)) return null;

  const falls = (run) => seeksLeast && known(run.attainment_under_scenario);
  const shareOf = (run) => (falls(run) ? run.attainment_under_scenario : run.sla_attainment);
  const pointOf = (run) => ({
    ...runPoint(view, run, priced ? run.cost_per_hour : run.used_gpus, seeksLeast ? shareOf(run) : run.output_throughput_tok_s),
    flag: run.compared ? run.compared + (falls(run) ? ", under a scenario" : "") : (run === view.selected && `#${run.rank}`),
  });
  const proposed = (test) => runs.filter((run) => !run.compared && test(run)).map(pointOf);
  const asked = seeksLeast ? view.selected.sla?.attainment : NaN;

  return xyChart({
    id: "cost",
    title: `${seeksLeast ? "Requests within the SLA" : "Throughput"} against ${priced ? "cost" : "GPUs"}`,
    size: "whole",
    height: 260,
    x: { title: priced ? "Cost an hour" : "GPUs", whole: !priced },
    y: seeksLeast ? { title: "Share of requests", nines: true } : { title: "Output tokens/s" },
    limit: { y: asked, name: `Asked for: ${figure(100 * asked)}%` },
    series: [
      { name: "Misses a limit", color: GREY, radius: 5, opacity: 0.8, points: proposed((run) => run.status === "infeasible" && !falls(run)) },
      { name: "Fails a scenario (its share then)", color: COLORS[7], radius: 5, opacity: 0.7, points: proposed(falls) },
      { name: "Qualifies", color: COLORS[0], radius: 5, opacity: 0.8, points: proposed((run) => run.status === "feasible") },
      { name: "Compared", color: COLORS[1], radius: 6, points: runs.filter((run) => run.compared).map(pointOf) },
    ],
  });
}

// One for each kind of load that varies; if none does, against the rate served.
function loadCharts(view, latency) {
  const { runs } = view;
  const key = `mean_${latency}_ms`;
  const loads = Object.entries(LOADS)
    .map(([name, title]) => [title, (run) => run.load?.[name]])
    .filter(([, loadOf]) => new Set(runs.map(loadOf).filter(known)).size > 1);
  const axes = loads.length ? loads : [["Served requests/s", (run) => run.request_throughput_rps]];

  return axes.map(([title, loadOf]) => xyChart({
    id: `load-${latency}`,
    title: `${LATENCIES[latency]} against load`,
    height: 310,
    quiet: true,
    x: { title, log: true, marked: loads.length > 0 },
    y: { title: `Mean ${LATENCIES[latency]}, ms`, log: true },
    limit: slaOf(view.selected, latency),
    series: familySeries(view, (run) =>
      ({ ...runPoint(view, run, loadOf(run), run[key]), low: run[`low_${key}`], high: run[`high_${key}`] })),
  }));
}

function overviewCharts(view) {
  const families = familySeries(view, () => ({})).filter((each) => each.points.length);
  const hasRanges = view.runs.some((run) => known(run.low_mean_ttft_ms));
  const loads = [...loadCharts(view, "ttft"), ...loadCharts(view, "tpot")].filter(Boolean);
  const key = legend(families, hasRanges && "A pale bar holds 80% of real runs");
  return html("div", { class: "charts" },
    !view.decides && costChart(view),
    tradeOffChart(view),
    loads.length > 0 && html("div", { class: "loads" }, html("div", { class: "charts" }, loads), key));
}

function distributionChart(view, peers, latency) {
  const title = LATENCIES[latency];
  const pointsOf = (run) => run.percentiles[latency].map((y, x) =>
    ({ x, y, tip: () => [nameOf(run), `${title}, ${view.statistics[x]}: ${figure(y)} ms`] }));

  return xyChart({
    id: `distribution-${latency}`,
    title: `${title}, by percentile`,
    size: "narrow",
    height: 220,
    quiet: true,
    x: { title: "Percentile", names: view.statistics.map((name) => name.replace("median", "p50").replace(/^p/, "")) },
    y: { title: "ms", log: true },
    limit: slaOf(view.selected, latency),
    series: peers.map((run, i) => ({ ...styleOf(run, nameOf(run), i), radius: 3.5, points: pointsOf(run) })).reverse(),
  });
}

function stageChart(view, peers) {
  const colors = [4, 1, 5, 7, 0, 6, 2, 3].map((i) => COLORS[i]);
  const tip = (run, i) =>
    [nameOf(run), `${view.stages[i]}: ${figure(run.stages[i])} ms, ${figure((100 * run.stages[i]) / run.mean_ttft_ms)}%`];

  return stackedChart({
    id: "stages",
    title: "Mean TTFT, by stage",
    size: "whole",
    x: { title: "ms" },
    parts: view.stages.map((name, i) => ({ name, color: colors[i] ?? GREY })),
    bars: peers.map((run) => ({ name: nameOf(run), values: run.stages, tip: (i) => tip(run, i) })),
  });
}

function timeCharts(run) {
  if (!run?.series) return [];
  const capacity = run.kv_capacity_tokens;
  const frame = { size: "half", height: 220, x: { title: "Time, s" } };
  const over = (key, name, color, unit, scale = 1) => ({
    name, color, line: true, area: true, radius: 0,
    points: (run.series[key] ?? []).map((value, i) => {
      const x = (i * run.series.interval_ms) / 1000;
      return { x, y: value * scale, tip: () => [`At ${figure(x)} s`, `${name}: ${figure(value)} ${unit}`] };
    }),
  });

  return [
    xyChart({
      ...frame,
      id: "queue",
      title: `Queue of #${run.rank} over time`,
      y: { title: "Requests", whole: true },
      series: [over("running_requests", "Running", COLORS[0], "requests"), over("queued_requests", "Queued", COLORS[7], "requests")],
    }),
    xyChart({
      ...frame,
      id: "kv",
      title: `KV use of #${run.rank} over time`,
      y: { title: capacity ? `% of ${figure(capacity)} tokens` : "Tokens" },
      series: [over("kv_used_tokens", "Held by requests", COLORS[2], "tokens", capacity ? 100 / capacity : 1)],
    }),
  ];
}

function detailCharts(view) {
  const peers = peersOf(view);
  const distributions = Object.keys(LATENCIES).map((latency) => distributionChart(view, peers, latency));
  const plotted = peers.map((run, i) => styleOf(run, nameOf(run), i)).filter((_, i) => completed(peers[i]));

  return [
    html("div", { class: "charts" }, distributions),
    distributions.some(Boolean) && legend(plotted),
    html("div", { class: "charts" }, stageChart(view, peers), timeCharts([view.selected, ...peers].find((run) => run.series))),
  ];
}
