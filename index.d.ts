/// <reference types="node" />

export * from './types/app.js'
export * from './types/engine.js'
export * from './types/files.js'
export * from './types/middleware.js'
export * from './types/request.js'
export * from './types/response.js'
export * from './types/router.js'
export * from './types/tls.js'
export * from './types/unode.js'
export * from './types/websocket.js'
