'use strict'
// `--express`: each copy of Express that the program loads is replaced by the accelerated one.
//
// The module's own `exports` are replaced, since `import` reads those and not what `require` returns.

const { readFileSync } = require('node:fs')
const { createRequire } = require('node:module')
const path = require('node:path')

const OLDEST_MAJOR = 4

/**
 * A package that only passes Express on has the same exports, but another name.
 * @param {NodeJS.Module} module
 */
function isExpress({ exports, filename }) {
  if (typeof exports !== 'function' || !Object.hasOwn(exports, 'application')) return false
  if (path.basename(filename) !== 'index.js') return false
  try {
    const { name, version } = JSON.parse(readFileSync(path.join(filename, '../package.json'), 'utf8'))
    return name === 'express' && Number.parseInt(version, 10) >= OLDEST_MAJOR
  } catch {
    return false
  }
}

/** @param {NodeJS.Module} module */
function replaceIfExpress(module) {
  if (!isExpress(module)) return
  const { accelerate } = require('../express/accelerate')
  const { Installation } = require('../express/installation')
  const stock = module.exports
  const express = accelerate(new Installation(module.filename))
  // `import` finds no inherited name.
  module.exports = Object.assign(express, { ...stock, ...express })
}

function accelerateEveryExpress() {
  // Node 20 keeps the exports for `import` as soon as this loader has returned, so no later hook would do.
  const { extensions, cache } = createRequire(__filename)
  const load = extensions['.js']
  extensions['.js'] = function (module, ...rest) {
    const result = load.call(this, module, ...rest)
    replaceIfExpress(module)
    return result
  }
  for (const module of Object.values(cache)) if (module?.loaded) replaceIfExpress(module)
}

module.exports = { accelerateEveryExpress }
