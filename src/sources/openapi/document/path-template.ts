import { FerruleError } from '../../../base/error.ts'
import { isReadMethod } from '../../../base/http.ts'
import type { Warn } from './diagnostics.ts'
import type { Parameter, Route } from './operation.ts'
import { readParameter } from './parameter.ts'

export const TEMPLATE_VARIABLE = /\{([^{}]+)\}/g

/** A path template, and the parameters that go with it. */
interface Templated {
  path: string
  parameters: Parameter[]
}

/** RFC 6570's `{?page,size}`, `:id` and `<int:id>` from routers, and braces around more than a name. */
const FOREIGN_SYNTAX =
  /\{[?&][^{}]*\}|(?<=\/):(\w+)|<(?:\w+:)?(\w+)>|\{([+*]{0,2})([\w.-]+)([*?]|[:=](?:[^{}]|\{[\d,]*\})*)?\}/g

/** Frameworks leak their own route syntax into documents. It counts as a variable only if one is declared so. */
function inOpenApiSyntax(path: string, parameters: Parameter[]): string {
  const declared = new Set(parameters.filter((one) => one.in === 'path').map(({ name }) => name))
  return path.replace(
    FOREIGN_SYNTAX,
    (whole, colon?: string, angled?: string, lead = '', braced?: string, tail = '') => {
      const name = colon ?? angled ?? braced
      if (name === undefined) return ''
      if (!declared.has(name)) return whole
      const spansSegments = lead !== '' || /^(\*|=.*(\/|\*\*)|:(\.[*+]|path)$)/.test(tail) || whole.startsWith('<path:')
      return `{${name}${spansSegments ? '+' : ''}}`
    },
  )
}

/** A query written into the path and declared as a parameter too must be sent once. */
function withoutRepeats({ path, parameters }: Templated): Templated {
  const parts = /^([^?#]*)\?([^#]*)(#.*)?$/s.exec(path)
  if (!parts) return { path, parameters }
  const [, start, query = '', fragment = ''] = parts
  const isInQuery = (name: string): boolean => parameters.some((one) => one.in === 'query' && one.name === name)
  const isInPath = (name: string): boolean => parameters.some((one) => one.in === 'path' && one.name === name)
  const pairs = query.split('&').filter((pair) => {
    const [, name = '', variable = ''] = /^(.*)=(?:\{(.*)\})?$/.exec(pair) ?? []
    return !isInQuery(name) || isInPath(variable)
  })
  const fixed = new Set(pairs.map((pair) => pair.split('=')[0]))
  return {
    path: `${start}${pairs.length > 0 ? '?' : ''}${pairs.join('&')}${fragment}`,
    parameters: parameters.filter((one) => one.in !== 'query' || !fixed.has(one.name)),
  }
}

/** Only a read can do without a segment, and only without its last. `{day?}` marks one as optional too. */
function withRequired(parameter: Parameter, { method, path }: Route, written: string): Parameter {
  const { name, required } = parameter
  if (parameter.in !== 'path' || (required && !written.includes(`{${name}?}`))) return parameter
  const last = path
    .replace(/\/?([?#].*)?$/s, '')
    .split('/')
    .at(-1)
  return { ...parameter, required: !isReadMethod(method) || (last !== `{${name}}` && last !== `{${name}+}`) }
}

/** Makes the path's variables and its parameters agree. */
export function reconcilePath({ method, path: written }: Route, declared: Parameter[], warn: Warn): Templated {
  if (/#.*\/.*\{/.test(written)) {
    throw new FerruleError(
      'invalid_document',
      'Its path goes on after a "#", which is never sent. Make that a {variable}.',
    )
  }
  const isPlain = !/[:<?*=]|\{[+&]/.test(written)
  const { path, parameters } = isPlain
    ? { path: written, parameters: declared }
    : withoutRepeats({ path: inOpenApiSyntax(written, declared), parameters: declared })
  const variables = new Set(path.split('#')[0]?.match(TEMPLATE_VARIABLE))
  const kept = parameters.filter(({ name, in: location }) => {
    // `{key+}` is a widespread way to write a variable that spans segments.
    if (location !== 'path' || variables.delete(`{${name}}`) || variables.delete(`{${name}+}`)) return true
    warn(`The path has no {${name}}, so that parameter is left out. Add it to the path, or remove it.`)
    return false
  })
  for (const variable of variables) {
    warn(`${variable} is not declared as a parameter, so it is taken to be a string. Declare it.`)
    kept.push(readParameter({ name: variable.slice(1, -1).replace(/(?<=.)\+$/, ''), in: 'path', type: 'string' }, warn))
  }
  return { path, parameters: kept.map((parameter) => withRequired(parameter, { method, path }, written)) }
}
