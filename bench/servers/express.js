'use strict'
// Express's API, on unode-rs or on the peer that PEER names. SCENARIO picks the application.

const path = require('node:path')
const { peer } = require('../harness/peer')
const { port, host, greeting } = require('./work')

const { PEER, SCENARIO = 'plain', ROUTES = 1000, FILES } = process.env
const express = PEER ? peer(PEER) : require('unode-rs/express')
const greet = (_req, res) => res.send(greeting())

const scenarios = {
  plain: (app) => app.get('/', greet),
  health: (app) => app.get('/health', (_req, res) => res.status(greeting() ? 200 : 500).end()),
  furi(app) {
    app.get('/benchmark', greet)
    app.get('/benchmark2/profile/:user/post/:post', ({ params }, res) =>
      res.send(`${params.user} wrote ${params.post}`),
    )
  },
  routes(app) {
    for (let index = 0; index < Number(ROUTES); index++) app.get(`/${index}`, greet)
  },
  sections(app) {
    for (let index = 0; index < Number(ROUTES); index++) {
      app.get(`/section${index}/:item`, (req, res) => res.send(req.params.item))
    }
  },
  middleware(app) {
    for (let index = 0; index < 100; index++) app.use(`/${index}`, (_req, _res, next) => next())
    app.get('/90', greet)
  },
  nested(app) {
    const [outer, inner] = [express.Router(), express.Router()]
    inner.get('/ddd', greet)
    outer.use('/nested', inner)
    app.use('/abccc', outer)
  },
  static: (app) => app.use('/static', express.static(FILES)),
  compressedStatic: (app) => app.use(peer('compression')()).use('/static', express.static(FILES)),
  ejs(app) {
    app.engine('ejs', peer('ejs').renderFile)
    app.set('views', path.join(__dirname, 'views'))
    app.get('/test', (_req, res) => res.render('greeting.ejs', { greeting: greeting(), names: ['one', 'two', '<3'] }))
  },
  urlencoded(app) {
    app.use(express.urlencoded({ extended: false }))
    app.post('/abc', (req, res) => res.send(`${req.body.name} of ${req.body.town}`))
  },
  compression(app) {
    app.use(peer('compression')())
    app.get('/small-file', (_req, res) => res.sendFile(path.join(FILES, 'small-file.json')))
  },
}

const app = express()
scenarios[SCENARIO](app)
app.listen(port, host, () => {})
