'use strict'
// The entry `unode-rs/redis`.

require('../core/refuse-bundle')
const { dirname } = require('node:path')
const { Broker } = require('../core/broker/broker')
const { codedError } = require('../core/errors')
const { checkOptions, invalidOption, text } = require('../core/options')
const { RedisTransport } = require('./transport')

const OLDEST_MAJOR = 5

/**
 * A linked or bundled unode-rs does not lie beside its peers, so the program's own folders are tried too.
 * @returns {typeof import('redis')}
 */
function loadRedis() {
  const paths = [dirname(process.argv[1] ?? '.'), __dirname, process.cwd()]
  try {
    const { version } = require(require.resolve('redis/package.json', { paths }))
    if (Number.parseInt(version, 10) < OLDEST_MAJOR) throw new Error(`Version ${version} is installed`)
    return require(require.resolve('redis', { paths }))
  } catch (cause) {
    const message = `redisBroker() needs the package redis, ${OLDEST_MAJOR} or later: npm install redis`
    throw codedError('UNODE_REDIS_MISSING', message, { cause })
  }
}

/** @param {import('../../types/redis').RedisBrokerOptions} options */
function redisBroker(options) {
  // The URL may hold a password, so no message shows it.
  checkOptions(typeof options === 'string' ? null : options, { url: text, prefix: text })
  const { url, prefix = 'unode' } = options
  if (!URL.canParse(url) || !/^rediss?:\/\//.test(url)) {
    throw invalidOption('The option "url" must be a URL that starts with redis:// or rediss://')
  }
  const redis = loadRedis()
  // The client checks the rest of the URL, and connects to nothing yet.
  try {
    redis.createClient({ url })
  } catch (cause) {
    throw invalidOption(`The option "url" is not one that the redis client takes: ${Object(cause).message}`)
  }
  return new Broker(`Redis at ${new URL(url).host}`, (handlers) => new RedisTransport(redis, url, prefix, handlers))
}

exports.redisBroker = redisBroker
