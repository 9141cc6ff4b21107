// Axes, marks and legends. Nothing here knows what is plotted.

const COLORS = ["#1f66c1", "#e07b00", "#16946b", "#c2408a", "#7553c9", "#2aa7c7", "#8a6d1d", "#c8372d"];
const GREY = "#aab3c0";

// Each scale has ticks, a name for each, and place(), from a value to 0..1.
function linearScale(end, count, whole) {
  const rough = Math.max(end / (count + 1), whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10, 20].find((factor) => factor * power >= rough);
  const ticks = Array.from({ length: Math.floor(end / step) + 1 }, (_, i) => i * step);
  return { ticks, name: figure, place: (value) => value / end };
}

function logScale(least, most, count) {
  const [low, high] = [Math.log10(least / 1.2), Math.log10(most * 1.2)];
  const factors = high - low > count / 2.5 ? [1] : [1, 2, 5];
  const ticks = [];
  for (let power = Math.floor(low); power <= high; power++) ticks.push(...factors.map((f) => f * 10 ** power));
  const place = (value) => (Math.log10(value) - low) / (high - low);
  return { ticks: ticks.filter((tick) => place(tick) >= 0 && place(tick) <= 1), name: figure, place, log: true };
}

// Shares of 1, spread so that 90%, 99% and 99.9% are as far apart as 0 and 90%.
function ninesScale(least) {
  const nines = (share) => -Math.log10(1.0003 - share);
  const ticks = [0, 0.5, 0.9, 0.95, 0.99, 0.999, 1].filter((_, i, all) => i > 3 || all[i + 1] > least);
  const place = (share) => (nines(share) - nines(ticks[0]) + 0.15) / (nines(1) - nines(ticks[0]) + 0.55);
  return { ticks, name: (share) => `${figure(100 * share)}%`, place };
}

// An axis has a title, and may have: names, for the values 0, 1, 2...; nines,
// for shares near 1; an end; whole, for counts; log, to allow that scale for
// values far apart; and marked, for ticks at the values themselves if they are few.
function scaleOf(axis, values, count) {
  if (axis.names) {
    const place = (i) => (i + 0.4) / (axis.names.length - 0.2);
    return { ticks: [...axis.names.keys()], name: (i) => axis.names[i], place };
  }
  const least = values.reduce((a, b) => Math.min(a, b));
  const most = values.reduce((a, b) => Math.max(a, b));
  if (axis.nines) return ninesScale(least);
  const wide = axis.log && least > 0 && most / least > (axis.marked ? 7 : 30);
  const scale = wide ? logScale(least, most, count) : linearScale(axis.end ?? (most || 1) * 1.06, count, axis.whole);
  const distinct = [...new Set(values)].sort((a, b) => a - b);
  const apart = (value, i) => !i || scale.place(value) - scale.place(distinct[i - 1]) > 0.08;
  return axis.marked && distinct.every(apart) ? { ...scale, ticks: distinct } : scale;
}

function legend(entries, note) {
  const entry = ({ name, color, hollow }) =>
    html("span", {}, html("i", { style: `color: ${color}; background: ${hollow ? "none" : color}` }), name);
  return html("div", { class: "legend" }, entries.filter(({ name }) => name).map(entry), note && html("span", {}, note));
}

// drawCharts() calls draw(canvas, width), once the figure is on the page.
function chart({ id, title, size, height, entries, note }, draw) {
  const canvas = svg("svg", { height, role: "img", "aria-label": title, onmouseleave: showTooltip });
  const node = html("figure", { "data-chart": id, class: size }, html("figcaption", {}, title), canvas, legend(entries, note));
  node.draw = () => {
    canvas.replaceChildren();
    draw(canvas, node.clientWidth);
  };
  return node;
}

function drawCharts(root) {
  for (const node of root.querySelectorAll("figure")) node.draw();
}

const axisTitle = (axis, scale) => axis.title + (scale.log ? " (log scale)" : "");

function drawBottomAxis(canvas, box, axis, scale) {
  for (const tick of scale.ticks) {
    const x = box.left + scale.place(tick) * (box.right - box.left);
    canvas.append(
      svg("line", { class: "grid", x1: x, x2: x, y1: box.top, y2: box.bottom }),
      svg("text", { x, y: box.bottom + 15, "text-anchor": "middle" }, scale.name(tick)));
  }
  const middle = (box.left + box.right) / 2;
  canvas.append(svg("text", { x: middle, y: box.bottom + 32, "text-anchor": "middle" }, axisTitle(axis, scale)));
}

function drawLeftAxis(canvas, box, axis, scale) {
  for (const tick of scale.ticks) {
    const y = box.bottom - scale.place(tick) * (box.bottom - box.top);
    canvas.append(
      svg("line", { class: "grid", x1: box.left, x2: box.right, y1: y, y2: y }),
      svg("text", { x: box.left - 6, y: y + 4, "text-anchor": "end" }, scale.name(tick)));
  }
  const transform = `translate(11 ${(box.top + box.bottom) / 2}) rotate(-90)`;
  canvas.append(svg("text", { transform, "text-anchor": "middle" }, axisTitle(axis, scale)));
}

// One path holds all the dots of a series, so that thousands draw at once.
function drawSeries(canvas, series, px, py) {
  const { points, color, radius = 4 } = series;
  const path = (d, style) => canvas.append(svg("path", { d, fill: "none", stroke: color, ...style }));
  const line = `M${points.map((p) => `${px(p.x)},${py(p.y)}`).join("L")}`;
  const dots = [...new Set(points.map((p) => `M${px(p.x)},${py(p.y)}h0`))].join("");
  const ranges = points.filter((p) => known(p.low)).map((p) => `M${px(p.x)},${py(p.low)}V${py(p.high)}`);

  if (series.area) path(`${line}V${py(0)}H${px(points[0].x)}z`, { fill: color, stroke: "none", opacity: 0.12 });
  if (ranges.length) path(ranges.join(""), { "stroke-width": 7, opacity: 0.25 });
  if (series.line) path(line, { "stroke-width": 1.8, "stroke-dasharray": series.dashed ? "5 4" : null });
  if (radius) path(dots, { "stroke-width": 2 * radius, "stroke-linecap": "round", "stroke-opacity": series.opacity });
  if (series.hollow) path(dots, { "stroke-width": 2 * radius - 3, "stroke-linecap": "round", stroke: "var(--paper)" });
}

// A band is [from, to], and a mark is { x, name, color }. Names that would overlap are left out.
function drawMoments(canvas, box, px, bands, marks) {
  for (const [from, to] of bands) {
    const width = Math.max(1, px(to) - px(from));
    canvas.append(svg("rect", { x: px(from), y: box.top, width, height: box.bottom - box.top, fill: "var(--missed)" }));
  }
  let free = 0;
  for (const { x, name, color } of marks) {
    const half = 3 * name.length;
    canvas.append(svg("path", { d: `M${px(x)},${box.top}V${box.bottom}`, stroke: color, "stroke-dasharray": "4 3" }));
    if (px(x) - half < free) continue;
    canvas.append(svg("text", { x: px(x), y: box.top - 4, "text-anchor": "middle", style: `fill: ${color}` }, name));
    free = px(x) + half + 2;
  }
}

// The nearest point answers the pointer, so that small dots are easy to hit.
function followPointer(canvas, points, px, py) {
  const ring = canvas.appendChild(svg("circle", { class: "ring" }));
  const nearest = (event) => {
    const { left, top } = canvas.getBoundingClientRect();
    let [best, least] = [null, 30];
    for (const point of points) {
      const distance = Math.hypot(px(point.x) + left - event.clientX, py(point.y) + top - event.clientY);
      if (distance <= least) [best, least] = [point, distance];
    }
    return best;
  };
  canvas.onmousemove = canvas.onmouseleave = (event) => {
    const point = event.type === "mousemove" && nearest(event);
    fill(ring, point ? { cx: px(point.x), cy: py(point.y), r: 6 } : { r: 0 }, []);
    canvas.style.cursor = point?.choose ? "pointer" : "";
    showTooltip(event, point && point.tip());
  };
  canvas.onclick = (event) => nearest(event)?.choose?.();
}

// A series has a name, a color and points, and may have line, dashed, area,
// hollow, radius and opacity. A point has x, y and tip(), and may have low and
// high, choose(), and a flag to write beside it. A limit is { y, name }.
// Charts with one margin line up. Null if there is nothing to plot.
function xyChart({ x, y, series, limit, bands = [], marks = [], margin, height = 250, quiet, ...frame }) {
  const shown = series
    .map((each) => ({ ...each, points: each.points.filter((p) => known(p.x) && known(p.y)) }))
    .filter((each) => each.points.length);
  const points = shown.flatMap((each) => each.points);
  if (!points.length) return null;

  return chart({ ...frame, height, entries: quiet ? [] : shown }, (canvas, width) => {
    const heights = [...points.flatMap((p) => [p.y, p.low, p.high]), limit?.y].filter(known);
    const ys = scaleOf(y, heights, height / 50);
    const left = margin ?? 26 + 6.5 * Math.max(...ys.ticks.map((tick) => ys.name(tick).length));
    const box = { left, right: width - 14, top: marks.length ? 18 : 10, bottom: height - 38 };
    const xs = scaleOf(x, points.map((p) => p.x), width / 70);
    const px = (value) => Math.round(box.left + xs.place(value) * (box.right - box.left));
    const py = (value) => Math.round(box.bottom - ys.place(value) * (box.bottom - box.top));

    drawMoments(canvas, box, px, bands, marks);
    drawBottomAxis(canvas, box, x, xs);
    drawLeftAxis(canvas, box, y, ys);
    for (const each of shown) drawSeries(canvas, each, px, py);
    if (known(limit?.y)) {
      const at = py(limit.y);
      canvas.append(
        svg("path", { d: `M${box.left},${at}H${box.right}`, stroke: "var(--alarm)", "stroke-dasharray": "2 3" }),
        svg("text", { class: "halo", x: box.left + 4, y: at < box.top + 14 ? at + 13 : at - 4 }, limit.name));
    }
    for (const point of points.filter((p) => p.flag)) {
      const [cx, cy] = [px(point.x), py(point.y)];
      canvas.append(
        svg("circle", { class: "ring", cx, cy, r: 7 }),
        svg("text", { class: "halo", x: cx, y: cy < 24 ? cy + 20 : cy - 11, "text-anchor": "middle" }, point.flag));
    }
    followPointer(canvas, points, px, py);
  });
}

// A bar has a name, a value for each of the parts, and tip(part).
function stackedChart({ x, parts, bars, ...frame }) {
  const PITCH = 40;
  const total = (bar) => bar.values.reduce((sum, value) => sum + value, 0);
  const shown = bars.filter(total);
  if (!shown.length) return null;

  const height = shown.length * PITCH + 46;
  const entries = parts.filter((_, i) => shown.some((bar) => bar.values[i] > 0));
  return chart({ ...frame, height, entries }, (canvas, width) => {
    const box = { left: 6, right: width - 60, top: 6, bottom: height - 38 };
    const scale = scaleOf(x, shown.map(total), width / 90);
    const length = (value) => scale.place(value) * (box.right - box.left);

    drawBottomAxis(canvas, box, x, scale);
    shown.forEach((bar, row) => {
      const y = box.top + row * PITCH + 18;
      let at = box.left;
      canvas.append(svg("text", { class: "name", x: at, y: y - 5 }, bar.name));
      bar.values.forEach((value, i) => {
        if (!(value > 0)) return;
        const pointer = { onmousemove: (event) => showTooltip(event, bar.tip(i)), onmouseleave: showTooltip };
        canvas.append(svg("rect", { x: at, y, width: length(value), height: 17, fill: parts[i].color, ...pointer }));
        at += length(value);
      });
      canvas.append(svg("text", { class: "halo", x: at + 6, y: y + 13 }, figure(total(bar))));
    });
  });
}
