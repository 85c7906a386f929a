'use strict'
// A preload for Windows's Node under Wine, where it cannot make streams of Unix pipes but can write to them.

const { writeSync } = require('node:fs')
const { Writable } = require('node:stream')

if (require('node:worker_threads').isMainThread) {
  for (const [name, descriptor] of Object.entries({ stdout: 1, stderr: 2 })) {
    const write = (chunk, _encoding, done) => {
      for (let at = 0; at < chunk.length; ) at += writeSync(descriptor, chunk, at)
      done()
    }
    Object.defineProperty(process, name, { value: new Writable({ write }) })
  }
}
