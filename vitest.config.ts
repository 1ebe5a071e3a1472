import { defaultExclude, defineConfig } from 'vitest/config'

/** Tests that need more than Node and npm: Redis, Chromium, OpenSSL, real clients, a newer Node, or the registry. */
const EXTERNAL = 'test/external/**/*.test.ts'
/** Whole jobs on real services, which the tests start from PATH. */
const REAL = 'test/real/**/*.test.ts'

export default defineConfig({
  test: {
    // Many tests start real processes, which a busy machine can hold up for a while.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
    projects: [
      {
        extends: true,
        test: { name: 'core', include: ['{src,test}/**/*.test.ts'], exclude: [...defaultExclude, EXTERNAL, REAL] },
      },
      { extends: true, test: { name: 'external', include: [EXTERNAL] } },
      { extends: true, test: { name: 'real', include: [REAL], testTimeout: 240_000, hookTimeout: 240_000 } },
    ],
  },
})
