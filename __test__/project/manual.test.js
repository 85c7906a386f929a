'use strict'
// The manual agrees with the code and with itself.

const assert = require('node:assert/strict')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { read, readAll, readManual, root } = require('../support/project')

const found = (files, pattern) =>
  [...new Set(files.flatMap(({ text }) => [...text.matchAll(pattern)].map(([, match]) => match)))].sort()

test('the page of error codes lists exactly those of the code', () => {
  const used = found([...readAll('lib', '.js'), ...readAll('src', '.rs')], /['"](UNODE_[A-Z_]+)['"]/g)
  assert.deepEqual(found([read('docs/errors.md')], /^\| `(UNODE_[A-Z_]+)`/gm), used)
})

test('every engine option is on the page of options', () => {
  const { App } = require('unode-rs')
  const { text } = read('docs/options.md')
  assert.throws(
    () => new App({ unknown: true }),
    ({ message }) => {
      const names = message.split('The options are: ')[1].split(', ')
      assert.deepEqual(
        names.filter((name) => !text.includes(`\`${name}\``)),
        [],
      )
      return names.length > 10
    },
  )
})

test('links lead to files and headings that exist, and the README names every page', () => {
  const anchor = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-')
  const broken = readManual().flatMap((page) =>
    found([page], /]\((?!https?:)([^)\s]+)\)/g).flatMap((link) => {
      const [target, fragment] = link.split('#')
      const file = target ? path.posix.join(page.file, '..', target) : page.file
      const exists = fs.existsSync(path.join(root, file))
      return exists &&
        (!fragment ||
          found([read(file)], /^#+ (.*)/gm)
            .map(anchor)
            .includes(fragment))
        ? []
        : `${page.file}: ${link}`
    }),
  )
  assert.deepEqual(broken, [])
  const readme = read('README.md').text
  assert.deepEqual(
    readAll('docs', '.md')
      .map(({ file }) => file)
      .filter((file) => !readme.includes(`(${file})`)),
    [],
  )
})
