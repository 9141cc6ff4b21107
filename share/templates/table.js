// A sheet as a table that sorts. A long one also has pages and a filter.

const PAGE_ROWS = 10;
const DECISION_ROWS = 5; // so that the scenarios below a ranking stay in sight
const LONG_TEXT = 36;

// A dotted key may wrap after a dot.
const breakable = (text) => text.split(/(?<=[a-z]\.)(?=[a-z_]+[._:])/).map((part, i) => [i > 0 && html("wbr"), part]);

function cellNode(cell, column) {
  const isBar = column.left && known(cell.value);
  const wraps = column.caption ? "caption" : cell.text.length > LONG_TEXT && "long";
  return html("td", { class: column.left ? `left ${wraps || ""}`.trim() : null },
    isBar ? html("span", { class: "bar", style: `width: ${100 * cell.value}%` }) : breakable(cell.text),
    cell.versus && html("small", {}, cell.versus),
    cell.range && html("small", {}, `[${cell.range}]`));
}

function bandRow(columns) {
  const cells = [];
  columns.forEach(({ band }, i) => {
    if (i && band === columns[i - 1].band) cells.at(-1).colSpan++;
    else cells.push(html("th", { class: band && "band" }, band));
  });
  return columns.some(({ band }) => band) && html("tr", {}, cells);
}

// A figure that is not known comes last, whichever way the others go.
function byColumn(index, sign) {
  const collator = new Intl.Collator("en", { numeric: true });
  return ({ cells: { [index]: a } }, { cells: { [index]: b } }) =>
    known(b.value) - known(a.value) || sign * (known(a.value) ? a.value - b.value : collator.compare(a.text, b.text));
}

function rowsOnPage(count, view) {
  if (view?.decides && count > PAGE_ROWS) return DECISION_ROWS;
  return count > 3 * PAGE_ROWS ? PAGE_ROWS : count;
}

// With a view, row i is about its run i, and a click selects that.
function tableNode(sheet, view) {
  const grouped = sheet.rows.some((row) => row.group);
  const columns = grouped ? [{ title: "group", left: true }, ...sheet.columns] : sheet.columns;
  const rows = sheet.rows.map(({ group, tone, cells }, i) =>
    ({ group, tone, run: view?.runs[i], cells: grouped ? [{ text: group ?? "" }, ...cells] : cells }));
  const body = html("tbody");
  const count = html("span");
  const filter = html("input", { type: "search", placeholder: "Filter, as in: TP2 sglang", "aria-label": "Filter", oninput: () => show(0) });
  const back = html("button", { onclick: () => show(start - pageRows) }, "Previous");
  const next = html("button", { onclick: () => show(start + pageRows) }, "Next");
  const pageRows = rowsOnPage(rows.length, view);
  let start = 0;

  function rowNode({ run, cells, group, tone }, i, page) {
    const classes = [run?.status, tone, run && run === view.selected && "selected", i && group !== page[i - 1].group && "opens-group"];
    return html("tr", { class: classes.filter(Boolean).join(" "), title: run?.reason, onclick: run && (() => view.select(run)) },
      cells.map((cell, j) => cellNode(cell, columns[j])));
  }

  function show(from) {
    const words = filter.value.toLowerCase().split(" ").filter(Boolean);
    const found = rows.filter(({ cells }) => words.every((word) => cells.some(({ text }) => text.toLowerCase().includes(word))));
    const page = found.slice(from, from + pageRows);
    start = from;
    body.replaceChildren(...page.map(rowNode));
    count.textContent = found.length ? `${figure(from + 1)} to ${figure(from + page.length)} of ${figure(found.length)}` : "No match";
    back.disabled = from === 0;
    next.disabled = from + pageRows >= found.length;
  }

  function sort(index) {
    const order = heads[index].getAttribute("aria-sort") === "ascending" ? "descending" : "ascending";
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[index].setAttribute("aria-sort", order);
    rows.sort(byColumn(index, order === "ascending" ? 1 : -1));
    show(0);
  }

  const heads = columns.map((column, i) =>
    html("th", { class: column.left ? "left" : null }, html("button", { onclick: () => sort(i) }, column.title)));
  view?.listeners.push(() => show(start));
  show(0);
  return html("div", { class: view ? "runs" : columns.some(({ caption }) => caption) ? "wordy" : "small" },
    pageRows < rows.length && html("div", { class: "pager" }, filter, count, back, next),
    html("div", { class: "scroll" }, html("table", {}, html("thead", {}, bandRow(columns), html("tr", {}, heads)), body)));
}
