// Speed against accuracy, and against the size of the case.

const rateOf = timing => timing.op === 'expand' ? timing.gbytes : timing.gflops;
const rateName = op => op === 'expand' ? 'GB/s' : 'GFLOP/s';

// `field` holds the timings of one case.
function tradeView(field, seriesFor, measure) {
  const point = t => {
    const error = errorOf(t.figures, measure);
    return {x: t.gflops, y: error, tip: `${number(t.gflops)} GFLOP/s, error ${number(error)}`};
  };
  const names = {title: 'Speed against accuracy', xName: 'GFLOP/s', yName: measures[measure]};
  const line = t => {
    const kernel = [t.kernel, html('small', {}, deviceNamed(t.device).short)];
    return [kernel, number(t.gflops), ...leadCells(t.figures)];
  };
  const lines = [...field].sort((s, t) => t.gflops - s.gflops).map(line);
  return field.length > 0 && [
    plot(seriesFor(field, point), {...names, detail: field[0].case}),
    table([['Fastest first', 'GFLOP/s', ...leadHeadings()]], lines, {class: 'figures'}),
  ];
}

function operationSpeed(timings, measure) {
  const op = timings[0].op;
  const kernels = unique(timings.map(t => t.kernel)), devices = unique(timings.map(t => t.device));
  const seriesFor = (some, point) => kernels.flatMap((kernel, colour) => {
    return devices.map((device, shape) => {
      const points = some.filter(t => t.kernel === kernel && t.device === device).map(point);
      return {name: `${kernel} on ${deviceNamed(device).short}`, look: {colour, shape}, points};
    });
  });
  const bySize = (detail, share) => {
    const rate = t => rateOf(t) * share(t);
    const point = t => ({x: t.work, y: rate(t), tip: `${number(rate(t))} at ${t.case}`});
    const names = {xName: op === 'expand' ? 'outputs' : 'multiply-adds', yName: rateName(op)};
    return plot(
        seriesFor(timings, point), {title: 'Speed against size', detail, joined: true, ...names});
  };
  const field = timings.filter(t => op !== 'expand' && t.figures && run.fields.includes(t.case));
  const hasSizes = field.length === 0 || unique(timings.map(t => t.work)).length > 1;
  return [
    html('h3', {}, op),
    legend(kernels.map((name, colour) => ({name, look: {colour, shape: 0}}))),
    legend(devices.map((name, shape) => ({name: deviceNamed(name).short, look: {shape}}))),
    html(
        'div', {class: 'charts'}, tradeView(field, seriesFor, measure),
        hasSizes &&
            [
              bySize('device time', () => 1),
              bySize('with transfers', t => t.seconds / t.withTransfers)
            ]),
  ];
}

function timingsTable(timings) {
  const head = ['Case', 'Kernel', 'Device', 'ms', 'With transfers', 'GFLOP/s', 'GB/s', 'Of peak'];
  const line = t => {
    const numbers = [1e3 * t.seconds, 1e3 * t.withTransfers, t.gflops, t.gbytes].map(number);
    const peak = t.peak > 0 && `${Math.round(100 * t.peak)}%`;
    const names = [html('code', {}, t.case), t.kernel, deviceNamed(t.device).short];
    return [...names, ...numbers, peak, ...leadCells(t.figures)];
  };
  return table([[...head, ...leadHeadings()]], timings.map(line));
}

function speedView(timings, measure) {
  const wins = () => html('ul', {}, run.crossovers.map(text => html('li', {}, text)));
  const ops = unique(timings.map(t => t.op));
  return timings.length > 0 && [
    html('h2', {}, 'Speed'),
    ops.map(op => operationSpeed(timings.filter(t => t.op === op), measure)),
    run.crossovers.length > 0 &&
        foldable({class: 'card'}, 'Where each kernel wins', wins, run.crossovers.length < 9),
    foldable({class: 'card'}, 'All timings', () => timingsTable(timings), false),
  ];
}
