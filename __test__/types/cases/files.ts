import { App, fixed, getFileStats, sendFile, serveStatic, streamFile, uNodeWritable } from 'unode-rs'

new App({ compression: { encodings: ['br', 'gzip'], threshold: 512, types: ['text/*'] } })
  .use(serveStatic(new URL('file:///srv/public'), { index: false }))
  .get('/health', fixed({ up: true }, { status: 200, headers: { 'cache-control': 'no-store' } }))
  .get('/assets/*', serveStatic('build', { normalize: '/assets', maxAge: 1000, immutable: true }))
  .get('/reports/:name', (req, res) => res.sendFile(req.params.name, { root: 'reports', download: true }))
  .get('/streamed', (_req, res) => streamFile(res, getFileStats('a.txt')))
  .get('/sent', (req, res) => sendFile(req.getHeader('if-modified-since'), res, 'a.txt'))
  .get('/piped', (_req, res) => process.stdin.pipe(new uNodeWritable(res)))

// @ts-expect-error durations are numbers
serveStatic('public', { maxAge: '1d' })
// @ts-expect-error there is no such encoding
new App({ compression: { encodings: ['lzma'] } })
