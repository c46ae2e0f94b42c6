// Charts in SVG. An axis has `at`, which places a value, and `ticks`, a list of [place, text].

const chartWidth = 480;
const label = (x, y, anchor, text) => svg('text', {x, y, 'text-anchor': anchor}, text);
const rule = (x1, y1, x2, y2) => svg('line', {x1, y1, x2, y2, class: 'rule'});

function figure(title, detail, width, height, marks) {
  const attributes = {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': title};
  const caption = html('figcaption', {}, title, ' ', html('small', {}, detail));
  return html('figure', {}, caption, svg('svg', attributes, marks));
}

// Runs between powers of ten. Zero and infinity (null) each get a place of their own at an end.
function logAxis(values, from, to, gap = 24) {
  const step = Math.sign(to - from) * gap;
  const first = values.includes(0) ? from + step : from;
  const last = values.includes(null) ? to - step : to;
  const powers = values.filter(value => value > 0).map(Math.log10);
  const low = Math.floor(powers.reduce((x, y) => Math.min(x, y), powers[0] ?? 0));
  const high = Math.ceil(powers.reduce((x, y) => Math.max(x, y), low + 1));
  const inside = value => first + (last - first) * (Math.log10(value) - low) / (high - low);
  const at = value => value === null ? to : value === 0 ? from : inside(value);
  const ticks = [];
  for (let power = low; power <= high; power += Math.ceil((high - low) / 6)) {
    const leading = high - low <= 2 && power < high ? [1, 2, 5] : [1];
    ticks.push(...leading.map(digit => Number(`${digit}e${power}`)));
  }
  ticks.push(...[0, null].filter(end => values.includes(end)));
  return {at, ticks: ticks.map(t => [at(t), t === null ? 'NaN, ∞' : number(t)])};
}

function listAxis(names, from, to) {
  const at = name => from + (to - from) * (names.indexOf(name) + 0.5) / names.length;
  return {at, ticks: names.map(name => [at(name), name])};
}

// A look is {colour, shape}, each a number, so that series differ in more than colour.
const lookOf = index => ({colour: index, shape: index});
const colourOf = look => 'colour' in look ? `var(--series${look.colour % 8})` : 'var(--muted)';

function marker(look, x, y, tip) {
  const shapes = [
    'm-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0', 'm0-4l4 7.5h-8z', 'm-3-3h6v6h-6z',
    'm0-4.5l4.5 4.5l-4.5 4.5l-4.5-4.5z', 'm0 4l4-7.5h-8z'
  ];
  const d = `M${x} ${y}${shapes[look.shape % shapes.length]}`;
  return svg('path', {d, fill: colourOf(look)}, svg('title', {}, tip));
}

function legend(series) {
  const sample = s => svg('svg', {viewBox: '0 0 12 12'}, marker(s.look, 6, 6, ''));
  return html('div', {class: 'legend'}, series.map(s => html('span', {}, sample(s), s.name)));
}

// `series` is a list of {name, look, points: [{x, y, tip, failed}]}. With `rows`, y is a name, and
// only those are drawn. Every other axis is logarithmic. That of the error also covers `errors`, so
// that charts can share a scale.
function plot(
    series, {title, detail, xName, yName = '', rows = null, joined = false, errors = []}) {
  const pointsOf = s => s.points.filter(p => !rows || rows.includes(p.y));
  const points = series.flatMap(pointsOf);
  const left = rows ? 12 + 7.5 * Math.max(...rows.map(name => name.length)) : 62;
  const top = 10, bottom = rows ? top + Math.max(60, 20 * rows.length) : 230;
  const right = chartWidth - 24;
  const x = logAxis([...points.map(p => p.x), ...rows ? errors : []], left, right, 48);
  const y = rows ? listAxis(rows, top, bottom) :
                   logAxis([...points.map(p => p.y), ...errors], bottom, top);
  const draw = (s, index) => {
    // Within a row, series lie a little apart, so that one hides no other.
    const shift = rows ? 10 * ((index + 0.5) / series.length - 0.5) : 0;
    const placed = pointsOf(s).map(p => ({...p, x: x.at(p.x), y: y.at(p.y) + shift}));
    const path = placed.sort((p, q) => p.x - q.x).map(p => `${p.x},${p.y}`).join(' ');
    return [
      joined && svg('polyline', {points: path, stroke: colourOf(s.look)}),
      placed.map(p => p.failed && svg('circle', {cx: p.x, cy: p.y, r: 7, class: 'failed'})),
      placed.map(p => marker(s.look, p.x, p.y, `${s.name}: ${p.tip}`)),
    ];
  };
  const sideways = {transform: `translate(10 ${(top + bottom) / 2}) rotate(-90)`};
  return figure(title, detail, chartWidth, bottom + 36, [
    x.ticks.map(
        ([at, text]) => [rule(at, top, at, bottom), label(at, bottom + 17, 'middle', text)]),
    y.ticks.map(([at, text]) => [rule(left, at, right, at), label(left - 9, at + 4, 'end', text)]),
    label((left + right) / 2, bottom + 32, 'middle', xName),
    svg('g', sideways, label(0, 0, 'middle', yName)),
    series.map(draw),
  ]);
}

// Bin 0 is exact, bin 1 ends at half an ULP, each later one ends twice as high, and bin 23 has the
// rest.
function histogramChart(counts, hasInfinite) {
  const bins = Math.max(counts.length, 8), left = 50, step = 390 / bins, floor = 130;
  const y = logAxis([0.5, ...counts.filter(count => count > 0)], floor, 10);
  const edge = bin => bin === 0 ? '0' : bin < 12 ? number(2 ** (bin - 2)) : `2^${bin - 2}`;
  const bar = (count, bin) => {
    const isRest = bin === 23, x = left + bin * step;
    const text = !isRest ? edge(bin) : hasInfinite ? 'more, NaN, ∞' : 'more';
    const fill = isRest && hasInfinite ? 'var(--fail)' : 'var(--series0)';
    const box = {x: x + 1, y: y.at(count), width: step - 2, height: floor - y.at(count), fill};
    const isNamed = isRest || (bin % Math.ceil(bins / 8) === 0 && bin < 20);
    return [
      count > 0 && svg('rect', box, svg('title', {}, `${count} outputs: ${text}`)),
      isNamed && label(x + step / 2, floor + 15, 'middle', text)
    ];
  };
  return figure('ULP histogram', 'outputs of all cases', chartWidth, floor + 34, [
    y.ticks.filter(([at]) => at <= y.at(1))
        .map(([at, text]) => [rule(left, at, 440, at), label(44, at + 4, 'end', text)]),
    Array.from({length: bins}, (_, bin) => bar(counts[bin] ?? 0, bin)),
    label(245, floor + 30, 'middle', 'ULP, up to'),
  ]);
}

// Each digit is the share of a region that is wrong, in ninths.
function mapChart({digits, rows, columns, isStack}) {
  const across = digits[0].length, down = digits.length, left = 20 + 6.5 * String(rows).length;
  const width = Math.min(180 / across, 45), height = Math.min(180 / down, 45), top = 32;
  const cell = (digit, i, j) =>
      digit > '0' && svg('rect', {
        x: left + j * width,
        y: top + i * height,
        width,
        height,
        class: 'wrong',
        'fill-opacity': 0.4 + 0.6 * Math.min(9, digit.charCodeAt(0) - 48) / 9,
      });
  // A few regions, each with the first index that it holds. The last has the last.
  const ticks = (regions, size) => unique([0, regions >> 1, regions - 1]).map(i => {
    const index = i === regions - 1 && i > 0 ? size - 1 : Math.ceil(i * size / regions);
    return [i + 0.5, String(index)];
  });
  const frame = {x: left, y: top, width: width * across, height: height * down, class: 'frame'};
  const sideways = {transform: `translate(9 ${top + frame.height / 2}) rotate(-90)`};
  const detail = `it is wrong, in ${rows}×${columns}${isStack ? ', one matrix under another' : ''}`;
  return figure('Where', detail, 270, top + frame.height + 2, [
    svg('rect', frame),
    digits.map((line, i) => [...line].map((digit, j) => cell(digit, i, j))),
    ticks(across, columns).map(([at, text]) => label(left + at * width, top - 5, 'middle', text)),
    ticks(down, rows).map(([at, text]) => label(left - 4, top + at * height + 4, 'end', text)),
    label(left + frame.width / 2, 11, 'middle', 'column'),
    svg('g', sideways, label(0, 0, 'middle', 'row')),
  ]);
}
