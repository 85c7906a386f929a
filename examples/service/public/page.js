/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector))

/** @param {string} text */
function tell(text) {
  find('#status').textContent = text
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function call(path, options) {
  const reply = await fetch(path, options)
  const body = reply.status === 204 ? null : await reply.json()
  if (reply.ok) return body
  /** @type {{ path: string[], message: string }[]} */
  const issues = body.details ?? []
  throw new Error([body.error, ...issues.flatMap((issue) => [...issue.path, issue.message])].join(': '))
}

/**
 * Children are added as text or nodes, never as markup.
 * @param {string} tag
 * @param {object} properties
 * @param {...(string | Node)} children
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties)
  made.append(...children)
  return made
}

/** @param {{ id: string, title: string }} note */
function noteItem({ id, title }) {
  const onclick = () => call(`/api/notes/${id}`, { method: 'DELETE' }).catch((error) => tell(error.message))
  return element('li', {}, title, element('button', { onclick }, 'Remove'))
}

/** @param {{ id: string, name: string }} file */
const fileItem = ({ id, name }) => element('li', {}, element('a', { href: `/api/files/${id}` }, name))

async function refresh() {
  find('#notes').replaceChildren(...(await call('/api/notes')).map(noteItem))
  find('#files').replaceChildren(...(await call('/api/files')).map(fileItem))
}

/** Without a session the stream is refused, which brings up the sign-in form. */
function connect() {
  const events = new EventSource('/api/events')
  const show = () => {
    find('main').hidden = events.readyState === EventSource.CLOSED
    find('#sign-in').hidden = !find('main').hidden
  }
  events.addEventListener('error', show)
  events.addEventListener('open', () => refresh().then(show))
  events.addEventListener('change', ({ data }) => {
    tell(data)
    refresh()
  })
}

/**
 * @param {string} selector
 * @param {(fields: FormData) => Promise<unknown>} send
 */
function onSubmit(selector, send) {
  const form = /** @type {HTMLFormElement} */ (find(selector))
  form.addEventListener('submit', (event) => {
    event.preventDefault()
    tell('')
    send(new FormData(form)).then(
      () => form.reset(),
      (error) => tell(error.message),
    )
  })
}

onSubmit('#sign-in', (body) => call('/session', { method: 'POST', body }).then(connect))
onSubmit('#add', (fields) =>
  call('/api/notes', { method: 'POST', body: JSON.stringify({ title: fields.get('title') }) }),
)
onSubmit('#upload', (body) => call('/api/files', { method: 'POST', body }))
connect()
