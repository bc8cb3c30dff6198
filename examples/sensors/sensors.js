// A van's GPS fixes are filtered at a relay, searched for changes there, and drawn at the office.
// lather shell sensors.js [PICTURE.svg [FIXES_PER_SECOND]]
/* global args, env, flow, nodes, print, script, sleep */

var app = script.replace(/[^/]*$/, 'app');
var picture = args[0] || 'round.svg';

// Ctrl-C skips the `finally` below, and leaves the nodes' stores.
nodes.list().forEach(function (node) {
  if (/^(van|relay|office)$/.test(node.name) && !node.running) node.remove();
});

var van = nodes.start('van', { app: app, broker: true });
var relay = nodes.start('relay', { app: app, broker: true });
var office = nodes.start('office', { app: app, broker: true });
nodes.link([van, relay, office]);

var sensors = flow('sensors');

sensors.stage('gps', { server: van, run: ['python3', 'gps.py', '${rate}'] })
  .output('gps/raw', 't:long,east:double,north:double,error:double')
  .set({ rate: args[1] || 100 });

sensors.stage('filter', { server: relay, run: ['awk', '-F,', '$4 <= ${metres}'] })
  .input('gps/raw')
  .output('gps/good')
  .set({ metres: 10 });

sensors.stage('changes', { server: relay, run: ['python3', 'changes.py'], format: 'json', finished: 'dot' })
  .input('gps/good', 't:long,east:double,north:double')
  .output('gps/changes', 't:long,east:double,north:double,kind:string')
  .set({ degrees: 25 });

// A stage runs in its app's folder, so it needs the picture's whole path.
sensors.stage('plot', { server: office, run: ['python3', 'plot.py', '${file}'], format: 'json' })
  .input('gps/good', { name: 'fix' })
  .input('gps/changes', { name: 'change' })
  .set({ file: picture[0] === '/' ? picture : env.PWD + '/' + picture });

/** Whether the source has ended, and each stage has taken all that was given to it. */
function isDrawn(stages) {
  Object.keys(stages).forEach(function (name) {
    if (stages[name].state === 'failed') throw new Error(name + ' has failed: ' + stages[name].error);
  });
  return stages.gps.state === 'finished' && stages.filter.taken === stages.gps.given &&
    stages.changes.taken === stages.filter.given && stages.plot.taken === stages.filter.given + stages.changes.given;
}

try {
  sensors.start();
  var stages;
  while (!isDrawn(stages = sensors.inspect().stages)) sleep('200ms');
  Object.keys(stages).forEach(function (name) {
    print(name + ' at ' + stages[name].site + ': took ' + stages[name].taken + ', gave ' + stages[name].given);
  });
  print('The picture is ' + picture);
} finally {
  [van, relay, office].forEach(function (node) { node.remove(); });
}
