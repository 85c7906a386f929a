'use strict'
// Builds the addon for Windows without Microsoft's SDK, and runs Windows's Node under Wine.
//
// The Rust code is compiled for the published target. MinGW supplies the C compiler, the C runtime and the import
// libraries, so this binary is for tests and is never published.

const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { libraryIn } = require('../../../scripts/build')
const { TRIPLES } = require('../../../scripts/dist/targets')
const { root } = require('../../support/project')
const { QUICK_BUILD, pathWith, shell, tool } = require('./project')

const PLATFORM = 'win32-x64-msvc'
const GCC = 'x86_64-w64-mingw32-gcc-win32'
const WINE = '/usr/lib/wine/wine64'

/** A folder that has MinGW's libraries under the names for which Rust asks. */
function importLibraries(source) {
  const folder = path.join(root, 'target/mingw-libraries')
  fs.rmSync(folder, { recursive: true, force: true })
  fs.mkdirSync(folder, { recursive: true })
  const link = (file, name) => fs.symlinkSync(path.join(source, file), path.join(folder, `${name}.lib`))
  for (const file of fs.readdirSync(source)) if (/^lib.*\.a$/.test(file)) link(file, file.slice(3, -2))
  link('libmsvcrt.a', 'legacy_stdio_definitions')
  return folder
}

function linkerArguments() {
  const [start, support] = ['dllcrt2.o', 'libgcc.a'].map((name) => shell([GCC, `-print-file-name=${name}`]).trim())
  return [
    '-lldmingw',
    ...[importLibraries(path.dirname(start)), path.dirname(support)].map((folder) => `/libpath:${folder}`),
    ...['/nodefaultlib', '/entry:DllMainCRTStartup', start],
    ...['mingw32.lib', 'libgcc.a', 'libgcc_eh.a', 'mingwex.lib', 'msvcrt.lib', 'ucrtbase.lib'],
    '/alternatename:__chkstk=___chkstk_ms',
    '/alternatename:__image_base__=__ImageBase',
    // These two must exist, but nothing reads them.
    '/alternatename:_fltused=__ImageBase',
    '/alternatename:??_7type_info@@6B@=__ImageBase',
  ]
}

/** Gives the path of the library. A warning fails the build. */
function buildForWindows() {
  const triple = TRIPLES[PLATFORM]
  const suffix = triple.replaceAll('-', '_')
  const env = {
    ...QUICK_BUILD,
    PATH: pathWith(tool('rust/bin')),
    [`CC_${suffix}`]: GCC,
    [`AR_${suffix}`]: tool('rust/lib/rustlib/x86_64-unknown-linux-gnu/bin/llvm-ar'),
    [`CARGO_TARGET_${suffix.toUpperCase()}_LINKER`]: 'rust-lld',
  }
  const cargo = ['cargo', 'rustc', '--locked', '--release', '--lib', '--crate-type', 'cdylib', '--target', triple]
  shell([...cargo, '--', '-Dwarnings', ...linkerArguments().map((argument) => `-Clink-arg=${argument}`)], { env })
  return libraryIn(path.join(triple, 'release'), 'win32')
}

/** Keeps Wine running until the test ends, and gives the options with which a program runs on Windows's Node. */
function startWine(t) {
  const env = { WINEPREFIX: tool('wine'), WINEDEBUG: '-all' }
  // Wine's own processes outlive the command that starts them, and so must not inherit a test's pipes.
  const run = (program, ...args) => spawnSync(program, args, { env: { ...process.env, ...env }, stdio: 'ignore' })
  t.after(() => run('/usr/lib/wine/wineserver', '--kill'))
  run('/usr/lib/wine/wineserver', '--persistent')
  run(WINE, 'cmd', '/c', 'exit')
  return { env, launcher: [WINE, tool('node-windows/bin/node.exe'), '--require', require.resolve('./wine-streams')] }
}

module.exports = { PLATFORM, buildForWindows, startWine }
