// Stands before Temporal's server on port 7443, as a hosted one's front does. It wants a client
// certificate from ca.pem, and the API key in the file `wanted-key`.
const fs = require('node:fs');
const http2 = require('node:http2');

const [key, cert, ca] = ['server.key', 'server.pem', 'ca.pem'].map((path) => fs.readFileSync(path));
const server = http2.createSecureServer({ key, cert, ca, requestCert: true });
const temporal = http2.connect('http://127.0.0.1:7233');

server.on('stream', (stream, { authorization, ...headers }) => {
  stream.on('error', () => {});
  if (authorization !== `Bearer ${fs.readFileSync('wanted-key')}` || !headers['temporal-namespace']) {
    const refusal = { 'grpc-status': 16, 'grpc-message': 'wrong%20key' };
    stream.respond(refusal, { endStream: true });
    return;
  }
  const onward = temporal.request({ ...headers, ':scheme': 'http' });
  let trailers = {};
  onward.on('error', () => stream.destroy());
  onward.on('trailers', (got) => (trailers = got));
  onward.on('response', (got) => {
    if (stream.destroyed) return;
    stream.respond(got, { waitForTrailers: !got['grpc-status'] });
    onward.pipe(stream);
  });
  stream.on('wantTrailers', () => stream.sendTrailers(trailers));
  stream.on('close', () => onward.close(http2.constants.NGHTTP2_CANCEL));
  stream.pipe(onward);
});
server.listen(7443, '127.0.0.1');
