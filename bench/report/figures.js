'use strict'
// Turns samples into the figures that are published.

/** @param {number[]} samples */
function median(samples) {
  const sorted = samples.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}

/**
 * Round by round, since the figures of one round were taken close together.
 * @param {number[]} above
 * @param {number[]} below
 */
const ratios = (above, below) => above.map((value, round) => value / below[round])

/**
 * Three digits and at most two decimals, since no figure here is more exact than that.
 * @param {number} value
 */
const rounded = (value) => Number(value.toPrecision(3)).toLocaleString('en-US', { maximumFractionDigits: 2 })

/** @param {number[]} samples */
function withSpread(samples) {
  const [least, most] = [Math.min(...samples), Math.max(...samples)].map(rounded)
  return least === most ? least : `${rounded(median(samples))} (${least}–${most})`
}

module.exports = { median, ratios, rounded, withSpread }
