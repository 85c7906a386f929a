'use strict'
// Deploys a project as Next.js's standalone output does, by copying only the files that a tracer finds; and bundles it.

const assert = require('node:assert/strict')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { nodeFileTrace } = require('@vercel/nft')
const { buildSync } = require('esbuild')
const { currentPlatform } = require('../../../lib/native/platform')
const { devDependencies } = require('../../../package.json')
const { until } = require('../../support/client')
const { entries } = require('../../support/entries')
const { temporaryFolder } = require('../../support/folder')
const { runProgram, serveProgram } = require('../../support/program')
const { root } = require('../../support/project')
const { projectWithAddon, shell } = require('./project')
const { servesFromEveryEntry, writeProgram } = require('./serving')

const DOCUMENTED_APP = `
  const { App, apiDocs } = require('unode-rs')
  new App({ threads: 2 })
    .get('/thread', () => String(require('node:worker_threads').isMainThread))
    .get('/docs/*', apiDocs())
    .listen({ port: 0, host: '127.0.0.1' }, ({ port }) => console.log(JSON.stringify({ event: 'listening', port })))`

/** What programs put at the top of an ES module bundle, so that the CommonJS in it can load Node's modules. */
const WITH_REQUIRE = "import { createRequire as make } from 'node:module'; const require = make(import.meta.url);"

const cache = Object.create(null)

/** Copies what a program needs into a new folder, and gives its path there. */
async function tracedCopy(t, file) {
  const base = path.dirname(file)
  for (const part of Object.values(cache)) part.delete?.(file)
  // On Node 20 the tracer otherwise ignores the `module-sync` exports of packages that Express needs.
  const { fileList } = await nodeFileTrace([file], {
    base,
    processCwd: base,
    cache,
    conditions: ['node', 'module-sync'],
  })
  const files = [...fileList].map((name) => [name, fs.readFileSync(path.join(base, name))])
  return path.join(temporaryFolder(t, Object.fromEntries(files)), path.basename(file))
}

function bundle(file, options) {
  const outfile = path.join(path.dirname(file), 'bundle.mjs')
  buildSync({
    entryPoints: [file],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    logLevel: 'error',
    ...options,
  })
  return outfile
}

test('a project that has installed the tarballs', async (t) => {
  const others = ['redis', 'swagger-ui-dist', 'tsx'].map((name) => `${name}@${devDependencies[name]}`)
  const cwd = projectWithAddon(t, currentPlatform(), path.join(root, 'lib/native/unode-rs.node'), ...others)

  await t.test('serves from a traced copy', (t) => servesFromEveryEntry(t, cwd, { deploy: tracedCopy }))

  await t.test('has its threads and Swagger UI in a traced copy, and no package that it does not use', async (t) => {
    fs.writeFileSync(path.join(cwd, 'documented.js'), DOCUMENTED_APP)
    const file = await tracedCopy(t, path.join(cwd, 'documented.js'))
    const packages = fs.readdirSync(path.join(file, '../node_modules'))
    assert.deepEqual(packages.sort(), ['swagger-ui-dist', 'unode-rs', `unode-rs-${currentPlatform()}`])

    const program = await serveProgram(t, file, { cwd: path.dirname(file) })
    await until(async () => (await program.ask('GET /thread')).text === 'false', 'a worker to answer')
    const linked = [...(await program.ask('GET /docs/')).text.matchAll(/(?:href|src)="(.*?)"/g)].map(([, name]) => name)
    assert.ok(linked.includes('swagger-ui-bundle.js'))
    for (const name of [...linked, 'oauth2-redirect.html', 'oauth2-redirect.js']) {
      assert.equal((await program.ask(`GET /docs/${name}`)).status, 200, name)
    }
  })

  await t.test('has the Redis client in a traced copy that uses the broker', async (t) => {
    const copy = path.dirname(await tracedCopy(t, writeProgram(cwd, 'unode-rs/redis', 'require')))
    assert.equal(shell([process.execPath, '-p', "typeof require('redis').createClient"], { cwd: copy }), 'function\n')
  })

  await t.test('is told what to do when an ES module bundle takes the package in', async (t) => {
    for (const entry of entries) {
      for (const js of ['', WITH_REQUIRE]) {
        const program = runProgram(t, bundle(writeProgram(cwd, entry, 'import'), { banner: { js } }))
        assert.equal((await program.ended()).code, 1)
        assert.match(program.output, /^Error: A bundler has moved unode-rs.*\n.*--external:unode-rs/m, entry)
        assert.match(program.output, /code: 'UNODE_ADDON_MISSING'/)
      }
    }
  })

  await t.test('serves from a bundle that leaves the package out', (t) =>
    servesFromEveryEntry(t, cwd, {
      formats: ['import'],
      deploy: (_, file) => bundle(file, { external: ['unode-rs'] }),
    }),
  )
})
