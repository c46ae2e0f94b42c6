'use strict';
// The run, and the small pieces that every view is built from. The page's scripts are joined, this
// one first.

const byId = id => document.getElementById(id);
const run = JSON.parse(byId('data').textContent);
const unique = values => [...new Set(values)];

// Strings among `children` become text nodes, so that no name or log is ever read as markup.
function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) {
    if (child) node.append(child);
  }
  return node;
}

const html = (tag, attributes, ...children) =>
    build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
    build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
const note = text => html('p', {class: 'muted'}, text);

// Lists of the values that have the same key, in order of first appearance.
function groupsOf(values, keyOf) {
  const groups = new Map();
  for (const value of values) {
    const key = JSON.stringify(keyOf(value));
    groups.set(key, [...groups.get(key) ?? [], value]);
  }
  return [...groups.values()];
}

// Three significant digits. Infinity is stored as null.
function number(value) {
  if (value === null) return 'inf';
  if (value !== 0 && (value < 1e-3 || value >= 1e5)) {
    return value.toExponential(2).replace(/\.?0+e/, 'e').replace('e+', 'e');
  }
  return String(Number(value.toPrecision(3)));
}

// Each is a list of rows. What is not a cell already becomes one.
function table(head, body, attributes = {}) {
  const lines = (rows, tag) => rows.map(row => {
    const cells = row.map(x => x instanceof HTMLTableCellElement ? x : html(tag, {}, x));
    return html('tr', {}, cells);
  });
  const parts = [html('thead', {}, lines(head, 'th')), html('tbody', {}, lines(body, 'td'))];
  return html('div', {class: 'scroll'}, html('table', attributes, parts));
}

// Fills itself when first opened, which keeps a large report quick.
function foldable(attributes, summary, content, open) {
  const node = html('details', attributes, html('summary', {}, summary));
  node.fill = () => node.children.length === 1 && build(node, {}, [content()]);
  node.addEventListener('toggle', () => node.open && node.fill());
  node.open = open;
  if (open) node.fill();
  return node;
}

const deviceNamed = name =>
    run.devices.find(d => d.name === name) ?? {own: name, short: name, full: name};

function deviceHeading(name, attributes = {}) {
  const {driver, own} = deviceNamed(name);
  return html('th', attributes, driver || own, driver && html('small', {}, own));
}
