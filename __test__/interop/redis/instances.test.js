'use strict'
// Several instances on a real redis-server.

const assert = require('node:assert/strict')
const { execFileSync } = require('node:child_process')
const { once } = require('node:events')
const { test } = require('node:test')
const { redisBroker } = require('unode-rs/redis')
const { serveApp } = require('../../support/app')
const { SHARED, isHit, serveCached } = require('../../support/cache')
const { ask, connect, head, sleep, until } = require('../../support/client')
const { startExample } = require('../../support/examples')
const { temporaryFolder } = require('../../support/folder')
const { freePort } = require('../../support/ports')
const { runProgram, serveProgram } = require('../../support/program')
const { dial } = require('../../support/websocket')

async function startRedis(t, port) {
  port ??= await freePort()
  const args = ['--port', port, '--bind', '127.0.0.1', '--save', '', '--dir', temporaryFolder(t)].map(String)
  const program = runProgram(t, args, { launcher: ['redis-server'] })
  await until(() => program.output.includes('Ready to accept') || program.exit)
  assert.equal(program.exit, null, program.output)
  const cli = (...command) => execFileSync('redis-cli', ['-h', '127.0.0.1', '-p', String(port), ...command]).toString()
  return Object.assign(program, { port, url: `redis://127.0.0.1:${port}`, cli })
}

/** Each has a socket on every thread. */
const startInstances = (t, { url }, list) =>
  Promise.all(
    list.map(async (given) => {
      const program = await serveProgram(t, require.resolve('./instance'), { given: { url, ...given } })
      const clients = []
      while (clients.length < (given.threads ?? 1)) clients.push(await dial(t, `http://127.0.0.1:${program.port}`))
      return Object.assign(program, { clients, name: given.name })
    }),
  )

const THREE = [{ name: 'a' }, { name: 'b', threads: 2 }, { name: 'c' }]
const numbersFrom = (name, { inbox }) =>
  inbox.filter((text) => text.startsWith(`${name} `)).map((text) => Number(text.slice(2)))
const upTo = (count) => Array.from({ length: count }, (_, index) => index)

/** How many of four requests to each instance were let through. */
async function passed(instances, user) {
  const replies = await Promise.all(instances.flatMap(({ ask }) => upTo(4).map(() => ask(`GET /limited/${user}`))))
  for (const { status, text, headers } of replies)
    assert.ok(status === 429 ? headers['retry-after'] > 500 : text === 'GET')
  return replies.filter(({ status }) => status === 200).length
}

test('three instances share publications, once each and in order, and one rate limit', async (t) => {
  const redis = await startRedis(t)
  const [stranger, ...instances] = await startInstances(t, redis, [{ name: 'x', prefix: 'other' }, ...THREE])
  const clients = instances.flatMap(({ clients }) => clients)
  await Promise.all(instances.map(({ ask }) => ask('POST /publish/1000/100')))
  await Promise.all(clients.map((client) => client.received(3000)))
  const bytes = Buffer.of(0, 255, 13, 10)
  clients[1].send(bytes)
  for (const client of clients) {
    if (client !== clients[1]) await client.received(3001)
    assert.deepEqual(client.inbox.splice(3000), client === clients[1] ? [] : [bytes])
    for (const { name } of instances) assert.deepEqual(numbersFrom(name, client), upTo(1000))
  }
  assert.deepEqual([await passed(instances, 'ann'), await passed([stranger], 'ann')], [5, 4])
  assert.deepEqual([stranger.clients[0].inbox, instances.flatMap((each) => each.all('logged'))], [[], []])
  assert.doesNotMatch(redis.cli('keys', '*'), /ann$/m)

  for (const junk of ['\x02 a later version', '\x01 cut']) redis.cli('publish', 'unode:messages', junk)
  assert.match((await instances[0].told('logged')).message, /skipped: its version/)
  await instances[2].ask('POST /publish/1/0')
  await until(() => clients[0].inbox.at(-1) === 'c 0')
  for (const { child } of instances) child.kill('SIGTERM')
  for (const instance of instances) assert.equal((await instance.ended()).code, 0)
})

test('event streams get the publications of every instance, once each and in order', async (t) => {
  const instances = await startInstances(t, await startRedis(t), THREE)
  const streams = []
  for (const { connect, clients } of instances)
    for (const _thread of clients) streams.push((await connect()).send(head('GET /events')))
  for (const stream of streams) await stream.received(': subscribed\n')
  const dataOf = ({ text }) => Array.from(text.matchAll(/^data: (.*)\n\n/gm), ([, data]) => data)

  await Promise.all(instances.map(({ ask }) => ask('POST /publish/1000/100')))
  // Each marks the end of its burst, so that a late repeat is seen too.
  for (const { clients, name } of instances) clients[0].send(`end of ${name}`)
  for (const stream of streams) {
    for (const { name } of instances) await stream.received(`data: end of ${name}\n\n`)
    await until(() => dataOf(stream).length >= 3003)
    const inbox = dataOf(stream)
    for (const { name } of instances) assert.deepEqual(numbersFrom(name, { inbox }), upTo(1000))
    assert.equal(inbox.length, 3003)
  }
})

test('under load, instances go on alone through a restart of Redis, log it once, and recover', async (t) => {
  const redis = await startRedis(t)
  const instances = await startInstances(t, redis, THREE)
  const [a, b, c] = instances
  let sent = 0
  const load = setInterval(() => b.clients[1].send(`b ${sent++}`), 2)
  t.after(() => clearInterval(load))
  await a.clients[0].received(50)

  redis.child.kill('SIGKILL')
  await Promise.all(instances.map((instance) => instance.told('logged')))
  const sentAlone = sent
  await until(() => numbersFrom('b', b.clients[0]).length > sentAlone + 200)
  assert.deepEqual([await passed(instances, 'ann'), await passed([b], 'ann')], [12, 1])

  await startRedis(t, redis.port)
  await until(() => [a, c].every(({ clients }) => numbersFrom('b', clients[0]).at(-1) > sentAlone + 200))
  let users = 0
  await until(async () => (await passed(instances, `user${users++}`)) === 5)
  clearInterval(load)
  for (const { clients } of instances) await until(() => numbersFrom('b', clients[0]).at(-1) === sent - 1)

  assert.deepEqual(numbersFrom('b', b.clients[0]), upTo(sent))
  for (const { clients } of [a, c]) {
    const numbers = numbersFrom('b', clients[0])
    const steps = numbers.slice(1).map((number, index) => number - numbers[index])
    assert.deepEqual(steps.filter((step) => step !== 1).map(Math.sign), [1], 'one gap, and no repeat')
  }
  for (const instance of instances)
    assert.deepEqual(
      instance.all('logged').map(({ code }) => code),
      ['UNODE_BROKER_FAILED'],
    )
})

test('a Redis that falls silent holds no request for good, and no more than a bounded queue', async (t) => {
  const redis = await startRedis(t)
  const [listener] = await startInstances(t, redis, [{ name: 'a' }])
  const { app, logged } = await serveApp(t, () => {}, { broker: redisBroker({ url: redis.url }) })
  redis.child.kill('SIGSTOP')
  const megabyte = Buffer.alloc(1024 * 1024)
  assert.equal(upTo(100).filter(() => app.publish('other', megabyte)).length, 32)
  assert.equal(await passed([listener], 'ann'), 4)
  await until(() => logged.length === 2)
  assert.match(logged.map(({ message }) => message).join(), /too far behind.*does not answer/)
  redis.child.kill('SIGCONT')
  await until(() => app.publish('news', 'back') && sleep(50, listener.clients[0].inbox.includes('back')))
})

test('a refused command is logged, and the local count decides', async (t) => {
  const redis = await startRedis(t)
  redis.cli('acl', 'setuser', 'default', '-eval')
  const [instance] = await startInstances(t, redis, [{ name: 'a' }])
  assert.deepEqual([await passed([instance], 'ann'), await passed([instance], 'ann')], [4, 1])
  assert.match((await instance.told('logged')).message, /refused a command.*NOPERM/)
  assert.equal(instance.all('logged').length, 1)
})

test('Express and /fetch publish as soon as they listen, and close only once Redis has it', async (t) => {
  const redis = await startRedis(t)
  const [{ clients }] = await startInstances(t, redis, [{ name: 'a' }])
  const broker = redisBroker({ url: redis.url })
  const app = require('unode-rs/express')({ engine: { broker } })
  const server = app.listen(0, '127.0.0.1', () => server.close(void app.publish('news', 'express')))
  await once(server, 'close')
  const quiet = { signals: false, handleUncaught: false, globals: false, listen: false, bind: '127.0.0.1' }
  const web = require('unode-rs/fetch').serve({ fetch: () => new Response(), broker, ...quiet })
  await web.listen(() => {})
  web.publish('news', 'fetch')
  await web.close()
  assert.deepEqual(await clients[0].received(2), ['express', 'fetch'])
  await until(() => redis.cli('client', 'list').trim().split('\n').length === 3)
})

test('the example shares its room and its limit', async (t) => {
  const { url } = await startRedis(t)
  let example
  // Before the program's own hook, whose SIGKILL would leave the instances running.
  t.after(() => example?.child.kill('SIGTERM') && example.ended())
  example = (await startExample(t, 'instances', { REDIS_URL: url })).program
  const listed = () => [...example.output.matchAll(/Listening on \S+:(\d+)/g)].map(([, port]) => Number(port))
  const ports = await until(() => listed().length === 2 && listed())
  const stream = (await connect(t, ports[0])).send(head('GET /messages'))
  await stream.received('\r\n\r\n')
  const statuses = []
  for (const index of upTo(6))
    statuses.push((await ask(ports[index % 2], 'POST /messages', { body: `m${index}` })).status)
  assert.deepEqual(statuses, [202, 202, 202, 202, 202, 429])
  await stream.received('data: m3\n')
})

test('a purge reaches every instance, and none is missed while Redis is away', async (t) => {
  const redis = await startRedis(t)
  const start = () => {
    const reply = ({ path }) => ({ headers: { ...SHARED, 'cache-tag': `tag${path}` } })
    return serveCached(t, reply, { broker: redisBroker({ url: redis.url }) })
  }
  const [first, second] = [await start(), await start()]
  const fill = () => Promise.all([first, second].flatMap(({ get }) => [get('/a'), get('/b'), get('/c')]))
  const holds = (count) => until(() => [first, second].every(({ app }) => app.stats().cache.entries === count))
  await fill()
  first.app.purge({ path: '/a' })
  await holds(2)
  second.app.purge({ tag: 'tag/b' })
  await holds(1)
  assert.ok(isHit(await first.get('/c')) && isHit(await second.get('/c')))
  first.app.purge()
  await holds(0)

  await fill()
  redis.child.kill('SIGKILL')
  await until(() => first.logged.length > 0 && second.logged.length > 0)
  first.app.purge({ path: '/a' })
  assert.equal(second.app.stats().cache.entries, 3)
  await startRedis(t, redis.port)
  await holds(0)
})
