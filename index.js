'use strict'

const { App } = require('./lib/app/app')
const { HttpError } = require('./lib/app/http-error')
const { Router } = require('./lib/app/router')
const unode = require('./lib/app/unode-functions')

// One assignment each, which is what lets `import { App }` find them.
exports.App = App
exports.Router = Router
exports.HttpError = HttpError

exports.parseBody = unode.parseBody
exports.getCookie = unode.getCookie
exports.setCookie = unode.setCookie
exports.getQueryParams = unode.getQueryParams
exports.getIpAddress = unode.getIpAddress
exports.isAsyncFunction = unode.isAsyncFunction
