'use strict';

// Strings among `children` become text nodes, so that no name or log is ever read as markup.
function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== false && child !== '') node.append(child);
  }
  return node;
}

const html = (tag, attributes, ...children) =>
    build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
    build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

// Three significant digits. Infinity is stored as null.
function number(value) {
  if (value === null) return 'inf';
  if (value !== 0 && (value < 1e-3 || value >= 1e5)) {
    return value.toExponential(2).replace(/\.?0+e/, 'e').replace('e+', 'e');
  }
  return String(Number(value.toPrecision(3)));
}

const label = (x, y, anchor, text) => svg('text', {x, y, 'text-anchor': anchor}, text);
const rule = (x1, y1, x2, y2) => svg('line', {x1, y1, x2, y2, class: 'rule'});

function figure(title, note, width, height, marks, legend = null) {
  const drawing =
      svg('svg', {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': title}, marks);
  return html(
      'figure', {}, html('figcaption', {}, title, ' ', html('small', {}, note)), drawing, legend);
}

// Maps positive values onto [from, to], with ends and ticks at powers of ten.
function logScale(values, from, to) {
  const low = Math.floor(Math.log10(values.reduce((x, y) => Math.min(x, y))));
  const high = Math.max(low + 1, Math.ceil(Math.log10(values.reduce((x, y) => Math.max(x, y)))));
  const scale = value => from + (to - from) * (Math.log10(value) - low) / (high - low);
  scale.ticks = [];
  for (let power = low; power <= high; power += Math.ceil((high - low) / 6))
    scale.ticks.push(Number(`1e${power}`));
  return scale;
}

// Series differ in shape as well as in colour.
function marker(index, x, y, tip) {
  const shapes = [
    'm-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0', 'm0-3.5l3.5 6.5h-7z', 'm-3-3h6v6h-6z',
    'm0-4l4 4l-4 4l-4-4z', 'm0 3.5l3.5-6.5h-7z'
  ];
  return svg(
      'path', {d: `M${x} ${y}${shapes[index % shapes.length]}`, fill: `var(--series${index % 6})`},
      svg('title', {}, tip));
}

// `series` is a list of {name, points: [[x, y, tip]], dashed, scatter}. Both axes are logarithmic.
function logChart(title, note, xName, series, width = 360, height = 200) {
  const points = series.flatMap(s => s.points);
  const x = logScale(points.map(p => p[0]), 44, width - 18);
  const y = logScale(points.map(p => p[1]), height - 32, 8);
  const stroke = (s, i, coordinates) => !s.scatter && svg('polyline', {
    points: coordinates,
    fill: 'none',
    'stroke-width': 1.4,
    stroke: s.dashed ? 'var(--ink)' : `var(--series${i % 6})`,
    'stroke-dasharray': s.dashed ? '5 3' : 'none',
  });
  const marks = [
    x.ticks.map(
        t => [rule(x(t), 8, x(t), height - 32), label(x(t), height - 18, 'middle', number(t))]),
    y.ticks.map(t => [rule(44, y(t), width - 18, y(t)), label(40, y(t) + 3, 'end', number(t))]),
    label(width / 2 + 13, height - 4, 'middle', xName),
    series.map(
        (s, i) =>
            [stroke(
                 s, i,
                 [...s.points]
                     .sort((p, q) => p[0] - q[0])
                     .map(p => `${x(p[0])},${y(p[1])}`)
                     .join(' ')),
             !s.dashed &&
                 s.points.map(
                     p => marker(i, x(p[0]), y(p[1]), `${s.name}: ${number(p[1])} at ${p[2]}`)),
  ]),
  ];
  const legend = html(
      'div', {class: 'legend'},
      series.map(
          (s, i) => html(
              'span', {},
              svg('svg', {viewBox: '0 0 26 12'}, stroke(s, i, '0,6 22,6'),
                  !s.dashed && marker(i, 11, 6, s.name)),
              s.name)));
  return figure(title, note, width, height, marks, legend);
}

// Bin 0 is exact, bin 1 ends at half an ULP, and each later one ends twice as high.
function histogramChart(counts) {
  const bins = Math.max(counts.length, 8);
  const y = logScale([0.5, ...counts.filter(count => count > 0)], 168, 8);
  const step = 300 / bins;
  const edge = bin => bin === 0 ? '0' :
      bin === 23                ? 'more' :
      bin < 12                  ? number(2 ** (bin - 2)) :
                                  `2^${bin - 2}`;
  const marks = [y.ticks.filter(t => t >= 1)
                     .map(t => [rule(44, y(t), 344, y(t)), label(40, y(t) + 3, 'end', number(t))])];
  for (let bin = 0; bin < bins; ++bin) {
    const left = 44 + bin * step;
    if (bin % Math.ceil(bins / 8) === 0)
      marks.push(label(left + step / 2, 182, 'middle', edge(bin)));
    if (!counts[bin]) continue;
    marks.push(
        svg('rect', {
          x: left + 1,
          y: y(counts[bin]),
          width: step - 2,
          height: 168 - y(counts[bin]),
          fill: 'var(--series0)'
        },
            svg('title', {}, `${counts[bin]} outputs, up to ${edge(bin)} ULP`)));
  }
  marks.push(label(194, 196, 'middle', 'ULP, up to'));
  return figure('ULP histogram', 'outputs of all cases', 360, 200, marks);
}

// `kinds` is a list of {name, failed, error}.
function dataChart(kinds) {
  const errors = kinds.map(kind => kind.error).filter(error => error > 0);
  const x = logScale(errors.length ? errors.flatMap(error => [error / 2, error]) : [1], 70, 250);
  const marks = kinds.map((kind, i) => {
    const top = 6 + i * 16;
    const end = kind.error === 0 ? 70 : kind.error === null ? 250 : x(kind.error);
    const figures = kind.error === 0 && !kind.failed ? 'no error' : number(kind.error);
    return [
      label(64, top + 9, 'end', kind.name),
      svg('rect', {
        x: 70,
        y: top,
        width: end - 70,
        height: 11,
        fill: kind.failed ? 'var(--series1)' : 'var(--series0)'
      }),
      label(end + 4, top + 9, 'start', figures + (kind.failed ? ` ✗ ${kind.failed} failed` : '')),
    ];
  });
  return figure(
      'Error by kind of data', 'worst RMS of error / S, log scale', 360,
      Math.max(60, 12 + kinds.length * 16), marks);
}

// Each digit is the share of a region that is wrong, in ninths.
function mapChart(rows) {
  const width = 180 / rows[0].length, height = Math.min(180 / rows.length, 45);
  const cells = rows.map(
      (row, i) => [...row].map(
          (digit, j) => digit > '0' && svg('rect', {
                          x: 1 + j * width,
                          y: 1 + i * height,
                          width,
                          height,
                          fill: 'var(--fail)',
                          'shape-rendering': 'crispEdges',
                          'fill-opacity': 0.4 + 0.6 * Math.min(9, digit.charCodeAt(0) - 48) / 9,
                        })));
  const frame = svg(
      'rect',
      {x: 1, y: 1, width: 180, height: height * rows.length, fill: 'var(--panel)', class: 'rule'});
  return figure('Where', 'it is wrong', 182, height * rows.length + 2, [frame, cells]);
}
