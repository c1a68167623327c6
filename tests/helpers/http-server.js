// Usage: http-server.js ROOT USER:PASSWORD CONTROL. Serves the repositories in ROOT on loopback and prints the port.
// CONTROL is a directory: `mode` there changes how it answers, and `requests` gets a line for each request.
import { spawn } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';

const [root, login, control] = process.argv.slice(2);

function runBackend(request, response) {
  const { pathname, search } = new URL(request.url, 'http://localhost');
  const backend = spawn('git', ['http-backend'], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: {
      ...process.env,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: request.headers['git-protocol'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
      CONTENT_TYPE: request.headers['content-type'],
      REQUEST_METHOD: request.method,
      PATH_INFO: decodeURIComponent(pathname),
      QUERY_STRING: search.slice(1),
      REMOTE_USER: login.split(':')[0],
    },
  });
  request.pipe(backend.stdin.on('error', () => {}));
  const chunks = [];
  backend.stdout.on('data', (chunk) => chunks.push(chunk));
  backend.on('close', () => {
    const output = Buffer.concat(chunks);
    const end = output.indexOf('\r\n\r\n');
    const lines = output.toString('utf8', 0, end).split('\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
    response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(end + 4));
  });
}

const server = createServer((request, response) => {
  const mode = readFileSync(join(control, 'mode'), 'utf8');
  const authorized = request.headers.authorization === `Basic ${Buffer.from(login).toString('base64')}`;
  appendFileSync(join(control, 'requests'), `${JSON.stringify({ url: request.url, authorized })}\n`);
  if (mode === 'hang') return;
  if (mode === 'refuse') response.writeHead(403).end();
  else if (authorized || mode === 'open') runBackend(request, response);
  else response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="test"' }).end();
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
