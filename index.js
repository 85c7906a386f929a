'use strict'

const { accessLog } = require('./lib/app/access-log')
const { App } = require('./lib/app/app')
const { cors } = require('./lib/app/cors')
const { HttpError } = require('./lib/app/http-error')
const { Router } = require('./lib/app/router')
const unode = require('./lib/app/unode-functions')

// One assignment each, which is what lets `import { App }` find them.
exports.App = App
exports.Router = Router
exports.HttpError = HttpError
exports.accessLog = accessLog
exports.cors = cors

exports.parseBody = unode.parseBody
exports.getCookie = unode.getCookie
exports.setCookie = unode.setCookie
exports.getQueryParams = unode.getQueryParams
exports.getIpAddress = unode.getIpAddress
exports.isAsyncFunction = unode.isAsyncFunction
