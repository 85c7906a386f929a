'use strict'
// The work that every JavaScript server does, so that they differ only in the serving.

const MEBIBYTE = 2 ** 20
const filler = Buffer.alloc(Number(process.env.BYTES ?? MEBIBYTE), 'x')
const orders = Array.from({ length: 50 }, (_, index) => ({
  number: 1000 + index,
  article: `Article ${index}`,
  quantity: 1 + (index % 7),
  cents: 199 + index * 25,
}))
let greeted = 0

module.exports = {
  port: Number(process.env.PORT),
  host: '127.0.0.1',
  /** Differs from one call to the next, so that no framework can answer without running the handler. */
  greeting: () => (greeted++ % 2 ? 'Hello, World!' : 'Hello, World.'),
  /** @param {string} customer */
  invoice: (customer) => ({
    customer,
    lines: orders.map(({ number, article, quantity, cents }) => ({ number, article, sum: quantity * cents })),
  }),
  download: () => filler,
}
