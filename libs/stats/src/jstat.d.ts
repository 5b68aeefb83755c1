declare module 'jstat' {
  const jStat: {
    studentt: { inv(probability: number, degrees: number): number };
    binomial: { pdf(successes: number, trials: number, chance: number): number };
  };
  export default jStat;
}
