import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['src/**/*.test.ts', 'test/**/*.test.ts'],
    // Many tests start real processes, which a busy machine can hold up for a while.
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
})
