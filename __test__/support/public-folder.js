'use strict'

const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')

const SCRIPT = 'let a = 1\n'.repeat(400)
const FILES = {
  'public/index.html': '<p>home',
  'public/app.js': SCRIPT,
  'public/50% 東京#.txt': 'odd',
  'public/docs/index.html': '<p>docs',
  'public/admin/key.txt': 'guarded',
  'public/.env': 'hidden',
  'private.txt': 'private',
}

/** A folder of files until the test ends, with a private one beside it. Gives its path. */
function publicFolder(t) {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'unode-public-')))
  t.after(() => fs.rmSync(home, { recursive: true }))
  for (const [name, content] of Object.entries(FILES)) {
    fs.mkdirSync(path.dirname(path.join(home, name)), { recursive: true })
    fs.writeFileSync(path.join(home, name), content)
  }
  return path.join(home, 'public')
}

module.exports = { publicFolder, SCRIPT }
