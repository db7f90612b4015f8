// Building the page. Names from the results only ever become text nodes, never markup.

const INK = "#1f2933", MUTED = "#616e7c", LINE = "#dde3ea", ACCENT = "#2b6cb0", TINT = "#a8c8ea";
const NOT_IN_XML = /[\0-\x08\x0b\x0c\x0e-\x1f]/g;

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, typeof value === "number" ? +value.toFixed(2) : value);
  }
  for (const child of children.flat(Infinity).filter(Boolean)) {
    element.append(typeof child === "string" ? child.replace(NOT_IN_XML, "\ufffd") : child);
  }
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const label = (x, y, text, attributes = {}) => svg("text", {x, y, "font-size": 11, fill: MUTED, ...attributes}, text);
const path = (points, attributes) => svg("path", {d: points.replace(/(\.\d)\d+/g, "$1"), fill: "none", ...attributes});
const note = (...children) => html("p", {class: "note"}, children);

function numberFormat(options) {
  const format = new Intl.NumberFormat("en", options);
  return (value) => (value === null || value === undefined ? "–" : format.format(value));
}

const count = numberFormat({maximumFractionDigits: 0});
const decimal = numberFormat({minimumFractionDigits: 2, maximumFractionDigits: 2});
const percent = numberFormat({style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1});
const compact = numberFormat({notation: "compact", maximumSignificantDigits: 3});
const plural = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

const sum = (values) => values.reduce((total, value) => total + value, 0);
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const greatest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// A column is {title, key, format, bar}. Without a format it is text; `bar` is the value that fills a cell.
function table(columns, rows) {
  const cell = (column, row) => {
    const value = row[column.key];
    const classes = [!column.format && "left", column.bar && "bar", column.key in (row.outliers ?? {}) && "outlier"];
    const element = html("td", {class: classes.filter(Boolean).join(" ")}, column.format ? column.format(value) : value);
    if (column.bar) element.style.setProperty("--share", `${(100 * value) / column.bar}%`);
    return element;
  };
  const head = html("tr", {}, columns.map((column) => html("th", {class: column.format ? "" : "left"}, column.title)));
  const body = rows.map((row) => html("tr", {}, columns.map((column) => cell(column, row))));
  return html("div", {class: "scroll"}, html("table", {}, html("thead", {}, head), html("tbody", {}, body)));
}

// The genomes from top to bottom. Every node comes before its parent, and the leaves come first.
function treeOrder(parents) {
  const leaves = parents.map((_, node) => (2 * node <= parents.length ? [node] : []));
  parents.slice(0, -1).forEach((parent, node) => {
    const [above, below] = least(leaves[parent]) < least(leaves[node]) ? [parent, node] : [node, parent];
    leaves[parent] = leaves[above].concat(leaves[below]);
  });
  return leaves.at(-1);
}
