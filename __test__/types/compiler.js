'use strict'
// Compiles TypeScript as a user's project would, with this package resolved through its `exports`.

const path = require('node:path')
const ts = require('typescript')

const RESOLUTIONS = {
  nodenext: { module: 'nodenext' },
  bundler: { module: 'preserve', moduleResolution: 'bundler' },
}

/** Parsing Node's and the frameworks' declarations is most of the work, and need be done only once. */
const parsed = new Map()

/** `sources` holds the text of files that are taken to lie in this folder, by their names. */
function compile(sources, resolution) {
  const settings = { strict: true, noEmit: true, target: 'es2023', lib: ['es2023'], types: ['node'] }
  const { options } = ts.convertCompilerOptionsFromJson({ ...settings, ...RESOLUTIONS[resolution] }, __dirname)
  const texts = new Map(Object.entries(sources).map(([name, text]) => [path.join(__dirname, name), text]))
  const host = ts.createCompilerHost(options)
  const { readFile, getSourceFile } = host
  host.getCurrentDirectory = () => __dirname
  host.readFile = (file) => texts.get(path.resolve(file)) ?? readFile(file)
  host.getSourceFile = (file, format) => {
    if (!file.includes('/node_modules/')) return getSourceFile(file, format)
    const key = `${file} ${format.impliedNodeFormat}`
    if (!parsed.has(key)) parsed.set(key, getSourceFile(file, format))
    return parsed.get(key)
  }
  return ts.createProgram([...texts.keys()], options, host)
}

/** What the compiler finds wrong in the sources and in our declarations, but not in other packages. */
function complaints(program) {
  const ownFiles = program.getSourceFiles().filter(({ fileName }) => !fileName.includes('/node_modules/'))
  const diagnostics = [
    ...program.getOptionsDiagnostics(),
    ...ownFiles.flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]),
  ]
  const format = { getCanonicalFileName: String, getCurrentDirectory: () => __dirname, getNewLine: () => '\n' }
  return ts.formatDiagnostics(diagnostics, format)
}

module.exports = { RESOLUTIONS, compile, complaints }
