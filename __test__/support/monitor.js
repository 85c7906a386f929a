'use strict'
// Reading a monitor's `/metrics`.

const assert = require('node:assert/strict')
const { ask, until } = require('./client')

/** `sum(name, labels)` adds up the samples that have those labels, and `requests` has a line for each series of them. */
async function scrape(port) {
  const { status, text } = await ask(port, 'GET /metrics')
  assert.equal(status, 200)
  const samples = [...text.matchAll(/^([\w:]+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name, pairs = '', value]) => {
    const labels = [...pairs.matchAll(/(\w+)=("(?:[^"\\]|\\.)*")/g)].map(([, key, text]) => [key, JSON.parse(text)])
    return { name, labels: Object.fromEntries(labels), value: Number(value) }
  })
  const all = (wanted, having = {}) =>
    samples.filter(
      ({ name, labels }) => name === wanted && Object.keys(having).every((key) => labels[key] === having[key]),
    )
  const sum = (...query) => all(...query).reduce((total, { value }) => total + value, 0)
  const requests = all('http_server_request_duration_seconds_count')
    .map(({ labels, value }) => `${Object.values(labels).join(' ')} x${value}`)
    .sort()
  return { text, all, sum, requests }
}

/** The first scrape for which `condition` holds. */
const scrapeUntil = (port, condition) =>
  until(() => scrape(port).then((metrics) => condition(metrics) && metrics), String(condition))

/** A request is counted just after its reply has left. */
const scrapeAtRest = (port) =>
  scrapeUntil(port, ({ sum }) => sum('http_server_active_requests') === 0).then(() => scrape(port))

module.exports = { scrape, scrapeUntil, scrapeAtRest }
