'use strict'
// A user's project outside the checkout, and the tools that .ci/install/packaging.sh installs.

const assert = require('node:assert/strict')
const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { packMain, packPlatform } = require('../../../scripts/dist/tarballs')
const { temporaryFolder } = require('../../support/folder')
const { root } = require('../../support/project')

/** Optimising takes minutes for each target, and changes nothing about how it is linked and packed. */
const QUICK_BUILD = {
  CARGO_PROFILE_RELEASE_OPT_LEVEL: '0',
  CARGO_PROFILE_RELEASE_LTO: 'off',
  CARGO_PROFILE_RELEASE_CODEGEN_UNITS: '16',
}

const TOOLS = path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'unode-rs')

/** A reason to skip a test whose tools come from conda-forge, or false. */
const noConda =
  !fs.existsSync(path.join(TOOLS, 'rust')) &&
  spawnSync('micromamba', ['--version']).status !== 0 &&
  'its tools need micromamba'

function tool(name) {
  const file = path.join(TOOLS, name)
  assert.ok(fs.existsSync(file), `${file} is missing. Run: bash .ci/install/packaging.sh`)
  return file
}

const pathWith = (...folders) => [...folders, process.env.PATH].join(path.delimiter)

/** Runs a command as a user's shell would, without what npm and the test runner have put in the environment. */
function shell([program, ...args], { cwd = root, env } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD|NODE_TEST_)/.test(name))
  const options = { cwd, env: { ...Object.fromEntries(inherited), ...env }, encoding: 'utf8', maxBuffer: 2 ** 28 }
  const { status, stdout, stderr, error } = spawnSync(program, args, options)
  assert.equal(status, 0, `${program} ${args.join(' ')}: ${error ?? ''}\n${`${stdout}${stderr}`.slice(-20_000)}`)
  return stdout
}

/** A new project in which `npm install` has run with `args`, and with Express for the entry that builds on it. */
function projectWith(t, args, env) {
  const cwd = temporaryFolder(t, { 'package.json': '{ "private": true }' })
  const express = `express@${require('express/package.json').version}`
  shell(['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', express, ...args], { cwd, env })
  return cwd
}

/** A new project that has installed the tarballs as they are published, with `library` as the platform's binary. */
function projectWithAddon(t, platform, library, ...more) {
  const out = temporaryFolder(t)
  const tarballs = [packMain(out), packPlatform(platform, library, out)]
  // Only by force does npm take a tarball that is meant for another machine.
  return projectWith(t, ['--ignore-scripts', '--omit=optional', '--force', ...tarballs, ...more])
}

module.exports = { QUICK_BUILD, noConda, tool, pathWith, shell, projectWith, projectWithAddon }
