import { App } from 'unode-rs'
import { describeStart } from './describe.js'

await describeStart(new App({ threads: 2, entry: process.env.NAMES_ITSELF && import.meta.url }), { isMain: true })
