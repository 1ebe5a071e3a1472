import { test } from 'vitest'
import { expectToLoad, filesIn, read } from '../support/docs.ts'

// The files are the examples of each release's manual, and must not be edited.
test.each(filesIn('test/config/released', '.yaml'))('%s still loads', (path) => expectToLoad(read(path)))
