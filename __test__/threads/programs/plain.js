'use strict'
// An entry file for workers alone, which does not say `threads`.

const { App } = require('unode-rs')

new App().get('/', () => ({ thread: 'worker' })).listen(0)
