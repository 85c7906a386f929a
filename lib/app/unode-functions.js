'use strict'
// uNode also exports these members of `req` and `res` as plain functions.

const { types } = require('node:util')
const { kContext } = require('./symbols')

/**
 * @typedef {import('./request/request').Request} Request
 * @typedef {import('./response/response').Response} Response
 */

/** @param {Response} res */
const parseBody = (res) => res[kContext].body().json()

/**
 * @param {Request} req
 * @param {Response} _res
 * @param {string} name
 */
const getCookie = (req, _res, name) => req.getCookie(name)

/**
 * @param {Response} res
 * @param {Parameters<Response['setCookie']>} cookie
 */
const setCookie = (res, ...cookie) => void res.setCookie(...cookie)

/** @param {Request} req */
const getQueryParams = (req) => req.getQueryParams()

/** @param {Request} req */
const getIpAddress = (req) => req.ip

/** @param {unknown} value */
const isAsyncFunction = (value) => types.isAsyncFunction(value)

module.exports = { parseBody, getCookie, setCookie, getQueryParams, getIpAddress, isAsyncFunction }
