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

  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'Zoë.txt' }).click(),
  ])
  assert.equal(await text(await download.createReadStream()), 'words')
  program.child.kill('SIGTERM')
  assert.equal((await program.ended()).code, 0)
})

test('the API page loads nothing from elsewhere, breaks no policy, and calls the service', async (t) => {
  const { url } = await startExample(t, 'service', { PASSWORD: 'sesame' })
  const page = await openPage(t)
  const faults = []
  page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()))
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()))
  await page.goto(`${url}/docs`)

  async function tryOut(summary, body) {
    const operation = page.locator('.opblock', { hasText: summary })
    await operation.getByText(summary).click()
    await operation.getByRole('button', { name: 'Try it out' }).click()
    await operation.locator('textarea').fill(JSON.stringify(body))
    await operation.getByRole('button', { name: 'Execute' }).click()
    return operation.locator('.live-responses-table .response').innerText()
  }
  assert.match(await tryOut('Sign in', { password: 'sesame' }), /^200/)
  assert.match(await tryOut('Add a note', { title: 'Milk' }), /^201.*"title": "Milk"/s)
  assert.deepEqual(faults, [])
})
