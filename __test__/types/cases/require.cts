import unode = require('unode-rs')
import express = require('unode-rs/express')
import fetchEntry = require('unode-rs/fetch')
import http = require('unode-rs/http')
import { exactly } from './exactly.cjs'

new unode.App().get('/:id', (req) => exactly<{ id: string }>()(req.params))
express().use(express.json())
fetchEntry.serve({ fetch: () => new Response() })
http.createServer({ engine: { ioThreads: 2 } })
// @ts-expect-error misspelt
new unode.Ap()
