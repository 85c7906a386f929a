import { App } from 'unode-rs'
import { describeStart } from './describe.js'

// Node's own stripping of types refuses an enum.
enum Threads {
  Two = 2,
}

describeStart(new App({ threads: Threads.Two }), { isMain: true })
