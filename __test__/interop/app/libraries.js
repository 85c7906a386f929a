'use strict'
// One small API in each schema library.

const { App, Router } = require('../../..')

async function loadSchemas() {
  const [{ z }, v, { toStandardJsonSchema }, { type }] = await Promise.all(
    ['zod', 'valibot', '@valibot/to-json-schema', 'arktype'].map((name) => import(name)),
  )
  const valibot = {
    params: v.object({ id: v.pipe(v.string(), v.toNumber()) }),
    query: v.object({ tag: v.optional(v.array(v.string())) }),
    note: v.pipe(v.object({ title: v.pipe(v.string(), v.minLength(1)), words: v.array(v.string()) }), v.title('Note')),
    saved: v.object({ id: v.number(), title: v.string(), tags: v.array(v.string()), at: v.date() }),
  }
  return {
    zod: {
      params: z.object({ id: z.coerce.number() }),
      query: z.object({ tag: z.array(z.string()).optional() }),
      note: z.object({ title: z.string().min(1), words: z.array(z.string()) }).meta({ id: 'Note' }),
      saved: z.object({ id: z.number(), title: z.string(), tags: z.array(z.string()), at: z.date() }),
    },
    'plain Valibot': valibot,
    Valibot: Object.fromEntries(Object.entries(valibot).map(([name, schema]) => [name, toStandardJsonSchema(schema)])),
    ArkType: {
      params: type({ id: 'string.numeric.parse' }),
      query: type({ 'tag?': 'string[]' }),
      note: type({ title: 'string > 0', words: 'string[]' }),
      saved: type({ id: 'number', title: 'string', tags: 'string[]', at: 'Date' }),
    },
  }
}

function notesApp({ params, query, note, saved }, options) {
  const notes = new Router().put('/:id', { params, query, body: note, responses: { 200: saved } }, ({ valid }) => ({
    id: valid.params.id,
    title: valid.body.title,
    tags: valid.query.tag ?? [],
    at: new Date(0),
  }))
  return new App(options).group('/shops/:shop/notes', notes)
}

module.exports = { loadSchemas, notesApp }
