'use strict'

const assert = require('node:assert/strict')
const { describe, test } = require('node:test')
const { sideBySide } = require('../../support/express')
const { temporaryFolder } = require('../../support/folder')
const { VERSIONS } = require('./versions')

/** Sends each of the three servers the cookies that it set in `reply`. */
const cookiesOf = (reply) => (index) => ({
  headers: { Cookie: reply.replies[index].headers['set-cookie'].map((line) => line.split(';')[0]).join('; ') },
})

function session() {
  let count = 0
  return require('express-session')({
    secret: 'secret',
    resave: false,
    saveUninitialized: false,
    genid: () => `id${count++}`,
  })
}

function countVisits(req, _res, next) {
  req.session.visits = (req.session.visits ?? 0) + 1
  next()
}
const tellVisits = (req, res) => res.json(req.session.visits)

for (const version of VERSIONS) {
  describe(version.name, () => {
    const stores = { 'express-session': session, 'cookie-session': () => require('cookie-session')({ keys: ['key'] }) }
    for (const [name, create] of Object.entries(stores)) {
      test(name, async (t) => {
        const root = temporaryFolder(t, { 'a.txt': 'file' })
        const ask = await sideBySide(t, version, (app, express) => {
          app.use(create(), countVisits, express.static(root)).get('/visits', tellVisits)
        })
        const first = await ask('GET /a.txt')
        assert.equal(first.text, 'file')
        assert.equal((await ask('GET /visits', cookiesOf(first))).json(), 2)
        assert.equal((await ask('GET /visits')).json(), 1)
      })
    }

    test('passport', async (t) => {
      const { Passport } = require('passport')
      const { Strategy } = require('passport-local')
      const ask = await sideBySide(t, version, (app, express) => {
        const passport = new Passport().use(
          new Strategy((name, password, done) => done(null, password === 'right' && { name })),
        )
        passport.serializeUser((user, done) => done(null, user.name))
        passport.deserializeUser((name, done) => done(null, { name }))
        app.use(session(), passport.session(), express.urlencoded({ extended: false }))
        app.post('/login', passport.authenticate('local', { successRedirect: '/me' }))
        app.get('/me', (req, res) => res.json([req.isAuthenticated(), req.user]))
      })
      const headers = { 'Content-Type': 'application/x-www-form-urlencoded' }
      const logIn = (password) => ask('POST /login', { headers, body: `username=ada&password=${password}` })
      assert.equal((await logIn('wrong')).status, 401)
      assert.deepEqual((await ask('GET /me', cookiesOf(await logIn('right')))).json(), [true, { name: 'ada' }])
      assert.deepEqual((await ask('GET /me')).json(), [false, null])
    })
  })
}
