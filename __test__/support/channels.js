'use strict'

const diagnostics = require('node:diagnostics_channel')
const { until } = require('./client')

/** Keeps a line for each message on the request channels, until the test ends. */
function recordChannels(t) {
  const lines = []
  const ends = []
  for (const name of ['start', 'error', 'end']) {
    const record = (trace) => {
      const { method, path, route, status, aborted, error } = trace
      const parts = [name, method, path, route && `as ${route}`, status, aborted && 'aborted', error?.message]
      lines.push(parts.filter(Boolean).join(' '))
      if (name === 'end') ends.push(trace)
    }
    diagnostics.subscribe(`unode.request.${name}`, record)
    t.after(() => diagnostics.unsubscribe(`unode.request.${name}`, record))
  }
  return { lines, ended: (count) => until(() => ends[count - 1], `request ${count} to end`) }
}

module.exports = { recordChannels }
