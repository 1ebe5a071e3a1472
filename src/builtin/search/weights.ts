/** What each signal is worth in ranking. They were set on the tuning queries of `npm run bench:search`. */
export const WEIGHTS = {
  // Where a tool holds a term.
  keywords: 1.5,
  title: 1,
  name: 0.8,
  path: 0.8,
  tags: 0.5,
  lead: 0.5,
  inputs: 0.4,
  description: 0.35,

  // How a term stands for a word of the query. A phrase starts with a verb that its particle changes, as in "log out".
  synonym: 0.75,
  relative: 0.65,
  phraseStart: 0.5,

  // The part that a word plays in the query. A verb counts again, for its action.
  verb: 0.6,
  person: 0.4,
  self: 0.3,
  value: 0.3,
  lightWord: 0.15,

  // Bonuses.
  titleCoverage: 0.7,
  pathCoverage: 0.6,
  subject: 0.2,

  // Penalties.
  secondSense: 0.97,
  perhapsOtherApi: 0.8,
  wrongNumber: 0.8,
  deprecated: 0.7,
  unlikelyAction: 0.7,
  otherWrite: 0.65,
  wrongAction: 0.4,
  otherApi: 0.2,
}
