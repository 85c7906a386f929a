'use strict'

const fs = require('node:fs')
const path = require('node:path')
const { chromium } = require('playwright-core')

function findChromium() {
  const folders = process.env.PATH.split(path.delimiter)
  const candidates = folders.flatMap((folder) =>
    ['chromium', 'chromium-browser'].map((name) => path.join(folder, name)),
  )
  const found = process.env.CHROMIUM ?? candidates.find((file) => fs.existsSync(file))
  if (!found) throw new Error('Chromium is not on the PATH: install it, or name it in CHROMIUM')
  return found
}

/** A page in headless Chromium, closed with the test. It can resolve no name but localhost. */
async function openPage(t, { args = [], ...context } = {}) {
  const offline = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1'
  const browser = await chromium.launch({ executablePath: findChromium(), args: [offline, '--disable-gpu', ...args] })
  t.after(() => browser.close())
  return (await browser.newContext(context)).newPage()
}

module.exports = { openPage }
