'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { prefixOf } = require('../../lib/express/routing/prefix')
const { StackIndex } = require('../../lib/express/routing/stack-index')
const { VERSIONS } = require('../support/express')
const { compareTable, randomPath, randomUrl } = require('../support/express-tables')
const { seeded } = require('../support/random')

const TABLES = Number(process.env.ROUTE_TABLES ?? 25)

for (const version of VERSIONS) {
  test(`random route tables answer as on ${version.name}`, async (t) => {
    const statuses = new Set()
    for (let seed = 1; seed <= TABLES; seed++) {
      for (const { status } of await compareTable(t, version, seed * 7919, 30)) statuses.add(status)
    }
    for (const status of [200, 400, 404, 500]) assert.ok(statuses.has(status), `no request got ${status}`)
  })

  test(`the index of ${version.name} offers every layer that matches, and few others`, () => {
    const random = seeded(11)
    const totals = { layers: 0, offered: 0, matched: 0 }
    for (let table = 0; table < TABLES; table++) {
      const router = version.stock.Router({ strict: table % 2 === 0, caseSensitive: table % 3 === 0 })
      for (let count = 0; count < 60; count++) {
        router[random.pick(['use', 'get'])](randomPath(random, version.major), () => {})
      }
      const index = new StackIndex(router.stack, (layer) => prefixOf(layer, layer.match))
      for (let count = 0; count < 100; count++) {
        const path = randomUrl(random).split('?')[0].replaceAll('%', '')
        const offered = index.candidatesFor(path)
        const matched = router.stack.flatMap((layer, position) => (layer.match(path) ? [position] : []))
        assert.deepEqual(
          offered.filter((position) => matched.includes(position)),
          matched,
          path,
        )
        totals.layers += router.stack.length
        totals.offered += offered.length
        totals.matched += matched.length
      }
    }
    assert.ok(totals.matched > 0 && totals.offered < totals.layers / 2, JSON.stringify(totals))
  })
}
