'use strict'

const { name, exports: subpaths } = require('../../package.json')

/** What users can load, as they would write it. */
const entries = Object.keys(subpaths)
  .filter((subpath) => subpath !== './package.json')
  .map((subpath) => name + subpath.slice(1))

module.exports = { entries }
