'use strict'
// Finding and running JavaScript tests.

const fs = require('node:fs')
const path = require('node:path')
const { run } = require('./run')

/** @param {string} parent */
const foldersIn = (parent) =>
  fs
    .readdirSync(parent, { withFileTypes: true })
    .flatMap((entry) => (entry.isDirectory() ? path.join(parent, entry.name) : []))

/** @param {string} folder */
const testsIn = (folder) =>
  fs.readdirSync(folder).flatMap((name) => (/\.test\.m?js$/.test(name) ? path.join(folder, name) : []))

/**
 * @param {string[]} folders
 * @param {{ concurrency: number, timeout: number }} limits the timeout is for one file
 */
function runTests(folders, { concurrency, timeout }) {
  const flags = ['--test', `--test-concurrency=${concurrency}`, `--test-timeout=${timeout}`, '--test-reporter=spec']
  run(process.execPath, [...flags, ...folders.flatMap(testsIn)])
}

module.exports = { foldersIn, runTests }
