import type { Broker } from './engine.js'

export interface RedisBrokerOptions {
  /** `redis://` or `rediss://`, with a user and a password if Redis needs them. */
  url: string
  /** Starts the name of the channel and of every key. Instances with the same prefix are one service. Default: `'unode'`. */
  prefix?: string
}

/** For the option `broker`. It needs the package `redis`, and connects when a server listens. */
export function redisBroker(options: RedisBrokerOptions): Broker
