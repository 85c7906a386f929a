'use strict'

const assert = require('node:assert/strict')
const { text } = require('node:stream/consumers')
const { test } = require('node:test')
const { openPage } = require('../../support/browser')
const { startExample } = require('../../support/examples')

test("Chromium loads the example's page, uploads a file, hears of it and downloads it", async (t) => {
  const { url, program } = await startExample(t, 'service', { PASSWORD: 'sesame' })
  const page = await openPage(t)
  await page.goto(`${url}/some/deep/link`)
  await page.getByLabel('Name').fill('Tester')
  await page.getByLabel('Password').fill('sesame')
  await page.getByRole('button', { name: 'Sign in' }).click()

  await page.getByLabel('Note').fill('<b>Milk</b>')
  await page.getByRole('button', { name: 'Add' }).click()
  await page.getByRole('listitem').getByText('<b>Milk</b>').waitFor()

  await page.getByLabel('File').setInputFiles({ name: 'Zoë.txt', mimeType: 'text/plain', buffer: Buffer.from('words') })
  await page.getByRole('button', { name: 'Upload' }).click()
  await page.getByRole('status').getByText('Tester uploaded Zoë.txt').waitFor()

  const [download] = await Promise.all([page.waitForEvent('download'), page.getByRole('link').click()])
  assert.equal(await text(await download.createReadStream()), 'words')
  program.child.kill('SIGTERM')
  assert.equal((await program.ended()).code, 0)
})
