'use strict'
// Loads the addon.

/** @type {typeof import('./binding')} */
module.exports = require(`${__dirname}/unode-rs.node`)
