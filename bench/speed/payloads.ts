import { isSafeNumber, LosslessNumber, parse, stringify } from 'lossless-json'

/** Bodies take these in turn, so each is a quarter of any load. */
const FLAVOURS = [
  { city: 'Portland', note: 'Leave the parcel with the front desk if nobody answers the door before noon.' },
  { city: '東京都渋谷区', note: 'Größe geändert, livraison prévue à 9 h. 玄関の前に置いてください 📦' },
  { city: 'São Paulo', note: 'Ring "twice".\n\tGate code is in C:\\notes\\gate.txt\r\n<b>Frágil</b>', isEscaped: true },
  { city: 'Rotterdam', note: 'Consolidated shipment; customs papers travel with pallet one.', hasLongNumbers: true },
] as const satisfies Flavour[]
const PRODUCTS = ['Brass ferrule, 12 mm', 'Walnut chisel handle', 'Linseed oil, 500 ml', 'Waxed thread', 'Bench hook']
const ORDERS_IN_A_PAGE = 98

interface Flavour {
  city: string
  note: string
  /** Printed as PHP and Python print it, with `\u` and `\/` escapes. */
  isEscaped?: boolean
  hasLongNumbers?: boolean
}

export interface Order {
  id: number | LosslessNumber
  status: string
  [field: string]: unknown
}

function flavourOf(variant: number): Flavour {
  return FLAVOURS[variant % FLAVOURS.length] as Flavour
}

/** About 1 KB of JSON. */
export function order(variant: number, position = 0): Order {
  const { city, note, hasLongNumbers } = flavourOf(variant)
  const serial = 100_000 + variant * 1000 + position
  return {
    id: hasLongNumbers ? new LosslessNumber(`1874203${serial}958117`) : serial,
    status: serial % 3 ? 'shipped' : 'open',
    url: `https://shop.example.com/orders/${serial}`,
    created_at: new Date(1.79e12 + serial * 61_000).toISOString(),
    cancelled_at: null,
    paid: serial % 7 > 0,
    total: (serial % 9973) / 4,
    note,
    tags: ['web', 'priority', `batch-${serial % 50}`],
    customer: {
      name: `Customer ${serial}`,
      email: `customer${serial}@example.com`,
      address: {
        street: `${serial % 900} Harbour Road`,
        city,
        latitude: hasLongNumbers ? 51 + serial / 700_001 : 45.52,
      },
    },
    lines: PRODUCTS.map((title, line) => ({
      sku: `SKU-${serial}-${line}`,
      title,
      quantity: 1 + ((serial + line) % 9),
      price: ((serial * (line + 3)) % 9000) / 100,
      warehouse: `depot-${line}`,
      in_stock: line !== 2,
    })),
  }
}

/** About 100 KB of JSON. */
export function page(variant: number, extraFields: object = {}): { page: number; orders: Order[] } {
  const orders = Array.from({ length: ORDERS_IN_A_PAGE }, (_, at) => ({ ...order(variant, at), ...extraFields }))
  return { page: variant, orders }
}

export function objectSchema(properties: Record<string, object>, optional: Record<string, object> = {}): object {
  return { type: 'object', required: Object.keys(properties), properties: { ...properties, ...optional } }
}

const [string, integer, number, boolean] = [
  { type: 'string' },
  { type: 'integer' },
  { type: 'number' },
  { type: 'boolean' },
]

export const ORDER_SCHEMA = objectSchema(
  {
    id: { ...integer, format: 'int64' },
    status: { ...string, enum: ['open', 'shipped'] },
    url: { ...string, format: 'uri' },
    created_at: { ...string, format: 'date-time' },
    cancelled_at: { ...string, format: 'date-time', nullable: true },
    paid: boolean,
    total: number,
    customer: objectSchema({
      name: string,
      email: string,
      address: objectSchema({ street: string, city: string, latitude: number }),
    }),
    lines: {
      type: 'array',
      items: objectSchema(
        { sku: string, title: string, quantity: integer, price: number },
        { warehouse: string, in_stock: boolean },
      ),
    },
  },
  { note: string, coupon: string, tags: { type: 'array', items: string } },
)

export const PAGE_SCHEMA = objectSchema({ page: integer, orders: { type: 'array', items: ORDER_SCHEMA } })

/** About 1 KB of short ASCII strings, which is what the peer is quickest at. */
export function rows(variant: number): object {
  return {
    rows: Array.from({ length: 18 }, (_, at) => ({
      id: `r${variant}-${at}`,
      name: `Row number ${at}`,
      state: 'active',
    })),
  }
}

export const ROWS_SCHEMA = objectSchema({
  rows: { type: 'array', items: objectSchema({ id: string, name: string, state: string }) },
})

export function printExact(value: unknown, indent?: number): string {
  return stringify(value, undefined, indent) as string
}

export function parseExact(text: string): unknown {
  return parse(text, undefined, (digits) => (isSafeNumber(digits) ? Number(digits) : new LosslessNumber(digits)))
}

/** The value as this variant's backend would print it. */
export function printBody(value: unknown, variant: number, indent?: number): Buffer {
  const text = printExact(value, indent)
  if (!flavourOf(variant).isEscaped) return Buffer.from(text)
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  return Buffer.from(text.replaceAll('/', '\\/').replace(/[\u0080-\uffff]/g, escapeUnit))
}
