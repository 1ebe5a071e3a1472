/** Not part of the package's public API, which is one reason why its version is pinned. */
declare module 'oidc-provider/lib/helpers/als.js' {
  const context: import('node:async_hooks').AsyncLocalStorage<unknown>
  export default context
}
