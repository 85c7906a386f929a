'use strict'

const assert = require('node:assert/strict')
const { describe, test } = require('node:test')
const { sideBySide } = require('../../support/express')
const { temporaryFolder } = require('../../support/folder')
const { VERSIONS } = require('./versions')

/** Each template prints a value from the app, one from the response and one from the call. */
const ENGINES = {
  ejs: { extension: 'ejs', template: '<p><%= site %> <%= user %> <%= title %></p>' },
  pug: { extension: 'pug', template: 'p #{site} #{user} #{title}' },
  'express-dot-engine': {
    extension: 'dot',
    template: '<p>[[! model.site ]] [[! model.user ]] [[! model.title ]]</p>',
    engine: (library) => library.__express,
  },
  'express-art-template': {
    extension: 'art',
    template: '<p>{{site}} {{user}} {{title}}</p>',
    engine: (library) => library,
  },
  'express-handlebars': {
    extension: 'handlebars',
    template: '<p>{{site}} {{user}} {{title}}</p>',
    engine: (library) => library.engine({ defaultLayout: false }),
  },
  swig: {
    extension: 'html',
    template: '<p>{{ site }} {{ user }} {{ title }}</p>',
    engine: (library) => library.renderFile,
  },
}

for (const version of VERSIONS) {
  describe(version.name, () => {
    for (const [name, { extension, template, engine }] of Object.entries(ENGINES)) {
      test(name, async (t) => {
        const views = temporaryFolder(t, { [`page.${extension}`]: template })
        const ask = await sideBySide(t, version, (app) => {
          // Express finds the others by their extension.
          if (engine) app.engine(extension, engine(require(name)))
          app.set('view engine', extension).set('views', views).enable('view cache')
          app.locals.site = 'Notes'
          app.get('/:view', (req, res) => {
            res.locals.user = 'ada'
            res.render(req.params.view, { title: req.query.title })
          })
        })
        assert.equal((await ask('GET /page?title=one')).text, '<p>Notes ada one</p>')
        assert.match((await ask('GET /page?title=%3Cb')).text, /^<p>Notes ada &(lt|#60);b<\/p>$/)
        assert.equal((await ask('GET /missing')).status, 500)
      })
    }
  })
}
