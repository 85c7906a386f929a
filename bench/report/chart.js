'use strict'
// The README's chart: a table of `compare`, as two panels of bars.

const { median, rounded } = require('./figures')

const [WIDTH, LABELS, PANEL, BAR, ROW, TOP] = [860, 150, 350, 280, 24, 72]

/** @param {string} text */
const escaped = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`)

/**
 * @param {number} x
 * @param {number} y
 * @param {string} content
 */
const text = (x, y, content, attributes = '') =>
  `<text x="${x.toFixed(1)}" y="${y}" ${attributes}>${escaped(content)}</text>`

/**
 * @param {string} heading
 * @param {{ ours: boolean, samples: number[] }[]} bars
 * @param {number} left
 */
function panel(heading, bars, left) {
  const scale = BAR / Math.max(...bars.flatMap(({ samples }) => samples))
  const shapes = bars.flatMap(({ ours, samples }, index) => {
    const y = TOP + index * ROW
    const [least, most] = [Math.min(...samples), Math.max(...samples)].map((value) => left + value * scale)
    const width = (median(samples) * scale).toFixed(1)
    return [
      `<rect x="${left}" y="${y}" width="${width}" height="16" fill="${ours ? '#d9480f' : '#adb5bd'}"/>`,
      `<path d="M${least.toFixed(1)} ${y + 8}H${most.toFixed(1)}" stroke="#212529"/>`,
      text(most + 6, y + 13, rounded(median(samples))),
    ]
  })
  return [text(left, TOP - 12, heading, 'font-weight="600"'), ...shapes]
}

/**
 * @param {import('./table').Table} table
 * @param {string} caption
 */
function chartOf({ title, columns, rows }, caption) {
  /** @type {(row: import('./table').Cell[], column: string) => number[]} */
  const samplesOf = (row, column) => /** @type {number[]} */ (row[columns.indexOf(column)])
  const servers = rows
    .map((row) => ({
      name: String(row[0]),
      ours: String(row[0]).startsWith('unode-rs'),
      perSecond: samplesOf(row, 'Requests/s'),
      perCpuSecond: samplesOf(row, 'CPU µs/request').map((cost) => 1e6 / cost),
    }))
    .sort((a, b) => median(b.perSecond) - median(a.perSecond))
  /** @param {'perSecond' | 'perCpuSecond'} figure */
  const bars = (figure) => servers.map((server) => ({ ours: server.ours, samples: server[figure] }))
  const height = TOP + servers.length * ROW + 34
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" font-family="system-ui, sans-serif" font-size="13" fill="#212529" role="img">`,
    `<title>${escaped(title)}</title>`,
    `<rect width="${WIDTH}" height="${height}" rx="6" fill="#fff"/>`,
    text(16, 28, title, 'font-size="16" font-weight="600"'),
    ...servers.map(({ name }, index) => text(LABELS - 10, TOP + index * ROW + 13, name, 'text-anchor="end"')),
    ...panel('Requests a second', bars('perSecond'), LABELS),
    ...panel('Requests per CPU second', bars('perCpuSecond'), LABELS + PANEL),
    text(16, height - 14, caption, 'font-size="11" fill="#495057"'),
    '</svg>\n',
  ].join('\n')
}

module.exports = { chartOf }
