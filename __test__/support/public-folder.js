'use strict'

const path = require('node:path')
const { temporaryFolder } = require('./folder')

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
const publicFolder = (t) => path.join(temporaryFolder(t, FILES), 'public')

module.exports = { publicFolder, SCRIPT }
