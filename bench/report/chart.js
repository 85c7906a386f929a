'use strict'
// The README's chart: requests per CPU second in two tables, as two panels of bars.

const { median, rounded } = require('./figures')
const { costsOf } = require('./summary')

const [WIDTH, LABELS, PANEL, BAR, ROW, TOP] = [880, 190, 345, 270, 24, 72]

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
 * It shows the servers that are in both tables.
 * @param {string} title
 * @param {{ heading: string, table: import('./table').Table }[]} panels
 * @param {string} caption
 */
function chartOf(title, panels, caption) {
  const servers = panels[0].table.rows
    .map(([name]) => String(name))
    .map((name) => ({ name, rates: panels.map(({ table }) => costsOf(table, name)?.map((cost) => 1e6 / cost) ?? []) }))
    .filter(({ rates }) => rates.every((samples) => samples.length > 0))
    .sort((a, b) => median(b.rates[0]) - median(a.rates[0]))
  /** @param {number} index */
  const bars = (index) =>
    servers.map(({ name, rates }) => ({ ours: name.startsWith('unode-rs'), samples: rates[index] }))
  const height = TOP + servers.length * ROW + 34
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" font-family="system-ui, sans-serif" font-size="13" fill="#212529" role="img">`,
    `<title>${escaped(title)}</title>`,
    `<rect width="${WIDTH}" height="${height}" rx="6" fill="#fff"/>`,
    text(16, 28, title, 'font-size="16" font-weight="600"'),
    ...servers.map(({ name }, index) => text(LABELS - 10, TOP + index * ROW + 13, name, 'text-anchor="end"')),
    ...panels.flatMap(({ heading }, index) => panel(heading, bars(index), LABELS + index * PANEL)),
    text(16, height - 14, caption, 'font-size="11" fill="#495057"'),
    '</svg>\n',
  ].join('\n')
}

module.exports = { chartOf }
