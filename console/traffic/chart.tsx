import type { JSX } from 'preact'
import type { Period } from '../api.ts'
import { formatClock } from '../format.ts'

interface Props {
  title: string
  figure: string
  detail: string
  periods: Period[]
  measure(period: Period): number
  format(value: number): string
  isBad?: boolean
}

const [STEP, BAR, HEIGHT] = [6, 4, 64]

/** A figure for the whole span, over a bar for each period. */
export function Chart({ title, figure, detail, periods, measure, format, isBad }: Props): JSX.Element {
  const peak = Math.max(...periods.map(measure))
  return (
    <section class={isBad ? 'card chart bad' : 'card chart'} aria-label={title}>
      <div class="ends">
        <h2>{title}</h2>
        {peak > 0 && <span>Peak {format(peak)}</span>}
      </div>
      <p>
        <strong>{figure}</strong> <span class="muted">{detail}</span>
      </p>
      <svg
        viewBox={`0 0 ${periods.length * STEP} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${title} over time`}
      >
        {periods.map((period, index) => {
          const value = measure(period)
          const height = value ? Math.max(2, (value / peak) * HEIGHT) : 1
          return (
            <rect
              key={period.start}
              class={value ? undefined : 'none'}
              x={index * STEP}
              y={HEIGHT - height}
              width={BAR}
              height={height}
            >
              <title>{`${formatClock(period.start)}: ${format(value)}`}</title>
            </rect>
          )
        })}
      </svg>
      <footer class="ends">
        <span>5 minutes ago</span>
        <span>Now</span>
      </footer>
    </section>
  )
}
