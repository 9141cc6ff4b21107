// One run over time: its load, replicas and tail latency, with its failures marked.

const ROLE_COLORS = { aggregated: COLORS[2], prefill: COLORS[4], decode: COLORS[2], encoder: COLORS[5] };
const EVENT_WORDS = { lost: "lost", noticed: "noticed", returned: "back" };

function timeUnit(seconds) {
  if (seconds >= 3 * 3600) return { name: "hours", seconds: 3600 };
  return seconds >= 600 ? { name: "minutes", seconds: 60 } : { name: "seconds", seconds: 1 };
}

// One mark for all the workers that change together, as those of a node do.
function marksOf(events, unit) {
  return [...groupBy(events, (event) => `${event.at_seconds} ${event.change}`).values()].map(([first, ...rest]) => ({
    x: first.at_seconds / unit.seconds,
    name: (first.change === "lost" ? `${rest.length + 1} ` : "") + EVENT_WORDS[first.change],
    color: first.change === "lost" ? "var(--alarm)" : "var(--soft)",
  }));
}

function courseNode({ over_time: course, sla }) {
  const seconds = course.interval_seconds * course.offered_rps.length;
  const unit = timeUnit(seconds);
  const end = seconds / unit.seconds;
  const point = (name, x, y) => ({ x, y, tip: () => [`At ${figure(x)} ${unit.name}`, `${name}: ${figure(y)}`] });

  const curve = (key, name, color) => ({
    name, color, line: true, radius: course[key].length > 1 ? 0 : 3,
    points: course[key].map((y, i) => point(name, ((i + 0.5) * course.interval_seconds) / unit.seconds, y)),
  });
  // Each count holds until the next.
  const steps = (counts, key, name, style) => ({
    name, line: true, radius: 0, ...style,
    points: counts[key].flatMap((y, i) => [counts.at_seconds[i], counts.at_seconds[i + 1] ?? seconds]
      .map((at) => point(name, Math.min(at, seconds) / unit.seconds, y))),
  });
  const replicas = Object.entries(course.replicas ?? {}).flatMap(([role, counts]) => {
    const [color, prefix] = [ROLE_COLORS[role], role === "aggregated" ? "" : `${role} `];
    const idle = counts.paid.some((paid, i) => paid !== counts.serving[i]);
    const serving = steps(counts, "serving", `${prefix}serving`, { color, area: true });
    return idle ? [steps(counts, "paid", `${prefix}paid for`, { color: GREY }), serving] : [serving];
  });
  const changes = replicas.some(({ points }) => points.some(({ y }) => y !== points[0].y));

  const bands = (course.outside_sla ?? []).map((span) => span.map((at) => Math.min(at, seconds) / unit.seconds));
  const frame = { size: "half", height: 190, margin: 62, bands, marks: marksOf(course.events ?? [], unit),
    x: { title: `Time, ${unit.name}`, end } };
  const tail = (latency, color) => xyChart({
    ...frame, id: `course-${latency}`, title: `p99 ${LATENCIES[latency]}`, quiet: true, y: { title: "ms", log: true },
    limit: slaOf({ sla }, latency), series: [curve(`p99_${latency}_ms`, `p99 ${LATENCIES[latency]}, ms`, color)],
  });
  const load = [{ ...curve("offered_rps", "offered", COLORS[0]), area: true }];
  if (course.failed_requests?.some(Boolean)) {
    const lost = curve("failed_requests", "lost", COLORS[7]);
    load.push({ ...lost, points: lost.points.map(({ x, y }) => point("lost", x, y / course.interval_seconds)) });
  }

  return html("div", {},
    html("div", { class: "charts" },
      xyChart({ ...frame, id: "course-load", title: "Load", y: { title: "Requests/s" }, series: load }),
      changes && xyChart({ ...frame, id: "course-replicas", title: "Replicas", y: { title: "Workers", whole: true }, series: replicas }),
      tail("ttft", COLORS[1]),
      tail("tpot", COLORS[3])),
    bands.length > 0 && legend([{ name: "Minutes outside the SLA", color: "var(--missed)" }]),
    frame.marks.length > 0 && html("div", { class: "legend" }, "Dashed lines mark when workers are lost, when the router notices, and when they are back."));
}
