'use strict'
// Tokens: given for the password, and taken from a header or a cookie.

const { createHash, randomUUID, timingSafeEqual } = require('node:crypto')
const { HttpError, Router, middleware } = require('unode-rs')
const { z } = require('zod')

const MAX_SESSIONS = 1000

/** @typedef {{ user: { name: string } }} SignedIn the locals behind `auth` */

/** @type {Map<string, SignedIn['user']>} */
const sessions = new Map()

/**
 * Async, as a database would be.
 * @param {string} token
 */
const findUser = async (token) => sessions.get(token)

/** @param {string} text */
const digest = (text) => createHash('sha256').update(text).digest()

/** @param {string} password */
const session = (password) =>
  new Router().post(
    '',
    {
      summary: 'Sign in',
      tags: ['session'],
      security: [],
      body: z.object({ name: z.string().max(50).optional(), password: z.string() }),
      responses: { 200: z.object({ token: z.string() }) },
    },
    (req, res) => {
      const { body } = req.valid
      if (!timingSafeEqual(digest(body.password), digest(password))) throw new HttpError(401, 'Wrong password')
      const [oldest] = sessions.keys()
      if (sessions.size >= MAX_SESSIONS) sessions.delete(oldest)
      const token = randomUUID()
      sessions.set(token, { name: body.name || 'Someone' })
      // A page's EventSource and links cannot send a header.
      res.setCookie('token', token, { sameSite: 'strict' })
      return { token }
    },
  )

const auth = middleware(async (req, res) => {
  const token = req.getHeader('authorization').replace(/^Bearer /i, '') || req.getCookie('token')
  const user = token && (await findUser(token))
  if (user) return { user }
  res.header('www-authenticate', 'Bearer')
  throw new HttpError(401, 'Sign in first')
})

module.exports = { session, auth }
