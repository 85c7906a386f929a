'use strict'

const fs = require('node:fs')
const path = require('node:path')

const root = path.join(__dirname, '../..')

const read = (file) => ({ file, text: fs.readFileSync(path.join(root, file), 'utf8') })

/** The files under one of the project's folders, named from its root. */
const readAll = (folder, extension) =>
  fs
    .readdirSync(path.join(root, folder), { recursive: true })
    .filter((name) => name.endsWith(extension))
    .map((name) => read(`${folder}/${name.replaceAll(path.sep, '/')}`))

const readManual = () => [read('README.md'), ...readAll('docs', '.md')]

module.exports = { root, read, readAll, readManual }
