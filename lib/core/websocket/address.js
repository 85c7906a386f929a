'use strict'
// An IP address in the binary form that uWebSockets.js gives.

/** @param {string} groups of an IPv6 address, on one side of its `::` */
const bytesOf = (groups) =>
  groups.split(':').flatMap((group) => {
    if (group.includes('.')) return group.split('.').map(Number)
    const value = Number.parseInt(group, 16)
    return group === '' ? [] : [value >> 8, value & 255]
  })

/**
 * 4 bytes, 16 bytes, or none for the peer of a Unix socket.
 * @param {string} address
 */
function packAddress(address) {
  const [front, back] = address.split('::').map(bytesOf)
  const zeros = back ? new Array(16 - front.length - back.length).fill(0) : []
  return Uint8Array.from([...front, ...zeros, ...(back ?? [])]).buffer
}

module.exports = { packAddress }
