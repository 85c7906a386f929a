'use strict'
// Builds the addon when npm packs this folder or installs it for another project, as from a git URL.

const fs = require('node:fs')
const { build } = require('./build')
const { root } = require('./run')

const { npm_command: command, npm_config_local_prefix: project, npm_config_dry_run: dryRun } = process.env

// npm also runs this after installing the checkout's own dependencies, which should need no Rust.
const ownInstall = /^(install|ci)/.test(command ?? '') && project && fs.realpathSync(project) === root
if (!ownInstall && dryRun !== 'true') build()
