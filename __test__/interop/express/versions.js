'use strict'
// The Express of this package, which is the one that its middleware loads, and Express 5 beside it.

const { pairFor } = require('../../support/express')

const [express4, express5] = ['express', 'express5'].map((name) => pairFor(require.resolve(name)))

module.exports = { express4, VERSIONS: [express4, express5] }
