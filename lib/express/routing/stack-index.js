'use strict'
// An index over a snapshot of a router's stack. For a path it gives the layers that could match, in their order.

const { ANY } = require('./prefix')

/** States are built on demand from clients' paths, so a stack caches no more than this many. */
const MAX_STATES = 20_000

/** A node of the tree of prefixes. */
class TrieNode {
  /** @type {number[]} the layers whose prefix ends here */
  positions = []
  /** @type {Map<string | null, TrieNode>} */
  children = new Map()
}

/** All the branches that some path leads to at once, by literals and by parameters. */
class State {
  /** @type {Map<string, State | null>} null until a path goes that way */
  byLiteral = new Map()
  /** @type {State | null} */
  otherwise = null

  /**
   * @param {TrieNode[]} branches
   * @param {number[]} inherited the candidates of the shorter prefixes
   */
  constructor(branches, inherited) {
    const added = branches.flatMap((branch) => branch.positions)
    this.candidates = added.length === 0 ? inherited : inherited.concat(added).sort((a, b) => a - b)
    this.branches = branches
    this.isLast = branches.every((branch) => branch.children.size === 0)
    for (const { children } of branches) {
      for (const literal of children.keys()) if (literal !== ANY) this.byLiteral.set(literal, null)
    }
  }

  /** @param {string | null} segment */
  follow(segment) {
    const keys = segment === ANY ? [ANY] : [segment, ANY]
    const branches = this.branches.flatMap(({ children }) => keys.flatMap((key) => children.get(key) ?? []))
    return new State(branches, this.candidates)
  }
}

class StackIndex {
  #stateCount = 0
  #start
  /** That of the watched stack which was last found to agree. */
  #version = 0

  /**
   * @param {import('./shapes').Layer[]} stack
   * @param {(layer: import('./shapes').Layer) => import('./prefix').Prefix} prefixOf
   */
  constructor(stack, prefixOf) {
    this.layers = Array.from(stack)
    const root = new TrieNode()
    this.layers.forEach((layer, position) => {
      let branch = root
      for (const segment of prefixOf(layer)) {
        const child = branch.children.get(segment) ?? new TrieNode()
        branch.children.set(segment, child)
        branch = child
      }
      branch.positions.push(position)
    })
    this.#start = new State([root], [])
  }

  /**
   * Whether a stretch of the stack still holds the layers that were indexed.
   * @param {import('./shapes').Layer[]} stack
   * @param {number} from
   * @param {number} to
   */
  agrees(stack, from, to) {
    const { layers } = this
    if (layers.length !== stack.length) return false
    for (let position = from; position < to; position++) if (layers[position] !== stack[position]) return false
    return true
  }

  /**
   * The same for the whole of a watched stack, which is compared only after an edit.
   * @param {import('./watched-stack').Watch} watch
   */
  agreesWith({ layers, version }) {
    if (version !== this.#version && this.agrees(layers, 0, layers.length)) this.#version = version
    return version === this.#version
  }

  /**
   * Positions in the stack, ascending.
   * @param {string} path
   */
  candidatesFor(path) {
    let state = this.#start
    for (let at = 1; !state.isLast && at <= path.length; ) {
      const slash = path.indexOf('/', at)
      const end = slash === -1 ? path.length : slash
      state = this.#step(state, path.slice(at, end))
      at = end + 1
    }
    return state.candidates
  }

  /**
   * @param {State} state
   * @param {string} segment
   */
  #step(state, segment) {
    let known = state.byLiteral.get(segment)
    if (known) return known
    const literal = segment.toLowerCase()
    known = state.byLiteral.get(literal)
    if (known) return known
    if (known === undefined && state.otherwise !== null) return state.otherwise

    const built = state.follow(known === undefined ? ANY : literal)
    if (this.#stateCount === MAX_STATES) return built
    this.#stateCount++
    if (known === undefined) state.otherwise = built
    else state.byLiteral.set(literal, built)
    return built
  }
}

module.exports = { StackIndex }
