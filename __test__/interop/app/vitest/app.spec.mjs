import { createRequire } from 'node:module'
import { expect, test, vi } from 'vitest'
import { z } from 'zod'

// As vitest leaves an installed package to Node.
const { App } = createRequire(import.meta.url)('../../../..')

const app = new App({ threads: 4 }).post('/', { body: z.object({ n: z.number() }) }, (req) => req.valid.body.n + 1)

test('an App with several threads answers', async () => {
  expect(await (await app.request('/', { method: 'POST', body: { n: 1 } })).json()).toBe(2)
})

test('fake timers and a stubbed fetch do not get in the way', async () => {
  vi.useFakeTimers()
  vi.stubGlobal('fetch', vi.fn())
  expect((await app.request('/', { method: 'POST', body: {} })).status).toBe(400)
  await app.close()
})
