'use strict'
// Imports run one way: front end → core → native → binding → engine.

const assert = require('node:assert/strict')
const { isBuiltin } = require('node:module')
const path = require('node:path')
const { test } = require('node:test')
const manifest = require('unode-rs/package.json')
const { readAll } = require('../support/project')

const MAY_IMPORT = {
  app: ['core'],
  fetch: ['core'],
  http: ['core'],
  https: ['core', 'http'],
  register: ['core', 'http', 'https', 'express'],
  express: ['core', 'http', 'https'],
  redis: ['core'],
  core: ['native'],
  native: [],
}

const requires = readAll('lib', '.js').flatMap(({ file, text }) =>
  [...text.matchAll(/^(?! *(?:\/\/|\/?\*)).*?(?<![.\w])require\('([^']+)'\)/gm)].map(([, target]) => ({
    file,
    target,
  })),
)

test('each folder of lib requires only itself and what is below it', () => {
  const local = requires.filter(({ target }) => target.startsWith('.') && !target.endsWith('package.json'))
  assert.ok(local.length > 100)
  const wrong = local.filter(({ file, target }) => {
    const [from, to] = [file, path.posix.join(file, '..', target)].map((name) => name.split('/')[1])
    return from !== to && !MAY_IMPORT[from].includes(to)
  })
  assert.deepEqual(wrong, [])
})

test('lib requires no package but its peers', () => {
  const isPeer = (target) => target.split('/')[0] in manifest.peerDependencies
  assert.deepEqual(
    requires.filter(({ target }) => !target.startsWith('.') && !isBuiltin(target) && !isPeer(target)),
    [],
  )
  assert.equal(manifest.dependencies, undefined)
})

test("one file spells the private members of Node's objects", () => {
  // Those of the documented stream interface, of Express and of srvx.
  const allowed = /^_(read|write|writev|final|destroy|body|router|handles_method|handlesMethod|toNodeResponse)$/
  const found = readAll('lib', '.js')
    .filter(({ file }) => file !== 'lib/core/node-internals.js')
    .flatMap(({ file, text }) => [...text.matchAll(/[\w\])?]\.(_[a-z]\w*)/g)].map(([, name]) => ({ file, name })))
  assert.ok(found.length > 0)
  assert.deepEqual(
    found.filter(({ name }) => !allowed.test(name)),
    [],
  )
})

test('each folder of the engine names only itself and those below it', () => {
  const layers = ['metrics', 'runtime', 'net', 'channel', 'exchange', 'content', 'proto', 'server']
  const files = readAll('src/engine', '.rs').filter(({ file }) => file !== 'src/engine/mod.rs')
  const uses = files.flatMap(({ file, text }) => {
    const [, , from, ...inner] = file.replace(/(\/mod)?\.rs$/, '').split('/')
    assert.ok(layers.includes(from), `${file} is in no layer`)
    // Every path out of a folder is spelt `crate::engine::FOLDER`, so that none escapes this test.
    assert.doesNotMatch(text, new RegExp(`(super::){${inner.length + 1}}|\\bcrate::(?!engine::\\w)`), file)
    return [...text.matchAll(/\bcrate::engine::(\w+)/g)].map(([, to]) => ({ file, from, to }))
  })
  assert.ok(uses.length > 100)
  assert.deepEqual(
    uses.filter(({ from, to }) => layers.indexOf(to) > layers.indexOf(from)),
    [],
  )
})

test('the engine knows nothing of N-API or the binding, and forbids unsafe code', () => {
  const files = readAll('src/engine', '.rs')
  assert.deepEqual(
    files.filter(({ text }) => /\b(napi|napi_derive|binding)::/.test(text)).map(({ file }) => file),
    [],
  )
  assert.match(files.find(({ file }) => file === 'src/engine/mod.rs').text, /^#!\[forbid\(unsafe_code\)]/m)
})
