'use strict'
// Keys by which the App's modules reach what its users cannot.

// On `req` and `res`: their `RequestContext`.
const { kContext } = require('../core/websocket/uws')

/** On `App` and `Router`: their `Scope`. */
const kScope = Symbol('scope')

module.exports = { kContext, kScope }
