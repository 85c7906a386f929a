'use strict'

const assert = require('node:assert/strict')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { temporaryFolder } = require('../../support/folder')
const { root } = require('../../support/project')
const { QUICK_BUILD, projectWith, shell } = require('./project')
const { servesFromEveryEntry } = require('./serving')

/** A repository of the checkout as it is now, with what is not committed yet. */
function snapshot(t) {
  const files = shell(['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'])
    .split('\0')
    .filter((file) => file && fs.existsSync(path.join(root, file)))
    .map((file) => [file, fs.readFileSync(path.join(root, file))])
  const cwd = temporaryFolder(t, Object.fromEntries(files))
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false']
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'Snapshot']]) shell(['git', ...args], { cwd })
  return cwd
}

test('a git URL installs by building from source', async (t) => {
  const cwd = projectWith(t, ['--allow-git=all', `git+file://${snapshot(t)}`], QUICK_BUILD)
  const installed = fs.readdirSync(path.join(cwd, 'node_modules/unode-rs'))
  for (const folder of ['src', 'target', '__test__']) assert.ok(!installed.includes(folder), folder)
  await servesFromEveryEntry(t, cwd)
})
