// The echo of bench/app in node soap, with a process for each core. Its argument is the app's WSDL.
'use strict';

const cluster = /** @type {import('node:cluster').Cluster} */ (/** @type {unknown} */ (require('node:cluster')));
const fs = require('node:fs');
const http = require('node:http');
const os = require('node:os');
const soap = require('soap');

function serve() {
  const wsdl = fs.readFileSync(process.argv[2], 'utf8');
  const [, service, port] = /service name="(\w+)".*?port name="(\w+)"/s.exec(wsdl) ?? [];
  const operations = { echo: (/** @type {{text: string}} */ request) => ({ text: request.text }) };
  const server = http.createServer();
  soap.listen(server, '/tasks', { [service]: { [port]: operations } }, wsdl, () => server.listen(0, '127.0.0.1'));
}

function superviseWorkers() {
  let starting = os.availableParallelism();
  for (let count = 0; count < starting; count++) cluster.fork();
  cluster.on('listening', (_, address) => {
    if (--starting === 0) console.log(`listening on http://127.0.0.1:${address.port}`);
  });
  process.on('SIGTERM', () => process.exit(0));
}

if (cluster.isPrimary) superviseWorkers();
else serve();
