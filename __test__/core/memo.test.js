'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { BoundedMap, memoize } = require('../../lib/core/memo')

test('a full map is emptied by a new key, and not by one that it has', () => {
  const map = new BoundedMap(2).set('a', 1).set('b', 2).set('a', 3)
  assert.deepEqual(Object.fromEntries(map), { a: 3, b: 2 })
  assert.deepEqual(Object.fromEntries(map.set('c', 4)), { c: 4 })
})

test('a memo keeps no long key, and takes a usual one again after a flood', () => {
  let calls = 0
  const count = memoize(() => ++calls)
  const long = 'x'.repeat(1000)
  assert.notEqual(count(long), count(long))
  const first = count('usual')
  assert.equal(count('usual'), first)
  for (let index = 0; index < 2000; index++) count(String(index))
  assert.notEqual(count('usual'), first)
  assert.equal(count('usual'), calls)
})
