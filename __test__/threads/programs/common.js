'use strict'

const { App } = require('unode-rs')
const { describeStart } = require('./describe')

describeStart(new App({ threads: 2 }), { isMain: require.main === module })
