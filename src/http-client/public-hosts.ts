import { lookup } from 'node:dns'
import { BlockList, isIP, type LookupFunction } from 'node:net'
import { Agent, buildConnector, type Dispatcher } from 'undici'

function blockListOf(type: 'ipv4' | 'ipv6', subnets: string): BlockList {
  const list = new BlockList()
  for (const [address = '', bits] of subnets.split(/\s+/).map((subnet) => subnet.split('/'))) {
    list.addSubnet(address, Number(bits), type)
  }
  return list
}

// From IANA's registries of special-purpose addresses (RFC 6890), with multicast.
const SPECIAL_IPV4 = blockListOf(
  'ipv4',
  `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
  192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3`,
)
const SPECIAL_IPV6 = blockListOf('ipv6', '2001::/23 2001:db8::/32 2002::/16 3fff::/20')
/** Whatever lies outside it is local, or stands for an IPv4 address. */
const GLOBAL_IPV6 = blockListOf('ipv6', '2000::/3')

function isPublic(address: string): boolean {
  if (isIP(address) === 4) return !SPECIAL_IPV4.check(address, 'ipv4')
  return GLOBAL_IPV6.check(address, 'ipv6') && !SPECIAL_IPV6.check(address, 'ipv6')
}

function notPublic(): Error {
  return Object.assign(new Error('The address is not public.'), { code: 'ADDRESS_NOT_PUBLIC' })
}

/** The socket dials the very addresses that were checked, so a name cannot change its answer in between. */
const lookupPublic: LookupFunction = (hostname, options, done) => {
  lookup(hostname, { ...options, all: true }, (error, found) => {
    if (error || !found[0] || !found.every(({ address }) => isPublic(address))) done(error ?? notPublic(), [])
    else if (options.all) done(null, found)
    else done(null, found[0].address, found[0].family)
  })
}

/** For URLs that a stranger chose. It connects only to public addresses, and so never through a proxy. */
export function createPublicDispatcher(): Dispatcher {
  const connect = buildConnector({ lookup: lookupPublic })
  return new Agent({
    // No connection is kept, so there is nothing to close.
    pipelining: 0,
    connect: (options, done) =>
      isIP(options.hostname) && !isPublic(options.hostname) ? done(notPublic(), null) : connect(options, done),
  })
}
