'use strict'
// What a server's processes have used, read from Linux's /proc.

const fs = require('node:fs')

/** /proc counts in hundredths of a second, whatever the kernel's own tick. */
const MICROSECONDS_PER_TICK = 10_000

/**
 * The fields of a `stat` file that follow the program's name; none if the process has gone.
 * @param {string} folder
 */
function statOf(folder) {
  try {
    const line = fs.readFileSync(`${folder}/stat`, 'utf8')
    return line.slice(line.lastIndexOf(')') + 2).split(' ')
  } catch {
    return []
  }
}

/** @param {number} leader */
const groupOf = (leader) =>
  fs
    .readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => `/proc/${pid}`)
    .filter((folder) => Number(statOf(folder)[2]) === leader)

/** @param {string} folder */
function cpuOf(folder) {
  const [user = 0, system = 0] = statOf(folder).slice(11, 13).map(Number)
  return (user + system) * MICROSECONDS_PER_TICK
}

/** @param {string} folder */
const peakOf = (folder) => Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`${folder}/status`, 'utf8'))?.[1] ?? 0) / 1024

/**
 * CPU microseconds so far, of the whole process group, and peak resident MiB.
 * @param {number} leader
 */
function usageOf(leader) {
  const group = groupOf(leader)
  return {
    cpuUs: group.reduce((sum, folder) => sum + cpuOf(folder), 0),
    peakMb: group.reduce((sum, folder) => sum + peakOf(folder), 0),
  }
}

/**
 * CPU microseconds so far, of the group's live threads. The scheduler counts nanoseconds, which a light load needs:
 * a second of it is only a few ticks.
 * @param {number} leader
 */
const runTimeOf = (leader) =>
  groupOf(leader)
    .flatMap((folder) => fs.readdirSync(`${folder}/task`).map((thread) => `${folder}/task/${thread}/schedstat`))
    .reduce((sum, file) => sum + Number.parseInt(fs.readFileSync(file, 'utf8'), 10) / 1000, 0)

/**
 * What a server spends on each request of a load.
 * @param {{ pid: number }} server
 * @param {() => Promise<{ requests: number, seconds: number }>} load
 */
async function measure({ pid }, load) {
  const before = usageOf(pid)
  const { requests, seconds } = await load()
  const after = usageOf(pid)
  if (!(requests > 0)) throw new Error('no request was answered')
  if (after.peakMb === 0) throw new Error('the server ended under load')
  return {
    perSecond: requests / seconds,
    cpuUs: (after.cpuUs - before.cpuUs) / requests,
    peakMb: after.peakMb,
  }
}

module.exports = { usageOf, runTimeOf, measure }
