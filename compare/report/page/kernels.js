// The verdict on each kernel and device: at a glance, its failures, and in full.

const count = (row, status) => row.counts[run.statuses.indexOf(status)];
const rowId = row => `row${run.rows.indexOf(row)}`;

const verdicts = {
  'pass': ['good', '✓ pass'],
  'FAIL': ['bad', '✗ FAIL'],
  'not run': ['bad', '? not run'],
  'known': ['neutral', '! known failures'],
  'no pass': ['neutral', '? inconclusive'],
  'skip': ['neutral', '– skip'],
};

function gridCell(row, isLinked) {
  if (!row) return '';
  if (row.isLeftOut) return html('td', {class: 'neutral'}, `– left out: ${row.countsText}`);
  const [look, word] = verdicts[row.verdict];
  const link = isLinked ? {href: `#${rowId(row)}`} : {};
  return html('td', {class: look}, html('a', link, html('b', {}, word), ' ', row.countsText));
}

// Kernels that fare alike share a line, unless they fail.
function gridView(rows) {
  const devices = unique(rows.map(row => row.device));
  const lines = groupsOf(rows, row => row.kernel).map(own => {
    return {kernel: own[0].kernel, cells: devices.map(d => own.find(row => row.device === d))};
  });
  const fate = row => row?.groups.length > 0 ? row.kernel : row?.countsText;
  const body = groupsOf(lines, line => line.cells.map(fate)).map(group => {
    const cells = group[0].cells.map(row => gridCell(row, group.length === 1));
    const names = group.map(line => line.kernel).join(', ');
    return [
      group.length < 3 ? names : [`${group.length} kernels`, html('small', {}, names)], ...cells
    ];
  });
  const head = ['Kernel', ...devices.map(device => deviceHeading(device))];
  return rows.length > 0 && table([head], body, {class: 'wide'});
}

function failureView(row, group, open) {
  const entry = (term, text, attributes = {}) =>
      text && [html('dt', {}, term), html('dd', {}, html('pre', attributes, text))];
  const facts = () => html('dl', {}, [
    entry('Pattern', group.patterns.join('\n')), entry('Case', group.case),
    entry('Reason', group.reason), entry('Worst', group.elements.join('\n')),
    entry('Smallest', group.smallest), entry('Evidence', group.evidence),
    entry('Repeat', group.command, {class: 'command'})
  ]);
  const summary = [
    html('b', {}, `✗ ${row.kernel}: ${group.kind}`),
    `, in ${group.count} case${group.count > 1 ? 's' : ''} on ${deviceNamed(row.device).full}`
  ];
  const hasMap = group.map?.digits[0].length > 0;
  const content = () => html('div', {}, facts(), hasMap && mapChart(group.map));
  return foldable({class: 'card failure'}, summary, content, open);
}

function contradictionView([device, subject, property, found, reported]) {
  const text = ` on ${deviceNamed(device).full}: ${found}${reported && ` (${reported})`}`;
  return html('p', {class: 'card failure'}, html('b', {}, `✗ ${subject}, ${property}`), text);
}

function failuresView(rows, findings) {
  const groups = rows.flatMap(row => row.groups.map(group => [row, group]));
  const all = [
    ...groups.map(([row, group], i) => failureView(row, group, i < 2)),
    ...findings.filter(finding => finding[5]).map(contradictionView)
  ];
  return all.length > 0 && [html('h2', {}, 'Failures'), all];
}

function dataTable(kinds) {
  const head = ['Max ULP', 'Max relative', 'RMS error / S', 'Bound used'];
  const line = f => {
    const failed = f.failed > 0 ? ` (${f.failed} failed)` : '';
    const used = errorOf(f, 'boundUsed');
    return [
      f.name, `${f.cases}${failed}`, ...leadCells(f),
      ...[f.ulpMax, f.relMax, errorOf(f, 'scaledRms')].map(number),
      used === null ? 'inf' : `${number(100 * used)}%`
    ];
  };
  return table(
      [['Data', 'Cases', ...leadHeadings(), ...head]], kinds.map(line), {class: 'figures'});
}

function casesView(row, wanted) {
  const results = row.results.filter(result => wanted(run.statuses[result[1]]));
  const total = run.statuses.filter(wanted).reduce((sum, status) => sum + count(row, status), 0);
  const heading = results.length < total ?
      `${results.length} of ${total} cases; the JSON and CSV reports have all` :
      `${total} cases`;
  const head = ['Case', 'Status', 'Median ULP', '99% ULP', 'Max ULP', 'Bound used', 'Reason'];
  const line = ([name, status, reason, ...figures]) =>
      [html('code', {}, name), run.statuses[status], ...[0, 1, 2, 3].map(i => figures[i]), reason];
  return foldable({}, heading, () => table([head], results.map(line)), false);
}

function rowView(row, wanted) {
  const kernel = run.kernels.find(k => k.name === row.kernel) ?? {};
  const [look, word] = verdicts[row.verdict];
  const summary = [
    html('span', {class: `badge ${look}`}, word), html('b', {}, row.kernel),
    ` on ${deviceNamed(row.device).full} `, html('span', {class: 'muted'}, row.countsText)
  ];
  const facts = [
    kernel.claim && `Claim: ${kernel.claim}`, kernel.coverage && `Coverage: ${kernel.coverage}`,
    ...row.omissions
  ];
  const histogram = () => histogramChart(row.histogram, row.byData.some(f => f.infinite > 0));
  const content = () =>
      [facts.filter(Boolean).map(note),
       row.byData.length > 0 &&
           [dataTable(row.byData), html('div', {class: 'charts'}, histogram())],
       casesView(row, wanted),
  ];
  return foldable({class: 'card', id: rowId(row)}, summary, content, false);
}

function detailsView(rows, wanted) {
  const tried = rows.filter(row => !row.isLeftOut);
  return tried.length > 0 && [
    html('h2', {}, 'Details'),
    note(
        'The largest ULP and relative errors come from outputs near zero, and never decide a ' +
        'verdict. S is the sum of the magnitudes of an output\'s terms.'),
    tried.map(row => rowView(row, wanted)),
  ];
}
