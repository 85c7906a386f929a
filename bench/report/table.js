'use strict'
// A suite's table, as Markdown.

const { rounded, withSpread } = require('./figures')

/**
 * @typedef {string | number | number[]} Cell an array holds samples, and is shown as their median and range
 * @typedef {object} Table
 * @property {string} title
 * @property {string} [note] what was measured, and how
 * @property {string[]} columns
 * @property {Cell[][]} rows
 * @property {string[]} [losses] where unode-rs is behind, each a clause such as "throughput is 0.8 times that of Bun"
 * @property {string[]} [absent] the peers that did not run, each with its reason
 */

/** @param {Cell} cell */
function cellText(cell) {
  if (typeof cell === 'string') return cell.replaceAll('|', '\\|')
  // JSON keeps a figure that is not finite as null.
  if (![cell].flat().every(Number.isFinite)) return '–'
  return Array.isArray(cell) ? withSpread(cell) : rounded(cell)
}

/** @param {Cell[]} cells */
const line = (cells) => `| ${cells.map(cellText).join(' | ')} |`

/** @param {Table} table */
function tableText({ title, note, columns, rows, absent = [] }) {
  const rule = columns.map((_, at) => (rows.every((row) => typeof row[at] === 'string') ? '---' : '--:'))
  const paragraphs = [
    `### ${title}`,
    note,
    [columns, rule, ...rows].map(line).join('\n'),
    absent.length > 0 && `Not measured: ${absent.join('; ')}.`,
  ]
  return paragraphs.filter(Boolean).join('\n\n')
}

module.exports = { tableText }
