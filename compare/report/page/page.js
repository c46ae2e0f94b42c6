const run = JSON.parse(document.getElementById('data').textContent);
const byId = id => document.getElementById(id);
const unique = values => [...new Set(values)];
const failing = ['fail', 'crash', 'timeout', 'build_error'];
const count = (row, status) => row.counts[run.statuses.indexOf(status)];

const looks = {
  'pass': ['good', '✓ pass'],
  'FAIL': ['bad', '✗ FAIL'],
  'not run': ['bad', '? not run'],
  'known': ['neutral', '! known failures'],
  'no pass': ['neutral', '? inconclusive'],
  'skip': ['neutral', '– skip'],
};

function table(headings, rows) {
  const cell = content =>
      content instanceof HTMLTableCellElement ? content : html('td', {}, content);
  return html(
      'div', {class: 'scroll'},
      html(
          'table', {},
          html(
              'thead', {},
              html('tr', {}, headings.map(heading => html('th', {scope: 'col'}, heading)))),
          html('tbody', {}, rows.map(row => html('tr', {}, row.map(cell))))));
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

function countsText(row) {
  const words = {
    pass: 'passed',
    fail: 'failed',
    skip: 'skipped',
    crash: 'crashed',
    timeout: 'timed out',
    build_error: 'did not build',
    not_run: 'not run',
    inconclusive: 'inconclusive'
  };
  return run.statuses.filter(status => count(row, status))
      .map(status => `${count(row, status)} ${words[status]}`)
      .join(', ');
}

function gridView(rows) {
  const devices = unique(rows.map(row => row.device));
  const cell = row => !row ?
      '' :
      html(
          'td', {class: looks[row.verdict][0]},
          html(
              'a', {href: `#row${run.rows.indexOf(row)}`}, html('b', {}, looks[row.verdict][1]),
              ' ', html('small', {}, countsText(row))));
  return table(['Kernel', ...devices], unique(rows.map(row => row.kernel)).map(kernel => {
    const own = rows.filter(row => row.kernel === kernel);
    return [kernel, ...devices.map(device => cell(own.find(row => row.device === device)))];
  }));
}

function failureView(group) {
  const entry = (term, text, attributes = {}) =>
      text && [html('dt', {}, term), html('dd', {}, html('pre', attributes, text))];
  return html(
      'div', {class: 'failure'},
      html(
          'div', {},
          html('h3', {}, `✗ ${group.kind}, in ${group.count} case${group.count > 1 ? 's' : ''}`),
          html(
              'dl', {}, entry('Pattern', group.patterns.join('\n')), entry('Case', group.case),
              entry('Reason', group.reason), entry('Worst', group.elements.join('\n')),
              entry('Smallest', group.smallest), entry('Evidence', group.evidence),
              entry('Repeat', group.command, {class: 'command'}))),
      group.map.length > 0 && group.map[0].length > 0 && mapChart(group.map));
}

function errorChart(byK) {
  const series = Object.entries(byK).map(
      ([name, points]) => ({
        name,
        scatter: true,
        points: points.filter(p => p[1] > 0).map(p => [p[0], p[1], `k = ${p[0]}`])
      }));
  const bound = Object.values(byK).flat().filter(p => p[2] > 0).map(p => [p[0], Math.min(p[2], 1)]);
  return bound.length > 0 && series.some(s => s.points.length > 0) &&
      logChart(
             'Error against k', 'RMS of error / S', 'k',
             [...series, {name: 'proven bound for the sum', dashed: true, points: bound}]);
}

function resultsView(row, wanted) {
  const results = row.results.filter(result => wanted(run.statuses[result[1]]));
  const total = run.statuses.filter(wanted).reduce((sum, status) => sum + count(row, status), 0);
  const heading = results.length < total ?
      `${results.length} of ${total} cases; the JSON and CSV reports have all` :
      `${total} cases`;
  return foldable(
      {}, heading,
      () => table(
          ['Case', 'Status', 'Max ULP', 'Bound used', 'Reason'],
          results.map(
              ([name, status, reason, ulp = '',
                used = '']) => [html('code', {}, name), run.statuses[status], ulp, used, reason])),
      false);
}

function rowView(row, wanted, open) {
  const kernel = run.kernels.find(k => k.name === row.kernel) ?? {};
  const [look, word] = looks[row.verdict];
  const summary = [
    html('span', {class: `badge ${look}`}, word), html('b', {}, row.kernel), ` on ${row.device} `,
    html('span', {class: 'muted'}, countsText(row))
  ];
  const facts = [
    kernel.claim && `Claim: ${kernel.claim}.`,
    row.measured > 0 &&
        `Max ULP ${number(row.maxUlp)}, max relative error ${number(row.maxRel)}, ${
            number(row.boundUsed === null ? null : 100 * row.boundUsed)}% of the bound used.`,
    kernel.coverage && `Coverage: ${kernel.coverage}.`,
  ];
  return foldable(
      {class: 'card', id: `row${run.rows.indexOf(row)}`}, summary,
      () =>
          [html('p', {class: 'muted'}, facts.filter(Boolean).join(' ')),
           row.groups.map(failureView),
           row.measured > 0 &&
               html(
                   'div', {class: 'charts'}, histogramChart(row.histogram), errorChart(row.byK),
                   dataChart(row.byData)),
           resultsView(row, wanted),
  ],
      open);
}

function speedView(timings) {
  const name = timing => `${timing.kernel} on ${timing.device}`;
  const charts = unique(timings.map(timing => timing.op)).flatMap(op => {
    const own = timings.filter(timing => timing.op === op);
    const rate = timing => op === 'expand' ? timing.gbytes : timing.gflops;
    const chart = (note, share) => logChart(
        op, `${op === 'expand' ? 'GB/s' : 'GFLOP/s'}, ${note}`,
        op === 'expand' ? 'outputs' : 'multiply-adds',
        unique(own.map(name)).map(series => ({
                                    name: series,
                                    points: own.filter(t => name(t) === series)
                                                .map(t => [t.work, rate(t) * share(t), t.case]),
                                  })),
        540, 260);
    return [
      chart('device time', () => 1), chart('with transfers', t => t.seconds / t.withTransfers)
    ];
  });
  const figures = () => table(
      [
        'Case', 'Kernel and device', 'ms', 'With transfers', 'GFLOP/s', 'GB/s', 'Of peak',
        'RMS error / S'
      ],
      timings.map(
          t =>
              [html('code', {}, t.case), name(t),
               ...[1e3 * t.seconds, 1e3 * t.withTransfers, t.gflops, t.gbytes].map(number),
               t.peak ? `${Math.round(100 * t.peak)}%` : '', number(t.error)]));
  return [
    html('h2', {}, 'CPU against GPU'), html('div', {class: 'charts wide'}, charts),
    foldable(
        {class: 'card'}, 'Where each kernel wins',
        () => html('ul', {}, run.crossovers.map(text => html('li', {}, text))),
        run.crossovers.length < 9),
    foldable({class: 'card'}, 'All timings', figures, false)
  ];
}

function probesView(findings) {
  return [
    html('h2', {}, 'What the arithmetic really is'),
    unique(findings.map(finding => finding[0]))
        .map(
            device => foldable(
                {class: 'card'}, html('b', {}, device),
                () => table(
                    ['Subject', 'Property', 'Found', 'Reported or claimed'],
                    findings.filter(finding => finding[0] === device)
                        .map(
                            ([, subject, property, found, reported, contradicts]) =>
                                [subject, property,
                                 contradicts ? html('td', {class: 'bad'}, `✗ ${found}`) : found,
                                 reported])),
                true))
  ];
}

function recordView() {
  return [
    html('h2', {}, 'How this was made'),
    html('pre', {class: 'command'}, run.command),
    table(
        ['Device', 'Platform', 'Version', 'Driver'],
        run.devices.map(d => [d.name, d.platform, d.version, d.driver])),
    run.kernels.length > 0 &&
        table(
            ['Kernel', 'Hash', 'Options'],
            run.kernels.map(k => [k.name, html('code', {}, k.hash), k.options])),
    html(
        'p', {class: 'muted'},
        'S is the sum of the magnitudes of an output\'s terms. ULP and relative error explode where terms cancel, so they are shown but never decide.'),
  ];
}

function render() {
  const status = byId('status').value, device = byId('device').value,
        kernel = byId('kernel').value.toLowerCase();
  const wanted = s =>
      status === '' || s === status || (status === 'any failure' && failing.includes(s));
  const onDevice = name => device === '' || name === device;
  const named = name => name.toLowerCase().includes(kernel);
  const rows = run.rows.filter(
      row => onDevice(row.device) && named(row.kernel) &&
          run.statuses.some(s => wanted(s) && count(row, s)));
  const timings = run.timings.filter(t => onDevice(t.device) && named(t.kernel));
  const findings = run.findings.filter(finding => onDevice(finding[0]) && named(finding[1]));
  const failuresFirst = [...rows].sort((x, y) => (y.groups.length > 0) - (x.groups.length > 0));
  const show = (id, content) => {
    byId(id).replaceChildren();
    build(byId(id), {}, [content]);
  };
  show('shown', `${rows.length} of ${run.rows.length} kernel and device pairs`);
  show('grid', rows.length > 0 && gridView(rows));
  show('speed', timings.length > 0 && speedView(timings));
  show('probes', findings.length > 0 && probesView(findings));
  show('kernels', rows.length > 0 && [
    html('h2', {}, 'Kernels'),
    failuresFirst.map((row, i) => rowView(row, wanted, i < 40 && row.verdict !== 'skip'))
  ]);
}

function unfold(node) {
  if (!(node instanceof HTMLDetailsElement)) return;
  node.open = true;
  node.fill();
}

const passed = run.summary.startsWith('PASS');
document.title = `ulpscope: ${run.summary}`;
byId('summary').textContent = `${passed ? '✓' : '✗'} ${run.summary}`;
byId('summary').className = passed ? 'good' : 'bad';
byId('origin').textContent = `ulpscope ${run.version} · ${run.started} · seed ${run.seed}`;
const options = values =>
    [html('option', {value: ''}, 'all'), values.map(value => html('option', {value}, value))];
build(byId('status'), {}, options(['any failure', ...run.statuses]));
build(
    byId('device'), {},
    options(
        unique([...run.rows.map(row => row.device), ...run.findings.map(finding => finding[0])])));
build(byId('record'), {}, recordView());
byId('filters').addEventListener('input', render);
byId('filters').addEventListener('submit', event => event.preventDefault());
addEventListener('hashchange', () => unfold(byId(location.hash.slice(1))));
addEventListener('beforeprint', () => document.querySelectorAll('.card').forEach(unfold));
render();
