// Puts the views together, and draws them again when a filter changes.

function recordView() {
  const kernel = k => [k.name, k.claim, html('code', {}, k.hash), k.options];
  const kernels = () => table([['Kernel', 'Claim', 'Hash', 'Options']], run.kernels.map(kernel));
  return [
    html('h2', {}, 'How this was made'),
    html('pre', {class: 'command'}, run.command),
    table(
        [['Device', 'Platform', 'Version']], run.devices.map(d => [d.full, d.platform, d.version])),
    run.kernels.length > 0 && foldable({class: 'card'}, 'Kernels', kernels, false),
  ];
}

function render() {
  const [status, device, kernel, measure] =
      ['status', 'device', 'kernel', 'measure'].map(id => byId(id).value);
  const failing = ['fail', 'crash', 'timeout', 'build_error'];
  const wanted = s =>
      status === '' || s === status || (status === 'any failure' && failing.includes(s));
  const isShown = (kernelName, deviceName) => (device === '' || deviceName === device) &&
      kernelName.toLowerCase().includes(kernel.toLowerCase());
  const rows = run.rows.filter(
      row => isShown(row.kernel, row.device) && run.statuses.some(s => wanted(s) && count(row, s)));
  const findings = run.findings.filter(f => isShown(f[1], f[0]));
  const views = {
    grid: gridView(rows),
    failures: failuresView(rows, findings),
    accuracy: accuracyView(rows),
    sweeps: sweepsView(rows, measure),
    speed: speedView(run.timings.filter(t => isShown(t.kernel, t.device)), measure),
    arithmetic: arithmeticView(findings),
    details: detailsView(rows, wanted),
  };
  for (const [id, content] of Object.entries(views)) {
    byId(id).replaceChildren();
    build(byId(id), {}, [content]);
  }
}

function unfold(node) {
  if (!(node instanceof HTMLDetailsElement)) return;
  node.open = true;
  node.fill();
}

// Each choice is [value, text].
function offer(id, choices) {
  build(byId(id), {}, choices.map(([value, text]) => html('option', {value}, text)));
}

const passed = run.summary.startsWith('PASS');
document.title = `ulpscope: ${run.summary}`;
const [outcome, ...rest] = run.summary.split('; ');
byId('summary').replaceChildren(
    `${passed ? '✓' : '✗'} ${outcome} `, html('small', {}, rest.join('; ')));
byId('summary').className = passed ? 'good' : 'bad';
byId('origin').textContent = `ulpscope ${run.version} · ${run.started} · seed ${run.seed}`;
const deviceNames = unique([...run.rows.map(row => row.device), ...run.findings.map(f => f[0])]);
offer('status', [['', 'all'], ...['any failure', ...run.statuses].map(s => [s, s])]);
offer('device', [['', 'all'], ...deviceNames.map(name => [name, deviceNamed(name).full])]);
offer('measure', Object.entries(measures));
build(byId('record'), {}, recordView());
byId('filters').addEventListener('input', render);
byId('filters').addEventListener('submit', event => event.preventDefault());
addEventListener('hashchange', () => unfold(byId(location.hash.slice(1))));
addEventListener('beforeprint', () => document.querySelectorAll('.failure').forEach(unfold));
render();
