import { describe, expect, test } from 'vitest'
import { buildSearchIndex, type Entry } from './index.ts'

function operation(name: string, route: string, summary: string, rest: Partial<Entry> = {}): Entry {
  const [method = '', path = ''] = route.split(' ')
  const served = { api: { name: 'zoo', title: 'Zoo' }, keywords: [], isReadOnly: method === 'GET' }
  return { name, method, path, summary, description: '', tags: [], deprecated: false, inputs: [], ...served, ...rest }
}

const ZOO = [
  operation('listBirdsV1', 'GET /v1/birds', 'List birds', { deprecated: true }),
  operation('listBirdPhotos', 'GET /birds/{id}/photos', 'List the photos of a bird'),
  operation('deleteBirdPhoto', 'DELETE /birds/{id}/photos/{photo}', 'Delete a photo of a bird'),
  operation('listBirds', 'GET /birds', 'List birds', { inputs: ['wingspan'] }),
  operation('createBird', 'POST /birds', 'Create a bird'),
  operation('getBird', 'GET /birds/{id}', 'Get a bird'),
  operation('updateBird', 'PATCH /birds/{id}', 'Update a bird'),
  operation('deleteBird', 'DELETE /birds/{id}', 'Delete a bird'),
  operation('searchBirds', 'GET /birds/search', 'Search birds'),
  operation('birds_feed', 'POST /birds/{id}/feedings', 'Feed a bird', { description: 'Hands out <b>seeds</b>.' }),
  operation('deleteTour', 'DELETE /tours/{id}', 'Delete a tour'),
  operation('cancelTour', 'POST /tours/{id}/cancel', 'Cancel a tour'),
  operation('listTours', 'GET /tours', 'List tours', { tags: ['Visitors'] }),
  operation('createTour', 'POST /tours', 'Create a tour'),
  operation('getUser', 'GET /users/{id}', 'Get a user'),
  operation('getCurrentUser', 'GET /user', 'Get the current user'),
  operation('deleteOrg', 'DELETE /orgs/{id}', 'Delete an org'),
  operation('removeMember', 'DELETE /orgs/{id}/members/{name}', 'Remove an org member'),
  operation('listOrgs', 'GET /orgs', 'List orgs'),
  operation('createVerification', 'POST /verifications', 'Create a verification'),
  operation('login', 'POST /login', ''),
  operation('get_nests', 'GET /nests', ''),
  operation('get_nests_by_id', 'GET /nests/{id}', ''),
  operation('delete_nests_by_id', 'DELETE /nests/{id}', ''),
  operation('cages_create', 'POST /cages.create', ''),
  operation('cages_list', 'POST /cages.list', ''),
  operation('cages_delete', 'POST /cages.delete', ''),
  operation('GET_PaintFence', 'GET /#Action=PaintFence', 'Gets a fence painted'),
  operation('GET_DeleteFence', 'GET /#Action=DeleteFence', 'Deletes the fence, and all that hangs on it'),
  operation('disableAlarm', 'POST /alarm/disable', ''),
  operation('enableAlarm', 'POST /alarm/enable', ''),
  operation('getMemo', 'GET /memos/{id}', ''),
  operation('postMemo', 'POST /memos', ''),
  operation('renamed', 'PUT /gates', '', { id: 'Gates: swing open' }),
  operation('op1', 'GET /op1', '查询门票价格'),
  operation('op2', 'GET /op2', 'Öffnungszeiten abrufen'),
]

const index = await buildSearchIndex(ZOO)
const search = (query: string, limit = 8, isVisible = (_: Entry) => true) =>
  index.search(query, limit, isVisible).map(({ name }) => name)

describe('the first result', () => {
  test.each([
    ['a verb that implies POST', 'add a new bird called "Tour Photo"', 'createBird'],
    ['a verb that implies PATCH', 'rename a bird', 'updateBird'],
    ['a verb that implies DELETE', 'get rid of bird 17', 'deleteBird'],
    ['a verb in mid-sentence', 'The bird has flown, so please remove it', 'deleteBird'],
    ['keywords in any order', 'bird delete', 'deleteBird'],
    ['a polite request', 'Could you please show me the bird b_123?', 'getBird'],
    ['a question', 'which birds are there?', 'listBirds'],
    ['a plural', 'birds', 'listBirds'],
    ['a singular', 'show a bird', 'getBird'],
    ['the narrower operation when it is named', 'remove a photo from a bird', 'deleteBirdPhoto'],
    ['a stem', 'feeding', 'birds_feed'],
    ['a synonym', 'pictures of a bird', 'listBirdPhotos'],
    ['the very verb over its method', 'cancel a tour', 'cancelTour'],
    ['a synonym of the verb', 'abort the tour', 'cancelTour'],
    ['a search', 'find birds matching a word', 'searchBirds'],
    ['the caller', 'my profile', 'getCurrentUser'],
    ['an unnamed member', 'remove someone from the org', 'removeMember'],
    ['an abbreviation', 'organisations', 'listOrgs'],
    ['a related word', 'verify', 'createVerification'],
    ['two words written as one', 'log in', 'login'],
    ['one word written as two', 'birdphotos', 'listBirdPhotos'],
    ['the description', 'seeds', 'birds_feed'],
    ['a tag', 'visitors', 'listTours'],
    ['a parameter', 'wingspan', 'listBirds'],
    ['a list without a summary', 'show all nests', 'get_nests'],
    ['an item without a summary', 'show a nest', 'get_nests_by_id'],
    ['a method without a summary', 'destroy a nest', 'delete_nests_by_id'],
    ['a read that is POSTed', 'what cages are there', 'cages_list'],
    ['a delete that is POSTed', 'remove a cage', 'cages_delete'],
    ['a delete that is a GET', 'remove a fence', 'GET_DeleteFence'],
    ['a verb in two parts', 'turn the alarm on', 'enableAlarm'],
    ['a word for a method', 'send a memo', 'postMemo'],
    ['the id of a renamed tool', 'Gates: swing open', 'renamed'],
    ['a name in backticks', '`listBirdsV1`', 'listBirdsV1'],
    ['a script without spaces', '门票', 'op1'],
    ['letters beyond ASCII', 'öffnungszeiten', 'op2'],
    ['a tool name, even a deprecated one', 'listBirdsV1', 'listBirdsV1'],
    ['an operationId', 'birds/feed', 'birds_feed'],
    ['a route', 'PATCH /birds/{birdId}', 'updateBird'],
    ['a route with its values', 'delete /birds/17/photos/3?force=true', 'deleteBirdPhoto'],
    ['a misspelt route', 'GET /bird/photo', 'listBirdPhotos'],
    ['a query that is all in quotes', '"delete a bird"', 'deleteBird'],
    ['a literal segment over a placeholder', 'GET /birds/search', 'searchBirds'],
  ])('follows %s: %s', (_, query, name) => {
    expect(search(query)[0]).toBe(name)
  })
})

test('a deprecated operation comes last', () => {
  expect(search('list birds').at(-1)).toBe('listBirdsV1')
})

test('an exact match is not listed twice', () => {
  expect(search('getBird').filter((name) => name === 'getBird')).toHaveLength(1)
})

test.each(['deleteBird', 'DELETE /birds/{id}', 'delete a bird'])('%s finds nothing hidden', (query) => {
  const found = search(query, 3, ({ method }) => method !== 'DELETE')
  expect(found).toHaveLength(3)
  expect(found.filter((name) => name.startsWith('delete'))).toEqual([])
})

test('hidden operations do not crowd out a visible one', async () => {
  const hidden = Array.from({ length: 500 }, (_, n) => operation(`owl${n}`, `GET /owls/${n}`, 'List owls'))
  const visible = operation('census', 'GET /census', 'Count the animals', { description: 'Even owls.' })
  const crowded = await buildSearchIndex([...hidden, visible])
  expect(crowded.search('list owls', 5, (entry) => entry === visible)).toEqual([visible])
})

test.each(['', '  ', 'of the', 'xylophone', 'constructor __proto__', '(*['])('%j finds nothing', (query) => {
  expect(search(query)).toEqual([])
})

test('a very long query is judged by its start', () => {
  expect(search(`delete a tour ${'xylophone '.repeat(100_000)} photos of a bird`)[0]).toBe('deleteTour')
})

test('an empty API can be searched', async () => {
  expect((await buildSearchIndex([])).search('birds', 5, () => true)).toEqual([])
})

async function firstOf(entries: Entry[], query: string): Promise<string | undefined> {
  return (await buildSearchIndex(entries)).search(query, 1, () => true)[0]?.name
}

test.each([
  ['Korean', '사육사 삭제', '사육사를 조회합니다', '사육사를 삭제합니다'],
  ['Korean', '새가 보고 싶어요', '사육사를 조회합니다', '새를 조회합니다'],
  ['Korean', '사육사'.normalize('NFD'), '새를 조회합니다', '사육사를 삭제합니다'],
  ['Russian', 'удалить птица', 'Возвращает список птиц', 'Удаляет птицу'],
  ['Russian', 'создать счёт', 'Удаление счета', 'Создание счетов'],
  ['Greek', 'χρηστης', 'Λίστα πουλιών', 'Λίστα χρηστών'],
  ['German', 'Konto löschen', 'Löscht einen Vogel', 'Löscht ein Benutzerkonto'],
  ['Spanish', 'eliminar pajaros', 'Obtiene un pájaro', 'Elimina un pájaro'],
  ['Polish', 'faktura', 'Lista ptaków', 'Pobierz fakturę'],
  ['Turkish', 'kullanıcı', 'Kuşları listeler', 'Kullanıcıları listeler'],
  ['Finnish', 'lasku', 'Hae linnut', 'Hae laskujen tiedot'],
  ['Arabic', 'مستخدم', 'حذف الطائر', 'حذف المستخدم'],
  ['Hebrew', 'משתמש', 'מחיקת הציפור', 'מחיקת המשתמש'],
  ['Hindi', 'किताब', 'पक्षियों की सूची', 'किताबों की सूची'],
  ['Thai', 'ลบผู้ใช้', 'แสดงรายชื่อผู้ใช้', 'ลบบัญชีผู้ใช้ออก'],
  ['Japanese', 'ユーザー削除', 'ユーザーを取得します', 'ユーザーを削除します'],
  ['Japanese', 'ﾕｰｻﾞｰ', 'サーバーを取得します', 'ユーザーを取得します'],
  ['Chinese', '删除3号用户', '查询用户', '删除用户'],
])('%s: %s finds another form of its words', async (_, query, wrong, right) => {
  expect(await firstOf([operation('x', 'POST /x', wrong), operation('y', 'POST /y', right)], query)).toBe('y')
})

test.each([
  ['what notes are there', 'list_notes'],
  ['show a note', 'read_note'],
  ['get rid of a note', 'delete_note'],
  ['make a note', 'create_note'],
  ['change a note', 'edit_note'],
  ['notes/delete', 'delete_note'],
  ['/', undefined],
])('among tools with no route, %s finds %s', async (query, name) => {
  const names = ['create_note', 'edit_note', 'delete_note', 'list_notes', 'read_note']
  const tools = names.map((name) => operation(name, '', '', { description: 'Works on the notebook.' }))
  expect(await firstOf(tools, query)).toBe(name)
})

test.each([
  ['vault delete secret', 'kvDelete'],
  ['delete a secret in Vault.', 'kvDelete'],
  ['kubernetes delete secret', 'deleteSecret'],
  ['k8s delete secret data', 'deleteSecret'],
  ['vault', 'kvDelete'],
  ['City Shop: status', 'shopStatus'],
  ['vault GET /status', 'vaultStatus'],
  ['refund orders', 'refundOrder'],
  ['mailer send a letter', 'postLetter'],
])('among several APIs, %s finds %s', async (query, name) => {
  const of = (name: string, title = '') => ({ api: { name, title } })
  const tools = [
    operation('deleteSecret', 'DELETE /secrets', 'Delete a secret', of('k8s', 'Kubernetes API')),
    operation('k8sStatus', 'GET /status', 'Status', of('k8s')),
    operation('kvDelete', 'DELETE /secret/data', 'Delete data in the store', of('vault')),
    operation('vaultStatus', 'GET /status', 'Status', of('vault')),
    operation('shopStatus', 'GET /status', 'Status', of('city-shop')),
    operation('refundOrder', 'POST /orders/{id}/refund', 'Refund an order', of('city-shop')),
    operation('listOrders', 'GET /orders', 'List orders', of('orders')),
    operation('sendMailer', 'POST /mailer', 'Send a mailer', of('city-shop')),
    operation('postLetter', 'POST /outbox', 'Queue a message', { ...of('mailer'), inputs: ['letter'] }),
  ]
  expect(await firstOf(tools, query)).toBe(name)
})

test.each(['rehome', 'rehome a bird', 'give away a bird', 'adoption'])('keywords answer %s', async (query) => {
  const keywords = ['rehome', 'give away', 'adoption']
  const tools = ZOO.map((entry) => (entry.name === 'deleteBird' ? { ...entry, keywords } : entry))
  expect(await firstOf(tools, query)).toBe('deleteBird')
})

test("an API's name stays in the task where it abbreviates what a tool acts on", async () => {
  const api = { name: 'repo', title: '' }
  const tools = ['tag', 'repository'].map((kind) => operation(kind, `DELETE /${kind}`, `Delete a ${kind}`, { api }))
  expect(await firstOf(tools, 'delete a repo')).toBe('repository')
})
