'use strict'
// Tokens: given for the password, and taken from a header or a cookie.

const { createHash, randomUUID, timingSafeEqual } = require('node:crypto')
const { HttpError } = require('unode-rs')

const MAX_SESSIONS = 1000
/** @type {Map<string, { name: string }>} */
const sessions = new Map()

/**
 * Async, as a database would be.
 * @param {string} token
 */
const findUser = async (token) => sessions.get(token)

/** @param {unknown} text */
const digest = (text) => createHash('sha256').update(String(text)).digest()

/**
 * @param {string} password
 * @returns {import('unode-rs').Handler<object>}
 */
const signIn = (password) => async (req, res) => {
  const form = await req.formData()
  if (!timingSafeEqual(digest(form.get('password')), digest(password))) throw new HttpError(401, 'Wrong password')
  const [oldest] = sessions.keys()
  if (sessions.size >= MAX_SESSIONS) sessions.delete(oldest)
  const token = randomUUID()
  sessions.set(token, { name: String(form.get('name') || 'Someone').slice(0, 50) })
  // A page's EventSource and links cannot send a header.
  res.setCookie('token', token, { sameSite: 'strict' })
  return { token }
}

/** @type {import('unode-rs').Middleware} */
async function requireToken(req, res, next) {
  const token = req.getHeader('authorization').replace(/^Bearer /i, '') || req.getCookie('token')
  req.locals.user = token && (await findUser(token))?.name
  if (req.locals.user) return next()
  res.header('www-authenticate', 'Bearer')
  throw new HttpError(401, 'Sign in first')
}

module.exports = { signIn, requireToken }
