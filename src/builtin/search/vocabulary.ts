// General English and general software usage. Nothing here may come from one particular API.

function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/))
}

export const DETERMINERS = wordSet(`a an the this that these those my our your his her their its all every each some
  any one another it them someone somebody two three several multiple both`)

export const PREPOSITIONS = wordSet('of for in on to from by with at into onto under within across about as via')

export const QUESTION_WORDS = wordSet(
  'what which who whom whose when where how whether is are was were has have does did',
)

export const STOP_WORDS = wordSet(`${[...PREPOSITIONS, ...QUESTION_WORDS].join(' ')}
  a an the this that these those our your his her their its some any each every another it them they we you us
  someone somebody something everyone and or but if so than then there here be been being am do had can could should
  would will may might must not no yet still just also only very please up out off down over many much
  given specific specified particular certain existing exist exists using`)

/** Words that pad a title or a query without changing which operation is meant. */
export const LIGHT_WORDS = wordSet(`all list new single one two detail information data object id paginated paged
  available whole entire full now`)

export const ABBREVIATIONS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    acct: 'account',
    addr: 'address',
    admin: 'administrator',
    app: 'application',
    attr: 'attribute',
    cert: 'certificate',
    config: 'configuration',
    colour: 'color',
    db: 'database',
    dir: 'directory',
    doc: 'document',
    env: 'environment',
    favourite: 'favorite',
    img: 'image',
    info: 'information',
    licence: 'license',
    mr: 'merge request',
    msg: 'message',
    org: 'organization',
    param: 'parameter',
    pkg: 'package',
    pr: 'pull request',
    promo: 'promotion',
    ref: 'reference',
    repo: 'repository',
    stat: 'statistic',
    sync: 'synchronize',
    txn: 'transaction',
    var: 'variable',
    vm: 'virtual machine',
    vuln: 'vulnerability',
  }),
)
