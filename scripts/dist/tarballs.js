'use strict'
// Packs what is published. Each package is laid out in a temporary folder, so the checkout stays as it is.

const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { PLATFORMS } = require('../../lib/native/platform')
const { outputOf, root } = require('../run')
const { thirdPartyLicences } = require('./licences')
const { TRIPLES } = require('./targets')

/** @param {string} file */
const contentOf = (file) => fs.readFileSync(path.resolve(root, file))

/** @param {string} folder */
const manifestOf = (folder) => JSON.parse(String(contentOf(path.join(folder, 'package.json'))))

/**
 * @param {object} manifest
 * @param {Record<string, string | Buffer>} files
 * @param {string} destination
 */
function pack(manifest, files, destination) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'unode-pack-'))
  try {
    const all = { ...files, LICENSE: contentOf('LICENSE'), 'package.json': `${JSON.stringify(manifest, null, 2)}\n` }
    for (const [file, content] of Object.entries(all)) {
      fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true })
      fs.writeFileSync(path.join(folder, file), content)
    }
    const name = outputOf('npm', ['pack', '--loglevel=error'], { cwd: folder }).trim()
    fs.mkdirSync(destination, { recursive: true })
    fs.copyFileSync(path.join(folder, name), path.join(destination, name))
    return path.join(destination, name)
  } finally {
    fs.rmSync(folder, { recursive: true })
  }
}

/** npm accepts a package's provenance only if its manifest names the repository that built it. */
function origin() {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository } = process.env
  return repository ? { repository: { type: 'git', url: `git+${server}/${repository}.git` } } : {}
}

/**
 * The platform packages become dependencies only here: in the checkout, `npm ci` would look for a version
 * of them that is not published yet.
 * @param {string} destination
 */
function packMain(destination) {
  const { scripts, devDependencies, files: patterns, ...manifest } = manifestOf('.')
  const optionalDependencies = Object.fromEntries(PLATFORMS.map((name) => [`unode-rs-${name}`, manifest.version]))
  const listing = JSON.parse(outputOf('npm', ['pack', '--dry-run', '--json', '--ignore-scripts']))
  /** @type {{ path: string }[]} */
  const listed = Object.values(listing)[0].files
  const files = listed.flatMap(({ path: file }) => (file.endsWith('.node') ? [] : [[file, contentOf(file)]]))
  return pack({ ...origin(), ...manifest, optionalDependencies }, Object.fromEntries(files), destination)
}

/**
 * @param {string} platform
 * @param {string} library
 * @param {string} destination
 */
function packPlatform(platform, library, destination) {
  const manifest = manifestOf(`npm/${platform}`)
  const files = {
    [manifest.main]: contentOf(library),
    'README.md': `# ${manifest.name}\n\n${manifest.description}. Install \`unode-rs\`, which brings it along.\n`,
    'THIRD-PARTY-LICENSES.txt': thirdPartyLicences(TRIPLES[platform]),
  }
  return pack({ ...origin(), ...manifest }, files, destination)
}

module.exports = { packMain, packPlatform }
