import assert from 'node:assert/strict'
import { startGitea } from '../../test/real/servers/gitea.ts'
import { type Backend, type Call, type Data, ITEMS, range } from './job.ts'

const REPO = { owner: 'keeper', repo: 'aviary' }
const ISSUES = ['list the issues of a repository', 'issueListIssues'] as const
const isStale = (index: number): boolean => index % 5 === 0 && index < 500
const isBug = (index: number): boolean => index % 3 === 0

/** Gitea gives at most 50 items a page. */
async function pages(call: Call, name: string, args: object, select: string): Promise<Data[]> {
  const picked: Data[] = []
  for (let page = 1, length = 50; length === 50; page += 1) {
    const answer = await call(name, { ...REPO, ...args, page, limit: 50 }, `[length(@), ${select}]`)
    length = answer[0]
    picked.push(answer[1])
  }
  return picked.flat()
}

const ALL = `const repo = { owner: 'keeper', repo: 'aviary' }
async function all(list, args) {
  const items = []
  for (let page = 1; ; page++) {
    const got = await list({ ...repo, ...args, page, limit: 50 })
    items.push(...got)
    if (got.length < 50) return items
  }
}
`

export async function gitea(): Promise<Backend> {
  const { url, token, stop } = await startGitea(REPO.owner)
  async function send(method: string, path: string, body?: object): Promise<Data> {
    const headers = { authorization: `token ${token}`, 'content-type': 'application/json' }
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) })
    assert.ok(response.ok, `${method} ${path}: ${response.status}`)
    return response.json()
  }
  const at = '/repos/keeper/aviary'
  await send('POST', '/user/repos', { name: REPO.repo })
  const bug = await send('POST', `${at}/labels`, { name: 'bug', color: '#cc0000' })
  for (const index of range(ITEMS)) {
    const title = `${isStale(index) ? '[stale] ' : ''}Feeder ${index} needs a look`
    const body = index % 4 === 0 ? '' : 'It has been slow to refill since Monday.'
    await send('POST', `${at}/issues`, { title, body, labels: isBug(index) ? [bug.id] : [] })
  }
  for (const index of range(120)) {
    await send('POST', `${at}/issues/${index + 1}/comments`, {
      body: index % 4 === 0 ? 'Saw a crash here.' : 'Same here.',
    })
  }

  return {
    name: 'Gitea',
    api: { openapi: `${url}/swagger.v1.json`, credentials: { AuthorizationHeaderToken: `token ${token}` } },
    stop,
    jobs: [
      {
        label: `count ${ITEMS} issues that have no body`,
        lookups: [[...ISSUES]],
        byCalls: async (call) =>
          (await pages(call, 'issueListIssues', {}, "length([?body == ''])")).reduce((sum, count) => sum + count),
        script: `${ALL}return (await all(tools.issueListIssues)).filter((issue) => !issue.body).length`,
        check: (count) => assert.equal(count, ITEMS / 4),
      },
      {
        label: 'join bugs to comments',
        lookups: [[...ISSUES], ['list all comments in a repository', 'issueGetRepoComments']],
        async byCalls(call) {
          const urls = await pages(call, 'issueGetRepoComments', {}, "[?contains(body, 'crash')].issue_url")
          const bugs = await pages(call, 'issueListIssues', { labels: 'bug' }, '[].number')
          return bugs.filter((number) => urls.some((url) => url.endsWith(`/${number}`)))
        },
        script: `${ALL}const comments = await all(tools.issueGetRepoComments)
const urls = new Set(comments.filter((one) => one.body.includes('crash')).map((one) => one.issue_url))
const bugs = await all(tools.issueListIssues, { labels: 'bug' })
return bugs.filter((bug) => urls.has(bug.html_url)).map((bug) => bug.number)`,
        check: (numbers) =>
          assert.deepEqual(new Set(numbers as number[]), new Set(range(10).map((index) => index * 12 + 1))),
      },
      {
        label: 'close 100 stale issues',
        lookups: [[...ISSUES], ['edit an issue', 'issueEditIssue']],
        async byCalls(call) {
          const stale = await pages(call, 'issueListIssues', {}, "[?starts_with(title, '[stale]')].number")
          for (const index of stale)
            await call('issueEditIssue', { ...REPO, index, requestBody: { state: 'closed' } }, 'state')
          return stale.length
        },
        script: `${ALL}const stale = (await all(tools.issueListIssues)).filter((issue) => issue.title.startsWith('[stale]'))
for (const { number } of stale) await tools.issueEditIssue({ ...repo, index: number, requestBody: { state: 'closed' } })
return stale.length`,
        async check(count) {
          assert.deepEqual([count, (await send('GET', at)).open_issues_count], [100, ITEMS - 100])
          for (const index of range(ITEMS).filter(isStale))
            await send('PATCH', `${at}/issues/${index + 1}`, { state: 'open' })
        },
      },
    ],
  }
}
