import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/**
 * @typedef {{ say: string } | { tool: string, input: object }} Reply
 *
 * @typedef {object} Format
 * @property {RegExp} path Where the agent asks for a completion.
 * @property {(body: object) => Reply | undefined} sideReply Answers titles, routing and the like.
 * @property {(body: object) => string[]} texts Leaves out the model's own turns, so that a test cannot mistake
 *   a command for its output.
 * @property {(reply: Reply, request: { body: object, path: string, id: number }) => { type: string, content: string }} encode
 */

/** @param {Format} format */
export async function serveModel(format, script, shellCall) {
  let served = 0;

  async function answer(request, response) {
    const [path] = request.url.split('?');
    if (request.method !== 'POST' || !format.path.test(path)) {
      response.writeHead(404).end();
      return;
    }
    const body = await json(request);
    const action = format.sideReply(body) ?? (await script.next(format.texts(body).join('\n')));
    if (action.hang) return;
    if (action.fail) {
      const error = { type: 'error', error: { type: 'invalid_request_error', message: 'Scripted failure.' } };
      response.writeHead(action.fail, { 'content-type': 'application/json' }).end(JSON.stringify(error));
      return;
    }
    const reply = action.sh === undefined ? action : shellCall(action.sh);
    const { type, content } = format.encode(reply, { body, path, id: ++served });
    response.writeHead(200, { 'content-type': type }).end(content);
  }

  const server = createServer();
  const failed = new Promise((resolve) => {
    server.on('request', (request, response) => {
      answer(request, response).catch((error) => {
        // An agent that is killed halfway through sending is no fault of the script.
        if (request.complete) resolve(error);
      });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    failed,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
