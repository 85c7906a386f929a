// The app has a lock file of its own, inside a project that has another.
module.exports = { turbopack: { root: __dirname } }
