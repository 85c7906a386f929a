'use strict'

const assert = require('node:assert/strict')
const { execFileSync } = require('node:child_process')
const { test } = require('node:test')
const ts = require('typescript')
const { entries } = require('../support/entries')
const { compile } = require('./compiler')

const imports = entries.map((entry, index) => `import entry${index} = require('${entry}')`)
const program = compile({ 'entries.cts': imports.join('\n') }, 'nodenext')
const checker = program.getTypeChecker()
const { statements } = program.getSourceFile(program.getRootFileNames()[0])

/** The values that an entry declares, which leaves out its types. */
function declaredBy(entry) {
  const symbol = checker.getSymbolAtLocation(statements[entries.indexOf(entry)].name)
  return checker.getPropertiesOfType(checker.getTypeOfSymbol(symbol)).filter((member) => !isTypeOnly(member))
}

const isTypeOnly = (symbol) => symbol.declarations?.some(ts.isTypeOnlyImportOrExportDeclaration)

/** In a process of its own, since an entry may change globals. */
function exportedBy(entry) {
  const script = `import('${entry}').then((named) => console.log(JSON.stringify([require('${entry}'), named].map(Object.keys))))`
  const [required, imported] = JSON.parse(execFileSync(process.execPath, ['-e', script], { cwd: __dirname }))
  return { required, imported }
}

/** An entry that stands in for another module passes on what that one has, declared or not. */
const ORIGINALS = { 'unode-rs/http': 'node:http', 'unode-rs/https': 'node:https', 'unode-rs/express': 'express' }

function isPassedOn(entry, name) {
  const original = ORIGINALS[entry] && require(ORIGINALS[entry])
  return original && name in original && original[name] === require(entry)[name]
}

const without = (names, others) => names.filter((name) => !others.includes(name))

for (const entry of entries) {
  test(`${entry} declares what it exports, and exports what it declares`, () => {
    const declared = declaredBy(entry).map(({ name }) => name)
    const { required, imported } = exportedBy(entry)
    assert.deepEqual(
      {
        undeclared: without(required, declared).filter((name) => !isPassedOn(entry, name)),
        missingUnderRequire: without(declared, required),
        missingUnderImport: without(declared, imported),
      },
      { undeclared: [], missingUnderRequire: [], missingUnderImport: [] },
    )
  })
}
