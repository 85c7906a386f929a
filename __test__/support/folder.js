'use strict'

const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')

/** A folder outside the checkout that lasts until the test ends, holding `files` by their relative paths. */
function temporaryFolder(t, files = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'unode-')))
  t.after(() => fs.rmSync(folder, { recursive: true, force: true }))
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true })
    fs.writeFileSync(path.join(folder, name), content)
  }
  return folder
}

module.exports = { temporaryFolder }
