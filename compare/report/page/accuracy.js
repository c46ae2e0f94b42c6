// Kernels against devices, error against k and across shapes, and each device's arithmetic.

const measures = {
  ulp50: 'median ULP',
  ulp99: '99% ULP',
  rel50: 'median relative error',
  rel99: '99% relative error',
  scaledRms: 'RMS of error / S',
  boundUsed: 'share of the proven bound used',
};

// One NaN among right outputs moves no median, but must not look healthy.
const errorOf = (figures, measure) => figures.infinite > 0 ? null : figures[measure];

function errorTip(figures, measure) {
  const failed = figures.failed > 0 ? `; ${figures.failed} of ${figures.cases} cases failed` : '';
  return `${number(errorOf(figures, measure))} at ${figures.name}${failed}`;
}

function leadCells(figures) {
  const look = figures?.failed > 0 ? 'bad' : '';
  return run.leadNames.map((_, i) => {
    const lead = figures?.leads[i];
    const mark = i === 0 && look ? '✗ ' : '';
    const content = lead && [mark, lead.typical, html('small', {}, lead.rare)];
    return html('td', {class: `${look} ${i === 0 ? 'first' : ''}`}, content);
  });
}

const leadHeadings = () =>
    run.leadNames.map((name, i) => html('th', {class: i === 0 ? 'first' : ''}, name));

function accuracyTable(kind, rows) {
  const figuresOf = row => row?.accuracy.find(figures => figures.name === kind);
  const measured = rows.filter(figuresOf), devices = unique(measured.map(row => row.device));
  // Figures stand side by side only if they are for the same k.
  const lines = groupsOf(measured, row => [row.kernel, figuresOf(row).k]).map(own => {
    const figures = devices.map(device => figuresOf(own.find(row => row.device === device)));
    return {kernel: own[0].kernel, k: figuresOf(own[0]).k, figures};
  });
  const alike = groupsOf(lines, ({k, figures}) => [k, figures.map(f => [f?.leads, f?.failed])]);
  const body = alike.map(group => {
    const kernels = group.map(line => html('div', {}, line.kernel));
    return [kernels, group[0].k, ...group[0].figures.flatMap(leadCells)];
  });
  const head = [
    [
      html('th', {rowspan: 2, class: 'kind'}, kind), html('th', {rowspan: 2}, 'k'),
      ...devices.map(device => deviceHeading(device, {colspan: 3, class: 'first group'}))
    ],
    devices.flatMap(leadHeadings)
  ];
  return body.length > 0 && table(head, body, {class: 'figures'});
}

function accuracyView(rows) {
  return rows.some(row => row.accuracy.length > 0) && [
    html('h2', {}, 'Accuracy'),
    note(
        'Error against sums in fp64. The upper figure is for the median output, and the lower ' +
        'one holds for 99% of outputs. Each, like k, is the median over cases. With mixed signs, terms ' +
        'cancel and small outputs lose more bits; with one sign, a bias in rounding adds up.'),
    run.ordinaryData.map(kind => accuracyTable(kind, rows)),
  ];
}

// Such as "a, b on PoCL 3.1; c". A kernel that is alike on all its devices names none.
function seriesName(members, rows) {
  const places = kernel => {
    const own = members.filter(row => row.kernel === kernel);
    const isEverywhere = own.length === rows.filter(row => row.kernel === kernel).length;
    return isEverywhere ? '' : ' on ' + own.map(row => deviceNamed(row.device).short).join(', ');
  };
  const kernels = unique(members.map(row => row.kernel));
  const phrase = place => kernels.filter(kernel => places(kernel) === place).join(', ') + place;
  return unique(kernels.map(places)).map(phrase).join('; ');
}

// Rows whose charts would coincide are one series.
function seriesOf(op, rows, measure) {
  const sweepsOf = row => row.sweeps.filter(sweep => sweep.op === op);
  const measured = rows.filter(row => sweepsOf(row).length > 0);
  const tips = sweep => [...sweep.byTerms, ...sweep.byShape].map(f => errorTip(f, measure));
  const keyOf = row => sweepsOf(row).map(sweep => [sweep.data, tips(sweep)]);
  return groupsOf(measured, keyOf).map((members, i) => {
    return {name: seriesName(members, measured), look: lookOf(i), sweeps: sweepsOf(members[0])};
  });
}

function sweepCharts(series, kind, measure, errors) {
  const slices = (s, split) => s.sweeps.find(sweep => sweep.data === kind)?.[split] ?? [];
  const placed = (split, place) => series.map(s => {
    const point = f => ({...place(f), tip: errorTip(f, measure), failed: f.failed > 0});
    return {...s, points: slices(s, split).map(point)};
  });
  // Each series brings its own largest shapes.
  const shapes = groupsOf(series.flatMap(s => slices(s, 'byShape')), f => f.name).map(([f]) => f);
  const largest = shapes.sort((f, g) => g.work - f.work).slice(0, 12);
  const rows = largest.sort((f, g) => f.place - g.place).map(f => f.name), name = measures[measure];
  return rows.length > 0 && [
    plot(
        placed('byTerms', f => ({x: f.place, y: errorOf(f, measure)})),
        {title: 'Error against k', detail: kind, xName: 'k', yName: name, joined: true, errors}),
    plot(
        placed('byShape', f => ({x: errorOf(f, measure), y: f.name})),
        {title: 'Error across shapes', detail: `${kind}, m×n×k`, xName: name, rows, errors}),
  ];
}

function sweepsView(rows, measure) {
  const ops = unique(rows.flatMap(row => row.sweeps.map(sweep => sweep.op)));
  const slices = rows.flatMap(row => row.sweeps).flatMap(s => [...s.byTerms, ...s.byShape]);
  const errors = slices.map(figures => errorOf(figures, measure));
  const charts = op => {
    const series = seriesOf(op, rows, measure);
    const all = run.ordinaryData.map(kind => sweepCharts(series, kind, measure, errors));
    return [html('h3', {}, op), legend(series), html('div', {class: 'charts'}, all)];
  };
  return ops.length > 0 && [
    html('h2', {}, 'Error against k and across shapes'),
    note(
        'Kernels and devices with equal figures share a mark. A ring marks failed cases. ' +
        'The list at the top of the page chooses the measure.'),
    ops.map(charts),
  ];
}

// A finding is [device, subject, property, found, reported, contradicts].
function arithmeticView(findings) {
  const devices = unique(findings.map(f => f[0]));
  const line = (own, property) => {
    const found = devices.map(device => own.find(f => f[0] === device && f[2] === property));
    const differs = unique(found.map(f => f?.[3])).length > 1;
    const cell = ([, , , text, reported, contradicts] = []) => html(
        'td',
        {class: contradicts ? 'bad' :
             differs        ? 'differs' :
                              ''},
        contradicts && '✗ ', text, reported && html('small', {}, reported));
    return [property, ...found.map(f => cell(f))];
  };
  const block = subject => {
    const own = findings.filter(f => f[1] === subject);
    const heading = html('th', {colspan: devices.length + 1}, subject);
    return [[heading], ...unique(own.map(f => f[2])).map(property => line(own, property))];
  };
  const head = ['', ...devices.map(device => deviceHeading(device))];
  return findings.length > 0 && [
    html('h2', {}, 'Each device\'s arithmetic'),
    note(
        'What probes found, over what is reported or claimed. Rows that differ are shaded. ' +
        'Under a build option, only what changes is listed.'),
    table([head], unique(findings.map(f => f[1])).flatMap(block), {class: 'wide'}),
  ];
}
