'use strict'

require('./lib/core/refuse-bundle')
const { accessLog } = require('./lib/app/middleware/access-log')
const { App } = require('./lib/app/app')
const { cors } = require('./lib/app/middleware/cors')
const { middleware } = require('./lib/app/middleware/middleware')
const { rateLimit } = require('./lib/app/middleware/rate-limit')
const { requestId } = require('./lib/app/middleware/request-id')
const { secureHeaders } = require('./lib/app/middleware/secure-headers')
const { apiDocs } = require('./lib/app/openapi/api-docs')
const { fixed } = require('./lib/app/fixed')
const { HttpError } = require('./lib/app/http-error')
const { Router } = require('./lib/app/routing/router')
const { serveStatic } = require('./lib/app/files/serve-static')
const unodeFiles = require('./lib/app/files/unode-files')
const unode = require('./lib/app/unode-functions')
const { constants } = require('./lib/core/websocket/deflate')

// One assignment each, which is what lets `import { App }` find them.
exports.App = App
exports.Router = Router
exports.HttpError = HttpError
exports.fixed = fixed
exports.serveStatic = serveStatic
exports.accessLog = accessLog
exports.cors = cors
exports.apiDocs = apiDocs
exports.middleware = middleware
exports.rateLimit = rateLimit
exports.requestId = requestId
exports.secureHeaders = secureHeaders

exports.parseBody = unode.parseBody
exports.getCookie = unode.getCookie
exports.setCookie = unode.setCookie
exports.getQueryParams = unode.getQueryParams
exports.getIpAddress = unode.getIpAddress
exports.isAsyncFunction = unode.isAsyncFunction
exports.sendFile = unodeFiles.sendFile
exports.streamFile = unodeFiles.streamFile
exports.getFileStats = unodeFiles.getFileStats
exports.uNodeWritable = unodeFiles.uNodeWritable

exports.DISABLED = constants.DISABLED
exports.SHARED_COMPRESSOR = constants.SHARED_COMPRESSOR
exports.SHARED_DECOMPRESSOR = constants.SHARED_DECOMPRESSOR
exports.DEDICATED_COMPRESSOR = constants.DEDICATED_COMPRESSOR
exports.DEDICATED_COMPRESSOR_3KB = constants.DEDICATED_COMPRESSOR_3KB
exports.DEDICATED_COMPRESSOR_4KB = constants.DEDICATED_COMPRESSOR_4KB
exports.DEDICATED_COMPRESSOR_8KB = constants.DEDICATED_COMPRESSOR_8KB
exports.DEDICATED_COMPRESSOR_16KB = constants.DEDICATED_COMPRESSOR_16KB
exports.DEDICATED_COMPRESSOR_32KB = constants.DEDICATED_COMPRESSOR_32KB
exports.DEDICATED_COMPRESSOR_64KB = constants.DEDICATED_COMPRESSOR_64KB
exports.DEDICATED_COMPRESSOR_128KB = constants.DEDICATED_COMPRESSOR_128KB
exports.DEDICATED_COMPRESSOR_256KB = constants.DEDICATED_COMPRESSOR_256KB
exports.DEDICATED_DECOMPRESSOR = constants.DEDICATED_DECOMPRESSOR
exports.DEDICATED_DECOMPRESSOR_512B = constants.DEDICATED_DECOMPRESSOR_512B
exports.DEDICATED_DECOMPRESSOR_1KB = constants.DEDICATED_DECOMPRESSOR_1KB
exports.DEDICATED_DECOMPRESSOR_2KB = constants.DEDICATED_DECOMPRESSOR_2KB
exports.DEDICATED_DECOMPRESSOR_4KB = constants.DEDICATED_DECOMPRESSOR_4KB
exports.DEDICATED_DECOMPRESSOR_8KB = constants.DEDICATED_DECOMPRESSOR_8KB
exports.DEDICATED_DECOMPRESSOR_16KB = constants.DEDICATED_DECOMPRESSOR_16KB
exports.DEDICATED_DECOMPRESSOR_32KB = constants.DEDICATED_DECOMPRESSOR_32KB
