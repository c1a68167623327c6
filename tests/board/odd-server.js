// Usage: odd-server.js OTHER. A server on loopback that misbehaves in the way its path names, and prints its port.
// OTHER is the URL of a repository on another server.
import { createServer } from 'node:http';
import { deflateSync } from 'node:zlib';

const ADVERTISEMENT = { 'content-type': 'application/x-git-upload-pack-advertisement' };
const line = (text) => `${(text.length + 4).toString(16).padStart(4, '0')}${text}`;
const refs = (name) =>
  `${line('# service=git-upload-pack\n')}0000${line(`${'1'.repeat(40)} ${name}\0shallow side-band-64k\n`)}0000`;

function packOf(...object) {
  const pack = Buffer.concat([Buffer.from('PACK\0\0\0\x02\0\0\0\x01'), ...object.map((part) => Buffer.from(part))]);
  return Buffer.from(`${line('NAK\n')}${line(`\x01${pack.toString('latin1')}`)}0000`, 'latin1');
}

const PACKS = {
  // A blob that says it is 4 GB.
  blob: packOf([0xb0, 0x80, 0x80, 0x80, 0x80, 0x01], deflateSync('x')),
  // A delta of six bytes whose result is 4 GB.
  delta: packOf([0x76], Buffer.alloc(20), deflateSync(Buffer.from([1, 0x80, 0x80, 0x80, 0x80, 0x10]))),
  cut: packOf([0x35], deflateSync('hello').subarray(0, 4)),
};

const server = createServer((request, response) => {
  const [, name] = request.url.split('/');
  const redirect = (to) => response.writeHead(301, { location: `${to}/info/refs?service=git-upload-pack` }).end();
  if (name === 'elsewhere') redirect(process.argv[2]);
  else if (name === 'renamed') redirect('/plain');
  else if (name === 'loop') redirect('/loop');
  else if (name === 'plain') response.writeHead(200, ADVERTISEMENT).end(refs('refs/heads/main'));
  else if (name === 'page') response.end('<html>\x1b[2JSign in</html>');
  else if (name === 'endless') {
    const more = () => response.write(Buffer.alloc(1024 * 1024));
    response.writeHead(200, ADVERTISEMENT).on('drain', more);
    more();
  } else if (request.method === 'GET') response.writeHead(200, ADVERTISEMENT).end(refs('refs/notes/gate'));
  else response.end(PACKS[name]);
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
