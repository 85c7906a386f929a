'use strict'
// The monitor as a real Prometheus and promtool read it, and the dashboard's queries.

const assert = require('node:assert/strict')
const { spawnSync } = require('node:child_process')
const { test } = require('node:test')
const dashboard = require('../../../examples/monitoring/grafana.json')
const { ask, until } = require('../../support/client')
const { temporaryFolder } = require('../../support/folder')
const { scrapeUntil } = require('../../support/monitor')
const { freePort } = require('../../support/ports')
const { runProgram, serveProgram } = require('../../support/program')

const AWKWARD = 'a"b\\c\né'

async function startService(t, given) {
  const service = await serveProgram(t, require.resolve('./service'), { given })
  for (let count = 0; count < 4; count++) await service.ask(`GET /shops/${encodeURIComponent(AWKWARD)}`)
  await service.ask('GET /missing')
  return Object.assign(service, { monitor: (await service.told('listening')).monitor })
}

/** Gives a function that runs a query, and gives its series. */
async function startPrometheus(t, target) {
  const job = { job_name: 'app', scrape_interval: '1s', static_configs: [{ targets: [`127.0.0.1:${target}`] }] }
  let program
  // Before the folder is removed, into which it writes.
  t.after(() => program?.child.kill('SIGKILL') && program.ended())
  const [cwd, port] = [
    temporaryFolder(t, { 'config.yml': JSON.stringify({ scrape_configs: [job] }) }),
    await freePort(),
  ]
  const args = ['--config.file=config.yml', '--storage.tsdb.path=data', `--web.listen-address=127.0.0.1:${port}`]
  program = runProgram(t, args, { launcher: ['prometheus'], cwd })
  await until(() => program.exit ?? program.output.includes('Server is ready'))
  assert.equal(program.exit, null, program.output)
  return async (query) => {
    const { error, data } = (await ask(port, `GET /api/v1/query?${new URLSearchParams({ query })}`)).json()
    assert.equal(error, undefined, query)
    return data.result.map(({ metric, value }) => ({ ...metric, value: Number(value[1]) }))
  }
}

test('promtool finds nothing to complain of', async (t) => {
  const { monitor } = await startService(t)
  const { text } = await scrapeUntil(monitor, ({ all }) => all('orders_total').length === 2)
  const { status, stdout, stderr } = spawnSync('promtool', ['check', 'metrics'], { input: text, encoding: 'utf8' })
  assert.deepEqual([status, stdout + stderr], [0, ''])
})

test('Prometheus scrapes every thread, and every query of the dashboard gives a number', async (t) => {
  const service = await startService(t, { hasDefaults: true })
  const query = await startPrometheus(t, service.monitor)
  const answer = (expression) =>
    until(() => query(expression).then((series) => series.length > 0 && series), expression)
  assert.deepEqual(await answer('sum by (shop) (orders_total) == 4'), [{ shop: AWKWARD, value: 4 }])
  await answer('count(nodejs_heap_size_used_bytes) == 2')
  assert.deepEqual(await query('sum by (http_route) (http_server_request_duration_seconds_count{http_route!=""})'), [
    { http_route: '/shops/:shop', value: 4 },
  ])

  const queries = dashboard.panels.flatMap(({ targets }) => targets.map(({ expr }) => expr))
  assert.ok(queries.length > 10)
  for (const written of queries) {
    const expression = written.replaceAll('$job', 'app').replaceAll('$__rate_interval', '1m')
    await until(async () => {
      await service.ask('GET /shops/other')
      return (await query(expression)).some(({ value }) => Number.isFinite(value))
    }, expression)
  }
})
