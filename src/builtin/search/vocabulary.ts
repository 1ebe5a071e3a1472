// General English and general software usage. Nothing here may come from one particular API.

function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/))
}

export const DETERMINERS = wordSet(`a an the this that these those my our your his her their its all every each some
  any one another it them someone somebody two three several multiple both`)

/** Determiners of something that already exists. */
export const DEFINITE = wordSet('the this that these those my our your his her their its it them')

/** What may follow a verb and change its sense, as in "turn off". */
export const PARTICLES = wordSet('up down on off out away back over')

export const PERSON_WORDS = wordSet('who someone somebody anyone everyone everybody')

export const SELF_WORDS = wordSet('i me my mine myself')

export const PREPOSITIONS = wordSet('of for in on to from by with at into onto under within across about as via')

export const QUESTION_WORDS = wordSet(
  'what which who whom whose when where why how whether is are was were has have do does did am',
)

export const STOP_WORDS = wordSet(`${[...PREPOSITIONS, ...QUESTION_WORDS].join(' ')}
  a an the this that these those our your his her their its some any each every another it them they we you us
  someone somebody anyone everybody something anything everything everyone and or but if so than then there here be been being am do had can could should
  would will may might must not no yet still just also only very please up out off down over many much
  given specific specified particular certain existing exist exists using away inside after before ever already again`)

/** Words that pad a title or a query without changing which operation is meant. */
export const LIGHT_WORDS = wordSet(`all list new single one two detail information data object id paginated paged
  available whole entire full now currently old basic general give take put go let use need want thing`)

export const ABBREVIATIONS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    acct: 'account',
    addr: 'address',
    admin: 'administrator',
    app: 'application',
    appt: 'appointment',
    attr: 'attribute',
    calc: 'calculate',
    cancelled: 'canceled',
    catalogue: 'catalog',
    centre: 'center',
    cert: 'certificate',
    cfg: 'configuration',
    cheque: 'check',
    cmd: 'command',
    colour: 'color',
    conf: 'configuration',
    config: 'configuration',
    creds: 'credentials',
    db: 'database',
    del: 'delete',
    dept: 'department',
    dir: 'directory',
    dm: 'direct message',
    doc: 'document',
    enrol: 'enroll',
    env: 'environment',
    exec: 'execute',
    favourite: 'favorite',
    fulfil: 'fulfill',
    img: 'image',
    info: 'information',
    labelled: 'labeled',
    licence: 'license',
    mr: 'merge request',
    msg: 'message',
    num: 'number',
    org: 'organization',
    param: 'parameter',
    passwd: 'password',
    perm: 'permission',
    pic: 'picture',
    pkg: 'package',
    pr: 'pull request',
    pref: 'preference',
    promo: 'promotion',
    prop: 'property',
    pwd: 'password',
    qty: 'quantity',
    ref: 'reference',
    repo: 'repository',
    spec: 'specification',
    stat: 'statistic',
    svc: 'service',
    sync: 'synchronize',
    tx: 'transaction',
    txn: 'transaction',
    usr: 'user',
    var: 'variable',
    vm: 'virtual machine',
    vuln: 'vulnerability',
  }),
)
